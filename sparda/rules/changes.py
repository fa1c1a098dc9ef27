"""Compares two graphs."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from sparda import facts
from sparda.facts import BlindSpot, Graph, Route
from sparda.logic import TooComplex
from sparda.rules import exposure, failing, grants, invariants, obligations, straying, weakening
from sparda.rules.aggregates import Aggregates
from sparda.rules.findings import Doubt, Finding, about, in_order
from sparda.rules.reading import is_answer, is_open, shape, spelling

_MAX_CONFIRMED = 3  # routes with large conditions: by then the change is blocked, whatever the others show
_HOLD_NO_CODE = ("library", "dynamic-callee", "unread-guard", "unread-verifier", "sql", "spec", "flow", facts.TOLD)


class Changes(NamedTuple):
    findings: list[Finding]
    doubts: list[Doubt]


def _successors(
    route: Route, candidates: list[Route], apps: Collection[str], known: Collection[tuple[str, str]]
) -> list[Route]:
    """An app whose file has moved is still that app."""
    found = [each for each in candidates if facts.ANY in (each.method, route.method) or each.method == route.method]
    found = [each for each in found if each.app == route.app] or [each for each in found if each.app not in apps]
    found = [each for each in found if spelling(each.path) == spelling(route.path)] or [
        each for each in found if (each.method, spelling(each.path)) not in known
    ]
    return [each for each in found if each.rank == route.rank] or [
        each for each in found if not each.rank or route.rank
    ]


def _grown(before: Route, after: Route) -> Iterator[Finding]:
    written = {each.target for each in before.effects if each.kind == facts.DB_WRITE}
    for effect in after.effects:
        if effect.kind == facts.DB_WRITE and effect.target not in written:
            yield about(
                after,
                effect,
                "BLAST_RADIUS_GREW",
                effect.target,
                f"It now writes {effect.target} too.",
                "Check that this is meant.",
            )


def _doubt(spot: BlindSpot, how: str) -> Doubt:
    return Doubt(f"{spot.name} {how}: {spot.why}", spot.file, spot.line, spot.hash)


def _changed_spots(before: Collection[BlindSpot], after: Collection[BlindSpot], is_open: bool) -> Iterator[Doubt]:
    """A new call that isn't followed can't undo a protection, so it matters only where there is none."""
    known = {spot[:2] for spot in before}
    hashes = {(spot.kind, spot.hash or spot.name) for spot in before}  # code that has only moved is the same
    for spot in after:
        if (spot.kind, spot.hash or spot.name) in hashes:
            continue
        if spot[:2] in known:
            yield _doubt(spot, "has changed")
        elif is_open or (spot.kind not in _HOLD_NO_CODE and (spot.kind != facts.MIDDLEWARE or spot.hash)):
            yield _doubt(spot, "can't be followed")
    left = {spot[:2] for spot in after}
    for spot in (each for each in before if each[:2] not in left):
        if spot.kind == "flow" or (spot.kind == facts.TOLD and ("library", spot.name.partition(".")[0]) in left):
            yield _doubt(spot, "is gone")


def _graph_doubts(before: Graph, after: Graph) -> list[Doubt]:
    """Routes that nothing mounts are dead code, unless the app mounts something that isn't known."""
    is_dynamic = any(spot.kind == "unread-routes" and "run time" in spot.name for spot in after.blind_spots)
    known = {spot[:2] for spot in before.blind_spots}
    live = [spot for spot in after.blind_spots if spot.kind != "unmounted" or is_dynamic or spot[:2] in known]
    return list(_changed_spots(before.blind_spots, live, True))


def _is_open(route: Route) -> bool:
    """Whether anyone can get to what it may write."""
    answers = any(is_open(route, (each.condition for each in route.effects if is_answer(each))).values())
    return bool(obligations.open_writes(route, unread_refuse=False)) or (
        answers and route.method not in facts.SAFE_METHODS
    )


def _lineage(before: Graph, after: Graph) -> tuple[dict[int, list[Route]], list[Finding]]:
    """For each route's id, those that it descends from. And the routes that are gone."""
    by_shape: dict[str, list[Route]] = {}
    for route in after.routes:
        by_shape.setdefault(shape(route.path), []).append(route)
    apps, known = (
        {route.app for route in before.routes},
        {(route.method, spelling(route.path)) for route in before.routes},
    )
    forebears, gone = dict[int, list[Route]](), []
    for route in before.routes:
        for each in (found := _successors(route, by_shape.get(shape(route.path), []), apps, known)):
            forebears.setdefault(id(each), []).append(route)
        if not found and not route.rank:
            fix = "Restore it, since clients may still call it."
            gone.append(Finding("ENTRYPOINT_REMOVED", route.label, "", "The route is gone.", fix, *route.handler[1:]))
    return forebears, gone


def _unmounted(before: Graph, after: Graph) -> Iterator[Finding]:
    """A library's routes are known only by where they are mounted."""
    left = {spot[:2] for spot in after.blind_spots}
    for spot in before.blind_spots:
        if spot.kind == "unread-routes" and "." in spot.name and "run time" not in spot.name and spot[:2] not in left:
            fix = "Restore them, since clients may still call them."
            yield Finding("ENTRYPOINT_REMOVED", spot.name, "", "These routes are gone.", fix, spot.file, spot.line)


# The first of these that finds something speaks for the rest, which would report the same edit again.
_IF_NOT_WEAKENED = (straying.strayed, straying.sweeping, failing.by_accident, weakening.vanished)
_ALWAYS = (
    grants.gained,
    grants.unlisted,
    grants.raised,
    _grown,
    invariants.unlimited,
    invariants.unvalidated,
    straying.widened,
)


def between(before: Graph, after: Graph, public: Callable[[Route], object] = lambda route: None) -> Changes:
    forebears, findings = _lineage(before, after)
    findings += (*_unmounted(before, after), *invariants.lost(before, after))
    doubts, confirmed = _graph_doubts(before, after), 0
    old_aggregates, aggregates = Aggregates(before.tables), Aggregates(after.tables)
    for route in after.routes:
        earlier = forebears.get(id(route), [])
        if earlier == [route] and before.tables == after.tables:
            continue
        if unread := [spot for old in earlier for spot in old.blind_spots if spot.kind == "too-complex"]:
            if not any(spot.kind == "too-complex" for spot in route.blind_spots):  # all that it does would seem new
                doubts.append(_doubt(unread[0], "can't be compared with what it was"))
                continue
        failed = {(each.rule, each.subject) for old in earlier for each in obligations.discharge(old, old_aggregates)}
        unmet = obligations.discharge(route, aggregates, bool(public(route)))
        findings += (each for each in unmet if (each.rule, each.subject) not in failed)
        spots = [spot for old in earlier for spot in old.blind_spots]
        spots += (spot for spot in route.blind_spots if spot.kind == facts.MIDDLEWARE and not earlier)
        if set(route.blind_spots) != set(spots):
            doubts += _changed_spots(spots, route.blind_spots, not public(route) and _is_open(route))
        shown = [each for old in earlier for each in exposure.fields(old, before.tables)] if earlier else None
        findings += (*exposure.exposed(shown, route, after.tables), *straying.shared(earlier, route))
        for old in earlier:
            try:
                weakened, unsure = weakening.compare(old, route, is_thorough=confirmed < _MAX_CONFIRMED)
                confirmed += bool(weakened and any(test.parts for test in old.tests))
                findings += weakened or next(filter(None, ([*rule(old, route)] for rule in _IF_NOT_WEAKENED)), [])
                findings += (each for rule in _ALWAYS for each in rule(old, route))
                unsure = [f"{route.label} no longer requires that {each}" for each in unsure]
            except TooComplex as problem:
                unsure = [f"{route.label} can't be compared: {problem}"]
            doubts += (Doubt(message, *route.handler[1:]) for message in unsure)
    return Changes(in_order(findings), sorted(set(doubts)))
