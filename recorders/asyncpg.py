"""asyncpg and its pool. Its calls become the same events as those of a DB-API cursor."""

import uuid
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from recorders import dbapi
from timeless import hooks, tape
from timeless.flights import values
from timeless.flights.model import DATABASE
from timeless.hooks import Function
from timeless.sources import connecting, muted, source, unsupported


def record(asyncpg: ModuleType, names: list[str], items: Any) -> Any:
    return asyncpg.protocol.protocol._create_record({name: at for at, name in enumerate(names)}, tuple(items))


def _adapt(asyncpg: ModuleType) -> None:
    def span(cls: Any, state: Any) -> Any:
        lower, upper, lower_inc, upper_inc, empty = state
        return cls(lower, upper, lower_inc=lower_inc, upper_inc=upper_inc, empty=empty)

    values.adapt(
        asyncpg.pgproto.pgproto.UUID,
        lambda value: uuid.UUID(int=value.int),
        lambda cls, state: cls(state.bytes),
    )
    values.adapt(asyncpg.Record, lambda row: [list(row.keys()), list(row)], lambda cls, state: record(asyncpg, *state))
    values.adapt(asyncpg.Range, lambda r: [r.lower, r.upper, r.lower_inc, r.upper_inc, r.isempty], span)
    values.adapt(asyncpg.BitString, lambda bits: bits.as_string(), lambda cls, state: cls(state))


def _rows(rows: Any, *_: Any, **__: Any) -> dict[str, Any]:
    columns = [[name, None] for name in rows[0].keys()] if rows else None  # noqa: SIM118 (a Record is no dict)
    answer: dict[str, Any] = {"columns": columns, "rows": [], "all": True, "count": len(rows or ())}
    if columns:
        answer |= {"made": "Record", "rows": list(map(list, rows))}
    return answer


def _status(status: str, *_: Any, **__: Any) -> dict[str, Any]:
    count = status.rpartition(" ")[2]
    return _rows(None) | {"count": int(count) if count.isdigit() else -1, "status": status}


def _query(sql: str, args: Any, limit: int) -> dict[str, Any]:
    return dbapi.question(sql, args) | ({"limit": limit} if limit else {})


def _listing(original: Function) -> Function:
    """The rows to write may be an iterator, which the question would use up."""

    async def executemany(self: Any, query: str, args: Any, *more: Any, **options: Any) -> Any:
        is_lazy = tape.current() and isinstance(args, Iterator)
        return await original(self, query, list(args) if is_lazy else args, *more, **options)

    return executemany


def install(asyncpg: ModuleType) -> None:
    def records(answer: dict[str, Any], *_: Any, **__: Any) -> list[Any]:
        names = [column[0] for column in answer["columns"] or ()]
        return [record(asyncpg, names, row) for row in answer["rows"]]

    def many(self: Any, query: str, args: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return dbapi.question(query, args, many=True)

    _adapt(asyncpg)
    connection, prepared = asyncpg.Connection, asyncpg.prepared_stmt.PreparedStatement
    hooked = {
        (connection, "execute"): source(
            DATABASE,
            "execute",
            lambda self, query, *args, timeout=None: dbapi.question(query, args),
            _status,
            lambda answer, *_, **__: answer.get("status"),
        ),
        (connection, "_execute"): source(
            DATABASE,
            "execute",
            lambda self, query, args, limit, *_, **__: _query(query, args, limit),
            _rows,
            records,
        ),
        (prepared, "_PreparedStatement__bind_execute"): source(
            DATABASE, "execute", lambda self, args, limit, _: _query(self._query, args, limit), _rows, records
        ),
        (connection, "_executemany"): source(
            DATABASE,
            "executemany",
            many,
            _rows,
            lambda answer, *_, return_rows=False, **__: records(answer) if return_rows else None,
        ),
    }
    for (cls, name), hook in hooked.items():
        hooks.wrap_method(cls, name, hook)
    hooks.wrap_method(connection, "_executemany", _listing)
    hooks.wrap_method(connection, "_prepare", connecting(DATABASE))
    hooks.wrap_methods(connection, "reset set_builtin_type_codec set_type_codec", muted)
    copies = "copy_from_query copy_from_table copy_records_to_table copy_to_table"
    hooks.wrap_methods(connection, f"add_listener cursor {copies}", unsupported("asyncpg"))
    hooks.wrap_methods(prepared, "cursor executemany fetchmany", unsupported("asyncpg's prepared statements"))
    hooks.swap_code(asyncpg.connect, connecting(DATABASE))
    hooks.wrap_method(asyncpg.Pool, "_acquire", connecting(DATABASE))
    hooks.wrap_methods(asyncpg.Pool, "_async__init__ release close", muted)
