"""Exceptions into data, and back."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from timeless import sites
from timeless.flights import values
from timeless.flights.model import Failure, Response
from timeless.flights.values import IMMUTABLE, Copier, Instance, Unrecordable, loaded_class, thaw

MAX_MESSAGE = 2**16
MAX_FRAMES = 100
DEBUG_PAGE = "debug page"  # in a tape's scratch, once a framework has made one
_MAX_CAUSES = 3
_OS_FIELDS = ("errno", "strerror", "filename")

# For exceptions whose state lives in C: exception to state; class, arguments and state to exception.
Adapter = tuple[Callable[[Any], dict[str, Any]], Callable[[Any, tuple[Any, ...], dict[str, Any]], Any]]
_adapters: dict[type, Adapter] = {}


def without_debug_page(response: Response, scratch: dict[Any, Any]) -> Response:
    """It may show all of a process's environment and locals, and is another on each machine."""
    if DEBUG_PAGE not in scratch:
        return response
    of_the_body = ("content-length", "content-encoding", "etag")
    headers = tuple(pair for pair in response.headers if pair[0].lower() not in of_the_body)
    return response._replace(headers=headers, body=b"A debug page, which is not kept.")


def adapt(cls: type[BaseException], adapter: Adapter) -> None:
    _adapters[cls] = adapter


def _bare(cls: Any, args: tuple[Any, ...], state: dict[str, Any]) -> Any:
    # Constructors are passed over: few take back their own `args`.
    native = next(base for base in cls.__mro__ if base.__module__ == "builtins")
    error = native.__new__(cls, *args)
    if native.__init__ is not cls.__init__:
        with suppress(TypeError):
            native.__init__(error, *args)
    error.args = args
    for name, value in state.items():
        if name in _OS_FIELDS and isinstance(error, OSError):
            setattr(error, name, value)
        else:
            vars(error)[name] = value
    return error


def _state(error: BaseException) -> dict[str, Any]:
    fields = _OS_FIELDS if isinstance(error, OSError) else ()
    return vars(error) | {name: value for name in fields if (value := getattr(error, name)) is not None}


def _adapter(cls: type) -> Adapter:
    return next((_adapters[base] for base in cls.__mro__ if base in _adapters), (_state, _bare))


def _message(error: BaseException) -> str:
    try:
        return str(error)[:MAX_MESSAGE]
    except Exception:
        return "<exception str() failed>"


def _copied(value: Any, otherwise: Any) -> Any:
    try:
        return Copier(MAX_MESSAGE).copy(value)
    except Unrecordable:
        return otherwise


def capture(error: BaseException, causes: int = _MAX_CAUSES) -> Failure:
    """An exception that a source raised. Attributes that can't be stored, such as a socket, are left out."""
    cls, missing = type(error), object()
    if not isinstance(error, Exception):
        return Failure(cls.__module__, cls.__qualname__, "")
    cause = capture(error.__cause__, causes - 1) if error.__cause__ and causes else None
    args = tuple(_copied(arg, None) for arg in error.args)
    state = {
        # Wrappers tend to keep the exception that they wrap in an attribute too.
        name: _CAUSE if cause and value is error.__cause__ else _copied(value, missing)
        for name, value in _adapter(cls)[0](error).items()
    }
    state = {name: value for name, value in state.items() if value is not missing}
    return Failure(cls.__module__, cls.__qualname__, _message(error), args, state, cause)


def capture_midway(error: BaseException) -> list[Any]:
    """An exception in the middle of an answer's rows or body, as that answer holds it: the fields of a Failure."""
    return list(capture(error, causes=0)[:5])


_CAUSE = "<cause>"


def innermost(error: BaseException) -> BaseException:
    """Task groups wrap a lone exception in a group, whose message says nothing about it."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    return error


def capture_crash(error: BaseException) -> Failure:
    """An exception that the app let out."""
    error = innermost(error)
    frames = [sites.site(sites.spot(*place)) for place in traceback.walk_tb(error.__traceback__)]
    frames = [frame for frame in frames if not frame.module.startswith(("timeless.", "recorders.", "virtualizers."))]
    message = _message(error) if isinstance(error, Exception) else ""
    if isinstance(error, BaseExceptionGroup):
        message += "".join(f"; {type(inner).__name__}: {_message(inner)}" for inner in error.exceptions)
    cls = type(error)
    return Failure(cls.__module__, cls.__qualname__, message, frames=tuple(frames[-MAX_FRAMES:]))


def _thawed(value: Any) -> Any:
    try:
        return thaw(value)
    except Unrecordable:
        if type(value) is Instance and type(value.state) is dict and "raised" in value.state:
            return Exception(value.state["raised"])  # of a class that only a real connection imports
        raise


def _held(error: Exception) -> dict[str, Any]:
    """An exception that is a value: a pipeline's result, or the reason of another."""
    parts = _adapter(type(error))[0](error)
    return {
        "raised": _message(error),
        "args": [arg if type(arg) in IMMUTABLE else None for arg in error.args],
        "state": {name: value for name, value in parts.items() if type(value) in (*IMMUTABLE, dict)},
    }


values.adapt(Exception, _held, lambda cls, held: _adapter(cls)[1](cls, tuple(held["args"]), held["state"]))


def rebuild(failure: Failure) -> BaseException:
    cls = loaded_class(failure.module, failure.type)
    if not issubclass(cls, BaseException):
        raise Unrecordable(f"the flight names {failure.module}.{failure.type} as an exception, but it is none")
    cause = None
    if failure.cause:
        with suppress(Unrecordable):  # often a transport's own, which a replay never imports
            cause = rebuild(failure.cause)
    state = {name: cause if value == _CAUSE else _thawed(value) for name, value in failure.state.items()}
    try:
        error: BaseException = _adapter(cls)[1](cls, tuple(map(_thawed, failure.args)), state)
    except (TypeError, ValueError):
        raise Unrecordable(f"a recorded {failure.type} can't be rebuilt") from None
    error.__cause__ = cause
    return error
