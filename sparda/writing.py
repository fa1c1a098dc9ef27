"""Changes several files, all or none."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from timeless.errors import UnusableInput

Changes = Mapping[Path, bytes | None]  # None deletes a file


def contents(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise UnusableInput(f"{file} can't be read: {error.strerror}") from None


def _put(file: Path, data: bytes | None, mode: int = 0o666) -> None:
    if data is None:
        return file.unlink(missing_ok=True)
    file = file.resolve()  # a link stays a link
    partial = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        with open(partial, "wb", opener=lambda path, flags: os.open(path, flags, mode)) as stream:
            stream.write(data)
        if file.exists():
            shutil.copymode(file, partial)
            with suppress(PermissionError, AttributeError):
                os.chown(partial, file.stat().st_uid, file.stat().st_gid)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def needed(changes: Changes) -> dict[Path, bytes | None]:
    return {file: data for file, data in changes.items() if contents(file) != data}


def apply(changes: Changes, private: Path | None = None) -> None:
    """New files below `private` are for their owner alone."""
    before, made, done = {file: contents(file) for file in changes}, list[Path](), list[Path]()
    try:
        for file, data in changes.items():
            for folder in reversed([each for each in file.parents if not each.exists()] if data is not None else []):
                folder.mkdir()
                made.append(folder)
            _put(file, data, 0o600 if private in file.parents else 0o666)
            done.append(file)
    except BaseException as error:
        for each in reversed(done):
            _put(each, before[each])
        for folder in reversed(made):
            folder.rmdir()
        if isinstance(error, OSError):
            raise UnusableInput(f"{file} can't be written: {error.strerror}. Nothing was changed") from None
        raise
