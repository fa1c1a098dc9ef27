"""Record a request in production, and replay it byte for byte on a laptop.

The names in `__all__` are the public interface. Every submodule but `sdk` is internal.
"""

from timeless.counters import stats
from timeless.flights.container import load
from timeless.recording.entry import record
from timeless.recording.jobs import flight
from timeless.recording.writer import flush
from timeless.sources import recorded, sensitive

__all__ = ["flight", "flush", "load", "record", "recorded", "sensitive", "stats"]
