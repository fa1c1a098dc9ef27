"""Flights that went well in production and fail on the base, as they do where a build step or a setting is missing."""

from collections.abc import Iterable

from timeless.flights.model import Summary
from timeless.replay.results import scrubbed
from timeless.replay.runner import Run

_MAX_SHOWN = 200


def failure(run: Run) -> str:
    """How it fails in a replay, if it didn't when it was recorded."""
    if not run.replayed or run.task.summary.is_error or not run.replayed.summary.is_error:
        return ""
    if not (crash := run.replayed.exception):
        return f"it answers {run.replayed.status}"
    return "it raises " + " ".join(scrubbed(str(crash), run.facts["secrets"].values()).split())[:_MAX_SHOWN]


def _route(summary: Summary) -> str:
    return f"{summary.method} {summary.route or summary.path}"


def unchecked(failing: list[Run], compared: Iterable[Run], recorded: Iterable[Summary]) -> str:
    """Says which routes this leaves with no evidence. A failure that production has too is no fault of the set-up."""
    seen = {(_route(run.task.summary), run.task.summary.status) for run in compared}
    known = {(_route(each), each.exception) for each in recorded if each.is_error}
    lost: dict[str, Run] = {}
    for run in failing:
        route, crash = _route(run.task.summary), run.replayed and run.replayed.summary.exception
        if (route, run.task.summary.status) not in seen and (route, crash) not in known:
            lost.setdefault(route, run)
    if not lost:
        return ""
    (route, run), *others = lost.items()
    more = f" and {len(others):,} more" * bool(others)
    return f"{route}{more} worked in production, and can't be checked here: on the base, {failure(run)}"
