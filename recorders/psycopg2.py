"""psycopg2 and its pools."""

from types import ModuleType, SimpleNamespace
from typing import Any

from recorders import dbapi
from timeless import hooks, tape
from timeless.flights import failures, values
from timeless.flights.model import DATABASE
from timeless.hooks import Function
from timeless.sources import connecting, muted, unsupported

_DIAGNOSIS = (
    *("column_name", "constraint_name", "context", "datatype_name", "message_detail", "message_hint"),
    *("message_primary", "schema_name", "severity", "sqlstate", "statement_position", "table_name"),
)


def _error_state(error: Any) -> dict[str, Any]:
    diagnosis = {name: value for name in _DIAGNOSIS if (value := getattr(error.diag, name, None))}
    return {"pgcode": error.pgcode, "pgerror": error.pgerror, "diagnosis": diagnosis}


def _error(cls: Any, args: tuple[Any, ...], state: dict[str, Any]) -> Any:
    # `diag` reads from libpq's result, so only a subclass can give it back.
    diag = SimpleNamespace(**dict.fromkeys(_DIAGNOSIS) | state["diagnosis"])
    error = type(cls.__name__, (cls,), {"diag": diag, "__module__": cls.__module__})(*args)
    error.__setstate__({"pgcode": state["pgcode"], "pgerror": state["pgerror"]})
    return error


def _adapt(psycopg2: ModuleType) -> None:
    from psycopg2._json import Json
    from psycopg2._range import Range

    failures.adapt(psycopg2.Error, (_error_state, _error))
    for wrapper in (Json, psycopg2.Binary):
        values.adapt(wrapper, lambda value: value.adapted, lambda cls, state: cls(state))
    values.adapt(
        Range,
        lambda span: [span.lower, span.upper, span._bounds or "[)", span.isempty],
        lambda cls, state: cls(*state),
    )


def install(psycopg2: ModuleType, cursors: Any = None) -> None:
    """Its classes are hooked in place, which reaches connections that were opened before `record`."""
    _adapt(psycopg2)
    cursors, connection, plain = (
        cursors or dbapi.Cursors(),
        psycopg2.extensions.connection,
        psycopg2.extensions.cursor,
    )

    def cursor(original: Function) -> Function:
        def make(self: Any, name: Any = None, cursor_factory: Any = None, *args: Any, **kwargs: Any) -> Any:
            if tape.current():
                cursor_factory = dbapi.iterable(cursor_factory or self.cursor_factory or plain, cursors.fetching)
            return original(self, name, cursor_factory, *args, **kwargs)

        return make

    cursors.hook(plain, lambda cursor, sql: sql.as_string(cursor))
    hooks.wrap_methods(plain, "callproc copy_expert copy_from copy_to scroll", unsupported("psycopg2"))
    hooks.wrap_method(connection, "cursor", cursor)
    dbapi.hook_endings(connection)  # the end of a `with` block calls these
    hooks.wrap_methods(connection, "lobject tpc_begin", unsupported("psycopg2"))
    hooks.swap_code(psycopg2.connect, connecting(DATABASE))


def install_pool(pools: ModuleType) -> None:
    for cls in (pools.SimpleConnectionPool, pools.ThreadedConnectionPool):
        hooks.wrap_method(cls, "getconn", connecting(DATABASE))
        hooks.wrap_method(cls, "putconn", muted)
