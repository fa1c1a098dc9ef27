"""Libraries that build SQL: Drizzle, Kysely and Knex. And the drivers, which take it as text."""

from sparda.node import world
from sparda.node.catalog import ANY, hook, is_function, methods, option, snake
from sparda.node.stores import filters, queries, tables
from sparda.node.stores.columns import names_in
from sparda.node.stores.queries import MANY, ONE, Query
from sparda.resolver import calls, conditions, libraries, raw_sql, rows, terms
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
    own = tables.handle(model, "drizzle")
    more = calls.call(m, call.get(2), [own], {}) if is_function(call.get(2)) else NONE
    for steps in map(tables.steps, terms.items(more) or terms.named(more).values()):
        listed = [
            *steps.get("on", ()),
            *(one for each in steps.get("primaryKey", ()) for one in terms.items(option(each, "columns"))),
        ]
        rule = "primary_key" if "primaryKey" in steps else "unique"
        model.constrain(rule, [each.parts[1] for each in listed if each.kind == "attr" and "index" not in steps])
    return own


@world.reader("model")
def _column(m: Machine, owner: Term, name: str) -> Term | None:
    model, library = owner.parts
    if library == "drizzle":
        return conditions.attribute(terms.row(model), snake(name))
    return terms.const(getattr(model, "spelled", "") or model.table) if name in ("name", "modelName") else None


def _of_operator(m: Machine, call: Call) -> Term | None:
    if call.name in ("and", "or"):
        return terms.boolean(
            queries.junction(
                call.name, [one for each in call.arguments for one in ([each] if each.kind != "splat" else [])]
            )
        )
    if call.name == "not":
        return terms.boolean(logic.negate(conditions.truth(call.get(0))))
    found = filters.compared(call.name, call.get(0), call.get(1)) if call.get(0).kind == "attr" else None
    return None if found is None else terms.boolean(found)


def _relational(m: Machine, call: Call) -> Term:
    """`db.query.posts.findMany(…)`, whose filter knows its table better than that name does."""
    where, model = option(call.get(0), "where"), tables.by_name(m, libraries.last_name(call.receiver))
    if is_function(where):
        where = calls.call(m, where, [tables.handle(model, "drizzle"), libraries.library("drizzle-orm")], {})
    formula = queries.junction("and", [where])
    operands = (each for at in sorted(logic.support(formula)) for each in conditions.atoms[at].operands)
    known = (each.parts[0].parts[0] for each in operands if each.kind == "attr" and each.parts[0].kind == "row")
    query = Query(next((each for each in known if each.table == model.table), model), formula)
    chosen = names_in([option(call.get(0), "columns")])
    return query.selecting(chosen)._replace(gives=ONE if call.name == "findFirst" else MANY).term()


@hook("drizzle-orm kysely knex", ANY)
def _client(m: Machine, call: Call) -> Term | None:
    first, package = call.get(0), call.origin.partition(".")[0]
    if is_function(first) and (call.name == "transaction" or call.origin.endswith("transaction.execute")):
        return queries.in_transaction(m, lambda: calls.call(m, first, [libraries.library(f"{package}.client")], {}))
    if call.name in ("raw", "execute") and raw_sql.is_statement(
        first if first.kind != "list" else (*first.parts[1:], NONE)[0]
    ):
        return queries.raw(m, first, call.get(1))
    if call.name in ("findFirst", "findMany"):
        return _relational(m, call)
    if call.name in ("select", "selectDistinct"):
        return Query(tables.by_name(m, "(unknown)")).selecting(names_in(call.arguments)).term()
    is_knex = package == "knex" and call.callee.kind != "attr" and type(plain(first)) is str
    if (call.name in _STARTS and first.kind in ("model", "const") and first is not NONE) or is_knex:
        return Query(queries.model_for(m, first), op=_STARTS.get(call.name, "select")).term()
    return first if call.name == "sql" else _of_operator(m, call) if package == "drizzle-orm" else None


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
    if found.kind == "query" and rows.names_one(found):
        row = rows.first(m, found)
        found = terms.listing([terms.choose(conditions.truth(row), row, terms.ABSENT)])
    if call.origin.startswith("mysql"):
        return terms.listing([found, UNKNOWN])
    return found if call.origin.startswith(("postgres", "@neon")) else terms.mapping({"rows": found, "rowCount": found})


@methods("statement")
def _prepared(m: Machine, call: Call) -> Term:
    given = call.get(0) if call.get(0).kind in ("dict", "list") else terms.listing(call.arguments)
    found = queries.raw(m, call.receiver.parts[0], given)
    return rows.first(m, found) if call.name == "get" and found.kind == "query" else found
