"""Counts what the recorder kept and lost, and keeps its faults away from the app."""

import logging
import time
import traceback
from contextlib import suppress

log = logging.getLogger("timeless")

QUIET_SECONDS = 60
_NAMES = ("requests", "written", "incomplete", "sampled_out", "rate_limited", "dropped", "faults")
counts = dict.fromkeys(_NAMES, 0)
_last_logged: dict[str, float] = {}


def stats() -> dict[str, int]:
    """What this process has recorded, skipped and lost so far."""
    return dict(counts)


def say(message: str) -> None:
    with suppress(Exception):  # the app's log filter may need a request that isn't there
        log.warning("timeless: %s", message)


def warn(message: str, detail: str = "") -> None:
    """Log a message at most once a minute, so that a lasting fault can't flood the log."""
    now = time.monotonic()
    if now - _last_logged.get(message, -QUIET_SECONDS) >= QUIET_SECONDS:
        _last_logged[message] = now
        say(message + detail)


def fault(where: str, error: BaseException) -> str:
    """Count and log a fault of our own. Its message may hold the app's data, so that is left out."""
    counts["faults"] += 1
    frames = list(traceback.walk_tb(error.__traceback__))
    place = f" at {frames[-1][0].f_code.co_name}:{frames[-1][1]}" if frames else ""
    description = f"internal fault in {where} ({type(error).__name__}{place})"
    warn(description)
    return description
