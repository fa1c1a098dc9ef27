"""The tables that the migrations of Knex, Sequelize, TypeORM, Kysely and MikroORM leave."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from sparda import sql
from sparda.facts import Invariant, Table
from sparda.node import classes, world
from sparda.node.catalog import is_function, methods, option, snake
from sparda.node.stores import steps
from sparda.node.stores.steps import names, text
from sparda.resolver import calls, libraries, objects, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NO, NONE, UNKNOWN, YES, Term, plain
from sparda.schema import Schema
from sparda.sources import Sources

_FOLDER = re.compile(r"(?:^|/)migrat\w*/")
_MARKER = re.compile(
    rb"(\.(?:schema|sequelize)\b|\.(?:raw|query|addSql|execute)\(|\.(?:add|remove|change|rename|create|drop)[A-Z]\w+\()"
)
_TYPES = re.compile(
    "(?i)(?:big|tiny|small|medium)?int(?:eger)?|(?:big)?increments|string|(?:medium|long)?text|float|double|decimal"
    "|boolean|date|datetime|time|timestamp|binary|enum?|jsonb?|uuid|specificType|geometry|geography|point"
)
_SUFFIXES = {"unique": "uk", "primary_key": "pk", "foreign_key": "fk", "check": "ck"}  # of Sequelize's usual names
_STATEMENTS = ("createTable", "alterTable", "createIndex", "dropIndex")
Chain = dict[str, Call]  # such as `table.text("a").notNullable()`, by the name of each call


def folders(sources: Sources, paths: Iterable[str]) -> list[list[str]]:
    found: dict[str, list[str]] = {}
    for path in (each for each in paths if _FOLDER.search(each) and sources.found(each, _MARKER)):
        found.setdefault(posixpath.dirname(path), []).append(path)
    return [sorted(each) for each in found.values()]


class _Replay:
    def __init__(self) -> None:
        self.schema = Schema("migration")
        self.chains: list[Chain] = []
        self.statements: list[list[Call]] = []  # Kysely's, until they are executed
        self.is_typeorm = False

    def handle(self, role: str, at: int = 0) -> Term:
        return terms.make("migrator", self, role, at)

    def altered(self, m: Machine, table: str, build: Term) -> None:
        """Knex's. A column's calls can come in any order, so they count once all are made."""
        start, builder = len(self.chains), self.handle("table")
        calls.call(m, build, [builder], {"this": builder})
        for chain in self.chains[start:]:
            self._chain(table, chain)

    def column_calls(self, m: Machine, build: Term) -> Chain:
        self.chains.append(chain := dict[str, Call]())
        if is_function(build):
            calls.call(m, build, [self.handle("column", len(self.chains) - 1)], {})
        return chain

    def _chain(self, table: str, chain: Chain) -> None:
        schema, first = self.schema, next(iter(chain.values()))
        name, fields = first.name, names(first.get(0))

        def called(kind: str, stated: Term) -> str:
            stated = option(stated, "indexName", option(stated, "constraintName", stated))
            usual = f"{table}_pkey" if kind == "primary" else "_".join((table, *fields, kind))
            return text(stated) if stated.kind == "const" and stated is not NONE else usual

        is_column = bool(_TYPES.fullmatch(name))
        if is_column:
            fields = fields or ["id"]
            self._column(table, fields[0], chain)
        if "unique" in chain:
            schema.add(table, steps.rule("unique", fields), called("unique", chain["unique"].get(int(not is_column))))
        if "primary" in chain or (name.lower().endswith("increments") and option(first.get(1), "primaryKey") is not NO):
            stated = chain["primary"].get(int(not is_column)) if "primary" in chain else NONE
            schema.add(table, steps.rule("primary_key", fields), called("primary", stated))
        if "references" in chain:
            target, on_delete, key = (
                chain[each].get(0) if each in chain else NONE for each in ("inTable", "onDelete", "withKeyName")
            )
            parent = text(target) or text(chain.get("on", chain["references"]).get(0)).partition(".")[0]
            stated = first.get(1) if name == "foreign" and key is NONE else key
            schema.add(table, steps.rule("foreign_key", fields, parent, on_delete), called("foreign", stated))
        if name == "check":
            schema.add(table, Invariant("check", (), sql.normal_check(fields[0])), text(first.get(2)))
        elif name in ("dropUnique", "dropForeign", "dropPrimary"):
            schema.drop_named(table, called(name[4:].lower(), first.get(int(name != "dropPrimary"))))
        elif name in ("setNullable", "dropNullable"):
            schema.set(table, steps.rule("not_null", fields), name == "dropNullable")
        elif name == "renameColumn":
            schema.rename_column(table, fields[0], text(first.get(1)))
        elif name == "dropIndex":
            schema.drop_index(called("index", first.get(1)))
        elif name in ("dropColumn", "dropColumns", "dropChecks"):
            for each in (one for given in first.arguments for one in names(given)):
                (schema.drop_named if name == "dropChecks" else schema.drop_column)(table, each)

    def _column(self, table: str, column: str, chain: Chain) -> None:
        """One that is altered loses a `notNullable` that isn't said again."""
        is_required = "notNullable" in chain or ("nullable" in chain and chain["nullable"].get(0) is NO)
        if "alter" not in chain:
            self.schema.add_column(table, column)
        elif option(chain["alter"].get(0), "alterNullable") is NO:
            return
        if is_required or "alter" in chain:
            self.schema.set(table, steps.rule("not_null", [column]), is_required)

    def _attribute(self, table: str, column: str, options: Term, is_new: bool) -> None:
        """Sequelize's. One that is changed loses an `allowNull: false` that isn't said again."""
        schema, is_required = self.schema, option(options, "allowNull") is NO
        if is_new:
            schema.add_column(table, column)
        if is_required or not is_new:
            schema.set(table, steps.rule("not_null", [column]), is_required)
        if plain(option(options, "unique"), True):
            schema.add(table, steps.rule("unique", [column]))
        if option(options, "primaryKey") is YES:
            schema.add(table, steps.rule("primary_key", [column]))
        if parent := text(option(option(options, "references"), "model")):
            schema.add(table, steps.rule("foreign_key", [column], parent, option(options, "onDelete")))

    def _constraint(self, table: str, call: Call) -> None:
        is_listed = call.get(1).kind == "list"
        options = call.get(1 + is_listed)
        fields = names(call.get(1) if is_listed else option(options, "fields"))
        kind = "unique" if option(options, "unique") is YES else text(option(options, "type")).replace(" ", "_")
        parent = text(option(option(options, "references"), "table"))
        if kind in _SUFFIXES:
            is_index = call.name == "addIndex"
            usual = _index_name(call, is_listed) if is_index else "_".join((table, *fields, *[parent] * bool(parent)))
            name = text(option(options, "name", option(options, "indexName")))
            rule = steps.rule(kind, fields, parent, option(options, "onDelete"))
            rule = rule._replace(detail=repr(option(options, "where"))) if kind == "check" else rule
            self.schema.add(table, rule, name or usual + f"_{_SUFFIXES[kind]}" * (not is_index))

    def asked(self, call: Call) -> None:
        """Of Sequelize's query interface. Knex's schema drops and renames tables by the same calls."""
        schema, name, table, second = self.schema, call.name, text(call.get(0)), text(call.get(1))
        if name == "createTable":
            for column, options in terms.named(call.get(1)).items():
                self._attribute(table, text(option(options, "field")) or column.lower(), options, True)
            for key, options in terms.named(option(call.get(2), "uniqueKeys")).items():
                schema.add(table, steps.rule("unique", names(option(options, "fields"))), key)
        elif name in ("addColumn", "changeColumn"):
            self._attribute(table, second, call.get(2), name == "addColumn")
        elif name in ("addConstraint", "addIndex"):
            self._constraint(table, call)
        elif name == "removeConstraint":
            schema.drop_named(table, second)
        elif name == "removeIndex":
            schema.drop_index(_index_name(call, True) if call.get(1).kind == "list" else second)
            schema.drop_where(table, ("unique",), tuple(names(call.get(1))))  # MySQL names a column's after it
        elif name == "removeColumn":
            schema.drop_column(table, second)
        elif name == "renameColumn":
            schema.rename_column(table, second, text(call.get(2)))
        elif name == "renameTable":
            schema.rename_table(table, second)
        elif name in ("dropTable", "dropTableIfExists"):
            schema.drop_table(table)


def _index_name(call: Call, is_listed: bool) -> str:
    given = [call.get(0), *terms.items(call.get(1) if is_listed else option(call.get(1), "fields"))]
    return "_".join(snake(libraries.text_of(each) or text(each)) for each in given)


@world.reader("migrator")
def _part(m: Machine, owner: Term, name: str) -> Term | None:
    replay: _Replay = owner.parts[0]
    if name in ("sequelize", "context", "queryInterface"):
        return owner
    return replay.handle("schema") if name == "schema" else None


@methods("migrator")
def _step(m: Machine, call: Call) -> Term:
    replay: _Replay = call.receiver.parts[0]
    (_, role, at), last = call.receiver.parts, (NONE, *call.arguments)[-1]
    replay.schema.line = m.frame.line
    if role == "table":
        replay.chains.append({call.name: call})
        return replay.handle("column", len(replay.chains) - 1)
    if role == "column":
        replay.chains[at][call.name] = call
    elif role == "statement":
        replay.statements[at].append(call)
        if call.name == "execute":
            steps.of_kysely(replay.schema, replay.statements[at], lambda build: replay.column_calls(m, build))
    elif role == "schema" and call.name in _STATEMENTS and len(call.arguments) == 1:
        replay.statements.append([call])
        return replay.handle("statement", len(replay.statements) - 1)
    elif call.name in ("raw", "query", "addSql", "execute") and call.arguments:
        sql.declare(replay.schema, libraries.text_of(call.get(0)) or "")
    elif call.name == "transaction" and is_function(last):
        calls.call(m, last, [call.receiver], {})
    elif call.name in ("createTable", "createTableIfNotExists", "alterTable", "table") and is_function(last):
        replay.altered(m, text(call.get(0)), last)
    elif not call.name or call.name.startswith(("has", "describe", "show", "select", "get")):
        return UNKNOWN
    elif replay.is_typeorm and steps.of_typeorm(replay.schema, call):
        return NONE
    elif role != "schema" or "Table" in call.name:
        replay.asked(call)
    return call.receiver


def _up(m: Machine, replay: _Replay, path: str) -> Term:
    """An export, or the method of an exported class. MikroORM's calls its own `addSql`."""
    modules = world.of(m).modules
    exported = modules.names(m, path)
    replay.is_typeorm = False
    if "up" in exported:
        return modules.export(m, path, "up")
    for each in (modules.export(m, path, name) for name in (*exported, "default")):
        if each.kind == "class" and objects.member(m, each.parts[0], "up"):
            replay.is_typeorm, made = True, classes.instance(m, each, [])
            for name in ("addSql", "execute"):
                m.set_field(made, name, objects.attribute(m, replay.handle("client"), name))
            return objects.attribute(m, made, "up")
    return option(modules.export(m, path, "default"), "up")


def tables(m: Machine, paths: list[str]) -> Iterator[Table]:
    """A folder's files are run in the order of their names."""

    def replayed() -> list[Table]:
        replay = _Replay()
        for path in paths:
            replay.schema.file = path
            if is_function(up := _up(m, replay, path)):
                given = [replay.handle("client"), libraries.library("sequelize")]
                m.derived((replay, path), lambda up=up, given=given: calls.call(m, up, given, {}))  # type: ignore[misc]
        return replay.schema.tables()

    yield from m.derived(("migrations", *paths), replayed)
