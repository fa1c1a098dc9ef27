"""Libraries that build SQL: Drizzle, Kysely and Knex. And the drivers, which take it as text."""

from sparda.node import builtins, promises, world
from sparda.node.catalog import ANY, hook, is_function, methods, option, snake
from sparda.node.stores import chains, clauses, filters, queries, relational, selections, tables, texts  # noqa: F401 (for the methods of `chains`)
from sparda.node.stores.queries import Query
from sparda.resolver import calls, conditions, expressions, libraries, lookups, raw_sql, rows, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NONE, UNKNOWN, Term, logic, plain

_STARTS = {"selectFrom": "select", "insertInto": "insert", "updateTable": "update", "deleteFrom": "delete"}
_STARTS |= {"from": "select", "table": "select", **{each: each for each in ("insert", "update", "delete")}}
_RULES = {
    "primaryKey": "primary_key",
    "notNull": "not_null",
    "unique": "unique",
    "default": "default",
    "defaultNow": "default",
}


@hook("drizzle-orm", "pgTable mysqlTable sqliteTable")
def _table(m: Machine, call: Call) -> Term:
    model = tables.declared(m, libraries.text_of(call.get(0)) or "(unknown)", "drizzle")
    columns = (
        calls.call(m, call.get(1), [libraries.library("drizzle-orm")], {}) if is_function(call.get(1)) else call.get(1)
    )
    for name, column in terms.named(columns).items():
        steps = tables.steps(column)
        target, options, *_ = (*steps.get("references", []), NONE, NONE)
        key = calls.call(m, target, [], {}) if is_function(target) else NONE
        parent = key.parts[0].parts[0].table if key.kind == "attr" and key.parts[0].kind == "row" else ""
        rules = (_RULES.get(each, "") for each in steps)
        model.add(
            name, ["", *steps][-1], *rules, parent=parent, cascades=plain(option(options, "onDelete")) == "cascade"
        )
        model.defaults(name, (*steps.get("default", []), NONE)[0])
    own = tables.handle(model, "drizzle")
    more = calls.call(m, call.get(2), [own], {}) if is_function(call.get(2)) else NONE
    for steps in map(tables.steps, terms.items(more) or terms.named(more).values()):
        listed = [
            *steps.get("on", ()),
            *(one for each in steps.get("primaryKey", ()) for one in terms.items(option(each, "columns"))),
        ]
        for each in steps.get("check", [])[1:]:
            model.check(each)
        rule = "primary_key" if "primaryKey" in steps else "unique"
        model.constrain(rule, [each.parts[1] for each in listed if each.kind == "attr" and "index" not in steps])
    return own


@world.reader("model")
def _column(m: Machine, owner: Term, name: str) -> Term | None:
    model, library = owner.parts
    if library == "drizzle":
        return conditions.attribute(terms.row(model), snake(name))
    if (library, name) in (("typeorm", "manager"), ("mongoose", "collection")):
        return owner if name == "collection" else libraries.library("typeorm.manager")
    return terms.const(getattr(model, "spelled", "") or model.table) if name in ("name", "modelName") else None


def _of_operator(m: Machine, call: Call) -> Term | None:
    first = call.get(0)
    if call.name in ("and", "or"):
        return terms.boolean(clauses.junction(call.name, [each for each in call.arguments if each.kind != "splat"]))
    if call.name in ("not", "exists", "notExists"):
        holds = clauses.holds(first)
        return terms.boolean(holds if call.name == "exists" else logic.negate(holds))
    if call.name in ("getTableColumns", "getColumns") and first.kind == "model":
        own = first.parts[0].columns.items()
        return terms.mapping({each.spelled or name: _column(m, first, name) or NONE for name, each in own})
    found = filters.compared(call.name, first, call.get(1)) if first.kind == "attr" else None
    return None if found is None else terms.boolean(found)


@hook("drizzle-orm kysely knex", ANY)
def _client(m: Machine, call: Call) -> Term | None:
    first, package = call.get(0), call.origin.partition(".")[0]
    if is_function(first) and (call.name == "transaction" or call.origin.endswith("transaction.execute")):
        return queries.in_transaction(m, lambda: calls.call(m, first, [libraries.library(f"{package}.client")], {}))
    if call.name in ("raw", "execute") and raw_sql.is_statement(
        first if first.kind != "list" else (*first.parts[1:], NONE)[0]
    ):
        return queries.raw(m, first, call.get(1))
    if call.name == "batch" and first.kind == "list":
        return queries.in_transaction(m, lambda: terms.listing([promises.awaited(m, each) for each in first.parts]))
    if call.name in ("findFirst", "findMany"):
        return relational.query(m, call).term()
    start = Query(queries.NO_TABLE, library=package.removesuffix("-orm"))
    if call.name in ("select", "selectDistinct"):
        return (selections.selected(m, start, call) or start).term()
    is_knex = package == "knex" and call.callee.kind != "attr" and type(plain(first)) is str
    if (call.name in _STARTS and first.kind in ("model", "const") and first is not NONE) or is_knex:
        return start._replace(model=queries.model_for(m, first), op=_STARTS.get(call.name, "select")).term()
    if call.name == "sql":
        is_whole = package == "kysely" and texts.is_template(first) and raw_sql.is_statement((*first.parts, NONE)[1])
        return terms.make("statement", first) if is_whole else first
    return _of_operator(m, call) if package == "drizzle-orm" else None


@hook(
    "pg mysql mysql2 postgres better-sqlite3 sqlite3 @vercel/postgres @planetscale/database @neondatabase/serverless",
    ANY,
)
def _driver(m: Machine, call: Call) -> Term | None:
    text = option(call.get(0), "text", call.get(0))
    is_tagged = text.kind == "list" and len(text.parts) > 1 and plain(text.parts[0]) == "`"
    if not raw_sql.is_statement(text.parts[1] if is_tagged else text):
        return None
    if call.name == "prepare":
        return terms.make("statement", text)
    found = queries.raw(m, text, option(call.get(0), "values", call.get(1)))
    if found.kind == "query" and lookups.names_one(found):
        row = rows.first(m, found)
        found = terms.listing([terms.choose(conditions.truth(row), row, terms.ABSENT)])
    elif found.kind == "query":
        rows.read(m, found)
    is_bare = call.origin.startswith(("postgres", "@neon", "mysql", "sqlite3"))
    if is_function(callback := call.arguments[-1]):
        if call.name == "get" and found.kind != "const":
            found = builtins.item(m, found, terms.const(0))
        return calls.call(
            m, callback, [NONE, found if is_bare else terms.mapping({"rows": found, "rowCount": found})], {}
        )
    if call.origin.startswith("mysql"):
        return terms.listing([found, UNKNOWN])
    return found if call.origin.startswith(("postgres", "@neon")) else terms.mapping({"rows": found, "rowCount": found})


@methods("statement")
def _prepared(m: Machine, call: Call) -> Term:
    if call.get(0).kind == "migrator":
        return calls.method(m, call.get(0), "raw", [expressions.text(list(call.receiver.parts[0].parts[1:]))], {})
    given = call.get(0) if call.get(0).kind in ("dict", "list") else terms.listing(call.arguments)
    found = queries.raw(m, call.receiver.parts[0], given)
    if call.name == "execute":  # Kysely's
        return terms.mapping({"rows": found})
    return rows.first(m, found) if call.name == "get" and found.kind == "query" else found
