"""Answers, for one route, the tests that shared code makes of a request's path and method, and those of its caches."""

import functools
import re
from collections.abc import Callable
from typing import Any

from sparda import facts
from sparda.facts import Route
from sparda.logic import Formula
from sparda.resolver import caching, conditions, folding, terms
from sparda.resolver.terms import Term, logic

_OF_TEXT = frozenset(
    "startswith endswith strip lstrip rstrip lower removeprefix removesuffix split replace partition".split()
)
# Others may take exponential time, and stay unanswered.
_SIMPLE_PATTERN = re.compile(r"(?!.*\)[*+{])(?!(.*[*+]){4}).{0,300}", re.S)


def _value(term: Term, path: str) -> Any:
    """Raises LookupError for what isn't known."""
    if term is conditions.PATH or term.kind == "const":
        return path if term is conditions.PATH else term.parts[0]
    if term.kind == "list":
        return tuple(_value(each, path) for each in term.parts)
    if term.kind == "op" and term.parts[0] == "item":
        return _value(term.parts[1], path)[_value(term.parts[2], path)]
    if term.kind == "call":
        callee, arguments = term.parts[0], _value(term.parts[1], path)
        if callee.kind == "attr" and callee.parts[1] in _OF_TEXT:
            return getattr(_value(callee.parts[0], path), callee.parts[1])(*arguments)
        name = repr(callee).rpartition(".")[2]
        if repr(callee).startswith("re.") and name in ("match", "search", "fullmatch"):
            pattern, *rest = (
                (*_value(callee.parts[0].parts[1], path), *arguments) if callee.kind == "attr" else arguments
            )
            if _SIMPLE_PATTERN.fullmatch(pattern):
                return getattr(re, name)(pattern, *rest)
    raise LookupError


def _answer(test: conditions.Atom, route: Route) -> bool | None:
    if test.kind == facts.METHOD:
        return None if route.method == facts.ANY else terms.plain(test.operands[1]) == route.method
    try:
        first, *rest = (_value(each, route.path) for each in test.operands)
        answer = (
            bool(first) if test.relation == "truth" else first == rest[0] if test.relation == "==" else first in rest[0]
        )
    except (AttributeError, LookupError, TypeError, ValueError, re.error):
        return None
    # A caller chooses what a parameter holds, and so whether the path ends in some text or contains it.
    looks_inside = test.relation == "in" or "endswith" in test.text or ".search" in test.text
    return None if not answer and looks_inside and re.search(r"[{<]", route.path) and _can_hold(test, route) else answer


def _can_hold(test: conditions.Atom, route: Route) -> bool:
    wanted = terms.plain(test.operands[0]) if test.relation == "in" else None
    return "/" not in wanted.strip("/") if isinstance(wanted, str) else route.path.endswith(("}", ">"))


@terms.memo
def _asked(formula: Formula) -> tuple[int, ...]:
    return tuple(
        each
        for each in sorted(folding.tests_in(formula))
        if conditions.atoms[each].kind in (facts.METHOD, conditions.OF_PATH) or caching.sought(each)
    )


@terms.memo
def _settled(formula: Formula, answers: tuple[tuple[int, bool], ...]) -> Formula:
    known = dict(answers)

    def join(variable: int, low: Formula, high: Formula) -> Formula:
        if variable in known:
            return high if known[variable] else low
        if definition := folding.definitions.get(variable):
            own = tuple((each, known[each]) for each in _asked(definition) if each in known)
            if own and (settled := _settled(definition, own)) != definition:
                return logic.pick(folding.folded(settled), high, low)
        return logic.pick(logic.literal(variable), high, low)

    return logic.fold(formula, join)


def settling(route: Route, is_remembered: Callable[[int], bool]) -> Callable[[Formula], Formula]:
    @functools.cache
    def answer(variable: int) -> bool | None:
        if caching.sought(variable):
            return False if is_remembered(variable) else None
        return _answer(conditions.atoms[variable], route)

    @functools.cache
    def settle(formula: Formula) -> Formula:
        asked = _asked(formula) if logic.marked[formula] else ()
        answers = tuple((each, given) for each in asked if (given := answer(each)) is not None)
        return _settled(formula, answers) if answers else formula

    return settle
