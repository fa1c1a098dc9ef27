"""Runs aiosqlite's calls on the event loop, since they do no I/O in a replay."""

import asyncio
from types import ModuleType
from typing import Any

from timeless import hooks
from timeless.flights.model import DATABASE
from timeless.hooks import Function
from timeless.sources import connecting, instead
from virtualizers.stubs import skip


async def _execute(self: Any, function: Function, /, *args: Any, **kwargs: Any) -> Any:
    await asyncio.sleep(0)
    return function(*args, **kwargs)


def _connect(self: Any) -> Any:
    self._connection = self._connection or self._connector()
    return self


def install(aiosqlite: ModuleType) -> None:
    connection = aiosqlite.Connection
    connection._execute, connection.__await__ = _execute, lambda self: self._connect().__await__()
    hooks.wrap_method(connection, "_connect", instead(_connect))
    hooks.wrap_method(connection, "_connect", connecting(DATABASE))
    skip(connection, "stop _stop_running")
