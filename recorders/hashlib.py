"""hashlib's password hashes."""

from types import ModuleType
from typing import Any

from timeless import hooks
from timeless.sources import key_call, operands


def _pbkdf2(hash_name: Any, password: Any, salt: Any, iterations: Any, dklen: Any = None) -> Any:
    return operands({"password": password, "salt": salt}, algorithm=hash_name, iterations=iterations, size=dklen)


def _scrypt(password: Any, *, salt: Any = None, **costs: Any) -> Any:
    return operands({"password": password, "salt": salt}, **costs)


def install(hashlib: ModuleType) -> None:
    for name, question in (("pbkdf2_hmac", _pbkdf2), ("scrypt", _scrypt)):
        if hasattr(hashlib, name):  # both need OpenSSL
            hooks.rebind(hashlib, name, key_call(name, question))
