"""Plays the ASGI server for one flight."""

import asyncio
from collections.abc import Callable, Iterator
from typing import Any

from timeless.flights import model
from timeless.recording.exchange import header_text
from timeless.recording.writer import LINGER_SECONDS
from timeless.replay import loop
from timeless.replay.client import Client
from timeless.replay.playback import Playback
from timeless.replay.results import INCOMPLETE, Result
from timeless.replay.startup import Startup
from timeless.tape import Lane, Muted, On


async def _start(app: Any, state: dict[str, Any], startup: Startup) -> None:
    answered: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
    inbox: asyncio.Queue[Any] = asyncio.Queue()
    inbox.put_nowait({"type": "lifespan.startup"})

    async def send(message: Any) -> None:
        if not answered.done():
            answered.set_result(message)

    async def lifespan() -> None:
        scope = {"type": "lifespan", "asgi": {"version": "3.0", "spec_version": "2.0"}, "state": state}
        try:
            with On(Lane(startup, "lifespan")):
                await app(scope, inbox.get, send)
        except Exception as error:
            if inbox.empty():  # otherwise the app has no lifespan
                await send({"type": "lifespan.startup.failed", "message": repr(error)})
        await send({"type": "lifespan.startup.complete"})

    startup.scratch["lifespan"] = asyncio.create_task(lifespan())
    message = await answered
    if message["type"] == "lifespan.startup.failed":
        cause = (message.get("message", "").strip().splitlines() or [""])[-1]
        startup.stop(Result(INCOMPLETE, f"the app's start-up failed: {cause}"))


class _Server:
    def __init__(self, client: Client) -> None:
        self._client, self._playback = client, client.playback
        self._messages = self._request_messages()
        self._gone = asyncio.Event()
        self._listeners, self._is_racing = 0, False

    def _request_messages(self) -> Iterator[dict[str, Any]]:
        request, rest = self._playback.flight.request, self._client.body()
        for count, size in enumerate(request.chunks, start=1):
            last = count == len(request.chunks)
            chunk, rest = (rest, b"") if last else (rest[:size], rest[size:])
            yield {"type": "http.request", "body": chunk, "more_body": not (last and request.whole)}
        if not request.whole and not self._client.leaves:
            self._client.read_past_end()
            yield {"type": "http.request", "body": b"", "more_body": False}

    async def receive(self) -> dict[str, Any]:
        if message := next(self._messages, None):
            return message
        if self._client.has_left and not self._gone.is_set() and not self._is_racing:
            await self._leave()
        self._listeners += 1
        try:
            await self._gone.wait()
        finally:
            self._listeners -= 1
        return {"type": "http.disconnect"}

    async def _leave(self, after: float = 0) -> None:
        index = self._client.leaves[0]
        if not self._playback.turns.is_due(index):
            with Muted():
                await self._playback.turns.await_(index)
        self._playback.turns.taken(index)
        asyncio.get_running_loop().call_later(after, self._gone.set) if after else self._gone.set()

    async def _has_chunk_under_way(self) -> bool:
        """Production can send one more before its listener cancels the stream. Here the listener would always win."""
        if self._is_racing or not self._client.was_still_sending:
            return False
        self._is_racing = True
        await asyncio.sleep(1e-6)  # for a listener to start
        return bool(self._listeners)

    async def send(self, message: Any) -> None:
        client = self._client
        if message["type"] == "http.response.start":
            client.status, client.headers = int(message["status"]), header_text(message.get("headers", ()))
        elif message["type"] == "http.response.body":
            client.sent += message.get("body", b"")
            if not message.get("more_body", False):
                client.responded()
                self._gone.set()
        if client.has_left and not self._gone.is_set():
            await self._leave(self._playback.flight.duration / 1e6 if await self._has_chunk_under_way() else 0)
            if client.leaves[1].call == "broken":
                raise OSError("the client has left")
        if self._gone.is_set() and not client.sent_all:
            await asyncio.sleep(1e-6)  # so that whoever listens for that can cancel the sender


async def _request(app: Any, client: Client, state: dict[str, Any]) -> None:
    playback, server = client.playback, _Server(client)
    request = playback.flight.request
    scope = playback.thaw(dict(request.server)) | {
        "type": "http",
        "method": request.method,
        "path": request.path,
        "query_string": request.query.encode("latin-1", "replace"),
        "headers": [(name.encode("latin-1"), value.encode("latin-1", "replace")) for name, value in request.headers],
        "state": dict(state),
    }
    try:
        with On(playback.lane):
            await app(scope, server.receive, server.send)
    except BaseException as error:
        playback.crashed(error)


async def _main(app: Any, client: Client, startup: Startup, run: Callable[..., Any]) -> None:
    playback, running = client.playback, asyncio.get_running_loop()
    flight = playback.flight
    state: dict[str, Any] = {}
    if flight.process.lifespan and app:
        await _start(app, state, startup)
    client.connect(startup)
    task = asyncio.create_task(run(app, client, state))
    if flight.exception and flight.exception.is_cancellation:
        running.call_later(flight.duration / 1e6 + 0.001, task.cancel)
    await asyncio.wait([task])
    client.returned()
    deadline, pause = running.time() + LINGER_SECONDS, 0.0005
    while client.has_work_left and running.time() < deadline:
        await asyncio.sleep(pause := min(2 * pause, 0.05))


def play(app: Any, playback: Playback, startup: Startup, run: Callable[..., Any] = _request) -> model.Response:
    client, playback.loop = Client(playback), loop.Loop()
    asyncio.set_event_loop(playback.loop)
    with Muted():
        playback.loop.run_until_complete(_main(app, client, startup, run))
    return client.response()
