"""SQLAlchemy, SQLModel and the database drivers. A session is known by what is passed to it, wherever it came from."""

import re
from functools import reduce

from sparda import facts
from sparda.logic import FALSE, TRUE, Formula
from sparda.python import models
from sparda.python.catalog import hook
from sparda.resolver import conditions, libraries, lookups, objects, raw_sql, rows, statements, terms
from sparda.resolver.machine import MARK, Call, Machine
from sparda.resolver.program import Model
from sparda.resolver.terms import EMPTY, NONE, Term, logic

COLUMNS = "the columns of"
_PACKAGES = "sqlalchemy sqlmodel flask_sqlalchemy"
_DRIVERS = frozenset(
    {*_PACKAGES.split(), *"sqlite3 psycopg psycopg2 psycopg_pool asyncpg pymysql aiosqlite databases".split()}
)
_RUNS = frozenset(
    """execute exec executemany executescript exec_driver_sql scalars scalar stream stream_scalars fetch
    fetch_all fetchrow fetchval fetch_one fetch_val raw""".split()
)
_GIVES_ONE = frozenset(
    "first one_or_none scalar_one_or_none scalar fetchone fetchrow fetchval fetch_one fetch_val".split()
)
_NEEDS_ONE = frozenset("one scalar_one first_or_404 one_or_404 get_or_404 get_one".split())
_OF_A_RECORD = ("create", "save", "update", "delete")
_OF_A_SESSION = re.compile(r"session(maker)?\.\w+$", re.I)
_SESSION = re.compile(r"session|\bdb\b|conn", re.I)


def _model(m: Machine, value: Term) -> Model | None:
    """The table that an argument of `select` is about."""
    for each in terms.inside(value):
        if found := rows.model_of(each) or models.model(m, each):
            return found
        if (
            each.kind == "object"
            and libraries.last_name(each) == "Table"
            and (name := libraries.text_of(libraries.made_with(each).get(0)))
        ):
            return raw_sql.table(m, name)
    return None


def _holds(value: Term) -> Formula:
    if value.kind == "splat":
        return _all(list(value.parts[0].parts)) if value.parts[0].kind == "list" else conditions.truth(value.parts[0])
    if value.kind == "choice":
        return conditions.over(value, _holds)
    if type(text := terms.plain(value)) is str:
        return conditions.atom(text)  # a filter that is written as text
    return TRUE if value is terms.ABSENT else value.parts[1] if value.kind == "query" else conditions.truth(value)


def _all(values: list[Term]) -> Formula:
    return reduce(logic.both, map(_holds, values), TRUE)


def _subquery(column: Term) -> Term | None:
    """The query of `query.c.name`."""
    columns = column.parts[0] if column.kind == "attr" and column.taint & terms.QUERY else NONE
    return columns.parts[1] if columns.kind == "op" and columns.parts[0] == COLUMNS else None


@hook(_PACKAGES, "select update delete insert exists")
def _statement(m: Machine, call: Call) -> Term | None:
    is_of_a_row = any(each.kind in ("row", "caller") for each in terms.present(call.get(0)))
    if is_of_a_row or (call.callee.kind == "attr" and _OF_A_SESSION.search(call.origin)):
        return None

    def about(first: Term) -> Term | None:
        if first.kind == "query":
            return first
        if source := _subquery(first):
            column = conditions.attribute(terms.row(source.parts[0]), first.parts[1])
            return terms.query(source.parts[0], source.parts[1], "select", terms.listing([column, *call.arguments[1:]]))
        model = _model(m, terms.listing([first, *call.arguments[1:]])) or raw_sql.table(m, facts.UNKNOWN_TABLE)
        is_whole = first.kind in ("class", "object") or call.name != "select"
        action = "select" if call.name == "exists" else call.name
        return terms.query(model, TRUE, action, EMPTY if is_whole else terms.listing(call.arguments))

    return m.over(call.get(0), about)


@hook(_PACKAGES, "and_ or_ not_ true false")
def _combine(m: Machine, call: Call) -> Term:
    if call.name == "or_":
        tests = (logic.both(conditions.is_there(each), _holds(each)) for each in call.arguments)
        return terms.boolean(reduce(logic.either, tests, FALSE) if call.arguments else TRUE)
    every = _all(call.arguments)
    return terms.boolean(logic.negate(every) if call.name in ("not_", "false") else every)


@hook(_PACKAGES, "union union_all")
def _union(m: Machine, call: Call) -> Term | None:
    if not call.arguments or any(each.kind != "query" for each in call.arguments):
        return None
    rows.consume(m, call.arguments[1:])
    return reduce(rows.union, call.arguments)


@hook(_PACKAGES, "any_")
def _any_of(m: Machine, call: Call) -> Term:
    return terms.among([*statements.elements(m, call.get(0)), (TRUE, terms.NOTHING)])


@hook(_PACKAGES, "col text lower upper aliased")
def _same(m: Machine, call: Call) -> Term:
    return call.get(0)


def operate(operator: str, left: Term, right: Term) -> Term | None:
    """`&`, `|` and `~` join tests."""
    if not any(set(terms.present(each)) <= {terms.YES, terms.NO} for each in (left, right)) and not (
        operator == "~" and right.taint & terms.ROW
    ):
        return None
    one, other = _holds(left), _holds(right)
    return terms.boolean(
        logic.negate(other) if operator == "~" else (logic.both if operator == "&" else logic.either)(one, other)
    )


def _by(m: Machine, query: Term, values: dict[str, Term]) -> Term:
    anyone = terms.row(query.parts[0])

    def test(name: str, value: Term) -> Formula:
        if name == "**":
            return conditions.truth(terms.computed("filters", value))
        column = objects.attribute(m, anyone, name)
        return conditions.over(value, lambda each: TRUE if each is terms.ABSENT else conditions.equal(column, each))

    return rows.narrow(query, reduce(logic.both, (test(*pair) for pair in values.items()), TRUE))


def _one(m: Machine, query: Term, name: str) -> Term:
    columns = terms.items(query.parts[3])
    if columns and all(each.kind == "call" for each in columns):  # a count or a sum, which is of all the rows
        rows.read(m, query)
        return terms.computed("length", query)
    found = rows.first(m, query)
    if name in _NEEDS_ONE:
        error = "werkzeug.NotFound" if name.endswith("404") else "sqlalchemy.NoResultFound"
        m.require(logic.negate(conditions.equal(found, NONE)), libraries.library(error))
    if name in ("scalar", "fetchval", "fetch_val") and query.parts[2] == rows.AS_TEXT:
        return terms.spread(found, lambda row: row if row is NONE else objects.item(m, row, terms.const(0)))
    return m.narrowed(found)


def _by_key(m: Machine, query: Term, call: Call, position: int) -> Term:
    key = call.get(position, "ident")
    return _one(m, _by(m, query, terms.named(key) if key.kind == "dict" else {"id": key}), call.name)


def _values(given: Term) -> dict[str, Term]:
    return terms.named(given) if given.kind in ("dict", "const") else {"**": given}


def _children(m: Machine, row: Term, parent: Model, model: Model) -> Formula:
    related = (models.attribute(m, row, parent, name) for name, column in parent.columns.items() if column.related)
    return next((each.parts[1] for each in related if each and each.kind == "query" and each.parts[0] is model), TRUE)


def of_query(m: Machine, call: Call) -> Term | None:
    query, name = call.receiver, call.name
    model, formula, action, columns = query.parts
    if name in ("where", "filter", "having"):
        return rows.narrow(query, _all(call.arguments))
    if name == "join" and call.get(0).kind == "query" and call.get(0).parts[2] != "related" and not call.keywords:
        return rows.narrow(query, _all(call.arguments))
    if name in ("union", "union_all"):
        return _union(m, call._replace(arguments=[query, *call.arguments])) or query
    if name in ("join", "any") and (tests := call.arguments[name == "join" :]):
        return rows.narrow(query, _all(tests))
    if name == "filter_by":
        return _by(m, query, call.keywords)
    if name == "with_parent" and (parent := next(filter(None, map(rows.model_of, terms.present(call.get(0)))), None)):
        return rows.narrow(query, conditions.over(call.get(0), lambda row: _children(m, row, parent, model)))
    if name == "select_from" and (source := _model(m, call.get(0))):
        inner = call.get(0).parts[1] if call.get(0).kind == "query" else TRUE
        return terms.query(
            source if model.table == facts.UNKNOWN_TABLE else model, logic.both(formula, inner), action, columns
        )
    if name in ("with_entities", "with_only_columns"):
        return terms.query(model, formula, action, terms.listing(call.arguments))
    if name == "values":
        return terms.query(model, formula, action, terms.mapping(_values(call.get(0)) | call.keywords))
    if name in _GIVES_ONE or name in _NEEDS_ONE or name == "get":
        return _by_key(m, query, call, 0) if name.startswith("get") else _one(m, query, name)
    if name == "contains":
        return terms.boolean(conditions.contains(query, call.get(0)))
    if name == "count":
        rows.read(m, query)
        return terms.computed("length", query)
    if name in ("delete", "update"):
        return rows.write(m, name, query, _values(call.get(0)))
    if name in ("append", "add", "extend", "remove", "clear", "pop"):
        is_new = name in ("append", "add") and any(map(terms.is_new, terms.present(call.get(0))))
        rows.write(m, "insert" if is_new else "update", query)
        return NONE
    if name in ("all", "fetchall") and lookups.names_one(query):
        return terms.listing([terms.spread(rows.first(m, query), lambda row: terms.ABSENT if row is NONE else row)])
    if name in ("all", "fetchall", "fetchmany", "paginate"):
        rows.read(m, query)
    return query


def of_record(m: Machine, call: Call) -> Term | None:
    """What a base class that wasn't seen adds to a model, as one that is given as `model_class` does."""
    owner, name = call.receiver, call.name
    if owner.kind == "class" and name == "create" and (model := models.model(m, owner)):
        owner = terms.new_row(model, call.keywords)
    if owner.kind != "row" or owner.parts[0].library != models.ALCHEMY or name not in _OF_A_RECORD:
        return None
    rows.write(m, "delete" if name == "delete" else "save", owner, call.keywords, commits=True)
    return owner


def of_column(m: Machine, call: Call) -> Term | None:
    column, name = call.receiver, call.name
    if name in ("in_", "not_in", "notin_"):
        return terms.boolean(conditions.compare("in" if name == "in_" else "not in", column, call.get(0)))
    if name in ("is_", "is_not", "isnot"):
        return terms.boolean(conditions.compare("==" if name == "is_" else "!=", column, call.get(0)))
    if name == "has" and column.kind == "row":
        return terms.boolean(
            logic.both(_all(call.arguments), _by(m, terms.query(column.parts[0]), call.keywords).parts[1])
        )
    if name == "sqlmodel_update":
        rows.write(m, "update", column, {"**": call.get(0)})
        return column
    return None


def _run(m: Machine, call: Call, statement: Term) -> Term | None:
    if statement.kind == "query":
        action = statement.parts[2]
        if action in ("update", "delete", "insert"):
            statement = rows.some_of(statement) if call.arguments[1:] else statement
            return rows.write(m, action, statement, terms.named(statement.parts[3]))
        result = statement
    else:
        given = call.arguments[1:]
        is_collection = len(given) == 1 and given[0].kind in ("list", "dict")
        parameters = (
            given[0]
            if is_collection
            else terms.listing(given)
            if given
            else call.get(None, "params", "values", "parameters")
        )
        if (
            statement.kind == "call"
            and statement.parts[0].kind == "attr"
            and statement.parts[0].parts[1] in ("bindparams", "params")
        ):
            statement, parameters = statement.parts[0].parts[0], statement.parts[2]
        if not raw_sql.is_statement(statement):
            if statement.kind != "const":
                m.blind("sql", "a statement", "it is put together at run time", terms.checksum(repr(statement)))
            return None
        result = raw_sql.run(
            m, statement, parameters, commits=libraries.package(call.receiver) in ("django", "asyncpg", "databases")
        )
        if call.receiver.kind == "call":
            m.set_field(call.receiver, "the last result", result)
    return m.over(
        result, lambda each: _one(m, each, call.name) if call.name in _GIVES_ONE and each.kind == "query" else each
    )


def _is_session(owner: Term) -> bool:
    return libraries.package(owner) in _DRIVERS or (
        bool(_SESSION.search(repr(owner))) and not owner.taint & (terms.CALLER | terms.ROW)
    )


def of_session(m: Machine, call: Call) -> Term | None:
    owner, name, first = call.receiver, call.name, call.get(0, "instance", "entity", "statement", "query")
    kinds = {each.kind for each in terms.present(first)}
    if name in _RUNS and ("query" in kinds or raw_sql.is_statement(first) or (call.arguments and _is_session(owner))):
        return m.over(first, lambda each: _run(m, call, each) or libraries.opaque(call))
    if name in ("fetchone", "fetchall", "fetchmany") and (last := m.field(owner, "the last result")):
        return m.over(last, lambda each: of_query(m, call._replace(receiver=each)) if each.kind == "query" else each)
    if name in ("first_or_404", "one_or_404", "paginate") and kinds == {"query"}:
        return m.over(first, lambda each: of_query(m, call._replace(receiver=each)))
    if name == "query" and call.arguments and (_model(m, terms.listing(call.arguments)) or _is_session(owner)):
        return _statement(m, call._replace(name="select", origin=""))
    if name in ("get", "get_one", "get_or_404") and (model := models.model(m, first)):
        return _by_key(m, terms.query(model), call, 1)
    if name in ("add", "add_all", "merge", "delete", "bulk_save_objects") and call.values:
        is_session = _is_session(owner) and owner.kind != "config"  # an empty global, such as a set of connections
        if (first.taint & terms.ROW and (kinds & {"row", "caller"} or "_" in name)) or is_session:
            rows.write(m, "delete" if name == "delete" else "save", first)
            return first
    if name in ("bulk_insert_mappings", "bulk_update_mappings") and (model := models.model(m, first)):
        rows.write(m, name.split("_")[1], rows.some_of(terms.query(model)))
        return NONE
    if name == "commit" and not call.arguments:
        m.emit(MARK, "commit")
        return NONE
    return (
        NONE if name in ("refresh", "flush", "rollback", "close", "expunge", "expire") and _is_session(owner) else None
    )
