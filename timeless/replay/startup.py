"""Answers the app's import and lifespan from the start-up recording, and gives inert answers for the rest."""

import asyncio
from collections import Counter
from collections.abc import Callable
from typing import Any

from timeless import sites
from timeless.flights import describe, model
from timeless.flights.model import Event, Flight
from timeless.replay.playback import Playback, Stop, park
from timeless.tape import Lane, Muted

_MAX_SHOWN = 80


class Startup(Playback):
    """Lenient, since the hooks are in earlier here than they were in production."""

    is_startup, serving = True, False

    def __init__(self, flight: Flight, stop: Stop, is_seeded: bool = False) -> None:
        """If it is seeded, a key that the app draws for want of one is the same in two versions of the app."""
        # One lane will do: what a start-up asks rarely depends on who asks.
        super().__init__(flight._replace(events=tuple(event._replace(lane="") for event in flight.events)), stop)
        self.over = False
        self._draws = Counter[int]() if is_seeded else None
        self.unanswered: list[str] = []
        self._used: set[int] = set()

    def lacks(self, reason: str) -> None:
        self.unanswered.append(reason)

    def peek(self, lane: Lane) -> Event | None:
        return None

    def ask(self, lane: Lane, source: str, call: str, ask: Any) -> Event | None:
        if self.over:  # a poller that the start-up left running
            park()
        ask, events = self.copy(ask), self.flight.events
        fitting = [index for index, event in enumerate(events) if self.matcher.asks(event, source, call, ask)]
        if not fitting:
            if source in (model.HTTP, model.DATABASE, model.CACHE, model.MAIL) and ask:
                self.unanswered.append(describe.question(source, call, ask)[:_MAX_SHOWN])
            return None
        self._used.add(index := next((index for index in fitting if index not in self._used), fitting[-1]))
        if error := events[index].error:
            raise self.rebuild(error)
        return events[index]

    async def aask(self, lane: Lane, source: str, call: str, ask: Any) -> Event | None:
        if self.over:
            await asyncio.get_running_loop().create_future()
        return self.ask(lane, source, call, ask)

    def read(self, lane: Lane, source: str, call: str, ask: Any, draw: Callable[[], Any]) -> Any:
        spot = sites.reader()
        with Muted():
            index = (
                spot
                and not self.over
                and self.reads.knows("", call, spot)
                and self.reads.take("", call, self.copy(ask), spot)
            )
            if type(index) is int:
                return self.thaw(self.flight.events[index].answer)
            if spot and self._draws is not None and source in (model.RANDOM, model.UUID):
                self._draws[mark := sites.site(spot).mark] += 1
                return self.reads.invent(source, call, self.copy(ask), draw, f"{mark} {self._draws[mark]}")
            return self.reads.invent(source, call, ask, draw) if spot and source == model.CLOCK else draw()

    def skips_sleep(self, lane: Lane, seconds: float) -> bool:
        return not self.over and not lane.threaded

    def lane_began(self, lane: Lane) -> None:
        pass  # a thread that the start-up leaves running doesn't hold the request's clock
