"""The columns that a query of Drizzle's, Knex's or Kysely's gives, of its own table and of those that it joins."""

from collections.abc import Iterator

from sparda.node.catalog import option, snake
from sparda.node.stores import columns, queries
from sparda.node.stores.columns import Path
from sparda.node.stores.queries import Query
from sparda.resolver import libraries, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NONE, Term

_LISTS = ("select", "returning", "columns", "column", "first", "pluck", "distinct", "selectAll", "returningAll")
_SUMS = ("sum", "avg", "min", "max", "countDistinct")
COMPUTED = "(computed)"


def of_drizzle(fields: Term, path: Path = ()) -> Iterator[Term]:
    """Of `select({title: posts.title, author: users})`."""
    for name, value in terms.named(fields).items():
        for each in terms.present(value):
            if each.kind == "attr" and each.parts[0].kind == "row":
                yield from columns.of(each.parts[0].parts[0], [each.parts[1]], path)
            elif each.kind == "model":
                yield from columns.listed(each.parts[0], [], (*path, snake(name)))
            elif each.kind == "dict":
                yield from of_drizzle(each, (*path, snake(name)))
            else:
                yield from columns.of(queries.NO_TABLE, [COMPUTED], path)


def joined(m: Machine, query: Query, table: Term) -> Query:
    """It is known by its alias from here on."""
    model = queries.model_for(m, table)
    alias = (libraries.text_of(table) or model.table).split()[-1:]
    own = terms.make("model", model, query.library)
    return query._replace(joins=terms.mapping(terms.named(query.joins) | dict.fromkeys(alias, own)))


def started(m: Machine, query: Query, table: Term) -> Query:
    model = queries.model_for(m, table)
    if query.library in queries.BY_NAME or query.library == "drizzle":
        return query._replace(model=model)
    return query._replace(model=model).selecting([each.parts[1] for each in query.columns.parts if each.kind == "attr"])


def _names(call: Call) -> list[str]:
    if call.name.endswith("All"):
        return [f"{each}.*" for each in columns.names_in(call.arguments)] or ["*"]
    given = [one for each in call.arguments for one in terms.items(each) or terms.named(each).values() or [each]]
    found = [(libraries.text_of(each) or COMPUTED).split() for each in given]
    return [each[0] for each in found if each]


def selected(m: Machine, query: Query, call: Call) -> Query | None:
    """None for another library, or a method that selects nothing."""
    if query.library == "drizzle" and call.name in ("select", "selectDistinct", "returning"):
        return query._replace(columns=terms.listing(dict.fromkeys(of_drizzle(call.get(0)))))
    if query.library not in queries.BY_NAME or call.name not in (*_LISTS, *_SUMS):
        return None
    names = [COMPUTED] if call.name in _SUMS else _names(call)
    return query._replace(columns=terms.listing([*query.columns.parts, *map(terms.const, names)]))


def settled(query: Query) -> Term:
    """Once it runs, since a table may be joined after its columns are named."""
    others = [each.parts[0] for each in terms.named(query.joins).values() if each.kind == "model"]
    if query.library == "drizzle" and others and query.op == "select" and not query.columns.parts:
        more = [one for each in others for one in columns.listed(each, [], (each.table,))]
        return columns.with_included(query.model, query.columns, more)
    if query.library not in queries.BY_NAME:
        return query.columns
    found = list[Term]()
    for name in [terms.plain(each) for each in query.columns.parts] or ["*"] * (query.op == "select"):
        alias, _, own = name.rpartition(".")
        table = option(query.joins, alias)
        models = [query.model, *others] if name == "*" else [query.model if table is NONE else table.parts[0]]
        found += (one for each in models for one in columns.of(each, [snake(own)]))
    return terms.listing(dict.fromkeys(found))
