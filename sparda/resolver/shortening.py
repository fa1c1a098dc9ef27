"""Cuts a condition down to the tests that protect, and brings back those that were folded away."""

import functools
import sys

from sparda.logic import TRUE, Formula
from sparda.resolver import conditions, folding, terms
from sparda.resolver.terms import logic

_MAX_RECALLED, _MAX_DEFINED = 4, 20  # variables, for one fold: in the open, and behind one of their own


@terms.memo
def shortened(
    formula: Formula, kept: frozenset[int], entangled: frozenset[int], most: int = sys.maxsize
) -> tuple[Formula, tuple[int, ...]]:
    """With the further tests that turned out to decide which protection applies, as `item.is_public` may.

    The search ends once it has found more than `most` of those.
    """
    others, whether = logic.support(formula) - kept, logic.exists(formula, kept)
    for hidden in dict.fromkeys((others, others - entangled)):
        if logic.cover(short := logic.exists(formula, hidden), whether, formula):
            return short, ()
    waiting, found = [sorted(others - entangled, key=lambda each: conditions.atoms[each].text)], list[int]()
    while waiting and len(found) <= most:  # halving finds them
        group = waiting.pop()
        if logic.cover(short := logic.exists(formula, group), whether, formula):
            formula, whether = short, logic.exists(whether, set(group))
        elif len(group) > 1:
            waiting += (group[: len(group) // 2], group[len(group) // 2 :])
        else:
            found += group
    return formula, tuple(found)


@terms.memo
def in_context(short: Formula, whole: Formula) -> Formula:
    """With what the whole settles of the tests inside its large conditions, which rules some of their cases out."""
    inside = folding.tests_in(short) - logic.support(short)
    for variable, holds in logic.forced(whole) if inside else ():
        if variable in inside:
            short = (logic.both if holds else logic.without)(short, logic.literal(variable))
    return short


@terms.memo
def _said(meaning: Formula, checks: frozenset[int]) -> Formula:
    """What follows for these tests, as exactly as a short formula can say."""
    formula = _unfolded(meaning, checks & folding.forgotten_in(meaning))
    if not (kept := frozenset(each for each in logic.support(formula) if each in checks or logic.is_marked(each))):
        return TRUE
    links = frozenset(each for each in checks if conditions.atoms[each].kind == conditions.LINK)
    if len(kept) > _MAX_RECALLED and kept & links and links != checks:  # other checks must not crowd a scope out
        return logic.both(_said(meaning, links), _said(meaning, checks - links))
    most = _MAX_DEFINED if len(logic.support(formula)) <= _MAX_DEFINED else _MAX_RECALLED  # or the search takes long
    room = most - len(kept)
    if room < 0 or len(logic.support(short := shortened(formula, kept, frozenset(), room)[0])) > most:
        short = logic.exists(formula, logic.support(formula) - kept)
    if (size := len(logic.support(short))) <= most:
        return short if size <= _MAX_RECALLED else folding.defined(short)
    literals = (logic.literal(at) if holds else logic.negate(logic.literal(at)) for at, holds in logic.forced(short))
    return functools.reduce(logic.both, literals, TRUE)


@terms.memo
def _unfolded(formula: Formula, checks: frozenset[int]) -> Formula:
    for variable in logic.support(formula) - checks if checks else ():
        if meaning := folding.forgotten.get(variable):
            if own := checks & folding.forgotten_in(literal := logic.literal(variable)):
                said = (_said(each, own) for each in (meaning, logic.negate(meaning)))
                formula = logic.both(formula, logic.pick(literal, *said))
    return formula


def recalled(formula: Formula, checks: frozenset[int]) -> Formula:
    """The same condition, in which these tests show again."""
    found = _unfolded(formula, checks & folding.forgotten_in(formula))
    for meaning in folding.buried(formula):
        if own := checks & (logic.support(meaning) | folding.forgotten_in(meaning)):
            found = logic.both(found, _said(meaning, own))
    return found
