"""SQLAlchemy 2.0 and 2.1, sync and async, at the pool's connection proxy.

Every cursor, commit and rollback of the app passes that proxy. Handshakes and pings use the driver's own
connection, so they stay off the tape.
"""

import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from timeless import hooks, sites, tape
from timeless.flights import failures, values
from timeless.flights.model import DATABASE
from timeless.hooks import Function
from timeless.tape import Entry, Lane, Muted

# What a dialect learns from its first connection, and needs to write the same SQL again.
FACTS = re.compile(
    r"server_version_info|default_(?:schema_name|isolation_level)|max_identifier_length|_?supports_\w+"
    r"|\w+_returning|_backslash_escapes|_has_native_hstore|is_mariadb"
)
_FACT_TYPES = (bool, int, str, tuple, type(None))


def dialect_name(dialect: Any) -> str:
    return f"{dialect.name}+{dialect.driver}{'_async' * dialect.is_async}"


def question(sql: Any, parameters: Any, many: bool) -> dict[str, Any]:
    def listed(each: Any) -> Any:
        return list(each) if isinstance(each, tuple) else dict(each) if isinstance(each, dict) else each

    if many and isinstance(parameters, list | tuple):
        parameters = [listed(each) for each in parameters]
    text = sql.decode(errors="replace") if isinstance(sql, bytes) else sql
    return {"sql": str.__str__(text) if isinstance(text, str) else "", "parameters": listed(parameters) or []}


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


class _Cursor:
    """Copies rows as the app fetches them."""

    def __init__(self, cursor: Any, connection: Any) -> None:
        self.__wrapped__, self._self_connection = cursor, connection
        self._self_entry: Entry | None = None

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self.__wrapped__)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith(("_self_", "__wrapped__")):
            vars(self)[name] = value
        else:
            setattr(self.__wrapped__, name, value)

    def __exit__(self, *error: Any) -> Any:
        return self.__wrapped__.__exit__(*error)

    def _run(self, call: str, sql: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        cursor, lane, self._self_entry = self.__wrapped__, tape.current(), None
        if lane is None:
            result = getattr(cursor, call)(sql, *args, **kwargs)
            return self if result is cursor else result
        ask = question(sql, args[0] if args else next(iter(kwargs.values()), None), call == "executemany")
        if not ask["sql"]:
            lane.tape.lacks("a statement that isn't text can't be recorded")
        _note_facts(lane, self._self_connection._pool._dialect)
        with lane.tape.asking(lane, DATABASE, call, ask) as entry:
            try:
                result = getattr(cursor, call)(sql, *args, **kwargs)
            except Exception as error:
                _note_failure(entry, error, self._self_connection)
                raise
            with lane.tape.contained("sqlalchemy"):
                described = cursor.description
                columns = (
                    None if described is None else [[column[0], _code(column[1])] for column in described]
                )
                entry.answer = {"columns": columns, "rows": [], "all": False, "count": cursor.rowcount}
                self._self_entry = entry
        return self if result is cursor else result

    def execute(self, sql: Any, *args: Any, **kwargs: Any) -> Any:
        return self._run("execute", sql, args, kwargs)

    def executemany(self, sql: Any, *args: Any, **kwargs: Any) -> Any:
        return self._run("executemany", sql, args, kwargs)

    def _fetch(self, call: str, *args: Any, **kwargs: Any) -> Any:
        entry, fetch = self._self_entry, getattr(self.__wrapped__, call)
        if entry is None or entry.lane.tape.sealed:
            return fetch(*args, **kwargs)
        recording, answer = entry.lane.tape, entry.answer
        try:
            with Muted():
                result = fetch(*args, **kwargs)
        except Exception as error:
            with recording.contained("sqlalchemy"):
                answer["error"] = list(failures.capture(error, causes=0)[:4])
            raise
        with recording.contained("sqlalchemy"):
            rows = result if call != "fetchone" else [] if result is None else [result]
            answer["all"] = call == "fetchall" or not rows
            # A server-side cursor describes itself only once it has fetched.
            if answer["columns"] is None and (described := self.__wrapped__.description):
                answer["columns"] = [[column[0], _code(column[1])] for column in described]
            if rows and recording.has_room(64 * len(rows)):
                answer["rows"] += _copied(rows, recording)
        return result

    def fetchone(self) -> Any:
        return self._fetch("fetchone")

    def fetchmany(self, *args: Any, **kwargs: Any) -> Any:
        return self._fetch("fetchmany", *args, **kwargs)

    def fetchall(self) -> Any:
        return self._fetch("fetchall")

    def __iter__(self) -> Iterator[Any]:
        return iter(self.fetchone, None)

    def __enter__(self) -> "_Cursor":
        self.__wrapped__.__enter__()
        return self

    def _noted(self, attribute: str, key: str) -> Any:
        value = getattr(self.__wrapped__, attribute)
        if self._self_entry is not None and not self._self_entry.lane.tape.sealed:
            self._self_entry.answer[key] = value
        return value

    @property
    def rowcount(self) -> Any:
        return self._noted("rowcount", "count")

    @property
    def lastrowid(self) -> Any:
        # Noted only when asked for: after a SELECT it is some other request's.
        return self._noted("lastrowid", "last_id")


def _code(type_code: Any) -> Any:
    return type_code if type(type_code) in (int, str) else None


def _copied(rows: Any, recording: tape.Tape) -> list[Any]:
    rows = [row if isinstance(row, dict) else list(row) for row in rows]
    size = None if isinstance(rows[0], dict) else values.flat_size(rows)
    if size is not None:
        return rows if recording.has_room(size) else []
    copied = recording.copy(rows)
    return copied if type(copied) is list else []


def _cursor(original: Function) -> Function:
    def cursor(self: Any, *args: Any, **kwargs: Any) -> Any:
        if tape.current() is None:
            return original(self, *args, **kwargs)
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


def _connect(original: Function) -> Function:
    """Connecting is an event only when it fails."""

    def raw_connection(self: Any, *args: Any, **kwargs: Any) -> Any:
        lane = tape.current()
        if lane is None:
            return original(self, *args, **kwargs)
        try:
            with Muted():
                return original(self, *args, **kwargs)
        except BaseException:
            with Entry(lane, DATABASE, "connect", None, sites.asker()):
                raise

    return raw_connection


def _muted(original: Function) -> Function:
    def muted(*args: Any, **kwargs: Any) -> Any:
        with Muted():
            return original(*args, **kwargs)

    return muted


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
    proxy = sqlalchemy.pool.base._ConnectionFairy
    hooks.wrap_method(proxy, "cursor", _cursor)
    proxy.commit, proxy.rollback = _ending("commit"), _ending("rollback")
    hooks.wrap_method(proxy, "_reset", _muted)
    hooks.wrap_method(sqlalchemy.Engine, "raw_connection", _connect)
    hooks.wrap_method(sqlalchemy.engine.default.DefaultDialect, "_set_connection_characteristics", _options)
