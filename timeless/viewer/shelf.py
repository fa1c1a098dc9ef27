"""The store's listing, kept in memory. A large one is read again behind the pages' backs."""

import threading
import time
from typing import NamedTuple

from timeless.errors import UnusableInput
from timeless.flights.index import Listed
from timeless.flights.store import Store

_QUICK = 0.15  # seconds


class Listing(NamedTuple):
    flights: list[Listed]  # the oldest first
    by_id: dict[str, Listed]
    problems: list[str]


class Shelf:
    def __init__(self, store: Store) -> None:
        self._store, self._reading = store, threading.Lock()
        self._read()

    def _read(self) -> None:
        began = time.monotonic()
        flights, problems = self._store.listing()
        self._listing = Listing(flights, {each.id: each for each in flights}, list(map(str, problems)))
        self._ended = time.monotonic()
        self._took = self._ended - began

    def _refresh(self) -> None:
        try:
            self._read()
        except UnusableInput as problem:
            self._listing, self._ended = self._listing._replace(problems=[str(problem)]), time.monotonic()
        finally:
            self._reading.release()

    def listing(self) -> Listing:
        if self._took < _QUICK:
            self._reading.acquire()
            self._refresh()
        elif time.monotonic() > self._ended + min(10 * self._took, 30) and self._reading.acquire(blocking=False):
            # Not at once, or it would slow the page that started it.
            later = threading.Timer(0.5, self._refresh)
            later.daemon = True
            later.start()
        return self._listing
