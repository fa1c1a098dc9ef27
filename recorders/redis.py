"""redis-py, sync and async, above its connections. A pipeline is one event."""

import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

from timeless import hooks, tape
from timeless.flights.model import CACHE
from timeless.hooks import Function
from timeless.sources import unsupported


def _parts(args: Any) -> tuple[str, dict[str, Any]]:
    name = args[0].decode() if isinstance(args[0], bytes) else str(args[0])
    return name, {"arguments": list(args[1:])}


def _commands(self: Any, args: Any) -> tuple[str, dict[str, Any]]:
    is_atomic = getattr(self, "is_transaction", None) or self.explicit_transaction or self.transaction is True
    return "MULTI" if is_atomic else "PIPELINE", {"arguments": [list(each) for each, _ in self.command_stack]}


def _hook(describe: Callable[[Any, Any], tuple[str, Any]], after: Callable[[Any, str], None]) -> Function:
    """`after` does to a pipeline's state what a real call does, which a replay doesn't make."""

    def hook(original: Function) -> Function:
        def sync(self: Any, *args: Any, **options: Any) -> Any:
            lane = tape.current()
            if lane is None:
                return original(self, *args, **options)
            call, ask = describe(self, args)
            try:
                return lane.tape.call(lane, CACHE, call, ask, lambda: original(self, *args, **options))
            finally:
                after(self, call)

        async def coroutine(self: Any, *args: Any, **options: Any) -> Any:
            lane = tape.current()
            if lane is None:
                return await original(self, *args, **options)
            call, ask = describe(self, args)
            try:
                return await lane.tape.acall(lane, CACHE, call, ask, lambda: original(self, *args, **options))
            finally:
                after(self, call)

        return coroutine if inspect.iscoroutinefunction(original) else sync

    return hook


def install(client: ModuleType, after: Callable[[Any, str], None] = lambda pipeline, call: None) -> None:
    command = _hook(lambda self, args: _parts(args), after)
    hooks.wrap_method(client.Redis, "execute_command", command)
    hooks.wrap_method(client.Pipeline, "immediate_execute_command", command)
    hooks.wrap_method(client.Pipeline, "execute", _hook(_commands, after))
    hooks.wrap_method(client.PubSub, "execute_command", unsupported("Redis subscriptions"))
