"""The password hashes of Werkzeug and passlib."""

from types import ModuleType
from typing import Any

from timeless import hooks
from timeless.sources import key_call, operands


def install_werkzeug(security: ModuleType) -> None:
    def generate(password: Any, method: Any = None, salt_length: Any = None) -> Any:
        return operands({"password": password}, method=method)

    def check(pwhash: Any, password: Any) -> Any:
        return operands({"password": password, "hash": pwhash})

    hooks.swap_code(security.generate_password_hash, key_call("werkzeug.generate_password_hash", generate))
    hooks.swap_code(security.check_password_hash, key_call("werkzeug.check_password_hash", check))


def _hash(self: Any, secret: Any, *args: Any, **options: Any) -> Any:
    return operands({"password": secret}, scheme=getattr(self, "name", None))


def _verify(self: Any, secret: Any, hash: Any, *args: Any, **options: Any) -> Any:
    return operands({"password": secret, "hash": hash})


def _hook_passlib(cls: type) -> None:
    """Its handlers swap their own base classes once they choose a backend, so their code is swapped."""
    for name, question in (("hash", _hash), ("verify", _verify), ("verify_and_update", _verify)):
        if method := vars(cls).get(name):
            hooks.swap_code(getattr(method, "__func__", method), key_call(f"passlib.{name}", question))


def install_passlib(module: ModuleType) -> None:
    for name in ("CryptContext", "GenericHandler", "PrefixWrapper", "_NoBackend", "_CffiBackend"):
        if (cls := getattr(module, name, None)) and cls.__module__ == module.__name__:
            _hook_passlib(cls)
    if module.__name__ == "passlib.context":
        hooks.wrap_method(
            module.CryptContext, "dummy_verify", key_call("passlib.dummy_verify", lambda self: operands({}))
        )
