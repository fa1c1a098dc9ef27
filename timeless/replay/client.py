"""What ASGI and WSGI have in common: the recorded request, and the response as it arrives."""

from typing import Any

from timeless.flights import failures, model
from timeless.flights.model import Event, Response
from timeless.replay import playback as playbacks
from timeless.replay import sandbox
from timeless.replay.playback import Playback
from timeless.replay.startup import Startup


class Client:
    def __init__(self, playback: Playback) -> None:
        self.playback = playback
        self.status, self.sent, self.sent_all = 0, bytearray(), False
        self.headers: model.Headers = ()
        events = [(index, event) for index, event in enumerate(playback.flight.events) if event.source == model.SERVER]
        self._ends = [index for index, event in events if event.call == "responded"]
        self.leaves: Any = next(((index, event) for index, event in events if event.call != "responded"), None)

    def connect(self, startup: Startup) -> None:
        startup.over, sandbox.starting, playbacks.active = True, False, self.playback

    def body(self) -> bytes:
        body: bytes = self.playback.thaw(self.playback.flight.request.body)
        return body

    def read_past_end(self) -> None:
        """Production didn't read on. That is no loss if the request said that there was no more."""
        request = self.playback.flight.request
        length = model.header(request.headers, "content-length") or "0"
        if length != str(len(self.body())) or model.header(request.headers, "transfer-encoding"):
            self.playback.lacks("the code reads more of the request's body than it did when recorded")

    @property
    def has_left(self) -> bool:
        """Whether the response has come as far as it had when production's client went away."""
        if not self.leaves:
            return False
        event: Event = self.leaves[1]
        recorded = self.playback.flight.response
        return bool(
            len(self.sent) >= (event.ask if recorded.whole else self._recorded_size)
            and (self.status or not recorded.status or recorded.whole)
        )

    @property
    def _recorded_size(self) -> int:
        body = self.playback.flight.response.body
        return len(body) if isinstance(body, bytes) else body.size

    @property
    def was_still_sending(self) -> bool:
        """Whether production's stream went on from here, though its client had left."""
        return self.leaves[1].call == "disconnect" and 0 < len(self.sent) < self._recorded_size

    def responded(self) -> None:
        self.sent_all = True
        self.playback.turns.taken(*self._ends)

    def returned(self) -> None:
        self.playback.turns.taken(*self._ends, *([self.leaves[0]] if self.leaves else []))

    @property
    def has_work_left(self) -> bool:
        playback = self.playback
        lanes = list(playback.open_lanes)
        return bool(lanes) and (bool(playback.leftover()) or not all(map(playback.is_unfinished, lanes)))

    def response(self) -> Response:
        response = Response(self.status, self.headers, bytes(self.sent), self.sent_all)
        return failures.without_debug_page(response, self.playback.scratch)
