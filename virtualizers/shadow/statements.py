"""SQL with its parameters filled in, as nested tuples: two expressions that say the same are equal.

An expression is ("col", source, name), ("val", Value), ("star", source), ("query", Select), or an operator's name
followed by its operands.
"""

import functools
import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import sqlglot
from sqlglot import exp

Expr = tuple[Any, ...]
_MAX_LENGTH = 100_000
_PLACEHOLDER = re.compile(
    r"""'(?:[^']|'')*'|"[^"]*"|`[^`]*`|::|%%|(?P<next>%s|\?(?!\d))|[$?](?P<number>\d+)|%\((?P<key>[^)]+)\)s|:(?P<name>[^\W\d]\w*)"""
)
_SELECT_PARTS = {
    "expressions",
    "from_",
    "from",
    "joins",
    "where",
    "group",
    "having",
    "order",
    "limit",
    "offset",
    "distinct",
    "locks",
}
logging.getLogger("sqlglot").disabled = True


class Unsettled(Exception):
    """What was seen doesn't decide this. The message says what is missing."""


class Value:
    def __init__(self, value: Any) -> None:
        self.value, self._text = value, repr(value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Value) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)


class Source(NamedTuple):
    alias: str
    table: "str | Select"
    is_optional: bool = False  # joined with LEFT JOIN
    on: tuple[Expr, ...] = ()


class Select(NamedTuple):
    outputs: tuple[tuple[str, Expr], ...]
    sources: tuple[Source, ...]
    where: tuple[Expr, ...]  # all must hold
    group: tuple[Expr, ...] = ()
    having: tuple[Expr, ...] = ()
    order: tuple[tuple[Expr, bool], ...] = ()  # with whether it descends
    limit: int | None = None
    offset: int = 0
    is_distinct: bool = False


class Change(NamedTuple):
    op: str
    table: str
    rows: tuple[dict[str, Expr], ...]  # an insert's rows, or an update's one set of assignments
    where: tuple[Expr, ...]
    outputs: tuple[tuple[str, Expr], ...]


def val(value: Any) -> Expr:
    return ("val", Value(value))


def parts(expr: Any) -> Iterator[Expr]:
    """An expression and all within it, but not within its subqueries."""
    yield expr
    for part in expr[1:] if expr[0] not in ("col", "val", "star", "query") else ():
        if type(part) is tuple:
            yield from parts(part)


def columns(*exprs: Expr) -> set[Expr]:
    return {part for expr in exprs for part in parts(expr) if part[0] == "col"}


def replaced(expr: Expr, known: dict[Expr, Expr]) -> Expr:
    if expr in known or expr[0] in ("col", "val", "star", "query"):
        return known.get(expr, expr)
    return _ordered((expr[0], *(replaced(part, known) if type(part) is tuple else part for part in expr[1:])))


def _ordered(expr: Expr) -> Expr:
    return ("eq", expr[2], expr[1]) if expr[0] == "eq" and expr[1][0] == "val" and expr[2][0] != "val" else expr


@functools.lru_cache(maxsize=1024)
def _parsed(sql: str, has_parameters: bool) -> tuple[Any, list[int | str]]:
    keys: list[int | str] = []
    position = itertools.count()

    def name(match: re.Match[str]) -> str:
        if not match.lastgroup or not has_parameters:
            return "%" if match[0] == "%%" else match[0]
        number = match["number"]
        keys.append(next(position) if match["next"] else int(number) - 1 if number else match["key"] or match["name"])
        return f" _parameter{len(keys) - 1} "

    if len(sql) > _MAX_LENGTH:
        raise Unsettled("the statement is too long to follow")
    text = _PLACEHOLDER.sub(name, sql)
    for dialect in ("mysql",) if "`" in sql else ("postgres", "sqlite"):
        try:
            (tree,) = filter(None, sqlglot.parse(text, dialect))
            return tree, keys
        except (sqlglot.errors.SqlglotError, RecursionError, ValueError):
            continue
    raise Unsettled("the statement doesn't parse")


class _Reader:
    def __init__(self, values: list[Any]) -> None:
        self._values = values
        self._scopes: list[dict[str, str]] = []  # for each query from the outermost in: its aliases, and our names

    def _column(self, node: Any) -> Expr:
        name, table = node.name.lower(), node.table.lower()
        if not table and (match := re.fullmatch(r"_parameter(\d+)", name)):
            return val(self._values[int(match[1])])
        own = list(self._scopes[-1].values()) if self._scopes else []
        found = next((scope[table] for scope in reversed(self._scopes) if table in scope), table)
        source = found or (own[0] if len(own) == 1 else "")
        return ("star", source) if name == "*" else ("col", source, name)

    def expr(self, node: Any) -> Expr:
        match node:
            case exp.Paren() | exp.Alias():
                return self.expr(node.this)
            case exp.Column():
                return self._column(node)
            case exp.Star():
                return ("star", "")
            case exp.Literal() | exp.Boolean():
                return val(node.to_py())
            case exp.Null():
                return val(None)
            case exp.Subquery() | exp.Select():
                return ("query", self.select(node.unnest()))
            case exp.Cast():
                inner = self.expr(node.this)
                # Drivers cast a parameter to the type that it has.
                is_bound = inner[0] == "val" and not isinstance(node.this, exp.Literal)
                return inner if is_bound else ("cast", inner, node.to.sql())
            case exp.In() if not node.args.get("unnest") and not node.args.get("field"):
                return ("in", self.expr(node.this), *map(self.expr, node.expressions or [node.args["query"]]))
        # Flags count too: an operator that isn't understood must still differ from another.
        flags = sorted((key, str(value)) for key, value in node.args.items() if value and type(value) in (bool, str))
        flags = [each for each in flags if each[0] not in ("big_int", "typed", "safe")]
        return _ordered((node.key + "".join(f" {each}" for each in flags), *map(self.expr, node.iter_expressions())))

    def _all(self, clause: Any) -> tuple[Expr, ...]:
        node = clause.this if isinstance(clause, exp.Where | exp.Having) else clause
        if node is None:
            return ()
        node = node.unnest() if isinstance(node, exp.Paren) else node
        return (*self._all(node.this), *self._all(node.expression)) if isinstance(node, exp.And) else (self.expr(node),)

    def _number(self, clause: Any) -> int | None:
        found = self.expr(clause.expression) if clause and clause.expression else val(None)
        if clause and (found[0] != "val" or type(found[1].value) is not int or found[1].value < 0):
            raise Unsettled("its limit or offset is no whole number from 0 up")
        return found[1].value  # type: ignore[no-any-return]

    def _outputs(self, nodes: list[Any]) -> tuple[tuple[str, Expr], ...]:
        return tuple((node.output_name or node.sql(), self.expr(node)) for node in nodes)

    def select(self, node: Any) -> Select:
        given = {key for key, value in node.args.items() if value}
        if (
            not isinstance(node, exp.Select)
            or given - _SELECT_PARTS
            or (node.args.get("distinct") or node).args.get("on")
        ):
            raise Unsettled("the shadow doesn't run this form of query")
        first, joins = node.args.get("from_") or node.args.get("from"), node.args.get("joins") or []
        named = [each.this for each in (first, *joins) if each]
        if any(each.side not in ("", "LEFT") or each.args.get("using") or each.method for each in joins):
            raise Unsettled("the shadow doesn't run this form of join")
        tables = [each.name.lower() if isinstance(each, exp.Table) else self.select(each.unnest()) for each in named]
        counts = Counter([*tables, *(name for scope in self._scopes for name in scope.values())])
        aliases = [each.alias_or_name.lower() for each in named]
        ours = [
            table if isinstance(table, str) and counts[table] == 1 else alias
            for table, alias in zip(tables, aliases, strict=True)
        ]
        self._scopes.append(dict(zip(aliases, ours, strict=True)))
        joined = [(False, ()), *((each.side == "LEFT", self._all(each.args.get("on"))) for each in joins)]
        outputs = self._outputs(node.expressions)
        labels = {name.lower(): expr for name, expr in outputs}

        def term(each: Any) -> Expr:
            if isinstance(each, exp.Literal) and each.is_int and 0 < int(each.this) <= len(outputs):
                return outputs[int(each.this) - 1][1]
            is_label = isinstance(each, exp.Column) and not each.table and each.name.lower() in labels
            return labels[each.name.lower()] if is_label else self.expr(each)

        group, order = (node.args[key].expressions if key in given else list[Any]() for key in ("group", "order"))
        found = Select(
            outputs,
            tuple(Source(alias, table, *how) for alias, table, how in zip(ours, tables, joined, strict=False)),
            self._all(node.args.get("where")),
            tuple(map(term, group)),
            self._all(node.args.get("having")),
            tuple((term(each.this), bool(each.args.get("desc"))) for each in order),
            self._number(node.args.get("limit")),
            self._number(node.args.get("offset")) or 0,
            "distinct" in given,
        )
        self._scopes.pop()
        return found

    def _inserted(self, node: Any) -> tuple[dict[str, Expr], ...]:
        names, given = [each.name.lower() for each in node.this.expressions], node.expression
        listed = given and given.find(exp.Values)
        # SQLAlchemy writes several rows as SELECT ... FROM (VALUES ...), with a counter as their last column.
        is_plain = listed is given or (listed and "sen_counter" in listed.alias_column_names)
        if not is_plain or (given and not names):
            raise Unsettled("the shadow doesn't run this form of insert")
        rows = listed.expressions if listed else [exp.Tuple()]
        return tuple(dict(zip(names, map(self.expr, row.expressions), strict=False)) for row in rows)

    def change(self, node: Any) -> Change:
        target = node.this.this if isinstance(node.this, exp.Schema) else node.this
        given = {key for key, value in node.args.items() if value}
        if given - {"this", "expression", "expressions", "where", "returning", "default"}:
            raise Unsettled(f"the shadow doesn't run this form of {node.key}")
        table = target.name.lower()
        self._scopes.append({target.alias_or_name.lower(): table})
        assigned = {each.this.name.lower(): self.expr(each.expression) for each in node.expressions}
        returning = node.args["returning"].expressions if "returning" in given else []
        rows = self._inserted(node) if isinstance(node, exp.Insert) else (assigned,)
        return Change(node.key, table, rows, self._all(node.args.get("where")), self._outputs(returning))


def read(sql: str, parameters: Any) -> Select | Change:
    tree, keys = _parsed(sql, bool(parameters))
    try:
        reader = _Reader([parameters[key] for key in keys])
        return reader.change(tree) if isinstance(tree, exp.Insert | exp.Update | exp.Delete) else reader.select(tree)
    except (AttributeError, LookupError, RecursionError, TypeError):
        raise Unsettled("the shadow doesn't run this form of statement") from None


def read_all(call: str, ask: dict[str, Any]) -> list[Select | Change]:
    return [read(ask["sql"], each) for each in (ask["parameters"] if call == "executemany" else [ask["parameters"]])]
