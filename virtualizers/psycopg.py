"""libpq doesn't use Python's sockets, so a direct connection is refused at the driver."""

from types import ModuleType
from typing import Any

from recorders import psycopg as recorder
from timeless.replay import sandbox


def _refuse(*args: Any, **kwargs: Any) -> Any:
    sandbox.deny("a connection through psycopg, without SQLAlchemy")


def install(psycopg: ModuleType) -> None:
    recorder.install(psycopg)
    psycopg.BaseConnection._connect_gen = staticmethod(_refuse)
