"""PyJWT. Its functions are aliases of bound methods, so their code is swapped."""

import json
from types import ModuleType
from typing import Any

from timeless import hooks
from timeless.flights import values
from timeless.sources import key_call, operands


def _encode(
    self: Any, payload: Any, key: Any, algorithm: Any = None, headers: Any = None, *args: Any, **kwargs: Any
) -> Any:
    # The default algorithm is a sentinel object.
    algorithm = algorithm if isinstance(algorithm, str) else None
    return operands({"key": key}, payload=_plain(payload), algorithm=algorithm, headers=headers)


def _plain(payload: Any) -> Any:
    return dict(payload) if isinstance(payload, dict) else payload


def _decode(
    self: Any, jwt: Any, key: Any = "", algorithms: Any = None, options: Any = None, *args: Any, **checks: Any
) -> Any:
    # Checks can also be turned off for a whole instance.
    relaxed = {name: False for name, on in getattr(self, "options", {}).items() if name.startswith("verify") and not on}
    checks = {name: value for name, value in checks.items() if value} | ({"more": args} if any(args) else {})
    return operands(
        {"token": jwt, "key": key},
        algorithms=algorithms,
        options=relaxed | dict(options or {}) or None,
        **checks,
    )


def _header(self: Any, jwt: Any) -> Any:
    return operands({"token": jwt})


def install(jwt: ModuleType) -> None:
    if not hasattr(jwt, "PyJWT"):
        return  # another distribution has a module of the same name
    for prefix, cls in (("jwt", jwt.PyJWT), ("jws", jwt.PyJWS)):
        for name, question in (("encode", _encode), ("decode", _decode), ("decode_complete", _decode)):
            hooks.swap_code(getattr(cls, name), key_call(f"{prefix}.{name}", question))
    hooks.swap_code(jwt.PyJWS.get_unverified_header, key_call("jwt.get_unverified_header", _header))
    # The client keeps the public keys that it has fetched.
    values.adapt(jwt.PyJWK, lambda key: json.dumps(key._jwk_data), lambda cls, state: cls(json.loads(state)))
    hooks.wrap_method(jwt.PyJWKClient, "get_signing_key_from_jwt", key_call("jwt.signing_key", _header))
