"""Says which rows each of a route's effects reaches."""

import functools
from collections.abc import Collection, Sequence

from sparda import facts
from sparda.facts import Effect
from sparda.logic import TRUE, Formula
from sparda.resolver import conditions, folding, keying, notes, terms, visibility
from sparda.resolver.machine import CALL, EFFECT, Event, Frame, Happening
from sparda.resolver.protections import Protections
from sparda.resolver.terms import logic
from sparda.resolver.ties import Occurrence, Ties, is_in_a_flow

JUDGED = frozenset({"get", "select", "rows", "success", "insert", "update", "delete"})
OPS = JUDGED | {*facts.BESIDE, "fields"}  # the others only help to judge those


class Reach:
    def __init__(self, protections: Protections, frames: list[Frame], found: list[Occurrence]) -> None:
        self._frames, self._found = frames, found
        self._ties = Ties([each.test for each in protections.refusals], found, frames)
        self._protections, self._is_open = protections, dict[Formula, bool]()

    def added(self, effect: Effect, what: Happening, condition: Formula, trail: Sequence[Event]) -> Effect:
        """The effect, with what one more of its occurrences shows."""
        if what.op == "success":
            return self._of_a_digest(effect, condition)
        if what.op == "get" and what.kind == facts.DB_READ:
            return self._filtered(effect, what, condition, trail, what.target in self._ties.taken)
        if what.kind not in (facts.DB_READ, facts.DB_WRITE, facts.RESPONSE):
            return effect
        checked, unchecked = self._ties.of(what, condition, trail)
        if checked or unchecked:
            effect = effect._replace(
                checked=_with(effect.checked, checked), unchecked=_with(effect.unchecked, unchecked)
            )
        if what.op in ("update", "delete") and what.row and what.row.kind == "query":
            effect = effect._replace(sweeps=max(effect.sweeps, _sweeps(what.scope, trail), key=facts.SWEEPS.index))
        if what.op != "insert" and what.kind != facts.RESPONSE:
            effect = self._filtered(effect, what, condition, trail, facts.ROWS in checked and not is_in_a_flow(trail))
        if what.op == "update" and (owners := [name for name, value in what.keys if terms.is_asked_for(value)]):
            # A column that the route's own check reads names an owner, whatever it is called.
            read = self._read_by_checks(what.target, condition)
            # A row may move to another parent, if that is checked too.
            owners = [name for name in owners if name in read and (read[name] or name not in checked)]
            effect = effect._replace(grants=_with(effect.grants, owners))
        if what.kind == facts.RESPONSE:
            if condition not in self._is_open:
                self._is_open[condition] = self._protections.is_open(condition)
            if self._is_open[condition]:
                hides, filters = self._visible(what.target, trail)
                effect = effect._replace(hides=_with(effect.hides, hides), filters=_with(effect.filters, filters))
        return effect

    def _filtered(
        self, effect: Effect, what: Happening, condition: Formula, trail: Sequence[Event], is_safe: bool
    ) -> Effect:
        """With its query's columns, unless it has no foreign key of a checked row and needs none."""
        query = what.row if what.row and what.row.kind == "query" else None
        keys = self._ties.parents(query, condition, trail) if query else None
        if not query or keys is None or (not keys and (is_safe or keying.is_of_stored_ids(query.parts[1]))):
            return effect
        filters, hides = {facts.ROWS, *visibility.columns(query.parts[1])}, {f"{what.target}.{each}" for each in keys}
        return effect._replace(hides=_with(effect.hides, hides), filters=_with(effect.filters, filters))

    def _of_a_digest(self, effect: Effect, condition: Formula) -> Effect:
        """A route that sends only figures may still be kept from the public by a row that it looks up."""
        if self._has_only_lookups and self._protections.is_open(condition):
            hides, filters = self._refusals
            reads = {what.row.parts[1] for what, _, _ in self._found if what.kind == facts.DB_READ and what.row}
            taken = {each.condition for kind in (CALL, EFFECT) for each in notes.events(self._frames, kind)}
            filters = {facts.ROWS, *filters, *visibility.of(reads, taken)[1]}
            return effect._replace(hides=_with((), hides), filters=_with((), filters))
        return effect

    @functools.cached_property
    def _has_only_lookups(self) -> bool:
        ops = {what.op for what, _, _ in self._found}
        return "get" in ops and ops.isdisjoint(("rows", "insert", "update", "delete"))

    def _read_by_checks(self, table: str, condition: Formula) -> dict[str, bool]:
        """The columns that say whose a row is, each with whether it holds the caller's own id."""
        found = dict[str, bool]()
        for at in folding.tests_in(condition):
            test = conditions.atoms[at]
            if test.relation == "==" and self._protections.kind(at) in (facts.CALLER, facts.SCOPE):
                for column, other in (test.operands, test.operands[::-1]):
                    if column.kind == "attr" and repr(column).startswith((f"{table}[", f"{table}.")):
                        name = column.parts[1].removesuffix("_id")
                        found[name] = found.get(name, False) or repr(other) == "caller.id"
        return found

    @functools.cached_property
    def _refusals(self) -> tuple[set[str], set[str]]:
        """Those that protect nothing else count too."""
        passed = set(map(logic.negate, self._ties.every_refusal))
        hides, tested = visibility.of((), passed)
        return hides, tested.union(*map(visibility.evaded, passed))

    @functools.cached_property
    def _folded_refusals(self) -> set[str]:
        """What every answer must pass is known from the refusals themselves."""
        passed = {event.condition for what, _, trail in self._found if what.op == "success" for event in trail}
        return {each for each in visibility.of((), passed)[1] if each.startswith(facts.FOLDS)}

    @functools.cached_property
    def _of_fields(self) -> set[str]:
        """A test that hid a whole row may come to hide some of its fields."""
        return visibility.of((), {trail[-1].condition for what, _, trail in self._found if what.op == "fields"})[1]

    def _visible(self, table: str, trail: Sequence[Event]) -> tuple[set[str], set[str]]:
        reads = [each for each in self._found if each[0].kind == facts.DB_READ and each[0].target == table]
        hides, filters = visibility.of(
            {what.row.parts[1] for what, _, _ in reads if what.row}, {event.condition for event in trail}
        )
        if lists := {what.row.parts[1] for what, _, _ in reads if what.row and what.op == "select"}:
            if any(what.op == "get" for what, _, _ in reads):  # whose test would stand in for the list's
                own, tested = visibility.of_a_list(lists, {event.condition for event in trail})
                hides, filters = hides | own, filters | tested
        filters |= self._of_fields | {facts.ROWS}
        return hides | self._refusals[0], (filters - self._folded_refusals) | self._refusals[1]


@terms.memo
def _is_empty(scope: Formula) -> Formula:
    """The requests that leave a filter with no test of a row."""
    tests = {at: conditions.atoms[at].operands for at in logic.support(scope)}
    of_rows = [at for at, operands in tests.items() if not terms.is_asked_for(terms.listing(operands))]
    return logic.negate(logic.exists(logic.negate(scope), of_rows))


def _sweeps(scope: Formula, trail: Sequence[Event]) -> str:
    never, sometimes, always = facts.SWEEPS
    if (empty := _is_empty(scope)) == TRUE:
        return always
    return sometimes if all(logic.meet(empty, each.condition) for each in trail) and empty else never


def _with(known: tuple[str, ...], more: Collection[str]) -> tuple[str, ...]:
    return tuple(sorted({*known, *more})) if more else known
