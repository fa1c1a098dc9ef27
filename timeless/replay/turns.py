"""Releases answers in the order in which production got them, across tasks and threads."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterable

from timeless.replay import loop
from timeless.tape import Lane

_SETTLE_SECONDS = 0.05
_TICK = 1e-6


class Turns:
    def __init__(self, order: Iterable[int], patience: float) -> None:
        """After `patience` seconds with no turn taken, the code has changed, and the order is given up."""
        self._order, self.patience = list(order), patience
        self._position = 0
        self._taken: set[int] = set()
        self._waiting: dict[int, Callable[[], object]] = {}
        self._lock = threading.RLock()
        self._unsettled: Lane | None = None  # a thread that is still acting on the last answer

    def is_due(self, index: int) -> bool:
        return self._position >= len(self._order) or self._order[self._position] >= index

    def taken(self, *indexes: int, by: Lane | None = None) -> None:
        with self._lock:
            self._taken.update(indexes)
            if by is not None and by.threaded:
                self._unsettled = by
            while self._position < len(self._order) and self._order[self._position] in self._taken:
                self._position += 1
            for index in [index for index in self._waiting if self.is_due(index)]:
                loop.stalled.discard(index)
                self._waiting.pop(index)()

    def settled(self, lane: Lane) -> None:
        if self._unsettled is lane:
            self._unsettled = None

    def give_up(self) -> None:
        self.taken(*self._order)

    def _enlist(self, index: int, wake: Callable[[], object], on_thread: bool) -> bool:
        with self._lock:
            if self.is_due(index):
                return False
            self._waiting[index] = wake
            if on_thread:
                loop.stalled.add(index)
            return True

    def wait(self, index: int) -> None:
        if loop.running_loop():
            return  # a blocking call on the loop held up the other tasks in production too
        woken = threading.Event()
        if self._enlist(index, woken.set, on_thread=True) and not woken.wait(self.patience):
            self.give_up()
        deadline = time.monotonic() + _SETTLE_SECONDS
        while self._unsettled and time.monotonic() < deadline:
            threading.Event().wait(0.0005)

    async def await_(self, index: int) -> None:
        running, woken = asyncio.get_running_loop(), asyncio.Event()
        if self._enlist(index, lambda: running.call_soon_threadsafe(woken.set), on_thread=False):
            timer = running.call_later(self.patience, self.give_up)
            try:
                await woken.wait()
            finally:
                timer.cancel()
                self._waiting.pop(index, None)
        # The clock moves only once every task has acted on the last answer.
        await asyncio.sleep(_TICK)
        deadline = running.time() + _SETTLE_SECONDS
        while self._unsettled and running.time() < deadline:
            await asyncio.sleep(0.0005)
