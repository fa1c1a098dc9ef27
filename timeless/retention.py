"""Decides what leaves a store: what is too old, what is too much, and what is one person's."""

import os
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from timeless.errors import UnusableInput
from timeless.flights import container
from timeless.flights.store import FLIGHT, PARTIAL, STARTUP, Store, Stored
from timeless.redaction import erasure

_GRACE = 3600 * 10**9  # a running process may be about to name a start-up recording, or to finish a file


def to_prune(store: Store, max_age: float | None, max_size: int | None) -> list[Stored]:
    """Flights go by the time of their request, oldest first; a damaged one goes by its file's."""
    now, summaries = time.time_ns(), {flight.id: flight.summary for flight in store.listing()[0]}
    startups = {Path(entry.name).stem: entry for entry in store.entries(STARTUP)}
    dated = [(summaries.get(Path(entry.name).stem), entry) for entry in store.entries(FLIGHT)]
    flights = sorted(
        (each.time_ns if each else entry.modified, each.startup if each else "", entry) for each, entry in dated
    )
    users = Counter(startup for _, startup, _ in flights)
    gone = [entry for name, entry in startups.items() if name not in users and now - entry.modified > _GRACE]
    total = sum(entry.size for entry in (*startups.values(), *(flight[2] for flight in flights)))
    total -= sum(entry.size for entry in gone)
    for moment, startup, entry in flights:
        if (max_age is None or now - moment <= max_age * 1e9) and (max_size is None or total <= max_size):
            break
        users[startup] -= 1
        # A process that still runs writes its start-up recording again.
        leaving = [entry, *([startups[startup]] if not users[startup] and startup in startups else [])]
        gone += leaving
        total -= sum(each.size for each in leaving)
    return gone + [entry for entry in store.entries(PARTIAL) if now - entry.modified > _GRACE]


class Search(NamedTuple):
    found: list[str]  # the names of files
    unsearched: dict[str, str]  # why each of these may still hold the person
    searched: int


def search(store: Store, identifier: str) -> Search:
    """By the keys in TIMELESS_ERASURE_KEY: the current one, or several on lines of their own."""
    keys = [key.strip() for key in os.environ.get("TIMELESS_ERASURE_KEY", "").splitlines() if key.strip()]
    if not keys:
        raise UnusableInput("set TIMELESS_ERASURE_KEY to the key under which the flights were recorded")
    if not identifier.strip():
        raise UnusableInput("the identifier can't be empty")
    tags = {erasure.key_id(key): erasure.tag(key, identifier) for key in keys}
    names, found, unsearched = sorted(entry.name for entry in store.entries(FLIGHT, STARTUP)), [], {}
    store.fetch(store.folder / name for name in names)
    for name in names:
        try:
            flight = container.load(store.folder / name)
        except UnusableInput as problem:
            unsearched[name] = str(problem).removeprefix(f"{store.folder / name} ")
            continue
        key, is_empty = flight.redaction.erasure_key, not flight.request.interface and not flight.redaction.replaced
        if tags.get(key) in flight.redaction.erasure_tags:
            found.append(name)
        elif key not in tags and not is_empty:
            unsearched[name] = "was recorded under another erasure key" if key else "was recorded with no erasure key"
    return Search(found, unsearched, len(names) - len(unsearched))
