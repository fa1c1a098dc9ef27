"""psycopg's values and errors, as they pass through SQLAlchemy."""

from types import ModuleType
from typing import Any

from timeless.flights import failures, values


def install(psycopg: ModuleType) -> None:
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
