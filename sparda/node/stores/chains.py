"""The methods of a query builder, whichever library's it is."""

import re

from sparda.node.catalog import is_function, methods, option, snake
from sparda.node.stores import clauses, columns, queries, relations, selections
from sparda.node.stores.columns import names_in
from sparda.node.stores.queries import COUNT, MANY, ONE, ONE_OR_FAIL, Query
from sparda.resolver import calls, libraries, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NO, Term, const, plain

_RUNS = ("execute", "exec", "getMany", "getRawMany", "all", "run", "toArray")
_ENDS = {
    **dict.fromkeys(("first", "getOne", "getRawOne", "executeTakeFirst", "findOne"), ONE),
    **dict.fromkeys(("getOneOrFail", "executeTakeFirstOrThrow", "orFail"), ONE_OR_FAIL),
    **dict.fromkeys(("getCount", "count", "countDocuments"), COUNT),
}
_WRITES = {
    **dict.fromkeys(("insert", "values"), "insert"),
    **dict.fromkeys(("update", "set", "softDelete", "increment", "decrement", "restore"), "update"),
    **dict.fromkeys(("del", "delete", "truncate"), "delete"),
}
_OF_MONGOOSE = re.compile(r"(?i)(?:findOneAnd)?(update|delete)(?:One|Many)?")
_JOINS = re.compile(r"join|(?:inner|left|right|full|cross)(?:Outer)?Join(?:AndSelect)?")


def _joining(m: Machine, query: Query, call: Call) -> Query:
    """TypeORM's `leftJoinAndSelect("post.author", "a")`, and `addSelect("a.name")`."""
    if call.name == "addSelect":
        for alias, _, name in (each.partition(".") for each in names_in(call.arguments[:1])):
            if path := plain(option(query.joins, alias)):
                query = query.including(relations.joined(m, query.model, path, [name]))
            elif snake(name) in query.model.columns:
                query = query.including(columns.listed(query.model, [snake(name)]))
        return query
    alias, _, name = (libraries.text_of(call.get(0)) or "").partition(".")
    if not name:
        return query
    path = (*(plain(option(query.joins, alias)) or ()), snake(name))
    query = query._replace(joins=terms.table(terms.entries(query.joins) | {call.get(1): const(path)}))
    return query.including(relations.joined(m, query.model, path, []) if call.name.endswith("Select") else ())


def _shaped(m: Machine, query: Query, call: Call) -> Query | None:
    """By a method that decides which columns it gives."""
    name = call.name
    if _JOINS.fullmatch(name):
        query = clauses.joined(m, query, call)
        return _joining(m, query, call) if query.library == "typeorm" else selections.joined(m, query, call.get(0))
    if found := selections.selected(m, query, call):
        return found
    if name in ("select", "returning", "columns", "column"):
        populated = filter(columns.path_of, query.columns.parts) if query.library == "mongoose" else ()
        return query.selecting(names_in(call.arguments)).including(populated)
    if name == "populate":
        return query.including(relations.populated(m, query.model, call.get(0), call.get(1)))
    if name == "lean":
        return query._replace(is_raw=call.get(0) is not NO)
    return _joining(m, query, call) if name == "addSelect" and query.library == "typeorm" else None


@methods("builder")
def _built(m: Machine, call: Call) -> Term:
    query, name = queries.of(call.receiver), call.name
    if found := clauses.narrowed(m, query, call):
        return found
    if name in ("from", "into", "selectFrom") and call.arguments:
        start = Query(query.model, library=query.library) if name == "selectFrom" else query
        return selections.started(m, start, call.get(0)).term()
    if query.library == "mongoose" and (match := _OF_MONGOOSE.fullmatch(name)):
        op, given = match[1].lower(), call.arguments
        values = given[min(1, len(given) - 1)] if op == "update" and given else terms.NONE
        query = query.matching(call.get(0)) if len(given) > (op == "update") else query
        return query._replace(op=op, values=values, gives=ONE if name.startswith("find") else COUNT).term()
    if name in _WRITES:
        values = (
            terms.table({call.get(0): call.get(1)}) if call.get(0).kind == "const" and call.arguments else call.get(0)
        )
        op = _WRITES[name]
        return query._replace(op=op, values=values, gives=query.gives if op == "insert" else MANY).term()
    query = _shaped(m, query, call) or query
    if name in _ENDS:
        query = query.matching(call.get(0)) if query.library == "mongoose" and name != "orFail" else query
        query = query._replace(gives=_ENDS[name], is_raw=query.is_raw or name == "getRawOne")
    if name in _RUNS or name.startswith(("get", "execute")):
        is_raw = query.is_raw or name == "getRawMany"
        found = queries.run(m, query._replace(is_raw=is_raw, columns=selections.settled(query)))
        if name == "exec" and is_function(call.get(0)):
            return calls.call(m, call.get(0), [terms.NONE, found], {})
        return terms.listing([found, terms.UNKNOWN]) if name == "getManyAndCount" else found
    return query.term()
