"""Reads and writes of tables, whichever library spells them."""

import re
from functools import partial, reduce

from sparda import facts
from sparda.logic import FALSE, TRUE, Formula
from sparda.resolver import accounts, conditions, folding, granting, notes, terms
from sparda.resolver.machine import EFFECT, NOTED, Happening, Keywords, Machine
from sparda.resolver.program import Model
from sparda.resolver.terms import CALLER, DERIVED, HEADER, INPUT, NONE, QUERY, RAW, Term, logic

AS_TEXT, SELECTED = "text", NOTED + "(selected)"
_MAX_KEYS = 6
SECRET_TABLE = re.compile("token|session|api_?key", re.I)
_API_KEY = re.compile("api_?(key|token)", re.I)
_PUBLIC_COLUMN = re.compile("(^|_)(id|pk|email|username|name|slug|login)$")


def given(row: Term) -> Keywords:
    """What a new row was made with."""
    return (
        {name: value for name, value in terms.named(row.parts[1]).items() if name != terms.NEW}
        if terms.is_new(row)
        else {}
    )


def assigned(m: Machine, row: Term) -> Keywords:
    """What a row was made with, and what was set on it since."""
    return given(row) | {name.lstrip(NOTED): value for name, value in m.fields_of(row).items()}


def settled(value: Term) -> Term:
    """A function that finds the caller's row, or else makes it, gives the caller."""
    found = terms.present(value)
    principal = next((each for each in found if each.kind == "row" and each.parts[2]), None)
    if not principal or not any(each.kind == "row" and terms.is_new(each) for each in found):
        return value
    return terms.spread(
        value,
        lambda each: (
            principal
            if each.kind == "row"
            and each.parts[0] is principal.parts[0]
            and (terms.is_new(each) or not each.parts[1].taint & INPUT)
            else each
        ),
    )


def model_of(term: Term) -> Model | None:
    model: Model | None = (
        term.parts[0] if term.kind in ("row", "query") else term.parts[1] if term.kind == "caller" else None
    )
    return model


def narrow(query: Term, formula: Formula) -> Term:
    return terms.query(query.parts[0], logic.both(query.parts[1], formula), *query.parts[2:])


def some_of(query: Term) -> Term:
    """Of a bulk write, whose rows are named by the values that it is given."""
    return narrow(query, conditions.atom("the row is among those that are given"))


def union(one: Term, other: Term) -> Term:
    """If each selects one column, the other's stands for the first's, as it would in a join."""
    holds, columns = other.parts[1], (terms.items(one.parts[3]), terms.items(other.parts[3]))
    if len(columns[0]) == len(columns[1]) == 1 and one.parts[0] is not other.parts[0]:
        holds = logic.both(holds, conditions.equal(columns[0][0], columns[1][0]))
    return terms.query(one.parts[0], logic.either(one.parts[1], holds), *one.parts[2:])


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


def first(m: Machine, query: Term) -> Term:
    """One row, or none. What doesn't identify it is a test of it, as if the app had fetched it and then looked."""
    read(m, query, "get")
    if m.frame.is_flow and not m.is_deferred:
        # A flow doesn't know which values come from the request, and a row that is found by its token is a credential.
        keys = pinned(query).items()
        m.frame.may_protect |= any(
            terms.UNKNOWN in terms.inside(value) and conditions.is_secret_name(name) for name, value in keys
        )
    if query.parts[2] != AS_TEXT:
        return _first(query.parts[0], query.parts[1], tuple(terms.items(query.parts[3])))
    found = _first(query.parts[0], query.parts[1])
    for row in terms.present(found):
        _note_columns(m, row, query)
    return found


def _note_columns(m: Machine, row: Term, query: Term) -> None:
    """A row of a statement that is written as text holds what that selects, and nothing else says so."""
    if row.kind == "row":
        m.set_field(
            row,
            SELECTED,
            terms.listing(conditions.moved(each, terms.row(query.parts[0]), row) for each in query.parts[3].parts),
        )


@terms.memo
def _first(model: Model, formula: Formula, columns: tuple[Term, ...] = ()) -> Term:
    anyone = terms.row(model)
    tested = {
        name: tests
        for name, tests in _equalities(formula, anyone).items()
        if all(v.kind != "const" for v in tests.values())
    }
    if several := next((tests for tests in tested.values() if 1 < len(tests) <= _MAX_KEYS), None):
        # A key that is one of several values gives one of several rows.
        cases = [
            logic.both(logic.literal(one), logic.given(formula, {each: each == one for each in several}))
            for one in sorted(several, key=lambda each: (repr(several[each]), _is_vouched_for(several[each])))
        ]
        found = [_first(model, case, columns) for case in cases if case]
        return terms.among([(logic.negate(conditions.equal(each, NONE)), each) for each in found] or [(TRUE, NONE)])
    values = {name: _one_of(tests) for name, tests in tested.items()}
    principal = [name for name, value in values.items() if _names_the_caller(model, name, value)]
    principal = ["id"] if "id" in principal else principal  # the other tests then stay in sight
    unique = [name for name, value in values.items() if _is_unique(model, name) and not value.taint & CALLER]
    names = unique[:1] if unique and not set(unique) <= set(principal) else principal or unique or list(values)
    row = terms.row(
        model, terms.mapping({name: values[name] for name in names}), bool(principal) and names == principal
    )
    is_an_account = terms.PEOPLE.search(model.table) or terms.TENANTS.search(model.table)
    if not principal and is_an_account and _holds_a_key(formula):
        row, names = terms.row(model, is_principal=True), []
    if (
        names == ["id"]
        and (known := values["id"]).kind == "attr"
        and known.parts[1] == "id"
        and known.parts[0].kind == "row"
    ):
        row = known.parts[0] if model_of(known.parts[0]) is model else row
    fixed = frozenset(variable for name in names for variable in tested[name])
    rest = conditions.replace(formula, lambda term: conditions.moved(term, anyone, row), fixed)
    value = conditions.moved(columns[0], anyone, row) if len(columns) == 1 else row
    if value.kind == "attr" and value.parts[0] is row and value.parts[1] in {*names} - {"id"}:
        value = terms.computed("text", value)  # it is what was sought, and so isn't null
    return terms.choose(folding.folded(logic.both(conditions.exists(row), rest)), value, NONE)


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


def read(m: Machine, query: Term, op: str = "select") -> None:
    model, formula = query.parts[:2]
    m.emit(EFFECT, Happening(facts.DB_READ, op, model.table, query, scope=formula if op != "get" else TRUE))


def consume(m: Machine, values: list[Term]) -> None:
    """A query that is handed to a library gets run there."""
    for value in values:
        for formula, each in terms.arms(value) if value.taint & QUERY else ():
            if each.kind == "query":
                read(m, narrow(each, formula))
            elif each.kind in ("list", "dict"):
                consume(m, list(each.parts))


def _links(formula: Formula) -> Formula:
    """The part of a filter that ties its rows to an id in the path."""
    tied = (each for each, holds in logic.forced(formula) if holds and conditions.atoms[each].kind == conditions.LINK)
    return reduce(
        logic.both, (logic.literal(each) for each in tied if "request.path" in conditions.atoms[each].text), TRUE
    )


def element(m: Machine, query: Term) -> tuple[Formula, Term]:
    read(m, query)
    model, formula, action, selected = query.parts
    anyone = row = terms.row(model)
    # The read keeps the filter. Carrying it through a loop's body is worth the cost only if it names the caller.
    holds = conditions.truth(query if logic.marked[formula] else terms.query(model, _links(formula)))
    if action == "related" and (key := terms.mapping(pinned(query))).taint & CALLER:
        row = terms.row(model, key)  # one of the caller's own, such as a membership
    elif action == "related" and any(conditions.atoms[each].kind == facts.CALLER for each, _ in logic.forced(formula)):
        row = terms.row(model, terms.mapping({"of": terms.make("op", "the caller's", adds=CALLER)}))
    if action == AS_TEXT:
        _note_columns(m, row, query)
    columns = [conditions.moved(each, anyone, row) for each in terms.items(selected) if action != AS_TEXT]
    return holds, row if not columns else columns[0] if len(columns) == 1 else terms.listing(columns)


def is_the_callers(collection: Term) -> bool:
    """Whether it is a list that was made from the rows which a query found for the caller."""
    return collection.kind == "list" and any(
        logic.marked[holds] and item.kind == "splat" and item.taint & terms.ROW
        for part in collection.parts
        if part.kind == "choice"
        for holds, item in terms.arms(part)
    )


def _owned(model: Model, values: Keywords) -> Formula:
    """A new row that is made the caller's stays the caller's."""
    anyone, tests = terms.row(model), []
    for name, value in values.items():
        is_chosen = any(each.taint & INPUT and not each.taint & (CALLER | terms.ROW) for each in terms.present(value))
        if value.taint & CALLER and name != "**" and not is_chosen:
            ids = [
                each if each.kind == "attr" else conditions.attribute(each, "id")
                for each in terms.present(value)
                if each.kind in ("row", "caller") or conditions.is_id(each) or repr(each) == "token.sub"
            ]
            column = model.columns.get(name)
            key = conditions.attribute(anyone, column.key if column and column.key else name)
            tests += [conditions.atom(f"new {key} is {each}", facts.SCOPE) for each in ids[:1] if each.taint & CALLER]
    return reduce(logic.both, tests, TRUE)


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


def _is_held_to_a_tenant(query: Term) -> bool:
    """Beside a row's own id, a parent's can only be there as a check."""
    keys = pinned(query)
    return "id" in keys and any(name.endswith("_id") and value.kind != "const" for name, value in keys.items())


def _keys(model: Model | None, changes: Keywords) -> tuple[tuple[str, Term], ...]:
    """The columns that point at other rows."""
    references = getattr(model, "links", ()) if model and model.library == "mongoose" else ()
    if rest := changes.get("**"):
        names = sorted(each for each in granting.settable(rest) or () if each[-3:] == "_id" or each in references)
        changes = {name: conditions.attribute(rest, name) for name in names} | changes
    return tuple(
        (name.removesuffix("_id"), value)
        for name, value in changes.items()
        if name[-3:] == "_id"
        or name in references
        or value.kind == "row"
        or (value.kind == "choice" and value.parts[1].kind == "row")
    )


def raw_in(changes: Keywords) -> tuple[tuple[str, Term], ...]:
    cases = ((name, each) for name, value in changes.items() if value.taint & RAW for each in terms.present(value))
    return tuple((name, value) for name, value in cases if value.taint & RAW and not value.taint & DERIVED)


def _written(m: Machine, op: str, target: Term, changes: Keywords, commits: bool) -> Happening:
    model, scope = model_of(target), TRUE
    if model and target.kind == "query":
        # A statement that names one row is a change of that row, as if the app had fetched it and then looked.
        scope = target.parts[1]
        m.frame.may_protect |= m.frame.is_flow and not m.is_deferred and _is_held_to_a_tenant(target)
        if op != "insert" and names_one(target) and (found := _first(model, scope)) is not NONE:
            target, scope = terms.present(found)[0], logic.negate(conditions.equal(found, NONE))
    elif op == "save":
        op, changes = "insert" if not model or terms.is_new(target) else "update", assigned(m, target) | changes
    if model and op == "insert":
        scope = logic.both(scope, _owned(model, changes))
    elif model and (target.kind == "caller" or (target.kind == "row" and target.parts[2])):
        scope = logic.both(scope, conditions.atom(f"the row of {model.table} is the caller's", facts.SCOPE))
    elif model and target.kind == "row" and not terms.is_new(target):
        for name, key in terms.named(target.parts[1]).items():  # it is the same as a write with that filter
            if key.taint & CALLER and key.kind == "attr" and name != "id":
                scope = logic.both(scope, conditions.equal(conditions.attribute(terms.row(model), name), key))
    signs_up = op == "insert" and model is not None and accounts.is_a_sign_up(model, changes)
    table = model.table if model else facts.UNKNOWN_TABLE
    for name, value in changes.items():
        notes.add(m, notes.Note(notes.STORED, target, name, value))
    grants, keys = granting.of(table, changes), _keys(model, changes)
    about = False, commits, signs_up, scope, grants, None, keys, any(each.taint & INPUT for each in changes.values())
    return Happening(facts.DB_WRITE, op, table, target, raw_in(changes), *about)


def write(m: Machine, op: str, target: Term, values: Keywords | None = None, commits: bool = False) -> Term:
    """`target` is a row or a query. The op `save` is an insert or an update, as the row is new or not.

    Gives the number of rows that it changed.
    """
    changes = FALSE
    for formula, each in terms.arms(m.narrowed(target)):
        if each.kind in ("list", "splat", "many"):
            for part in each.parts:
                m.fork(((formula, partial(write, m, op, part, values, commits)), (logic.negate(formula), lambda: None)))
        elif each is not NONE and each is not terms.ABSENT:
            happening = _written(m, op, each, values or {}, commits)
            if happening.target == facts.UNKNOWN_TABLE:
                m.blind("sql", "a write", "the table that it changes isn't known")
            m.emit(EFFECT, happening, formula)
            granting.note(m, happening, values or {}, formula)
            changes = logic.either(changes, logic.both(formula, happening.scope))
    return terms.choose(logic.both(changes, conditions.atom("a row is changed")), terms.const(1), terms.const(0))


def pinned(query: Term) -> Keywords:
    """The values that every row of a query has."""
    return {name: _one_of(tests) for name, tests in _equalities(query.parts[1], terms.row(query.parts[0])).items()}
