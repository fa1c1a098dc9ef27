"""A replay has no AWS credentials, and must not look for any."""

from types import ModuleType

from recorders import botocore as recorder
from virtualizers.stubs import skip


def install(session: ModuleType) -> None:
    from botocore.credentials import Credentials

    skip(session.Session, "get_credentials", Credentials("replay", "replay"))
    skip(session.Session, "get_auth_token")
    recorder.install(session)
