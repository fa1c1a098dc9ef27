"""A folder of flights."""

import os
from pathlib import Path
from typing import NamedTuple

from timeless.errors import UnusableInput
from timeless.flights import container
from timeless.flights.model import Summary

FLIGHT, STARTUP = ".flight", ".startup"


class Listed(NamedTuple):
    id: str
    file: Path
    summary: Summary


def _refuse(error: OSError) -> None:
    """Flights that were passed over in silence would count as having passed."""
    if not isinstance(error, FileNotFoundError) and os.path.basename(error.filename) != "lost+found":
        raise UnusableInput(f"{error.filename} can't be read as a folder of flights: {error.strerror}")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write(self, name: str, data: bytes) -> None:
        """A reader sees the whole file or none of it."""
        partial = os.path.join(self.folder, f".{name}.{os.getpid()}")
        try:
            try:
                self._put(partial, data)
            except FileNotFoundError:
                self.folder.mkdir(parents=True, exist_ok=True)
                self._put(partial, data)
            os.replace(partial, os.path.join(self.folder, name))
        except OSError:
            if os.path.exists(partial):
                os.unlink(partial)
            raise

    @staticmethod
    def _put(path: str, data: bytes) -> None:
        with open(path, "wb") as file:
            file.write(data)

    def files(self, suffix: str = FLIGHT) -> list[Path]:
        return sorted(
            Path(folder, name)
            for folder, _, names in os.walk(self.folder, onerror=_refuse)
            for name in names
            if name.lower().endswith(suffix) and not name.startswith("._")  # macOS adds those to archives
        )

    def listing(self) -> tuple[list[Listed], list[UnusableInput]]:
        """The flights, oldest first, and what is wrong with each file that isn't one."""
        flights, problems = {}, []
        for file in self.files():
            try:
                flight_id, summary = container.load_summary(file)
                flights[flight_id] = Listed(flight_id, file, summary)
            except UnusableInput as problem:
                problems.append(problem)
        return sorted(flights.values(), key=lambda listed: listed.summary.time_ns), problems

    def find(self, name: str) -> list[Path]:
        """The files that a path, an id, a unique prefix of one, or a request or trace id stands for."""
        if os.path.isdir(name):
            return Store(Path(name)).files()
        if os.path.exists(name):
            return [Path(name)]
        wanted = name.strip().lower()
        if wanted.endswith((FLIGHT, STARTUP)):
            raise UnusableInput(f"{name}: no such file")
        if not wanted:
            raise UnusableInput("a flight's name can't be empty")
        by_id = {file.stem: file for file in self.files() if file.name.startswith(wanted)}
        if len(by_id) == 1 and len(wanted) >= 8:
            return list(by_id.values())
        flights = self.listing()[0]
        traced = [f.file for f in flights if wanted in (f.summary.request_id.lower(), f.summary.trace_id)]
        by_id |= {f.id: f.file for f in flights if f.id.startswith(wanted)}
        if not traced and len(by_id) > 1:
            raise UnusableInput(f"{name} is the start of {len(by_id)} ids: give more of it")
        if not traced and not by_id:
            raise UnusableInput(f"{name} is no file, and no id, request id or trace id in {self.folder}")
        return traced or list(by_id.values())

    def startup(self, startup_id: str, flight: Path) -> Path | None:
        """The start-up recording that a flight names: beside the flight, or anywhere in the store."""
        if not container.ID.fullmatch(startup_id):
            return None
        beside = flight.with_name(startup_id + STARTUP)
        if beside.exists():
            return beside
        return next((file for file in self.files(STARTUP) if file.stem == startup_id), None)
