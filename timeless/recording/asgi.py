"""Records what passes between an ASGI server and the app."""

from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from timeless import counters, tape
from timeless.flights.model import Request
from timeless.recording import writer
from timeless.recording.exchange import Exchange
from timeless.recording.recorder import Recorder
from timeless.tape import Lane, Muted, On

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

_TOLD = ("asgi", "http_version", "scheme", "root_path", "raw_path", "client", "server")


def _ids(scope: Message) -> tuple[str, str]:
    headers = dict(scope["headers"])
    return headers.get(b"traceparent", b"").decode("latin-1"), headers.get(b"x-request-id", b"").decode("latin-1")


def _begin(recorder: Recorder, scope: Message) -> Exchange | None:
    try:
        root = scope.get("root_path", "")
        exchange = recorder.begin(root, scope["path"].removeprefix(root), lambda: _ids(scope))
        if exchange:
            exchange.first = {**scope, "headers": tuple(scope["headers"])}  # before the app changes it
    except Exception as error:
        counters.fault("the start of a request", error)
        return None
    return exchange


def _complete(exchange: Exchange, scope: Message) -> None:
    """Only for a request that is kept."""
    first = exchange.first
    told, query = (
        {name: first[name] for name in _TOLD if name in first},
        first.get("query_string", b"").decode("latin-1"),
    )
    exchange.request = Request("asgi", first["method"], first["path"], query, first["headers"], b"", (), False, told)
    # FastAPI's own route lacks the prefixes of the routers that included it.
    route = scope.get("fastapi", {}).get("effective_route_context") or scope.get("route")
    if isinstance(template := getattr(route, "path", None), str):
        mount = scope.get("root_path", "").removeprefix(scope.get("app_root_path", scope.get("root_path", "")))
        # A mount's own path is already in `root_path`, with its parameters filled in.
        parameters = scope.get("path_params", {})
        for name, value in parameters.items():
            mount = "/".join(f"{{{name}}}" if part == value else part for part in mount.split("/"))
        exchange.routed(template if hasattr(route, "routes") else mount + template, parameters)


def _note_sent(exchange: Exchange, message: Message) -> None:
    kind = message["type"]
    if kind == "http.response.body":
        exchange.send(message.get("body", b""))
        if not message.get("more_body", False):
            exchange.responded()
    elif kind == "http.response.start":
        headers = message.get("headers", ())
        if not isinstance(headers, list | tuple):
            message["headers"] = headers = list(headers)  # it may be an iterator, which only reads once
        exchange.status, exchange.headers = int(message["status"]), tuple(headers)
    elif kind in ("http.response.pathsend", "http.response.zerocopysend"):
        exchange.lacks("the server sent the response's body straight from a file")
    elif kind == "http.response.trailers":
        exchange.lacks("the response has trailers, which are not recorded")


async def _request(recorder: Recorder, app: App, scope: Message, receive: Receive, send: Send) -> None:
    exchange = _begin(recorder, scope)
    if exchange is None:
        with Muted():
            return await app(scope, receive, send)
    left = False

    def client_left(how: str) -> None:
        nonlocal left
        if not left and not exchange.sent_all:
            left = True
            exchange.happened(how)

    # The server runs muted, or it would carry our context into the connection's next request.
    async def recording_receive() -> Message:
        with Muted():
            message = await receive()
        try:
            if message["type"] == "http.request":
                exchange.receive(message.get("body", b""))
                exchange.received_all = not message.get("more_body", False)
            elif message["type"] == "http.disconnect":
                client_left("disconnect")
        except Exception as error:
            exchange.faulted("the request's body", error)
        return message

    async def recording_send(message: Message) -> None:
        try:
            _note_sent(exchange, message)
        except Exception as error:
            exchange.faulted("the response", error)
        try:
            with Muted():
                await send(message)
        except Exception as error:
            if isinstance(error, OSError) and not left and not exchange.sent_all:
                client_left("broken")
            else:
                exchange.refused(error)
            raise

    try:
        with On(exchange.lane):
            await app(scope, recording_receive, recording_send)
    except BaseException as error:
        exchange.crashed(error)
        raise
    finally:
        recorder.finish(exchange, scope, _complete)


async def _lifespan(recorder: Recorder, app: App, scope: Message, receive: Receive, send: Send) -> None:
    last = ""  # the type of the latest message, in either direction

    async def watching_receive() -> Message:
        nonlocal last
        recorder.ran_lifespan = True
        with Muted():
            message = await receive()
        if (last := message["type"]) == "lifespan.shutdown":
            writer.writer().stop_lingering()
        return message

    async def watching_send(message: Message) -> None:
        nonlocal last
        with Muted():
            if message["type"].startswith("lifespan.startup."):
                recorder.end_startup()
            elif message["type"].startswith("lifespan.shutdown."):
                writer.shut_down()  # uvicorn raises SIGTERM again after this, so `atexit` never runs
            await send(message)
        last = message["type"]

    try:
        with On(Lane(recorder.startup, "lifespan")):
            await app(scope, watching_receive, watching_send)
    except Exception:
        if last:
            raise
    finally:
        if last == "lifespan.shutdown":  # the app ended without an answer
            with Muted():
                writer.shut_down()
    if last == "lifespan.startup":
        await watching_send({"type": "lifespan.startup.complete"})
    if last in ("", "lifespan.startup.complete"):
        # The app has no lifespan, or doesn't wait for its end, but the last flights need that.
        while (message := await receive())["type"] != "lifespan.shutdown":
            await watching_send({"type": f"{message['type']}.complete"})
        await watching_send({"type": "lifespan.shutdown.complete"})


async def serve(recorder: Recorder, app: App, scope: Message, receive: Receive, send: Send) -> None:
    kind = scope.get("type")
    if tape.in_request():  # an app that a recorded app mounts or calls is part of that one's flight
        await app(scope, receive, send)
    elif kind == "http":
        await _request(recorder, app, scope, receive, send)
    elif kind == "lifespan":
        await _lifespan(recorder, app, scope, receive, send)
    else:
        recorder.end_startup()
        with Muted():
            await app(scope, receive, send)
