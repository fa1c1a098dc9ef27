"""Filters and values written as plain objects, as Prisma, Mongoose, Sequelize, TypeORM and Medusa take them."""

import re
from functools import reduce

from sparda import facts
from sparda.logic import FALSE, TRUE, Formula
from sparda.node import builtins
from sparda.node.catalog import snake
from sparda.resolver import conditions, folding, granting, items, libraries, terms, visibility
from sparda.resolver.machine import Keywords
from sparda.resolver.program import Model
from sparda.resolver.terms import ABSENT, INPUT, NONE, NOTHING, ROW, Term, logic, plain

_ORDERS = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<=", "morethan": ">", "lessthan": "<"}
_ORDERS |= {"morethanorequal": ">=", "lessthanorequal": "<=", "greaterthan": ">"}
_THROUGH = ("some", "is", "elemmatch", "connect")
_OF_TEXT = (
    "contains",
    "startswith",
    "endswith",
    "search",
    "like",
    "ilike",
    "regex",
    "has",
    "hassome",
    "between",
    "exists",
)
_MAX_TESTS = 12
_SILENT = ("mode", "options")


def name_of(key: Term) -> str:
    """Of a key, which may be an operator: `$in`, `Op.in`."""
    return str(plain(key)) if key.kind == "const" else libraries.last_name(key) or repr(key)


def _any(formulas: list[Formula]) -> Formula:
    return reduce(logic.either, formulas, FALSE)


def _is_up_to_the_request(part: Formula) -> bool:
    """Then it protects nothing, unless it has taken the place of a test that hid rows."""
    tests = {at: conditions.atoms[at] for at in logic.support(part)}
    if any(visibility.may_hide(each) for test in tests.values() for each in test.operands):
        return False
    asking = [
        at for at, test in tests.items() if test.relation == "truth" and test.operands[0].taint & (INPUT | ROW) == INPUT
    ]
    return bool(asking) and logic.given(part, dict.fromkeys(asking, False)) == TRUE


def _with(found: Formula, part: Formula) -> Formula:
    """Each optional filter doubles a formula, so past some size they are folded."""
    is_folded = len(logic.support(found)) > _MAX_TESTS and _is_up_to_the_request(part)
    return logic.both(found, folding.folded(part, 1, 1) if is_folded else part)


def _only_searches(test: conditions.Atom, table: str) -> bool:
    """A bound that the code states, as of a member's level, may be a guard."""
    is_of_a_column = test.text.startswith(f"{table}.") or any(repr(e).startswith(f"{table}.") for e in test.operands)
    is_a_search = test.relation in ("<", "<=") or (
        not test.relation and test.text.partition(" ")[2].startswith(_OF_TEXT)
    )
    is_stated = any(each.kind in ("const", "config") for each in test.operands)
    return test.kind == facts.ORDINARY and is_of_a_column and is_a_search and not is_stated


def without_searches(whole: Formula, model: Model) -> Formula:
    """A long filter forgets its ranges and its searches of text, which all that is made of its rows would carry."""
    tests = logic.support(whole) if len(logic.support(whole)) > _MAX_TESTS else ()
    left = logic.exists(whole, [each for each in tests if _only_searches(conditions.atoms[each], model.table)])
    return left if left != TRUE else folding.folded(whole)


def _each(given: Term, subject: Term, is_loose: bool) -> list[tuple[Formula, Formula]]:
    """Whether each of a list of filters is there, and its formula."""
    listed = (
        given.parts
        if given.kind == "list"
        else [terms.table({k: v}) for k, v in terms.entries(given).items()] or [given]
    )
    return [(conditions.is_there(each), formula(each, subject, is_loose)) for each in listed]


def compared(operator: str, subject: Term, value: Term, is_loose: bool = False) -> Formula | None:
    """None if it is no operator."""
    name = re.sub("[$_]", "", operator.lower())
    if value.kind == "builder" and name in ("=", "eq", "in", "inarray", "notin", "notinarray"):
        inner = value.parts[0]  # a subquery, whose own filter holds of what it finds
        found = logic.both(conditions.atom(f"{subject} in {inner}"), inner.parts[1])
        return logic.negate(found) if name.startswith("not") else found
    if name in ("equals", "eq", "equal", "=", "in", "inarray"):
        return conditions.contains(value, subject) if name.startswith("in") else conditions.equal(subject, value)
    if value is terms.NO_KEYWORDS and name in ("none", "not"):
        return conditions.atom(f"{subject} has none") if name == "none" else TRUE
    if name in ("not", "ne", "!=", "<>", "isnot", "none", "nor"):
        return logic.negate(
            _any([each for _, each in _each(value, subject, is_loose)])
            if value.kind == "list"
            else formula(value, subject, False)
        )
    if name in ("notin", "nin", "notinarray"):
        return logic.negate(conditions.contains(value, subject))
    if name in ("isnull", "isnotnull"):
        return conditions.compare("==" if name == "isnull" else "!=", subject, NONE)
    if name in _ORDERS or name in _ORDERS.values():
        return conditions.compare(_ORDERS.get(name, name), subject, value)
    if name == "or":
        return _any([logic.both(*pair) for pair in _each(value, subject, is_loose)])
    if name == "and":
        return reduce(_with, (each for _, each in _each(value, subject, is_loose)), TRUE)
    if name == "every":
        return logic.either(conditions.atom(f"{subject} has none"), formula(value, subject, is_loose))
    if name in _THROUGH:
        return formula(value, subject, is_loose)
    if name in _OF_TEXT:
        return (
            conditions.contains(subject, value)
            if value.taint & terms.CALLER
            else conditions.atom(f"{subject} {name} {value}")
        )
    return TRUE if name in _SILENT else None


def _pair(key: Term, value: Term, subject: Term, is_loose: bool) -> Formula:
    name = name_of(key)
    if name == "**":
        return formula(value, subject, is_loose) if value.kind in ("dict", "choice") else _unread(value, subject)
    if value.kind == "choice" or value in (ABSENT, NOTHING):
        # These libraries drop a filter whose value is undefined.
        dropped = (ABSENT, NOTHING, NONE) if is_loose else (ABSENT,)
        return conditions.over(
            value,
            lambda each: TRUE if each in dropped else FALSE if each is NOTHING else _pair(key, each, subject, is_loose),
        )
    if (found := compared(name, subject, value, is_loose)) is not None:
        return found
    if "_" in name and sorted(terms.named(value)) == sorted(name.split("_")):  # Prisma's key of several columns
        return formula(value, subject, is_loose)
    return formula(value, reduce(conditions.attribute, map(snake, name.split(".")), subject), is_loose)


def _unread(value: Term, subject: Term) -> Formula:
    is_callers = value.taint & (terms.CALLER | terms.DERIVED)
    return conditions.atom(f"{subject} fits {value}", "caller" if is_callers else facts.ORDINARY)


def _replaces(chosen: Term, is_there: Formula, key: Term) -> Formula:
    """Not where the app has found the key to be another one."""
    tests = {at: conditions.atoms[at] for at in logic.support(is_there)}
    is_same = {
        at: each.operands[1] is key
        for at, each in tests.items()
        if each.relation == "==" and each.operands[0] is chosen and each.operands[1].kind == "const"
    }
    return logic.both(logic.given(is_there, is_same), conditions.equal(chosen, key))


def _all(given: Term, subject: Term, is_loose: bool) -> Formula:
    """A key that the request chooses may take the place of an earlier one."""
    found, chosen = TRUE, list[tuple[Term, Term]]()
    for key, value in reversed(terms.entries(given).items()):
        replaced = _any([_replaces(at, conditions.is_there(each), key) for at, each in chosen])
        found = _with(found, logic.either(replaced, _pair(key, value, subject, is_loose)))
        chosen += [(key, value)] * bool(key.taint & INPUT and not key.taint & terms.ROW)
    return _with_roles(found, subject) if subject.kind == "attr" and logic.marked[found] else found


def _with_roles(found: Formula, relation: Term) -> Formula:
    """In `members: {some: {userId: me, role}}`, the role is the caller's."""

    def join(at: int, low: Formula, high: Formula) -> Formula:
        test = conditions.atoms[at]
        column = test.operands[0] if test.kind == facts.ORDINARY and test.operands else NONE
        is_a_role = column.kind == "attr" and column.parts[0] is relation and granting.PRIVILEGE.search(column.parts[1])
        is_stated = is_a_role and all(each.kind == "const" for each in test.operands[1:])
        return logic.pick(
            conditions.atom(f"the caller's {test.text}", facts.CALLER) if is_stated else logic.literal(at), high, low
        )

    return logic.fold(found, join)


def formula(given: Term, subject: Term, is_loose: bool) -> Formula:
    def one(each: Term) -> Formula:
        if each.kind == "dict":
            return _all(each, subject, is_loose)
        if subject.kind == "row":
            if each.kind == "list":
                return _any([logic.both(*pair) for pair in _each(each, subject, is_loose)]) or int(not each.parts)
            return TRUE if each.kind == "const" or each in (ABSENT, NOTHING) else _unread(each, subject)
        if each.kind == "call" and libraries.package(each) == "typeorm":
            made = libraries.made_with(each)
            return TRUE if (found := compared(made.name, subject, made.get(0))) is None else found
        return conditions.contains(each, subject) if each.kind == "list" else conditions.equal(subject, each)

    return conditions.over(given, one)


def _open(model: Model, value: Term, hidden: set[str]) -> Term:
    """What the request spreads in may set any column that no schema has taken out."""
    while value.kind == "op" and value.parts[0] == builtins.WITHOUT:
        value, hidden = value.parts[1], hidden | {plain(each) for each in value.parts[2].parts}
    if not value.taint & INPUT or value.taint & terms.ROW:
        return value
    whole = [*model.columns, *[facts.ANY_COLUMN] * (not hidden and value.kind in ("input", "attr"))]
    names = map(plain, value.parts[2].parts) if terms.is_settable(value) else whole
    return terms.settable(
        value.parts[1] if terms.is_settable(value) else value, (each for each in names if each not in hidden)
    )


def _copied(key: Term, value: Term, path: Formula) -> Keywords:
    """An entry whose key the request chooses stands for all of its source, as far as the app lets keys through."""
    copies = [each for each in terms.present(value) if each.kind == "op" and each.parts[::2] == ("item", key)]
    if not (copies and terms.is_asked_for(key)):
        return {name_of(key): value}
    source, is_there, skipped = copies[0].parts[1], logic.both(conditions.is_there(value), path), list[str]()
    if listed := [name_of(each) for _, each in items.allowed(is_there, key)]:
        return {name: conditions.attribute(source, name) for name in listed}
    for at, holds in logic.forced(is_there):
        if not holds and (test := conditions.atoms[at]).relation == "==" and repr(test.operands[0]) == repr(key):
            skipped.append(str(plain(test.operands[1])))
    return {"**": builtins.without(source, skipped)}


def _by_name(record: Term, path: Formula) -> Keywords:
    return {name: one for key, each in terms.entries(record).items() for name, one in _copied(key, each, path).items()}


def values(model: Model, given: Term, path: Formula = TRUE) -> Keywords:
    """By column. `author: {connect: {id}}` sets `author_id`."""
    found: Keywords = {}
    for each in (one for part in terms.items(given) or [given] for one in terms.present(part)):
        while each.kind in ("splat", "many"):
            each = each.parts[0]
        for name, value in (_by_name(each, path) if each.kind == "dict" else {"**": each}).items():
            linked = terms.named(value).get("connect", value)
            if name in ("$set", "$setOnInsert", "$inc", "$push"):
                found |= values(model, value, path)
            elif name == "**":
                found.update((name, _open(model, one, set())) for one in terms.present(value) if one.kind != "const")
            elif "id" in terms.named(linked):
                found[f"{snake(name)}_id"] = terms.named(linked)["id"]
            else:
                found[snake(name)] = value
    for held, each in terms.arms(given):
        if each.kind == "input":  # on these paths, the app has put nothing in the place of what was sent
            own = [name for name in found if name != "**"]
            found |= {name: terms.choose(held, conditions.attribute(each, name), found[name]) for name in own}
    return found
