"""Answers aiohttp's client from the flight: its own code runs, on a connection that leads nowhere."""

import asyncio
from collections import deque
from types import ModuleType, SimpleNamespace
from typing import Any

from recorders import aiohttp as recorder
from timeless.flights.model import HTTP
from timeless.hooks import Function
from timeless.replay.playback import Playback, running
from timeless.tape import Muted
from virtualizers import outbound


class _Nowhere(asyncio.Transport):
    def write(self, *args: Any) -> None:
        pass

    writelines = close = abort = pause_reading = resume_reading = write  # type: ignore[assignment]

    def is_closing(self) -> bool:
        return False


def install(aiohttp: ModuleType) -> None:
    from aiohttp.client_proto import ResponseHandler
    from multidict import CIMultiDict, CIMultiDictProxy

    class Reader(aiohttp.StreamReader):  # type: ignore[misc, name-defined]
        """Gives the next piece each time that the app waits for one."""

        def __init__(self, protocol: Any, playback: Playback, reply: dict[str, Any]) -> None:
            super().__init__(protocol, 2**30)
            self.playback, self.reply = playback, reply
            self.left = deque(outbound.pieces(playback.thaw(reply["body"]), reply.get("chunks", [])))
            self.advance()

        def advance(self) -> None:
            if self.left:
                self.feed_data(self.left.popleft())
            if not self.left and self.reply.get("all", True):
                self.feed_eof()

        async def _wait(self, name: str) -> None:
            if not self.left:
                if self.reply.get("error", ["", ""])[1] == "CancelledError":
                    await asyncio.sleep(self.playback.patience)
                outbound.past_the_end(self.playback, self.reply)
            self.advance()

    def message(reply: dict[str, Any]) -> Any:
        pairs = [("Content-Encoding" if name == recorder.DECODED else name, value) for name, value in reply["headers"]]
        raw = tuple((name.encode("latin-1"), value.encode("latin-1", "replace")) for name, value in pairs)
        texts = ((name.decode(), value.decode(errors="surrogateescape")) for name, value in raw)
        return SimpleNamespace(
            code=reply["status"],
            reason=reply.get("reason_phrase", ""),
            version=aiohttp.HttpVersion10 if reply.get("http_version") == "HTTP/1.0" else aiohttp.HttpVersion11,
            headers=CIMultiDictProxy(CIMultiDict(texts)),
            raw_headers=raw,
        )

    async def answer(request: Any, handler: Function) -> Any:
        (lane, playback), loop, sent = running(), asyncio.get_running_loop(), bytearray()
        protocol: Any = ResponseHandler(loop)
        protocol.connection_made(_Nowhere())
        pool = SimpleNamespace(force_close=False, _release=lambda *args, **kwargs: None)
        connection = aiohttp.connector.Connection(pool, request.connection_key, protocol, loop)
        ask, is_sent = recorder.question(request, None), outbound.was_sent(playback, lane)
        request._continue, token = None, recorder.sending.set(sent.extend)
        with Muted():
            response = await request.send(connection)
            if response._writer:
                await response._writer
        recorder.sending.reset(token)
        ask["body"] = bytes(sent) if is_sent else None
        reply = outbound.answer(await playback.aask(lane, HTTP, "request", ask))
        protocol.feed_data((message(reply), Reader(protocol, playback, reply)), 0)
        return await response.start(connection)

    recorder.hook(aiohttp, answer)
