"""`timeless.flight`."""

import functools
import inspect
import json
import sys
from collections.abc import Callable
from contextvars import ContextVar
from types import FrameType
from typing import Any, TypeVar, cast

from timeless import counters, tape
from timeless.flights import describe, model
from timeless.flights.values import Copier, Dropped, Unrecordable
from timeless.recording import entry, process
from timeless.recording.exchange import Exchange
from timeless.recording.recorder import Recorder
from timeless.tape import On

F = TypeVar("F", bound=Callable[..., Any])
HEADERS = (("content-type", "application/json"),)
declared: dict[str, list[Callable[..., Any]]] = {}  # by name: all that a flight may ask a replay to call


def _copied(value: Any) -> Any:
    """A job often holds a client or `self`, which a replay misses only if the job uses it."""
    try:
        return Copier(tape.MAX_BYTES).copy(value)
    except Unrecordable as error:
        return Dropped(str(error), 0, b"")


def body_of(result: Any) -> bytes:
    """A job's result stands where a request's response does."""
    return json.dumps(describe.plain(_copied(result)), ensure_ascii=False).encode(errors="replace")


class _Run:
    """One run of a job. Inside a request or another job, it is only a part of that one's flight."""

    def __init__(self, name: str, scope: dict[str, Any], describe: Callable[[], dict[str, Any]]) -> None:
        self._name, self._scope, self._describe = name, scope, describe
        self._open: tuple[Recorder, Exchange] | None = None
        self.result: Any = None

    def _begin(self) -> Exchange | None:
        recorder = entry.for_jobs(self._scope)
        exchange = recorder.begin("", self._name, lambda: ("", "")) if recorder else None
        if recorder and exchange:
            self._open = recorder, exchange
            told: dict[str, Any] = {"module": process.module_name(self._scope), "function": "", "inputs": {}}
            exchange.request = model.Request(model.JOB, "JOB", self._name, "", (), b"", (), True, told)
            with exchange.contained("the start of a job"):
                described = self._describe()
                inputs = exchange.copy({name: _copied(value) for name, value in described["inputs"].items()})
                told |= described | {"inputs": inputs if type(inputs) is dict else {}}
                exchange.route, exchange.received_all = f"{told['module']}:{told['function']}", True
        return exchange

    def __enter__(self) -> "_Run":
        lane = tape.current()
        if not tape.in_request() and not entry.replaying:
            try:
                lane = exchange.lane if (exchange := self._begin()) else None
            except Exception as error:
                counters.fault("the start of a job", error)
        self._on = On(lane)
        self._on.__enter__()
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._on.__exit__()
        if self._open:
            recorder, exchange = self._open
            if error is not None:
                exchange.crashed(error)
            else:
                with exchange.contained("a job's result"):
                    exchange.status, exchange.headers = 200, HEADERS
                    if type(result := _copied(self.result)) is Dropped:
                        exchange.lacks(f"the job's result can't be compared, since {result.reason}")
                    exchange.send(body_of(result))
                    exchange.responded()
            recorder.finish(exchange)


_blocks: ContextVar[tuple[_Run, ...]] = ContextVar("timeless.blocks", default=())  # threads may share a `flight`


def _of_block(frame: FrameType) -> dict[str, Any]:
    from timeless import blocks  # it parses source, which few apps need

    told: dict[str, Any] = {"function": frame.f_code.co_qualname, "block": None, "inputs": {}}
    if found := blocks.at(frame.f_code.co_filename, frame.f_lineno):
        block, names = found
        inputs = {name: frame.f_locals[name] for name in names if name in frame.f_locals}
        if frame.f_locals is frame.f_globals:  # a replay's import gives it the modules and constants
            inputs = {n: v for n, v in inputs.items() if not n.isupper() and type(_copied(v)) is not Dropped}
        told |= {"block": block.number, "inputs": inputs}
    return told


class flight:
    """Record a task, a cron job or a queue message as a flight: as a decorator, or as a `with` block.

    A replay calls the function with its recorded arguments, or runs the block with the variables that it read.
    """

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError('timeless.flight takes a name, as in @timeless.flight("nightly-report")')
        self._name = name

    def __call__(self, function: F) -> F:
        if entry.replaying:
            declared.setdefault(self._name, []).append(function)
        signature, scope = inspect.signature(function), getattr(inspect.unwrap(function), "__globals__", {})

        def run(args: Any, kwargs: Any) -> _Run:
            def describe() -> dict[str, Any]:
                return {
                    "function": function.__qualname__,
                    "inputs": signature.bind(*args, **kwargs).arguments,
                }

            return _Run(self._name, scope, describe)

        def sync(*args: Any, **kwargs: Any) -> Any:
            with run(args, kwargs) as job:
                job.result = function(*args, **kwargs)
            return job.result

        async def coroutine(*args: Any, **kwargs: Any) -> Any:
            with run(args, kwargs) as job:
                job.result = await function(*args, **kwargs)
            return job.result

        return cast(F, functools.wraps(function)(coroutine if inspect.iscoroutinefunction(function) else sync))

    def _enter(self, frame: FrameType) -> None:
        _blocks.set((*_blocks.get(), _Run(self._name, frame.f_globals, lambda: _of_block(frame)).__enter__()))

    def __enter__(self) -> None:
        self._enter(sys._getframe(1))

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if runs := _blocks.get():  # a generator's block may end in another context than it began in
            _blocks.set(runs[:-1])
            runs[-1].__exit__(kind, error, trace)

    async def __aenter__(self) -> None:
        self._enter(sys._getframe(1))

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.__exit__(kind, error, trace)
