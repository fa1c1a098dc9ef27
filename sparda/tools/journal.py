"""A line for each call. It holds no argument and no response."""

import datetime as dt
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from sparda import state
from timeless.errors import UnusableInput


class Line(msgspec.Struct, omit_defaults=True):
    tool: str
    kind: Literal["read", "write", "read_back"]
    outcome: Literal["ok", "redirected", "failed", "unanswered", "awaiting_confirmation", "refused"]
    status: int = 0  # the app's, if it answered
    ms: float = 0
    detail: str = ""  # why it was refused, or a write's proof
    time: str = ""


def add(root: Path, line: Line) -> None:
    """A full disk must not hide the outcome of a write that has happened."""
    line.time = dt.datetime.now(dt.UTC).isoformat(timespec="seconds")
    with suppress(OSError, UnusableInput):
        if not (root / state.CALLS).exists():
            state.save(root, state.CALLS, b"")
        with (root / state.CALLS).open("ab") as file:
            file.write(msgspec.json.encode(line) + b"\n")


def lines(root: Path) -> Iterator[Line | None]:
    """None for one that is damaged."""
    try:
        with (root / state.CALLS).open("rb") as file:
            for each in filter(bytes.strip, file):
                try:
                    yield msgspec.json.decode(each, type=Line)
                except (msgspec.DecodeError, UnicodeError, RecursionError):
                    yield None
    except FileNotFoundError:
        return
    except OSError as error:
        raise UnusableInput(f"{root / state.CALLS} can't be read: {error.strerror}") from None
