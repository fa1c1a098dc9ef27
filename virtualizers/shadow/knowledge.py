"""The rows that were seen, and the conditions for which all rows were seen. An unseen row is unknown, not absent."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from virtualizers.shadow import statements
from virtualizers.shadow.evaluation import Evaluation, Known, is_same
from virtualizers.shadow.statements import Expr, Select, Unsettled

_MAX_LOOKUPS = 1000


@dataclass
class Table:
    """What the app's code declares. A column that isn't listed has an unknown default."""

    columns: list[str] = field(default_factory=list)
    keys: list[list[str]] = field(default_factory=lambda: [["id"]])  # the primary one first
    required: list[str] = field(default_factory=list)
    defaults: list[str] = field(default_factory=list)
    parents: dict[str, str] = field(default_factory=dict)
    checks: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Row:
    cells: dict[str, Any]
    origin: str  # the assumption that it rests on, if any
    holds: set[Expr] = field(default_factory=set)  # conditions that it was seen to meet
    is_new: bool = False
    is_doubtful: bool = False  # it may have been deleted

    def known(self, table: str, alias: str = "") -> dict[Expr, Any]:
        if self.is_doubtful:
            raise Unsettled(f"a row of {table} may have been deleted")
        held = self.holds if alias in ("", table) else ()
        return dict.fromkeys(held, True) | {("col", alias or table, name): value for name, value in self.cells.items()}


class Region(NamedTuple):
    """Every row that meets the conditions is among these."""

    conditions: tuple[Expr, ...]
    rows: list[Row]
    origin: str


class Result(NamedTuple):
    """A query's answer, for tables that haven't changed since."""

    select: Select
    rows: list[Known]
    is_whole: bool
    tables: set[str]
    origin: str


def equalities(conditions: Iterable[Expr], source: str) -> dict[str, list[Any]]:
    """The values that each column is held to."""
    found = {}
    for each in conditions:
        if each[0] in ("eq", "in") and each[1][:2] == ("col", source) and all(part[0] == "val" for part in each[2:]):
            found[each[1][2]] = [part[1].value for part in each[2:]]
    return found


def held_to(table: str, cells: dict[str, Any]) -> tuple[Expr, ...]:
    return tuple(("eq", ("col", table, name), statements.val(value)) for name, value in cells.items())


def _no_subquery(select: Select, known: Known) -> list[list[Any]]:
    raise Unsettled("a condition has a subquery")


class Knowledge:
    def __init__(self, tables: dict[str, Table], is_fresh: Callable[[Any], bool]) -> None:
        """No stored row holds a value that is fresh."""
        self.tables, self._is_fresh = defaultdict(Table, tables), is_fresh
        self.rows: dict[str, list[Row]] = defaultdict(list)
        self.regions: dict[str, list[Region]] = defaultdict(list)
        self.results: list[Result] = []
        self.starred: dict[str, list[str]] = {}  # what `*` gave
        self.examples: dict[tuple[str, str], Any] = {}  # what the database put into a column of a new row
        self.made_up: list[Any] = []  # ids
        self.relied_on: set[str] = set()
        self._plain = Evaluation(_no_subquery)
        self._by_key: dict[tuple[Any, ...], Row] = {}

    def meets(self, table: str, row: Row, conditions: Iterable[Expr]) -> bool | None:
        with suppress(Unsettled):
            return self._plain.holds(conditions, row.known(table))
        return None

    def _keys(self, table: str, cells: dict[str, Any]) -> list[tuple[Any, ...]]:
        keys = (key for key in self.tables[table].keys if all(cells.get(name) is not None for name in key))
        return [(table, *((name, str(cells[name]).replace("-", "")) for name in key)) for key in keys]

    def keyed(self, table: str, cells: dict[str, Any]) -> Row | None:
        """The row that has one of the keys among these cells."""
        for key in self._keys(table, cells):
            if (row := self._by_key.get(key)) and key in self._keys(table, row.cells):
                return row
        return None

    def index(self, table: str, row: Row) -> None:
        self._by_key |= dict.fromkeys(self._keys(table, row.cells), row)

    def add(self, table: str, row: Row) -> Row:
        self.rows[table].append(row)
        self.index(table, row)
        return row

    def saw(self, table: str, cells: dict[str, Any], origin: str) -> Row:
        row = self.keyed(table, cells) or self.add(table, Row({}, origin))
        if row.is_new:
            self.examples |= {(table, name): value for name, value in cells.items() if name not in row.cells}
        if any(row.cells.get(name, value) != value for name, value in cells.items()):
            row.holds.clear()
        if row.cells.keys() <= cells.keys():
            row.origin = origin
        row.cells |= cells
        self.index(table, row)
        for region in self.regions[table]:  # another flight's, from before there was this row
            if region.origin != origin and row not in region.rows and self.meets(table, row, region.conditions):
                self.joins(table, row, region)
        return row

    def saw_all(self, table: str, conditions: tuple[Expr, ...], rows: list[Row], origin: str) -> None:
        for row in [each for each in self.rows[table] if each.origin != origin and self._keys(table, each.cells)]:
            if row not in rows and self.meets(table, row, conditions):
                self.remove(table, row)
        for row in rows:
            row.holds.update(conditions)
        self.regions[table] = [each for each in self.regions[table] if each.conditions != conditions]
        self.regions[table].append(Region(conditions, rows, origin))

    def joins(self, table: str, row: Row, region: Region) -> None:
        """Among rows that were seen without a key, it might be counted twice."""
        if row.is_new or (self._keys(table, row.cells) and all(self._keys(table, each.cells) for each in region.rows)):
            region.rows.append(row)
        else:
            self.regions[table] = [each for each in self.regions[table] if each is not region]

    def remove(self, table: str, row: Row) -> None:
        for rows in (self.rows[table], *(each.rows for each in self.regions[table])):
            rows[:] = [each for each in rows if each is not row]
        for key in self._keys(table, row.cells):
            self._by_key.pop(key, None)

    def changed(self, table: str) -> None:
        self.results = [each for each in self.results if table not in each.tables]

    def forget(self, table: str) -> None:
        self.rows[table], self.regions[table] = [], []
        self._by_key = {key: row for key, row in self._by_key.items() if key[0] != table}
        self.changed(table)

    def _settled(self, table: str, conditions: tuple[Expr, ...], cells: dict[str, Any]) -> list[Row]:
        if None in cells.values():
            return []
        if any(self._is_fresh(each) or any(is_same(each, new) for new in self.made_up) for each in cells.values()):
            return [each for each in self.rows[table] if each.is_new]
        if row := self.keyed(table, cells):
            return [row]
        given = Row(cells, "", set(conditions))
        for region in sorted(self.regions[table][::-1], key=lambda each: bool(each.origin)):
            if self.meets(table, given, region.conditions):
                self.relied_on.add(region.origin)
                return region.rows
        named = f" with this {' and '.join(cells)}" if cells else " that it asks for"
        raise Unsettled(f"no flight saw which rows of {table} there are{named}")

    def candidates(self, table: str, conditions: tuple[Expr, ...]) -> list[Row]:
        """Rows among which are all that meet the conditions."""
        held = equalities(conditions, table)
        choices = list(itertools.islice(itertools.product(*held.values()), _MAX_LOOKUPS + 1))
        if len(choices) > _MAX_LOOKUPS:
            raise Unsettled("it asks for too many keys")
        found = (self._settled(table, conditions, dict(zip(held, each, strict=True))) for each in choices)
        rows = list(dict.fromkeys(row for each in found for row in each))
        self.relied_on.update(row.origin for row in rows)
        return rows
