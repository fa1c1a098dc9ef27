"""SQL with its parameters filled in, as nested tuples: two expressions that say the same are equal.

An expression is ("col", source, name), ("val", Value), ("star", source), ("query", Select), or an operator's name
followed by its operands. A source has its table's name, with `#` and a number after it where that isn't enough.
"""

import functools
import itertools
import logging
import re
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import sqlglot
from sqlglot import exp

from timeless.flights.values import Instance

Expr = tuple[Any, ...]
AGGREGATES = ("count", "sum", "avg", "min", "max")
_MAX_LENGTH = 100_000
_PLACEHOLDER = re.compile(
    r"""(?s)'(?:[^']|'')*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/|::|%%|(?i:\bnulls\s+(?P<nulls>first|last)\b)"""
    r"|(?P<next>%s|\?(?!\d))|[$?](?P<number>\d+)|%\((?P<key>[^)]+)\)s|:(?P<name>[^\W\d]\w*)"
)
_SELECT_PARTS = set("expressions from_ from joins where group having order limit offset distinct locks".split())
_CHANGE_PARTS = set("this expression expressions where returning default conflict alternative ignore".split())
_PREDICATES = set("eq neq lt lte gt gte is in between not and or exists val".split())
_VOLATILE = ("anonymous", "current", "localtime", "rand", "uuid")
_CASTS = {
    bool: "BOOL",
    int: r"\w*INT|DECIMAL",
    float: "DOUBLE|FLOAT|DECIMAL",
    str: r"(?!\w*INT|DECIMAL|DOUBLE|FLOAT|BOOL)",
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
    order: tuple[tuple[Expr, bool, str], ...] = ()  # with whether it descends, and where it says that NULL goes
    limit: int | None = None
    offset: int = 0
    is_distinct: bool = False

    @property
    def is_grouped(self) -> bool:
        terms = (part for _, expr in self.outputs for part in parts(expr))
        return bool(self.group or self.having) or any(part[0] in AGGREGATES for part in terms)


class Conflict(NamedTuple):
    key: tuple[str, ...]  # none for any key
    assigned: dict[str, Expr]  # none to leave the row as it is
    where: tuple[Expr, ...] = ()


class Change(NamedTuple):
    op: str
    table: str
    rows: tuple[dict[str, Expr], ...]  # an insert's rows, or an update's one set of assignments
    where: tuple[Expr, ...]
    outputs: tuple[tuple[str, Expr], ...]
    conflict: Conflict | None = None


def _plain(value: Any) -> Any:
    """A driver may wrap a parameter in a class of its own, and sends a text or a number that is an enum as it is."""
    if type(value) is not Instance:
        return value
    if value.form != "enum":
        return value.state
    module, _, path = value.type.partition(":")
    found: Any = sys.modules.get(module)
    for name in (*path.split("."), "_member_map_"):
        found = getattr(found, "__dict__", {}).get(name)
    member: Any = (found or {}).get(value.state)
    return member._value_ if isinstance(member, str | int) else value  # type: ignore[union-attr]


def val(value: Any) -> Expr:
    return ("val", Value(_plain(value)))


def parts(expr: Any) -> Iterator[Expr]:
    """An expression and all within it, but not within its subqueries."""
    yield expr
    for part in expr[1:] if expr[0] not in ("col", "val", "star", "query") else ():
        if type(part) is tuple:
            yield from parts(part)


def columns(*exprs: Expr) -> set[Expr]:
    return {part for expr in exprs for part in parts(expr) if part[0] == "col"}


def within(thing: Any) -> Iterator[Any]:
    """Every tuple in a statement or an expression, those of its subqueries too."""
    if isinstance(thing, tuple | dict):
        yield from [thing] * isinstance(thing, tuple)
        for part in thing.values() if isinstance(thing, dict) else thing:
            yield from within(part)


def is_volatile(thing: Any) -> bool:
    """Whether it may depend on the time, on chance, or on a function of the database's own."""
    names = (each[0] for each in within(thing) if type(each) is tuple and each and type(each[0]) is str)
    return any(name.startswith(_VOLATILE) for name in names)


@functools.lru_cache(maxsize=4096)
def all_columns(thing: Any) -> frozenset[Expr]:
    """With those of subqueries."""
    return frozenset(each for each in within(thing) if len(each) == 3 and each[0] == "col")


def named(statement: Select | Change) -> set[tuple[str, str]]:
    """The tables and columns that it needs. A column's table is empty where the statement doesn't say."""
    if isinstance(statement, Select):
        found = set(all_columns(statement))
    else:
        found = {each for each in within(statement) if len(each) == 3 and each[0] == "col" and each[1] != "excluded"}
        found |= {("col", statement.table, name) for row in statement.rows for name in row if name[0] != "#"}
    return {(source.partition("#")[0], name) for _, source, name in found if source[:1] != "#"}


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
        if match["nulls"]:  # the parser fills in one dialect's default, so the statement's own words become a term
            return f", _nulls_{match['nulls'].lower()}"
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


def _conjuncts(test: Expr) -> tuple[Expr, ...]:
    """Every way to say `!=` as one, so that a query which excludes more is seen to be narrower."""
    match test:
        case ("not", ("eq", one, other)):
            return (("neq", one, other),)
        case ("not", ("in", one, *others)) if others and all(each[0] == "val" for each in others):
            return tuple(("neq", one, each) for each in others)
        case ("not", ("or", *parts)) if all(each[0] in _PREDICATES for each in parts):
            return tuple(each for part in parts for each in _conjuncts(("not", part)))
    return (test,)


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
                is_bound = inner[0] == "val" and isinstance(node.this.unnest(), exp.Column | exp.Null)
                is_idle = is_bound and re.match(_CASTS.get(type(inner[1].value), ""), node.to.sql())
                return inner if is_idle else ("cast", inner, node.to.sql())
            case exp.Neg() if isinstance(node.this, exp.Literal) and node.this.is_number:
                return val(node.to_py())
            case exp.Is() if node.args.get("negate"):
                return ("not", ("is", self.expr(node.this), self.expr(node.expression)))
            case exp.In() if node.args.get("field"):
                return self._among(node.this, node.args["field"])
            case exp.EQ() if isinstance(node.expression, exp.Any):
                return self._among(node.this, node.expression.this)
            case exp.In() if not node.args.get("unnest"):
                items = [node.args["query"]] if node.args.get("query") else node.expressions
                return ("in", self.expr(node.this), *map(self.expr, items))
            case exp.Exists():
                select = self.select(node.this.unnest())
                if not (select.is_grouped or select.offset or select.limit == 0):
                    select = select._replace(outputs=(("", val(1)),), order=(), limit=1, is_distinct=False)
                return ("exists", ("query", select))
            case exp.Min() | exp.Max() if node.expressions:
                return (f"{node.key} of several", *map(self.expr, node.iter_expressions()))
            case exp.Filter() if node.this.key in AGGREGATES and not node.this.find(exp.Distinct):
                name, operand = self.expr(node.this)
                return (
                    name,
                    ("case", ("if", self.expr(node.expression.this), val(1) if operand[0] == "star" else operand)),
                )
            case exp.Window() | exp.Filter() | exp.AggFunc() if node.key not in AGGREGATES:
                raise Unsettled("the shadow doesn't compute this aggregate or window")
        # Flags count too: an operator that isn't understood must still differ from another.
        given = {key: value for key, value in node.args.items() if value and key not in ("big_int", "typed", "safe")}
        flags = sorted(
            f" {key}={value}" for key, value in given.items() if not isinstance(value, exp.Expression | list)
        )
        return _ordered((node.key + "".join(flags), *map(self.expr, node.iter_expressions())))

    def _among(self, node: Any, listed: Any) -> Expr:
        items = self.expr(listed)
        if items[0] == "val" and type(items[1].value) in (list, tuple):
            return ("in", self.expr(node), *map(val, items[1].value))
        return ("any", self.expr(node), items)

    def _all(self, clause: Any) -> tuple[Expr, ...]:
        node = clause.this if isinstance(clause, exp.Where | exp.Having) else clause
        if node is None:
            return ()
        node = node.unnest() if isinstance(node, exp.Paren) else node
        if isinstance(node, exp.And):
            return (*self._all(node.this), *self._all(node.expression))
        found = self.expr(node)
        return _conjuncts(found if found[0] in _PREDICATES else ("not", ("not", found)))  # it may hold without being 1

    def _number(self, clause: Any) -> int | None:
        found = self.expr(clause.expression) if clause and clause.expression else val(None)
        if found == val(-1) or (clause and str(clause.expression) == "ALL"):  # no limit
            return None
        if clause and (found[0] != "val" or type(found[1].value) is not int or found[1].value < 0):
            raise Unsettled("its limit or offset is no whole number from 0 up")
        return found[1].value  # type: ignore[no-any-return]

    def _outputs(self, nodes: list[Any]) -> tuple[tuple[str, Expr], ...]:
        if any(node.find(exp.Anonymous, exp.UDTF, exp.GenerateSeries) for node in nodes):
            raise Unsettled("it calls a function that may gather rows or make them")
        is_named = (isinstance(node, exp.Alias | exp.Column) for node in nodes)
        return tuple((node.output_name if next(is_named) else node.sql(), self.expr(node)) for node in nodes)

    def _table(self, node: Any) -> "str | Select":
        given = {key for key, value in node.args.items() if value}
        if given <= {"this", "db", "catalog", "alias"} and not node.alias_column_names:
            if isinstance(node, exp.Subquery):
                return self.select(node.this)
            if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
                return str(node.name.lower())
        raise Unsettled("the shadow doesn't read this form of table")

    def _sources(self, node: Any) -> tuple[Source, ...]:
        """Opens the query's scope."""
        first, joins = node.args.get("from_") or node.args.get("from"), node.args.get("joins") or []
        if any(each.side not in ("", "LEFT") or each.args.get("using") or each.method for each in joins):
            raise Unsettled("the shadow doesn't run this form of join")
        listed = [each.this for each in (first, *joins) if each]
        tables, ours = list(map(self._table, listed)), list[str]()
        taken = [name for scope in self._scopes for name in scope.values()]
        for table in (each if isinstance(each, str) else "" for each in tables):
            ours.append(table if table not in ("", *taken, *ours) else f"{table}#{len(taken) + len(ours)}")
        self._scopes.append({each.alias_or_name.lower(): name for each, name in zip(listed, ours, strict=True)})
        joined = [(False, ()), *((each.side == "LEFT", self._all(each.args.get("on"))) for each in joins)]
        return tuple(Source(alias, table, *how) for alias, table, how in zip(ours, tables, joined, strict=False))

    def _term(self, node: Any, outputs: tuple[tuple[str, Expr], ...], is_group: bool = False) -> Expr:
        """Of GROUP BY or ORDER BY, which may name an output."""
        if isinstance(node, exp.Literal) and node.is_int:
            if any(expr[0] == "star" for _, expr in outputs):
                raise Unsettled("its columns can't be told apart")
            return outputs[int(node.this) - 1][1]
        own = self.expr(node)
        for name, expr in outputs if isinstance(node, exp.Column) and not node.table else ():
            if name.lower() == node.name.lower():
                if is_group and expr != own and own in columns(expr):
                    raise Unsettled(f"{name} is both a column and an output")
                return expr
        return own

    def select(self, node: Any) -> Select:
        given = {key for key, value in node.args.items() if value}
        if (
            not isinstance(node, exp.Select)
            or given - _SELECT_PARTS
            or (node.args.get("distinct") or node).args.get("on")
            or any(lock.args.get("wait") is False for lock in node.args.get("locks") or ())
            or (
                "group" in given and any(each and key != "expressions" for key, each in node.args["group"].args.items())
            )
            or node.find(exp.Rollup, exp.Cube, exp.GroupingSets)
        ):
            raise Unsettled("the shadow doesn't run this form of query")
        sources, outputs, order = self._sources(node), self._outputs(node.expressions), list[tuple[Expr, bool, str]]()
        for each in node.args["order"].expressions if "order" in given else ():
            if each.name.startswith("_nulls_"):
                order[-1] = (*order[-1][:2], each.name.removeprefix("_nulls_"))
            else:
                order.append((self._term(each.this, outputs), bool(each.args.get("desc")), ""))
        found = Select(
            outputs,
            sources,
            self._all(node.args.get("where")),
            tuple(
                self._term(each, outputs, True) for each in (node.args["group"].expressions if "group" in given else ())
            ),
            self._all(node.args.get("having")),
            tuple(order),
            self._number(node.args.get("limit")),
            self._number(node.args.get("offset")) or 0,
            "distinct" in given,
        )
        self._scopes.pop()
        # SQLAlchemy counts a query's rows by putting it inside another.
        inner = sources[0].table if len(sources) == 1 and given <= {"expressions", "from", "from_"} else ""
        if isinstance(inner, Select) and [expr for _, expr in outputs] == [("count", ("star", ""))]:
            if not (inner.is_grouped or inner.is_distinct or inner.offset) and inner.limit is None:
                return inner._replace(outputs=outputs, order=())
        return found

    def _assigned(self, nodes: list[Any]) -> dict[str, Expr]:
        if not all(isinstance(each.this, exp.Column) for each in nodes):
            raise Unsettled("the shadow doesn't run this form of assignment")
        return {each.this.name.lower(): self.expr(each.expression) for each in nodes}

    def _inserted(self, node: Any) -> tuple[dict[str, Expr], ...]:
        """Columns that aren't named are `#0`, `#1` and so on."""
        names, given = [each.name.lower() for each in node.this.expressions], node.expression
        listed = given and given.find(exp.Values)
        # SQLAlchemy writes several rows as SELECT ... FROM (VALUES ...), with a counter as their last column.
        if listed is not given and not (listed and "sen_counter" in listed.alias_column_names):
            raise Unsettled("the shadow doesn't run this form of insert")
        rows = [row.expressions[: None if listed is given else -1] for row in listed.expressions] if listed else [[]]
        names = names or [f"#{at}" for at in range(len(rows[0]))]
        pairs = (zip(names, row, strict=True) for row in rows)
        return tuple({name: self.expr(each) for name, each in row if each.sql().upper() != "DEFAULT"} for row in pairs)

    def _conflict(self, node: Any) -> Conflict | None:
        clause, alternative = node.args.get("conflict"), str(node.args.get("alternative") or "").lower()
        if not clause and alternative in ("", "ignore"):
            return Conflict((), {}) if alternative or node.args.get("ignore") else None
        keys = [each.this if isinstance(each, exp.Ordered) else each for each in clause.args.get("conflict_keys") or ()]
        given = {key for key, value in clause.args.items() if value}
        if given - {"action", "conflict_keys", "expressions", "where"} or not all(
            type(key) is exp.Column for key in keys
        ):
            raise Unsettled("the shadow doesn't run this form of upsert")
        names = tuple(each.name.lower() for each in keys)
        return Conflict(names, self._assigned(clause.expressions), self._all(clause.args.get("where")))

    def change(self, node: Any) -> Change:
        target = node.this.this if isinstance(node.this, exp.Schema) else node.this
        given = {key for key, value in node.args.items() if value}
        if given - _CHANGE_PARTS or target.args.get("joins"):
            raise Unsettled(f"the shadow doesn't run this form of {node.key}")
        table = target.name.lower()
        self._scopes.append({target.alias_or_name.lower(): table})
        outputs = self._outputs(node.args["returning"].expressions if "returning" in given else [])
        rows = self._inserted(node) if isinstance(node, exp.Insert) else (self._assigned(node.expressions),)
        return Change(node.key, table, rows, self._all(node.args.get("where")), outputs, self._conflict(node))


@functools.lru_cache(maxsize=4096)
def _read(sql: str, given: Value) -> Select | Change:
    parameters = given.value
    tree, keys = _parsed(sql, bool(parameters))
    if type(parameters) is dict:
        parameters = {_plain(key): value for key, value in parameters.items()}
    try:
        reader = _Reader([parameters[key] for key in keys])
        return reader.change(tree) if isinstance(tree, exp.Insert | exp.Update | exp.Delete) else reader.select(tree)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise Unsettled("the shadow doesn't run this form of statement") from None


def read(sql: str, parameters: Any) -> Select | Change:
    return _read(sql, Value(parameters))


def read_all(call: str, ask: dict[str, Any]) -> list[Select | Change]:
    return [read(ask["sql"], each) for each in (ask["parameters"] if call == "executemany" else [ask["parameters"]])]
