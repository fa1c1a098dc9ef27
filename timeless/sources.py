"""Turns functions into sources. The same wrapper records in production and answers in a replay."""

import functools
import inspect
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar, cast, overload

from timeless import counters, tape
from timeless.flights.model import KEY, MARK, OWN
from timeless.hooks import Function, Hook
from timeless.redaction import configuration

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
Question = Callable[..., Any]  # takes a call's arguments, and returns what a replay must repeat


class Unreadable:
    """Stands for what a recorder failed to describe. It can't be stored, so the flight is incomplete."""


def _described(describe: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    try:
        return describe(*args, **kwargs)
    except TypeError:
        return None  # the function is about to refuse these arguments in its own words
    except Exception as error:
        counters.fault("the description of a call", error)
        return Unreadable()


def source(
    name: str, call: str, question: Question, keep: Function | None = None, restore: Function | None = None
) -> Hook:
    """A hook that puts each call of a function on the tape.

    Where the result can't be stored as it is, `keep` makes data of it, and `restore` a result of that data.
    Both also get the call's arguments.
    """

    def hook(function: Function) -> Function:
        def kept(real: list[Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            return _described(keep, (real[0], *args), kwargs) if keep else real[0]

        def given(real: list[Any], answer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            return real[0] if real else restore(answer, *args, **kwargs) if restore else answer

        def sync(*args: Any, **kwargs: Any) -> Any:
            lane = tape.current()
            if lane is None:
                return function(*args, **kwargs)
            real = []

            def run() -> Any:
                real.append(function(*args, **kwargs))
                return kept(real, args, kwargs)

            answer = lane.tape.call(lane, name, call, _described(question, args, kwargs), run)
            return given(real, answer, args, kwargs)

        async def coroutine(*args: Any, **kwargs: Any) -> Any:
            lane = tape.current()
            if lane is None:
                return await function(*args, **kwargs)
            real = []

            async def run() -> Any:
                real.append(await function(*args, **kwargs))
                return kept(real, args, kwargs)

            answer = await lane.tape.acall(lane, name, call, _described(question, args, kwargs), run)
            return given(real, answer, args, kwargs)

        return coroutine if inspect.iscoroutinefunction(function) else sync

    return hook


def nothing(*args: Any, **kwargs: Any) -> None:
    """The question of a call whose arguments don't matter, and the `keep` of one whose result doesn't."""


def connecting(name: str) -> Hook:
    """A hook for a call that connects or takes from a pool: off the tape, unless it fails."""

    def hook(function: Function) -> Function:
        def sync(*args: Any, **kwargs: Any) -> Any:
            lane, run = tape.current(), functools.partial(function, *args, **kwargs)
            return lane.tape.attempt(lane, name, run) if lane else run()

        async def coroutine(*args: Any, **kwargs: Any) -> Any:
            lane, run = tape.current(), functools.partial(function, *args, **kwargs)
            return await (lane.tape.aattempt(lane, name, run) if lane else run())

        return coroutine if inspect.iscoroutinefunction(function) else sync

    return hook


def muted(function: Function) -> Function:
    """A hook for housekeeping, which differs from one process to the next."""

    def sync(*args: Any, **kwargs: Any) -> Any:
        with tape.Muted():
            return function(*args, **kwargs)

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        with tape.Muted():
            return await function(*args, **kwargs)

    return coroutine if inspect.iscoroutinefunction(function) else sync


def instead(act: Function) -> Hook:
    """A hook that runs `act` in place of a function, sync or async."""

    def hook(original: Function) -> Function:
        async def coroutine(*args: Any, **kwargs: Any) -> Any:
            return act(*args, **kwargs)

        return coroutine if inspect.iscoroutinefunction(original) else lambda *args, **kwargs: act(*args, **kwargs)

    return hook


def unsupported(library: str) -> Hook:
    """A hook for a call that no recorder covers, which makes the flight incomplete."""

    def hook(function: Function) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            if lane := tape.current():
                lane.tape.lacks(f"`{function.__name__}` of {library} is not recorded")
            return function(*args, **kwargs)

        return call

    return hook


def key_call(call: str, question: Question, keep: Function | None = None, restore: Function | None = None) -> Hook:
    """A source for a call that depends on a key. Its question is made by `operands`.

    A result that is text counts as a secret, unless the question has `reveals`: then it is a payload.
    """
    return source(KEY, call, question, keep, restore)


def operands(secrets: dict[str, Any], **plain: Any) -> dict[str, Any]:
    """A key call's question. Key objects can only come from configuration, so they aren't looked into."""
    texts = {
        name: bytes(value) if isinstance(value, bytearray | memoryview) else value for name, value in secrets.items()
    }
    hidden = {
        name: value if value is None or isinstance(value, str | bytes) else configuration.CONFIGURED
        for name, value in texts.items()
    }
    return {"secrets": hidden} | {name: value for name, value in plain.items() if value is not None}


def reading(name: str, call: str, question: Question = nothing) -> Hook:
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


def arguments(function: Function, ignored: Collection[str] = ()) -> Question:
    """The question that consists of a call's arguments, by name."""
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
        hook = source(OWN, function.__qualname__, arguments(function, ignored))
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
