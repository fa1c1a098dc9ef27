"""Record a request in production, and replay it byte for byte on a laptop.

The names in `__all__` are the public interface. Every submodule but `sdk` and `testing` is internal.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from timeless import testing as testing
    from timeless.counters import stats
    from timeless.flights.container import load
    from timeless.recording.entry import record
    from timeless.recording.jobs import flight
    from timeless.recording.writer import flush
    from timeless.sources import recorded, sensitive

__all__ = ["flight", "flush", "load", "record", "recorded", "sensitive", "stats"]
_HOMES = {
    "flight": "recording.jobs",
    "flush": "recording.writer",
    "load": "flights.container",
    "record": "recording.entry",
    "recorded": "sources",
    "sensitive": "sources",
    "stats": "counters",
}


def __getattr__(name: str) -> object:
    """Each loads when it is first used, since `sparda gate` has no time for the recorder."""
    if name == "testing":
        return importlib.import_module("timeless.testing")
    if name not in _HOMES:
        raise AttributeError(f"module 'timeless' has no attribute {name!r}")
    globals()[name] = found = getattr(importlib.import_module(f"timeless.{_HOMES[name]}"), name)
    return found


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
