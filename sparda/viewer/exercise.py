"""Which parts of a route flights have been through. Where a flight can't show that, nothing is claimed."""

from collections.abc import Iterable
from functools import reduce

from sparda import facts
from sparda.facts import Effect, Route
from sparda.logic import FALSE
from sparda.rules import premise
from sparda.rules.reading import Reading
from timeless.flights import model
from timeless.flights.model import Event, Flight

SEEN_IN_FLIGHTS = (facts.DB_READ, facts.DB_WRITE, facts.HTTP_CALL, facts.RESPONSE)


def _words(sql: str) -> set[str]:
    return set("".join(each if each.isalnum() or each == "_" else " " for each in sql.lower()).split())


def _is_of(event: Event, effect: Effect, places: set[tuple[str, int]]) -> bool:
    if effect.kind == facts.HTTP_CALL:
        site, source = event.site, model.MAIL if effect.op == "mail" else model.HTTP
        return event.source == source and any(
            site and file.endswith(site.file) and line == site.line for file, line in places
        )
    sql = event.ask.get("sql") if event.source == model.DATABASE and isinstance(event.ask, dict) else None
    if not isinstance(sql, str) or event.error:
        return False
    if written := premise.written(sql):
        is_same_op = written[0] == effect.op or effect.op not in ("insert", "update", "delete")
        return effect.kind == facts.DB_WRITE and is_same_op and written[1] == effect.target.lower()
    return effect.kind == facts.DB_READ and effect.target.lower() in _words(sql)


def of_effects(effects: list[Effect], flights: Iterable[Flight]) -> int:
    """How many flights show one of these, which all do the same."""
    first = effects[0]
    if first.kind == facts.RESPONSE:
        return sum(
            200 <= each.status < 300
            if first.op == "success"
            else str(each.status) == first.target or (first.target == "302" and 300 <= each.status < 400)
            for each in flights
        )
    places = {(each.file, each.line) for each in effects}
    return sum(any(_is_of(event, first, places) for event in each.events) for each in flights)


def guards_before(route: Route, read: Reading, effects: list[Effect]) -> list[int]:
    """The positions of those guards past which every way to these effects leads."""
    reached = reduce(read.logic.either, (read.load(route, each.condition) for each in effects), FALSE)
    passing = (read.load(route, each.condition) for each in route.guards)
    return [at for at, each in enumerate(passing) if read.logic.without(reached, each) == FALSE]
