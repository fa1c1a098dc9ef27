"""Picks a few flights that reach all the code that many do."""

import heapq
import pkgutil
from importlib.metadata import entry_points

from timeless import extras
from timeless.flights.model import Summary
from timeless.replay.runner import Run


def _reached(run: Run) -> set[object]:
    summary = run.task.summary
    return {*map(tuple, run.facts["lines"]), (summary.method, summary.route, summary.status, summary.exception)}


def chosen(runs: list[Run]) -> tuple[list[Run], int]:
    """Greedily, by the lines of the app and each route's statuses. With the number of lines."""
    reached = list(map(_reached, runs))
    waiting = [(-len(each), -at) for at, each in enumerate(reached)]  # of equals, the newest
    heapq.heapify(waiting)
    seen, picked = set[object](), []
    while waiting:
        before, at = heapq.heappop(waiting)
        if gain := len(reached[-at] - seen):
            if gain < -before:
                heapq.heappush(waiting, (-gain, at))
            else:
                picked.append(-at)
                seen |= reached[-at]
    return [runs[at] for at in sorted(picked)], len({tuple(line) for run in runs for line in run.facts["lines"]})


def routes_without(summaries: list[Summary]) -> list[str]:
    """Only the graph knows an app's routes, and it is a layer above."""
    (entry,) = entry_points(group="timeless.routes", name="without_flights")
    extras.require("graph", by="listing them")
    found: list[str] = pkgutil.resolve_name(entry.value)(summaries)
    return found
