"""urllib3, and so requests and boto3, and urllib. Each attempt is an event.

Both stand on http.client, where a body can be copied as it passes, whoever reads it.
"""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from recorders import outbound
from timeless import hooks, tape
from timeless.flights import failures
from timeless.flights.model import HTTP
from timeless.hooks import Function
from timeless.sources import connecting
from timeless.tape import Entry, Lane

_sending: ContextVar[tuple[Entry, list[bytes]] | None] = ContextVar("timeless.sending", default=None)


def whole(body: Any) -> bytes | None:
    """A request's body, unless it is a file or an iterator."""
    if isinstance(body, str):
        return body.encode()
    return bytes(body or b"") if body is None or isinstance(body, bytes | bytearray | memoryview) else None


def pool_question(pool: Any, given: dict[str, Any], body: bytes | None) -> dict[str, Any]:
    url, origin = (
        given["url"],
        f"{pool.scheme}://{pool.host}" + f":{pool.port}" * (pool.port not in (None, 80, 443)),
    )
    if "://" in url.partition("?")[0] and not url.startswith("/"):  # through a proxy
        parts = urlsplit(url)
        origin, url = f"{parts.scheme}://{parts.netloc}", parts._replace(scheme="", netloc="").geturl()
    return outbound.question(given["method"], origin, url, (given.get("headers") or {}).items(), body)


def opener_question(request: Any, body: bytes | None) -> dict[str, Any]:
    parts = urlsplit(request.full_url)
    target = parts._replace(scheme="", netloc="", fragment="").geturl()
    origin = f"{parts.scheme}://{parts.netloc}"
    return outbound.question(request.get_method(), origin, target, request.header_items(), body)


def given_to(original: Function) -> Callable[..., dict[str, Any]]:
    """The arguments of `_make_request` by name. In urllib3 1 some come as further keywords."""
    signature = inspect.signature(original)

    def given(*args: Any, **kwargs: Any) -> dict[str, Any]:
        named = dict(signature.bind(*args, **kwargs).arguments)
        return named | dict(named.pop("httplib_request_kw", {}))

    return given


class _Tee:
    """Copies what is read from a reply's socket."""

    def __init__(self, file: Any, entry: Entry) -> None:
        self._file, self._tape, self._answer = file, entry.lane.tape, entry.answer

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def _read(self, call: str, *args: Any) -> Any:
        try:
            result = getattr(self._file, call)(*args)
        except Exception as error:
            with self._tape.contained("http.client"):
                self._answer["error"] = failures.capture_midway(error)
            raise
        with self._tape.contained("http.client"):
            data = bytes(memoryview(args[0])[: result or 0]) if call == "readinto" else result or b""
            wanted = len(args[0]) if call == "readinto" else args[0] if args else None
            is_short = call in ("read", "readinto") and (wanted in (None, -1) or len(data) < wanted)
            self._answer["all"] |= is_short or (not data and wanted != 0)
            if data and self._tape.has_room(len(data) + 48):
                self._answer["body"].append(data)
        return result

    read, read1 = functools.partialmethod(_read, "read"), functools.partialmethod(_read, "read1")
    readline, readinto = (
        functools.partialmethod(_read, "readline"),
        functools.partialmethod(_read, "readinto"),
    )


def _unchunked(answer: dict[str, Any]) -> dict[str, Any]:
    body, sizes = outbound.unchunked(b"".join(answer["body"]))
    return answer | {"body": body, "chunks": sizes}


def _begin(original: Function) -> Function:
    def begin(self: Any) -> None:
        original(self)
        if (sending := _sending.get()) and sending[0].answer is None:
            entry, sent = sending
            with entry.lane.tape.contained("http.client"):
                if type(entry.ask) is dict and entry.ask["body"] is None:
                    head, _, body = b"".join(sent).partition(b"\r\n\r\n")
                    is_chunked = b"\ntransfer-encoding: chunked" in head.lower()
                    outbound.with_body(entry.ask, outbound.unchunked(body)[0] if is_chunked else body)
                told = {"http_version": f"HTTP/{self.version / 10}", "reason_phrase": self.reason}
                reply = {"status": self.status, "headers": outbound.headers(self.msg.items()), "body": []}
                entry.answer = reply | told | {"stream": None, "all": False}
                entry.settle = _unchunked if self.chunked else outbound.joined
                self.fp = self.fp and _Tee(self.fp, entry)

    return begin


def _send(original: Function) -> Function:
    def send(self: Any, data: Any) -> Any:
        if (sending := _sending.get()) and type(ask := sending[0].ask) is dict and ask["body"] is None:
            if isinstance(data, bytes | bytearray | memoryview) and sending[0].lane.tape.has_room(len(data)):
                sending[1].append(bytes(data))
        return original(self, data)

    return send


def _exchange(lane: Lane, question: Callable[[], Any], run: Callable[[], Any]) -> Any:
    ask = None
    with lane.tape.contained("http.client"):
        ask = question()
    with lane.tape.asking(lane, HTTP, "request", ask) as entry:
        token = _sending.set((entry, []))
        try:
            return run()
        finally:
            _sending.reset(token)


def _make_request(original: Function) -> Function:
    arguments = given_to(original)

    def make_request(self: Any, *args: Any, **kwargs: Any) -> Any:
        def question() -> Any:
            given = arguments(self, *args, **kwargs)
            return pool_question(self, given, whole(given.get("body")))

        lane, run = tape.current(), functools.partial(original, self, *args, **kwargs)
        return _exchange(lane, question, run) if lane else run()

    return make_request


def _do_open(original: Function) -> Function:
    def do_open(self: Any, http_class: Any, req: Any, **options: Any) -> Any:
        lane, run = tape.current(), functools.partial(original, self, http_class, req, **options)
        return _exchange(lane, lambda: opener_question(req, whole(req.data)), run) if lane else run()

    return do_open


def install(client: ModuleType) -> None:
    hooks.wrap_method(client.HTTPResponse, "begin", _begin)
    hooks.wrap_method(client.HTTPConnection, "send", _send)


def install_urllib3(pools: ModuleType) -> None:
    hooks.wrap_method(pools.HTTPConnectionPool, "_make_request", _make_request)
    hooks.wrap_method(pools.HTTPSConnectionPool, "_prepare_proxy", connecting(HTTP))


def install_urllib(request: ModuleType) -> None:
    hooks.wrap_method(request.AbstractHTTPHandler, "do_open", _do_open)
