"""The summaries of a store's flights. For a large store they are cached, outside it, and can always be rebuilt."""

import gc
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgpack

from timeless import cachefiles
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
    summary: Summary


def _file(store: "Store") -> Path:
    place = f"{Summary._fields} {store.place if store.is_remote else os.path.abspath(store.place)}"
    return cachefiles.named(place, ".index")


def _read(file: Path) -> Any:
    """For each flight, oldest first: its id, its file's name and version, and its summary."""
    with suppress(OSError, ValueError, msgpack.UnpackException):
        return msgpack.unpackb(file.read_bytes(), use_list=False, unicode_errors="surrogatepass")
    return ()


def _write(file: Path, rows: list[Any]) -> None:
    cachefiles.write(file, msgpack.packb(rows, unicode_errors="surrogatepass"))


def _listing(store: "Store", may_write: bool) -> tuple[list[Listed], list[UnusableInput]]:
    known, new, problems = _read(file := _file(store)), store.versions(), []
    rows = [row for row in known if new.get(row[1]) == row[2] and new.pop(row[1], None) is not None]
    is_changed, names = len(rows) != len(known), sorted(new)
    for start in range(0, len(names), _FETCHED_AT_ONCE):
        files = {name: store.folder / name for name in names[start : start + _FETCHED_AT_ONCE]}
        store.fetch(files.values())
        for name, each in files.items():
            try:
                flight_id, summary = container.load_summary(each)
            except UnusableInput as problem:
                problems.append(problem)
            else:
                rows.append((flight_id, name, new[name], summary))
                is_changed = True
    if is_changed:
        rows.sort(key=lambda row: row[3][0])
        if may_write and (known or len(rows) >= WORTH_CACHING):
            _write(file, rows)
    make: Any = tuple.__new__  # the constructors of named tuples are written in Python
    return list({row[0]: make(Listed, (row[0], row[1], make(Summary, row[3]))) for row in rows}.values()), problems


def listing(store: "Store", may_write: bool = True) -> tuple[list[Listed], list[UnusableInput]]:
    gc.disable()  # it would search the growing list again and again
    try:
        return _listing(store, may_write)
    finally:
        gc.freeze()
        gc.enable()
