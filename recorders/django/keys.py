"""Django's signing, password hashers, reset tokens and CSRF masks."""

from types import ModuleType
from typing import Any

from timeless import hooks, tape
from timeless.hooks import Function
from timeless.sources import key_call, operands


class _Raw:
    """A serializer for a payload that is serialized already."""

    def dumps(self, data: bytes) -> bytes:
        return data

    loads = dumps


def _sign(self: Any, value: Any, **options: Any) -> Any:
    payload = value if isinstance(value, bytes) else str(value)
    return operands({"key": self.key, "salt": self.salt}, payload=payload)


def _unsign(self: Any, token: Any, max_age: Any = None, **options: Any) -> Any:
    return operands({"token": token, "key": self.key, "salt": self.salt}, reveals=True, max_age=max_age)


def install_signing(signing: ModuleType) -> None:
    """A payload is recorded as its serializer's text, which any serializer's objects fit."""

    def sign_object(original: Function) -> Function:
        recorded = key_call("django.sign_object", _sign)(original)

        def sign(self: Any, obj: Any, serializer: Any = signing.JSONSerializer, compress: bool = False) -> Any:
            if tape.current() is None:
                return original(self, obj, serializer, compress)
            return recorded(self, serializer().dumps(obj), serializer=_Raw, compress=compress)

        return sign

    def unsign_object(original: Function) -> Function:
        recorded = key_call("django.unsign_object", _unsign)(original)

        def unsign(self: Any, signed_obj: Any, serializer: Any = signing.JSONSerializer, **checks: Any) -> Any:
            return serializer().loads(recorded(self, signed_obj, serializer=_Raw, **checks))

        return unsign

    hooks.wrap_method(signing.Signer, "sign_object", sign_object)
    hooks.wrap_method(signing.Signer, "unsign_object", unsign_object)
    for cls in (signing.TimestampSigner, signing.Signer):
        hooks.wrap_method(cls, "sign", key_call("django.sign", _sign))
        hooks.wrap_method(cls, "unsign", key_call("django.unsign", _unsign))


_FUNCTIONS: dict[str, dict[str, Any]] = {
    "django.utils.crypto": {
        "get_random_string": lambda length, allowed_chars=None: operands({}, length=length),
    },
    "django.middleware.csrf": {
        "_mask_cipher_secret": lambda secret: operands({"token": secret}),
        "_unmask_cipher_token": lambda token: operands({"token": token}),
    },
    "django.contrib.auth.hashers": {
        "make_password": lambda password, salt=None, hasher=None: operands({"password": password, "salt": salt}),
        "verify_password": lambda password, encoded, preferred=None: operands({"password": password, "hash": encoded}),
    },
}


def install_functions(module: ModuleType) -> None:
    for name, question in _FUNCTIONS[module.__name__].items():
        if function := getattr(module, name, None):
            hooks.swap_code(function, key_call(f"django.{name.lstrip('_')}", question))


def install_tokens(tokens: ModuleType) -> None:
    def question(self: Any, user: Any, token: Any = None) -> Any:
        return operands({"token": token}, user_id=getattr(user, "pk", None), generator=type(self).__name__)

    for name in ("make_token", "check_token"):
        hooks.wrap_method(tokens.PasswordResetTokenGenerator, name, key_call(f"django.{name}", question))
