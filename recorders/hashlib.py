"""hashlib's password hashes, and what the app's own code puts into a digest."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from timeless import hooks, sites, tape
from timeless.flights.model import DIGEST
from timeless.hooks import Function, Hook
from timeless.redaction import configuration
from timeless.sources import key_call, operands
from timeless.tape import Entry, Lane

_MAX_INPUT = 4096
Seen = Callable[[Lane, str, bytes], bytes]


def _pbkdf2(hash_name: Any, password: Any, salt: Any, iterations: Any, dklen: Any = None) -> Any:
    return operands({"password": password, "salt": salt}, algorithm=hash_name, iterations=iterations, size=dklen)


def _scrypt(password: Any, *, salt: Any = None, **costs: Any) -> Any:
    return operands({"password": password, "salt": salt}, **costs)


def _note(lane: Lane, algorithm: str, data: bytes) -> bytes:
    """Only redaction reads this event. It is never stored."""
    if not lane.tape.is_startup and lane.tape.has_room(len(data)):
        entry = Entry(lane, DIGEST, algorithm, None, None)
        entry.answer = data
        lane.tape.add(entry)
    return data


def _constructor(algorithm: str, seen: Seen) -> Hook:
    def hook(original: Function) -> Function:
        def construct(*args: Any, **kwargs: Any) -> Any:
            if args and (lane := tape.current()) and type(args[0]) is bytes and len(args[0]) <= _MAX_INPUT:
                caller = sys._getframe(1)
                if sites.is_app(caller.f_globals.get("__name__") or "", caller.f_code.co_filename):
                    args = (seen(lane, algorithm, args[0]), *args[1:])
            return original(*args, **kwargs)

        return construct

    return hook


def install(hashlib: ModuleType, seen: Seen = _note) -> None:
    own = configuration.app_modules()
    for algorithm in ("md5", "sha1", "sha256", "sha512"):
        # Libraries keep the real ones, which hmac knows by their identity.
        hooks.rebind(hashlib, algorithm, _constructor(algorithm, seen), only_in=own)
    for name, question in (("pbkdf2_hmac", _pbkdf2), ("scrypt", _scrypt)):
        if hasattr(hashlib, name):  # both need OpenSSL
            hooks.rebind(hashlib, name, key_call(name, question))
