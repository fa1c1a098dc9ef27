"""Puts packed flights into the store: counts them, logs the failures, and keeps a folder within its size."""

import math
import shlex
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from timeless import counters
from timeless.errors import UnusableInput
from timeless.flights import container
from timeless.flights.model import Flight
from timeless.flights.store import FLIGHT, STARTUP, Store

_REWRITE_SECONDS = 600  # how often a remote store gets the start-up recording again, in case it was pruned
_SLACK = 0.05  # the share of the limit that a process writes before it measures the folder again
_MAX_BINS = 4096


class Packed(NamedTuple):
    id: str
    data: bytes
    is_incomplete: bool
    failure: str  # in words, for the log

    @classmethod
    def of(cls, flight: Flight) -> "Packed":
        crash = flight.exception
        cause = crash.type if crash else "slow" if flight.is_slow else str(flight.status) * (flight.status >= 500)
        failure = cause and f"{flight.method} {flight.route or flight.path[:100]} ({cause})"
        return cls(*container.pack(flight), bool(flight.gaps), failure)


def trim(store: Store, limit: int) -> int:
    """Deletes the oldest flights of a folder that is too full, and gives its size. It holds no list of them."""
    sizes, shift = Counter[int](), 0
    for entry in store.entries(FLIGHT, STARTUP):
        sizes[entry.modified >> shift] += entry.size
        while len(sizes) > _MAX_BINS:
            coarse, shift = Counter[int](), shift + 1
            for moment, size in sizes.items():
                coarse[moment >> 1] += size
            sizes = coarse
    total = excess = sizes.total()
    if total <= limit * (1 - _SLACK):
        return total
    excess -= int(limit * (1 - 2 * _SLACK))
    for last in sorted(sizes):
        if (excess := excess - sizes[last]) <= 0:
            break
    spared = -excess  # of the last bin
    for entry in store.entries(FLIGHT, STARTUP):
        moment = entry.modified >> shift
        if moment == last and entry.size <= spared:
            spared -= entry.size
        elif moment <= last and entry.name.endswith(FLIGHT):
            store.delete([entry.name])
            total -= entry.size
    # A start-up recording's time is that of its latest flight, give or take the time between rewrites.
    old = (last << shift) - 2 * _REWRITE_SECONDS * 10**9
    store.delete(entry.name for entry in store.entries(STARTUP) if entry.modified < old)
    return total


class Output:
    def __init__(self, store: Store, limit: int) -> None:
        self._store, self._limit = store, 0 if store.is_remote else limit
        self._startup, self._rewritten = "", -math.inf
        self._allowance = 0.0
        is_usual = store.place == str(Path(".timeless").absolute())
        self._flag = "" if is_usual else f" --store {shlex.quote(store.place)}"

    def _needs(self, startup: Packed) -> bool:
        if startup.id != self._startup or time.monotonic() - self._rewritten > _REWRITE_SECONDS:
            return True
        return not self._store.is_remote and not self._store.has(startup.id + STARTUP)  # someone emptied the folder

    def write(self, startup: Packed, flights: list[Packed]) -> None:
        error = None
        if flights and self._needs(startup):
            (error,) = self._store.write_all([(startup.id + STARTUP, startup.data)])
            self._startup, self._rewritten = "" if error else startup.id, time.monotonic()
        files = [(flight.id + FLIGHT, flight.data) for flight in flights]
        for flight, refusal in zip(
            flights, [error] * len(files) if error else self._store.write_all(files), strict=True
        ):
            self._count(flight, refusal)
        self._allowance -= sum(len(data) for _, data in files)
        if self._limit and self._allowance <= 0 and not error:
            with suppress(OSError, UnusableInput):
                trim(self._store, self._limit)
            self._allowance = self._limit * _SLACK

    def _count(self, flight: Packed, error: OSError | None) -> None:
        if error:
            counters.counts["dropped"] += 1
            counters.warn("flights are being dropped: the store can't be written", f" ({error.strerror or error})")
            return
        counters.counts["written"] += 1
        counters.counts["incomplete"] += flight.is_incomplete
        if flight.failure:
            failure = flight.failure.encode("unicode_escape").decode()
            counters.say(f"kept the failure of {failure}; to replay it: timeless replay {flight.id}{self._flag}")
