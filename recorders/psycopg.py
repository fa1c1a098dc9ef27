"""psycopg 3 and its pool, sync and async."""

from types import ModuleType
from typing import Any

from recorders import dbapi
from timeless import hooks
from timeless.flights import failures, values
from timeless.flights.model import DATABASE
from timeless.sources import connecting, muted, nothing, source, unsupported


def _adapt(psycopg: ModuleType) -> None:
    from psycopg.types.json import Json, Jsonb
    from psycopg.types.multirange import Multirange
    from psycopg.types.range import Range

    fields = psycopg.pq.DiagnosticField

    def error_state(error: Any) -> dict[str, Any]:
        info = error._info
        read = info.get if isinstance(info, dict) else info.error_field if info else lambda field: None
        diagnosis = {field.name: value for field in fields if (value := read(field))}
        return {"diagnosis": diagnosis, "encoding": error._encoding}

    def error(cls: Any, args: tuple[Any, ...], state: dict[str, Any]) -> Any:
        info = {fields[name]: value for name, value in state["diagnosis"].items()}
        return cls(*args, info=info or None, encoding=state["encoding"])

    failures.adapt(psycopg.Error, (error_state, error))
    for wrapper in (Json, Jsonb, psycopg.Binary):
        values.adapt(wrapper, lambda value: value.obj, lambda cls, state: cls(state))
    values.adapt(
        Range,
        lambda span: [span.lower, span.upper, span.bounds or "[)", span.isempty],
        lambda cls, state: cls(*state),
    )
    values.adapt(Multirange, list, lambda cls, state: cls(state))


def _ending(self: Any, kind: Any, *_: Any) -> dict[str, str]:
    return dbapi.ending(self, kind or self.force_rollback or None)


def install(psycopg: ModuleType, cursors: Any = None) -> None:
    def text(cursor: Any, sql: Any) -> Any:
        return sql.as_string(None) if hasattr(sql, "as_string") else psycopg.sql.as_string(sql)

    _adapt(psycopg)
    cursors = cursors or dbapi.Cursors()
    for cls in (psycopg.ServerCursor, psycopg.AsyncServerCursor, psycopg.Cursor, psycopg.AsyncCursor):
        cursors.hook(cls, text)
        hooks.wrap_methods(cls, "copy scroll stream", unsupported("psycopg"))
    for cls in (psycopg.Connection, psycopg.AsyncConnection):
        hooks.swap_code(cls.connect.__func__, connecting(DATABASE))  # `psycopg.connect` is bound to it
        dbapi.hook_endings(cls)
        hooks.wrap_methods(cls, "notifies tpc_begin", unsupported("psycopg"))
    for cls in (psycopg.Transaction, psycopg.AsyncTransaction):
        begin = source(DATABASE, "begin", nothing, keep=nothing, restore=lambda _, self: self)
        hooks.wrap_methods(cls, "__enter__ __aenter__", begin)
        hooks.wrap_methods(cls, "__exit__ __aexit__", source(DATABASE, "end", _ending))


def install_pool(pools: ModuleType) -> None:
    for cls in (pools.ConnectionPool, pools.AsyncConnectionPool):
        hooks.wrap_method(cls, "getconn", connecting(DATABASE))
        hooks.wrap_methods(cls, "_open open wait putconn check close", muted)
