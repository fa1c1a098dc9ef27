"""Prisma: its schema files, and its client."""

import posixpath
import re
from collections.abc import Iterator
from functools import reduce

from sparda.logic import FALSE, TRUE, Formula
from sparda.node import classes, world
from sparda.node.catalog import ANY, LOOKALIKES, hook, is_function, option, snake
from sparda.node.stores import columns, filters, queries, tables
from sparda.node.stores.queries import COUNT, MANY, ONE, ONE_OR_FAIL, Query
from sparda.node.stores.tables import Declared
from sparda.resolver import calls, conditions, libraries, rows, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.program import Model
from sparda.resolver.terms import ABSENT, NONE, Term, logic, plain
from sparda.sources import Sources
from sparda.summary import Unreadable

READ = "prisma"  # the kind of a job's read of the schema
_MODEL = re.compile(r"(?ms)^[ \t]*(?:model|view)\s+(\w+)\s*\{(.*?)^[ \t]*\}")
_FIELD = re.compile(r"(?m)^[ \t]*(\w+)[ \t]+(\w+)(\[\]|\?)?(.*)")
_OPERATIONS = {
    **dict.fromkeys(("findUnique", "findFirst"), ("select", ONE)),
    **dict.fromkeys(("findUniqueOrThrow", "findFirstOrThrow"), ("select", ONE_OR_FAIL)),
    **dict.fromkeys(("findMany", "groupBy", "aggregate"), ("select", MANY)),
    **dict.fromkeys(("createMany", "createManyAndReturn"), ("insert", MANY)),
    "count": ("select", COUNT),
    "create": ("insert", ONE),
    **{name: (name, ONE_OR_FAIL) for name in ("update", "delete")},
    **{f"{name}Many": (name, COUNT) for name in ("update", "delete")},
    "upsert": ("update", ONE),
}
_BY_KEY = ("findUnique", "findUniqueOrThrow", "update", "delete", "upsert")
_NESTED = {"create": "insert", "createMany": "insert", "connectOrCreate": "insert", "upsert": "update"}
_NESTED |= {name + many: name for name in ("update", "delete") for many in ("", "Many")}
_MAX_DEPTH = 5
Omitted = dict[str, Term]  # by table, the `omit` that holds for all of a client's queries


def _declare(model: Declared, body: str, known: set[str]) -> None:
    keys = {}
    for name, kind, mark, rest in _FIELD.findall(body):
        if kind in known:
            model.relate(name, kind, mark == "[]")
            if fields := re.search(r"fields:\s*\[\s*(\w+)", rest):
                keys[fields[1]] = kind, bool(re.search(r"onDelete:\s*Cascade", rest))
    for name, kind, mark, rest in _FIELD.findall(body):
        if kind not in known:
            marks = {"primary_key": "@id", "unique": "@unique", "default": "@default"}
            rules = (rule for rule, each in marks.items() if re.search(rf"{each}\b", rest))
            parent, cascades = keys.get(name, ("", False))
            model.add(name, kind, *rules, "not_null" * (not mark), parent=parent, cascades=cascades)
            if usual := re.search(r'@default\(\s*"?(\w+)', rest):
                model.defaults(name, terms.YES if usual[1] == "true" else terms.const(usual[1]))
                model.drawn += [snake(name)] * (usual[1] in ("uuid", "nanoid") and conditions.is_secret_name(name))
    for rule, names in re.findall(r"@@(unique|id)\([^\[\n]*\[([^\]]*)\]", body):
        model.constrain("unique" if rule == "unique" else "primary_key", re.findall(r"(?:^|,)\s*(\w+)", names))


def files(sources: Sources) -> list[str]:
    return [path for path in sources.digests if path.endswith(".prisma") and sources.is_product(path)]


def declarations(sources: Sources) -> Iterator[Declared]:
    texts = {}
    for path in files(sources):
        try:
            texts[path] = re.sub(r'("[^"\n]*")|//.*', r"\1", sources.read(path).decode("utf-8-sig", "replace"))
        except Unreadable:
            continue
    known = {match[1] for text in texts.values() for match in _MODEL.finditer(text)}
    for path, text in texts.items():
        for match in _MODEL.finditer(text):
            model = Declared(snake(match[1]), "prisma", file=path, line=text.count("\n", 0, match.start(1)) + 1)
            _declare(model, match[2], known)
            yield model


def _model(m: Machine, name: str) -> Model:
    """Of several schemas, the nearest to the code that asks."""

    def compute() -> dict[str, list[Declared]]:
        m.frame.reads.add((READ, "", ""))
        found: dict[str, list[Declared]] = {}
        for each in declarations(world.of(m).modules.sources):
            found.setdefault(each.table, []).append(each)
        return found

    if len(own := m.derived(READ, compute).get(snake(name), [])) == 1:
        return own[0]
    here = m.frame.scope.module.path
    return max(own, key=lambda each: len(posixpath.commonpath([each.file, here])), default=None) or tables.by_name(
        m, name
    )


def _related(m: Machine, model: Model, name: str) -> Model | None:
    column = model.columns.get(snake(name))
    return _model(m, plain(column.related)) if column and column.related else None


def _relations(m: Machine, model: Model, options: Term) -> Iterator[tuple[str, Model, Term]]:
    for name, given in (terms.named(option(options, "include")) | terms.named(option(options, "select"))).items():
        if plain(given, True) and (related := _related(m, model, name)):
            yield snake(name), related, given


def _omitted_by(m: Machine, client: Term) -> Omitted:
    """What the client was made with, or what a subclass passed up."""
    while client.kind == "attr":
        client = client.parts[0]
    given = terms.items(m.field(client, classes.PASSED_UP)) or libraries.made_with(client).arguments
    return {snake(table): each for table, each in terms.named(option((*given, NONE)[0], "omit")).items()}


def _omitted(own: Term, usual: Term) -> dict[str, Formula]:
    """Where a query says nothing of a column, its client does."""
    found = {snake(name): conditions.truth(each) for name, each in terms.named(usual).items()}
    for name in dict.fromkeys(name for each in terms.present(own) for name in terms.named(each)):
        stated = option(own, name, terms.boolean(found.get(snake(name), FALSE)))
        found[snake(name)] = conditions.truth(stated)
    return found


def _shown(m: Machine, model: Model, options: Term, usual: Omitted, path: columns.Path = ()) -> list[Term]:
    """The columns that a query gives, with those of the rows that it includes."""
    chosen = {snake(name): conditions.truth(each) for name, each in terms.named(option(options, "select")).items()}
    held = {name: holds for name, holds in chosen.items() if holds} or dict.fromkeys(model.columns, TRUE)
    for name, each in _omitted(option(options, "omit"), NONE if chosen else usual.get(model.table, NONE)).items():
        held[name] = logic.without(held.get(name, FALSE), each)
    own = [name for name in held if held[name] and not getattr(model.columns.get(name), "related", None)]
    inner = _relations(m, model, options) if len(path) < _MAX_DEPTH else ()
    included = [each for name, related, given in inner for each in _shown(m, related, given, usual, (*path, name))]
    listed = zip(own, columns.of(model, own, path), strict=True)
    return [*(terms.choose(held[name], column, ABSENT) for name, column in listed), *included]


def _query(m: Machine, model: Model, options: Term, usual: Omitted) -> Query:
    is_shaped = model.table in usual or any(option(options, each) is not NONE for each in ("select", "include", "omit"))
    shown = terms.listing(dict.fromkeys(_shown(m, model, options, usual)) if is_shaped else ())
    return Query(model, columns=shown).matching(option(options, "where"), is_loose=True)


def _include(m: Machine, row: Term, options: Term, usual: Omitted) -> None:
    """A relation that is filtered by the caller says what the caller is to this row."""
    for name, related, given in _relations(m, model := row.parts[0], options):
        if model.columns[name].is_many and logic.marked[(query := _query(m, related, given, usual)).formula]:
            key = conditions.attribute(terms.row(related), f"{model.table}_id")
            found = queries.run(
                m, query.where(conditions.equal(key, conditions.attribute(row, "id")))._replace(gives=ONE)
            )
            m.set_field(row, name, terms.listing([terms.choose(conditions.truth(found), found, ABSENT)]))


def _read_along(m: Machine, model: Model, options: Term, depth: int = 0) -> None:
    """The rows that are included or counted may have a scope of their own."""
    counts = (option(option(options, each), "_count") for each in ("include", "select"))
    for op, listed in (("include", options), *(("count", each) for each in counts)):
        for name, related, given in _relations(m, model, listed):
            if model.columns[name].is_many:
                formula = filters.formula(option(given, "where"), terms.row(related), True)
                rows.read(m, terms.query(related, formula), op)
            _read_along(m, related, given, depth + 1) if depth < _MAX_DEPTH else None


def _nested(m: Machine, model: Model, data: Term) -> None:
    for name, given in ((name, one) for name, each in terms.named(data).items() for one in terms.present(each)):
        for verb, inner in terms.named(given).items() if (related := _related(m, model, name)) else ():
            if related and verb in _NESTED:
                values = option(inner, "data", option(inner, "create", inner))
                target = terms.new_row(related, {}) if _NESTED[verb] == "insert" else terms.query(related)
                rows.write(m, _NESTED[verb], target, filters.values(related, values) if verb[0] != "d" else {})


def _operation(m: Machine, model: Model, name: str, options: Term, usual: Omitted) -> Term:
    query, (op, gives) = _query(m, model, options, usual), _OPERATIONS[name]
    if name in _BY_KEY:  # which throws if all of its key is undefined
        keys = terms.named(option(options, "where")).values()
        there = (conditions.over(each, lambda one: int(one not in (NONE, terms.NOTHING, ABSENT))) for each in keys)
        query = query.where(reduce(logic.either, there, int(not keys)))
    data = option(options, "data", option(options, "update"))
    _nested(m, model, data)
    if name == "upsert":
        made = queries.run(m, query._replace(op="insert", gives=ONE, values=option(options, "create")))
        found = queries.run(m, query._replace(op=op, gives=gives, values=data))
        return terms.choose(conditions.truth(found), found, made)
    found = queries.run(m, query._replace(op=op, gives=gives, values=data))
    _read_along(m, model, options)
    for row in (each for each in terms.present(found) if each.kind == "row"):
        _include(m, row, options, usual)
    return found


@hook("@prisma/client", ANY)
def _client(m: Machine, call: Call) -> Term | None:
    owner = call.receiver
    if call.name in _OPERATIONS and owner.kind in ("attr", "library"):
        model, usual = _model(m, _name(owner)), _omitted_by(m, owner)
        return m.over(call.get(0), lambda options: _operation(m, model, call.name, options, usual))
    if call.name == "$transaction":
        first = call.get(0)
        if is_function(first):
            return queries.in_transaction(m, lambda: calls.call(m, first, [owner], {}))
        return first
    if re.fullmatch(r"\$(?:query|execute)Raw(?:Unsafe)?", call.name):
        return queries.raw(m, call.get(0), terms.listing(call.arguments[1:]))
    return call.get(0) if call.name == "sql" else owner if call.name == "$extends" else None


def _lookalike(m: Machine, call: Call) -> Term | None:
    """As `nestjs-prisma`, or a workspace's package, hands the client on."""
    if call.callee.kind == "library":
        call = call._replace(receiver=libraries.library(call.origin.rpartition(".")[0]))
    root = terms.root(call.receiver)
    if root.kind != "library" and not (root.kind == "op" and root.parts[0] == "missing"):
        return None
    if call.name == "$transaction":
        return _client(m, call)
    is_shaped = call.name == "findMany" or not terms.named(call.get(0)).keys().isdisjoint(("where", "data"))
    if call.name not in _OPERATIONS or not is_shaped or call.receiver.kind not in ("attr", "library"):
        return None
    return _client(m, call) if _model(m, _name(call.receiver)).columns else None


def _name(handle: Term) -> str:
    return str(handle.parts[-1]).rpartition(".")[2]


LOOKALIKES.append(_lookalike)


@world.reader("count")
def _count(m: Machine, owner: Term, name: str) -> Term:
    """How many rows a statement changed, under whichever name a library gives it."""
    return owner.parts[0]  # type: ignore[no-any-return]
