"""For a package that teaches Timeless another library. The names in `__all__` are stable."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from timeless import hooks, sources
from timeless.flights import values
from timeless.flights.model import OWN

__all__ = ["add_source", "add_type", "mute", "stub"]
_Function = Callable[..., Any]


def _hook(owner: type | ModuleType, name: str, hook: hooks.Hook) -> None:
    if isinstance(owner, type):
        hooks.wrap_method(owner, name, hook)
    elif hasattr(function := getattr(owner, name), "__code__"):
        hooks.swap_code(function, hook)
    else:
        hooks.rebind(owner, name, hook)


def add_source(
    owner: type | ModuleType,
    name: str,
    *,
    question: _Function | None = None,
    keep: _Function | None = None,
    restore: _Function | None = None,
) -> None:
    """Make a method of a class, or a function of a module, a source. It may be sync or async.

    `question` takes the call's arguments and gives what a replay must repeat; by default, all but `self`.
    `keep` takes the result and then the arguments, and gives the data to store; `restore` takes that data
    and the arguments, and gives a result again.
    """
    ask = question or sources.arguments(getattr(owner, name))
    _hook(owner, name, sources.source(OWN, f"{owner.__name__}.{name}", ask, keep, restore))


def add_type(cls: type, to_data: Callable[[Any], Any], from_data: Callable[[Any, Any], Any]) -> None:
    """Let flights hold a class and its subclasses. `from_data` takes the class and the data."""
    values.adapt(cls, to_data, from_data)


def mute(owner: type | ModuleType, name: str) -> None:
    """Keep a call, such as a handshake, off the tape with all that it does."""
    _hook(owner, name, sources.muted)


def stub(owner: type | ModuleType, name: str, result: Any = None) -> None:
    """For a virtualizer: have a call, such as `connect`, do nothing and return `result`."""
    _hook(owner, name, sources.instead(lambda *args, **kwargs: result))
