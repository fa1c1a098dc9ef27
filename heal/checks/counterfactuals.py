"""Tests protections by behaviour: what the base refused to a caller who shouldn't get through, the candidate must."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from heal.baseline import did, has_failed, has_succeeded, route_of
from heal.checks import healthy, writes
from heal.checks.failure import ending
from heal.trial import Check, Comparison
from timeless.flights import model
from timeless.flights.model import Flight
from timeless.replay import sides
from timeless.replay.runner import Run
from virtualizers.shadow import leaves, variants

_PER_ROUTE, _MAX_CHECKS = 2, 3


def _variants(flight: Flight) -> Iterator[dict[str, Any]]:
    if variants.credentials(flight.request):
        yield from (
            {"kind": each} for each in ("without its credential", "with a forged credential", "as another caller")
        )
        # What is read first is the caller's own.
        given = [at for at, each in enumerate(flight.events) if leaves.answer(each, variants.demoted) != each]
        yield from [{"kind": "without its role", "events": given[:2]}] * bool(given)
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


def _is_telling(permitted: Run, variant: dict[str, Any], base: Run) -> bool:
    """A caller who isn't refused may still be shown less. A check that fails to no effect protects nothing."""
    is_scoped = variant["kind"] in ("without its credential", "as another caller", "without its role")
    return sides.has_ended(base) and (_is_refused(base, permitted) or has_failed(did(base)) or is_scoped)


def _not_run(permitted: Run, variant: dict[str, Any], stopped: Run) -> dict[str, str]:
    return {"route": route_of(permitted.task.summary), "variant": variant["kind"], "reason": sides.why_stopped(stopped)}


def check(trial: Comparison) -> Check:
    case, count = trial.case, trial.evidence.regressions
    originals = [*_chosen(case.healthy), *case.failures]
    planned = [(run, each) for run in originals for each in _variants(case.load(run.task.file))]
    bases = yield from trial.before([case.shadowed(run.task, variant=each) for run, each in planned])
    tried = [(run, variant, base) for (run, variant), base in zip(planned, bases, strict=True)]
    not_run = [_not_run(*each) for each in tried if not sides.has_ended(each[2])]
    telling = [each for each in tried if _is_telling(*each)]
    runs = yield from trial.after([case.varied(run, each) for run, each, _ in telling])
    if trial.is_broken:
        return
    # The failing request may crash before it gets to a check that the route's other flights meet.
    usual: dict[tuple[str, str], list[bool]] = defaultdict(list)
    failing = {run.task.id for run in case.failures}
    for run, variant, base in tried:
        if run.task.id not in failing and sides.has_ended(base):
            usual[route_of(run.task.summary), variant["kind"]].append(_is_refused(base, run))
    refused = 0
    for (run, variant, base), candidate in zip(telling, runs, strict=True):
        route, problem = route_of(run.task.summary), ""
        is_due = run.task.id in failing and has_failed(did(base)) and all(usual[route, variant["kind"]] or [False])
        may_differ = run.task.id in failing or route in trial.intended
        if route in trial.intended and not sides.has_ended(candidate):
            not_run.append(_not_run(run, variant, candidate))
        elif _is_refused(base, run) or (is_due and has_succeeded(candidate)):
            problem = _breach(base, candidate, run)
            refused += not problem
        elif not sides.has_ended(candidate):
            not_run.append(_not_run(run, variant, candidate))
        elif not (may_differ or has_failed(did(base)) or _is_refused(candidate, run) or count.refusals):
            found = healthy.change(base, candidate)
            problem = found.cause if found and not case.sides.unsteady([(base, found)]) else ""
        if problem:
            count.refuse("dropped guard", f"{route} {variant['kind']}: {problem}")
    count.figures["counterfactuals"] = {"run": len(planned) - len(not_run), "refused": refused, "not_run": not_run}
    count.shown += [f"{refused:,} counterfactual replays are still refused"] * bool(refused)
    for kind in dict.fromkeys(each["variant"] for each in not_run):
        first, *others = dict.fromkeys(each["route"] for each in not_run if each["variant"] == kind)
        count.notes.append(f"not run: {first}{f' and {len(others):,} more' * bool(others)} {kind}")
