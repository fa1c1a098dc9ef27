"""What a filter or a refusal says of the keys by which rows are sought."""

import re

from sparda.logic import Formula
from sparda.resolver import conditions, folding, terms
from sparda.resolver.terms import ROW, Term, logic


@terms.memo
def lists_in(scope: Formula, table: str) -> frozenset[str]:
    """The request's lists of ids that a filter looks for."""
    found = set[Term]()
    for test in (conditions.atoms[at] for at in logic.support(scope)):
        for column, given in (test.operands, test.operands[::-1]) if test.relation in ("in", "==") else ():
            if conditions.is_id(column) and repr(column).startswith(f"{table}.") and terms.is_asked_for(given):
                is_an_item = given.kind == "op" and given.parts[0] == "each"
                found.update([given.parts[1]] if is_an_item else [given] * (test.relation == "in"))
    return frozenset(map(repr, found))


@terms.memo
def tables_in(refusal: Formula) -> frozenset[str]:
    texts = (conditions.atoms[at].text for at in folding.tests_in(refusal) | folding.forgotten_in(refusal))
    return frozenset(name for text in texts for name in re.findall(r"rows\((\w+)\)", text))


@terms.memo
def taken(refusal: Formula) -> frozenset[str]:
    if any(conditions.atoms[at].relation not in ("exists", "==") for at in logic.support(refusal)):
        return frozenset()
    found = (conditions.atoms[at] for at, holds in logic.forced(refusal) if holds)
    return frozenset(each.operands[0].parts[0].table for each in found if each.relation == "exists")


@terms.memo
def is_of_stored_ids(scope: Formula) -> bool:
    """Whether a filter keeps to the ids of rows that were found or made before it."""
    tests = [conditions.atoms[at] for at, holds in logic.forced(scope) if holds]
    ids = (one for each in tests for one in each.operands if one.kind == "attr" and one.parts[1] == "id")
    return any(each.text.endswith(".id is that of the row at hand") for each in tests) or any(
        terms.is_new(each.parts[0]) for each in ids
    )


def is_forgotten(value: Term) -> bool:
    return value is terms.UNKNOWN or terms.is_any_row(terms.root(value))


@terms.memo
def ids_in(value: Term) -> tuple[Term, ...]:
    return tuple(filter(conditions.is_id, terms.inside(value, ROW))) if value.taint & ROW else ()


@terms.memo
def words(texts: frozenset[str]) -> frozenset[str]:
    return frozenset(word.lower() for each in texts for word in re.findall("[A-Z]?[a-z]+", each))
