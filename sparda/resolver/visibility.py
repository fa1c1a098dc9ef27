"""Finds the filters that keep rows from the public though they don't name the caller, such as `published=True`."""

import re
from collections.abc import Collection

from sparda import facts
from sparda.logic import Formula
from sparda.resolver import conditions, folding, terms
from sparda.resolver.terms import Term, logic

_SHOWN = re.compile("(is_?)?(published(_at|_on)?|public|visible|listed|approved|active)")
_HIDDEN = re.compile("(is_?)?(unpublished|private|hidden|unlisted|draft|confidential|internal)")
_FOR_SOMEONE = re.compile(r"(\w+_)?(user|owner|recipient|grantee|customer|tenant|team|org|organi[sz]ation)_id")
_STATES = ("status", "state", "visibility", "privacy")


def _column(term: Term) -> str:
    is_column = term.kind == "attr" and term.parts[0].kind == "row" and not term.parts[0].parts[2]
    return f"{term.parts[0].parts[0].table}.{term.parts[1]}" if is_column else ""


def _subject(test: conditions.Atom) -> str:
    return max(map(_column, test.operands))


def may_hide(term: Term) -> bool:
    name = _column(term).partition(".")[2]
    return name in _STATES or bool(_SHOWN.fullmatch(name) or _HIDDEN.fullmatch(name))


def _state(value: Term) -> str:
    """A constant, or the name of a member of a library's enum."""
    return str(terms.plain(value, repr(value).rpartition(".")[2] * (terms.root(value).kind == "library")))


def _hides(test: conditions.Atom, holds: bool) -> bool:
    if test.relation not in ("truth", "==") or not (name := _subject(test).partition(".")[2]):
        return False
    if test.relation == "==":
        state = next((_state(each) for each in test.operands if not _column(each)), "")
        name = state.lower() if name in _STATES else ""
    elif _FOR_SOMEONE.fullmatch(name):
        return not holds  # a row that is nobody's is everybody's
    return bool((_SHOWN if holds else _HIDDEN).fullmatch(name))


@terms.memo
def _hiding(formula: Formula) -> frozenset[str]:
    named = [each for each in logic.support(formula) if conditions.atoms[each].kind in (facts.CALLER, facts.CREDENTIAL)]
    tests = [
        (conditions.atoms[each], holds)
        for each, holds in logic.forced(logic.given(formula, dict.fromkeys(named, False)))
    ]
    return frozenset(_subject(test) for test, holds in tests if _hides(test, holds))


def keeps_from_the_public(refusal: Formula) -> bool:
    """A test after an early return also holds that the return wasn't taken."""
    forced = (_hides(conditions.atoms[each], not holds) for each, holds in logic.forced(refusal))
    return bool(_hiding(logic.negate(refusal))) or any(forced)


@terms.memo
def _optional(formula: Formula) -> frozenset[str]:
    """The flags that a filter tests, and that a stranger's rows needn't pass."""
    named = [each for each in logic.support(formula) if logic.is_marked(each)]
    left = folding.by_default(logic.given(formula, dict.fromkeys(named, False)))
    flags = (test for each in logic.support(left) if (test := conditions.atoms[each]).relation == "truth")
    return frozenset(
        _column(each.operands[0]) for each in flags if _hides(each, True) or _hides(each, False)
    ) - _hiding(left)


@terms.memo
def _subjects(variable: int, is_a_filter: bool) -> frozenset[str]:
    """A test that can't be read may be of any column, and is known by its text."""
    if meaning := folding.forgotten.get(variable):
        return _tested(meaning, is_a_filter)
    test = conditions.atoms[variable]
    parts = (each for operand in test.operands for each in terms.inside(operand, terms.ROW, terms.QUERIES))
    columns = set(map(_column, parts)) - {""}
    if is_a_filter and test.relation == "==" and any(each.taint & ~terms.RAW == terms.INPUT for each in test.operands):
        columns |= {facts.ASKED + each for each in map(_column, test.operands) if each}
    return frozenset(columns or [test.text] * (is_a_filter or test.relation == conditions.FOLDED))


@terms.memo
def _tested(formula: Formula, is_a_filter: bool) -> frozenset[str]:
    return frozenset().union(*[_subjects(each, is_a_filter) for each in logic.support(formula)])


def columns(formula: Formula) -> set[str]:
    return {each for each in _tested(formula, True) if not each.startswith(facts.ASKED)}


def evaded(formulas: Collection[Formula]) -> set[str]:
    return {facts.ASKED + column for each in formulas for column in _optional(each)}


def of(filters: Collection[Formula], passed: Collection[Formula]) -> tuple[set[str], set[str]]:
    """The columns that hide rows from someone with no credential, and all that is tested.

    `filters` are those of the queries, and `passed` are the other conditions on the way to the response.
    """
    tested = evaded(filters).union(
        *[_tested(each, True) for each in filters], *[_tested(each, False) for each in passed]
    )
    return {column for each in (*filters, *passed) for column in _hiding(each)}, tested
