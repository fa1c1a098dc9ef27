"""UUIDs of every version."""

from types import ModuleType
from typing import Any

from timeless import hooks
from timeless.flights.model import UUID
from timeless.sources import reading


def _arguments(*args: Any, **kwargs: Any) -> Any:
    return [*args, *kwargs.values()] or None


def _named(namespace: Any, name: Any) -> Any:
    return [namespace, name]


def install(uuid: ModuleType) -> None:
    for version in (1, 3, 4, 5, 6, 7, 8):
        if function := getattr(uuid, f"uuid{version}", None):
            # Versions 3 and 5 need no recording, but redaction must know what they were made from.
            hooks.swap_code(function, reading(UUID, f"uuid{version}", _named if version in (3, 5) else _arguments))
