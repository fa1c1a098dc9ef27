"""Django's ORM, above the driver, and the lookups that Django caches for the life of a process."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from recorders import dbapi
from timeless import hooks, tape
from timeless.flights import values
from timeless.flights.model import CACHE, DATABASE
from timeless.hooks import Function
from timeless.sources import connecting, muted, source

# What a connection asks its server once, and needs to write the same SQL again; each with a replay's default.
FACTS: dict[str, Any] = {
    "pg_version": 170000,
    "mysql_server_data": {
        "version": "8.4.0",
        "sql_mode": "STRICT_TRANS_TABLES",
        "default_storage_engine": "InnoDB",
        "sql_auto_is_null": False,
        "lower_case_table_names": False,
        "has_zoneinfo_database": True,
    },
    "_mysql_storage_engine": "InnoDB",
    "supports_json_field": True,
}


class _Cursor(dbapi.Proxy):
    __slots__ = ()


def facts_name(connection: Any) -> str:
    return f"django:{connection.alias}"


def each_fact(backend: Any, change: Callable[[str, Function], Function]) -> None:
    """Changes the cached properties of a backend and its features that hold a fact."""
    for cls in (backend, backend.features_class):
        for name in FACTS:
            cached: Any = getattr(cls, name, None)
            if hasattr(cached, "func") and not hasattr(cached, "_timeless"):
                cached.func, cached._timeless = change(name, cached.func), True


def _prepare(original: Function) -> Function:
    def prepare(self: Any, cursor: Any) -> Any:
        lane = tape.current()
        if lane is None:
            return original(self, cursor)
        known = vars(self) | vars(self.features)
        lane.tape.facts[facts_name(self)] = {name: known[name] for name in FACTS if name in known}
        return original(self, _Cursor(cursor))

    return prepare


def _mute_backend(backend: Any) -> None:
    each_fact(backend, lambda name, function: muted(function))
    if backend.vendor == "sqlite" and "ops_class" in vars(backend):  # under DEBUG it has SQLite quote each query
        hooks.wrap_method(backend.ops_class, "last_executed_query", muted)


def hook_transactions(wrapper: type) -> None:
    dbapi.hook_endings(wrapper, "_commit _rollback")
    hooks.wrap_method(wrapper, "connect", connecting(DATABASE))
    hooks.wrap_methods(wrapper, "close close_if_health_check_failed close_if_unusable_or_obsolete", muted)


def install(base: ModuleType) -> None:
    dbapi.Cursors().hook(_Cursor)
    hooks.wrap_method(base.BaseDatabaseWrapper, "_prepare_cursor", _prepare)
    hook_transactions(base.BaseDatabaseWrapper)
    hooks.on_subclasses(base.BaseDatabaseWrapper, _mute_backend)


def install_models(base: ModuleType) -> None:
    def state(model: Any) -> dict[str, Any]:
        stored = vars(model)
        loaded = {
            field.attname: stored[field.attname] for field in model._meta.concrete_fields if field.attname in stored
        }
        return loaded | {"_db": model._state.db}

    def model(cls: Any, state: dict[str, Any]) -> Any:
        database = state.pop("_db")
        made = cls.from_db(database, list(state), list(state.values()))
        made._state.adding = database is None
        return made

    values.adapt(base.Model, state, model)


def _lookup(self: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
    given = (*args, *kwargs.values())
    return {"arguments": [each._meta.label_lower if hasattr(each, "_meta") else each for each in given]}


def install_content_types(models: ModuleType) -> None:
    manager = models.ContentTypeManager
    for name in ("get_by_natural_key", "get_for_id", "get_for_model"):
        hooks.wrap_method(manager, name, source(CACHE, f"ContentType.{name}", _lookup))
    several = source(
        CACHE,
        "ContentType.get_for_models",
        _lookup,
        keep=lambda found, self, *wanted, **_: [found[each] for each in wanted],
        restore=lambda found, self, *wanted, **_: dict(zip(wanted, found, strict=True)),
    )
    hooks.wrap_method(manager, "get_for_models", several)


def install_sites(models: ModuleType) -> None:
    current = source(CACHE, "Site.get_current", lambda self, request=None: {"arguments": []})
    hooks.wrap_method(models.SiteManager, "get_current", current)
