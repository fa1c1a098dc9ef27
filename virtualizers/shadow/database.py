"""A database rebuilt from what one flight saw and, where that settles nothing, from what the others did."""

import datetime as dt
import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

from timeless.flights import describe
from timeless.flights.model import Event, Flight
from virtualizers import dbapi
from virtualizers.shadow import effects, queries, statements
from virtualizers.shadow.changes import Changes, Violation
from virtualizers.shadow.knowledge import Knowledge, Table
from virtualizers.shadow.others import Others
from virtualizers.shadow.statements import Change, Select, Unsettled

Waiting = list[tuple[Event, list[Event]]]  # recorded statements, each with the writes that stood when it ran
# SQLAlchemy picks a number's conversion by PostgreSQL's code for its type.
_TYPE_CODES = {bool: 16, int: 23, float: 701, str: 25, dt.date: 1082, dt.datetime: 1114, Decimal: 1700, uuid.UUID: 2950}
_IN_SQLITE: dict[type, Any] = {bool: int, Decimal: float}
_MISSING = re.compile(
    r"(?i)(?:no such (?:column|table): |no column named |unknown column '"
    r"|(?:column|relation) (?=[^\n]* does not exist))"
    r"\"?(?:\w+\.)?(\w+)"
)


def _read(event: Event) -> list[Select | Change]:
    return statements.read_all(event.call, event.ask)


def _statements(events: Iterable[Event]) -> list[Event]:
    return [each for each in events if effects.sql_of(each) and not effects.control(each)[0]]


def _writes(events: Iterable[Event]) -> list[Event]:
    return [each for each in _statements(events) if effects.write(each) and not each.error]


def _kept(events: list[Event]) -> list[Event]:
    gone = effects.undone(events)
    return _statements(each for at, each in enumerate(events) if at not in gone)


def _autocommits(flight: Flight) -> bool:
    """Django's recordings don't say where a transaction begins, so a write before a rollback may stand."""
    return any(name.startswith("django:") for name in flight.facts)


def _waiting(events: list[Event], autocommits: bool) -> Iterator[tuple[Event, list[Event]]]:
    before: list[Event] = []
    for at, event in enumerate(events):
        if _statements([event]):
            yield event, before
            before = before + _writes([event]) if effects.write(event) else before
        elif before and effects.control(event)[0] and not autocommits:
            before = _writes(_kept(events[: at + 1]))


def _is_sqlite(events: list[Event]) -> bool:
    """Only its driver has `?` for a parameter, and only it and asyncpg give no types of columns."""
    for event in events:
        text, answer = re.sub(r"'[^']*'", "", effects.sql_of(event)), event.answer or {}
        if answer.get("columns") and "status" not in answer:
            return answer.get("made") != "Record" and all(each[1] is None for each in answer["columns"])
        if re.search(r"[=(,] ?\?", text):
            return True
    return False


def _is_repeat(one: Event, other: Event) -> bool:
    parts = ("rows", "count", "last_id", "parts")
    return one.ask == other.ask and all(one.answer.get(name) == other.answer.get(name) for name in parts)


def _answer_of(event: Event) -> dict[str, Any]:
    """With no claim that the driver didn't make."""
    answer, limit = dict(event.answer), event.ask.get("limit")
    if limit and len(answer["rows"]) >= limit:  # asyncpg's
        answer["all"] = False
    # SQLite counts what RETURNING gives only once that is fetched, and asyncpg's `fetch` counts only the rows it gave.
    if event.call != "execute" or ("status" not in answer and answer["all"] != bool(answer["columns"])):
        answer["count"] = -1
    return answer if event.call == "execute" else answer | {"last_id": 0, "rows": []}


class _State:
    def __init__(self, flight: Flight, knowledge: Knowledge, may_make_up: bool) -> None:
        self.knowledge, self._may_make_up = knowledge, may_make_up
        self.changes = Changes(knowledge, describe.moment(flight.time_ns))

    def affected(self, writes: Iterable[Event]) -> set[str]:
        found = set()
        for event in writes:
            write, tables = effects.write(event), effects.tables(event)
            if not write or write.op == "statement":
                tables |= {*self.knowledge.tables, *(table for table, _ in self.knowledge.named)}
                tables |= {name for each in self.knowledge.results for name in each.tables}
            is_plain = (
                write and write.op == "insert" and not re.search(r"(?i)\b(?:replace|update|delete)\b", event.ask["sql"])
            )
            found |= tables if is_plain else self.knowledge.below(*tables)
        return found

    def _refused(self, event: Event) -> None:
        with suppress(Unsettled):
            if event.call == "execute" and effects.write(event) and isinstance(change := _read(event)[0], Change):
                self.changes.imply_refusal(change, *effects.violation(event), self._may_make_up)

    def note(self, events: list[Event]) -> None:
        """The columns that there are, and what they hold, whenever that was."""
        for event in events:
            with suppress(Unsettled):
                for each in _read(event)[:1] if not event.error else ():
                    self.knowledge.named |= statements.named(each)
                    sources = each.sources if isinstance(each, Select) else (statements.Source(each.table, each.table),)
                    queries.given(self.knowledge, each.outputs, sources, event.answer)

    def follow(self, event: Event, origin: str) -> None:
        if event.error:
            return None if origin else self._refused(event)
        try:
            asked, answers = _read(event), event.answer.get("parts")
            if answers:
                asked = _one_by_one(asked)
            for each, answer in zip(asked, answers or [_answer_of(event)] * len(asked), strict=True):
                if isinstance(each, Change):
                    self.changes.apply(each, answer, origin)
                else:
                    queries.learn(self.knowledge, each, answer, effects.tables(event), origin)
        except Unsettled:
            self.knowledge.forget(*self.affected(_writes([event])))
        return None

    def catch_up(self, waiting: Waiting, made: list[Event], origin: str) -> Waiting:
        """Learns from the statements whose tables have had just the writes that are `made`. Gives the rest."""
        rest, reach = [], {id(each): self.affected([each]) for each in made}
        for event, before in waiting:
            tables = effects.tables(event)
            if event.error:
                tables |= {parent for name in tables for parent in self.knowledge.tables[name].parents.values()}
            reach |= {id(each): self.affected([each]) for each in before if id(each) not in reach}
            ours, theirs = ([each for each in writes if reach[id(each)] & tables] for writes in (made, before))
            if len(ours) != len(theirs) or not all(map(_is_repeat, ours, theirs)):
                rest += [(event, before)] * (len(ours) < len(theirs))
            elif event.error or not effects.write(event):
                self.follow(event, origin)
            else:
                with suppress(Unsettled):
                    for each in _read(event)[:1]:
                        if isinstance(each, Change):
                            self.changes.imply(each, _answer_of(event), origin)
        return rest


def _one_by_one(asked: list[Select | Change]) -> list[Any]:
    return [each._replace(rows=(row,)) for each in asked if isinstance(each, Change) for row in each.rows]


class Database:
    def __init__(self, flight: Flight, recorded: list[Event], others: Others, is_fresh: Callable[[Any], bool]) -> None:
        """`recorded` are the flight's events that aren't void."""
        self._flight, self._recorded, self._others, self._is_fresh = flight, recorded, others, is_fresh

    def _borrow(self, state: _State, flight: Flight, wanted: set[str]) -> None:
        origin = f"rows that this flight didn't see are as the flight {flight.id[:12]} saw them"
        events = [each for each in flight.events if not _statements([each]) or effects.tables(each) & wanted]
        state.note(_statements(events))
        for event in (kept := _kept(events)):
            state.follow(event, origin)
        if flight.time_ns >= self._flight.time_ns:  # its writes were followed only to see what the database fills in
            state.knowledge.forget(*state.affected(_writes(events)))
            state.catch_up(list(_waiting(events, _autocommits(flight))), [], origin)
            own = list(self._flight.events)  # what this flight wrote in production, the later one saw
            state.knowledge.forget(*state.affected(_writes(own if _autocommits(self._flight) else _kept(own))))
        elif len(kept) < len(_statements(events)) if _autocommits(flight) else effects.is_uncommitted(events):
            state.knowledge.forget(*state.affected(_writes(events)))

    def _state(self, asked: Event, log: list[Event], wanted: set[str]) -> _State:
        """Other flights that touched the `wanted` tables count too: the nearer in time, the more."""
        flights, now = self._others.touching(wanted) if wanted else [], self._flight.time_ns
        events = [*self._flight.events, asked, *(each for flight in flights[:1] for each in flight.events)]
        tables = {name: Table(**each) for name, each in self._others.tables.items()}
        knowledge = Knowledge(tables, self._is_fresh, _is_sqlite(_statements(events)))
        state = _State(self._flight, knowledge, may_make_up=bool(wanted))
        state.note(_statements(self._flight.events))
        for flight in sorted(flights, key=lambda each: (each.time_ns < now, -abs(each.time_ns - now))):
            self._borrow(state, flight, wanted)
        knowledge.spent.clear()
        knowledge.relied_on.clear()
        made: list[Event] = []
        waiting = state.catch_up(list(_waiting(self._recorded, _autocommits(self._flight))), made, "")
        for event in _kept(log):
            state.follow(event, "")
            if _writes([event]):
                made.append(event)
                waiting = state.catch_up(waiting, made, "")
        return state

    def _check_names(self, knowledge: Knowledge, event: Event, asked: Select | Change) -> None:
        """A statement with a wrong name fails even where it would find no row."""
        tables, named = effects.tables(event), statements.named(asked)
        failures = (each.error.message for each in _statements(self._flight.events) if each.error)
        for name in {name.lower() for each in failures for name in _MISSING.findall(each)}:
            if name in tables or any(name == each for _, each in named):
                raise Violation(f"production's database has no {name}")
        for table, name in sorted(named):
            owners = [table] if table else sorted(tables)
            if table and table not in tables:
                raise Unsettled(f"{table} is none of its tables")
            if any((each, name) in knowledge.named for each in (*owners, "")):
                continue
            listed = [knowledge.starred.get(each) or knowledge.tables[each].columns for each in owners]
            if not any(name in map(str.lower, each) for each in listed):
                if table in knowledge.starred:
                    raise Unsettled(f"no flight saw a column {name} in {table}")
                knowledge.relied_on.add(f"{' or '.join(owners) or 'the query'} has a column {name}")

    def _uncured(self, state: _State, change: Change, log: list[Event], unchecked: set[str]) -> None:
        """A write that production's database refused doesn't go through because some other part of it has changed."""
        knowledge, declared = state.knowledge, state.knowledge.tables[change.table]
        since = {write for each in _writes(_kept(log)) if "parts" in each.answer and (write := effects.write(each))}
        for event in _statements(self._recorded):
            if not event.error or (write := effects.write(event)) is None or write[:2] != change[:2]:
                continue
            (kind, names), related = effects.violation(event), set()
            if kind == "foreign_key" and change.op == "delete":
                related = {child for child, _ in knowledge.references(change.table)}
            elif kind == "foreign_key":
                names = names or list(declared.parents)
                related = {declared.parents.get(name, "") for name in names}
            elif kind == "unique" and set(names) in map(set, declared.keys):
                related = {change.table}
            if not unchecked and any(each.target in related for each in since):
                continue  # the code has since removed what was in the way, or added what was missing
            refused = _one_by_one(_read(event))
            for old in refused if len(refused) == 1 or unchecked or not declared.columns else ():
                both = [*old.rows[0], *change.rows[0]]
                blamed = [name for name in names if name in both or kind == "not_null"] or list(old.rows[0])
                if not state.changes.differ(old, change, blamed):
                    raise Violation(f"production's database refused the same {', '.join(blamed) or change.op}")

    def _written(self, state: _State, asked: list[Select | Change], log: list[Event]) -> dict[str, Any]:
        """`parts` has the answer for each row, from which a later state is rebuilt."""
        parts = []
        for change in map(state.changes.resolved, _one_by_one(asked)):
            answer, unchecked = state.changes.answer(change)
            if answer["count"]:
                self._uncured(state, change, log, unchecked)
            relied_on = set(state.knowledge.relied_on)
            state.changes.apply(change, answer, "")
            parts.append(answer)
            listed = "".join(f"{each}, " for each in sorted(unchecked))
            accepted = (
                f"the database accepts the {change.op} of {change.table}. Not checked: {listed}types and triggers"
            )
            state.knowledge.relied_on = relied_on | {accepted}
        return {
            "columns": parts[0]["columns"] if parts else [],
            "rows": [row for each in parts for row in each["rows"]],
            "count": sum(each["count"] for each in parts),
            "last_id": parts[-1].get("last_id") if parts else None,
            "parts": parts,
        }

    def _answer(self, event: Event, log: list[Event], wanted: set[str]) -> tuple[dict[str, Any], set[str]]:
        asked, write, state = _read(event), effects.write(event), self._state(event, log, wanted)
        knowledge = state.knowledge
        for each in asked[:1]:
            self._check_names(knowledge, event, each)
        answer: dict[str, Any]
        if asked and isinstance(asked[0], Select):
            names, rows = queries.Queries(knowledge).answer(asked[0])
            answer = {"count": -1 if knowledge.is_sqlite else len(rows), "status": f"SELECT {len(rows)}"}
            tables = ", ".join(sorted(effects.tables(event))) or "no table"
            knowledge.relied_on.add(f"a read of {tables} is answered from the rows that were seen")
        else:
            answer = self._written(state, asked, log)
            names, rows, op = [name for name, _ in answer["columns"]], answer["rows"], write.op if write else ""
            answer["status"] = f"{op.upper()}{' 0' * (op == 'insert')} {answer['count']}"
        columns: list[list[Any]] = [[name, None] for name in names]
        if knowledge.is_sqlite:
            rows = [[_IN_SQLITE.get(type(each), lambda same: same)(each) for each in row] for row in rows]
        else:
            for at, name in enumerate(names):
                kind = next((type(row[at]) for row in rows if row[at] is not None), Decimal)
                columns[at] = [
                    call[1].lower() if (call := re.match(r"(\w+) ?\(", name)) else name,
                    _TYPE_CODES.get(kind, 25),
                ]
        made = dbapi.MADE.get(event.ask.get("rows", ""), "tuple")
        answer |= {"columns": columns or None, "rows": rows[: event.ask.get("limit")], "all": True, "made": made}
        return answer, knowledge.relied_on - {""}

    def answer(self, event: Event, log: list[Event]) -> tuple[dict[str, Any], set[str]]:
        """With its assumptions. `log` is what the code has asked so far, with the answers. Raises Unsettled."""
        if effects.is_aborted(log, _autocommits(self._flight)):
            raise Violation("a statement has failed in its transaction, which must be rolled back first")
        wanted = effects.tables(event)
        if not effects.write(event):
            with suppress(Unsettled):
                return self._answer(event, log, set())
            return self._answer(event, log, wanted)
        parents = {name: set(each.get("parents", {}).values()) for name, each in self._others.tables.items()}
        related = ({name} | each for name, each in parents.items() if name in wanted or each & wanted)
        return self._answer(event, log, wanted.union(*related))
