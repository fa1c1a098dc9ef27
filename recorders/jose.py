"""python-jose."""

from types import ModuleType
from typing import Any

from timeless import hooks
from timeless.sources import Question, key_call, operands


def _sealing(payload: Any, key: Any, *args: Any, **options: Any) -> Any:
    return operands({"key": key}, payload=payload, more=list(args) or None, **options)


def _opening(token: Any, key: Any = None, *args: Any, **checks: Any) -> Any:
    secrets = {"token": token, "key": key, "access_token": checks.pop("access_token", None)}
    return operands(secrets, reveals=True, more=list(args) or None, **checks)


_UNVERIFIED: dict[str, Question] = dict.fromkeys(("get_unverified_claims", "get_unverified_header"), _opening)
_CALLS: dict[str, dict[str, Question]] = {
    "jose.jwt": {
        "encode": lambda claims, *args, **options: _sealing(dict(claims), *args, **options),
        "decode": _opening,
        **_UNVERIFIED,
    },
    "jose.jws": {"sign": _sealing, "verify": _opening, **_UNVERIFIED},
    "jose.jwe": {
        "encrypt": lambda plaintext, *args, **options: _sealing(plaintext, *args, **options),
        "decrypt": lambda jwe_str, key: _opening(jwe_str, key),
    },
}


def install(module: ModuleType) -> None:
    for name, question in _CALLS[module.__name__].items():
        hooks.swap_code(getattr(module, name), key_call(f"{module.__name__}.{name}", question))
