"""Answers SQLAlchemy from the flight, through a connection that stands in for the pool's."""

import sys
from contextlib import suppress
from types import ModuleType
from typing import Any

from recorders.sqlalchemy import FACTS, dialect_name, options_question
from timeless import hooks
from timeless.flights.model import DATABASE, Event
from timeless.hooks import Function
from timeless.replay import apps
from timeless.replay.playback import running
from virtualizers import dbapi


class _Cursor(dbapi.StandIn):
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
        running()[1].lacks(f"the app uses `{name}` of the driver's connection, which no recorder covers")
        return lambda *args, **kwargs: None


def _teach(dialect: Any, facts: Any) -> None:
    """Gives a dialect what it would have learned from its first connection."""
    known = {name: value for name, value in facts.items() if FACTS.fullmatch(name)}
    vars(dialect).update(known)
    if dialect.server_version_info is None:
        dialect.server_version_info = (99, 0)
    vars(dialect).setdefault("default_schema_name", None)
    vars(dialect).setdefault("default_isolation_level", None)


def _configure_mappers() -> None:
    """Once, and not in each flight's first query."""
    if orm := sys.modules.get("sqlalchemy.orm"):
        with suppress(Exception):  # then that query fails, as it would in production
            orm.configure_mappers()


def install(sqlalchemy: ModuleType) -> None:
    await_only = getattr(sqlalchemy.util.concurrency, "await_", None) or sqlalchemy.util.await_only

    def raw_connection(self: Any) -> _Connection:
        lane, playback = running()
        name = dialect_name(self.dialect)
        playback.places.add(self.url.render_as_string(hide_password=False))
        facts = {dialect: known for dialect, known in playback.facts.items() if "+" in dialect}
        if facts and name not in facts:
            playback.note(f"the app is set up for {name}, and the flight used {', '.join(facts)}")
        _teach(self.dialect, facts.get(name, {}))
        connection = _Connection(self.dialect, await_only)
        if playback.failed_to_connect(lane, DATABASE):
            connection.ask("connect")
        return connection

    def set_options(self: Any, connection: Any, characteristics: Any) -> None:
        if (ask := options_question(characteristics))["options"]:
            connection.connection.ask("configure", ask)

    apps.after_import.append(_configure_mappers)
    dbapi.Cursors(ask=lambda cursor, call, ask: cursor.connection.ask(call, ask)).hook(_Cursor)
    hooks.wrap_method(sqlalchemy.Engine, "raw_connection", lambda _: raw_connection)
    dialect = sqlalchemy.engine.default.DefaultDialect
    hooks.wrap_method(dialect, "_set_connection_characteristics", lambda _: set_options)
