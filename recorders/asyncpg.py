"""asyncpg's values, as they pass through SQLAlchemy."""

import uuid
from types import ModuleType
from typing import Any

from timeless.flights import values


def install(asyncpg: ModuleType) -> None:
    def record(cls: Any, state: Any) -> Any:
        names, items = state
        return asyncpg.protocol.protocol._create_record(
            {name: at for at, name in enumerate(names)}, tuple(items)
        )

    def span(cls: Any, state: Any) -> Any:
        lower, upper, lower_inc, upper_inc, empty = state
        return cls(lower, upper, lower_inc=lower_inc, upper_inc=upper_inc, empty=empty)

    values.adapt(
        asyncpg.pgproto.pgproto.UUID,
        lambda value: uuid.UUID(int=value.int),
        lambda cls, state: cls(state.bytes),
    )
    values.adapt(asyncpg.Record, lambda row: [list(row.keys()), list(row)], record)
    values.adapt(asyncpg.Range, lambda r: [r.lower, r.upper, r.lower_inc, r.upper_inc, r.isempty], span)
    values.adapt(asyncpg.BitString, lambda bits: bits.as_string(), lambda cls, state: cls(state))
