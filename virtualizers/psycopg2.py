"""libpq doesn't use Python's sockets, so a direct connection is refused at the driver."""

from types import ModuleType
from typing import Any

from recorders import psycopg2 as recorder
from timeless.replay import sandbox


def _refuse(*args: Any, **kwargs: Any) -> Any:
    sandbox.deny("a connection through psycopg2, without SQLAlchemy")


def install(psycopg2: ModuleType) -> None:
    recorder.install(psycopg2)
    vars(psycopg2)["_connect"] = _refuse
