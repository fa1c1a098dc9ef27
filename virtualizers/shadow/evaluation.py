"""Expressions over rows of which only some columns are known. Where databases disagree, nothing is decided."""

import datetime as dt
import functools
import operator
import re
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from virtualizers.shadow import statements
from virtualizers.shadow.statements import AGGREGATES, Expr, Select, Unsettled

Known = Mapping[Expr, Any]
_NUMBERS = (bool, int, float, Decimal)
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")
_ORDERINGS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
_ARITHMETIC = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_OF_TEXT: dict[str, Callable[[str], Any]] = {
    "lower": str.lower,
    "upper": str.upper,
    "length": len,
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


def normal(value: Any) -> str:
    """One text for the forms that a key takes as a parameter and in a row."""
    if type(value) in _NUMBERS:
        return str(value + 0) if type(value) in (bool, int) else f"{Decimal(str(value)).normalize():f}"
    text = str(value)
    return text.replace("-", "").lower() if _UUID.fullmatch(text) else text


def converted(value: Any, like: Any) -> Any:
    """As a column that holds values like this one gives it back."""
    kind = type(like)
    with suppress(ArithmeticError, ValueError):
        if type(value) is str and kind in _PARSERS:
            value = _PARSERS[kind](value)
        if type(value) in _NUMBERS and kind in _NUMBERS:
            exact = Decimal(str(value + 0))
            if Decimal(str((made := exact.quantize(like) if kind is Decimal else kind(exact)) + 0)) == exact:
                return made
        elif kind is str and type(value) is int:
            return str(value)
        elif type(value) is kind or (kind in (dict, list) and type(value) in (dict, list)):
            if kind is not dt.datetime or bool(value.tzinfo) == bool(like.tzinfo):
                return value
    raise Unsettled(f"how a column of {kind.__name__} stores this {type(value).__name__} depends on the database")


def _alike(one: Any, other: Any) -> tuple[Any, Any]:
    """A parameter is often the text of what a column holds."""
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


def kinds(rows: list[list[Any]]) -> list[list[int]]:
    """The positions of the rows, with those together that GROUP BY and DISTINCT take as one."""
    found: dict[tuple[Any, ...], list[int]] = {}
    for at, row in enumerate(rows):
        key = (None if each is None else normal(each).casefold().rstrip() for each in row)
        first = found.setdefault(tuple(key), [])
        if first and rows[first[0]] != row:
            raise Unsettled("whether two spellings are equal depends on the collation")
        first.append(at)
    return list(found.values())


def _truth(value: Any) -> bool | None:
    if value is not None and type(value) not in _NUMBERS:
        raise Unsettled(f"whether a {type(value).__name__} is true depends on the database")
    return None if value is None else bool(value)


def _computed(name: str, *pair: Any) -> Any:
    types = set(map(type, pair))
    if not types <= {*_NUMBERS}:
        raise Unsettled("the shadow computes only with numbers")
    return _ARITHMETIC[name](*(map(float, pair) if float in types else pair))


def _is_implied(bound: Expr, known: Known) -> bool:
    """Whether a tighter bound on the same thing is known to hold."""
    for each, holds in known.items():
        if holds is True and each[0] in _ORDERINGS and each[0][0] == bound[0][0] and each[1] == bound[1]:
            if each[2][0] == bound[2][0] == "val" and None not in (each[2][1].value, bound[2][1].value):
                with suppress(Unsettled):
                    sign = compared(each[2][1].value, bound[2][1].value)
                    if _ORDERINGS[bound[0]](sign, 0) or (not sign and each[0] in ("lt", "gt")):
                        return True
    return False


class Evaluation:
    def __init__(self, query: Callable[[Select, Known], list[list[Any]]], is_sqlite: bool = False) -> None:
        self._query, self._is_sqlite = query, is_sqlite

    def holds(self, conditions: Any, known: Known, rows: list[Known] | None = None) -> bool:
        return self._joined(conditions, known, rows, (False, None)) is True

    def _joined(self, operands: Any, known: Known, rows: list[Known] | None, decisive: tuple[Any, ...]) -> bool | None:
        """One operand that decides an AND or an OR makes the unknown ones irrelevant."""
        has_null, doubt = False, None
        for each in operands:
            try:
                if (value := _truth(self.of(each, known, rows))) in decisive:
                    return value
                has_null |= value is None
            except Unsettled as problem:
                doubt = problem
        if doubt:
            raise doubt
        return None if has_null else not decisive[0]

    def _aggregate(self, name: str, operand: Expr, rows: list[Known]) -> Any:
        if operand == ("star", ""):
            return len(rows)
        inner = operand[1] if operand[0] == "distinct" and len(operand) == 2 else operand
        values = [value for row in rows if (value := self.of(inner, row)) is not None]
        values = values if inner is operand else [values[each[0]] for each in kinds([[each] for each in values])]
        if name == "count" or not values:
            return len(values) if name == "count" else None
        if name in ("min", "max"):
            return (min if name == "min" else max)(values, key=functools.cmp_to_key(compared))
        total = functools.reduce(functools.partial(_computed, "add"), values, 0)
        if name == "avg" and type(total) is not float and not self._is_sqlite:
            raise Unsettled("the digits of an average depend on the database")
        return total / len(values) if name == "avg" else total

    def _column(self, expr: Expr, known: Known) -> Any:
        found = [each for each in known if each[0] == "col" and each[2] == expr[2]] if not expr[1] else []
        if len(found) != 1:
            name = ".".join(filter(None, (expr[1].partition("#")[0], expr[2])))
            raise Unsettled(f"no flight saw {name} of a row that it needs")
        return known[found[0]]

    def of(self, expr: Expr, known: Known, rows: list[Known] | None = None) -> Any:
        """`rows` are those of the group, for aggregates."""
        if expr in known:
            return known[expr]
        name, operands = expr[0], expr[1:]
        if name in _ORDERINGS and operands[0] not in known and _is_implied(expr, known):
            return True

        def value(each: Expr) -> Any:
            return self.of(each, known, rows)

        match name:
            case "val":
                return operands[0].value
            case "col":
                return self._column(expr, known)
            case "and" | "or":
                return self._joined(operands, known, rows, (name == "or",))
            case "coalesce":
                return next((found for each in operands if (found := value(each)) is not None), None)
            case "case" if operands[0][0] == "if":
                chosen = (each for each in operands if each[0] != "if" or _truth(value(each[1])))
                return value(last[2] if (last := next(chosen, statements.val(None)))[0] == "if" else last)
            case "exists":
                return bool(self._query(operands[0][1], known))
            case "query":
                if len(result := self._query(operands[0], known)) > 1:
                    raise Unsettled("a subquery gives more than one row")
                return result[0][0] if result else None
            case "in":
                items = list(operands[1:])
                if len(items) == 1 and items[0][0] == "query":
                    items = [statements.val(row[0]) for row in self._query(items[0][1], known)]
                return self._joined([("eq", operands[0], each) for each in items], known, rows, (True,))
            case "between":
                return value(("and", ("gte", *operands[:2]), ("lte", operands[0], operands[2])))
            case _ if name in AGGREGATES and rows is not None and len(operands) == 1:
                return self._aggregate(name, operands[0], rows)
        if name not in ("is", "not", "neg", "abs", "eq", "neq", "nullif", *_ORDERINGS, *_ARITHMETIC, *_OF_TEXT):
            raise Unsettled(f"the shadow doesn't compute {name.partition(' ')[0].upper()}")
        values = list(map(value, operands))
        # A text becomes a number only where it is a parameter and the number is a column's.
        forms = {(each[0], type(one) is str) for each, one in zip(operands, values, strict=True)}
        if str in map(type, values) and any(type(each) in _NUMBERS for each in values):
            if forms != {("val", True), ("col", False)}:
                raise Unsettled("comparing a text with a number depends on the database")
        return _applied(name, *values)


def _applied(name: str, one: Any, *rest: Any) -> Any:
    other = rest[0] if rest else one
    if name == "is":
        if type(other) is bool:
            return _truth(one) is other
        return one is other if one is None or other is None else equal(one, other)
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
    if name in ("neg", "abs"):
        return (abs if name == "abs" else operator.pos)(_computed("sub", 0, one))
    return not _truth(one) if name == "not" else _computed(name, one, other)
