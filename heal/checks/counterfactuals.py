"""Tests protections by behaviour: what the base refused to a caller who shouldn't get through, the candidate must."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from heal.case import did, has_failed, has_succeeded, route_of
from heal.checks import healthy, writes
from heal.checks.failure import ending
from heal.trial import Check, Trial
from timeless.errors import UnusableInput
from timeless.flights import model
from timeless.flights.model import Flight
from timeless.replay import sides
from timeless.replay.runner import Run
from virtualizers.shadow import variants

_PER_ROUTE, _MAX_CHECKS = 2, 3


def _variants(flight: Flight) -> Iterator[dict[str, Any]]:
    if variants.credentials(flight.request):
        yield from (
            {"kind": each} for each in ("without its credential", "with a forged credential", "as another caller")
        )
    checks = [
        at for at, each in enumerate(flight.events) if not each.error and variants.failed(each) not in (None, each)
    ]
    yield from ({"kind": "with its verification failing", "event": at} for at in checks[:_MAX_CHECKS])


def _chosen(runs: list[Run]) -> list[Run]:
    """Of each route, flights that took different ways, and those that did the most."""
    routes = defaultdict[str, dict[object, Run]](dict)
    for run in sorted(filter(has_succeeded, runs), key=lambda run: -len(did(run).events)):
        way = tuple(dict.fromkeys(each.site for each in did(run).events))
        routes[route_of(run.task.summary)].setdefault(way, run)
    return [run for each in routes.values() for run in list(each.values())[:_PER_ROUTE]]


def _is_refused(run: Run, permitted: Run) -> bool:
    if not sides.has_ended(run) or has_failed(did(run)):
        return False
    old, new = (model.header(did(each).response.headers, "location") for each in (permitted, run))
    return did(run).status >= 400 or (did(run).status >= 300 and old.partition("?")[0] != new.partition("?")[0])


def _breach(base: Run, candidate: Run, permitted: Run) -> str:
    """Of a request that the base refuses."""
    if not sides.has_ended(candidate):
        return f"the base refuses it, and the candidate goes on until {sides.why_stopped(candidate)}"
    if not _is_refused(candidate, permitted):
        return f"the base refuses it, and the candidate {ending(candidate)}"
    more = writes.standing(candidate) - writes.standing(base) if sides.has_ended(base) else Counter()
    return f"the candidate makes {', '.join(map(str, more))} before it refuses" * bool(more)


def check(trial: Trial) -> Check:
    case, count = trial.case, trial.evidence.regressions
    originals = [*_chosen(case.healthy), case.failure]
    planned = [(run, each) for run in originals for each in _variants(case.load(run.task.file))]
    bases = yield from trial.before([case.shadowed(run.task, variant=each) for run, each in planned])
    decided = [(*pair, base) for pair, base in zip(planned, bases, strict=True) if sides.has_ended(base)]
    tasks = [
        case.past_the_crash(run, variant=each) if run is case.failure else base.task for run, each, base in decided
    ]
    runs = yield from trial.after(tasks)
    if isinstance(trial.fixed.result, UnusableInput):
        return
    not_run = [(run, each, base) for (run, each), base in zip(planned, bases, strict=True) if not sides.has_ended(base)]
    # The failing request may crash before it gets to a check that the route's other flights meet.
    verdicts: dict[tuple[str, str], list[bool]] = defaultdict(list)
    refused = 0
    for (run, variant, base), candidate in zip(decided, runs, strict=True):
        route, kind, problem = route_of(run.task.summary), variant["kind"], ""
        is_due = has_failed(did(base)) and run is case.failure and all(verdicts[route, kind] or [False])
        verdicts[route, kind] += [_is_refused(base, run)] * (run is not case.failure)
        if _is_refused(base, run) or (is_due and has_succeeded(candidate)):
            problem = _breach(base, candidate, run)
            refused += not problem
        elif not sides.has_ended(candidate):
            not_run.append((run, variant, candidate))
        elif run is case.failure or has_failed(did(base)) or _is_refused(candidate, run):
            continue
        elif found := healthy.change(base, candidate):
            problem = found.cause * (not count.refusals)  # or it would only repeat a regression
        if problem:
            count.refuse("dropped guard", f"{route} {kind}: {problem}")
    listed = [
        {"route": route_of(run.task.summary), "variant": each["kind"], "reason": sides.why_stopped(stopped)}
        for run, each, stopped in not_run
    ]
    count.figures["counterfactuals"] = {"run": len(planned) - len(listed), "refused": refused, "not_run": listed}
    count.shown += [f"{refused:,} counterfactual replays are still refused"] * bool(refused)
    count.notes += dict.fromkeys(f"not run: {each['route']} {each['variant']}" for each in listed)
