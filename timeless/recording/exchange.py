"""A tape that also holds the request and the response, and how it becomes a flight."""

import time
from itertools import chain
from operator import length_hint
from typing import Any

from timeless import sites
from timeless.flights import failures, model
from timeless.flights.model import Event, Flight, Process, Redaction, Request, Response
from timeless.tape import OWN_BYTES, Entry, Lane, Muted, Tape, monotonic

LINGER_SECONDS = 2.0  # how long a tape stays open for tasks that outlive their request
_CHUNK_BYTES = 48
_NO_LANE: Any = None
_UNREDACTED = Redaction()


class Exchange(Tape):
    def __init__(self, sampled: bool = True, is_startup: bool = False) -> None:
        super().__init__(is_startup)
        self.time_ns = 0
        self.sampled = sampled
        self.lane = Lane(self)
        self.request = model.NO_REQUEST
        self.first: Any = None  # the scope as the server gave it
        self.received: list[bytes] = []
        self.received_all = False
        self.status = 0
        self.headers: Any = ()
        self.sent: list[bytes] = []
        self.sent_all = False
        self.ended = self.began
        self.is_slow = False
        self.in_time = 0  # how many entries there were when the app returned
        self._unfinished: tuple[str, ...] = ()

    def add(self, entry: Entry) -> None:
        # The writer seals a lingering tape too, but it may be stuck on the store.
        if not self.serving and not self.is_startup and entry.ended > self.ended + LINGER_SECONDS:
            self.seal()
        super().add(entry)

    def refused(self, error: Exception) -> None:
        """The server raised into the app, which a replay's server won't do."""
        self.lacks(f"the server raised {type(error).__name__} while the response was sent")

    @property
    def weight(self) -> int:
        """About how much memory the tape holds, beyond its share of what all tapes may claim."""
        request = self.request
        heads = sum(map(length_hint, chain(*request.headers, *self.headers)))
        return min(self.size, OWN_BYTES) + heads + 2 * (len(request.path) + len(request.query))

    def receive(self, chunk: bytes) -> None:
        if self.has_room(len(chunk) + _CHUNK_BYTES):
            self.received.append(bytes(chunk))

    def send(self, chunk: bytes) -> None:
        if chunk and self.has_room(len(chunk) + _CHUNK_BYTES):
            self.sent.append(bytes(chunk))

    def happened(self, what: str) -> None:
        """Notes where something that the server did falls among the lanes' events."""
        self.add(Entry(Lane(self, model.SERVER), model.SERVER, what, sum(map(len, self.sent)), None))

    def responded(self) -> None:
        self.sent_all = True
        if self.lane and self.lane.spawned:
            self.happened("responded")

    def end(self) -> None:
        self.ended, self.in_time = monotonic(), len(self.entries)
        self.serving = False
        self.cancelled_lanes.clear()

    def date(self) -> None:
        """Only for a tape that is kept, since the hooked clock is slow."""
        with Muted():
            self.time_ns = time.time_ns() - round((monotonic() - self.began) * 1e9)

    def seal(self) -> None:
        if not self.sealed:
            self.sealed = True
            if self.open_lanes or self.cancelled_lanes:
                self._unfinished = tuple(sorted({lane.name for lane in [*self.open_lanes, *self.cancelled_lanes]}))

    def drop_data(self) -> None:
        super().drop_data()
        self.received, self.sent = [], []

    def release(self) -> None:
        """Lets go of the data: a worker's context can keep a sealed tape alive for good."""
        self.drop_data()
        self.request, self.headers, self.first = model.NO_REQUEST, (), None
        self.lane = _NO_LANE  # or a cycle would be left for the collector

    def _event(self, entry: Entry) -> Event:
        began, took = round((entry.began - self.began) * 1e6), round((entry.ended - entry.began) * 1e6)
        site = entry.spot and sites.site(entry.spot)
        answer = entry.settle(entry.answer) if entry.settle else entry.answer
        return Event(entry.source, entry.call, entry.lane.name, entry.ask, answer, entry.error, site, began, took)

    def flight(self, service: str, release: str, process: Process) -> Flight:
        """Call this once the tape is sealed."""
        unfinished = self._unfinished
        # A lane that never ends is a worker, and what it did later may have been for other requests.
        workers = tuple(f"{name}." for name in unfinished)
        late = self.entries[self.in_time :]
        entries = self.entries[: self.in_time]
        entries += (entry for entry in late if entry.lane.name and not f"{entry.lane.name}.".startswith(workers))
        headers, chunks = header_text(self.request.headers), tuple(map(len, self.received))
        request = Request(
            *self.request[:4], headers, b"".join(self.received), chunks, self.received_all, self.request.server
        )
        response = Response(self.status, header_text(self.headers), b"".join(self.sent), self.sent_all)
        # The message may quote what was dropped, and then nothing would say that it is sensitive.
        crash = self.crash._replace(message="") if self.crash and self.overflowed else self.crash
        return Flight(
            id="",
            time_ns=self.time_ns,
            monotonic=self.began,
            duration=round((self.ended - self.began) * 1e6),
            service=service,
            release=release,
            route=self.route,
            request=request,
            response=failures.without_debug_page(response, self.scratch),
            exception=crash,
            events=tuple(map(self._event, entries)),
            gaps=tuple(self.gaps),
            unfinished=unfinished,
            facts=self.facts,
            redaction=_UNREDACTED,
            process=process,
            is_slow=self.is_slow,
        )


def header_text(headers: Any) -> model.Headers:
    return tuple(
        [
            (name, value) if isinstance(name, str) else (str(name, "latin-1"), str(value, "latin-1"))
            for name, value in headers
        ]
    )
