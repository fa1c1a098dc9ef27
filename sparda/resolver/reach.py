"""Says which rows each of a route's effects reaches."""

from collections.abc import Sequence

from sparda import facts
from sparda.facts import Effect
from sparda.logic import Formula
from sparda.resolver import visibility
from sparda.resolver.machine import Event, Happening
from sparda.resolver.protections import Protections
from sparda.resolver.terms import logic
from sparda.resolver.ties import Ties

OPS = frozenset({"select", "rows", "insert", "update", "delete"})
_IN_A_FLOW = "what a long function tests"


class Reach:
    def __init__(self, protections: Protections, found: list[tuple[Happening, Formula, Sequence[Event]]]) -> None:
        self._protections, self._found = protections, found
        self._refusals = {each.test for each in protections.refusals}
        self._ties = Ties(self._refusals, [each[:2] for each in found])
        self._is_open: dict[Formula, bool] = {}

    def added(self, effect: Effect, what: Happening, condition: Formula, trail: Sequence[Event]) -> Effect:
        """The effect, with what one more of its occurrences shows."""
        if what.kind not in (facts.DB_READ, facts.DB_WRITE, facts.RESPONSE) or _is_in_a_flow(trail):
            return effect
        found = dict(zip(("checked", "unchecked"), self._ties.of(what, condition), strict=True))
        if what.kind == facts.RESPONSE:
            if condition not in self._is_open:
                self._is_open[condition] = self._protections.is_open(condition)
            if self._is_open[condition]:
                found["hides"], found["filters"] = self._visible(what.target, trail)
        more = {name: tuple(sorted({*getattr(effect, name), *each})) for name, each in found.items() if each}
        return effect._replace(**more) if more else effect  # type: ignore[arg-type]

    def _visible(self, table: str, trail: Sequence[Event]) -> tuple[list[str], list[str]]:
        reads = [each for each in self._found if each[0].kind == facts.DB_READ and each[0].target == table]
        passed = {event.condition for event in trail} | set(map(logic.negate, self._refusals))
        hides, filters = visibility.of({what.scope for what, _, _ in reads}, passed)
        return hides, [facts.ROWS, *filters] + [_IN_A_FLOW] * any(_is_in_a_flow(each[2]) for each in reads)


def _is_in_a_flow(trail: Sequence[Event]) -> bool:
    """There, it isn't known which values come from the request."""
    return len(trail) > 1 and trail[-2].data.is_flow
