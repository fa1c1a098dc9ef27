"""sqlite3. Its classes are hooked in place, which reaches connections that were opened before `record`."""

from types import ModuleType
from typing import Any

from recorders import dbapi
from timeless import hooks, tape
from timeless.flights.model import DATABASE
from timeless.hooks import Function
from timeless.sources import connecting, nothing, source, unsupported


def install(sqlite3: ModuleType, cursors: Any = None, connect: Function | None = None) -> None:
    cursors, connection = cursors or dbapi.Cursors(), sqlite3.Connection

    def cursor(original: Function) -> Function:
        def make(self: Any, factory: Any = sqlite3.Cursor) -> Any:
            return original(self, dbapi.iterable(factory, cursors.fetching) if tape.current() else factory)

        return make

    def shortcut(original: Function) -> Function:
        """In C, these make a cursor and use it without a look at our methods."""

        def run(self: Any, *args: Any, **kwargs: Any) -> Any:
            if tape.current() is None and connect is None:
                return original(self, *args, **kwargs)
            return getattr(connection.cursor(self), original.__name__)(*args, **kwargs)

        return run

    cursors.hook(sqlite3.Cursor, lambda cursor, sql: sql)
    hooks.wrap_method(connection, "cursor", cursor)
    hooks.wrap_methods(connection, " ".join(dbapi.STATEMENTS), shortcut)
    dbapi.hook_endings(connection)
    hooks.wrap_method(connection, "__exit__", source(DATABASE, "end", dbapi.ending, keep=nothing))
    hooks.wrap_methods(connection, "backup blobopen deserialize serialize", unsupported("sqlite3"))
    hooks.rebind(sqlite3, "connect", lambda original: connecting(DATABASE)(connect or original))
    vars(sqlite3.dbapi2)["connect"] = sqlite3.connect
