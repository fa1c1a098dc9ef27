"""itsdangerous, and so Flask's sessions and CSRF tokens, hooked where the payload is still readable."""

from types import ModuleType
from typing import Any

from timeless import hooks
from timeless.sources import key_call, operands


def _dumps(self: Any, obj: Any, salt: Any = None) -> Any:
    return operands({"key": self.secret_keys[-1], "salt": salt or self.salt}, payload=obj)


def _loads(self: Any, s: Any, *args: Any, **checks: Any) -> Any:
    salt = checks.pop("salt", None) or self.salt
    secrets = {"token": s, "key": self.secret_keys[-1], "salt": salt}
    return operands(secrets, reveals=True, more=list(args) or None, **checks)


def _sign(self: Any, value: Any) -> Any:
    return operands({"key": self.secret_keys[-1], "salt": self.salt}, payload=value)


def _unsign(self: Any, signed_value: Any, *args: Any, **checks: Any) -> Any:
    return _loads(self, signed_value, *args, **checks)


def install(itsdangerous: ModuleType) -> None:
    hooks.wrap_method(itsdangerous.Serializer, "dumps", key_call("itsdangerous.dumps", _dumps))
    for cls in (itsdangerous.TimedSerializer, itsdangerous.Serializer):
        hooks.wrap_method(cls, "loads", key_call("itsdangerous.loads", _loads))
    for cls in (itsdangerous.TimestampSigner, itsdangerous.Signer):
        hooks.wrap_method(cls, "sign", key_call("itsdangerous.sign", _sign))
        hooks.wrap_method(cls, "unsign", key_call("itsdangerous.unsign", _unsign))
