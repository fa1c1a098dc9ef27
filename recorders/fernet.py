"""Fernet. What an app encrypts is a secret, so the plain text is replaced too."""

from types import ModuleType
from typing import Any

from timeless import hooks
from timeless.sources import key_call, operands


def _encrypt(self: Any, *args: Any, **kwargs: Any) -> Any:
    data, *time = (*args, *kwargs.values())
    return operands({}, secret=data, time=time or None)


def _decrypt(self: Any, *args: Any, **kwargs: Any) -> Any:
    token, *checks = (*args, *kwargs.values())
    return operands({"token": token}, checks=checks or None)


def install(fernet: ModuleType) -> None:
    for cls in (fernet.Fernet, fernet.MultiFernet):
        for name in (
            "encrypt",
            "encrypt_at_time",
            "decrypt",
            "decrypt_at_time",
            "extract_timestamp",
            "rotate",
        ):
            hooks.wrap_methods(cls, name, key_call(f"fernet.{name}", _encrypt if "encrypt" in name else _decrypt))
    hooks.wrap_method(fernet.Fernet, "generate_key", key_call("fernet.generate_key", lambda *_: operands({})))
