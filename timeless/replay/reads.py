"""Answers reads of the clock and of entropy, which an edit may add, drop or move without diverging."""

import itertools
import random
import uuid
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

from timeless import sites
from timeless.flights import model
from timeless.flights.model import Event, Flight, Site

Place = tuple[str, str, int]  # module, function, and the mark of the line


def _place(site: Site) -> Place:
    return site.module, site.function, site.mark


class Reads:
    def __init__(self, flight: Flight, same: Callable[[Any, Any], bool]) -> None:
        self._flight, self._same = flight, same
        self._queues: dict[tuple[str, str], dict[Place, deque[int]]] = defaultdict(dict)
        for index, event in enumerate(flight.events):
            if event.source in model.READS and event.site:
                self._queues[event.lane, event.call].setdefault(_place(event.site), deque()).append(index)
        self._random = random.Random(flight.id)
        self._new = itertools.count(1)
        self._elapsed = 0  # microseconds

    def passed(self, event: Event) -> None:
        self._elapsed = max(self._elapsed, event.began + event.took)

    def slept(self, seconds: float) -> None:
        self._elapsed += round(seconds * 1e6)

    def _queue(self, lane: str, call: str, spot: sites.Spot) -> deque[int] | None:
        places, site = self._queues.get((lane, call), {}), sites.site(spot)
        if own := places.get(_place(site)):
            return own

        def is_free(recorded: Site) -> bool:
            """Whether its line is gone, and hasn't just moved to another line of the reading function."""
            if recorded.in_app != site.in_app or sites.survives(recorded):
                return False
            return recorded.mark == site.mark or recorded.mark not in sites.marks(spot[1])

        left = [(self._flight.events[queue[0]].site, queue) for queue in places.values() if queue]
        free = [
            (old.mark != site.mark, old.function != site.function, queue[0], queue)
            for old, queue in left
            if old and is_free(old)
        ]
        return min(free)[-1] if free else None

    def knows(self, lane: str, call: str, spot: sites.Spot) -> bool:
        return self._queue(lane, call, spot) is not None

    def take(self, lane: str, call: str, ask: Any, spot: sites.Spot) -> int | None:
        """The recorded read for this one: its own line's next, or that of a line which an edit removed."""
        queue = self._queue(lane, call, spot)
        if queue is None:
            return None
        event = self._flight.events[queue[0]]
        if event.source != model.MARK and not self._same(event.ask, ask):
            return None
        self.passed(event)
        return queue.popleft()

    def _now(self, call: str) -> Any:
        # It creeps on, so that a new loop that waits for a deadline ends.
        seconds = (self._elapsed + next(self._new)) / 1e6
        if call == "time":
            return self._flight.time_ns + round(seconds * 1e9)
        earlier = next((event for event in self._flight.events if event.call == call), None)
        scale = 10**9 if call.endswith("_ns") else 1
        start = earlier.answer / scale - earlier.began / 1e6 if earlier else self._flight.monotonic
        return round((start + seconds) * scale) if scale > 1 else start + seconds

    def invent(self, source: str, call: str, ask: Any, draw: Callable[[], Any], seed: str = "") -> Any:
        """For a read that production didn't make: the flight's time, or a value seeded by its id."""
        generator = random.Random(seed) if seed else self._random
        if source == model.CLOCK:
            return self._now(call)
        if source == model.UUID and call not in ("uuid3", "uuid5"):
            shape = draw().int & (0xF << 76 | 0x3 << 62)
            return uuid.UUID(int=generator.getrandbits(128) & ~(0xF << 76 | 0x3 << 62) | shape)
        if source != model.RANDOM or type(ask[1]) is list:  # a seeded generator repeats itself
            return draw()
        real = draw()  # which refuses bad arguments as it should
        makers: dict[str, Callable[[], Any]] = {
            "random": generator.random,
            "getrandbits": lambda: generator.getrandbits(ask[0]),
            "below": lambda: generator.randrange(ask[0]),
            "choice": lambda: "".join(generator.choices(ask[0], k=len(real))),
            "gauss": lambda: generator.gauss(*ask[0]),
        }
        return makers.get(call, lambda: generator.randbytes(len(real)))()
