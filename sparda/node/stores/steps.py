"""The steps of TypeORM's and Kysely's migrations that aren't written as SQL."""

import re
from collections.abc import Callable, Iterator

from sparda import sql
from sparda.facts import Invariant
from sparda.node.catalog import option
from sparda.resolver import libraries, terms
from sparda.resolver.machine import Call
from sparda.resolver.terms import NONE, YES, Term
from sparda.schema import Schema

_OF_A_TABLE = {
    "uniques": "UniqueConstraint",
    "checks": "CheckConstraint",
    "foreignKeys": "ForeignKey",
    "indices": "Index",
}
_OF_TYPEORM = re.compile(r"(create|add|drop)(UniqueConstraint|CheckConstraint|ForeignKey|Ind(?:ex|ices)|Column)s?")
Chain = Callable[[Term], dict[str, Call]]  # the calls that a callback makes on a column


def _options(given: Term) -> Term:
    return libraries.made_with(given).get(0) if given.kind == "object" else given


def text(given: Term) -> str:
    """In lower case, as SQL's names are read."""
    given = _options(given)
    name = option(given, "tableName", option(given, "name", option(given, "attribute", given)))
    return "" if name is NONE else (libraries.text_of(name) or repr(name)).lower()


def names(given: Term) -> list[str]:
    return [text(each) for each in terms.items(given) or [given] if each is not NONE]


def rule(kind: str, fields: list[str], detail: str = "", on_delete: Term = NONE) -> Invariant:
    return Invariant(kind, tuple(sorted(fields)), detail, text(on_delete) == "cascade")


def _check(given: Term) -> Invariant:
    pieces = given.parts[1:] if given.kind == "list" else [given]
    return Invariant("check", (), sql.normal_check("".join(map(text, pieces))))


def _column(schema: Schema, table: str, options: Term) -> None:
    """TypeORM's, which is required unless it says otherwise."""
    schema.add_column(table, name := text(options))
    schema.set(table, rule("not_null", [name]), option(options, "isNullable") is not YES)
    if option(options, "isPrimary") is YES:
        schema.add(table, rule("primary_key", [name]))
    if option(options, "isUnique") is YES:
        schema.add(table, rule("unique", [name]))


def _created(schema: Schema, table: str, kind: str, options: Term) -> None:
    fields, name = names(option(options, "columnNames")), text(option(options, "name"))
    if kind == "Column":
        _column(schema, table, options)
    elif kind == "CheckConstraint":
        schema.add(table, _check(option(options, "expression")), name)
    elif kind == "ForeignKey":
        parent = text(option(options, "referencedTableName"))
        schema.add(table, rule("foreign_key", fields, parent, option(options, "onDelete")), name)
    elif kind == "UniqueConstraint" or option(options, "isUnique") is YES:
        schema.add(table, rule("unique", fields), name)


def _dropped(schema: Schema, table: str, kind: str, given: Term) -> None:
    fields = names(option(given, "columnNames"))
    if kind == "Column":
        schema.drop_column(table, text(given))
    elif fields and option(given, "name") is NONE:
        schema.drop_where(table, ("foreign_key" if kind == "ForeignKey" else "unique",), tuple(sorted(fields)))
    elif kind.startswith("Ind"):
        schema.drop_index(text(given))
    else:
        schema.drop_named(table, text(given) if given.kind in ("const", "dict") else f"a {kind} that is looked up")


def _each(given: Term) -> Iterator[Term]:
    return (_options(each) for each in terms.items(given) or [given] if each not in (NONE, terms.EMPTY))


def of_typeorm(schema: Schema, call: Call) -> bool:
    """Whether it is one of the query runner's that Sequelize has no like of."""
    first, table = _options(call.get(0)), text(call.get(0))
    if call.name == "createTable":
        for key, kind in {"columns": "Column", **_OF_A_TABLE}.items():
            for each in _each(option(first, key)):
                _created(schema, table, kind, each)
    elif call.name == "changeColumn":
        old, new = text(call.get(1)), _options(call.get(2))
        schema.rename_column(table, old, text(new))
        schema.drop_where(table, ("unique",), (text(new),))
        _column(schema, table, new)
    elif call.name == "dropPrimaryKey":
        schema.drop_named(table, "its primary key")
    elif match := _OF_TYPEORM.fullmatch(call.name):
        for each in _each(call.get(1)):
            (_dropped if match[1] == "drop" else _created)(schema, table, match[2], each)
    else:
        return False
    return True


def _kysely_column(schema: Schema, table: str, column: str, chain: dict[str, Call]) -> None:
    for kind, name in (("not_null", "notNull"), ("not_null", "setNotNull"), ("unique", "unique")):
        if name in chain:
            schema.add(table, rule(kind, [column]))
    if "dropNotNull" in chain:
        schema.set(table, rule("not_null", [column]), False)
    if "primaryKey" in chain:
        schema.add(table, rule("primary_key", [column]), f"{table}_pkey")
    if "check" in chain:
        schema.add(table, _check(chain["check"].get(0)), f"{table}_{column}_check")
    if "references" in chain:
        parent = text(chain["references"].get(0)).split(".")[-2:][0]
        schema.add(
            table, rule("foreign_key", [column], parent, chain["onDelete"].get(0) if "onDelete" in chain else NONE)
        )


def of_kysely(schema: Schema, made: list[Call], chain: Chain) -> None:
    """One statement, such as `alterTable("a").dropConstraint("b")`."""
    table, by_name = text(made[0].get(0)), {each.name: each for each in made}
    if made[0].name == "createIndex" and {"unique", "on"} <= by_name.keys():
        fields = [one for each in made if each.name in ("column", "columns") for one in names(each.get(0))]
        schema.add(text(by_name["on"].get(0)), rule("unique", fields), table)
    for call in made:
        name, first = call.name, text(call.get(0))
        if name in ("addColumn", "modifyColumn", "alterColumn"):
            schema.add_column(table, first)
            if name == "modifyColumn":
                schema.set(table, rule("not_null", [first]), False)
            _kysely_column(schema, table, first, chain(call.arguments[-1]))
        elif name in ("addUniqueConstraint", "addPrimaryKeyConstraint"):
            schema.add(table, rule("unique" if "Unique" in name else "primary_key", names(call.get(1))), first)
        elif name == "addCheckConstraint":
            schema.add(table, _check(call.get(1)), first)
        elif name == "addForeignKeyConstraint":
            on_delete = (by_name | chain(call.get(4))).get("onDelete")
            own = rule("foreign_key", names(call.get(1)), text(call.get(2)), on_delete.get(0) if on_delete else NONE)
            schema.add(table, own, first)
        elif name == "renameColumn":
            schema.rename_column(table, first, text(call.get(1)))
        elif name in ("dropConstraint", "dropColumn", "renameTo"):
            acts = {"dropConstraint": schema.drop_named, "dropColumn": schema.drop_column}
            acts.get(name, schema.rename_table)(table, first)
        elif name == "dropIndex":
            schema.drop_index(first)
