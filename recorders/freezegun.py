"""A frozen clock is what the app saw, so it goes on the tape like the real one."""

import datetime as dt
from types import ModuleType
from typing import Any

from timeless import hooks, tape
from timeless.flights.model import CLOCK
from timeless.hooks import Function


def install(api: ModuleType) -> None:
    epoch, tick = api.real_datetime(1970, 1, 1), dt.timedelta(microseconds=1)

    def hook(original: Function) -> Function:
        def now(self: Any) -> Any:
            frozen = original(self)
            if lane := tape.current():
                lane.tape.read(lane, CLOCK, "time", None, lambda: (frozen - epoch) // tick * 1000)
            return frozen

        return now

    for cls in (api.FrozenDateTimeFactory, api.TickingDateTimeFactory, api.StepTickTimeFactory):
        hooks.wrap_method(cls, "__call__", hook)
