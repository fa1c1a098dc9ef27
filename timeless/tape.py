"""The tape of one request, its lanes, and the context variable that finds them."""

import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar, Token
from types import CoroutineType, FunctionType, TracebackType
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from timeless import counters, sites
from timeless.flights import failures
from timeless.flights.model import Failure
from timeless.flights.values import Copier, Dropped, Unrecordable

MAX_BYTES = 4 * 2**20  # for one tape
MAX_SHARED_BYTES = 16 * 2**20  # for all the tapes of a process, beyond what each has to itself
OWN_BYTES = 16 * 2**10
_EVENT_BYTES = 300
_claims: WeakKeyDictionary["Tape", int] = WeakKeyDictionary()
_NAMED = (CoroutineType, FunctionType)
monotonic = time.monotonic  # without the recorder's hook


class Lane:
    """One logical line of work: the request itself, or a task, pool job or thread that it started."""

    __slots__ = ("name", "open", "spawned", "tape", "threaded")

    def __init__(self, tape: "Reel", name: str = "", threaded: bool = False) -> None:
        self.tape: Any = tape  # a Tape in production, and a Playback in a replay
        self.name = name
        self.threaded = threaded
        self.spawned: dict[str, int] = {}
        self.open = True

    def spawn(self, work: object, threaded: bool) -> "Lane":
        """Lanes are counted by what they run, so that a new task of another kind renumbers none."""
        kind = work.__name__ if type(work) in _NAMED else "job"  # type: ignore[attr-defined]
        count = self.spawned[kind] = self.spawned.get(kind, 0) + 1
        child = Lane(self.tape, f"{self.name}.{kind}#{count}".lstrip("."), threaded)
        self.tape.lane_began(child)
        return child

    def end(self, cancelled: bool = False) -> None:
        self.open = False
        self.tape.lane_ended(self, cancelled)


LANE: ContextVar[Lane | None] = ContextVar("timeless.lane", default=None)


def current() -> Lane | None:
    """The running lane. A context can outlive its request, so a sealed tape counts as none."""
    lane = LANE.get()
    return None if lane is None or lane.tape.sealed else lane


def in_request() -> bool:
    lane = current()
    return lane is not None and lane.tape.serving


class On:
    """Runs a block on a lane."""

    __slots__ = ("_lane", "_token")
    _token: Token[Lane | None]

    def __init__(self, lane: Lane | None) -> None:
        self._lane = lane

    def __enter__(self) -> None:
        self._token = LANE.set(self._lane)

    def __exit__(self, *_: object) -> None:
        try:  # noqa: SIM105 (this is the hottest path)
            LANE.reset(self._token)
        except ValueError:
            pass  # the collector is closing an abandoned coroutine, from another context


class Muted(On):
    """Runs a block off the tape, so that only the outermost layer records a call."""

    __slots__ = ()

    def __init__(self) -> None:
        self._lane = None


class Reel(Protocol):
    """What a source asks of its lane's tape. Recording and replay each answer in their own way."""

    sealed: bool
    is_startup: bool
    serving: bool
    scratch: dict[Any, Any]  # a source's state for this request

    def copy(self, value: Any) -> Any: ...
    def call(self, lane: Lane, source: str, call: str, ask: Any, run: Callable[[], Any]) -> Any: ...
    async def acall(self, lane: Lane, source: str, call: str, ask: Any, run: Callable[[], Awaitable[Any]]) -> Any: ...
    def attempt(self, lane: Lane, source: str, run: Callable[[], Any]) -> Any: ...
    async def aattempt(self, lane: Lane, source: str, run: Callable[[], Awaitable[Any]]) -> Any: ...
    def read(self, lane: Lane, source: str, call: str, ask: Any, draw: Callable[[], Any]) -> Any: ...
    def lacks(self, what: str) -> None: ...
    def crashed(self, error: BaseException) -> None: ...
    def routed(self, template: str, parameters: dict[str, Any]) -> None: ...
    def lane_began(self, lane: Lane) -> None: ...
    def lane_ended(self, lane: Lane, cancelled: bool) -> None: ...


class Entry:
    """An event being recorded. As a `with` block around the real call, it mutes it and notes how it ends."""

    __slots__ = (*("_token", "answer", "ask", "began", "call", "ended", "error", "lane", "settle", "source", "spot"),)

    def __init__(self, lane: Lane, source: str, call: str, ask: Any, spot: sites.Spot | None) -> None:
        self.lane, self.source, self.call, self.ask, self.spot = lane, source, call, ask, spot
        self.answer: Any = None
        self.error: Failure | None = None
        self.settle: Callable[[Any], Any] | None = None  # finishes a streamed answer, once the tape is sealed
        self.began = self.ended = monotonic()

    def __enter__(self) -> "Entry":
        self._token = LANE.set(None)
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self.ended = monotonic()
        tape = self.lane.tape
        if error is not None:
            with tape.contained(self.source):
                self.error = failures.capture(error)
        tape.add(self)
        try:  # noqa: SIM105 (as in `On`)
            LANE.reset(self._token)
        except ValueError:
            pass


class _Contained:
    __slots__ = ("_tape", "_where")

    def __init__(self, tape: "Tape", where: str) -> None:
        self._tape, self._where = tape, where

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        if not isinstance(error, Exception):
            return False
        self._tape.faulted(self._where, error)
        return True


class Tape:
    """What one request has learned so far. On the request's path it only appends."""

    def __init__(self, is_startup: bool = False) -> None:
        self.sealed = False
        self.is_startup = is_startup
        self.serving = not is_startup  # until the app returns
        self.began = monotonic()
        self.entries: list[Entry] = []
        self.gaps: list[str] = []
        self.facts: dict[str, Any] = {}
        self.scratch: dict[Any, Any] = {}
        self.open_lanes: set[Lane] = set()
        self.cancelled_lanes: set[Lane] = set()
        self.crash: Failure | None = None
        self.route = ""
        self.parameters: dict[str, Any] = {}
        self.size, self._room = 0, OWN_BYTES
        self.overflowed = False

    def contained(self, where: str) -> _Contained:
        """Guards our own code: a fault in it costs the flight, and never the request."""
        return _Contained(self, where)

    def faulted(self, where: str, error: Exception) -> None:
        self.lacks(counters.fault(where, error))

    def lacks(self, what: str) -> None:
        if what not in self.gaps and len(self.gaps) < 20:
            self.gaps.append(what)

    def has_room(self, size: int) -> bool:
        """Claims room for more data. Once a claim has failed, every later one does."""
        if self.sealed or self.overflowed:
            return False
        self.size += size
        return self.size <= self._room or self._grow()

    def _grow(self) -> bool:
        room = min(MAX_BYTES, self.size + self.size // 4)
        if self.size > MAX_BYTES:
            self.lacks(f"the request passed the limit of {MAX_BYTES >> 20} MB for a flight")
        elif sum(list(_claims.data.values())) - _claims.get(self, 0) + room > MAX_SHARED_BYTES:  # type: ignore[attr-defined]
            self.lacks(f"the requests in progress passed the limit of {MAX_SHARED_BYTES >> 20} MB for all together")
        else:
            _claims[self] = self._room = room
            return True
        # It can't be replayed any more, and a body that is cut short can't be redacted by its names.
        self.overflowed = True
        self.drop_data()
        return False

    def drop_data(self) -> None:
        self.entries, self.scratch, self.size = [], {}, 0
        if self._room > OWN_BYTES:
            _claims.pop(self, None)

    def add(self, entry: Entry) -> None:
        if self.has_room(_EVENT_BYTES):
            self.entries.append(entry)

    def copy(self, value: Any) -> Any:
        """A copy that the app can't change any more, or a marker and a gap."""
        if value is None or type(value) in (int, float, bool):
            return value
        copier = Copier(0 if self.overflowed else MAX_BYTES - self.size)
        try:
            value = copier.copy(value)
        except Unrecordable as error:
            if self.has_room(copier.size):
                self.lacks(str(error))
        except Exception as error:
            self.faulted("the copy of a value", error)
        else:
            if self.has_room(copier.size):
                return value
        return Dropped("a value that could not be recorded", 0, b"")

    def asking(self, lane: Lane, source: str, call: str, ask: Any) -> Entry:
        return Entry(lane, source, call, self.copy(ask), sites.asker())

    def call(self, lane: Lane, source: str, call: str, ask: Any, run: Callable[[], Any]) -> Any:
        """Make a call that a replay must repeat exactly."""
        with self.asking(lane, source, call, ask) as entry:
            result = run()
            entry.answer = self.copy(result)
        return result

    async def acall(self, lane: Lane, source: str, call: str, ask: Any, run: Callable[[], Awaitable[Any]]) -> Any:
        with self.asking(lane, source, call, ask) as entry:
            result = await run()
            entry.answer = self.copy(result)
        return result

    def attempt(self, lane: Lane, source: str, run: Callable[[], Any]) -> Any:
        """Connect. A warm pool doesn't, so this is an event only when it fails."""
        try:
            with Muted():
                return run()
        except BaseException:
            with Entry(lane, source, "connect", None, sites.asker()):
                raise

    async def aattempt(self, lane: Lane, source: str, run: Callable[[], Awaitable[Any]]) -> Any:
        try:
            with Muted():
                return await run()
        except BaseException:
            with Entry(lane, source, "connect", None, sites.asker()):
                raise

    def read(self, lane: Lane, source: str, call: str, ask: Any, draw: Callable[[], Any]) -> Any:
        """Take a reading, such as the time, that a replay is free to skip or add to."""
        spot = sites.reader()
        token = LANE.set(None)
        try:
            result = draw()
            if spot is not None:
                entry = Entry(lane, source, call, self.copy(ask), spot)
                entry.answer = self.copy(result)
                self.add(entry)
        finally:
            LANE.reset(token)
        return result

    def crashed(self, error: BaseException) -> None:
        with Muted(), self.contained("the copy of an exception"):
            self.crash = self.crash or failures.capture_crash(error)

    def routed(self, template: str, parameters: dict[str, Any]) -> None:
        self.route = template
        self.parameters = {name: value for name, value in parameters.items() if type(value) is str}

    def lane_began(self, lane: Lane) -> None:
        self.open_lanes.add(lane)

    def lane_ended(self, lane: Lane, cancelled: bool) -> None:
        if cancelled and self.has_room(_EVENT_BYTES):
            self.cancelled_lanes.add(lane)
        self.open_lanes.discard(lane)
