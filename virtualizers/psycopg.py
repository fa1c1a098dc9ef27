"""Answers psycopg from the flight, through its own classes around a connection that leads nowhere."""

from contextlib import nullcontext
from types import ModuleType, SimpleNamespace
from typing import Any

from recorders import psycopg as recorder
from timeless import hooks
from timeless.replay.playback import running
from timeless.sources import instead
from virtualizers import dbapi
from virtualizers.stubs import inert, skip


def _connect(cls: Any, conninfo: str = "", **options: Any) -> Any:
    libpq = SimpleNamespace(status=0, transaction_status=0, pipeline_status=0, _encoding="utf-8")
    libpq.finish, libpq.parameter_status = lambda: setattr(libpq, "status", 1), lambda name: None
    connection = cls(libpq)
    connection._autocommit = bool(options.get("autocommit"))
    for name in ("row_factory", "cursor_factory"):
        setattr(connection, name, options.get(name) or getattr(connection, name))
    return connection


def _wait(self: Any, steps: Any, *args: Any, **kwargs: Any) -> Any:
    """Setting `autocommit` and the like comes through here, and needs no server."""
    try:
        next(steps)
    except StopIteration as end:
        return end.value
    except AttributeError:
        pass
    return running()[1].lacks("the app uses a part of psycopg that no recorder covers")


def install(psycopg: ModuleType) -> None:
    for cls in (psycopg.Connection, psycopg.AsyncConnection):
        hooks.swap_code(cls.connect.__func__, instead(_connect))
        hooks.wrap_method(cls, "wait", instead(_wait))
        inert(cls, "commit rollback")
        cls.pipeline = lambda self: nullcontext(SimpleNamespace(sync=lambda: None))
    for cls in (psycopg.Transaction, psycopg.AsyncTransaction):
        inert(cls, "__enter__ __aenter__ __exit__ __aexit__")
    for cls in (psycopg.ServerCursor, psycopg.AsyncServerCursor):
        skip(cls, "close")
    recorder.install(psycopg, dbapi.Cursors())


def _take(self: Any, timeout: float | None = None) -> Any:
    connection = _connect(self.connection_class, **self.kwargs if isinstance(self.kwargs, dict) else {})
    connection._pool = self
    return connection


def install_pool(pools: ModuleType) -> None:
    for cls in (pools.ConnectionPool, pools.AsyncConnectionPool):
        hooks.wrap_method(cls, "getconn", instead(_take))
        skip(cls, "_open open wait putconn check close")
    recorder.install_pool(pools)
