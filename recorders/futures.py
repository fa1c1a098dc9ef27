"""Gives each job of a thread pool a lane of its own, which covers `to_thread` and `run_in_executor`."""

import contextvars
from concurrent.futures import Future
from contextlib import suppress
from types import ModuleType
from typing import Any

from timeless import hooks, tape
from timeless.flights.model import WAIT
from timeless.hooks import Function
from timeless.tape import LANE, Muted, On


def _submit(original: Function) -> Function:
    def submit(self: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        lane = tape.current()
        # A pool of interpreters pickles its jobs.
        if lane is None or type(self).__name__ == "InterpreterPoolExecutor":
            return original(self, function, *args, **kwargs)
        child = lane.spawn(threaded=True)

        def job() -> Any:
            # A job that brings a copy of its parent's context would bring the parent's lane.
            context = getattr(getattr(function, "func", function), "__self__", None)
            if type(context) is contextvars.Context:
                with suppress(RuntimeError):
                    context.run(LANE.set, child)
            with On(child):
                return function(*args, **kwargs)

        try:
            with Muted():
                future = original(self, job)
        except BaseException:
            child.end()
            raise
        future.add_done_callback(lambda future: child.end(future.cancelled()))
        return future

    return submit


def _result(original: Function) -> Function:
    """A replayed job ends at once, so whether a wait ran out must come from the flight."""

    def result(self: Future[Any], timeout: float | None = None) -> Any:
        lane = None if timeout is None else tape.current()
        if lane is None:
            return original(self, timeout)

        def ran_out() -> bool:
            try:
                self.exception(timeout)
            except TimeoutError:
                return True
            return False

        if lane.tape.read(lane, WAIT, "result", None, ran_out):
            raise TimeoutError
        return original(self)

    return result


def install(thread: ModuleType) -> None:
    hooks.wrap_method(thread.ThreadPoolExecutor, "submit", _submit)
    hooks.wrap_method(Future, "result", _result)
