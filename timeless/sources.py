"""Turns functions into sources. The same wrapper records in production and answers in a replay."""

import functools
import inspect
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar, cast, overload

from timeless import tape
from timeless.flights.model import KEY, MARK, OWN
from timeless.hooks import Function, Hook
from timeless.redaction import configuration

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
Question = Callable[..., Any]  # takes a call's arguments, and returns what a replay must repeat


def source(name: str, call: str, question: Question) -> Hook:
    """A hook that puts each call of a function on the tape."""

    def hook(function: Function) -> Function:
        def ask(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            try:
                return question(*args, **kwargs)
            except TypeError:
                return None  # the function is about to refuse these arguments in its own words

        def sync(*args: Any, **kwargs: Any) -> Any:
            lane = tape.current()
            if lane is None:
                return function(*args, **kwargs)
            return lane.tape.call(lane, name, call, ask(args, kwargs), lambda: function(*args, **kwargs))

        async def coroutine(*args: Any, **kwargs: Any) -> Any:
            lane = tape.current()
            if lane is None:
                return await function(*args, **kwargs)
            run = functools.partial(function, *args, **kwargs)
            return await lane.tape.acall(lane, name, call, ask(args, kwargs), run)

        return coroutine if inspect.iscoroutinefunction(function) else sync

    return hook


def key_call(call: str, question: Question) -> Hook:
    """A source for a call that depends on a key. Its question is made by `operands`."""
    return source(KEY, call, question)


def operands(secrets: dict[str, Any], **plain: Any) -> dict[str, Any]:
    """A key call's question. Key objects can only come from configuration, so they aren't looked into."""
    texts = {
        name: bytes(value) if isinstance(value, bytearray | memoryview) else value
        for name, value in secrets.items()
    }
    hidden = {
        name: value if value is None or isinstance(value, str | bytes) else configuration.CONFIGURED
        for name, value in texts.items()
    }
    return {"secrets": hidden} | {name: value for name, value in plain.items() if value is not None}


def reading(name: str, call: str, question: Question = lambda *args, **kwargs: None) -> Hook:
    """A hook for a clock or a source of entropy."""

    def hook(function: Function) -> Function:
        def read(*args: Any, **kwargs: Any) -> Any:
            lane = tape.current()
            if lane is None:
                return function(*args, **kwargs)
            try:
                ask = question(*args, **kwargs)
            except TypeError:
                return function(*args, **kwargs)
            return lane.tape.read(lane, name, call, ask, lambda: function(*args, **kwargs))

        return read

    return hook


def _arguments(function: Function, ignored: Collection[str]) -> Question:
    signature = inspect.signature(function)
    if unknown := set(ignored) - signature.parameters.keys():
        raise TypeError(f"{function.__qualname__} has no parameter {', '.join(sorted(unknown))} to ignore")
    skipped = {"self", "cls", *ignored}
    # A changed default changes the question. Others than these are often sentinels, which can't be stored.
    defaults = {
        name: parameter.default
        for name, parameter in signature.parameters.items()
        if parameter.default is None or type(parameter.default) in (str, int, float, bool)
    }

    def question(*args: Any, **kwargs: Any) -> dict[str, Any]:
        given = defaults | signature.bind(*args, **kwargs).arguments
        return {name: value for name, value in given.items() if name not in skipped}

    return question


@overload
def recorded(function: F, /) -> F: ...
@overload
def recorded(*, ignore: Iterable[str] = ()) -> Callable[[F], F]: ...
def recorded(function: F | None = None, /, *, ignore: Iterable[str] = ()) -> F | Callable[[F], F]:
    """Make a function, sync or async, a source: a replay gets its recorded result and doesn't run it.

    A replay must pass the same arguments, apart from `self`, `cls` and the parameters named in `ignore`.
    """
    ignored = (ignore,) if isinstance(ignore, str) else tuple(ignore)

    def decorate(function: Any) -> Any:
        if isinstance(function, staticmethod | classmethod):
            return type(function)(decorate(function.__func__))
        hook = source(OWN, function.__qualname__, _arguments(function, ignored))
        wrapper = functools.wraps(function)(hook(function))
        for name in ("cache_clear", "cache_info"):
            if hasattr(function, name):
                setattr(wrapper, name, getattr(function, name))
        return wrapper

    return decorate if function is None else cast(F, decorate(function))


def sensitive(value: T) -> T:
    """Have a value redacted wherever it occurs in the flight, and return it."""
    lane = tape.current()
    if lane is None or lane.tape.is_startup:
        configuration.mark(value)
    else:
        lane.tape.read(lane, MARK, "sensitive", None, lambda: value)
    return value
