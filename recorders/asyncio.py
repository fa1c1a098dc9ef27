"""Gives each asyncio task a lane of its own."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any

from timeless import hooks, tape
from timeless.hooks import Function
from timeless.tape import LANE, On


def _create_task(original: Function) -> Function:
    def create_task(self: Any, coro: Any, *args: Any, **kwargs: Any) -> Any:
        context = kwargs.get("context")
        lane = tape.current() if context is None else context.get(LANE)
        if lane is None or lane.tape.sealed:
            return original(self, coro, *args, **kwargs)
        child = lane.spawn(coro, threaded=False)
        if context is not None:
            with suppress(RuntimeError):  # it is the running context, which the task is to share
                context.run(LANE.set, child)
        try:
            with On(child if context is None else LANE.get()):
                task = original(self, coro, *args, **kwargs)
        except BaseException:
            child.end()
            raise
        task.add_done_callback(lambda task: child.end(task.cancelled()))
        return task

    return create_task


def install(asyncio: ModuleType) -> None:
    def in_order(awaitables: Any) -> Any:
        """`as_completed` starts coroutines in a set's order, which differs from run to run."""
        if tape.current() is None or inspect.isawaitable(awaitables):
            return awaitables
        return [asyncio.ensure_future(each) for each in dict.fromkeys(awaitables)]

    def as_completed(original: Function) -> Function:
        def eager(fs: Any, **kwargs: Any) -> Any:
            return original(in_order(fs), **kwargs)

        def lazy(fs: Any, **kwargs: Any) -> Iterator[Any]:
            yield from eager(fs, **kwargs)

        return lazy if inspect.isgeneratorfunction(original) else eager

    hooks.wrap_method(asyncio.BaseEventLoop, "create_task", _create_task)
    hooks.swap_code(asyncio.as_completed, as_completed)


def install_uvloop(uvloop: ModuleType) -> None:
    hooks.wrap_method(uvloop.Loop, "create_task", _create_task)
