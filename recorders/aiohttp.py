"""aiohttp's client, as the innermost of its middlewares: each hop of a redirect or retry is an event."""

from contextvars import ContextVar
from types import ModuleType
from typing import Any

from recorders import outbound
from timeless import hooks, tape
from timeless.flights import failures
from timeless.flights.model import HTTP
from timeless.hooks import Function
from timeless.sources import unsupported

# aiohttp hands the app a decoded body, under a header that says otherwise.
DECODED = "x-decoded-content-encoding"
sending: ContextVar[Function | None] = ContextVar("timeless.sending", default=None)


def question(request: Any, body: bytes | None) -> dict[str, Any]:
    url, body = request.url, body if request.body else b""
    return outbound.question(request.method, str(url.origin()), url.raw_path_qs, request.headers.items(), body)


def _reply(reader: Any) -> Any:
    lane = tape.current()
    return (lane.tape, lane.tape.scratch.get((HTTP, id(reader)))) if lane else (None, None)


def _read(original: Function) -> Function:
    def read(self: Any, n: int) -> bytes:
        data: bytes = original(self, n)
        recording, answer = _reply(self)
        if answer and recording.has_room(len(data) + 48):
            answer["body"].append(data)
            answer["chunks"][-1] += len(data)
        return data

    return read


def _wait(original: Function) -> Function:
    async def wait(self: Any, name: str) -> None:
        recording, answer = _reply(self)
        try:
            await original(self, name)
        except BaseException as error:
            if answer:
                with recording.contained("aiohttp"):
                    answer["error"] = failures.capture_midway(error)
            raise
        if answer and answer["chunks"][-1]:
            answer["chunks"].append(0)

    return wait


def _write(original: Function) -> Function:
    async def write(self: Any, chunk: Any = b"", **options: Any) -> Any:
        if chunk and (copy := sending.get()):
            copy(chunk)
        return await original(self, chunk, **options)

    return write


async def _record(request: Any, handler: Function) -> Any:
    lane = tape.current()
    if lane is None:
        return await handler(request)
    recording, ask, sent = lane.tape, None, []
    with recording.contained("aiohttp"):
        ask = question(request, None)
    token = sending.set(lambda chunk: sent.append(bytes(chunk)) if recording.has_room(len(chunk)) else None)
    try:
        with recording.asking(lane, HTTP, "request", ask) as entry:
            response = await handler(request)
    finally:
        sending.reset(token)
        if sent and type(entry.ask) is dict:
            entry.ask["body"] = b"".join(sent)
    with recording.contained("aiohttp"):
        reader, headers = response.content, outbound.headers(response.raw_headers)
        if getattr(reader, "total_compressed_bytes", None) is not None:
            headers = [[DECODED if name.lower() == "content-encoding" else name, value] for name, value in headers]
        told = {
            "http_version": "HTTP/{}.{}".format(*response.version),
            "reason_phrase": response.reason or "",
        }
        entry.answer = {
            "status": response.status,
            "headers": headers,
            "body": [],
            "stream": None,
            "chunks": [0],
        } | told
        entry.settle = lambda answer: outbound.joined(answer) | {"all": reader.at_eof()}
        recording.scratch[HTTP, id(reader)] = entry.answer
    return response


def hook(aiohttp: ModuleType, middleware: Function) -> None:
    def request(original: Function) -> Function:
        async def with_ours(self: Any, *args: Any, middlewares: Any = None, **options: Any) -> Any:
            theirs = self._middlewares if middlewares is None else middlewares
            return await original(self, *args, middlewares=(*(theirs or ()), middleware), **options)

        return with_ours

    if not hasattr(aiohttp, "ClientMiddlewareType"):
        hooks.wrap_method(aiohttp.ClientSession, "_request", unsupported("aiohttp before 3.12"))
        return
    hooks.wrap_method(aiohttp.ClientSession, "_request", request)
    hooks.wrap_methods(aiohttp.http_writer.StreamWriter, "write write_eof", _write)
    hooks.wrap_method(aiohttp.ClientSession, "ws_connect", unsupported("aiohttp"))


def install(aiohttp: ModuleType) -> None:
    hook(aiohttp, _record)
    hooks.wrap_method(aiohttp.StreamReader, "_read_nowait_chunk", _read)
    hooks.wrap_method(aiohttp.StreamReader, "_wait", _wait)
