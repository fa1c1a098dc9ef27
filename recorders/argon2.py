"""argon2-cffi."""

from types import ModuleType
from typing import Any

from timeless import hooks
from timeless.sources import key_call, operands


def _hash(self: Any, password: Any, *, salt: Any = None) -> Any:
    return operands({"password": password, "salt": salt})


def _verify(self: Any, hash: Any, password: Any) -> Any:
    return operands({"password": password, "hash": hash})


def _hash_secret(secret: Any, salt: Any, *costs: Any, **named_costs: Any) -> Any:
    return operands({"password": secret, "salt": salt})


def _verify_secret(hash: Any, secret: Any, type: Any) -> Any:
    return operands({"password": secret, "hash": hash})


def install(argon2: ModuleType) -> None:
    hooks.swap_code(argon2.PasswordHasher.hash, key_call("argon2.hash", _hash))
    hooks.swap_code(argon2.PasswordHasher.verify, key_call("argon2.verify", _verify))
    hooks.swap_code(argon2.low_level.hash_secret, key_call("argon2.hash_secret", _hash_secret))
    hooks.swap_code(argon2.low_level.hash_secret_raw, key_call("argon2.hash_secret_raw", _hash_secret))
    hooks.swap_code(argon2.low_level.verify_secret, key_call("argon2.verify_secret", _verify_secret))
