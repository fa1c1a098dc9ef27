"""Assignments to an item of a list, a dict, a part of the request or a cache."""

from sparda.logic import Formula
from sparda.resolver import aliases, caching, conditions, expressions, libraries, objects, terms
from sparda.resolver.machine import Machine
from sparda.resolver.terms import ABSENT, Term, logic
from sparda.summary import Node


def _is_sent(term: Term) -> bool:
    """A body, a query or the headers, or a part of one. An app may put the caller's id into it, and hand it on."""
    while term.kind == "attr" or terms.is_settable(term):
        term = term.parts[term.kind != "attr"]
    return term.kind == "input" and term.parts[0] in ("body", "query", "header")


def allowed(path: Formula, key: Term) -> list[tuple[Formula, Term]]:
    """The constants of which a path has found a key of the request's to be one, each with its test."""
    tests = {at: test for at in logic.support(path) if (test := conditions.atoms[at]).relation == "=="}
    listed = {
        at: test.operands[1]
        for at, test in tests.items()
        if repr(test.operands[0]) == repr(key) and test.operands[1].kind == "const"
    }
    if key.kind != "op" or not key.taint & terms.INPUT or logic.given(path, dict.fromkeys(listed, False)):
        return []
    return [(logic.literal(at), listed[at]) for at in sorted(listed, key=lambda at: repr(listed[at]))]


def with_entry(m: Machine, table: Term, key: Term, value: Term, path: Formula) -> Term:
    pairs = terms.entries(table)
    if listed := allowed(path, key):
        is_copied = value.kind == "op" and value.parts[::2] == ("item", key)
        for held, each in listed:
            given = objects.item(m, value.parts[1], each) if is_copied else value
            pairs[each] = terms.choose(held, given, pairs.get(each, ABSENT))
    elif key.kind == "choice" and all(each.kind == "const" for each in terms.present(key)):
        pairs |= {each: terms.choose(held, value, pairs.get(each, ABSENT)) for held, each in terms.arms(key)}
    else:
        pairs[key] = value
    return terms.table(pairs)


def _with_item(listed: Term, key: Term, value: Term) -> Term:
    parts, index = list(listed.parts), terms.plain(key)
    if libraries.origin(key) == "builtins.slice":
        bounds = [terms.plain(each) for each in key.parts[1].parts[:2]]
        parts[slice(*(each if type(each) is int else None for each in bounds))] = expressions.spilled(value)
    elif type(index) is int and -len(parts) <= index < len(parts) and parts[index].kind != "splat":
        parts[index] = value
    return terms.listing(parts)


def _assign(m: Machine, place: Node, owner: Term, key: Term, value: Term) -> None:
    index = terms.plain(key)
    if owner.kind == "dict":
        return aliases.change(m, place, owner, with_entry(m, owner, key, value, m.path))
    if owner.kind == "list":
        return aliases.change(m, place, owner, _with_item(owner, key, value))
    if _is_sent(owner) and type(index) is str and (value.taint & terms.CALLER or value is terms.NONE):
        return aliases.change(m, place, owner, terms.mapping({"**": owner, index: value}))
    if owner.kind == "config" or libraries.package(owner) == "cachetools":  # it outlives the request
        caching.file(m, key, value)
    return objects.store(m, owner, index, value) if type(index) is str else None


def assign(m: Machine, place: Node, owner: Term, key: Term, value: Term) -> None:
    """`place` is the expression that gave the owner."""
    # Beside stored data, a literal is only its default, and filling that in would multiply the cases.
    kinds = {each.kind for each in terms.present(owner)} if owner.kind == "choice" else set()
    if kinds & aliases.CHANGEABLE and "attr" not in kinds:
        m.over(owner, lambda each: _assign(m, place, each, key, value))
    else:
        _assign(m, place, owner, key, value)
