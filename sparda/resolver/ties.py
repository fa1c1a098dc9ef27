"""Tells whether an effect keeps to the rows that its route checked against the caller.

Its condition says only that a check was passed, and not that it was of the same row.
"""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from sparda import facts
from sparda.logic import FALSE, Formula
from sparda.resolver import conditions, folding, terms
from sparda.resolver.conditions import HINT, LINK
from sparda.resolver.machine import Happening
from sparda.resolver.protections import anchors
from sparda.resolver.terms import CALLER, DERIVED, INPUT, ROW, Term, logic

Anchors = frozenset[str]  # the texts of what was checked
_OF_THE_CALLER = (facts.CALLER, facts.CREDENTIAL, HINT)


class _Tests(NamedTuple):
    anchors: Anchors
    links: frozenset[int]


@terms.memo
def _tests(formula: Formula) -> _Tests:
    kinds = {each: conditions.atoms[each].kind for each in folding.tests_in(formula)}
    return _Tests(
        frozenset().union(*[anchors(each) for each, kind in kinds.items() if kind in _OF_THE_CALLER]),
        frozenset([each for each, kind in kinds.items() if kind == LINK]),
    )


def _is_any_row(term: Term) -> bool:
    return term.kind == "row" and not term.parts[1].parts and not term.parts[2]


def _identifies(row: Term, name: str) -> bool:
    column = row.parts[0].columns.get(name)
    return name == "id" or name.endswith("_id") or not column or column.is_unique


@terms.memo
def _ties(value: Term) -> Anchors | None:
    """What ties a value, if any of it is checked. None if it is tied whatever is."""
    if value.taint & (CALLER | DERIVED) or terms.is_new(value):
        return None
    if value.kind in ("const", "input") or _is_any_row(value):
        return frozenset([repr(value)] * (value.kind == "row"))
    if value.kind == "attr" and value.parts[0].kind == "row" and not _identifies(*value.parts):
        return frozenset()
    is_field = value.kind == "attr" and not value.taint & ROW
    parts = [] if is_field else [_ties(each) for each in value.parts if type(each) is Term]
    return None if None in parts else frozenset([repr(value)]).union(*filter(None, parts))


def _is_tied(value: Term, checked: Anchors) -> bool:
    return (found := _ties(value)) is None or not checked.isdisjoint(found)


@terms.memo
def _linked(checked: Anchors, links: frozenset[int]) -> Anchors:
    """With the rows that must belong to one that was checked."""
    pairs = [
        pair for each in links for pair in (conditions.atoms[each].operands, conditions.atoms[each].operands[::-1])
    ]
    while found := {
        repr(row)
        for one, other in pairs
        if (row := one.parts[0] if one.kind == "attr" else one).kind == "row" and not _is_any_row(row)
        if repr(row) not in checked and _is_tied(other, checked)
    }:
        checked |= found
    return checked


@terms.memo
def _keeps_to(scope: Formula, table: str, checked: Anchors) -> bool:
    """Whether a filter finds no row but by what was checked."""

    def is_a_tie(test: conditions.Atom) -> bool:
        if test.kind in (*_OF_THE_CALLER, facts.DEFINED):
            return True
        own = [each for each in test.operands if repr(each).partition(".")[0] == table]
        return test.relation in ("==", "in") and any(_is_tied(each, checked) for each in {*test.operands} - {*own})

    return (
        logic.given(scope, {each: False for each in logic.support(scope) if is_a_tie(conditions.atoms[each])}) == FALSE
    )


@terms.memo
def _is_chosen(value: Term) -> bool:
    """Whether the request picks it, as far as all of it is known."""
    parts = list(terms.inside(value))
    return terms.UNKNOWN not in parts and not any(map(_is_any_row, parts)) and any(each.taint & INPUT for each in parts)


class Ties:
    """An effect is checked if the tests that it must pass tie it, and unchecked if none of its route's do."""

    def __init__(self, refusals: Iterable[Formula], effects: list[tuple[Happening, Formula]]) -> None:
        self._refusals, self._effects = set(refusals), effects

    @functools.cached_property
    def _links(self) -> frozenset[int]:
        return frozenset().union(*[_tests(each).links for each in self._refusals])

    @functools.cached_property
    def _all(self) -> Anchors:
        found = [_tests(each) for each in self._refusals | {condition for _, condition in self._effects}]
        links = frozenset().union(*[each.links for each in found])
        return _linked(frozenset().union(*[each.anchors for each in found]), links)

    def of(self, what: Happening, condition: Formula) -> tuple[list[str], list[str]]:
        """What of it is checked, and what is unchecked: its rows, or the columns by which it points at others."""
        own = _tests(condition)
        checked = _linked(own.anchors, own.links | self._links)
        found = {facts.ROWS: self._rows(what, checked)} if what.op != "insert" else {}
        for name, value in what.keys:
            if not value.taint & CALLER:
                found[name] = _both(self._value(each, checked) for each in terms.present(value) if each.kind != "const")
        return [name for name in found if found[name]], [name for name in found if found[name] is False]

    def _value(self, value: Term, checked: Anchors) -> bool | None:
        if _is_tied(value, checked):
            return None if terms.is_new(value) else True
        return False if _is_chosen(value) and not _is_tied(value, self._all) else None

    def _query(self, scope: Formula, table: str, checked: Anchors) -> bool | None:
        if _keeps_to(scope, table, checked):
            return True
        is_unread = any(not conditions.atoms[each].relation for each in logic.support(scope))
        return None if is_unread or _keeps_to(scope, table, self._all) else False

    def _rows(self, what: Happening, checked: Anchors) -> bool | None:
        if what.kind == facts.DB_READ:
            return _read(self._query(what.scope, what.target, checked), logic.marked[what.scope])
        if what.row is None:
            return None
        if what.kind == facts.RESPONSE:
            sent = [_read(self._value(each, checked), repr(each) in checked) for each in what.row.parts]
            return True if True in sent else _both(sent) if None not in sent else None
        if what.row.kind == "query":
            return self._query(what.row.parts[1], what.target, checked)
        if not _is_any_row(what.row) or _is_tied(what.row, checked):
            return self._value(what.row, checked)
        # It is one of those that a loop goes through.
        reads = {each.scope for each, _ in self._effects if each.op == "select" and each.target == what.target}
        found = {self._query(each, what.target, checked) for each in reads}
        return found.pop() if len(found) == 1 and not _is_tied(what.row, self._all) else None


def _both(found: Iterable[bool | None]) -> bool | None:
    kinds = set(found)
    return False if False in kinds else True if kinds == {True} else None


def _read(is_tied: bool | None, is_itself_checked: bool) -> bool | None:
    """A route may come to show another author or tag than that of the checked row."""
    return is_tied and (is_itself_checked or None)
