"""The clock. time-machine hooks the wall clock in C, which reaches functions that were bound earlier."""

import datetime
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import BuiltinFunctionType, ModuleType
from typing import Any

from timeless import hooks, sites, tape
from timeless.flights.model import CLOCK
from timeless.hooks import Function, Hook

_COUNTERS = ("monotonic", "perf_counter", "process_time", "thread_time")


class _Traveller:
    """Sits at the bottom of time-machine's stack, so that a test's own travels go on top."""

    def __init__(self, real: Function) -> None:
        self._real, self._lane = real, tape.LANE.get

    def time_ns(self) -> Any:
        lane = self._lane()
        if lane is None or lane.tape.sealed:
            return self._real()
        return lane.tape.read(lane, CLOCK, "time", None, self._real)


def _counter(name: str) -> Hook:
    """Event loops and pools read these all the time, so they leave by the shortest way."""

    def hook(real: Function) -> Function:
        get_lane, frame, is_off_tape = tape.LANE.get, sys._getframe, sites.is_off_tape

        def read() -> Any:
            lane = get_lane()
            if lane is None or lane.tape.sealed:
                return real()
            caller = frame().f_back
            if caller is None or is_off_tape(caller.f_globals.get("__name__") or ""):
                return real()
            return lane.tape.read(lane, CLOCK, name, None, real)

        return read

    return hook


def _as_text(now: Function) -> Hook:
    """`ctime` and `asctime` read the clock when given nothing, and time-machine leaves them out."""
    return lambda real: lambda *given: real(now()) if given in ((), (None,)) and tape.current() else real(*given)


def _time_machine(time: ModuleType) -> Any:
    # Its C module takes these for builtins without checking, and would crash the process on a mock.
    clocks = [
        datetime.datetime.now,
        datetime.date.today,
        time.time,
        time.time_ns,
        time.gmtime,
        time.localtime,
    ]
    if "time_machine" not in sys.modules and any(type(clock) is not BuiltinFunctionType for clock in clocks):
        raise RuntimeError("the clock is mocked")
    # It imports pytest if that is installed, which production has no use for.
    hidden = "pytest" not in sys.modules
    if hidden:
        sys.modules["pytest"] = None  # type: ignore[assignment]
    try:
        import time_machine
    finally:
        if hidden:
            del sys.modules["pytest"]
    return time_machine


@contextmanager
def _beneath_freezegun(time: ModuleType) -> Iterator[None]:
    """Our hooks go on the real clocks, also while freezegun hides them, and it must put ours back later."""
    api = sys.modules.get("freezegun.api")
    places = [(datetime, "datetime"), (datetime, "date"), *((time, name) for name in dir(time))]
    known = [(home, name, getattr(home, name)) for home, name in places if hasattr(api, f"real_{name}")]
    is_frozen = bool(api and api.freeze_factories)
    for home, name, _ in known if is_frozen else ():
        setattr(home, name, getattr(api, f"real_{name}"))
    try:
        yield
    finally:
        for home, name, before in known:
            setattr(api, f"real_{name}", getattr(home, name))
            if is_frozen:
                setattr(home, name, before)


def install(time: ModuleType) -> None:
    with _beneath_freezegun(time):
        _install(time)


def _install(time: ModuleType) -> None:
    machine = _time_machine(time)
    machine._time_machine.patch()
    machine.traveller_stack.insert(0, _Traveller(machine._time_machine.original_time_ns))
    hooks.rebind(time, "ctime", _as_text(time.time))
    hooks.rebind(time, "asctime", _as_text(time.localtime))
    for name in (f"{counter}{unit}" for counter in _COUNTERS for unit in ("", "_ns")):
        if hasattr(time, name):
            hooks.rebind(time, name, _counter(name))
