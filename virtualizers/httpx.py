"""Answers httpx and httpx2 from the flight."""

from collections.abc import AsyncIterator, Iterator
from types import ModuleType
from typing import Any

from recorders.httpx import content, question
from timeless import hooks
from timeless.flights.model import HTTP, Event
from timeless.replay.playback import Playback, running
from timeless.tape import Lane
from virtualizers import outbound


class _Download:
    """Gives the body in the recorded chunks, and then the recorded end or error."""

    def __init__(self, playback: Playback, answer: dict[str, Any]) -> None:
        self._playback, self._stream = playback, answer["stream"]
        self._rest: bytes = playback.thaw(answer["body"])
        self._chunks = 0 if playback.is_startup else playback.chunks(self._stream)

    def _chunk(self, read: Event | None) -> bytes | None:
        if read is not None and read.answer is None:
            return None
        self._chunks -= 1
        # Redaction can change a body's length, so the last chunk takes what is left.
        size = read.answer if read and self._chunks > 0 else len(self._rest)
        chunk, self._rest = self._rest[:size], self._rest[size:]
        return chunk if read or chunk else None

    def _lane(self) -> Lane | None:
        """None where the body comes in one piece."""
        return None if self._stream is None or self._playback.is_startup else running()[0]

    def __iter__(self) -> Iterator[bytes]:
        while True:
            lane = self._lane()
            chunk = self._chunk(self._playback.ask(lane, HTTP, "read", self._stream) if lane else None)
            if chunk is None:
                return
            yield chunk

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while True:
            lane = self._lane()
            chunk = self._chunk(await self._playback.aask(lane, HTTP, "read", self._stream) if lane else None)
            if chunk is None:
                return
            yield chunk


def install(httpx: ModuleType) -> None:
    download = type("Download", (_Download, httpx.SyncByteStream, httpx.AsyncByteStream), {})

    def response(playback: Playback, event: Event | None) -> Any:
        answer = outbound.answer(event)
        headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in answer["headers"]]
        told = {name: answer[name].encode("latin-1") for name in ("http_version", "reason_phrase") if name in answer}
        return httpx.Response(answer["status"], headers=headers, stream=download(playback, answer), extensions=told)

    def handle_request(self: Any, request: Any) -> Any:
        lane, playback = running()
        body = content(request)
        if body is None and outbound.was_sent(playback, lane):
            body = b"".join(request.stream)
        return response(playback, playback.ask(lane, HTTP, "request", question(request, body)))

    async def handle_async_request(self: Any, request: Any) -> Any:
        lane, playback = running()
        body = content(request)
        if body is None and outbound.was_sent(playback, lane):
            body = b"".join([chunk async for chunk in request.stream])
        return response(playback, await playback.aask(lane, HTTP, "request", question(request, body)))

    hooks.wrap_method(httpx.HTTPTransport, "handle_request", lambda _: handle_request)
    hooks.wrap_method(httpx.AsyncHTTPTransport, "handle_async_request", lambda _: handle_async_request)
