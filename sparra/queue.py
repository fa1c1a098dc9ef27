"""Runs that wait for a worker. Each has a marker, which the worker renames while it has the run."""

import math
from collections.abc import Iterator
from contextlib import suppress

from sparra import state
from sparra.state import Home, Run
from timeless.errors import UnusableInput

MAX_WAITING = 100
_QUEUED, _TAKEN = "queued", "taken"


def holds(run: Run) -> bool:
    return any((run.folder / each).exists() for each in (_QUEUED, _TAKEN))


def waiting(home: Home) -> list[Run]:
    return list(filter(holds, home.runs()))


def require_room(home: Home) -> None:
    if len(waiting(home)) >= MAX_WAITING:
        raise UnusableInput(f"the queue is at its limit of {MAX_WAITING} runs")


def add(run: Run) -> None:
    state.write(run.folder / _QUEUED, b"")


def remove(run: Run) -> None:
    if not holds(run) or state.is_locked(run.lock):
        raise UnusableInput(f"the run {run.id} isn't waiting in the queue")
    for each in (_QUEUED, _TAKEN):
        (run.folder / each).unlink(missing_ok=True)


def taken(home: Home) -> Iterator[Run]:
    """The oldest first, for one worker at a time. A run stays in the queue unless the worker comes back for more."""
    with state.locked(home.folder / "queue.lock", math.inf):
        while runs := waiting(home):
            with suppress(FileNotFoundError):
                (runs[0].folder / _QUEUED).replace(runs[0].folder / _TAKEN)
            yield runs[0]
            (runs[0].folder / _TAKEN).unlink(missing_ok=True)
