"""The rows that were seen, and the conditions for which all rows were seen. An unseen row is unknown, not absent.

Each `Row` is one that the table has, but two of them may be the same one, seen through different columns.
"""

import datetime as dt
import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from timeless.flights.values import Instance
from virtualizers.shadow import statements
from virtualizers.shadow.evaluation import Evaluation, Known, converted, equal, normal
from virtualizers.shadow.statements import Expr, Select, Unsettled

_MAX_LOOKUPS = 1000
_IN_SQLITE: dict[type, Callable[[Any], Any]] = {bool: int, Decimal: float, dt.datetime: str, dt.date: str}


@dataclass
class Table:
    """What the app's code declares. A column that isn't listed has an unknown default."""

    columns: list[str] = field(default_factory=list)
    keys: list[list[str]] = field(default_factory=lambda: [["id"]])  # the primary one first
    required: list[str] = field(default_factory=list)
    defaults: list[str] = field(default_factory=list)
    parents: dict[str, str] = field(default_factory=dict)
    checks: list[str] = field(default_factory=list)

    @property
    def primary(self) -> list[str]:
        return self.keys[0] if self.keys else []


@dataclass(eq=False)
class Row:
    cells: dict[str, Any]
    origin: str  # the assumption that it rests on, if any
    holds: set[Expr] = field(default_factory=set)  # conditions that it was seen to meet
    older: dict[str, str] = field(default_factory=dict)  # the cells that have another origin
    written: set[str] | None = None  # of a new row: the columns that the database didn't fill in
    is_doubtful: bool = False  # it may have been deleted

    def known(self, table: str, alias: str = "") -> dict[Expr, Any]:
        if self.is_doubtful:
            raise Unsettled(f"a row of {table} may have been deleted")
        held = self.holds if alias in ("", table) else ()
        return dict.fromkeys(held, True) | {("col", alias or table, name): value for name, value in self.cells.items()}

    def differs(self, cells: dict[str, Any]) -> bool:
        for name in self.cells.keys() & cells.keys():
            with suppress(Unsettled):
                if self.cells[name] != cells[name] and not equal(self.cells[name], cells[name]):
                    return True
        return False


@dataclass(eq=False)
class Region:
    """Every row that meets the conditions is among these, and no two of these are the same row."""

    conditions: tuple[Expr, ...]
    rows: dict[Row, None]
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
    found: dict[str, list[Any]] = {}
    for each in conditions:
        if each[0] in ("eq", "in") and each[1][:2] == ("col", source) and all(part[0] == "val" for part in each[2:]):
            if each[0] == "eq" or each[1][2] not in found:
                found[each[1][2]] = [part[1].value for part in each[2:]]
    return found


def held_to(table: str, cells: dict[str, Any]) -> tuple[Expr, ...]:
    return tuple(("eq", ("col", table, name), statements.val(value)) for name, value in cells.items())


@functools.lru_cache(maxsize=4096)
def is_own(table: str, condition: Expr) -> bool:
    """Whether nothing but a row of this table decides it."""
    parts = statements.parts(condition)
    is_foreign = any(each[0] == "query" or (each[0] == "col" and each[1] != table) for each in parts)
    return not is_foreign and not statements.is_volatile(condition)


def _no_subquery(select: Select, known: Known) -> list[list[Any]]:
    raise Unsettled("a condition has a subquery")


class Knowledge:
    def __init__(self, tables: dict[str, Table], is_fresh: Callable[[Any], bool], is_sqlite: bool) -> None:
        """No row held a value that is fresh before the code wrote it."""
        self.tables, self._is_fresh, self.is_sqlite = defaultdict(Table, tables), is_fresh, is_sqlite
        self.rows: dict[str, dict[Row, None]] = defaultdict(dict)
        self.regions: dict[str, list[Region]] = defaultdict(list)
        self.results: list[Result] = []
        self.named: set[tuple[str, str]] = set()  # the columns in statements that worked
        self.starred: dict[str, list[str]] = {}  # what `*` gave
        self.samples: dict[tuple[str, str], Any] = {}  # a value that the database gave for each column
        self.examples: dict[tuple[str, str], Any] = {}  # what the database put into a column of a new row
        self.made_up: list[str] = []  # ids
        self.spent: set[tuple[str, ...]] = set()  # a table, a column of it or a value of that, where nothing is fresh
        self.relied_on: set[str] = set()
        self._plain = Evaluation(_no_subquery)
        self._by_key: dict[tuple[Any, ...], Row] = {}

    def stored(self, table: str, cells: dict[str, Any]) -> dict[str, Any]:
        """Parameters as a read would give them back, without those for which that isn't known."""
        found = {}
        for name, value in cells.items():
            like = self.samples.get((table, name))
            if self.is_sqlite and type(value) in _IN_SQLITE and type(like) is not type(value):
                value = _IN_SQLITE[type(value)](value)
            is_kept = value is None or like is None or (self.is_sqlite and (type(value), type(like)) == (float, int))
            with suppress(Unsettled):
                if type(value) is not Instance:
                    found[name] = value if is_kept else converted(value, like)
        return found

    def implied(self, table: str, alias: str, conditions: tuple[Expr, ...]) -> dict[str, Any]:
        """The cells of any row that meets the conditions."""
        held = {name: values[0] for name, values in equalities(conditions, alias).items() if len(values) == 1}
        for name, value in list(held.items()):
            if type(value) is str and value.lstrip("-").isdigit() and (table, name) not in self.samples:
                del held[name]  # the column may hold numbers
        nulls = (each[1] for each in conditions if each[0] == "is" and each[2] == statements.val(None))
        return self.stored(table, held) | {each[2]: None for each in nulls if each[:2] == ("col", alias)}

    def meets(self, table: str, row: Row, conditions: Iterable[Expr]) -> bool | None:
        with suppress(Unsettled):
            return self._plain.holds(conditions, row.known(table))
        return None

    def references(self, table: str) -> list[tuple[str, str]]:
        """The columns that refer to a table: by their names, where nothing is declared."""
        names = (f"{table}_id", f"{table[:-1]}_id", f"{table[:-3]}y_id")
        seen = sorted(self.named | self.samples.keys())
        guessed = [each for each in seen if each[0] and each[1] in names and not self.tables[each[0]].columns]
        declared = ((child, each.parents) for child, each in self.tables.items())
        return [(child, name) for child, parents in declared for name in parents if parents[name] == table] + guessed

    def below(self, *tables: str) -> set[str]:
        """These, and the tables that the database may change along with them."""
        found = list(tables)
        for table in found:
            found += {child for child, _ in self.references(table)} - {*found}
        return set(found)

    def keys(self, table: str, cells: dict[str, Any]) -> list[tuple[Any, ...]]:
        keys = (key for key in self.tables[table].keys if key and all(cells.get(name) is not None for name in key))
        return [(table, *((name, normal(cells[name])) for name in key)) for key in keys]

    def keyed(self, table: str, cells: dict[str, Any]) -> Row | None:
        """The row that has one of the keys among these cells."""
        for key in self.keys(table, cells):
            if (row := self._by_key.get(key)) and row in self.rows[table] and key in self.keys(table, row.cells):
                return row
        return None

    def add(self, table: str, row: Row) -> Row:
        self.rows[table][row] = None
        self._by_key |= dict.fromkeys(self.keys(table, row.cells), row)
        return row

    def remove(self, table: str, row: Row) -> None:
        for rows in (self.rows[table], *(each.rows for each in self.regions[table])):
            rows.pop(row, None)

    def _outdated(self, table: str, origin: str, row: Row | None = None) -> None:
        """The table has changed since it was last seen, and so has this row."""
        self.results = [each for each in self.results if each.origin == origin or table not in each.tables]
        if row:
            self.regions[table] = [each for each in self.regions[table] if row not in each.rows]
            self.remove(table, row)

    def _found(self, table: str, cells: dict[str, Any], origin: str) -> Row:
        """The row that these cells belong to, without what they contradict."""
        row, primary = self.keyed(table, cells), self.tables[table].primary
        if row and (row.is_doubtful or row.differs({name: cells[name] for name in primary if name in cells})):
            self._outdated(table, origin, row)
            return self._found(table, cells, origin)
        if row and row.differs(cells):
            self._outdated(table, origin)
            row.holds.clear()
            for each in [each for each in self.rows[table] if each is not row and not each.differs(row.cells)]:
                self._outdated(table, origin, each)
        return row or Row({}, origin)

    def saw(self, table: str, cells: dict[str, Any], origin: str, conditions: tuple[Expr, ...] = ()) -> Row:
        row = self._found(table, cells, origin)
        if row.written is not None:
            self.examples |= {(table, name): value for name, value in cells.items() if name not in row.written}
        if row.origin != origin:
            row.older, row.origin, row.holds = dict.fromkeys(row.cells, row.origin) | row.older, origin, set()
        row.cells, row.older = row.cells | cells, {name: each for name, each in row.older.items() if name not in cells}
        if row.older and self.meets(table, row, conditions) is False:
            self._narrow(table, row)
        row.holds.update(conditions)
        self.add(table, row)
        for region in [each for each in self.regions[table] if row not in each.rows]:
            if self.meets(table, row, region.conditions) and all(each.differs(row.cells) for each in region.rows):
                self._outdated(table, origin)
                key = {name: row.cells.get(name) for name in self.tables[table].primary}
                if None not in key.values() and all(each.differs(key) for each in region.rows):
                    region.rows[row] = None
                else:
                    self.regions[table].remove(region)
        return row

    def _narrow(self, table: str, row: Row) -> None:
        """To the cells that were seen last."""
        row.cells, row.older = {name: each for name, each in row.cells.items() if name not in row.older}, {}
        self._outdated(table, row.origin)

    def saw_all(self, table: str, conditions: tuple[Expr, ...], rows: list[Row], origin: str) -> None:
        if not all(is_own(table, each) for each in conditions):
            return
        region = Region(conditions, dict.fromkeys(rows), origin)
        for row in [each for each in self.rows[table] if each not in region.rows]:
            if self.meets(table, row, conditions) and all(each.differs(row.cells) for each in rows):
                if row.older and row.origin == origin:
                    self._narrow(table, row)
                else:
                    self._outdated(table, origin, row)
        for other in [each for each in self._covering(table, conditions, {}) if each.origin != origin]:
            found = [self.meets(table, row, conditions) for row in other.rows]
            if not found.count(True) <= len(rows) <= len(found) - found.count(False):
                self._outdated(table, origin)
                self.regions[table].remove(other)
        self.regions[table].append(region)

    def saw_count(self, table: str, conditions: tuple[Expr, ...], count: int, origin: str, is_all: bool) -> None:
        """Of these rows nothing is known but that they meet the conditions."""
        own, cells = tuple(each for each in conditions if is_own(table, each)), self.implied(table, table, conditions)
        rows = [self.saw(table, dict(cells), origin, own) for _ in range(count if count <= 100 else 1)]
        if is_all and len(set(rows)) == count:
            self.saw_all(table, conditions, rows, origin)

    def changed(self, table: str) -> None:
        self.results = [each for each in self.results if table not in each.tables]

    def forget(self, *tables: str) -> None:
        for table in tables:
            self.rows[table], self.regions[table] = {}, []
            self.spent.add((table,))
            self.changed(table)

    def is_fresh(self, table: str, name: str, value: Any) -> bool:
        if not self.spent.isdisjoint([(table,), (table, name), (table, name, normal(value))]):
            return False
        return value is not None and (normal(value) in self.made_up or self._is_fresh(value))

    def _covering(self, table: str, conditions: tuple[Expr, ...], cells: dict[str, Any]) -> list[Region]:
        """The regions that hold every such row: the flight's own first, and the latest first."""
        given = Row(self.implied(table, table, conditions) | self.stored(table, cells), "", set(conditions))
        found = [each for each in reversed(self.regions[table]) if self.meets(table, given, each.conditions)]
        return sorted(found, key=lambda each: bool(each.origin))

    def _settled(self, table: str, conditions: tuple[Expr, ...], cells: dict[str, Any], needs: set[str]) -> list[Row]:
        if None in cells.values() or any(self.is_fresh(table, *each) for each in cells.items()):
            return []
        if self.meets(table, Row({}, ""), conditions) is False:
            return []

        def is_enough(row: Row) -> bool:
            found = self.meets(table, row, own)
            return found is False or (found is True and needs <= row.cells.keys())

        own = [each for each in conditions if is_own(table, each)]
        if (row := self.keyed(table, cells)) and is_enough(row):
            return [row]
        regions = [Region((), {row: None}, "")] if row else []
        if not (regions := regions + self._covering(table, conditions, cells)):
            named = f"have this {' and '.join(cells)}" if cells else "the query finds"
            raise Unsettled(f"no flight saw which rows of {table} {named}, so record a request that reads them")
        region = next((each for each in regions if all(map(is_enough, each.rows))), regions[0])
        self.relied_on.add(region.origin)
        return list(region.rows)

    def candidates(self, table: str, conditions: tuple[Expr, ...], needs: Iterable[str] = ()) -> list[Row]:
        """Different rows, among which are all that meet the conditions: with the columns it `needs`, if possible."""
        held, needs = equalities(conditions, table), set(needs)
        choices = list(itertools.islice(itertools.product(*held.values()), _MAX_LOOKUPS + 1))
        if len(choices) > _MAX_LOOKUPS:
            raise Unsettled("it asks for too many keys")
        rows: list[Row] = []
        try:
            for choice in {(*map(normal, each), None in each): each for each in choices}.values():
                cells = dict(zip(held, choice, strict=True))
                own = held_to(table, cells) if len(choices) > 1 else ()
                found = {
                    row: self.meets(table, row, own) for row in self._settled(table, conditions + own, cells, needs)
                }
                if own and None in found.values():
                    raise Unsettled(f"no flight saw the {' and '.join(cells)} of a row of {table}")
                self.rely_on(found)
                rows += [row for row, is_met in found.items() if is_met is not False]
        except Unsettled:
            if len(choices) == 1:
                raise
            rows = self._settled(table, conditions, {}, needs)
        self.rely_on(rows)
        return list(dict.fromkeys(rows))

    def rely_on(self, rows: Iterable[Row]) -> None:
        self.relied_on.update(origin for row in rows for origin in (row.origin, *row.older.values()))
