"""Applies writes to what is known, and learns from the ones that were recorded."""

import datetime as dt
import re
import uuid
from contextlib import suppress
from typing import Any

from virtualizers.shadow import queries, statements
from virtualizers.shadow.evaluation import is_same, normal
from virtualizers.shadow.knowledge import Knowledge, Region, Row, held_to
from virtualizers.shadow.statements import Change, Expr, Source, Unsettled

Cells = dict[str, Any]
_FIRST_ID = 900_000_001
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d \d\d:")


class Violation(Unsettled):
    """The database would refuse this write."""


def _mentions(conditions: Any, names: Any) -> bool:
    return any(each[2] in names for each in statements.columns(*conditions))


class Changes:
    """An answer's `count` is negative where it isn't known, and its `assumed` cells are those that we made up."""

    def __init__(self, knowledge: Knowledge, now: dt.datetime) -> None:
        self._knowledge, self._queries, self._now = knowledge, queries.Queries(knowledge), now
        self._evaluation = self._queries.evaluation

    def values(self, assigned: dict[str, Expr], table: str, row: Row | None = None) -> Cells:
        """Those that can be computed."""
        cells = {}
        for name, expr in assigned.items():
            with suppress(Unsettled):
                cells[name] = self._evaluation.of(expr, row.known(table) if row else {})
        return self._knowledge.stored(table, cells)

    def differ(self, one: Change, other: Change, names: list[str]) -> bool:
        """Whether two writes are known to put different things into one of these columns."""

        def cells(change: Change) -> Cells:
            table, assigned = change.table, change.rows[0]
            row = self._knowledge.keyed(table, self._knowledge.implied(table, table, change.where))
            has_default = self._knowledge.tables[table].defaults if change.op == "insert" else names
            left_out = {name: ... if name in has_default else None for name in names if name not in assigned}
            return left_out | self.values(assigned, table, row)

        old, new = cells(one), cells(other)
        known = (name for name in names if name in old and name in new)
        return any(old[name] != new[name] and not is_same(old[name], new[name]) for name in known)

    def _rows(self, table: str, conditions: tuple[Expr, ...], needs: Any = ()) -> list[Row]:
        rows = self._knowledge.candidates(table, conditions, needs)
        return [row for row in rows if self._evaluation.holds(conditions, row.known(table))]

    def _holding(self, table: str, cells: Cells) -> list[Row] | None:
        """All the rows that have these cells, if that is known."""
        with suppress(Unsettled):
            return self._rows(table, held_to(table, cells))
        return None

    def resolved(self, change: Change) -> Change:
        """With its columns named, and an upsert as the insert or the update that it comes to."""
        table, conflict = change.table, change.conflict
        if any("#0" in each for each in change.rows):
            if len(names := self._knowledge.starred.get(table, [])) != len(change.rows[0]):
                raise Unsettled(f"no flight saw the order of the columns of {table}")
            rows = ({names[int(at[1:])].lower(): expr for at, expr in each.items()} for each in change.rows)
            change = change._replace(rows=tuple(rows))
        if not conflict:
            return change
        declared, cells = self._knowledge.tables[table], self._new(table, change.rows[0])
        if len(change.rows) > 1 or not (conflict.key or declared.columns):
            raise Unsettled(f"which rows of {table} it conflicts with isn't known")
        if conflict.key and declared.columns and set(conflict.key) not in map(set, declared.keys):
            raise Unsettled(f"no key of {table} is declared for its conflict")
        keys = [key for key in declared.keys if key != declared.primary or set(key) & change.rows[0].keys()]
        problem = None
        for key in [list(conflict.key)] if conflict.key else keys:
            held = {name: cells[name] for name in key if name in cells}
            if len(held) < len(key) or (found := self._holding(table, held)) is None:
                problem = Unsettled(f"no flight saw whether a row of {table} has this {' and '.join(key)}")
            elif found:
                new: dict[Expr, Expr] = {("col", "excluded", name): statements.val(cells[name]) for name in cells}
                assigned = {name: statements.replaced(expr, new) for name, expr in conflict.assigned.items()}
                where = (*held_to(table, held), *(statements.replaced(each, new) for each in conflict.where))
                self._check(table, cells, (), None)
                return Change(
                    "update", table, (assigned,), where if assigned else (statements.val(False),), change.outputs
                )
        if problem:
            raise problem
        return change._replace(conflict=None)

    def _returned(self, change: Change, answer: dict[str, Any]) -> list[Cells]:
        with suppress(Unsettled):
            rows = queries.given(self._knowledge, change.outputs, (Source(change.table, change.table),), answer)
            return [{expr[2]: value for expr, value in row.items() if expr[0] == "col"} for row in rows]
        return []

    def _new(self, table: str, assigned: dict[str, Expr]) -> Cells:
        declared = self._knowledge.tables[table]
        left_out = {*declared.columns} - {*assigned, *declared.defaults, *declared.primary}
        cells = dict.fromkeys(left_out) | self.values(assigned, table)
        return {name: value for name, value in cells.items() if value is not None or name not in declared.primary}

    def _spend(self, table: str, assigned: dict[str, Expr], cells: Cells) -> None:
        """A fresh value is about to be written, so from here on a region says which rows hold it."""
        knowledge = self._knowledge
        knowledge.spent |= {(table, name) for name in assigned if name not in cells}
        for name, value in cells.items():
            if knowledge.is_fresh(table, name, value):
                knowledge.regions[table].append(Region(held_to(table, {name: value}), {}, ""))
                knowledge.spent.add((table, name, normal(value)))

    def _insert(self, change: Change, answer: dict[str, Any], origin: str) -> None:
        knowledge, table, assumed = self._knowledge, change.table, answer.get("assumed", {})
        returned, primary = self._returned(change, answer), knowledge.tables[table].primary
        for at, assigned in enumerate(change.rows):
            cells, given = self._new(table, assigned), returned[at] if len(returned) == len(change.rows) else {}
            is_numbered = (
                len(primary) == 1 and primary[0] not in cells and assigned.get(primary[0], ("val",))[0] == "val"
            )
            is_int = is_numbered and type(knowledge.samples.get((table, primary[0]), 0)) is int
            if is_int and answer.get("last_id") and len(change.rows) == 1:
                given = {primary[0]: answer["last_id"]} | given
            knowledge.examples |= {(table, name): value for name, value in given.items() if name not in assigned}
            cells |= assumed | given
            knowledge.made_up += [normal(assumed[name]) for name in primary if name in assumed]
            while earlier := knowledge.keyed(table, cells):  # a later flight saw it
                knowledge.remove(table, earlier)
            self._spend(table, assigned, cells)
            row = knowledge.add(table, Row(cells, origin, written=set(assigned)))
            for region in knowledge.regions[table]:
                region.rows[row] = None
            for child, name in (
                knowledge.references(table) if is_numbered and primary[0] in cells and not origin else ()
            ):
                conditions = held_to(child, {name: cells[primary[0]]})
                if not assumed and not any(knowledge.meets(child, each, conditions) for each in knowledge.rows[child]):
                    knowledge.regions[child].append(Region(conditions, {}, f"nothing refers to a new row of {table}"))

    def _hits(self, change: Change, aimed_at: list[Row] | None) -> dict[Row, bool]:
        """The rows that a write may change, each with whether it does."""
        knowledge, table, found = self._knowledge, change.table, dict.fromkeys(aimed_at or (), True)
        beside = [each.rows for each in knowledge.regions[table] if found.keys() <= each.rows.keys()]
        for row in [each for each in knowledge.rows[table] if each not in found]:
            if (is_hit := knowledge.meets(table, row, change.where)) is None and aimed_at is not None:
                if any(row in each for each in beside) or all(row.differs(each.cells) for each in aimed_at):
                    continue
            found |= {} if is_hit is False else {row: bool(is_hit)}
        return found

    def _update(self, change: Change, aimed_at: list[Row] | None, assumed: Cells) -> None:
        knowledge, table, assigned = self._knowledge, change.table, change.rows[0]
        hits, constant = self._hits(change, aimed_at), Row(self.values(assigned, table) | assumed, "")
        new = {row: self.values(assigned, table, row) | assumed if is_hit else {} for row, is_hit in hits.items()}
        self._spend(table, assigned, constant.cells)
        for row, cells in new.items():
            row.cells = {name: value for name, value in row.cells.items() if name not in assigned} | cells
            row.holds = {each for each in row.holds if not _mentions([each], assigned)}
            row.written = None if row.written is None else row.written | assigned.keys()
            knowledge.add(table, row)
        for region in [each for each in knowledge.regions[table] if _mentions(each.conditions, assigned)]:
            rows = (each for each in ([constant] if aimed_at is None else aimed_at) if each not in region.rows)
            entering = [each for each in rows if knowledge.meets(table, each, region.conditions) is not False]
            if constant not in entering and all(row.differs(each.cells) for row in entering for each in region.rows):
                region.rows |= dict.fromkeys(entering)
            else:
                knowledge.regions[table].remove(region)

    def _referring(self, change: Change, aimed_at: list[Row] | None) -> dict[str, bool]:
        """The tables that may refer to a row whose key goes away, each with whether it is known to."""
        knowledge, primary, found = self._knowledge, self._knowledge.tables[change.table].primary, dict[str, bool]()
        is_kept = change.op == "update" and change.rows[0].keys().isdisjoint(primary)
        for child, name in knowledge.references(change.table) if not is_kept else ():
            for row in [Row({}, "")] if aimed_at is None else aimed_at:
                key = {name: row.cells[primary[0]]} if len(primary) == 1 and primary[0] in row.cells else {}
                if not key or self._holding(child, key) != []:
                    is_seen = any(knowledge.meets(child, each, held_to(child, key)) for each in knowledge.rows[child])
                    found[child] = found.get(child) or bool(key and is_seen)
        return found

    def apply(self, change: Change, answer: dict[str, Any], origin: str) -> None:
        if answer["count"] == 0 and change.conflict:
            return
        knowledge, table = self._knowledge, change.table
        change, aimed_at = self.resolved(change), None
        if change.op == "insert":
            self._insert(change, answer, origin)
            knowledge.changed(table)
            return
        with suppress(Unsettled):
            aimed_at = self._rows(table, change.where)
        if answer["count"] == 0 or (aimed_at is not None and 0 < answer["count"] != len(aimed_at)):
            aimed_at = None if answer["count"] else []
        if aimed_at == []:
            return
        referring = self._referring(change, aimed_at)
        if change.op == "update":
            self._update(change, aimed_at, answer.get("assumed", {}))
            for cells in self._returned(change, answer):
                knowledge.saw(table, cells, origin)
        else:
            for row, is_hit in self._hits(change, aimed_at).items():
                row.is_doubtful = True
                if is_hit:
                    knowledge.remove(table, row)
            knowledge.saw_all(table, change.where, [], origin)
        knowledge.changed(table)
        knowledge.forget(*knowledge.below(*referring))  # the database may have deleted or changed those too

    def imply(self, change: Change, answer: dict[str, Any], origin: str) -> None:
        """What a write that worked says of the table as it was before."""
        knowledge, table = self._knowledge, change.table
        if change.op != "insert" and answer["count"] >= 0:
            is_all = change.op == "delete" or knowledge.is_sqlite  # MySQL may count only the rows that it changed
            knowledge.saw_count(table, change.where, answer["count"], origin, is_all)
        for assigned in change.rows if change.op == "insert" and not change.conflict else ():
            cells = self.values(assigned, table)
            for key in knowledge.tables[table].keys:
                if key and all(cells.get(name) is not None for name in key):
                    knowledge.saw_all(table, held_to(table, {name: cells[name] for name in key}), [], origin)

    def _parent(self, table: str, name: str, value: Any) -> tuple[str, Cells]:
        parent = self._knowledge.tables[table].parents[name]
        return parent, {next(iter(self._knowledge.tables[parent].primary), ""): value}

    def imply_refusal(self, change: Change, kind: str, names: list[str], may_make_up: bool) -> None:
        """What the constraint that a write broke says of the tables."""
        knowledge, table = self._knowledge, change.table
        declared, cells = knowledge.tables[table], self.values(change.rows[0], table)
        is_one = change.op == "insert" or knowledge.keys(table, knowledge.implied(table, table, change.where))
        if len(change.rows) > 1 or not is_one:
            return
        if kind == "foreign_key" and change.op != "delete":
            blamed = [name for name in names or change.rows[0] if name in declared.parents]
            parents = [self._parent(table, name, cells[name]) for name in blamed if cells.get(name) is not None]
            unproven = [each for each in parents if not (row := knowledge.keyed(*each)) or row.origin]
            is_other = change.op == "update" and not change.rows[0].keys().isdisjoint(declared.primary)
            if len(unproven) == 1 and set(blamed) <= cells.keys() and not is_other:
                knowledge.saw_all(unproven[0][0], held_to(*unproven[0]), [], "")
        key = {name: cells.get(name) for name in names}
        if kind != "unique" or not key or None in key.values():
            return
        conditions = held_to(table, key)
        origin = f"no flight saw the row of {table} with this {' and '.join(key)}: its other columns are made up"
        row = next((each for each in knowledge.rows[table] if knowledge.meets(table, each, conditions)), None)
        if not row:  # another request may have written it after this one looked
            regions = knowledge.regions[table]
            regions[:] = [each for each in regions if knowledge.meets(table, Row(key, ""), each.conditions) is False]
            knowledge.changed(table)
            primary = {name: self._made_up(table, name, -1 - len(knowledge.rows[table])) for name in declared.primary}
            others = dict.fromkeys(declared.columns) | cells | primary
            row = knowledge.saw(table, others | key, origin) if may_make_up else knowledge.saw(table, key, "")
        knowledge.regions[table].append(Region(conditions, {row: None}, ""))

    def _made_up(self, table: str, name: str, offset: int) -> Any:
        like, number = self._knowledge.samples.get((table, name)), _FIRST_ID + offset
        made = uuid.UUID(int=number, version=4)
        return made if isinstance(like, uuid.UUID) else made.hex if type(like) is str else number

    def _moment(self, like: Any) -> Any:
        if type(like) is dt.datetime:
            return self._now if like.tzinfo else self._now.replace(tzinfo=None)
        return f"{self._now:%Y-%m-%d %H:%M:%S}" if type(like) is str and _MOMENT.match(like) else None

    def _assumed(self, change: Change, assigned: dict[str, Expr], cells: Cells) -> Cells:
        """What the database would fill in."""
        knowledge, table, found = self._knowledge, change.table, {}
        declared, samples = (
            knowledge.tables[table],
            {key[1]: each for key, each in knowledge.samples.items() if key[0] == table},
        )
        examples = {name: each for (owner, name), each in knowledge.examples.items() if owner == table}
        timed = [name for name, expr in assigned.items() if expr == ("currenttimestamp",)]
        if change.op == "insert":
            filled = {*declared.columns, *examples} - {
                *assigned,
                *cells,
                *(name for key in declared.keys for name in key),
            }
            found = {
                name: examples[name] for name in sorted(filled & examples.keys()) if not self._moment(examples[name])
            }
            timed += [name for name in filled - {*found} if name in examples or re.search("created|updated", name)]
            knowledge.relied_on.update(f"{table}.{name} gets the default that it had in another row" for name in found)
            if len(declared.primary) == 1 and (name := declared.primary[0]) not in cells:
                if name not in assigned or (knowledge.is_sqlite and assigned[name] == statements.val(None)):
                    found[name] = self._made_up(table, name, len(knowledge.made_up))
                    knowledge.relied_on.add(f"a new row of {table} gets an id that is made up")
                elif assigned[name] == statements.val(None):
                    raise Violation(f"{table}.{name} can't be NULL")
        for name in timed:
            if moment := self._moment(samples.get(name, "0000-00-00 00:" if knowledge.is_sqlite else self._now)):
                found[name] = moment
                knowledge.relied_on.add(f"the database sets {table}.{name} to the flight's time")
        return found

    def _check(self, table: str, cells: Cells, written: Any, row: Row | None) -> set[str]:
        """Raises Violation, or gives the constraints that can't be checked. `row` is the one that is updated."""
        knowledge, declared, unchecked = self._knowledge, self._knowledge.tables[table], set()
        for name in [each for each in declared.required if each in written or not row]:
            if name in cells and cells[name] is None:
                raise Violation(f"{table}.{name} can't be NULL")
            unchecked |= {f"that {name} isn't NULL"} if name in written and name not in cells else set()
        for key in [each for each in declared.keys if set(each) & set(written)]:
            held = {name: cells[name] for name in key if name in cells}
            if any(
                knowledge.meets(table, each, held_to(table, held))
                for each in knowledge.rows[table]
                if len(held) == len(key) and (not row or each.differs(row.cells))
            ):
                raise Violation(f"another row of {table} has this {' and '.join(key)}")
            if self._holding(table, held) not in ([], [row]) or (len(held) < len(key) and None not in held.values()):
                unchecked.add(f"the uniqueness of {', '.join(key)}")
        for name in [each for each in declared.parents if each in written and cells.get(each, each) is not None]:
            found = self._holding(*self._parent(table, name, cells[name])) if name in cells else None
            if found == []:
                raise Violation(f"{table}.{name} refers to no row of {declared.parents[name]}")
            unchecked |= set() if found else {f"the reference of {name} to {declared.parents[name]}"}
        for check in declared.checks:
            try:
                ((_, test),) = statements.read(f'SELECT NOT ({check}) FROM "{table}"', None).outputs
                is_idle = row and not _mentions([test], written)
                is_broken = not is_idle and self._evaluation.of(test, Row(cells, "").known(table))
            except Unsettled:
                is_broken = False
                unchecked.add(f"the check {check}")
            if is_broken:
                raise Violation(f"it breaks the check {check} of {table}")
        return unchecked

    def _changed(self, change: Change, assumed: Cells, needs: set[str]) -> tuple[list[Cells], set[str]]:
        """The rows that an update leaves or a delete takes, and the constraints that couldn't be checked."""
        table, assigned, rows, unchecked = change.table, change.rows[0], [], set[str]()
        aimed_at = self._rows(table, change.where, needs | {each[2] for each in statements.columns(*assigned.values())})
        for row in aimed_at:
            kept = {name: value for name, value in row.cells.items() if name not in assigned}
            rows.append(cells := kept | self.values(assigned, table, row) | assumed)
            written = [name for name in assigned if not is_same(row.cells.get(name), cells.get(name))]
            unchecked |= self._check(table, cells, written, row) if change.op == "update" else set()
        keys = [key for cells in rows for key in self._knowledge.keys(table, cells)]
        if len(set(keys)) < len(keys):
            raise Violation(f"it gives two rows of {table} the same key")
        for child, is_known in self._referring(change, aimed_at).items():
            if is_known:
                raise Unsettled(f"a row of {child} refers to it, and what the database then does isn't known")
            unchecked.add(f"the references from {child}")
        return rows, unchecked

    def answer(self, change: Change) -> tuple[dict[str, Any], set[str]]:
        """To a resolved write of one set of values, with the constraints that couldn't be checked."""
        table, (assigned,) = change.table, change.rows
        outputs = self._queries.expanded(change.outputs, (Source(table, table),))
        cells = self._new(table, assigned) if change.op == "insert" else {}
        assumed = self._assumed(change, assigned, cells)
        if change.op == "insert":
            rows, unchecked = [cells | assumed], self._check(table, cells | assumed, {*assigned} - {*assumed}, None)
        else:
            rows, unchecked = self._changed(
                change, assumed, {each[2] for _, expr in outputs for each in statements.columns(expr)}
            )
        returned = [[self._evaluation.of(expr, Row(row, "").known(table)) for _, expr in outputs] for row in rows]
        answer = {"rows": returned if outputs else [], "count": len(rows), "assumed": assumed}
        if change.op == "insert":
            key = [rows[0].get(name) for name in self._knowledge.tables[table].primary]
            answer["last_id"] = key[0] if list(map(type, key)) == [int] else _FIRST_ID
        return answer | {"columns": [[name, None] for name, _ in outputs]}, unchecked
