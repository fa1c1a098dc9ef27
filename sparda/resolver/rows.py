"""Reads and writes of tables, whichever library spells them."""

from functools import partial, reduce

from sparda import facts
from sparda.logic import FALSE, TRUE, Formula
from sparda.resolver import accounts, conditions, granting, lookups, notes, terms
from sparda.resolver.machine import EFFECT, NOTED, Happening, Keywords, Machine
from sparda.resolver.program import Model
from sparda.resolver.terms import CALLER, DERIVED, INPUT, NONE, QUERY, RAW, Term, logic

AS_TEXT, SELECTED = "text", NOTED + "(selected)"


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


def first(m: Machine, query: Term) -> Term:
    """One row, or none. What doesn't identify it is a test of it, as if the app had fetched it and then looked."""
    read(m, query, "get")
    if m.frame.is_flow and not m.is_deferred:
        # A flow doesn't know which values come from the request, and a row that is found by its token is a credential.
        keys = lookups.pinned(query).items()
        m.frame.may_protect |= any(
            terms.UNKNOWN in terms.inside(value) and conditions.is_secret_name(name) for name, value in keys
        )
    if query.parts[2] != AS_TEXT:
        return lookups.found_by(query.parts[0], query.parts[1], tuple(terms.items(query.parts[3])))
    found = lookups.found_by(query.parts[0], query.parts[1])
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
    if action == "related" and (key := terms.mapping(lookups.pinned(query))).taint & CALLER:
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


def _is_held_to_a_tenant(query: Term) -> bool:
    """Beside a row's own id, a parent's can only be there as a check."""
    keys = lookups.pinned(query)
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
        if op != "insert" and lookups.names_one(target) and (found := lookups.found_by(model, scope)) is not NONE:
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
