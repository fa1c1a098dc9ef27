"""Makes a DB-API cursor answer from the flight."""

import collections
import functools
import inspect
import itertools
import re
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from recorders import dbapi
from timeless import hooks
from timeless.flights.model import DATABASE, Event, Failure
from timeless.hooks import Function
from timeless.redaction import sql as statements
from timeless.replay.playback import running
from timeless.sources import instead

Column = collections.namedtuple(
    "Column",
    "name type_code display_size internal_size precision scale null_ok",
    defaults=(None, None, None, None, None),
)
_named: Any = functools.cache(lambda fields: collections.namedtuple("Row", fields, rename=True))
# How each form of row is made from its columns' names and its values. A driver's virtualizer adds its own.
ROWS: dict[str, Callable[[list[str], Any], Any]] = {
    "tuple": lambda names, row: tuple(row),
    "dict": lambda names, row: dict(zip(names, row, strict=True)),
    "namedtuple": lambda names, row: _named(tuple(names))(*row),
    "value": lambda names, row: row,
}
MADE = {"Row": "Row", "dict_row": "dict", "RealDictRow": "RealDictRow", "DictCursor": "dict"}  # by a row factory
_ids = itertools.count(1)


def inert(ask: dict[str, Any], many: bool = False) -> dict[str, Any]:
    """For start-up work that wasn't recorded: an empty database, in which every write succeeds."""
    sql, rows = ask["sql"], []
    results = statements.read(sql).results
    names = [columns[0].name if columns else f"column{index}" for index, columns in enumerate(results)]
    is_query = re.match(r"(?i)\W*(select|with|show|pragma|values)\b", sql)
    if is_query and (re.match(r"(?i)\W*select\s+count\(", sql) or not re.search(r"(?i)\bfrom\b|pragma", sql)):
        rows = [[0] * len(names)]
    elif names and not is_query:
        count = 1 + len(re.findall(r"\),\s*\(", sql))
        rows = [[next(_ids) if name.endswith("id") else None for name in names] for _ in range(count)]  # type: ignore[misc]
    return {
        "columns": [[name, None] for name in names or ["column"]] if names or is_query else None,
        "rows": rows,
        "all": True,
        "count": len(ask["parameters"]) if many else 1,
        "last_id": next(_ids),
        "made": MADE.get(ask.get("rows", ""), "tuple"),
    }


class Result:
    """One statement's answer, and how far the app has read it."""

    def __init__(self, answer: dict[str, Any]) -> None:
        self.answer, self._position = answer, 0

    def take(self, count: int | None = None) -> Any:
        answer, playback = self.answer, running()[1]
        rows = answer["rows"][self._position : None if count is None else self._position + count]
        self._position += len(rows)
        if (count is None or not rows) and not answer["all"]:
            if "error" in answer:
                raise playback.rebuild(Failure(*answer["error"]))
            playback.diverge(f"the code fetches more than the {len(answer['rows'])} rows that it did when recorded")
        names = answer.get("fields") or [column[0] for column in answer["columns"] or ()]
        make = ROWS.get(answer.get("made", "tuple"), ROWS["tuple"])
        return (tuple if answer.get("in_tuple") else list)(make(names, row) for row in playback.thaw(rows))


_NONE: dict[str, Any] = {"columns": None, "rows": [], "all": True, "count": -1}
_results: WeakKeyDictionary[Any, Result] = WeakKeyDictionary()


def _result(cursor: Any) -> Result:
    return _results.get(cursor) or Result(_NONE)


def _ask(cursor: Any, call: str, ask: Any) -> Event | None:
    lane, playback = running()
    return playback.ask(lane, DATABASE, call, ask)


def _next(stop: type[Exception], cursor: Any) -> Any:
    for row in _result(cursor).take(1):
        return row
    raise stop


_FETCHES: dict[str, Function] = {
    "fetchone": lambda cursor: next(iter(_result(cursor).take(1)), None),
    "fetchmany": lambda cursor, size=None: _result(cursor).take(size or cursor.arraysize),
    "fetchall": lambda cursor: _result(cursor).take(),
    "__next__": functools.partial(_next, StopIteration),
    "__anext__": functools.partial(_next, StopAsyncIteration),
}
_ATTRIBUTES: dict[str, Function] = {
    "description": lambda answer: answer["columns"] and tuple(Column(*each[:2]) for each in answer["columns"]),
    "rowcount": lambda answer: answer["count"],
    "lastrowid": lambda answer: answer.get("last_id"),
}


class Cursors:
    def __init__(self, gives: Function = lambda cursor: cursor, ask: Function = _ask) -> None:
        """`gives` is what the driver's `execute` returns."""
        self._gives, self._ask = gives, ask

    def hook(self, cls: type, text: dbapi.Text | None = None) -> None:
        for call in filter(functools.partial(hasattr, cls), dbapi.STATEMENTS):
            hooks.wrap_method(cls, call, functools.partial(self._statement, call, text))
        for call in _FETCHES:
            hooks.wrap_methods(cls, call, instead(_FETCHES[call]))
        for name, read in _ATTRIBUTES.items():
            getter = functools.partial(lambda read, cursor: read(_result(cursor).answer), read)
            hooks.put(cls, name, property(getter, lambda cursor, value: None))

    def _statement(self, call: str, text: dbapi.Text | None, original: Function) -> Function:
        def asked(cursor: Any, args: Any, kwargs: Any) -> dict[str, Any]:
            if call == "executemany":
                args, kwargs = dbapi.with_parameters(args, kwargs, list)
            return dbapi.asked(cursor, call, args, kwargs, text)

        def answered(cursor: Any, ask: dict[str, Any], event: Event | None) -> Any:
            _results[cursor] = Result(event.answer if event else inert(ask, call == "executemany"))
            return self._gives(cursor)

        def sync(cursor: Any, *args: Any, **kwargs: Any) -> Any:
            ask = asked(cursor, args, kwargs)
            return answered(cursor, ask, self._ask(cursor, call, ask))

        async def coroutine(cursor: Any, *args: Any, **kwargs: Any) -> Any:
            (lane, playback), ask = running(), asked(cursor, args, kwargs)
            return answered(cursor, ask, await playback.aask(lane, DATABASE, call, ask))

        return coroutine if inspect.iscoroutinefunction(original) else sync

    @staticmethod
    def fetching(original: Function) -> Function:
        return instead(_FETCHES["__next__"])(original)


class StandIn:
    """A cursor of no driver, for a library that brings its own. `Cursors.hook` fills its methods in."""

    arraysize = 1

    def __init__(self, connection: Any) -> None:
        self.connection = connection

    def __iter__(self) -> "StandIn":
        return self

    __enter__ = __iter__

    def close(self, *args: Any, **kwargs: Any) -> None:
        pass

    __exit__ = __next__ = setinputsizes = execute = executemany = fetchone = fetchmany = fetchall = close
