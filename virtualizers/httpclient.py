"""Answers urllib3 and urllib from the flight: their own code runs, on a socket that holds the reply."""

import io
from types import ModuleType
from typing import Any

from recorders import httpclient as recorder
from timeless import hooks
from timeless.flights.model import HTTP
from timeless.hooks import Function
from timeless.replay.playback import Playback, running
from timeless.sources import connecting
from timeless.tape import Muted
from virtualizers import outbound
from virtualizers.stubs import skip


def _framed(body: bytes, sizes: list[int]) -> bytes:
    parts = outbound.pieces(body, sizes)
    if sizes[-1:] == [0]:
        return b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in (*parts, b""))
    # Production stopped early, perhaps inside a chunk.
    raw = (
        b"%x\r\n%b" % (size, part) + b"\r\n" * (len(part) == size)
        for size, part in zip(sizes, [*parts, b""], strict=False)
    )
    return b"".join(raw)


class _Socket(io.RawIOBase):
    def __init__(self, playback: Playback, reply: dict[str, Any]) -> None:
        self._playback, self._reply = playback, reply
        status = f"{reply.get('http_version', 'HTTP/1.1')} {reply['status']} {reply.get('reason_phrase', '')}"
        head = "\r\n".join([status, *(f"{name}: {value}" for name, value in reply["headers"]), "", ""])
        body = playback.thaw(reply["body"])
        self._data = io.BytesIO(
            head.encode("latin-1", "replace") + (_framed(body, reply["chunks"]) if "chunks" in reply else body)
        )

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._data.readinto(buffer)
        if not count and not self._reply.get("all", True):
            outbound.past_the_end(self._playback, self._reply)
        return count

    def makefile(self, *args: Any) -> Any:
        return io.BufferedReader(self)

    def close(self, *args: Any) -> None:
        """A reply outlives its connection."""

    sendall = settimeout = shutdown = close


def _drained(body: Any) -> bytes | None:
    lane, playback = running()
    if (data := recorder.whole(body)) is not None or not outbound.was_sent(playback, lane):
        return data
    chunks = iter(lambda: body.read(65536) or None, None) if hasattr(body, "read") else body
    return b"".join(recorder.whole(chunk) or b"" for chunk in chunks)


def _socket(ask: dict[str, Any]) -> _Socket:
    lane, playback = running()
    return _Socket(playback, outbound.answer(playback.ask(lane, HTTP, "request", ask)))


def _make_request(original: Function) -> Function:
    arguments = recorder.given_to(original)

    def make_request(self: Any, *args: Any, **kwargs: Any) -> Any:
        given = arguments(self, *args, **kwargs)
        socket = _socket(recorder.pool_question(self, given, _drained(given.get("body"))))
        with Muted():
            connection = self._new_conn()
            connection.sock, connection.is_verified = socket, True
            return original(**given | {"conn": connection, "body": None, "headers": {}, "chunked": False})

    return make_request


def _do_open(original: Function) -> Function:
    def do_open(self: Any, http_class: Any, req: Any, **options: Any) -> Any:
        socket = _socket(recorder.opener_question(req, _drained(req.data)))

        def connected(*args: Any, **kwargs: Any) -> Any:
            connection = http_class(*args, **kwargs)
            connection.connect = lambda: setattr(connection, "sock", socket)
            return connection

        with Muted():
            return original(self, connected, req, **options)

    return do_open


def install_urllib3(pools: ModuleType) -> None:
    hooks.wrap_method(pools.HTTPConnectionPool, "_make_request", _make_request)
    skip(pools.HTTPSConnectionPool, "_prepare_proxy")
    hooks.wrap_method(pools.HTTPSConnectionPool, "_prepare_proxy", connecting(HTTP))


def install_urllib(request: ModuleType) -> None:
    hooks.wrap_method(request.AbstractHTTPHandler, "do_open", _do_open)
