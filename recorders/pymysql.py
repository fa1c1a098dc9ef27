"""PyMySQL."""

from types import ModuleType
from typing import Any

from recorders import dbapi
from timeless import hooks
from timeless.flights.model import DATABASE
from timeless.sources import connecting, muted, unsupported


def install(pymysql: ModuleType, cursors: Any = None) -> None:
    cursors, connection = cursors or dbapi.Cursors(), pymysql.connections.Connection
    for cls in (pymysql.cursors.SSCursor, pymysql.cursors.Cursor):
        cursors.hook(cls, lambda cursor, sql: sql)
        hooks.wrap_methods(cls, "callproc fetchall_unbuffered scroll", unsupported("PyMySQL"))
    dbapi.hook_endings(connection, "begin commit rollback")
    hooks.wrap_methods(connection, "connect ping", connecting(DATABASE))
    hooks.wrap_methods(connection, "autocommit close select_db set_character_set", muted)
    hooks.wrap_method(connection, "query", unsupported("PyMySQL"))
