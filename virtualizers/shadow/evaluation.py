"""Expressions over rows of which only some columns are known. Where databases disagree, nothing is decided."""

import datetime as dt
import operator
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from timeless.flights.values import Instance
from virtualizers.shadow import statements
from virtualizers.shadow.statements import Expr, Select, Unsettled

Known = Mapping[Expr, Any]
AGGREGATES = ("count", "sum", "avg", "min", "max")
_NUMBERS = (bool, int, float, Decimal)
_ORDERINGS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
_ARITHMETIC = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_OF_TEXT: dict[str, Callable[[str], Any]] = {
    "lower": str.lower,
    "upper": str.upper,
    "trim": lambda text: text.strip(" "),
}
_PARSERS: dict[type, Callable[[str], Any]] = {
    dt.datetime: dt.datetime.fromisoformat,
    dt.date: dt.date.fromisoformat,
    uuid.UUID: uuid.UUID,
    int: int,
    Decimal: Decimal,
    float: Decimal,
}


def plain(value: Any) -> Any:
    """A driver may wrap a parameter in a class of its own."""
    return value.state if type(value) is Instance and value.form != "enum" else value


def _alike(one: Any, other: Any) -> tuple[Any, Any]:
    """A parameter is often the text of what a column holds."""
    one, other = plain(one), plain(other)
    if type(one) is str and type(other) is not str:
        return _alike(other, one)[::-1]
    if type(other) is str and type(one) in _PARSERS:
        with suppress(ArithmeticError, ValueError):
            other = _PARSERS[type(one)](other)
    if type(one) in _NUMBERS and type(other) in _NUMBERS:
        return Decimal(str(one + 0)), Decimal(str(other + 0))
    if type(one) is not type(other) or (type(one) is dt.datetime and bool(one.tzinfo) != bool(other.tzinfo)):
        raise Unsettled(f"comparing a {type(one).__name__} with a {type(other).__name__} depends on the database")
    return one, other


def equal(one: Any, other: Any) -> bool | None:
    if one is None or other is None:
        return None
    one, other = _alike(one, other)
    if one != other and type(one) is str and one.casefold().rstrip() == other.casefold().rstrip():
        raise Unsettled("whether two spellings are equal depends on the collation")
    return bool(one == other)


def is_same(one: Any, other: Any) -> bool:
    with suppress(Unsettled):
        return bool(equal(one, other))
    return False


def compared(one: Any, other: Any) -> int:
    if one is None or other is None:
        if one is other:
            return 0
        raise Unsettled("where NULL sorts depends on the database")
    one, other = _alike(one, other)
    if one == other:
        return 0
    if type(one) is str and one[:4].isdigit() and other[:4].isdigit() and one[4:5] == other[4:5] == "-":
        return -1 if one < other else 1  # SQLite's dates
    if type(one) not in (Decimal, dt.datetime, dt.date, dt.time, dt.timedelta, uuid.UUID):
        raise Unsettled("the order of texts depends on the collation, and stand-ins don't sort as the real values did")
    return -1 if one < other else 1


def is_aggregate(*exprs: Expr) -> bool:
    return any(part[0] in AGGREGATES for expr in exprs for part in statements.parts(expr))


def _computed(name: str, one: Any, other: Any) -> Any:
    if type(one) is type(other) is int or (
        type(one) in _NUMBERS and type(other) in _NUMBERS and float in map(type, (one, other))
    ):
        return _ARITHMETIC[name](*((one, other) if type(one) is type(other) else (float(one), float(other))))
    if Decimal not in map(type, pair := _alike(one, other)):
        raise Unsettled(f"the shadow doesn't compute with a {type(one).__name__}")
    return _ARITHMETIC[name](*pair)


class Evaluation:
    def __init__(self, query: Callable[[Select, Known], list[list[Any]]]) -> None:
        self._query = query

    def holds(self, conditions: Any, known: Known) -> bool:
        return self._joined(list(conditions), known, False) is True

    def _joined(self, operands: Any, known: Known, decisive: bool) -> bool | None:
        """One operand that decides an AND or an OR makes the unknown ones irrelevant."""
        found, doubt = [], None
        for each in operands:
            try:
                found.append(None if (value := self.of(each, known)) is None else bool(value))
            except Unsettled as problem:
                doubt = problem
        if decisive in found:
            return decisive
        if doubt:
            raise doubt
        return None if None in found else not decisive

    def _aggregate(self, name: str, operand: Expr, rows: list[Known]) -> Any:
        if operand[0] == "star":
            return len(rows)
        inner = operand[1] if operand[0] == "distinct" and len(operand) == 2 else operand
        values = [value for row in rows if (value := self.of(inner, row)) is not None]
        values = values if inner is operand else [each.value for each in dict.fromkeys(map(statements.Value, values))]
        if name == "count" or not values:
            return len(values) if name == "count" else None
        total = values[0]
        for each in values[1:]:
            is_better = name in ("min", "max") and compared(each, total) == (1 if name == "max" else -1)
            total = _computed("add", total, each) if name in ("sum", "avg") else each if is_better else total
        if name == "avg" and type(total) not in _NUMBERS:
            raise Unsettled("the shadow averages only numbers")
        return total / len(values) if name == "avg" else total

    def of(self, expr: Expr, known: Known, rows: list[Known] | None = None) -> Any:
        """`rows` are those of the group, for aggregates."""
        if expr in known:
            return known[expr]
        name, operands = expr[0], expr[1:]

        def value(each: Expr) -> Any:
            return self.of(each, known, rows)

        match name:
            case "val":
                return operands[0].value
            case "col":
                if (
                    not operands[0]
                    and len(found := [each for each in known if each[0] == "col" and each[2] == expr[2]]) == 1
                ):
                    return known[found[0]]
                raise Unsettled(f"no flight saw {'.'.join(filter(None, operands))} of a row that it needs")
            case "and" | "or":
                return self._joined(
                    [statements.val(value(each)) for each in operands] if rows else operands, known, name == "or"
                )
            case "coalesce":
                return next((found for each in operands if (found := value(each)) is not None), None)
            case "case" if all(each[0] == "if" for each in operands[:-1]):
                chosen = (
                    each[2] if each[0] == "if" else each for each in operands if each[0] != "if" or value(each[1])
                )
                return value(next(chosen, statements.val(None)))
            case "exists":
                return bool(self._query(operands[0][1]._replace(outputs=(("", statements.val(1)),)), known))
            case "query":
                if len(result := self._query(operands[0], known)) > 1:
                    raise Unsettled("a subquery gives more than one row")
                return result[0][0] if result else None
            case "in":
                is_query = operands[1][0] == "query"
                items = (
                    [statements.val(row[0]) for row in self._query(operands[1][1], known)] if is_query else operands[1:]
                )
                return self._joined([("eq", operands[0], each) for each in items], known, True)
            case "between":
                return value(("and", ("gte", *operands[:2]), ("lte", operands[0], operands[2])))
            case _ if name in AGGREGATES and rows is not None and len(operands) == 1:
                return self._aggregate(name, operands[0], rows)
        if name in ("is", "not", "neg", "eq", "neq", "nullif", *_ORDERINGS, *_ARITHMETIC, *_OF_TEXT):
            return _applied(name, *map(value, operands))
        raise Unsettled(f"the shadow doesn't compute {name.partition(' ')[0].upper()}")


def _applied(name: str, one: Any, *rest: Any) -> Any:
    other = rest[0] if rest else one
    if name == "is":
        return one is other if None in (one, other) else equal(one, other)
    if name == "nullif":
        return None if equal(one, other) else one
    if one is None or other is None:
        return None
    if name in ("eq", "neq"):
        return equal(one, other) == (name == "eq")
    if name in _ORDERINGS:
        return _ORDERINGS[name](compared(one, other), 0)
    if name in _OF_TEXT:
        if type(one) is not str or rest or not one.isascii():
            raise Unsettled(f"{name.upper()} of this value depends on the database")
        return _OF_TEXT[name](one)
    return not one if name == "not" else _computed("mul", one, -1) if name == "neg" else _computed(name, one, other)
