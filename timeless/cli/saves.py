"""Waits for the user to save a file, for `timeless replay --watch`."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_SECONDS = 0.25
_NOT_CODE = re.compile(
    r"^(\.(?!env)|#|__pycache__$|node_modules$|site-packages$|4913$)|(~|\.(flight|startup|log|pyc|db|sqlite3?)(-\w+)?)$"
)


def _state(root: Path) -> dict[str, tuple[int, int]]:
    found = {}
    for folder, inner, names in os.walk(root):
        is_environment = "pyvenv.cfg" in names and folder != str(root)
        inner[:] = [each for each in inner if not is_environment and not _NOT_CODE.search(each)]
        for name in (each for each in names if not is_environment and not _NOT_CODE.search(each)):
            with suppress(OSError):
                status = os.stat(file := os.path.join(folder, name))
                found[file] = status.st_mtime_ns, status.st_size
    return found


def changes(root: Path) -> Iterator[list[str]]:
    """Nothing at first, and then the files of each save. One made during a replay isn't missed."""
    seen = _state(root)
    yield []
    while True:
        latest = seen
        while (now := _state(root)) == seen or now != latest:  # until an editor has done
            latest = now
            time.sleep(_SECONDS)
        changed, seen = sorted({os.path.relpath(file, root) for file, _ in now.items() ^ seen.items()}), now
        yield changed
