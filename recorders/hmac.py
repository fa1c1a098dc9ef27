"""HMAC digests and `compare_digest`."""

from types import ModuleType
from typing import Any

from timeless import hooks, tape
from timeless.flights.model import KEY
from timeless.hooks import Function
from timeless.redaction.configuration import CONFIGURED
from timeless.sources import key_call, operands
from timeless.tape import Lane


def _inputs(lane: Lane, mac: Any) -> list[Any]:
    """The key and the message so far. An HMAC has no room for them, so the tape holds it and them."""
    inputs: list[Any] = lane.tape.scratch.setdefault((KEY, id(mac)), (mac, [CONFIGURED]))[1]
    return inputs


def _feed(lane: Lane, mac: Any, data: Any) -> None:
    data = lane.tape.copy(bytes(data))
    if type(data) is bytes:
        _inputs(lane, mac).append(data)


def _init(original: Function) -> Function:
    def init(self: Any, key: Any, msg: Any = None, digestmod: Any = "") -> None:
        lane = tape.current()
        with tape.Muted():
            original(self, key, msg, hooks.unhooked(digestmod))
        if lane is None:
            return
        _inputs(lane, self)[:] = [bytes(key)]
        _feed(lane, self, b"" if msg is None else msg)

    return init


def _update(original: Function) -> Function:
    def update(self: Any, msg: Any) -> None:
        original(self, msg)
        if lane := tape.current():
            _feed(lane, self, msg)

    return update


def _copy(original: Function) -> Function:
    def copy(self: Any) -> Any:
        other = original(self)
        if lane := tape.current():
            _inputs(lane, other)[:] = _inputs(lane, self)
        return other

    return copy


def _ask(mac: Any) -> Any:
    lane = tape.current()
    key, *message = _inputs(lane, mac) if lane else [b""]
    return operands({"key": key}, algorithm=mac.name.removeprefix("hmac-"), message=b"".join(message))


def _hexdigest(original: Function) -> Function:
    return lambda self: self.digest().hex() if tape.current() else original(self)


def _one_shot(key: Any, msg: Any, digest: Any) -> Any:
    name = digest if isinstance(digest, str) else getattr(digest, "__name__", "").removeprefix("openssl_")
    return operands({"key": key}, algorithm=name.lower(), message=msg)


def _compare(a: Any, b: Any, /) -> Any:
    # Equal values say nothing about where they came from, but one object on both sides is no check at all.
    return operands({"a": a, "b": b}, same=(a is b and isinstance(a, str | bytes) and len(a) > 1) or None)


def install(hmac: ModuleType) -> None:
    for name, hook in (("__init__", _init), ("update", _update), ("copy", _copy), ("hexdigest", _hexdigest)):
        hooks.wrap_method(hmac.HMAC, name, hook)
    hooks.wrap_method(hmac.HMAC, "digest", key_call("hmac", _ask))
    hooks.swap_code(hmac.digest, lambda real: lambda key, msg, digest: real(key, msg, hooks.unhooked(digest)))
    hooks.swap_code(hmac.digest, key_call("hmac", _one_shot))
    hooks.rebind(hmac, "compare_digest", key_call("compare_digest", _compare))
