"""Gives each job of a thread pool a lane of its own, which covers `to_thread` and `run_in_executor`."""

import contextvars
import itertools
from collections.abc import Iterator
from concurrent.futures import Future, _base
from contextlib import suppress
from types import ModuleType
from typing import Any

from timeless import hooks, tape
from timeless.flights.model import WAIT
from timeless.hooks import Function
from timeless.tape import LANE, Lane, Muted, On

_submitted = itertools.count()


def _submit(original: Function) -> Function:
    def submit(self: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        lane = tape.current()
        # A pool of interpreters pickles its jobs.
        if lane is None or type(self).__name__ == "InterpreterPoolExecutor":
            return original(self, function, *args, **kwargs)
        child = lane.spawn(function, threaded=True)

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
        future._timeless_order = next(_submitted)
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


def _ordered(futures: Any) -> list[Any]:
    """A set's order differs from run to run, and the order of submission doesn't."""
    return sorted(dict.fromkeys(futures), key=lambda future: getattr(future, "_timeless_order", -1))


def _as_completed(original: Function) -> Function:
    """It gives the jobs that have already ended in a set's order, and in a replay that is most of them."""

    def in_recorded_order(lane: Lane, fs: Any, timeout: float | None) -> Iterator[Any]:
        left = dict(enumerate(_ordered(fs)))
        places = {id(future): index for index, future in left.items()}
        real, total = original(list(left.values()), timeout), len(left)

        def next_place() -> int | None:
            try:
                return next(filter(left.__contains__, (places[id(future)] for future in real)))
            except TimeoutError:
                return None

        while left:
            place = lane.tape.read(lane, WAIT, "as_completed", total, next_place)
            if place is None:
                raise TimeoutError(f"{len(left)} (of {total}) futures unfinished")
            next(original([left[place]]))
            yield left.pop(place)

    def as_completed(fs: Any, timeout: float | None = None) -> Any:
        lane = tape.current()
        return original(fs, timeout) if lane is None else in_recorded_order(lane, fs, timeout)

    return as_completed


def _wait(original: Function) -> Function:
    def wait(fs: Any, timeout: float | None = None, return_when: str = _base.ALL_COMPLETED) -> Any:
        lane = tape.current()
        if lane is None:
            return original(fs, timeout, return_when)
        futures = _ordered(fs)

        def ended() -> list[int]:
            done = original(futures, timeout, return_when).done
            return [index for index, future in enumerate(futures) if future in done]

        places = lane.tape.read(lane, WAIT, "wait", [len(futures), return_when], ended)
        done = original([futures[place] for place in places]).done
        return _base.DoneAndNotDoneFutures(done, set(futures) - done)

    return wait


def install(thread: ModuleType) -> None:
    hooks.wrap_method(thread.ThreadPoolExecutor, "submit", _submit)
    hooks.wrap_method(Future, "result", _result)
    hooks.swap_code(_base.as_completed, _as_completed)
    hooks.swap_code(_base.wait, _wait)
