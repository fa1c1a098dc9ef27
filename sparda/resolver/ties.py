"""Tells whether an effect keeps to the rows that its route checked against the caller.

Its condition says only that a check was passed, and not that it was of the same row.
"""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sparda import facts
from sparda.logic import FALSE, TRUE, Formula
from sparda.resolver import conditions, folding, keying, lookups, notes, rows, terms
from sparda.resolver.conditions import HINT, LINK
from sparda.resolver.machine import GUARD, Event, Frame, Happening
from sparda.resolver.protections import anchors
from sparda.resolver.terms import CALLER, DERIVED, INPUT, ROW, Term, logic

Anchors = frozenset[str]  # the texts of what was checked
Occurrence = tuple[Happening, Formula, Sequence[Event]]  # with its condition, and the calls that lead to it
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


def _identifies(row: Term, name: str) -> bool:
    column = row.parts[0].columns.get(name)
    return name == "id" or name.endswith("_id") or not column or column.is_unique


@terms.memo
def _ties(value: Term) -> Anchors | None:
    """What ties a value, if any of it is checked. None if it is tied whatever is."""
    if value.taint & (CALLER | DERIVED) or terms.is_new(value):
        return None
    if value.kind in ("const", "input") or value is terms.UNKNOWN or terms.is_any_row(value):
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
        if _is_tied(other, checked)
        for row in terms.inside(one, ROW)
        if row.kind == "row" and not terms.is_any_row(row) and repr(row) not in checked
    }:
        checked |= found
    return checked


def _is_shared(value: Term, table: str, columns: list[Term], checked: Anchors) -> bool:
    """A row that has the same unchecked parent as a checked one may be anyone's."""
    if value.kind != "attr" or (row := value.parts[0]).kind != "row" or row.parts[0].table != table:
        return False
    name = value.parts[1]
    is_same = name.endswith("_id") and any(repr(each) == f"{table}.{name}" for each in columns)
    return is_same and repr(value) not in checked and not value.taint & CALLER


@terms.memo
def _keeps_to(scope: Formula, table: str, checked: Anchors) -> bool:
    """Whether a filter finds no row but by what was checked."""

    def is_a_tie(test: conditions.Atom) -> bool:
        if test.kind in (*_OF_THE_CALLER, facts.DEFINED):
            return test.kind != facts.CREDENTIAL or test.relation == "secret"  # to be signed in ties no row
        if test.relation == "truth":  # an operator that isn't modelled, such as `like`
            return test.operands[0].kind in ("call", "op") and _is_tied(test.operands[0], checked)
        own = [each for each in test.operands if repr(each).partition(".")[0] == table]
        others = (each for each in {*test.operands} - {*own} if not _is_shared(each, table, own, checked))
        return test.relation in ("==", "in") and any(_is_tied(each, checked) for each in others)

    return (
        logic.given(scope, {each: False for each in logic.support(scope) if is_a_tie(conditions.atoms[each])}) == FALSE
    )


@terms.memo
def _is_unread(scope: Formula) -> bool:
    """Whether a filter has a test that may be a tie, for all that is known of it."""
    tests = [conditions.atoms[each] for each in logic.support(scope)]
    return any(
        each.relation in ("", conditions.FOLDED)
        or terms.UNKNOWN in each.operands
        or (
            each.relation == "truth"
            and each.operands[0].kind in ("call", "object", "op")
            and not each.operands[0].taint & ROW
        )
        for each in tests
    )


@terms.memo
def _is_chosen(value: Term) -> bool:
    """Whether the request picks it, as far as all of it is known."""
    parts = list(terms.inside(value))
    return (
        terms.UNKNOWN not in parts
        and not any(map(terms.is_any_row, parts))
        and any(each.taint & INPUT for each in parts)
    )


def _is_anyones(value: Term) -> bool:
    """A row that is found only by what the code states, and not by its id, is whichever comes first."""
    keys = terms.named(value.parts[1]) if value.kind == "row" and not terms.is_new(value) else {}
    is_stated = all(terms.root(each).kind in ("library", "config") for each in keys.values())
    return bool(keys) and is_stated and "id" not in keys and not value.parts[1].taint & (INPUT | ROW)


class Ties:
    """An effect is checked if the tests that it must pass tie it, and unchecked if none of its route's do."""

    def __init__(self, refusals: Iterable[Formula], effects: list[Occurrence], frames: list[Frame]) -> None:
        self._refusals, self._effects, self._frames = set(refusals), effects, frames

    @functools.cached_property
    def every_refusal(self) -> set[Formula]:
        """With those of functions that protect nothing else."""
        return {each.data[0] for each in notes.events(self._frames, GUARD)}

    @functools.cached_property
    def _links(self) -> frozenset[int]:
        return frozenset().union(*[_tests(each).links for each in self._refusals])

    @functools.cached_property
    def _all(self) -> Anchors:
        found = [_tests(each) for each in self._refusals | {each[1] for each in self._effects}]
        return self._with_counted(_linked(*(frozenset().union(*each) for each in zip(*found, strict=True))))

    @functools.cached_property
    def _searches(self) -> list[Happening]:
        """The reads of a list of ids whose outcome some refusal turns on, as when fewer rows are found."""
        reads = (what for what, _, _ in self._effects if what.kind == facts.DB_READ and what.op in ("select", "count"))
        listed = [each for each in reads if keying.lists_in(each.scope, each.target)]
        tested = frozenset().union(*map(keying.tables_in, self.every_refusal)) if listed else frozenset()
        return [each for each in listed if each.target in tested]

    def _with_counted(self, checked: Anchors) -> Anchors:
        kept = (each for each in self._searches if _keeps_to(each.scope, each.target, checked))
        return (
            checked.union(*[keying.lists_in(each.scope, each.target) for each in kept]) if self._searches else checked
        )

    @functools.cached_property
    def taken(self) -> frozenset[str]:
        """The tables in which to find a row is to be refused, as when a name is in use."""
        return frozenset().union(*map(keying.taken, self.every_refusal))

    def of(self, what: Happening, condition: Formula, trail: Sequence[Event]) -> tuple[list[str], list[str]]:
        """What of it is checked, and what is unchecked: its rows, or the columns by which it points at others."""
        if is_in_a_flow(trail):
            row = what.row if what.op in ("update", "delete") else None
            is_tied = self._in_a_flow(row, _tests(condition).anchors, trail) if row else None
            return [facts.ROWS] * bool(is_tied), [facts.ROWS] * (is_tied is False)
        own = _tests(condition)
        checked = self._with_counted(_linked(own.anchors, own.links | self._links))
        found = {facts.ROWS: self._rows(what, checked)} if what.op != "insert" else {}
        for name, value in what.keys:
            if not value.taint & CALLER or what.op == "update":  # an insert's condition says if it is the caller's
                found[name] = _both(self._value(each, checked) for each in terms.present(value) if each.kind != "const")
        return [name for name in found if found[name]], [name for name in found if found[name] is False]

    def parents(self, query: Term, condition: Formula, trail: Sequence[Event]) -> list[str] | None:
        """The foreign keys by which a filter keeps to what was checked. None if nothing was."""
        if not (checked := _tests(condition).anchors):
            return None
        keys = {name: value for name, value in lookups.pinned(query).items() if name.endswith("_id")}
        found = [name for name, value in keys.items() if _is_tied(value, checked)]
        if forgotten := [name for name in keys if is_in_a_flow(trail) or keying.is_forgotten(keys[name])]:
            # A long function forgets its arguments, so its columns are told by their names.
            ids = (each for event in trail for value in event.given for each in keying.ids_in(value))
            named = keying.words(checked) | keying.words(
                frozenset(each.parts[1] for each in ids if _is_tied(each, checked))
            )
            found += (name for name in forgotten if name.removesuffix("_id") in named)
        return found

    def _value(self, value: Term, checked: Anchors) -> bool | None:
        if _is_tied(value, checked):
            return None if terms.is_new(value) else True
        return False if (_is_chosen(value) or _is_anyones(value)) and not _is_tied(value, self._all) else None

    def _query(self, scope: Formula, table: str, checked: Anchors) -> bool | None:
        if _keeps_to(scope, table, checked):
            return True
        return None if _is_unread(scope) or _keeps_to(scope, table, self._all) else False

    def _rows(self, what: Happening, checked: Anchors) -> bool | None:
        if what.kind == facts.DB_READ:
            return _read(self._query(what.scope, what.target, checked), logic.marked[what.scope])
        if what.row is None:
            return None
        if what.kind == facts.RESPONSE:
            sent = [self._sent(each, checked) for each in what.row.parts]
            return True if True in sent else _both(sent) if None not in sent else None
        if what.row.kind == "query":
            return self._query(what.row.parts[1], what.target, checked)
        return self._row(what.row, checked)

    def _sent(self, row: Term, checked: Anchors) -> bool | None:
        keys = terms.named(row.parts[1]) if row.kind == "row" else {}
        is_its_child = any(name != "id" and _is_tied(key, checked) for name, key in keys.items())
        return _read(self._row(row, checked), is_its_child or repr(row) in checked)

    def _row(self, row: Term, checked: Anchors) -> bool | None:
        if not _is_unnamed(row):
            return self._value(row, checked)
        if _is_tied(row, checked):
            return True
        if _is_tied(row, self._all):
            return None
        # It is whichever row a loop goes through, a long function finds, or a query without a key finds first.
        found = set[bool | None]()
        for what, _, trail in self._effects:
            if what.kind == facts.DB_READ and what.target == row.parts[0].table and what.row:
                if is_in_a_flow(trail):
                    found.add(self._in_a_flow(what.row, checked, trail))
                elif what.op == "select" or not _has_a_key(what.row):
                    found.add(self._query(what.row.parts[1], what.target, checked))
        return found.pop() if len(found) == 1 else None

    def _in_a_flow(self, target: Term, checked: Anchors, trail: Sequence[Event]) -> bool | None:
        """Inside a long function, only what that was given is known."""
        if not (model := rows.model_of(target)) or not _has_a_row_of(model.table, checked):
            return None
        if target.kind == "query" and target.parts[1] == TRUE:
            return False
        given = [value for each in trail for value in each.given]
        named = frozenset().union(*map(_named, given))
        if not named.isdisjoint(checked):
            return True
        is_another = any(_picks_a_row(each, model.table) for value in given for each in terms.present(value))
        return False if is_another and named.isdisjoint(self._all) else None


def is_in_a_flow(trail: Sequence[Event]) -> bool:
    """There, it isn't known which values come from the request."""
    return len(trail) > 1 and trail[-2].data.is_flow


@terms.memo
def _is_unnamed(row: Term) -> bool:
    return terms.is_any_row(row) or (
        row.kind == "row" and not terms.is_new(row) and terms.UNKNOWN in row.parts[1].parts
    )


@terms.memo
def _has_a_key(query: Term) -> bool:
    return any(each.kind != "const" for each in lookups.pinned(query).values())


@terms.memo
def _has_a_row_of(table: str, checked: Anchors) -> bool:
    return any(each.startswith(f"{table}[") for each in checked)


@terms.memo
def _named(value: Term) -> Anchors:
    """The rows and the fields of the request that it holds."""
    found = terms.inside(value, ROW | INPUT) if value.taint & (ROW | INPUT) else ()
    return frozenset(
        repr(each)
        for each in found
        if not each.taint & (CALLER | terms.HEADER)
        and (each.parts[1].parts if each.kind == "row" else each.kind == "attr" and each.taint & INPUT)
    )


def _picks_a_row(value: Term, table: str) -> bool:
    if value.kind == "row":
        return value.parts[0].table == table and _is_chosen(value)
    return conditions.is_id(value) and bool(value.taint & INPUT)


def _both(found: Iterable[bool | None]) -> bool | None:
    kinds = set(found)
    return False if False in kinds else True if kinds == {True} else None


def _read(is_tied: bool | None, is_itself_checked: bool) -> bool | None:
    """A route may come to show another author or tag than that of the checked row."""
    return is_tied and (is_itself_checked or None)
