"""Answers asyncpg from the flight, through its own classes around a connection that leads nowhere."""

import functools
from types import ModuleType, SimpleNamespace
from typing import Any

from recorders import asyncpg as recorder
from timeless import hooks
from timeless.replay.playback import running
from timeless.sources import instead
from virtualizers import dbapi
from virtualizers.stubs import inert, skip


def install(asyncpg: ModuleType) -> None:
    connection, prepared = asyncpg.Connection, asyncpg.prepared_stmt.PreparedStatement

    def connect(*args: Any, connection_class: Any = connection, **options: Any) -> Any:
        made = connection_class.__new__(connection_class)
        made._aborted, made._top_xact, made._pool_release_ctr = False, None, 0
        made._protocol = SimpleNamespace(is_connected=lambda: True, is_in_transaction=lambda: bool(made._top_xact))
        return made

    def prepare(self: Any, query: str, **options: Any) -> Any:
        return prepared(self, query, SimpleNamespace(closed=False, attach=int, query=query.encode()))

    def unanswered(self: Any, query: str, args: Any, *more: Any, **options: Any) -> list[Any]:
        answer = running() and dbapi.inert({"sql": query})
        return [dbapi.ROWS["Record"]([column[0] for column in answer["columns"]], row) for row in answer["rows"]]

    dbapi.ROWS["Record"] = functools.partial(recorder.record, asyncpg)
    hooks.swap_code(asyncpg.connect, instead(connect))
    hooks.wrap_method(connection, "_prepare", instead(prepare))
    hooks.wrap_method(connection, "_execute", instead(unanswered))
    inert(connection, "execute _executemany", "")
    inert(prepared, "_PreparedStatement__bind_execute", [])
    skip(connection, "__del__ add_listener close reset set_builtin_type_codec set_type_codec terminate")
    skip(prepared, "__del__")
    pool = asyncpg.Pool
    hooks.wrap_method(pool, "_async__init__", instead(lambda self: self))
    hooks.wrap_method(pool, "_acquire", instead(lambda self, _: connect(connection_class=self._connection_class)))
    skip(pool, "close release terminate")
    recorder.install(asyncpg)
