"""Filters and groups a store's flights, by their summaries."""

import datetime as dt
import fnmatch
import re
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from timeless import settings
from timeless.flights import describe
from timeless.flights.index import Listed
from timeless.flights.model import Summary


def moment(text: str) -> float:
    """In nanoseconds. Like `statuses`, it raises ValueError with what was expected."""
    try:
        is_age = re.fullmatch(r"[\d.]+ ?[a-zA-Z]", text.strip())
        return 1e9 * (time.time() - settings.age(text) if is_age else dt.datetime.fromisoformat(text).timestamp())
    except (OverflowError, ValueError):
        raise ValueError("expected an age such as 2h, or a time such as 2026-12-24T18:00") from None


def statuses(text: str) -> frozenset[int]:
    if not re.fullmatch(r"[0-9x]{3}(,[0-9x]{3})*", text := text.lower().replace(" ", "")):
        raise ValueError("expected statuses such as 404 or 5xx, separated by commas")
    pattern = re.compile(text.replace("x", ".").replace(",", "|"))
    return frozenset(each for each in range(100, 1000) if pattern.fullmatch(str(each)))


_TESTS: dict[str, Callable[[Summary, Any], Any]] = {
    "service": lambda summary, name: summary.service == name,
    "release": lambda summary, start: summary.release.startswith(start),
    "status": lambda summary, wanted: summary.status in wanted,
    "since": lambda summary, moment: summary.time_ns >= moment,
    "until": lambda summary, moment: summary.time_ns <= moment,
    "route": lambda summary, pattern: any(
        fnmatch.fnmatchcase(each, pattern) or each == pattern for each in summary[3:5]
    ),
}
FILTERS = tuple(_TESTS)


def chosen(flights: list[Listed], failures: bool, filters: Mapping[str, Any]) -> list[Listed]:
    for name, wanted in filters.items():
        if wanted is not None:
            flights = [flight for flight in flights if _TESTS[name](flight.summary, wanted)]
    return [flight for flight in flights if flight.summary.failed] if failures else flights


def failure(summary: Summary) -> tuple[str, str]:
    """Its exception and place. Without an exception, the status and the route take their parts."""
    cause = summary.exception or (f"status {summary.status}" if summary.status >= 500 else "slow")
    return cause, summary.place or f"{summary.method} {summary.route or summary.path}"


def by_failure(flights: list[Listed]) -> list[tuple[tuple[str, str], list[Listed]]]:
    """The most frequent first."""
    found = defaultdict(list)
    for flight in flights:
        found[failure(flight.summary)].append(flight)
    return sorted(found.items(), key=lambda pair: -len(pair[1]))


def groups(flights: list[Listed]) -> list[dict[str, Any]]:
    return [
        describe.summary(group[-1].id, group[-1].summary)
        | {"exception": cause, "place": place, "count": len(group), "ids": [flight.id for flight in group]}
        | {"first_time": describe.moment(group[0].summary.time_ns).isoformat()}
        for (cause, place), group in by_failure(flights)
    ]
