"""Answers psycopg2 from the flight, through its own classes around a connection that failed to open."""

from contextlib import suppress
from types import ModuleType, SimpleNamespace
from typing import Any

from recorders import psycopg2 as recorder
from timeless import hooks
from timeless.sources import instead
from virtualizers import dbapi
from virtualizers.stubs import inert, skip


class _Open:
    """Hides that the connection is closed."""

    closed, encoding, autocommit, isolation_level, readonly = 0, "UTF8", False, None, None
    info = SimpleNamespace(transaction_status=0)

    def __enter__(self) -> "_Open":
        return self

    def __exit__(self: Any, kind: Any, *_: Any) -> None:
        (self.commit if kind is None else self.rollback)()

    def close(self) -> None:
        self.closed = 1


def _quoted(name: str, context: Any) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def install(psycopg2: ModuleType) -> None:
    from psycopg2 import extensions, extras

    def connect(dsn: str, connection_factory: Any = None, **options: Any) -> Any:
        base = connection_factory or extensions.connection
        connection = base.__new__(type(base.__name__, (_Open, base), {"__module__": base.__module__}))
        with suppress(psycopg2.Error):
            connection.__init__("port=none")  # libpq refuses this before it opens a socket
        return connection

    def cursor(self: Any, name: Any = None, cursor_factory: Any = None, *args: Any, **kwargs: Any) -> Any:
        return (cursor_factory or self.cursor_factory or extensions.cursor)(self)

    def dict_row(names: list[str], cells: Any) -> Any:
        row = extras.DictRow(SimpleNamespace(index={name: at for at, name in enumerate(names)}, description=names))
        row[:] = cells
        return row

    dbapi.ROWS["DictRow"] = dict_row
    dbapi.ROWS["RealDictRow"] = lambda names, cells: extras.RealDictRow(zip(names, cells, strict=True))
    vars(psycopg2)["_connect"], extensions.quote_ident = connect, _quoted
    hooks.wrap_method(extensions.connection, "cursor", instead(cursor))
    hooks.put(extensions.cursor, "__iter__", lambda self: self)
    hooks.put(extensions.cursor, "closed", False)
    inert(extensions.connection, "commit rollback")
    skip(extensions.connection, "reset set_client_encoding set_isolation_level set_session")
    recorder.install(psycopg2, dbapi.Cursors(gives=lambda cursor: None))
