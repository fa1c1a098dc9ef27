"""Reads SQL: the statements that an app runs, and the files that declare its tables."""

import functools
import re
from typing import Any, NamedTuple

from sparda.facts import Invariant
from sparda.schema import Schema

_PLACEHOLDER = re.compile(r"'(?:[^']|'')*'|::|%\((\w+)\)s|%s|\?|:(\w+)|\$(\d+)")
_DIALECTS = ("postgres", "mysql", "sqlite")
_OPS = {"insert": "insert", "update": "update", "delete": "delete", "merge": "update", "truncatetable": "delete"}
_OPS |= dict.fromkeys(("drop", "alter", "create"), "alter")
LOOKS_LIKE = re.compile(r"\s*\(?\s*(select|insert|update|delete|with|replace|merge|truncate|drop|alter|create)\s", re.I)
# ("and" or "or", one, other), ("not", one), ("==" or "in", table, column, parameter), ("is", table, column, constant),
# ("true",) or ("?", text)
Filter = tuple[Any, ...]


class Statement(NamedTuple):
    op: str
    table: str
    where: Filter | None = None
    values: tuple[tuple[str, str], ...] = ()  # each written column, with its parameter's name or position
    selected: tuple[tuple[str, str], ...] = ()  # each column with its table; `*` is all of them
    computed: tuple[str, ...] = ()  # the other columns that an insert fills


def _parse(text: str) -> list[Any] | None:
    import logging

    import sqlglot

    logging.getLogger("sqlglot").setLevel(logging.CRITICAL)
    for dialect in _DIALECTS:
        try:
            return [tree for tree in sqlglot.parse(text, dialect) if tree]
        except (sqlglot.errors.SqlglotError, RecursionError):
            continue
    return None


def _parameter(node: Any) -> str | None:
    return node.name[3:] if node.key == "column" and node.name.startswith("p__") else None


def _constant(node: Any) -> bool | str | None:
    """A database with no booleans has 0 and 1 for them."""
    if node.key == "boolean":
        return bool(node.this)
    return (node.name if node.is_string else {"0": False, "1": True}.get(node.name)) if node.key == "literal" else None


def _source(select: Any) -> Any:
    return (found := select.args.get("from_") or select.args.get("from")) and found.this


def _rows(node: Any, tables: dict[str, str], own: str, named: dict[str, Any]) -> Filter:
    """All that holds of a statement's rows. `named` are the queries of its `WITH`."""
    if node.key == "union":
        return ("or", _inner(node.left, tables, own, named), _inner(node.right, tables, own, named))
    joins = [each for each in node.args.get("joins") or () if not each.side]
    tests = [(where := node.args.get("where")) and where.this, *(each.args.get("on") for each in joins)]
    found = [_filter(each, tables, own, named) for each in tests if each]
    for source in filter(None, (_source(node), *(each.this for each in joins))):
        if inner := source if source.key == "subquery" else named.get(name := source.name.lower()):
            rest = named if inner is source else {key: each for key, each in named.items() if key != name}
            found.append(_inner(inner, tables, own, rest))
    return functools.reduce(lambda one, other: ("and", one, other), found or [("true",)])


def _inner(query: Any, tables: dict[str, str], own: str, named: dict[str, Any]) -> Filter:
    source = _source(query := query.unnest())
    return _rows(query, tables, tables.get(source.alias_or_name.lower(), own) if source else own, named)


def _filter(node: Any, tables: dict[str, str], own: str, named: dict[str, Any]) -> Filter:
    def about(relation: str, column: Any, value: Any) -> Filter:
        return (relation, tables.get(column.table.lower(), own), column.name.lower(), value)

    node = node.unnest()
    if node.key in ("and", "or"):
        return (node.key, _filter(node.left, tables, own, named), _filter(node.right, tables, own, named))
    if node.key == "not":
        return ("not", _filter(node.this, tables, own, named))
    if node.key == "column" and _parameter(node) is None:
        return about("is", node, True)
    if node.key in ("eq", "neq", "is"):
        for column, other in ((node.left, node.right), (node.right, node.left)):
            if column.key != "column" or _parameter(column) is not None:
                continue
            if (name := _parameter(other.this.unnest() if other.key == "any" else other)) is not None:
                test = about("in" if other.key == "any" else "==", column, name)
            elif (value := _constant(other)) is not None:
                test = about("is", column, value)
            else:
                continue
            return ("not", test) if node.key == "neq" else test
        if node.key == "eq" and node.left == node.right:
            return ("true",)
    if inner := node.this if node.key == "exists" else node.key == "in" and node.args.get("query"):
        return ("and", ("?", "a subquery finds a row"), _inner(inner, tables, own, named))
    if node.key == "in" and node.this.key == "column":
        listed = node.expressions or [node.args.get("field")]
        if len(listed) == 1 and listed[0] and (name := _parameter(listed[0])) is not None:
            return about("in", node.this, name)
    return ("?", re.sub(r"p__\w+", "?", node.sql().lower()))


def asks_for_a_row(text: str) -> tuple[str, str] | None:
    """Of `SELECT EXISTS(…)`, the query inside and the name of the answer."""
    match = re.fullmatch(r"(?is)select\s+exists\s*\((.*)\)\s?(?:as )?[\"`]?(\w*)[\"`]?;?", text.strip())
    return (match[1], match[2] or "exists") if match else None


@functools.lru_cache(maxsize=4096)
def statements(text: str) -> tuple[Statement, ...] | None:
    """None if it doesn't parse."""
    from sqlglot import exp

    positions = iter(range(len(text)))

    def named(match: re.Match[str]) -> str:
        if match[0][0] == "'" or match[0] == "::":
            return match[0]
        return f"p__{match[1] or match[2] or (int(match[3]) - 1 if match[3] else next(positions))}"

    trees = _parse(_PLACEHOLDER.sub(named, text))
    if trees is None or any(tree.key == "command" for tree in trees):
        return None
    found = []
    for tree in trees:
        temporary = {each.alias.lower(): each.this for each in tree.find_all(exp.CTE)}
        real = [each for each in tree.find_all(exp.Table) if each.name and each.name.lower() not in temporary]
        tables = {each.alias_or_name.lower(): each.name.lower() for each in real}
        # The last gives the result, and that is the statement itself if it reads a table of its own.
        is_own = _source(tree) in real
        for node in [*temporary.values(), tree] if is_own else [tree, *temporary.values()]:
            if (table := next((each for each in node.find_all(exp.Table) if each in real), None)) is None:
                continue
            if node.key in _OPS and node.this and (target := node.this.find(exp.Table)):
                table = target
            own = (_source(tree) if node is tree and is_own and node.key == "select" else table).name.lower()
            pairs = [
                (each.left.name, each.right) for each in node.expressions if node.key == "update" and each.key == "eq"
            ]
            if node.key == "insert" and (row := node.find(exp.Tuple)):
                pairs = list(zip((each.name for each in node.this.expressions), row.expressions, strict=False))
            values = tuple((name.lower(), given) for name, value in pairs if (given := _parameter(value)) is not None)
            shown = [each.unalias() for each in node.expressions] if node.key == "select" else []
            selected = tuple(
                (
                    tables.get(each.text("table").lower(), own),
                    each.name.lower() if each.key in ("column", "star") else "(computed)",
                )
                for each in shown
            )
            computed = tuple(name.lower() for name, value in pairs if node.key == "insert" and not _parameter(value))
            op = _OPS.get(node.key, "select")
            found.append(Statement(op, own, _rows(node, tables, own, temporary), values, selected, computed))
    return tuple(found)


def normal_check(text: str) -> str:
    return re.sub(r"[\s()\"`]+", "", text).lower()


def _invariants(node: Any, own: tuple[str, ...]) -> list[Invariant]:
    from sqlglot import exp

    key = node.key.removesuffix("columnconstraint")
    if key in ("primarykey", "unique", "foreignkey"):
        listed = node.expressions or (node.this.expressions if node.this else ())
        own = tuple(name.name.lower() for each in listed if (name := each.find(exp.Identifier))) or own
    if key in ("foreignkey", "reference"):
        target = node.find(exp.Table)
        return (
            [Invariant("foreign_key", own, target.name.lower(), "delete cascade" in node.sql().lower())]
            if target
            else []
        )
    if key == "check":
        return [Invariant("check", (), normal_check(node.this.sql()))]
    kinds = {"primarykey": "primary_key", "unique": "unique", "notnull": "not_null", "default": "default"}
    return [Invariant(kinds[key], own)] if key in kinds and not node.args.get("allow_null") else []


def _declare(schema: Schema, table: str, node: Any) -> None:
    if node.key == "columndef":
        schema.add_column(table, node.name.lower())
        for each in node.args.get("constraints") or ():
            for invariant in _invariants(each.args.get("kind") or each, (node.name.lower(),)):
                schema.add(table, invariant, each.name)
    elif node.key in ("constraint", "addconstraint"):
        for each in node.expressions:
            for invariant in _invariants(each, ()):
                schema.add(table, invariant, node.name)
            if each.key == "constraint":
                _declare(schema, table, each)
    elif node.key == "drop":
        for each in node.args.get("tables") or [node.this]:
            drop = schema.drop_column if node.args.get("kind") == "COLUMN" else schema.drop_named
            drop(table, each.name.lower())
    elif node.key == "altercolumn" and (allows := node.args.get("allow_null")) is not None:
        schema.set(table, Invariant("not_null", (node.name.lower(),)), not allows)
    elif node.key == "alterrename":
        schema.rename_table(table, node.this.name.lower())
    elif node.key == "renamecolumn":
        schema.rename_column(table, node.name.lower() or node.this.name.lower(), node.args["to"].name.lower())
    else:
        for invariant in _invariants(node, ()):
            schema.add(table, invariant)


_DECLARES = re.compile(
    r"^\s*(create\s+(?:\w+\s+)?table|create\s+unique\s+index|alter\s+table|drop\s+(?:table|index))\b", re.I
)
_PIECES = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)|'[^']*'|\$\$.*?(?:\$\$|\Z)|;|[^-/'$;]+|.", re.S)


def upwards(text: str) -> str:
    """Without the part that undoes a migration, as dbmate, goose and sql-migrate mark it."""
    return re.split(r"--\s*(?:\+goose|\+migrate|migrate:)\s*down\b", text, maxsplit=1, flags=re.I)[0]


def declare(schema: Schema, text: str) -> list[int]:
    """Applies the statements that declare tables. Gives the lines of those that couldn't be read."""
    unread: list[int] = []
    pieces: list[str] = []
    line = start = 1
    for piece in (*_PIECES.findall(text), ";"):
        if piece == ";":
            statement, pieces = "".join(pieces), []
            if _DECLARES.match(statement):
                schema.line = start if schema.file.lower().endswith(".sql") else schema.line
                trees = _parse(statement)
                if trees and trees[0].key != "command":
                    _apply(schema, trees[0])
                elif not re.search(r"\b(owner\s+to|row\s+level|add\s+generated|replica\s+identity)\b", statement, re.I):
                    unread.append(start)
        elif not piece.startswith(("--", "/*")) and (pieces or piece.strip()):
            start = start if pieces else line + piece[: len(piece) - len(piece.lstrip())].count("\n")
            pieces.append(piece)
        line += piece.count("\n")
    return unread


def _apply(schema: Schema, tree: Any) -> None:
    from sqlglot import exp

    if not (table := tree.find(exp.Table)):
        return
    name, is_index = table.name.lower(), tree.args.get("kind") == "INDEX"
    if tree.key == "drop":
        schema.drop_index(name) if is_index else schema.drop_table(name)
    elif is_index:
        columns = tuple(each.name.lower() for part in tree.find_all(exp.Ordered) for each in part.find_all(exp.Column))
        schema.add(name, Invariant("unique", columns), tree.this.name)
    else:
        for node in tree.this.expressions if tree.key == "create" else tree.args.get("actions") or ():
            _declare(schema, name, node)
