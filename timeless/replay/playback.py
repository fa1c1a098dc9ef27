"""Answers the app's questions from one flight. The verdict is kept here, where the app can't catch it."""

import asyncio
import enum
import re
import threading
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import nullcontext
from typing import Any, NoReturn

from timeless import sites, tape
from timeless.flights import failures, model, values
from timeless.flights.model import Event, Failure, Flight
from timeless.flights.values import Copier, Unrecordable
from timeless.redaction.redactor import COMPUTED
from timeless.replay import aliases, caches, divergence, loop
from timeless.replay.borrowing import Lender
from timeless.replay.matching import Matcher
from timeless.replay.reads import Reads
from timeless.replay.results import DIVERGED, INCOMPLETE, Divergence, Result
from timeless.replay.turns import Turns
from timeless.tape import Lane, Muted

_PATIENCE = 2.0  # seconds, beyond the time that the request took in production
_NUMBER = re.compile(r"#\d+")

Stop = Callable[[Result], NoReturn]
active: "Playback | None" = None  # the one that answers for code on no lane


class Miss(enum.Enum):
    OVER = enum.auto()  # the recording ended before this lane did
    INERT = enum.auto()


def running() -> tuple[Lane, "Playback"]:
    """For a virtualizer: the lane that asks, and what answers it."""
    if lane := tape.current():
        return lane, lane.tape
    if sites.is_bystander(muted=True):
        raise ConnectionRefusedError("a replay sends no logs or traces")
    assert active is not None
    active.lacks("a call was made on a thread that the recording doesn't follow")
    return active.lane, active


class Playback:
    is_startup = sealed = False
    serving = True
    autocommits = False  # whether the running statement needs no commit, where a virtualizer knows that

    def __init__(self, flight: Flight, stop: Stop, lender: Lender | None = None) -> None:
        self._lender, self._owes_ending = lender, False
        self.flight, self.stop = flight, stop
        self.facts: Mapping[str, Any] = flight.facts
        self.lane = Lane(self)
        self.loop: loop.Loop | None = None
        self.scratch: dict[Any, Any] = {}
        self.places: set[str] = set()  # what the app would have connected to
        self.lenders: set[str] = set()  # the flights that answered for a warm cache
        self.open_lanes: set[Lane] = set()
        self.error: BaseException | None = None
        self.matcher = Matcher(flight)
        self.reads = Reads(flight, self.matcher.same)
        self.patience = flight.duration / 1e6 + _PATIENCE
        ordered = [index for index, event in enumerate(flight.events) if event.source not in model.READS]
        self.turns = Turns(ordered, self.patience)
        self._queues: dict[str, deque[int]] = defaultdict(deque)
        for index in ordered:
            self._queues[flight.events[index].lane].append(index)
        self._names: dict[Lane, str] = {self.lane: ""}
        self._unclaimed = dict.fromkeys(event.lane for event in flight.events if event.lane not in ("", model.SERVER))
        self._lock = threading.RLock()

    # Ways to end

    def note(self, note: str) -> None:
        self.matcher.notes.append(note)

    def lacks(self, reason: str) -> None:
        self.stop(Result(INCOMPLETE, reason + self._at()))

    def diverge(self, reason: str, sides: Divergence | None = None) -> NoReturn:
        self.stop(Result(DIVERGED, reason + ("" if sides else self._at()), divergence=sides))

    @staticmethod
    def _at() -> str:
        spot = sites.asker()
        return f", at {sites.site(spot)}" if spot else ""

    def _converted(self, convert: Callable[[Any], Any], value: Any) -> Any:
        try:
            return convert(value)
        except Unrecordable as error:
            self.stop(Result(INCOMPLETE, str(error) + self._at()))

    def thaw(self, value: Any) -> Any:
        return self._converted(values.thaw, value)

    def rebuild(self, failure: Failure) -> BaseException:
        error: BaseException = self._converted(failures.rebuild, failure)
        return error

    def copy(self, value: Any) -> Any:
        try:
            return Copier().copy(value)
        except Unrecordable as error:
            return values.Dropped(str(error), 0, b"")

    # Lanes

    def _candidates(self, name: str) -> Iterator[str]:
        if name in self._unclaimed:
            yield name
        numbers = _NUMBER.findall(name)
        yield from sorted(self._unclaimed, key=lambda other: _NUMBER.findall(other) != numbers)

    def _name(self, lane: Lane, fits: Callable[[str], bool]) -> str | None:
        """The recorded lane that this one is. An edit can rename it, so its first question decides."""
        if lane not in self._names:
            name = next(filter(fits, self._candidates(lane.name)), None)
            if name is None:
                return None
            del self._unclaimed[name]
            self._names[lane] = name
        return self._names[lane]

    def _next(self, name: str) -> Event | None:
        return self.flight.events[self._queues[name][0]] if self._queues[name] else None

    def peek(self, lane: Lane) -> Event | None:
        return self._next(self._names.get(lane, lane.name))

    def chunks(self, stream: int) -> int:
        reads = (event for event in self.flight.events if (event.source, event.call) == (model.HTTP, "read"))
        return sum(event.ask == stream and event.answer is not None for event in reads)

    def is_unfinished(self, lane: Lane) -> bool:
        return f"{self._names.get(lane, lane.name)}.".startswith(tuple(f"{name}." for name in self.flight.unfinished))

    def lane_began(self, lane: Lane) -> None:
        self.open_lanes.add(lane)
        if lane.threaded:
            loop.threads.add(lane)

    def lane_ended(self, lane: Lane, cancelled: bool) -> None:
        self.turns.settled(lane)
        if lane in self._names:
            self.turns.taken(*self._queues[self._names[lane]])
        loop.threads.discard(lane)
        self.open_lanes.discard(lane)

    def leftover(self) -> list[Event]:
        indexes = (index for name, queue in self._queues.items() if name != model.SERVER for index in queue)
        return [self.flight.events[index] for index in sorted(indexes)]

    # Questions

    def _due(self, lane: Lane) -> Event | None:
        return self.peek(lane) if lane in self._names or lane.name in self._unclaimed else None

    def _in_order(self, lane: Lane, source: str, call: str, ask: Any) -> int | Event | Miss | None:
        """The index of the event that answers this question, or what stands in for one."""

        def fits(name: str, where: str = "") -> bool:
            event = self._next(name)
            return event is not None and self.matcher.asks(event, source, call, ask, where)

        self.turns.settled(lane)
        name = self._name(lane, fits)
        if name is not None and fits(name, f"a call to {source}"):
            return self._queues[name].popleft()
        if (due := self._due(lane)) is None and self.is_unfinished(lane):
            return Miss.OVER
        return self._warm(caches.running_cache(), source, call, ask, due)

    def _match(self, lane: Lane, source: str, call: str, ask: Any) -> int | Event | Miss:
        ask = self.copy(ask)
        with self._lock:
            if (found := self._in_order(lane, source, call, ask)) is not None:
                return found
            due, cache = self._due(lane), caches.running_cache()
            if due and type(due.ask) is dict and values.Dropped in map(type, due.ask.values()):
                if self.flight.redaction.replaced:
                    self.lacks("a call's binary data can't be compared, since redaction may have changed it")
            reason = "the code asked something else" if due else "the code made a call that wasn't recorded"
            if cache:
                reason += f". The likely cause is {cache}, a cache that was warm in production"
                reason += ": mark it with @timeless.recorded"
            sides = divergence.between(lane.name, (source, call, ask), due, self.leftover())
        return self.diverge(reason, sides)

    def _warm(self, cache: str, source: str, call: str, ask: Any, due: Event | None) -> "Event | Miss | None":
        """For a call that production skipped, since it had made it earlier."""
        if caches.is_importing():
            self.note("a module that is imported during the request got inert answers")
            return Miss.INERT
        if cache and source == model.KEY and not self._is_recorded(call):
            return Miss.INERT  # a key that is derived once, and here from this machine's own
        if cache and self._lender and (lent := self._lender.lend(source, call, ask)):
            self.note(f"{cache} was warm in production, so its calls are answered from the flight {lent[0][:12]}")
            self.lenders.add(lent[0])
            self._owes_ending = source == model.DATABASE and ask is not None
            return lent[1]
        # The borrowed query began a transaction, which production never had to end.
        if self._owes_ending and call in ("commit", "rollback") and not (due and due.source == model.DATABASE):
            self._owes_ending = False
            return Miss.INERT
        return None

    def _is_recorded(self, call: str) -> bool:
        """Whether the running function made such a call in production too, so that its cache was cold."""
        here = (spot := sites.asker()) and sites.site(spot).function
        return any(event.call == call and event.site and event.site.function == here for event in self.flight.events)

    def _release(self, lane: Lane, index: int) -> Event:
        event = self.flight.events[index]
        self.reads.passed(event)
        self.turns.taken(index, by=lane)
        return self._given(event)

    def _given(self, event: Event) -> Event:
        if event.error:
            raise self.rebuild(event.error)
        return event

    def ask(self, lane: Lane, source: str, call: str, ask: Any) -> Event | None:
        """The recorded event, in its turn, or the recorded exception. None asks for an inert answer."""
        with Muted():
            index = self._match(lane, source, call, ask)
            if index is Miss.OVER:
                park()
            if not isinstance(index, int):
                return self._given(index) if isinstance(index, Event) else None
            self.turns.wait(index)
            return self._release(lane, index)

    def aask(self, lane: Lane, source: str, call: str, ask: Any) -> Awaitable[Event | None]:
        """Matches at once, while the caller is on the stack: a greenlet's caller awaits it elsewhere."""
        with Muted():
            return self._await(lane, self._match(lane, source, call, ask))

    async def _await(self, lane: Lane, index: int | Event | Miss) -> Event | None:
        with Muted():
            if index is Miss.OVER:
                await asyncio.get_running_loop().create_future()
            if not isinstance(index, int):
                return self._given(index) if isinstance(index, Event) else None
            event = self.flight.events[index]
            try:
                if event.error and event.error.is_cancellation:
                    await asyncio.sleep(self.patience)
                    self.diverge(f"a call that was cancelled after {event.took / 1e6:.3f} s is still awaited")
                if loop.running_loop() is self.loop and not event.error:
                    await asyncio.sleep(event.took / 1e6)  # so that it races with timers as it did
                await self.turns.await_(index)
            except asyncio.CancelledError:
                self.turns.taken(index)
                raise
            return self._release(lane, index)

    def call(self, lane: Lane, source: str, call: str, ask: Any, run: Callable[[], Any]) -> Any:
        event = self.ask(lane, source, call, ask)
        with Muted() if source == model.KEY else nullcontext():
            return self.thaw(event.answer) if event else run()

    async def acall(self, lane: Lane, source: str, call: str, ask: Any, run: Callable[[], Awaitable[Any]]) -> Any:
        event = await self.aask(lane, source, call, ask)
        return self.thaw(event.answer) if event else await run()

    def failed_to_connect(self, lane: Lane, source: str) -> bool:
        ahead = self.peek(lane)
        return ahead is not None and (ahead.source, ahead.call) == (source, "connect")

    def attempt(self, lane: Lane, source: str, run: Callable[[], Any]) -> Any:
        if self.failed_to_connect(lane, source):
            self.ask(lane, source, "connect", None)
        with Muted():
            return run()

    async def aattempt(self, lane: Lane, source: str, run: Callable[[], Awaitable[Any]]) -> Any:
        if self.failed_to_connect(lane, source):
            await self.aask(lane, source, "connect", None)
        with Muted():
            return await run()

    # Reads

    def read(self, lane: Lane, source: str, call: str, ask: Any, draw: Callable[[], Any]) -> Any:
        spot = sites.reader()
        with Muted():
            if spot is None:  # a cookie's expiry still has to be judged by the flight's time
                return self.reads.invent(source, call, ask, draw) if call == "time" else draw()
            ask = self.copy(ask)
            with self._lock:
                name = self._name(lane, lambda name: self.reads.knows(name, call, spot))
                index = None if name is None else self.reads.take(name, call, ask, spot)
            if index is None:
                return self.reads.invent(source, call, ask, draw)
            event = self.flight.events[index]
            if source != model.MARK:
                return self.thaw(event.answer)
            if event.ask == COMPUTED:
                self._adopt(event, self.copy(draw()))
            return None

    def _adopt(self, marked: Event, value: Any) -> None:
        """The app made this value by itself, so the real one stands where the flight has its stand-in."""
        pairs = [pair for pair in aliases.pairs(marked.answer, value) if not self.matcher.is_from_flight(pair[1], True)]
        if pairs:
            self.flight = aliases.applied(self.flight, pairs)
            self.note(f"the value marked sensitive at {marked.site} is the app's own, so only its shape is compared")

    def skips_sleep(self, lane: Lane, seconds: float) -> bool:
        if sites.reader() is None or any(each.threaded for each in list(self.open_lanes)):
            return False
        if self.loop and self.loop.has_timers():
            return False
        self.reads.slept(seconds)
        return True

    def crashed(self, error: BaseException) -> None:
        self.error = self.error or error

    def routed(self, template: str, parameters: dict[str, Any]) -> None:
        pass


def park() -> NoReturn:
    """Holds a lane for good, where the recording has nothing more for it."""
    if loop.running_loop():
        raise asyncio.CancelledError
    loop.stalled.add(threading.current_thread())
    while True:
        threading.Event().wait()
