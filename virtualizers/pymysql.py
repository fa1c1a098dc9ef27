"""Answers PyMySQL from the flight, through its own classes around a connection that never opens."""

from types import ModuleType
from typing import Any

from recorders import pymysql as recorder
from timeless import hooks
from timeless.sources import instead
from virtualizers import dbapi
from virtualizers.stubs import inert, skip


def _connect(self: Any, sock: Any = None) -> None:
    self._closed, self.server_status = False, 0


def install(pymysql: ModuleType) -> None:
    connection = pymysql.connections.Connection
    hooks.wrap_method(connection, "connect", instead(_connect))
    connection.open = property(lambda self: not self._closed)
    inert(connection, "begin commit rollback")
    skip(connection, "autocommit ping select_db set_character_set")
    recorder.install(pymysql, dbapi.Cursors(gives=lambda cursor: cursor.rowcount))
