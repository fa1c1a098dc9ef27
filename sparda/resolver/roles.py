"""Knows a test of another user's role, such as the one in "you can't delete an admin", or of a tenant's plan."""

import re

from sparda import facts
from sparda.logic import Formula
from sparda.resolver import conditions, terms
from sparda.resolver.terms import Term, logic, plain

_FLAG = re.compile(r"(is_?)?((super_?|site_?)?admin|super_?user|staff|moderator)|is_?(owner|manager|root)", re.I)
_ROLE = re.compile("(^|_)(roles?|role_id|level|rank)$")
_PLANS = ("plan", "tier")
_HOLDS_ROLES = re.compile("(membership|profile|collaborator|participant|role)s?$", re.I)


def _is_a_role(term: Term, others: tuple[Term, ...]) -> bool:
    if term.kind != "attr" or (row := term.parts[0]).kind != "row" or row.taint & terms.CALLER or terms.is_new(row):
        return False
    name, table = term.parts[1], row.parts[0].table
    if not others:
        return bool(_FLAG.fullmatch(name))
    if any(each.kind != "const" and not each.taint & terms.CALLER for each in others):
        return False
    if name in _PLANS and terms.TENANTS.search(table):
        return True
    is_of_people = terms.PEOPLE.search(table) or _HOLDS_ROLES.search(table)
    if any(facts.HIGH_ROLE.fullmatch(str(plain(each))) for each in others):
        return bool(_ROLE.search(name) or (is_of_people and name in ("type", "kind", "name")))
    return bool(is_of_people and _ROLE.search(name))


@terms.memo
def is_of_another(variable: int) -> bool:
    test = conditions.atoms[variable]
    if test.relation not in ("truth", "==", "in", "<", "<="):
        return False
    return _is_a_role(test.operands[0], test.operands[1:]) or _is_a_role(test.operands[-1], test.operands[:-1])


def tested_in(formula: Formula) -> frozenset[int]:
    return frozenset(filter(is_of_another, logic.support(formula)))


@terms.memo
def refused_for(test: Formula, codes: tuple[int, ...]) -> frozenset[int]:
    """The tests of others' roles that a refusal turns on. An error for a role that isn't listed is only a lookup's."""
    found = tested_in(test)
    is_a_lookup = found and not any(codes) and logic.given(test, dict.fromkeys(found, False))
    plans = (at for at in found if repr(conditions.atoms[at].operands[0]).endswith(_PLANS))
    return frozenset(plans) if is_a_lookup else found


def is_given(variable: int, row: Term, column: str, value: Term) -> bool:
    """Whether a test asks if the row has this value already."""
    test = conditions.atoms[variable]
    asked = [*map(repr, test.operands), *["True"] * (test.relation == "truth")]
    return test.relation in ("truth", "==") and asked == [f"{row}.{column}", repr(value)]
