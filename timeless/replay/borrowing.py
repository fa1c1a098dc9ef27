"""Finds the answer to a cache's call in an earlier flight of the same process, which filled that cache."""

import functools
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from timeless import sites
from timeless.errors import UnusableInput
from timeless.flights import container, index, model
from timeless.flights.model import Event, Flight
from timeless.flights.store import Store
from timeless.replay.matching import Matcher

MAX_SEARCHED = 1000


def _only_reads(source: str, call: str, ask: Any) -> bool:
    if source == model.DATABASE:
        return call in ("commit", "rollback", "end") or bool(ask and re.match(r"(?i)\W*select\b", ask.get("sql", "")))
    if source == model.HTTP:
        return call == "request" and (
            ask["method"] in ("GET", "HEAD") or bool(re.search("token|auth|login", ask["path"]))
        )
    return source == model.CACHE and bool(re.search("(?i)get|members|range|exists", call))


class Lender:
    def __init__(self, flight: Flight, store: Path) -> None:
        self._flight, self._store = flight, Store(store)

    @functools.cached_property
    def _earlier(self) -> list[Flight]:
        """The latest first, since a cache may have been filled again."""
        ours, found = self._flight, []
        listed = [
            each for each in index.listing(self._store, may_write=False)[0] if each.summary.time_ns < ours.time_ns
        ]
        for each in listed[: -MAX_SEARCHED - 1 : -1]:
            with suppress(UnusableInput):
                if (
                    ours.process.id
                    and (flight := container.load(self._store.folder / each.name)).process.id == ours.process.id
                ):
                    found.append(flight)
        return found

    def lend(self, source: str, call: str, ask: Any) -> tuple[str, Event] | None:
        """The id of a flight in which the same line of code asked the same, and its event."""
        spot = sites.asker()
        if spot is None or not _only_reads(source, call, ask):
            return None
        here = sites.site(spot)
        for flight in self._earlier:
            matcher = Matcher(flight)
            for event in flight.events:
                if event.site and (event.site.module, event.site.mark) == (here.module, here.mark):
                    if not event.error and not flight.gaps and matcher.asks(event, source, call, ask):
                        whole = event.answer | {"stream": None} if source == model.HTTP else event.answer
                        return flight.id, event._replace(answer=whole)
        return None
