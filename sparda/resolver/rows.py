"""Reads and writes of tables, whichever library spells them."""

import re
from functools import reduce

from sparda import facts
from sparda.logic import FALSE, TRUE, Formula
from sparda.resolver import conditions, terms
from sparda.resolver.machine import EFFECT, Happening, Keywords, Machine
from sparda.resolver.program import Model
from sparda.resolver.terms import CALLER, DERIVED, HEADER, INPUT, NONE, QUERY, RAW, Term, logic

_NEW = "(new)"
_SECRET_COLUMN = re.compile(r"token|secret|(^|_)(api|access|session|auth|license)_?key|^key$|key_hash|hashed_key", re.I)
_SECRET_TABLE = re.compile("token|session|api_?key", re.I)
_PUBLIC_COLUMN = re.compile("(^|_)(id|pk|email|username|name|slug|login)$")
_PASSWORD = re.compile("passw(or)?d|pwd?_?hash", re.I)
UNKNOWN_TABLE = "(unknown)"


def new(model: Model, values: Keywords) -> Term:
    return terms.make("row", model, terms.mapping({_NEW: terms.YES, **values}), False, adds=terms.ROW, keeps=0)


def is_new(row: Term) -> bool:
    return bool(row.parts[1].parts) and terms.plain(row.parts[1].parts[0]) == _NEW


def given(row: Term) -> Keywords:
    """What a new row was made with."""
    return {name: value for name, value in terms.named(row.parts[1]).items() if name != _NEW} if is_new(row) else {}


def model_of(term: Term) -> Model | None:
    model: Model | None = term.parts[0] if term.kind in ("row", "query") else term.parts[1] if term.kind == "caller" else None
    return model


def narrow(query: Term, formula: Formula) -> Term:
    return terms.query(query.parts[0], logic.both(query.parts[1], conditions.folded(formula)), *query.parts[2:])


def _moved(term: Term, old: Term, row: Term) -> Term:
    if term is old:
        return row
    if term.kind == "attr":
        return conditions.attribute(_moved(term.parts[0], old, row), term.parts[1])
    if term.kind == "row" and not term.parts[2] and term.parts[1].parts and not is_new(term):
        return terms.row(term.parts[0], terms.table({k: _moved(v, old, row) for k, v in terms.entries(term.parts[1]).items()}))
    return term


def _equalities(formula: Formula, anyone: Term) -> dict[str, dict[int, Term]]:
    """The columns that a filter pins to a value from outside the table."""
    found: dict[str, dict[int, Term]] = {}
    for variable in logic.support(formula):
        test = conditions.atoms[variable]
        if test.relation in ("==", "secret"):
            for column, value in (test.operands, test.operands[::-1]):
                if column.kind == "attr" and column.parts[0] is anyone and anyone not in terms.inside(value):
                    found.setdefault(column.parts[1], {})[variable] = value
    return {name: found[name] for name in sorted(found) if logic.given(formula, dict.fromkeys(found[name], False)) == FALSE}


def _names_the_caller(model: Model, column: str, value: Term) -> bool:
    if any(each.kind == "attr" and each.parts[0].kind == "caller" and not each.parts[0].parts[1] for each in terms.present(value)):
        return not column.endswith("_id") or column.removesuffix("_id") in model.table  # a verified claim, or a session
    if not value.taint & INPUT or value.taint & terms.ROW:
        return False
    is_unguessable = _SECRET_TABLE.search(model.table) or not _PUBLIC_COLUMN.search(column)
    return bool(_SECRET_COLUMN.search(column) or (value.taint & HEADER and is_unguessable))


def first(m: Machine, query: Term) -> Term:
    """One row, or none. What doesn't identify it is a test of it, as if the app had fetched it and then looked."""
    model, formula = query.parts[:2]
    read(m, query, "get")
    anyone = terms.row(model)
    tested = _equalities(formula, anyone)
    values = {name: _one_of(tests) for name, tests in tested.items() if all(v.kind != "const" for v in tests.values())}
    principal = [name for name, value in values.items() if _names_the_caller(model, name, value)]
    unique = [name for name, value in values.items() if _is_unique(model, name) and not value.taint & CALLER]
    names = unique[:1] if unique and not set(unique) <= set(principal) else principal or unique or list(values)
    key = terms.mapping({name: values[name] for name in names})
    row = terms.row(model, key, is_principal=bool(principal) and names == principal)
    fixed = frozenset(variable for name in names for variable in tested[name])
    rest = conditions.replace(formula, lambda term: _moved(term, anyone, row), fixed)
    columns = terms.items(query.parts[3])
    value = _moved(columns[0], anyone, row) if len(columns) == 1 else row
    return terms.choose(logic.both(conditions.exists(row), rest), value, NONE)


def _one_of(tests: dict[int, Term]) -> Term:
    values = sorted(tests.values(), key=repr)
    return values[0] if len(values) == 1 else terms.make("op", "one of", *values)


def _is_unique(model: Model, name: str) -> bool:
    return name == "id" or (name in model.columns and model.columns[name].is_unique)


def read(m: Machine, query: Term, op: str = "select") -> None:
    model, formula = query.parts[:2]
    m.emit(EFFECT, Happening(facts.DB_READ, op, model.table), formula if op == "select" else TRUE)


def consume(m: Machine, values: list[Term]) -> None:
    """A query that is handed to a library gets run there."""
    for value in values:
        for formula, each in terms.arms(value) if value.taint & QUERY else ():
            if each.kind == "query":
                read(m, narrow(each, formula))
            elif each.kind in ("list", "dict"):
                consume(m, list(each.parts))


def element(m: Machine, query: Term) -> tuple[Formula, Term]:
    read(m, query)
    columns = terms.items(query.parts[3])
    item = terms.row(query.parts[0]) if not columns else columns[0] if len(columns) == 1 else terms.listing(columns)
    return conditions.truth(query), item


def _owned(model: Model, values: Keywords) -> Formula:
    """A new row that is made the caller's stays the caller's."""
    anyone, tests = terms.row(model), []
    for name, value in values.items():
        if value.taint & CALLER and name != "**":
            ids = [each if conditions.is_id(each) else conditions.attribute(each, "id") for each in terms.present(value) if each.kind in ("row", "caller") or conditions.is_id(each)]
            column = model.columns.get(name)
            key = conditions.attribute(anyone, column.key if column and column.key else name)
            tests += [conditions.atom(f"new {key} is {each}", facts.SCOPE) for each in ids[:1] if each.taint & CALLER]
    return reduce(logic.both, tests, TRUE)


def write(m: Machine, op: str, target: Term, values: Keywords | None = None, commits: bool = False) -> None:
    """`target` is a row or a query. The op `save` is an insert or an update, as the row is new or not."""
    for formula, each in terms.arms(m.narrowed(target)):
        if each.kind in ("list", "splat", "many"):
            for part in each.parts:
                m.fork(((formula, lambda part=part: write(m, op, part, values, commits)), (logic.negate(formula), lambda: None)))  # type: ignore[misc]
            continue
        if each is NONE or each is terms.ABSENT:
            continue
        model, changes, kind = model_of(each), dict(values or {}), op
        if each.kind == "query":
            formula = logic.both(formula, each.parts[1])
        elif each.kind == "row" and op == "save":
            changes = given(each) | m.heap.get(each, {}) | changes
            m.frame.touched.add(each)
        if op == "save":
            kind = "insert" if not model or (each.kind == "row" and is_new(each)) else "update"
        if model and kind == "insert":
            formula = logic.both(formula, _owned(model, changes))
        raw = tuple((name, value) for name, value in changes.items() if value.taint & RAW and not value.taint & DERIVED)
        signs_up = kind == "insert" and model is not None and any(map(_PASSWORD.search, (*model.columns, *changes)))
        happening = Happening(facts.DB_WRITE, kind, model.table if model else UNKNOWN_TABLE, each, raw, False, commits, signs_up)
        m.emit(EFFECT, happening, formula)


def pinned(query: Term) -> Keywords:
    """The values that every row of a query has."""
    return {name: _one_of(tests) for name, tests in _equalities(query.parts[1], terms.row(query.parts[0])).items()}
