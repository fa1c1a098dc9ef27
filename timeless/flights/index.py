"""The summaries of a store's flights. For a large store they are cached, outside it, and can always be rebuilt."""

import gc
import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgpack

from timeless.errors import UnusableInput
from timeless.flights import container
from timeless.flights.model import Summary

if TYPE_CHECKING:
    from timeless.flights.store import Store

WORTH_CACHING = 200  # flights
_FETCHED_AT_ONCE = 1000


class Listed(NamedTuple):
    id: str
    name: str  # of its file, below the store
    size: int
    summary: Summary


def _file(store: "Store") -> Path:
    place = f"{Summary._fields} {store.place if store.is_remote else os.path.abspath(store.place)}"
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "timeless")
    return folder / f"{hashlib.sha256(os.fsencode(place)).hexdigest()[:24]}.index"


def _read(file: Path) -> dict[str, Any]:
    """By name: the size and time of the file, the id, and the summary."""
    with suppress(OSError, ValueError, msgpack.UnpackException):
        return dict(msgpack.unpackb(file.read_bytes(), use_list=False, unicode_errors="surrogatepass"))
    return {}


def _write(file: Path, rows: dict[str, Any]) -> None:
    with suppress(OSError):
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        partial = file.with_suffix(f".{os.getpid()}")
        partial.write_bytes(msgpack.packb(rows, unicode_errors="surrogatepass"))
        partial.replace(file)


def _listing(store: "Store", may_write: bool) -> tuple[list[Listed], list[UnusableInput]]:
    known, rows, new, problems = _read(file := _file(store)), {}, [], []
    for entry in store.entries(".flight"):
        if (row := known.get(entry.name)) and row[0] == entry.size and row[1] == entry.modified:
            rows[entry.name] = row
        else:
            new.append(entry)
    is_changed = len(rows) != len(known)
    for start in range(0, len(new), _FETCHED_AT_ONCE):
        batch = sorted(new[start : start + _FETCHED_AT_ONCE])
        store.fetch(store.folder / entry.name for entry in batch)
        for entry in batch:
            try:
                rows[entry.name], is_changed = (*entry[1:], *container.load_summary(store.folder / entry.name)), True
            except UnusableInput as problem:
                problems.append(problem)
    if is_changed and may_write and (known or len(rows) >= WORTH_CACHING):
        _write(file, rows)
    make = tuple.__new__  # the constructors of named tuples are written in Python
    by_id: Any = {row[2]: make(Listed, (row[2], name, row[0], make(Summary, row[3]))) for name, row in rows.items()}
    return sorted(by_id.values(), key=lambda listed: listed[3][0]), problems


def listing(store: "Store", may_write: bool = True) -> tuple[list[Listed], list[UnusableInput]]:
    gc.disable()  # it would search the growing list again and again
    try:
        return _listing(store, may_write)
    finally:
        gc.enable()
