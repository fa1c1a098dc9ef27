"""Finds the filters that keep rows from the public though they don't name the caller, such as `published=True`."""

import itertools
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
    return max(map(_column, test.operands), default="")


def may_hide(term: Term) -> bool:
    return _is_a_flag(_column(term).partition(".")[2])


def _is_a_flag(name: str) -> bool:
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


def _for_strangers(formula: Formula) -> Formula:
    named = [each for each in logic.support(formula) if conditions.atoms[each].kind in (facts.CALLER, facts.CREDENTIAL)]
    return logic.given(formula, dict.fromkeys(named, False))


@terms.memo
def _hiding(formula: Formula) -> frozenset[str]:
    """A column may be tested of several rows, as of one that is found by its id or else by its slug."""
    left, failing = _for_strangers(formula), dict[str, dict[int, bool]]()
    for at, holds in itertools.product(logic.support(left), (False, True)):
        if _hides(test := conditions.atoms[at], holds):
            failing.setdefault(_subject(test), {})[at] = not holds
    return frozenset(column for column, values in failing.items() if not logic.given(left, values))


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


def _is_stated(test: conditions.Atom) -> bool:
    return (
        test.kind == facts.ORDINARY
        and bool(_column(test.operands[0]) if test.operands else "")
        and all(each.kind == "const" for each in test.operands[1:])
    )


def columns(formula: Formula) -> set[str]:
    """All that a filter tests, but for what it only holds to a constant, which ties it to no row."""
    tests = (at for at in logic.support(formula) if not _is_stated(conditions.atoms[at]))
    return {each for at in tests for each in _subjects(at, True) if not each.startswith(facts.ASKED)}


def _of_columns(formula: Formula) -> list[conditions.Atom]:
    tests = (conditions.atoms[at] for at in logic.support(formula))
    return [each for each in tests if each.relation != "exists"]


@terms.memo
def evaded(passed: Formula) -> frozenset[str]:
    """The flags whose test is the wrong way round, or which the request or another flag can switch off."""
    left = _for_strangers(passed)
    forced = ((conditions.atoms[at], holds) for at, holds in logic.forced(left))
    inverted = {_subject(test) for test, holds in forced if test.relation == "truth" and _hides(test, not holds)}
    asking = [at for at in logic.support(left) if terms.is_asked_for(terms.listing(conditions.atoms[at].operands))]
    without, given = (_hiding(logic.given(left, dict.fromkeys(asking, value))) for value in (False, True))
    is_of_flags = all(_is_a_flag(_subject(each).partition(".")[2]) for each in _of_columns(left))
    loose = _optional(passed) if is_of_flags else frozenset()
    return frozenset(facts.EVADED + each for each in inverted | (without ^ given) | loose)


def of(filters: Collection[Formula], passed: Collection[Formula]) -> tuple[set[str], set[str]]:
    """The columns that hide rows from someone with no credential, and all that is tested.

    `filters` are those of the queries, and `passed` are the other conditions on the way to the response.
    """
    optional = {facts.ASKED + column for each in filters for column in _optional(each)}
    tested = optional.union(*[_tested(each, True) for each in filters], *[_tested(each, False) for each in passed])
    return {column for each in (*filters, *passed) for column in _hiding(each)}, tested


@terms.memo
def _of_any_row(formula: Formula) -> Formula:
    columns = ((at, each) for at in logic.support(formula) for each in conditions.atoms[at].operands if _column(each))
    return logic.exists(formula, {at for at, each in columns if may_hide(each) and not terms.is_any_row(each.parts[0])})


def of_a_list(filters: Collection[Formula], passed: Collection[Formula]) -> tuple[set[str], set[str]]:
    """The same, without the tests of rows that were looked up one by one."""
    hides, tested = of({*map(_of_any_row, filters)}, {*map(_of_any_row, passed)})
    flags = (each for each in tested if _is_a_flag(each.rpartition(".")[2]))
    return {each + facts.LISTED for each in hides}, {each + facts.LISTED for each in (facts.ROWS, *flags)}
