"""The store's other flights, as an index that one process writes and each replay reads."""

import functools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from timeless.flights import container
from timeless.flights.model import Flight
from virtualizers.shadow import effects

_MAX_OPENED = 100
_load = functools.cache(container.load)


def route_of(flight: Flight) -> str:
    return f"{flight.method} {flight.route or effects.shape(flight.path)}"


def index(flights: Iterable[tuple[Path, Flight]], tables: dict[str, dict[str, Any]]) -> bytes:
    """`tables` have the fields of `knowledge.Table`."""
    listed = [
        {
            "file": str(file),
            "id": flight.id,
            "time": flight.time_ns,
            "route": route_of(flight) if not flight.summary.failed else "",
            "touched": sorted({name for each in flight.events for name in effects.tables(each) or [each.source]}),
        }
        for file, flight in flights
        if not flight.gaps
    ]
    return json.dumps({"flights": listed, "tables": tables}).encode()


@functools.cache
def _read(file: str) -> Any:
    return json.loads(Path(file).read_bytes())


def first(file: str) -> list[Flight]:
    """Those that most replays will want."""
    return [_load(each["file"]) for each in _read(file)["flights"][:_MAX_OPENED]]


class Others:
    def __init__(self, file: str, flight: Flight) -> None:
        self._flight = flight
        self._index = _read(file)

    @property
    def tables(self) -> dict[str, dict[str, Any]]:
        return self._index["tables"]  # type: ignore[no-any-return]

    def _nearest(self, listed: Iterable[dict[str, Any]]) -> Iterator[Flight]:
        others = (each for each in listed if each["id"] != self._flight.id)
        for each in sorted(others, key=lambda each: abs(each["time"] - self._flight.time_ns))[:_MAX_OPENED]:
            yield _load(each["file"])

    def touching(self, names: set[str]) -> list[Flight]:
        """Those that used one of these tables or sources, the nearest in time first."""
        return list(self._nearest(each for each in self._index["flights"] if not names.isdisjoint(each["touched"])))

    def healthy(self) -> Iterator[Flight]:
        """Of the same route."""
        return self._nearest(each for each in self._index["flights"] if each["route"] == route_of(self._flight))
