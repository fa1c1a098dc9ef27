"""boto3's calls are recorded in urllib3. How it finds credentials and signs with them stays off the tape."""

from types import ModuleType
from typing import Any

from timeless import hooks
from timeless.sources import key_call, muted, operands


def _presign(self: Any, request_dict: Any, operation_name: str, expires_in: int = 3600, *_: Any, **__: Any) -> Any:
    target = {name: request_dict.get(name) for name in ("method", "url_path", "query_string")}
    return operands({}, reveals=True, operation=operation_name, seconds=expires_in, **target)


def _presign_post(self: Any, request_dict: Any, *args: Any, **kwargs: Any) -> Any:
    return operands({}, url_path=request_dict.get("url_path"), terms=[*args, *kwargs.values()])


def install(session: ModuleType) -> None:
    from botocore import signers

    hooks.wrap_methods(session.Session, "get_credentials get_auth_token", muted)
    hooks.wrap_method(signers.RequestSigner, "sign", muted)
    hooks.wrap_method(signers.RequestSigner, "generate_presigned_url", key_call("boto3.presign", _presign))
    hooks.wrap_method(signers.S3PostPresigner, "generate_presigned_post", key_call("boto3.presign_post", _presign_post))
