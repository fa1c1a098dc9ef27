"""The methods of models, repositories and rows in Mongoose, Sequelize and TypeORM."""

import functools
import re

from sparda.node import builtins, classes, promises, sending
from sparda.node.catalog import ANY, hook, is_function, methods, option
from sparda.node.stores import columns, declaring, filters, queries, relations, selections, tables
from sparda.node.stores.queries import COUNT, MANY, ONE, ONE_OR_FAIL, Query
from sparda.node.stores.tables import Declared
from sparda.resolver import aliases, calls, conditions, libraries, objects, rows, terms
from sparda.resolver.machine import NOTED, Call, Keywords, Machine
from sparda.resolver.program import Model
from sparda.resolver.terms import NONE, YES, Term, plain

_FINDS = re.compile(r"(find|count|exists|aggregate|distinct|sum|max|min)\w*")
_GOES_ON = terms.lasting(calls.native(lambda m, arguments, keywords: NONE))
_TAKES_A_CALLBACK = re.compile("find|count|exists|aggregate|create$|insert|update|delete|remove")
_RESHAPES = ("$group", "$count", "$replaceRoot", "$replaceWith", "$facet", "$bucket", "$sortByCount")
_CHANGES = {
    "update": "update",
    "replace": "update",
    "increment": "update",
    "decrement": "update",
    "softdelete": "update",
    "bulkwrite": "update",
    "restore": "update",
    "recover": "update",
}
_CHANGES |= dict.fromkeys(("delete", "remove", "destroy", "truncate", "clear"), "delete")


def _by_id(given: Term) -> Term:
    return given if given.kind == "dict" else terms.mapping({"id": given})


def _found(m: Machine, model: Model, library: str, call: Call) -> Query:
    name, first = call.name, call.get(0)
    is_by_id = bool(re.search("ById|ByPk", name))
    options = (
        call.get(1) if is_by_id else first if library != "mongoose" and not re.search("By(OrFail)?$", name) else NONE
    )
    where = terms.mapping({"id": first}) if is_by_id else option(first, "where") if options is first else first
    query = Query(model, library=library).matching(where, is_loose=library == "typeorm")
    scopes = getattr(model, "applied", terms.EMPTY).parts
    for each in (*scopes, options) if library == "sequelize" else ():
        query = query.where(relations.required(m, model, option(each, "include")))
    query = _scoped(query)
    is_raw = option(call.get(2), "lean") if library == "mongoose" else option(options, "raw")
    query = query._replace(is_raw=is_raw is YES)
    gives = ONE_OR_FAIL if "OrFail" in name else ONE if is_by_id or re.match("findOne|exists|findOr", name) else MANY
    if name.startswith("count"):
        return query._replace(gives=COUNT)
    if library == "mongoose":
        shown = columns.names_in([call.get(1)])
        more = relations.populated(m, model, option(call.get(2), "populate"))
    elif library == "typeorm":
        shown, more = columns.names_in([option(options, "select")]), relations.loaded(m, model, options)
    else:
        shown = columns.attributes(option(options, "attributes"))
        more = (one for each in (*scopes, options) for one in relations.included(m, model, option(each, "include")))
    return query.selecting(shown).including(more)._replace(gives=gives)


def _scoped(query: Query) -> Query:
    """By those of Sequelize's scopes that name the caller."""
    for each in getattr(query.model, "applied", terms.EMPTY).parts:
        holds = filters.formula(option(each, "where"), terms.row(query.model), False)
        query = query.where(holds) if terms.logic.marked[holds] else query
    return query


def _hooked(m: Machine, query: Query, name: str) -> Term:
    """With what Mongoose's `pre` hooks make of it."""
    found, model = query.term(), query.model
    for each in declaring.before(m, model, name.replace("ById", "One")) if isinstance(model, Declared) else ():
        run = functools.partial(calls.call, m, each, [_GOES_ON], {"this": found})
        found = aliases.after_call(m, found, run)[1]
    return found


def _aggregated(model: Model, pipeline: Term) -> Query:
    """Mongoose's, which gives plain objects with every field, even those that the schema doesn't select."""
    query = Query(model, library="mongoose", is_raw=True)
    names, is_own = [f"+{each}" for each in sorted(getattr(model, "hidden", ()))], True
    for stage in pipeline.parts if pipeline.kind == "list" else ():
        query = query.matching(option(stage, "$match"))
        for name, given in (pair for each in terms.present(stage) for pair in terms.named(each).items()):
            if name in ("$project", "$unset"):
                listed = ["-" * (name == "$unset") + each for each in columns.names_in([given])]
                names = listed if any(each[0] != "-" for each in listed) else [*names, *listed]
            is_own &= name not in _RESHAPES
    left = {each[1:] for each in names if each[0] == "-"}
    return query.selecting([each for each in names if each not in left] if is_own else [selections.COMPUTED])


def _fill(m: Machine, given: Term, more: list[Term]) -> Term:
    """Rows that have been read get those that they refer to."""

    def one(each: Term) -> Term:
        if not more or not (model := rows.model_of(each)):
            return each
        if each.kind == "query":
            return terms.query(model, each.parts[1], rows.AS_TEXT, columns.with_included(model, each.parts[3], more))
        m.set_field(
            each, rows.SELECTED, columns.with_included(model, m.field(each, rows.SELECTED) or terms.EMPTY, more)
        )
        return each

    return terms.spread(given, one)


def _id_of(m: Machine, row: Term) -> Term:
    return rows.assigned(m, row).get("id", NONE)


def _links(m: Machine, row: Term) -> Keywords:
    """`user.role = role`, where the app made `role` just to hold an id, sets `role_id`."""
    return {
        f"{name}_id": terms.spread(value, lambda each: _id_of(m, each) if terms.is_new(each) else NONE)
        for name, value in rows.assigned(m, row).items()
        if any(terms.is_new(each) and _id_of(m, each).taint for each in terms.present(value))
    }


def _saved(m: Machine, model: Model, given: Term) -> Term:
    def one(each: Term) -> Term:
        if each.kind not in ("row", "caller"):
            values = filters.values(model, each)
            if "id" in values or values.get("**", NONE).kind == "row":
                target = (
                    values["**"]
                    if "id" not in values
                    else queries.run(m, Query(model, gives=ONE).matching(_by_id(values["id"])))
                )
                rows.write(m, "update", target, values, commits=True)
                return target
            each = terms.new_row(model, values)
        spread = m.field(each, f"{NOTED}**")
        values = _links(m, each) | (filters.values(model, spread) if spread else {})
        values = queries.promoted(model, rows.assigned(m, each)) | values if terms.is_new(each) else values
        if model.library == "typeorm" and terms.is_new(each) and (key := _id_of(m, each)).taint & ~terms.SECRET:
            # An entity that is given the id of a stored one overwrites it.
            for one in (one for one in terms.present(key) if one.taint):
                chosen = Query(model).matching(_by_id(one))
                found = terms.query(model, chosen.formula)
                rows.write(m, "update", found, rows.assigned(m, each) | values, commits=True)
            if all(one.taint for one in terms.present(key)):
                return each
        rows.write(m, "save", each, values, commits=True)
        return each

    return m.over(given, one)


def _changed(m: Machine, model: Model, library: str, call: Call, op: str) -> Term:
    first, second = call.get(0), call.get(1)
    if library == "sequelize":
        where, values = option(call.arguments[-1] if call.arguments else NONE, "where"), first
    else:
        where, values = _by_id(first) if first is not NONE else NONE, second
    if any(each.kind == "row" for each in (*terms.present(first), *terms.items(first))):
        return rows.write(m, op, first, commits=True)
    query = Query(model, op=op, values=values if op == "update" else NONE).matching(where, library == "typeorm")
    query = _scoped(query)
    if library == "mongoose" and not call.arguments:  # its filter may follow
        return query._replace(library=library, gives=COUNT).term()
    if library == "mongoose" and call.name.startswith("find"):
        options = call.get(1 + (op == "update"))
        shown = columns.names_in([option(options, "select", option(options, "projection", option(options, "fields")))])
        query = query.selecting(shown)._replace(is_raw=option(options, "lean") is YES)
    return queries.run(m, query._replace(gives=ONE if call.name.startswith("find") else COUNT))


def _calling_back(m: Machine, call: Call) -> Term:
    """Mongoose takes a callback up to its version 6."""
    found = promises.awaited(m, calls.method(m, call.receiver, call.name, call.arguments[:-1], {}))
    return calls.call(m, call.arguments[-1], [NONE, found], {})


@methods("model")
def of_model(m: Machine, call: Call) -> Term | None:
    (model, library), name, first = call.receiver.parts, call.name, call.get(0)
    if isinstance(model, Declared) and (own := declaring.own_member(m, model, "statics", name)):
        return calls.call(m, own, call.arguments, {"this": call.receiver})
    if library == "mongoose" and _TAKES_A_CALLBACK.match(name) and is_function((NONE, *call.arguments)[-1]):
        return _calling_back(m, call)
    if library == "medusa":
        for index in terms.items(first) if name == "indexes" else ():
            model.constrain(
                "unique",
                [str(plain(each)) for each in terms.items(option(index, "on"))] * (option(index, "unique") is YES),
            )
        for each in terms.items(first) if name == "checks" else ():
            stated = option(each, "expression", each)
            model.check(calls.call(m, stated, [terms.row(model)], {}) if is_function(stated) else stated)
        return call.receiver
    if name in ("belongsTo", "belongsToMany", "hasOne", "hasMany") and isinstance(model, Declared):
        return declaring.associated(m, model, call)
    if name == "populate":
        return _fill(m, first, list(relations.populated(m, model, call.get(1))))
    if name in ("scope", "unscoped"):
        return declaring.scoped(m, call.receiver, call.arguments)
    if name in ("new", "build", "") or (name == "create" and library == "typeorm"):
        return first if terms.is_new(first) else terms.new_row(model, filters.values(model, first))
    if name in ("create", "insert", "insertMany", "bulkCreate", "upsert"):
        return queries.run(m, Query(model, op="insert", gives=ONE, values=first))
    if name in ("save", "merge"):
        return (
            _saved(m, model, first)
            if name == "save"
            else calls.method(m, libraries.library("globalThis.Object"), "assign", call.arguments, {})
        )
    if op := next((op for word, op in _CHANGES.items() if word in name.lower()), None):
        return _changed(m, model, library, call, op)
    if name == "aggregate" and library == "mongoose":
        return _aggregated(model, first).term()
    if _FINDS.fullmatch(name):
        query = _found(m, model, library, call)
        found = _hooked(m, query, name) if library == "mongoose" else queries.run(m, query)
        counted = {
            "findAndCount": terms.listing([found, terms.UNKNOWN]),
            "findAndCountAll": terms.mapping({"rows": found}),
        }
        if name == "findOrCreate":
            values = builtins.merged(m, option(first, "where"), option(first, "defaults"))
            adds, is_there = Query(model, op="insert", gives=ONE, values=values), conditions.truth(found)
            m.fork(((is_there, lambda: NONE), (terms.logic.negate(is_there), lambda: queries.run(m, adds))))
            return terms.listing([found, terms.UNKNOWN])
        return counted.get(name, found)
    if name == "query":
        return queries.raw(m, first, call.get(1))
    start = Query(model, library=library).term()
    if name == "where":
        return calls.method(m, start, name, call.arguments, {})
    return start if name == "createQueryBuilder" else None


def _of_association(m: Machine, row: Term, call: Call) -> Term | None:
    """Sequelize's `post.getReplies(options)`."""
    if not (related := relations.named(m, model := row.parts[0], name := call.name.removeprefix("get_"))):
        return None
    is_many = name.endswith("s")
    where = (
        {f"{model.table}_id": conditions.attribute(row, "id")}
        if is_many
        else {"id": conditions.attribute(row, f"{name}_id")}
    )
    query = _found(m, related, "sequelize", call._replace(name="findAll" if is_many else "findOne"))
    return queries.run(m, query.matching(terms.mapping(where)))


@methods("row")
def _of_row(m: Machine, call: Call) -> Term | None:
    row, model = call.receiver, call.receiver.parts[0]
    if isinstance(model, Declared) and (own := declaring.own_member(m, model, "methods", call.name)):
        return calls.call(m, own, call.arguments, {"this": row})
    if model.library == "mongoose" and call.name in ("save", "remove") and is_function(call.get(0)):
        return _calling_back(m, call)
    if call.name == "set":
        return calls.method(
            m,
            libraries.library("globalThis.Object"),
            "assign",
            [row, call.get(0) if len(call.arguments) < 2 else terms.table({call.get(0): call.get(1)})],
            {},
        )
    if call.name == "save":
        return _saved(m, model, row)
    if op := _CHANGES.get(call.name.removesuffix("One")):
        rows.write(m, op, row, filters.values(model, call.get(0)) if op == "update" else {}, commits=True)
        return row
    if call.name == "set_data_value" and type(name := plain(call.get(0))) is str:
        objects.store(m, row, name, call.get(1))
        return NONE
    if model.library == "sequelize" and call.name.startswith("get_"):
        return _of_association(m, row, call)
    if model.library == "sequelize" and re.match("(?:add|remove|set|create)_(?!data_value)", call.name):
        rows.write(m, "update", row, commits=True)  # of one of its associations
        return terms.UNKNOWN
    is_whole = call.name == "get" and (not call.arguments or call.get(0).kind == "dict")
    if is_whole or call.name == "lean" or (call.name == "toObject" and not getattr(model, "shapes_objects", False)):
        return sending.as_plain(m, row)
    if call.name == "select" and model.library == "mongoose":  # after `findOneAndUpdate`
        m.set_field(row, rows.SELECTED, terms.listing(columns.listed(model, columns.names_in(call.arguments))))
        return row
    if call.name == "reload":
        return _fill(m, row, list(relations.included(m, model, option(call.get(0), "include"))))
    if call.name in ("populate", "exec_populate"):
        return _fill(m, row, list(relations.populated(m, model, call.get(0), call.get(1))))
    return None


@methods("class")
def _of_class(m: Machine, call: Call) -> Term | None:
    if call.name == "init" and call.origin.startswith("sequelize"):
        declaring.initialised(m, call.receiver, call)
        return call.receiver
    own = declaring.of_class(m, call.receiver)
    return own and of_model(m, call._replace(receiver=own))


def _of_repository(m: Machine, made: Term) -> Term | None:
    """The model of one of the app's own classes that extend TypeORM's `Repository`."""
    if made.kind != "object" or not (cls := objects.class_of(made)):
        return None
    stated = classes.decorator(m, cls, "EntityRepository", "CustomRepository")
    given = [*terms.items(m.field(made, classes.PASSED_UP))[:1], *(stated.arguments if stated else ())]
    # `super(repository.target, repository.manager)` takes it from an injected one.
    owners = (each.parts[0] if each.kind == "attr" else each for each in given)
    return next(filter(None, (each if each.kind == "model" else declaring.of_class(m, each) for each in owners)), None)


@hook("typeorm sequelize mongoose", ANY)
def _of_connection(m: Machine, call: Call) -> Term | None:
    first = call.get(0)
    if call.name in ("transaction", "withTransaction") and is_function(work := (NONE, *call.arguments)[-1]):
        return queries.in_transaction(
            m, lambda: calls.call(m, work, [libraries.library(f"{call.origin.partition('.')[0]}.manager")], {})
        )
    if own := _of_repository(m, call.receiver):
        return of_model(m, call._replace(receiver=own))
    if call.name == "query":
        return queries.raw(m, first, option(call.get(1), "replacements", call.get(1)))
    if not call.origin.startswith("typeorm") or (m.is_setting_up and call.name != "getRepository"):
        return None
    if own := declaring.of_class(m, first):
        return (
            own
            if call.name == "getRepository"
            else of_model(m, call._replace(receiver=own, arguments=call.arguments[1:]))
        )
    model = next(filter(None, map(rows.model_of, terms.present(first))), None)
    return of_model(m, call._replace(receiver=tables.handle(model, "typeorm"))) if model else None
