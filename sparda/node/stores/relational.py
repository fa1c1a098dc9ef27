"""Drizzle's relational queries, such as `db.query.posts.findMany({with: {author: true}})`."""

import posixpath
from collections.abc import Iterator

from sparda.node import world
from sparda.node.catalog import hook, is_function, option, snake
from sparda.node.modules import forced
from sparda.node.stores import clauses, columns, relations, tables
from sparda.node.stores.columns import Path
from sparda.node.stores.queries import MANY, ONE, Query
from sparda.resolver import calls, libraries, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.program import Model
from sparda.resolver.terms import NONE, Term, plain

_MAX_DEPTH = 5
_TARGET = terms.lasting(calls.native(lambda m, arguments, keywords: (*arguments, NONE)[0]))


@hook("drizzle-orm", "relations")
def _declared(m: Machine, call: Call) -> Term:
    targets = calls.call(m, call.get(1), [terms.mapping({"one": _TARGET, "many": _TARGET})], {})
    return terms.make("op", "relations", call.get(0), targets)


class _Schema:
    """No import need lead from a query to its table, or to the relations."""

    def __init__(self, m: Machine) -> None:
        modules = world.of(m).modules
        m.frame.reads.add((relations.SEARCH, relations.OF_DRIZZLE, ""))
        self.tables: dict[str, list[tuple[str, Model]]] = {}
        self.links: dict[Model, dict[str, Term]] = {}
        for path in relations.files(modules.sources, relations.OF_DRIZZLE):
            for name in modules.sources.found(path, relations.TABLES):
                value = forced(m, modules.module(m, path).scope.names.get(name)) or NONE
                if value.kind == "model":
                    self.tables.setdefault(name, []).append((path, value.parts[0]))
                elif value.kind == "op" and value.parts[0] == "relations" and value.parts[1].kind == "model":
                    self.links.setdefault(value.parts[1].parts[0], {}).update(terms.named(value.parts[2]))


def _shown(m: Machine, schema: _Schema, model: Model, options: Term, path: Path) -> Iterator[Term]:
    if (stated := option(options, "columns")) is not terms.NO_KEYWORDS:
        yield from columns.listed(model, columns.names_in([stated]), path) or columns.of(
            model, ["*"] * bool(path), path
        )
    for name, inner in terms.named(option(options, "with")).items() if len(path) < _MAX_DEPTH else ():
        if plain(inner, True):
            target = schema.links.get(model, {}).get(name, NONE)
            related = target.parts[0] if target.kind == "model" else tables.by_name(m, name)
            yield from _shown(m, schema, related, inner, (*path, snake(name)))


def query(m: Machine, call: Call) -> Query:
    """Of several tables of one name, it is of the nearest."""
    schema, name = m.derived(relations.OF_DRIZZLE, lambda: _Schema(m)), libraries.last_name(call.receiver)
    options, here = call.get(0), m.frame.scope.module.path
    known = schema.tables.get(name) or [("", tables.by_name(m, name))]
    model = max(known, key=lambda each: len(posixpath.commonpath([each[0], here])))[1]
    if is_function(where := option(options, "where")):
        where = calls.call(m, where, [tables.handle(model, "drizzle"), libraries.library("drizzle-orm")], {})
    found = Query(model, gives=ONE if call.name == "findFirst" else MANY, library="drizzle")
    found = found.matching(where) if where.kind == "dict" else found.where(clauses.holds(where))
    is_shaped = any(option(options, each) is not NONE for each in ("columns", "with"))
    return found._replace(columns=terms.listing(_shown(m, schema, model, options, ()) if is_shaped else ()))
