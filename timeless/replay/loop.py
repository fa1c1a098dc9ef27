"""The replay's event loop, whose clock moves only while the app waits.

With nothing to do it skips to its next timer, so sleeps and time-outs take no time. Work takes none either,
so a cold process can't trip a time-out that production met.
"""

import asyncio
import selectors
import time
from typing import Any

threads: set[object] = set()  # jobs at work on other threads: while there are any, time passes for real
stalled: set[object] = set()  # those of them that wait for their turn
_BUSY_TURNS = 1000


class _Selector(selectors.DefaultSelector):
    def __init__(self) -> None:
        super().__init__()
        self.now = time.monotonic()
        self._turns = 0

    def select(self, timeout: float | None = None) -> Any:
        working = len(threads) > len(stalled)
        ready = super().select(0)
        if ready or timeout == 0:
            # A task that spins on `sleep(0)` must not stop the clock for good.
            self._turns += 1
            self.now += 0.001 if self._turns > _BUSY_TURNS else 0
            return ready
        self._turns = 0
        if timeout is not None and not working:
            self.now += timeout
            return []
        began = time.monotonic()
        ready = super().select(0.005 if timeout is None else min(timeout, 0.005))
        self.now += min(time.monotonic() - began, 0.005 if timeout is None else timeout)
        return ready


class Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._clock = _Selector()
        super().__init__(self._clock)
        self._clock_resolution = 1e-7  # above a float's own error, after a year of uptime

    def time(self) -> float:
        return self._clock.now

    def has_timers(self) -> bool:
        return any(not timer.cancelled() for timer in list(vars(self)["_scheduled"]))


def running_loop() -> asyncio.AbstractEventLoop | None:
    return asyncio._get_running_loop()
