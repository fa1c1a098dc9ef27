"""What commands keep about a flight for the viewer. It is in the user's cache folder, and goes when the flight does."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from timeless import cachefiles

TRACE, EVIDENCE = ".trace", ".evidence"


def _file(flight_id: str, kind: str) -> Path:
    return cachefiles.named(kind, "") / f"{flight_id}.json"


def keep(flight_id: str, kind: str, document: Any) -> None:
    cachefiles.write(_file(flight_id, kind), json.dumps(document).encode())


def kept(flight_id: str, kind: str) -> Any:
    with suppress(OSError, ValueError):
        return json.loads(_file(flight_id, kind).read_bytes())
    return None


def flights_with(kind: str) -> Iterator[str]:
    return (each.stem for each in cachefiles.named(kind, "").glob("*.json"))


def erase(flight_ids: Iterable[str]) -> None:
    gone = set(flight_ids)
    for kind in (TRACE, EVIDENCE):
        for each in gone.intersection(flights_with(kind)):
            _file(each, kind).unlink(missing_ok=True)
