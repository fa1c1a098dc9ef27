"""Files in the user's cache folder. Each can be rebuilt, so one that can't be written only costs time."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path


def named(key: str | Path, suffix: str) -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "timeless")
    return folder / f"{hashlib.sha256(os.fsencode(key)).hexdigest()[:24]}{suffix}"


def write(file: Path, data: bytes) -> None:
    with suppress(OSError):
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        partial = file.with_suffix(f".{os.getpid()}")
        partial.write_bytes(data)
        partial.replace(file)
