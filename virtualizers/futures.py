"""Tells the replay's event loop when a pool's job is at work, so that it doesn't skip ahead."""

from types import ModuleType
from typing import Any

from recorders import futures
from timeless import hooks
from timeless.hooks import Function
from timeless.replay.loop import threads


def _queued(original: Function) -> Function:
    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        threads.add(self)
        original(self, *args, **kwargs)

    return init


def _run(original: Function) -> Function:
    def run(self: Any, *args: Any) -> None:
        try:
            original(self, *args)
        finally:
            threads.discard(self)  # only now has the loop been told of the result

    return run


def install(thread: ModuleType) -> None:
    futures.install(thread)
    hooks.wrap_method(thread._WorkItem, "__init__", _queued)
    hooks.wrap_method(thread._WorkItem, "run", _run)
