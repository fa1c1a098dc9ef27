"""The five things that every route must show."""

from collections.abc import Iterator

from sparda import facts
from sparda.facts import Effect, Route
from sparda.rules.aggregates import Aggregates
from sparda.rules.findings import Finding, about, words
from sparda.rules.reading import is_open


def open_writes(route: Route, unread_refuse: bool = True) -> list[Effect]:
    """The writes that someone with no credential can cause."""
    writes = [each for each in route.effects if each.kind in facts.WRITES and not each.excuse]
    opened = is_open(route, (each.condition for each in writes), unread_refuse) if writes else {}
    return [each for each in writes if opened[each.condition]]


def _unguarded(route: Route) -> Iterator[Finding]:
    for effect in open_writes(route):
        fix = "Refuse callers who may not do this before it happens, or have a person declare the route public."
        yield about(
            route,
            effect,
            "UNGUARDED_MUTATION",
            f"{effect.op} {effect.target}",
            f"Anyone can cause {words(effect)}.",
            fix,
        )


def _of_write(route: Route, effect: Effect, aggregates: Aggregates) -> Iterator[Finding]:
    table, root = effect.target, aggregates.root(effect.target)
    for other in (other for other in effect.apart if aggregates.root(other) == root):
        message = f"{table} is committed before {other} is written, so a failure between them leaves half a {root}."
        yield about(route, effect, "NON_ATOMIC_AGGREGATE_WRITE", root, message, "Make both writes in one transaction.")
    constrained = aggregates.constrained(table)
    for column in (each for each in effect.raw if each in constrained or (each == "**" and constrained)):
        message = (
            f"Unvalidated input is written to {table}{'' if column == '**' else '.' + column}, which is constrained."
        )
        yield about(
            route,
            effect,
            "UNVALIDATED_CONSTRAINED_WRITE",
            f"{table}.{column}",
            message,
            "Validate it with a schema, a form or a check that refuses.",
        )
    parent = aggregates.parents.get(table)
    if parent and not any(
        each.target in (root, parent) and each.kind in (facts.DB_READ, facts.DB_WRITE) for each in route.effects
    ):
        message = f"{table} is written without a look at the {parent} that it belongs to."
        yield about(
            route,
            effect,
            "AGGREGATE_MEMBER_BYPASS",
            table,
            message,
            f"Load the {parent} first, and make the change through it.",
        )


def discharge(route: Route, aggregates: Aggregates, is_public: bool = False) -> Iterator[Finding]:
    """The obligations that this route fails."""
    if not is_public:
        yield from _unguarded(route)
    for effect in route.effects:
        if effect.kind == facts.DB_WRITE:
            yield from _of_write(route, effect, aggregates)
        elif effect.observable and effect.apart and not effect.compensable:
            message = f"{words(effect).capitalize()} stands if the write of {effect.apart[0]} then fails."
            fix = "Commit first, or undo the outside effect in a handler of that failure."
            yield about(route, effect, "IRREVERSIBLE_OBSERVABLE", f"{effect.op} {effect.target}", message, fix)
