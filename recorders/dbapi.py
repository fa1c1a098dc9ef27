"""What DB-API drivers have in common: statements become events, and rows are copied as the app fetches them."""

import functools
import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

from timeless import hooks, tape
from timeless.flights import failures, values
from timeless.flights.model import DATABASE
from timeless.hooks import Function, Hook
from timeless.sources import nothing, source
from timeless.tape import LANE, Entry, Lane, Muted

Text = Callable[[Any, Any], Any]  # a cursor and a composed statement, to the statement's text
STATEMENTS, FETCHES = ("execute", "executemany", "executescript"), ("fetchone", "fetchmany", "fetchall")
_PARAMETERS = ("parameters", "params", "params_seq", "vars", "vars_list", "args")
_DRIVERS = ("sqlite3", "psycopg", "psycopg2", "pymysql", "asyncpg")
_NUMBERED_SAVEPOINT = re.compile(r"s\d+_x\d+|__asyncpg_savepoint_\w+__")  # by thread, or by a process's count
_INSERT = re.compile(r"(?i)\s*(?:insert|replace|with)")
_entries: WeakKeyDictionary[Any, Entry] = WeakKeyDictionary()


def _listed(each: Any) -> Any:
    return list(each) if isinstance(each, tuple) else dict(each) if isinstance(each, dict) else each


def question(sql: Any, parameters: Any, many: bool = False) -> dict[str, Any]:
    if many and isinstance(parameters, list | tuple):
        parameters = [_listed(each) for each in parameters]
    text = sql.decode(errors="replace") if isinstance(sql, bytes) else str.__str__(sql)
    if text.startswith(("SAVEPOINT", "RELEASE", "ROLLBACK")):
        text = _NUMBERED_SAVEPOINT.sub("point", text)
    return {"sql": text, "parameters": _listed(parameters) or []}


def asked(cursor: Any, call: str, args: Any, kwargs: Any, text: Text | None) -> dict[str, Any]:
    """A cursor's question. It names the form of the rows, since a replay gives them as they were recorded."""
    sql = args[0] if args else kwargs.get("query", kwargs.get("sql"))
    given = args[1] if len(args) > 1 else next((kwargs[name] for name in _PARAMETERS if name in kwargs), None)
    ask = question(
        text(cursor, sql) if text and not isinstance(sql, str | bytes) else sql, given, call == "executemany"
    )
    if text:
        factory = getattr(cursor, "row_factory", None) or type(cursor)
        name = factory.__name__ if getattr(factory, "__module__", "").startswith(_DRIVERS) else "custom"
        if name.lower() not in ("cursor", "tuple_row"):
            ask["rows"] = name
    return ask


def with_parameters(args: Any, kwargs: Any, change: Function) -> tuple[Any, Any]:
    """The arguments of `executemany`, with a change to parameters that can be read only once."""

    def changed(given: Any) -> Any:
        return given if given is None or isinstance(given, list | tuple) else change(given)

    named = {name: changed(value) if name in _PARAMETERS else value for name, value in kwargs.items()}
    return (*args[:1], *map(changed, args[1:2]), *args[2:]), named


def _copying(recording: tape.Tape, seen: list[Any], rows: Any) -> Iterator[Any]:
    for row in rows:
        if recording.has_room(values.VALUE_BYTES):
            seen.append(recording.copy(_listed(row)))
        yield row


def _columns(cursor: Any) -> Any:
    described = cursor.description
    return described and [[each[0], each[1] if type(each[1]) in (int, str) else None] for each in described]


def add_rows(answer: dict[str, Any], rows: Any, recording: tape.Tape) -> None:
    """Rows are stored as lists, and `made` says what the app got in their place."""
    if not rows or not recording.has_room(64 * len(rows)):
        return
    first, names = rows[0], [column[0] for column in answer["columns"] or ()]
    cls = type(first)
    if cls is not tuple:
        is_drivers = cls in (dict, list) or cls.__module__.startswith(_DRIVERS)
        fits = is_drivers and hasattr(first, "__len__") and len(first) == len(names)
        if fits and isinstance(first, dict) and list(first) == names:
            answer["made"], rows = cls.__name__, [row.values() for row in rows]
        elif fits and hasattr(first, "_fields"):
            answer["made"], answer["fields"] = "namedtuple", list(first._fields)
        else:
            answer["made"] = cls.__name__ if fits and cls.__name__ in ("Row", "DictRow", "Record") else "value"
    if answer.get("made") != "value":
        rows = list(map(list, rows))
        if (size := values.flat_size(rows)) is not None:
            answer["rows"] += rows * recording.has_room(size)
            return
    if type(copied := recording.copy(list(rows))) is list:
        answer["rows"] += copied


class Cursors:
    """Hooks a driver's cursor classes. A replay has a class of the same name and methods."""

    def __init__(self, failed: Callable[[Entry, Exception, Any], None] = nothing) -> None:
        self._failed = failed

    def hook(self, cls: type, text: Text | None = None) -> None:
        """`text` is for a driver that the app calls itself."""
        for call in filter(functools.partial(hasattr, cls), STATEMENTS):
            hooks.wrap_method(cls, call, functools.partial(self._statement, call, text))
        for call in filter(functools.partial(hasattr, cls), (*FETCHES, "__anext__")):
            hooks.wrap_method(cls, call, self.fetching)
        if inspect.isfunction(getattr(cls, "__next__", None)):
            hooks.wrap_method(cls, "__next__", self.fetching)

    def _statement(self, call: str, text: Text | None, original: Function) -> Function:
        def begin(lane: Lane, cursor: Any, args: Any, kwargs: Any) -> tuple[Entry, Any, Any]:
            recording, ask = lane.tape, None
            seen: list[Any] = []
            try:
                if call == "executemany":
                    ask = asked(cursor, call, *with_parameters(args, kwargs, lambda _: []), text)
                    args, kwargs = with_parameters(args, kwargs, functools.partial(_copying, recording, seen))
                else:
                    ask = asked(cursor, call, args, kwargs, text)
            except Exception as error:
                recording.faulted("the database", error)
            entry = _entries[cursor] = recording.asking(lane, DATABASE, call, ask)
            if call == "executemany" and type(entry.ask) is dict and not entry.ask["parameters"]:
                entry.ask["parameters"] = seen
            return entry, args, kwargs

        def end(entry: Entry, cursor: Any) -> None:
            with entry.lane.tape.contained("the database"):
                answer = {
                    "columns": _columns(cursor) or None,
                    "rows": [],
                    "all": False,
                    "count": cursor.rowcount,
                }
                # After any other statement, the last id is some other request's.
                if type(entry.ask) is dict and _INSERT.match(entry.ask["sql"]):
                    answer["last_id"] = getattr(cursor, "lastrowid", None)
                entry.answer = answer

        def sync(cursor: Any, *args: Any, **kwargs: Any) -> Any:
            if (lane := LANE.get()) is None or lane.tape.sealed:
                return original(cursor, *args, **kwargs)
            entry, args, kwargs = begin(lane, cursor, args, kwargs)
            with entry:
                try:
                    result = original(cursor, *args, **kwargs)
                except Exception as error:
                    self._failed(entry, error, cursor)
                    raise
                end(entry, cursor)
            return result

        async def coroutine(cursor: Any, *args: Any, **kwargs: Any) -> Any:
            lane = tape.current()
            if lane is None:
                return await original(cursor, *args, **kwargs)
            entry, args, kwargs = begin(lane, cursor, args, kwargs)
            with entry:
                result = await original(cursor, *args, **kwargs)
                end(entry, cursor)
            return result

        return coroutine if inspect.iscoroutinefunction(original) else sync

    @staticmethod
    def fetching(original: Function) -> Function:
        call = original.__name__

        def note(lane: Lane, cursor: Any, result: Any, error: Exception | None = None) -> None:
            with lane.tape.contained("the database"):
                entry, is_one = _entries.get(cursor), call not in ("fetchmany", "fetchall")
                rows = [] if result is None else [result] if is_one else result
                if entry is None or entry.lane.tape is not lane.tape or entry.error or entry.answer is None:
                    if rows and not lane.tape.overflowed:
                        lane.tape.lacks("the app fetched the rows of a statement that it ran before the request")
                    return
                answer = entry.answer
                if error and not isinstance(error, StopIteration | StopAsyncIteration):
                    answer["error"] = failures.capture_midway(error)
                    return
                # A server-side cursor describes itself, and SQLite counts, only once it has fetched.
                answer["columns"] = answer["columns"] or _columns(cursor) or None
                answer["all"] = call == "fetchall" or not rows
                if "last_id" in answer or answer["count"] == 0:
                    answer["count"] = cursor.rowcount
                if type(rows) is tuple:
                    answer["in_tuple"] = True
                add_rows(answer, rows, lane.tape)

        def sync(cursor: Any, *args: Any, **kwargs: Any) -> Any:
            if (lane := LANE.get()) is None or lane.tape.sealed:
                return original(cursor, *args, **kwargs)
            try:
                with Muted():
                    result = original(cursor, *args, **kwargs)
            except Exception as error:
                note(lane, cursor, None, error)
                raise
            note(lane, cursor, result)
            return result

        async def coroutine(cursor: Any, *args: Any, **kwargs: Any) -> Any:
            lane = tape.current()
            if lane is None:
                return await original(cursor, *args, **kwargs)
            try:
                with Muted():
                    result = await original(cursor, *args, **kwargs)
            except Exception as error:
                note(lane, cursor, None, error)
                raise
            note(lane, cursor, result)
            return result

        return coroutine if inspect.iscoroutinefunction(original) else sync


@functools.lru_cache(maxsize=64)
def iterable(cls: Any, fetching: Hook) -> Any:
    """A subclass of a cursor class that is written in C, whose iteration can't be hooked in place."""
    if not isinstance(cls, type) or "_timeless" in vars(cls):
        return cls
    members = {"__next__": fetching(vars(next(b for b in cls.__mro__ if "__next__" in vars(b)))["__next__"])}
    return type(cls.__name__, (cls,), members | {"__module__": cls.__module__, "_timeless": True})


def hook_endings(cls: type, names: str = "commit rollback") -> None:
    for name in names.split():
        hooks.wrap_method(cls, name, source(DATABASE, name.lstrip("_"), nothing, keep=nothing))


def ending(self: Any, kind: Any, *_: Any) -> dict[str, str]:
    """The question of a `with` block's end."""
    return {"by": "commit" if kind is None else "rollback"}


class Proxy:
    """Stands around the cursor of any driver, for a library that brings its own."""

    __slots__ = ("__weakref__", "__wrapped__", "owner")
    __wrapped__: Any

    def __init__(self, cursor: Any, owner: Any = None) -> None:
        object.__setattr__(self, "__wrapped__", cursor)
        object.__setattr__(self, "owner", owner)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self.__wrapped__)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.__wrapped__, name, value)

    def execute(self, *args: Any, **kwargs: Any) -> Any:
        result = self.__wrapped__.execute(*args, **kwargs)
        return self if result is self.__wrapped__ else result

    def executemany(self, *args: Any, **kwargs: Any) -> Any:
        result = self.__wrapped__.executemany(*args, **kwargs)
        return self if result is self.__wrapped__ else result

    def fetchone(self) -> Any:
        return self.__wrapped__.fetchone()

    def fetchmany(self, *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__.fetchmany(*args, **kwargs)

    def fetchall(self) -> Any:
        return self.__wrapped__.fetchall()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.fetchone, None)

    def __enter__(self) -> "Proxy":
        self.__wrapped__.__enter__()
        return self

    def __exit__(self, *error: Any) -> Any:
        return self.__wrapped__.__exit__(*error)
