"""aiosqlite hands sqlite3's calls to a thread. They go with the lane that waits for them."""

from types import ModuleType
from typing import Any

from timeless import hooks, sites, tape
from timeless.flights.model import DATABASE
from timeless.hooks import Function
from timeless.sources import connecting
from timeless.tape import On


def _execute(original: Function) -> Function:
    async def execute(self: Any, function: Function, /, *args: Any, **kwargs: Any) -> Any:
        lane = tape.current()
        if lane is None:
            return await original(self, function, *args, **kwargs)
        caller = sites.asker()

        def on_lane() -> Any:
            sites.CALLER.set(caller)
            with On(lane):
                return function(*args, **kwargs)

        return await original(self, on_lane)

    return execute


def install(aiosqlite: ModuleType) -> None:
    hooks.wrap_method(aiosqlite.Connection, "_execute", _execute)
    hooks.wrap_method(aiosqlite.Connection, "_connect", connecting(DATABASE))
