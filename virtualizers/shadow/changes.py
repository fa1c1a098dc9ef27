"""Applies writes to what is known, and learns from the ones that were recorded."""

import datetime as dt
import re
import uuid
from contextlib import suppress
from typing import Any

from virtualizers.shadow import statements
from virtualizers.shadow.evaluation import is_same, plain
from virtualizers.shadow.knowledge import Knowledge, Row, held_to
from virtualizers.shadow.queries import Queries
from virtualizers.shadow.statements import Change, Source, Unsettled

_FIRST_ID = 900_000_001


class Violation(Unsettled):
    """The database would refuse this write."""


class Changes:
    def __init__(self, knowledge: Knowledge, now: dt.datetime) -> None:
        self._knowledge, self._queries, self._now = knowledge, Queries(knowledge), now
        self._evaluation = self._queries.evaluation

    def values(self, assigned: dict[str, Any], table: str, row: Row | None = None) -> dict[str, Any]:
        """Those that can be computed."""
        cells = {}
        for name, expr in assigned.items():
            with suppress(Unsettled):
                cells[name] = plain(self._evaluation.of(expr, row.known(table) if row else {}))
        return cells

    def _aimed_at(self, change: Change) -> list[Row]:
        rows = self._knowledge.candidates(change.table, change.where)
        return [row for row in rows if self._evaluation.holds(change.where, row.known(change.table))]

    def _returned(self, change: Change, answer: dict[str, Any]) -> list[dict[str, Any]]:
        names = [column[0].lower() for column in answer["columns"] or ()]
        if len(change.outputs) == len(names):
            names = [
                expr[2] if expr[0] == "col" else name for name, (_, expr) in zip(names, change.outputs, strict=True)
            ]
        return [dict(zip(names, row, strict=True)) for row in answer["rows"] if answer.get("made") != "value"]

    def _new(self, table: str, assigned: dict[str, Any]) -> dict[str, Any]:
        declared = self._knowledge.tables[table]
        left_out = {*declared.columns} - {*assigned, *declared.defaults, *declared.keys[0]}
        return dict.fromkeys(left_out) | self.values(assigned, table)

    def _insert(self, change: Change, answer: dict[str, Any], origin: str) -> None:
        knowledge, table = self._knowledge, change.table
        returned, primary = self._returned(change, answer), knowledge.tables[table].keys[0]
        for at, assigned in enumerate(change.rows):
            cells = self._new(table, assigned)
            given = returned[at] if len(returned) == len(change.rows) else {}
            if answer.get("last_id") and len(primary) == len(change.rows) == 1 and cells.get(primary[0]) is None:
                given = {primary[0]: answer["last_id"]} | given
            knowledge.examples |= {(table, name): value for name, value in given.items() if name not in assigned}
            while earlier := knowledge.keyed(table, cells | given):  # a later flight saw it
                knowledge.remove(table, earlier)
            row = knowledge.add(table, Row(cells | given | answer.get("assumed", {}), origin, is_new=True))
            knowledge.made_up += [value for name in primary if not origin and name in given and (value := given[name])]
            for region in list(knowledge.regions[table]):
                knowledge.joins(table, row, region)

    def apply(self, change: Change, answer: dict[str, Any], origin: str) -> None:
        knowledge, table, assigned = self._knowledge, change.table, change.rows[0]
        knowledge.changed(table)
        if change.op == "insert":
            return self._insert(change, answer, origin)
        try:
            aimed_at: list[Row] | None = self._aimed_at(change)
        except Unsettled:
            aimed_at = None
        for row in list(knowledge.rows[table]) if answer["count"] != 0 else ():
            is_hit = row in (aimed_at or ()) or knowledge.meets(table, row, change.where)
            if is_hit is None and aimed_at is not None and knowledge.keyed(table, row.cells):
                continue
            if change.op == "delete" and is_hit is not False:
                knowledge.remove(table, row) if is_hit else setattr(row, "is_doubtful", True)
            elif is_hit is not False:
                new = self.values(assigned, table, row) if is_hit else {}
                row.cells = {name: value for name, value in row.cells.items() if name not in assigned} | new
                row.holds = {each for each in row.holds if not _mentions([each], assigned)}
                knowledge.index(table, row)
        for region in list(knowledge.regions[table]):
            if _mentions(region.conditions, assigned) and answer["count"] != 0:
                if aimed_at is None:  # rows that nobody saw may have come to meet its conditions
                    knowledge.regions[table] = [each for each in knowledge.regions[table] if each is not region]
                for row in [each for each in aimed_at or () if each not in region.rows]:
                    knowledge.joins(table, row, region)
        if change.op == "delete":
            knowledge.saw_all(table, change.where, [], origin)
            for name in [name for name, each in knowledge.tables.items() if table in each.parents.values()]:
                knowledge.forget(name)  # the database may have deleted or changed those too
        return None

    def imply(self, change: Change, answer: dict[str, Any], origin: str) -> None:
        """What a write that worked says of the table as it was before."""
        knowledge, table = self._knowledge, change.table
        if change.op != "insert":
            if answer["count"] == 0 and change.op == "delete":
                knowledge.saw_all(table, change.where, [], origin)
            return
        for cells in (self.values(each, table) for each in change.rows):
            for key in knowledge.tables[table].keys:
                if all(cells.get(name) is not None for name in key):
                    knowledge.saw_all(table, held_to(table, {name: cells[name] for name in key}), [], origin)

    def imply_refusal(self, change: Change, kind: str, names: list[str], may_make_up: bool) -> None:
        """What the constraint that a write broke says of the tables."""
        knowledge, table = self._knowledge, change.table
        cells, parents = self.values(change.rows[0], table), knowledge.tables[table].parents
        if len(change.rows) > 1:
            return
        if kind == "foreign_key" and change.op != "delete":
            unproven = [
                (parents[name], {knowledge.tables[parents[name]].keys[0][0]: cells[name]})
                for name in names or parents
                if name in parents and cells.get(name) is not None
            ]
            unproven = [each for each in unproven if not knowledge.keyed(*each)]
            if len(unproven) == 1:
                knowledge.saw_all(unproven[0][0], held_to(*unproven[0]), [], "")
        key = {name: cells.get(name) for name in names}
        if kind == "unique" and may_make_up and key and None not in key.values() and not knowledge.keyed(table, key):
            knowledge.regions[table] = [each for each in knowledge.regions[table] if not each.origin]
            others = dict.fromkeys(knowledge.tables[table].columns) | cells
            primary = {name: self._made_up(table, name, cells.get(name)) for name in knowledge.tables[table].keys[0]}
            origin = f"no flight saw the row of {table} with this {' and '.join(key)}: its other columns are made up"
            knowledge.saw(table, others | primary | key, origin)

    def _made_up(self, table: str, name: str, like: Any = None) -> Any:
        knowledge = self._knowledge
        like = like or next((row.cells[name] for row in knowledge.rows[table] if row.cells.get(name)), None)
        number = _FIRST_ID + len(knowledge.made_up)
        knowledge.made_up.append(value := uuid.UUID(int=number, version=4) if isinstance(like, uuid.UUID) else number)
        return value if type(like) is not str else uuid.UUID(int=number, version=4).hex

    def _default(self, table: str, name: str) -> Any:
        example = self._knowledge.examples.get((table, name), Unsettled)
        if example is Unsettled:
            seen = (row.cells[name] for row in self._knowledge.rows[table] if row.cells.get(name))
            if not (re.search("created|updated|_at$", name) and (example := next(seen, None))):
                raise Unsettled(f"no flight saw what the database puts into {table}.{name}")
        if type(example) is dt.datetime:
            example = self._now if example.tzinfo else self._now.replace(tzinfo=None)
        elif type(example) is str and re.match(r"\d{4}-\d\d-\d\d \d\d:", example):
            example = f"{self._now:%Y-%m-%d %H:%M:%S}"
        return example

    def _check(self, table: str, cells: dict[str, Any], written: Any, row: Row | None) -> set[str]:
        """Raises Violation, or gives the constraints that can't be checked."""
        knowledge, declared, unchecked = self._knowledge, self._knowledge.tables[table], set()
        for name in declared.required:
            if name in cells and cells[name] is None and (name in written or not row) and name not in declared.keys[0]:
                raise Violation(f"{table}.{name} can't be NULL")
        for key in [each for each in declared.keys if set(each) & set(written) and set(each) <= cells.keys()]:
            conditions = held_to(table, {name: cells[name] for name in key})
            try:
                others = [each for each in knowledge.candidates(table, conditions) if each is not row]
                if any(knowledge.meets(table, each, conditions) for each in others):
                    raise Violation(f"another row of {table} has this {' and '.join(key)}")
            except Unsettled as problem:
                if isinstance(problem, Violation):
                    raise
                unchecked.add(f"the uniqueness of {', '.join(key)}")
        for name, parent in declared.parents.items():
            if name in written and cells.get(name) is not None:
                conditions = held_to(parent, {knowledge.tables[parent].keys[0][0]: cells[name]})
                try:
                    found = [
                        knowledge.meets(parent, each, conditions) for each in knowledge.candidates(parent, conditions)
                    ]
                except Unsettled:
                    found = [None]
                if not any(found) and None not in found:
                    raise Violation(f"{table}.{name} refers to no row of {parent}")
                unchecked |= set() if any(found) else {f"the reference of {name} to {parent}"}
        for check in declared.checks:
            try:
                (_, test), known = (
                    statements.read(f'SELECT {check} FROM "{table}"', None).outputs[0],
                    Row(cells, "").known(table),
                )
                is_broken = self._evaluation.of(test, known) is False
            except Unsettled:
                is_broken = False
                unchecked.add(f"the check {check}")
            if is_broken:
                raise Violation(f"it breaks the check {check} of {table}")
        return unchecked

    def answer(self, change: Change) -> tuple[dict[str, Any], list[str], set[str]]:
        """A write's answer without its columns, their names, and the constraints that couldn't be checked."""
        knowledge, table, unchecked = self._knowledge, change.table, set[str]()
        declared, rows, extra = knowledge.tables[table], [], dict[str, Any]()
        outputs = self._queries.expanded(change.outputs, (Source(table, table),))
        for assigned in change.rows if change.op == "insert" else ():
            cells, assumed = self._new(table, assigned), dict[str, Any]()
            unchecked |= self._check(table, cells, assigned, None)
            for name in {*declared.columns, *(name for each, name in knowledge.examples if each == table)} - {
                *assigned
            }:
                with suppress(Unsettled):
                    assumed |= {} if name in (*cells, *declared.keys[0]) else {name: self._default(table, name)}
            if len(primary := declared.keys[0]) == 1 and cells.get(primary[0]) is None:
                cells[primary[0]] = self._made_up(table, primary[0])
                knowledge.relied_on.add(f"a new row of {table} gets an id that is made up")
            knowledge.relied_on.update(
                f"{table}.{name} gets the default that it had in another flight" for name in assumed
            )
            extra = {"assumed": assumed, "last_id": cells.get(primary[0]) if type(cells.get(primary[0])) is int else 0}
            rows.append(Row(cells | assumed, ""))
        for row in self._aimed_at(change) if change.op != "insert" else ():
            kept = {name: value for name, value in row.cells.items() if name not in change.rows[0]}
            rows.append(Row(kept | self.values(change.rows[0], table, row), ""))
            written = [name for name in change.rows[0] if not is_same(row.cells.get(name), rows[-1].cells.get(name))]
            unchecked |= self._check(table, rows[-1].cells, written, row) if change.op == "update" else set()
            children = [name for name, each in knowledge.tables.items() if table in each.parents.values()]
            unchecked |= {f"the references from {name}" for name in children if change.op == "delete"}
        returned = [[self._evaluation.of(expr, row.known(table)) for _, expr in outputs] for row in rows]
        answer = {"rows": returned if outputs else [], "count": len(rows), **extra}
        return answer, [name for name, _ in outputs], unchecked


def _mentions(conditions: Any, names: Any) -> bool:
    return any(each[2] in names for each in statements.columns(*conditions))
