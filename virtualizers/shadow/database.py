"""A database rebuilt from what one flight saw and, where that settles nothing, from what the others did."""

import datetime as dt
import uuid
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

from timeless.flights import describe
from timeless.flights.model import Event, Flight
from virtualizers import dbapi
from virtualizers.shadow import effects, queries, statements
from virtualizers.shadow.changes import Changes, Violation
from virtualizers.shadow.evaluation import is_same
from virtualizers.shadow.knowledge import Knowledge, Table
from virtualizers.shadow.others import Others
from virtualizers.shadow.statements import Change, Select, Unsettled

# SQLAlchemy picks a number's conversion by PostgreSQL's code for its type.
_TYPE_CODES = {bool: 16, int: 23, float: 701, str: 25, dt.date: 1082, dt.datetime: 1114, Decimal: 1700, uuid.UUID: 2950}


def _read(event: Event) -> list[Select | Change]:
    return statements.read_all(event.call, event.ask)


def _statements(events: Any) -> list[Event]:
    return [each for each in events if effects.sql_of(each) and not effects.control(each)[0]]


class _State:
    def __init__(self, flight: Flight, tables: dict[str, Table], is_fresh: Callable[[Any], bool]) -> None:
        self.knowledge = Knowledge(tables, is_fresh)
        self.changes = Changes(self.knowledge, describe.moment(flight.time_ns))

    def follow(self, event: Event, origin: str) -> None:
        if event.error:
            return
        try:
            for each in _read(event):
                if isinstance(each, Change):
                    self.changes.apply(
                        each, event.answer if event.call == "execute" else event.answer | {"last_id": 0}, origin
                    )
                else:
                    limit = event.ask.get("limit")  # asyncpg's
                    answer = (
                        event.answer | {"all": False} if limit and len(event.answer["rows"]) >= limit else event.answer
                    )
                    queries.learn(self.knowledge, each, answer, effects.tables(event), origin)
        except Unsettled:
            if write := effects.write(event):
                self.knowledge.forget(write.target)

    def begin_as(self, events: list[Event], origin: str, may_make_up: bool = False) -> None:
        """Learns how things stood before a flight's writes."""
        written: set[str] = set()
        for event in _statements(events):
            if not (write := effects.write(event)):
                if not effects.tables(event) & written:
                    self.follow(event, origin)
                continue
            with suppress(Unsettled):
                for each in _read(event) if write.target not in written else ():
                    if isinstance(each, Change) and not event.error:
                        self.changes.imply(each, event.answer, origin)
                    elif isinstance(each, Change) and not origin and event.call == "execute":
                        self.changes.imply_refusal(each, *effects.violation(event), may_make_up)
            written |= set() if event.error else {write.target}


class Database:
    def __init__(self, flight: Flight, recorded: list[Event], others: Others, is_fresh: Callable[[Any], bool]) -> None:
        """`recorded` are the flight's events that aren't void."""
        self._flight, self._recorded, self._others, self._is_fresh = flight, recorded, others, is_fresh
        self._tables = {name: Table(**each) for name, each in others.tables.items()}

    def _state(self, log: list[Event], wanted: set[str] | None) -> _State:
        """With `wanted`, other flights that touched those tables count too: the nearer in time, the more."""
        state, now = _State(self._flight, self._tables, self._is_fresh), self._flight.time_ns
        flights = self._others.touching(wanted) if wanted else []
        for flight in sorted(flights, key=lambda each: (each.time_ns < now, -abs(each.time_ns - now))):
            origin = f"rows that this flight didn't see are as the flight {flight.id[:12]} saw them"
            events = [
                each for each in flight.events if effects.control(each)[0] or effects.tables(each) & (wanted or set())
            ]
            gone = effects.undone(events)
            for event in _statements(each for at, each in enumerate(events) if at not in gone):
                state.follow(event, origin)
                if flight.time_ns >= now and (write := effects.write(event)):
                    state.knowledge.changed(write.target)
            if flight.time_ns >= now:  # its writes were followed only to see what the database fills in
                for write, _ in effects.standing(events):
                    state.knowledge.forget(write.target)
                state.begin_as(events, origin)
        state.begin_as(self._recorded, "", may_make_up=bool(wanted))
        gone = effects.undone(log)
        for event in _statements(each for at, each in enumerate(log) if at not in gone):
            state.follow(event, "")
        return state

    def _uncured(self, change: Change, changes: Changes) -> None:
        """A write that production's database refused doesn't go through because some other part of it has changed."""
        for event in _statements(self._recorded):
            if not event.error or (write := effects.write(event)) is None or write[:2] != change[:2]:
                continue
            kind, names = effects.violation(event)
            if kind == "foreign_key" and not names:
                names = list(self._tables.get(change.table, Table()).parents)
            refused = [each for one in _read(event) if isinstance(one, Change) for each in one.rows]
            for old in (changes.values(each, change.table) for each in refused if len(refused) == 1):
                blamed = [name for name in old if name in names] or list(old)
                for new in (changes.values(each, change.table) for each in change.rows):
                    if all(
                        name in new and (old[name] == new[name] or is_same(old[name], new[name])) for name in blamed
                    ):
                        raise Violation(f"production's database refused the same {', '.join(blamed) or change.op}")

    def _written(
        self, state: _State, asked: list[Select | Change], assumed: set[str]
    ) -> tuple[dict[str, Any], list[str]]:
        total: dict[str, Any] = {"rows": [], "count": 0}
        names: list[str] = []
        for change in asked:
            assert isinstance(change, Change)
            self._uncured(change, state.changes)
            answer, names, unchecked = state.changes.answer(change)
            state.changes.apply(change, answer | {"columns": [[name, None] for name in names]}, "")
            total = answer | {key: total[key] + answer[key] for key in ("rows", "count")}
            listed = "".join(f"{each}, " for each in sorted(unchecked))
            assumed.add(
                f"the database accepts the {change.op} of {change.table}. Not checked: {listed}types and triggers"
            )
        return total, names

    def _answer(self, state: _State, event: Event, assumed: set[str]) -> dict[str, Any]:
        asked = _read(event)
        state.knowledge.relied_on.clear()
        if asked and isinstance(asked[0], Select):
            names, rows = queries.Queries(state.knowledge).answer(asked[0])
            answer: dict[str, Any] = {"rows": rows[: event.ask.get("limit")], "count": len(rows)}
            assumed.add(
                f"a read of {', '.join(sorted(effects.tables(event))) or 'no table'} is answered from seen rows"
            )
        else:
            answer, names = self._written(state, asked, assumed)
        assumed |= state.knowledge.relied_on - {""}
        kinds = [
            next((type(row[at]) for row in answer["rows"] if row[at] is not None), Decimal) for at in range(len(names))
        ]
        columns = [[name, _TYPE_CODES.get(kind, 25)] for name, kind in zip(names, kinds, strict=True)]
        write = effects.write(event)
        status = (
            f"{write.op.upper() if write else 'SELECT'}{' 0' * bool(write and write.op == 'insert')} {answer['count']}"
        )
        return answer | {
            "columns": columns or None,
            "all": True,
            "made": dbapi.MADE.get(event.ask.get("rows", ""), "tuple"),
            "status": status,
        }

    def answer(self, event: Event, log: list[Event]) -> tuple[dict[str, Any], set[str]]:
        """With its assumptions. `log` is what the code has asked so far, with the answers. Raises Unsettled."""
        write, assumed = effects.write(event), set[str]()
        if not write:
            with suppress(Unsettled):
                return self._answer(self._state(log, None), event, assumed), assumed
        wanted = effects.tables(event)
        wanted |= {parent for name in wanted if write for parent in self._tables.get(name, Table()).parents.values()}
        return self._answer(self._state(log, wanted), event, assumed), assumed
