"""The methods of Python's texts, lists, sets and dicts."""

import re

from sparda.logic import FALSE, TRUE
from sparda.resolver import caching, conditions, expressions, libraries, objects, rows, statements, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import ABSENT, NONE, Term, const, logic, plain

# A value means the same after these.
_TIDYING = frozenset(
    "lower upper casefold strip lstrip rstrip encode decode copy get_secret_value isoformat digest hexdigest".split()
)
_OF_TEXT = _TIDYING - {"encode", "decode"} | {
    "startswith",
    "endswith",
    "replace",
    "removeprefix",
    "removesuffix",
    "split",
    "title",
}


def or_default(found: Term, default: Term) -> Term:
    if found.kind != "attr" or conditions.truth(default) == FALSE:
        return found
    return terms.choose(conditions.atom(f"{found} is missing"), default, found)


def mutate(m: Machine, owner: Term, call: Call) -> tuple[Term, Term] | None:
    """A collection after a method has changed it, and what the method gave."""
    name, first = call.name, call.get(0, default=terms.NO_KEYWORDS)
    if owner.kind == "dict":
        pairs = terms.entries(owner)
        if name == "update":
            return terms.table(expressions.updated(pairs, first) | terms.entries(terms.mapping(call.keywords))), NONE
        if name == "pop":
            return terms.table({k: v for k, v in pairs.items() if k is not first}), objects.lookup(
                owner, first, call.get(1)
            )
        if name == "setdefault":
            value = objects.lookup(owner, first, call.get(1))
            return terms.table(pairs | {first: value}), value
    elif name in ("append", "add", "extend", "update"):
        return terms.listing(
            owner.parts + ((first,) if name in ("append", "add") else expressions.spilled(first))
        ), NONE
    elif name == "insert":
        where = index if type(index := plain(first)) is int else len(owner.parts)
        return terms.listing((*owner.parts[:where], call.get(1), *owner.parts[where:])), NONE
    elif name == "pop" and type(at := plain(call.get(0, default=const(-1)))) is int:
        if -len(owner.parts) <= at < len(owner.parts) and (part := m.narrowed(owner.parts[at])).kind != "splat":
            left = list(owner.parts)
            del left[at]
            return terms.listing(left), terms.spread(part, lambda each: NONE if each is ABSENT else each)
    elif name in ("remove", "discard"):
        return terms.listing(part for part in owner.parts if part is not first), NONE
    return (terms.make(owner.kind), NONE) if name == "clear" else None


def _of_constant(text: str, call: Call) -> Term | None:
    given = [tuple(map(plain, each.parts)) if each.kind == "list" else plain(each) for each in call.arguments]
    if call.name == "format":
        pieces, positions = re.split(r"\{(\w*)[^{}]*\}", text), iter(range(len(text)))
        fields = [
            call.get(int(key or next(positions))) if not key or key.isdigit() else call.get(None, key)
            for key in pieces[1::2]
        ]
        return expressions.text(
            [part for pair in zip(map(const, pieces[::2]), [*fields, const("")], strict=True) for part in pair]
        )
    if call.name == "join" and rows.is_the_callers(call.get(0)):
        return terms.computed("joined", call.get(0))
    if call.name == "join" and call.get(0).kind == "list":
        return expressions.text([part for item in terms.items(call.get(0)) for part in (const(text), item)][1:])
    if call.name in _OF_TEXT and None not in given and len(text) < 1000:
        try:
            result = getattr(text, call.name)(*given)
        except (AttributeError, TypeError, ValueError):
            return None
        return terms.listing(map(const, result)) if type(result) is list else const(result)
    return None


def method(m: Machine, call: Call) -> Term | None:
    """Of text, a collection, or a value that acts like one."""
    owner, name = call.receiver, call.name
    if type(text := plain(owner)) is str and (found := _of_constant(text, call)):
        return found
    if owner.kind == "dict":
        pairs = terms.entries(owner)
        rest = pairs.pop(const("**"), None)
        if name == "get":
            return m.narrowed(objects.lookup(owner, call.get(0), call.get(1, "default")))
        if name in ("items", "keys", "values"):
            shown = [terms.listing(pair) if name == "items" else pair[name == "values"] for pair in pairs.items()]
            there = [
                terms.choose(conditions.is_there(value), each, ABSENT)
                for each, value in zip(shown, pairs.values(), strict=True)
            ]
            return terms.listing([*there, *([terms.make("splat", rest)] if rest else [])])
    if owner.kind == "config" and name == "setdefault":  # a module's dict
        caching.file(m, call.get(0), call.get(1), is_served=True)
        return call.get(1)
    if owner.kind == "list" and name == "index":
        cases = [(conditions.equal(part, call.get(0)), const(index)) for index, part in enumerate(owner.parts)]
        found = terms.among([*cases, (TRUE, ABSENT)])
        m.require(conditions.is_there(found), libraries.library("builtins.ValueError"))
        return m.narrowed(found)
    if owner.kind == "list" and name == "union":
        return terms.listing(part for each in (owner, *call.arguments) for part in expressions.spilled(each))
    if name in ("issubset", "issuperset", "isdisjoint", "intersection") and call.arguments:
        return overlap(m, name, owner, call.get(0))
    if (
        name in _TIDYING
        and not owner.taint & terms.PATH
        and libraries.origin(owner).partition(".")[0] not in ("jwt", "jose")
    ):
        return owner
    if name in ("get", "getlist", "pop") and type(key := plain(call.get(0))) is str and owner.kind != "list":
        if not libraries.origin(owner) or (owner.kind == "call" and owner.taint & terms.INPUT):
            return or_default(objects.attribute(m, owner, key), call.get(1, "default"))
    return None


def overlap(m: Machine, name: str, one: Term, other: Term) -> Term | None:
    """Sets of roles or scopes, item by item where one side is known."""
    if name == "issuperset" or (name != "issubset" and one.kind != "list"):
        one, other = other, one
    if one.kind != "list":
        return None
    found = [(formula, item, conditions.contains(other, item)) for formula, item in statements.elements(m, one)]
    keep = logic.both if name in ("intersection", "isdisjoint") else logic.without
    left = terms.listing(terms.choose(keep(formula, held), item, ABSENT) for formula, item, held in found)
    return left if name in ("intersection", "difference") else terms.boolean(logic.negate(conditions.truth(left)))
