"""Works out which row a filter finds, and whether that row is the caller's."""

import re

from sparda.logic import FALSE, TRUE, Formula
from sparda.resolver import accounts, conditions, folding, terms
from sparda.resolver.machine import Keywords
from sparda.resolver.program import Model
from sparda.resolver.terms import CALLER, HEADER, INPUT, NONE, RAW, Term, logic

_MAX_KEYS = 6
SECRET_TABLE = re.compile("token|session|api_?key", re.I)
_API_KEY = re.compile("api_?(key|token)", re.I)
_PUBLIC_COLUMN = re.compile("(^|_)(id|pk|email|username|name|slug|login)$")


def _as_key(value: Term) -> Term:
    """Raw and validated input share their tests too. A value that a stored row has is no longer raw."""
    if value.kind == "input":
        return terms.make("input", value.parts[0], adds=value.taint & ~RAW)
    is_raw = value.kind == "attr" and value.taint & RAW
    return conditions.attribute(_as_key(value.parts[0]), value.parts[1]) if is_raw else value


@terms.memo
def _equalities(formula: Formula, anyone: Term) -> dict[str, dict[int, Term]]:
    """The columns that a filter pins to a value from outside the table."""
    found: dict[str, dict[int, Term]] = {}
    for variable in logic.support(formula):
        test = conditions.atoms[variable]
        if test.relation in ("==", "secret"):
            for column, value in (test.operands, test.operands[::-1]):
                if column.kind == "attr" and conditions.stands_for(column.parts[0], anyone):
                    if not any(conditions.stands_for(each, anyone) for each in terms.inside(value)):
                        found.setdefault(column.parts[1], {})[variable] = _as_key(value)
    return {
        name: found[name] for name in sorted(found) if logic.given(formula, dict.fromkeys(found[name], False)) == FALSE
    }


def redeemed() -> Term:
    """What was filed under the one-time token that the request holds."""
    return terms.make("op", "the token's value")


def _is_vouched_for(value: Term) -> bool:
    """A verified claim, a part of the session, or what a one-time token stands for."""
    owner = value.parts[0] if value.kind == "attr" else NONE
    return (owner.kind == "caller" and not owner.parts[1]) or redeemed() in (value, owner)


def _names_the_caller(model: Model, column: str, value: Term) -> bool:
    if _is_vouched_for(value):
        return not column.endswith("_id") or column.removesuffix("_id") in model.table
    if not value.taint & INPUT or value.taint & terms.ROW:
        return False
    is_of_secrets = SECRET_TABLE.search(model.table) and (value.taint & HEADER or column in ("key", "value", "code"))
    return conditions.is_secret_name(column) or bool(
        is_of_secrets or (value.taint & HEADER and not _PUBLIC_COLUMN.search(column))
    )


@terms.memo
def found_by(model: Model, formula: Formula, columns: tuple[Term, ...] = ()) -> Term:
    anyone = terms.row(model)
    formula = _joined(formula, anyone)
    tested = {
        name: _deciding(tests, formula)
        for name, tests in _equalities(formula, anyone).items()
        if all(v.kind != "const" for v in tests.values())
    }
    if several := next((tests for tests in tested.values() if 1 < len(tests) <= _MAX_KEYS), None):
        # A key that is one of several values gives one of several rows.
        cases = [
            logic.both(logic.literal(one), logic.given(formula, {each: each == one for each in several}))
            for one in sorted(several, key=lambda each: (repr(several[each]), _is_vouched_for(several[each])))
        ]
        found = [found_by(model, case, columns) for case in cases if case]
        return terms.among([(logic.negate(conditions.equal(each, NONE)), each) for each in found] or [(TRUE, NONE)])
    values = {name: _one_of(tests) for name, tests in tested.items()}
    principal = [name for name, value in values.items() if _names_the_caller(model, name, value)]
    principal = ["id"] if "id" in principal else principal  # the other tests then stay in sight
    unique = [name for name, value in values.items() if _is_unique(model, name) and not value.taint & CALLER]
    names = unique[:1] if unique and not set(unique) <= set(principal) else principal or unique or list(values)
    row = terms.row(
        model, terms.mapping({name: values[name] for name in names}), bool(principal) and names == principal
    )
    if not principal and "id" not in names and accounts.holds_accounts(model.table) and _holds_a_key(formula):
        row, names = terms.row(model, is_principal=True), []
    if (
        names == ["id"]
        and (known := values["id"]).kind == "attr"
        and known.parts[1] == "id"
        and known.parts[0].kind == "row"
    ):
        row = known.parts[0] if known.parts[0].parts[0] is model else row
    fixed = frozenset(variable for name in names for variable in tested[name])
    rest = conditions.replace(formula, lambda term: conditions.moved(term, anyone, row), fixed)
    value = conditions.moved(columns[0], anyone, row) if len(columns) == 1 else row
    if value.kind == "attr" and value.parts[0] is row and value.parts[1] in {*names} - {"id"}:
        value = terms.computed("text", value)  # it is what was sought, and so isn't null
    return terms.choose(folding.folded(logic.both(conditions.exists(row), rest)), value, NONE)


def _forced(tests: dict[int, Term], formula: Formula) -> dict[int, Term]:
    """Of a key's several tests, those that every row passes."""
    return {at: value for at, value in tests.items() if (at, True) in logic.forced(formula)} if len(tests) > 1 else {}


def _joined(formula: Formula, anyone: Term) -> Formula:
    """A row that is joined to one with a known id is known by that id too."""
    forced = _forced(_equalities(formula, anyone).get("id", {}), formula)
    joins = {at: value for at, value in forced.items() if value.kind == "attr" and terms.is_any_row(value.parts[0])}
    if len(joins) != 1 or len(forced) != 2:
        return formula
    ((at, column),), (key,) = joins.items(), (forced[each] for each in forced.keys() - joins.keys())
    row = terms.row(column.parts[0].parts[0], terms.mapping({column.parts[1]: key}))
    return conditions.replace(formula, lambda term: conditions.moved(term, column.parts[0], row), frozenset([at]))


def _deciding(tests: dict[int, Term], formula: Formula) -> dict[int, Term]:
    """A key that must equal several values is known by one of them."""
    forced = _forced(tests, formula)
    ranked = sorted(
        forced, key=lambda at: (terms.is_any_row(terms.root(tests[at])), repr(tests[at]), _is_vouched_for(tests[at]))
    )
    return {ranked[0]: tests[ranked[0]]} if ranked[1:] else tests


def _is_an_api_key(value: Term) -> bool:
    """Another secret in the address or the body may be anyone's."""
    fields = (each for each in terms.inside(value, INPUT) if each.kind == "attr")
    return bool(value.taint & HEADER) or any(_API_KEY.fullmatch(each.parts[1]) for each in fields)


def _holds_a_key(formula: Formula) -> bool:
    """As in `tokens: {some: {hashedKey}}` or in a join, a related row has the request's key."""
    tests = (conditions.atoms[at] for at, holds in logic.forced(formula) if holds)
    keys = (each for each in tests if each.relation == "secret" and any(map(_is_an_api_key, each.operands)))
    return any(each.kind == "attr" and terms.is_any_row(terms.root(each)) for test in keys for each in test.operands)


def _one_of(tests: dict[int, Term]) -> Term:
    values = sorted(tests.values(), key=repr)
    return values[0] if len(values) == 1 else terms.make("op", "one of", *values)


def _is_unique(model: Model, name: str) -> bool:
    return name == "id" or (name in model.columns and model.columns[name].is_unique)


def _has_many(model: Model, column: str) -> bool:
    """`user_id` is the key of `users` and of `user_profile`, and says only whose a `user_address` is."""
    own = re.escape(column.removesuffix("_id"))
    is_its_key = re.search(rf"{own}(s|_?(profile|account|info)s?)?$", model.table) or _is_unique(model, column)
    return column.endswith("_id") and not is_its_key


def names_one(query: Term) -> bool:
    """Whether a query pins a unique column, and so finds one row at most."""
    model = query.parts[0]
    keys = {name: value for name, value in pinned(query).items() if value.kind != "const"}
    return any(
        (_is_unique(model, name) and not value.taint & CALLER)
        or name == "id"
        or (_names_the_caller(model, name, value) and not _has_many(model, name))
        for name, value in keys.items()
    )


def pinned(query: Term) -> Keywords:
    """The values that every row of a query has."""
    return {name: _one_of(tests) for name, tests in _equalities(query.parts[1], terms.row(query.parts[0])).items()}
