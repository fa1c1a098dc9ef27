"""psycopg2's values and errors, as they pass through SQLAlchemy."""

from types import ModuleType, SimpleNamespace
from typing import Any

from timeless.flights import failures, values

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


def install(psycopg2: ModuleType) -> None:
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
