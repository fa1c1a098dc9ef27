"""`random`, `secrets` and `os.urandom`.

A question is `[size or alphabet, generator]`. Draws are recorded where their result is still what the app
sees, a number or a character, so that redaction can replace a one-time code.
"""

from types import ModuleType
from typing import Any

from timeless import hooks, tape
from timeless.flights.model import RANDOM, SYSTEM
from timeless.hooks import Function, Hook
from timeless.sources import reading


def _generator(generator: Any) -> Any:
    """What the draws depend on: a replay that seeds otherwise must not get the recorded ones."""
    if any(base.__name__ == "SystemRandom" for base in type(generator).__mro__):
        return SYSTEM
    lane = tape.current()
    return lane.tape.scratch.get((RANDOM, id(generator)), (None, None))[1] if lane else None


def _seed(original: Function) -> Function:
    def seed(self: Any, a: Any = None, *args: Any, **kwargs: Any) -> Any:
        if lane := tape.current():
            lane.tape.scratch[RANDOM, id(self)] = (self, None if a is None else [a])
        return original(self, a, *args, **kwargs)

    return seed


def _draw(call: str) -> Hook:
    return reading(RANDOM, call, lambda self, *size: [size[0] if size else None, _generator(self)])


def _is_alphabet(items: Any) -> bool:
    return type(items) is str and 0 < len(items) <= 256


def _of_text(original: Function) -> Function:
    """`choice` and `choices`. From anything but text, they go on to draws that are recorded anyway."""

    def choose(self: Any, *args: Any, **kwargs: Any) -> Any:
        lane = tape.current()
        if lane is None or len(args) != 1 or not _is_alphabet(args[0]) or kwargs.keys() - {"k"}:
            return original(self, *args, **kwargs)
        ask = [args[0], _generator(self), kwargs.get("k", 1)]
        text = lane.tape.read(lane, RANDOM, "choice", ask, lambda: "".join(original(self, *args, **kwargs)))
        return text if original.__name__ == "choice" else list(text)

    return choose


def install(random: ModuleType) -> None:
    base, system = random.Random, random.SystemRandom
    hooks.swap_code(base.seed, _seed)
    hooks.swap_code(base._randbelow_with_getrandbits, _draw("below"))
    hooks.swap_code(base.choice, _of_text)
    hooks.swap_code(base.choices, _of_text)
    # It keeps its second value for the next caller, who may be another request.
    hooks.swap_code(
        base.gauss,
        reading(RANDOM, "gauss", lambda self, *args, **kwargs: [[*args, *kwargs.values()], _generator(self)]),
    )
    hooks.swap_code(system.getrandbits, reading(RANDOM, "below", lambda self, k: [1 << max(k, 0), SYSTEM]))
    hooks.swap_code(system.randbytes, reading(RANDOM, "token_bytes", lambda self, n: [n, SYSTEM]))
    for name in ("random", "getrandbits"):
        hooks.wrap_method(base, name, _draw(name))
        method = getattr(random._inst, name)
        hooks.rebind(random, name, lambda _, method=method: method)  # type: ignore[misc]


def install_os(os: ModuleType) -> None:
    hooks.rebind(os, "urandom", reading(RANDOM, "urandom", lambda size, /: [size, None]))
