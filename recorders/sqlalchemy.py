"""SQLAlchemy 2.0 and 2.1, sync and async, at the pool's connection proxy.

Every cursor, commit and rollback of the app passes that proxy. Handshakes and pings use the driver's own
connection, so they stay off the tape.
"""

import re
from types import ModuleType
from typing import Any

from recorders import dbapi
from timeless import hooks, sites, tape
from timeless.flights.model import DATABASE
from timeless.hooks import Function
from timeless.sources import connecting, muted
from timeless.tape import Entry, Lane, Muted

# What a dialect learns from its first connection, and needs to write the same SQL again.
FACTS = re.compile(
    r"server_version_info|default_(?:schema_name|isolation_level)|max_identifier_length|_?supports_\w+"
    r"|\w+_returning|_backslash_escapes|_has_native_hstore|is_mariadb"
)
_FACT_TYPES = (bool, int, str, tuple, type(None))


def dialect_name(dialect: Any) -> str:
    return f"{dialect.name}+{dialect.driver}{'_async' * dialect.is_async}"


def options_question(characteristics: Any) -> dict[str, Any]:
    return {"options": {name: value for name, value in characteristics.items() if name != "logging_token"}}


def _note_facts(lane: Lane, dialect: Any) -> None:
    with lane.tape.contained("sqlalchemy"):
        facts = vars(dialect).get("_timeless_facts")
        if facts is None and dialect.server_version_info is not None:
            known = {name: value for name, value in vars(dialect).items() if FACTS.fullmatch(name)}
            facts = dialect._timeless_facts = {n: v for n, v in known.items() if type(v) in _FACT_TYPES}
        lane.tape.facts[dialect_name(dialect)] = facts or {}


def _note_failure(entry: Entry, error: Exception, connection: Any) -> None:
    """After a lost connection SQLAlchemy skips the rollback, so a replay must know of it."""
    with entry.lane.tape.contained("sqlalchemy"):
        dialect = connection._pool._dialect
        if isinstance(error, dialect.loaded_dbapi.Error) and dialect.is_disconnect(error, connection, None):
            entry.answer = {"disconnected": True}


class _Cursor(dbapi.Proxy):
    __slots__ = ()


def _cursor(original: Function) -> Function:
    def cursor(self: Any, *args: Any, **kwargs: Any) -> Any:
        lane = tape.current()
        if lane is None:
            return original(self, *args, **kwargs)
        _note_facts(lane, self._pool._dialect)
        with Muted():
            return _Cursor(original(self, *args, **kwargs), self)

    return cursor


def _ending(call: str) -> Function:
    def end(self: Any) -> Any:
        lane, method = tape.current(), getattr(self.dbapi_connection, call)
        if lane is None:
            return method()
        with Entry(lane, DATABASE, call, None, sites.asker()) as entry:
            try:
                return method()
            except Exception as error:
                _note_failure(entry, error, self)
                raise

    return end


def _options(original: Function) -> Function:
    def set_options(self: Any, connection: Any, characteristics: Any) -> Any:
        lane, ask = tape.current(), options_question(characteristics)
        if lane is None or not ask["options"]:
            return original(self, connection, characteristics)
        with lane.tape.asking(lane, DATABASE, "configure", ask):
            return original(self, connection, characteristics)

    return set_options


def install(sqlalchemy: ModuleType) -> None:
    if int(sqlalchemy.__version__.partition(".")[0]) < 2:
        raise RuntimeError("SQLAlchemy 2.0 or later is needed")
    dbapi.Cursors(lambda entry, error, cursor: _note_failure(entry, error, cursor.owner)).hook(_Cursor)
    proxy = sqlalchemy.pool.base._ConnectionFairy
    hooks.wrap_method(proxy, "cursor", _cursor)
    proxy.commit, proxy.rollback = _ending("commit"), _ending("rollback")
    hooks.wrap_method(proxy, "_reset", muted)
    hooks.wrap_method(sqlalchemy.pool.base._ConnectionRecord, "checkin", muted)
    hooks.wrap_method(sqlalchemy.Engine, "raw_connection", connecting(DATABASE))
    hooks.wrap_method(sqlalchemy.engine.default.DefaultDialect, "_set_connection_characteristics", _options)
