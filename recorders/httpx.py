"""httpx and httpx2, at the transport: each hop of a redirect or retry is an event.

A `request` event holds the reply's body as far as the app read it, and a `read` event times each chunk.
"""

from collections.abc import AsyncIterator, Iterator
from types import ModuleType
from typing import Any

from recorders import outbound
from timeless import hooks, tape
from timeless.flights.model import HTTP
from timeless.hooks import Function
from timeless.tape import Entry, Lane, On


def _headers(message: Any) -> list[list[str]]:
    return [[name.decode("latin-1"), value.decode("latin-1")] for name, value in message.headers.raw]


def question(request: Any, body: bytes | None) -> dict[str, Any]:
    """`body` is None for a streamed one that was never sent to its end."""
    url = request.url
    origin = f"{url.scheme}://{url.netloc.decode()}"
    return outbound.question(request.method, origin, url.raw_path.decode(), _headers(request), body)


def content(request: Any) -> bytes | None:
    body: bytes | None = vars(request).get("_content")
    return body


class _Upload:
    """Copies a streamed request body as it is sent. The app's generator runs on the app's lane."""

    def __init__(self, stream: Any, entry: Entry) -> None:
        self._stream, self._entry = stream, entry
        self._chunks: list[bytes] = []

    def _seen(self, chunk: bytes | None) -> None:
        lane = self._entry.lane
        with lane.tape.contained("httpx"):
            if chunk is None and type(self._entry.ask) is dict:
                self._entry.ask["body"] = b"".join(self._chunks)
            elif chunk is not None and lane.tape.has_room(len(chunk)):
                self._chunks.append(bytes(chunk))

    def __iter__(self) -> Iterator[bytes]:
        chunks = iter(self._stream)
        while True:
            with On(self._entry.lane):
                chunk = next(chunks, None)
            self._seen(chunk)
            if chunk is None:
                return
            yield chunk

    async def __aiter__(self) -> AsyncIterator[bytes]:
        chunks = aiter(self._stream)
        while True:
            with On(self._entry.lane):
                chunk = await anext(chunks, None)
            self._seen(chunk)
            if chunk is None:
                return
            yield chunk


class _Download:
    """Copies a reply's body as the app reads it."""

    def __init__(self, stream: Any, entry: Entry) -> None:
        self._stream, self._entry = stream, entry

    def _reading(self) -> Entry:
        first, lane = self._entry, tape.current()
        lane = lane if lane and lane.tape is first.lane.tape else first.lane
        return Entry(lane, HTTP, "read", first.answer["stream"], first.spot)

    def _seen(self, read: Entry, chunk: bytes | None) -> None:
        if chunk is not None and read.lane.tape.has_room(len(chunk)):
            read.answer = len(chunk)
            self._entry.answer["body"].append(chunk)

    def __iter__(self) -> Iterator[bytes]:
        chunks = iter(self._stream)
        while True:
            with self._reading() as read:
                self._seen(read, chunk := next(chunks, None))
            if chunk is None:
                return
            yield chunk

    async def __aiter__(self) -> AsyncIterator[bytes]:
        chunks = aiter(self._stream)
        while True:
            with self._reading() as read:
                self._seen(read, chunk := await anext(chunks, None))
            if chunk is None:
                return
            yield chunk

    def close(self) -> None:
        with tape.Muted():
            self._stream.close()

    async def aclose(self) -> None:
        with tape.Muted():
            await self._stream.aclose()


def install(httpx: ModuleType) -> None:
    streams = (httpx.SyncByteStream, httpx.AsyncByteStream)
    upload, download = type("Upload", (_Upload, *streams), {}), type("Download", (_Download, *streams), {})

    def asking(lane: Lane, request: Any) -> Entry:
        ask = None
        with lane.tape.contained("httpx"):
            ask = question(request, content(request))
        entry: Entry = lane.tape.asking(lane, HTTP, "request", ask)
        if content(request) is None:
            request.stream = upload(request.stream, entry)
        return entry

    def answered(entry: Entry, response: Any) -> Any:
        recording = entry.lane.tape
        with recording.contained("httpx"):
            recording.scratch[HTTP] = stream = recording.scratch.get(HTTP, 0) + 1
            told = {name: response.extensions.get(name) for name in ("http_version", "reason_phrase")}
            entry.answer = {
                "status": response.status_code,
                "headers": _headers(response),
                "body": [],
                "stream": stream,
            }
            entry.settle = outbound.joined
            entry.answer |= {name: value.decode("latin-1") for name, value in told.items() if value}
            if (body := content(response)) is not None:  # a mock has read it already
                entry.answer |= {"body": [body] * recording.has_room(len(body)), "stream": None}
            else:
                response.stream = download(response.stream, entry)
        return response

    def handle(original: Function) -> Function:
        def handle_request(self: Any, request: Any) -> Any:
            lane, stream = tape.current(), request.stream
            if lane is None:
                return original(self, request)
            try:
                with asking(lane, request) as entry:
                    return answered(entry, original(self, request))
            finally:
                request.stream = stream

        return handle_request

    def handle_async(original: Function) -> Function:
        async def handle_async_request(self: Any, request: Any) -> Any:
            lane, stream = tape.current(), request.stream
            if lane is None:
                return await original(self, request)
            try:
                with asking(lane, request) as entry:
                    return answered(entry, await original(self, request))
            finally:
                request.stream = stream

        return handle_async_request

    hooks.wrap_method(httpx.HTTPTransport, "handle_request", handle)
    hooks.wrap_method(httpx.AsyncHTTPTransport, "handle_async_request", handle_async)
