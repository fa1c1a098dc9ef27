"""Answers SQLAlchemy from the flight, through a connection that stands in for the pool's."""

import itertools
import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from recorders.sqlalchemy import FACTS, dialect_name, options_question, question
from timeless import hooks
from timeless.flights.model import DATABASE, Event, Failure
from timeless.hooks import Function
from timeless.redaction import sql as statements
from timeless.replay.playback import running

_ids = itertools.count(1)


def _inert(sql: str, parameters: Any, many: bool) -> dict[str, Any]:
    """For start-up work that wasn't recorded: an empty database, in which every write succeeds."""
    results = statements.read(sql).results
    names = [columns[0].name if columns else f"column{index}" for index, columns in enumerate(results)]
    is_query = re.match(r"(?i)\W*(select|with|show|pragma|values)\b", sql)
    rows: list[list[Any]] = []
    if is_query and (re.match(r"(?i)\W*select\s+count\(", sql) or not re.search(r"(?i)\bfrom\b|pragma", sql)):
        rows = [[0] * len(names)]
    elif names and not is_query:
        count = 1 + len(re.findall(r"\),\s*\(", sql))
        rows = [[next(_ids) if name.endswith("id") else None for name in names] for _ in range(count)]
    columns = [[name, None] for name in names or ["column"]] if names or is_query else None
    return {
        "columns": columns,
        "rows": rows,
        "all": True,
        "count": len(parameters) if many else 1,
        "last_id": next(_ids),
    }


class _Cursor:
    arraysize = 1

    def __init__(self, connection: "_Connection") -> None:
        self.connection = connection
        self.description: Any = None
        self.rowcount, self.lastrowid = -1, None
        self._answer: dict[str, Any] = {"rows": [], "all": True}
        self._position = 0

    def _run(self, call: str, sql: Any, parameters: Any) -> "_Cursor":
        ask = question(sql, parameters, call == "executemany")
        event = self.connection.ask(call, ask)
        answer = event.answer if event else _inert(ask["sql"], parameters, call == "executemany")
        self._answer, self._position = answer, 0
        self.description = answer["columns"] and [
            (*column, None, None, None, None, None) for column in answer["columns"]
        ]
        self.rowcount, self.lastrowid = answer["count"], answer.get("last_id")
        return self

    def execute(self, sql: Any, parameters: Any = None) -> "_Cursor":
        return self._run("execute", sql, parameters)

    def executemany(self, sql: Any, parameters: Any) -> "_Cursor":
        return self._run("executemany", sql, parameters)

    def _take(self, count: int | None) -> list[Any]:
        answer, playback = self._answer, running()[1]
        rows = answer["rows"][self._position : None if count is None else self._position + count]
        self._position += len(rows)
        if (count is None or not rows) and not answer["all"]:
            if "error" in answer:
                raise playback.rebuild(Failure(*answer["error"]))
            playback.diverge(
                f"the code fetches more than the {len(answer['rows'])} rows that it did when recorded"
            )
        return [tuple(row) if type(row) is list else row for row in playback.thaw(rows)]

    def fetchone(self) -> Any:
        return next(iter(self._take(1)), None)

    def fetchmany(self, size: int | None = None) -> list[Any]:
        return self._take(size or self.arraysize)

    def fetchall(self) -> list[Any]:
        return self._take(None)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.fetchone, None)

    def __enter__(self) -> "_Cursor":
        return self

    def close(self, *_: object) -> None:
        pass

    __exit__ = setinputsizes = close

    async def _async_soft_close(self) -> None:
        pass


class _Connection:
    """Plays the pool's proxy, and the driver's connection behind it."""

    notices = ()
    autocommit = broken = False
    isolation_level = _connection_record = None

    def __init__(self, dialect: Any, await_only: Function) -> None:
        self._is_async, self._await = dialect.is_async, await_only
        self.dbapi_connection = self.driver_connection = self._connection = self
        self.info: dict[Any, Any] = {}
        self.is_valid, self.closed = True, False

    def ask(self, call: str, ask: Any = None) -> Event | None:
        lane, playback = running()
        ahead = playback.peek(lane)
        self.closed = bool(ahead and ahead.error and ahead.answer)  # the connection was lost in this call
        if self._is_async:
            event: Event | None = self._await(playback.aask(lane, DATABASE, call, ask))
            return event
        return playback.ask(lane, DATABASE, call, ask)

    def cursor(self, *args: Any, **kwargs: Any) -> _Cursor:
        return _Cursor(self)

    def commit(self) -> None:
        self.ask("commit")

    def rollback(self) -> None:
        self.ask("rollback")

    def is_closed(self) -> bool:
        return self.closed

    def invalidate(self, *args: Any, **kwargs: Any) -> None:
        self.is_valid = False

    def close(self, *args: Any, **kwargs: Any) -> None:
        pass

    _close_special = detach = close

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        running()[1].lack(f"the app uses `{name}` of the driver's connection, which no recorder covers")
        return lambda *args, **kwargs: None


def _teach(dialect: Any, facts: Any) -> None:
    """Gives a dialect what it would have learned from its first connection."""
    known = {name: value for name, value in facts.items() if FACTS.fullmatch(name)}
    vars(dialect).update(known)
    if dialect.server_version_info is None:
        dialect.server_version_info = (99, 0)
    vars(dialect).setdefault("default_schema_name", None)
    vars(dialect).setdefault("default_isolation_level", None)


def install(sqlalchemy: ModuleType) -> None:
    await_only = getattr(sqlalchemy.util.concurrency, "await_", None) or sqlalchemy.util.await_only

    def raw_connection(self: Any) -> _Connection:
        lane, playback = running()
        facts, name = playback.facts, dialect_name(self.dialect)
        if facts and name not in facts:
            playback.note(f"the app is set up for {name}, and the flight used {', '.join(facts)}")
        _teach(self.dialect, facts.get(name, {}))
        connection, ahead = _Connection(self.dialect, await_only), playback.peek(lane)
        if ahead and (ahead.source, ahead.call) == (DATABASE, "connect"):
            connection.ask("connect")
        return connection

    def set_options(self: Any, connection: Any, characteristics: Any) -> None:
        if (ask := options_question(characteristics))["options"]:
            connection.connection.ask("configure", ask)

    hooks.wrap_method(sqlalchemy.Engine, "raw_connection", lambda _: raw_connection)
    dialect = sqlalchemy.engine.default.DefaultDialect
    hooks.wrap_method(dialect, "_set_connection_characteristics", lambda _: set_options)
