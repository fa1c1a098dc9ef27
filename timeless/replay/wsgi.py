"""Plays the WSGI server for one flight."""

import io
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from timeless.flights import model
from timeless.recording.writer import LINGER_SECONDS
from timeless.recording.wsgi import UNPREFIXED
from timeless.replay.client import Client
from timeless.replay.playback import Playback
from timeless.replay.startup import Startup
from timeless.tape import On


class _Input(io.RawIOBase):
    def __init__(self, client: Client) -> None:
        self._client, self._body = client, io.BytesIO(client.body())

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._body.readinto(buffer)
        if not count and len(buffer) and not self._client.playback.flight.request.whole:
            self._client.read_past_end()
        return count


def _environ(client: Client) -> dict[str, Any]:
    request = client.playback.flight.request
    names = ((name.upper().replace("-", "_"), value) for name, value in request.headers)
    return {
        **request.server,
        **{name if name in UNPREFIXED else f"HTTP_{name}": value for name, value in names},
        "REQUEST_METHOD": request.method,
        "PATH_INFO": request.path,
        "QUERY_STRING": request.query,
        "wsgi.version": (1, 0),
        "wsgi.input": _Input(client),
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }


def _request(app: Any, client: Client) -> None:
    def start_response(status: str, headers: Any, exc_info: Any = None) -> Any:
        client.status, client.headers = int(status[:3]), tuple(map(tuple, headers))
        return client.sent.extend

    body = app(_environ(client), start_response)
    try:
        if not client.has_left:
            for chunk in body:
                client.sent += chunk
                if client.has_left:
                    break
            else:
                client.responded()
    finally:
        if hasattr(body, "close"):
            body.close()


def play(app: Any, playback: Playback, startup: Startup, run: Callable[..., Any] = _request) -> model.Response:
    client = Client(playback)
    client.connect(startup)
    try:
        with On(playback.lane):
            run(app, client)
    except BaseException as error:
        playback.crashed(error)
    client.returned()
    deadline = time.monotonic() + LINGER_SECONDS
    while client.has_work_left and time.monotonic() < deadline:
        threading.Event().wait(0.001)
    return client.response()
