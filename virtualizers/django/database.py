"""Answers Django's ORM from the flight, through a connection that stands in for the driver's."""

from types import ModuleType
from typing import Any

from recorders.django import database as recorder
from timeless import hooks
from timeless.flights.model import DATABASE, Event
from timeless.hooks import Function
from timeless.replay.playback import running
from timeless.sources import instead
from virtualizers import dbapi
from virtualizers.stubs import inert, skip


class _Cursor(dbapi.StandIn):
    pass


class _Connection:
    def __init__(self, wrapper: Any) -> None:
        self._wrapper = wrapper

    def ask(self, call: str, ask: Any) -> Event | None:
        lane, playback = running()
        playback.autocommits = self._wrapper.autocommit
        try:
            return playback.ask(lane, DATABASE, call, ask)
        finally:
            playback.autocommits = False

    def getlimit(self, category: int) -> int:
        return 250_000  # SQLite's limit on a statement's variables

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        running()[1].lacks(f"the app uses `{name}` of the driver's connection, which no recorder covers")
        return lambda *args, **kwargs: None


def _connect(self: Any) -> None:
    """What `connect` leaves behind. Its handshake and its signal were off the tape."""
    self.get_connection_params()  # which also takes in options such as the transaction mode
    self.in_atomic_block = self.needs_rollback = self.closed_in_transaction = self.errors_occurred = False
    self.savepoint_ids, self.atomic_blocks, self.run_on_commit = [], [], []
    self.connection, self.autocommit = _Connection(self), self.settings_dict["AUTOCOMMIT"]


def _recalled(name: str, function: Function) -> Function:
    def recall(holder: Any) -> Any:
        connection = holder if hasattr(holder, "alias") else holder.connection
        return running()[1].facts.get(recorder.facts_name(connection), {}).get(name, recorder.FACTS[name])

    return recall


def _disarm(backend: Any) -> None:
    recorder.each_fact(backend, _recalled)
    hooks.wrap_method(backend, "create_cursor", instead(lambda self, name=None: _Cursor(self.connection)))
    skip(backend, "_close _set_autocommit")
    skip(backend, "is_usable", True)
    if hasattr(backend.ops_class, "last_executed_query"):
        hooks.wrap_method(backend.ops_class, "last_executed_query", instead(lambda self, cursor, sql, params: sql))


def install(base: ModuleType) -> None:
    wrapper = base.BaseDatabaseWrapper
    dbapi.Cursors(ask=lambda cursor, call, ask: cursor.connection.ask(call, ask)).hook(_Cursor)
    hooks.wrap_method(wrapper, "connect", instead(_connect))
    inert(wrapper, "_commit _rollback")
    recorder.hook_transactions(wrapper)
    hooks.on_subclasses(wrapper, _disarm)
