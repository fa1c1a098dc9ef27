"""Answers sqlite3 from the flight, through a real connection to an empty database in memory."""

from types import ModuleType
from typing import Any

from recorders import sqlite3 as recorder
from virtualizers import dbapi


def install(sqlite3: ModuleType) -> None:
    real_connect, real_cursor, real_execute = (
        sqlite3.connect,
        sqlite3.Connection.cursor,
        sqlite3.Cursor.execute,
    )

    def connect(*args: Any, **kwargs: Any) -> Any:
        kwargs.pop("database", None)
        return real_connect(":memory:", *args[1:], **kwargs)

    def row(names: list[str], cells: Any) -> Any:
        """A `Row` takes its names from a cursor."""
        columns = ", ".join('NULL AS "{}"'.format(name.replace('"', '""')) for name in names)
        cursor = real_execute(real_cursor(real_connect(":memory:")), f"SELECT {columns}")
        return sqlite3.Row(cursor, tuple(cells))

    dbapi.ROWS["Row"] = row
    recorder.install(sqlite3, dbapi.Cursors(), connect)
