"""A folder of flights."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from timeless.errors import UnusableInput
from timeless.flights import accepted, container, index
from timeless.flights.index import Listed

FLIGHT, STARTUP, PARTIAL = ".flight", ".startup", ".partial"


class Stored(NamedTuple):
    name: str  # below the store
    size: int
    modified: int  # nanoseconds


def _refuse(error: OSError) -> None:
    """Flights that were passed over in silence would count as having passed."""
    if not isinstance(error, FileNotFoundError) and os.path.basename(error.filename.rstrip("/")) != "lost+found":
        raise UnusableInput(f"{error.filename.rstrip('/')} can't be read as a folder of flights: {error.strerror}")


def at(place: Path | str) -> "Store":
    if isinstance(place, Path):
        return Store(place)
    from timeless.flights.bucket import Bucket

    return Bucket(place)


class Store:
    """Commands read files below `folder`. A remote store brings each there when it is first needed."""

    is_remote = False

    def __init__(self, folder: Path) -> None:
        self._folder, self.place = folder, str(folder)

    @property
    def folder(self) -> Path:
        return self._folder

    def write(self, name: str, data: bytes) -> None:
        """A reader sees the whole file or none of it."""
        partial, flags = f"{self.place}/.{name}.{os.getpid()}{PARTIAL}", os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        try:
            descriptor = os.open(partial, flags | getattr(os, "O_BINARY", 0), 0o666)
        except FileNotFoundError:
            self.folder.mkdir(parents=True, exist_ok=True)
            if self.folder.name == ".timeless":  # flights are personal data, and `git add -A` must not take them
                (self.folder / ".gitignore").write_text("*\n")
            descriptor = os.open(partial, flags | getattr(os, "O_BINARY", 0), 0o666)
        try:
            try:
                while data:
                    data = data[os.write(descriptor, data) :]
            finally:
                os.close(descriptor)
            with suppress(OSError):  # the kernel gives a whole batch one time, and the oldest must go first
                os.utime(partial, ns=(time.time_ns(),) * 2)
            os.replace(partial, f"{self.place}/{name}")
        except OSError:
            self.delete([os.path.basename(partial)])
            raise

    def write_all(self, files: list[tuple[str, bytes]]) -> list[OSError | None]:
        return [self._try(name, data) for name, data in files]

    def _try(self, name: str, data: bytes) -> OSError | None:
        try:
            self.write(name, data)
        except OSError as error:
            return error
        return None

    def has(self, name: str) -> bool:
        return os.path.exists(f"{self.place}/{name}")

    def delete(self, names: Iterable[str]) -> None:
        for name in names:
            with suppress(FileNotFoundError):  # another process got there first
                os.unlink(f"{self.place}/{name}")
                os.unlink(accepted.beside(self.folder / name))  # which holds the same people's data

    def fetch(self, files: Iterable[Path]) -> None:
        """Makes files below `folder` readable."""

    def _scan(self, below: str, suffixes: tuple[str, ...]) -> Iterator[tuple[str, os.DirEntry[str]]]:
        try:
            with os.scandir(f"{self.place}/{below}") as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        yield from self._scan(f"{below}{entry.name}/", suffixes)
                    elif (name := entry.name).lower().endswith(suffixes) and name[:2] != "._":  # macOS adds those
                        yield below + name, entry
        except OSError as error:
            _refuse(error)

    def entries(self, *suffixes: str) -> Iterator[Stored]:
        for name, entry in self._scan("", suffixes):
            with suppress(FileNotFoundError):
                status = entry.stat()
                yield Stored(name, status.st_size, status.st_mtime_ns)

    def versions(self, suffix: str = FLIGHT) -> dict[str, int]:
        """By name, a number that changes when a file is replaced. This is far quicker to get than its time."""
        return {name: entry.inode() for name, entry in self._scan("", (suffix,))}

    def files(self, suffix: str = FLIGHT) -> list[Path]:
        return [self.folder / name for name in sorted(self.versions(suffix))]

    def listing(self) -> tuple[list[Listed], list[UnusableInput]]:
        """The flights, oldest first, and what is wrong with each file that isn't one."""
        return index.listing(self)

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
        if container.ID.fullmatch(wanted) and self.has(wanted + FLIGHT):
            return [self.folder / (wanted + FLIGHT)]
        named = (each for each in self.versions() if each.rpartition("/")[2].startswith(wanted))
        by_id = {Path(each).stem: each for each in named}
        if len(by_id) == 1 and len(wanted) >= 8:
            return [self.folder / each for each in by_id.values()]
        flights = self.listing()[0]
        traced = [f.name for f in flights if wanted in (f.summary.request_id.lower(), f.summary.trace_id)]
        by_id |= {f.id: f.name for f in flights if f.id.startswith(wanted)}
        if not traced and len(by_id) > 1:
            raise UnusableInput(f"{name} is the start of {len(by_id)} ids: give more of it")
        if not traced and not by_id:
            raise UnusableInput(f"{name} is not the id, request id or trace id of a flight in {self.place}")
        return [self.folder / each for each in traced or by_id.values()]

    def one(self, name: str) -> Path:
        files = self.find(name)
        if len(files) != 1:
            choice = f", so choose one: {', '.join(file.stem[:12] for file in files[:10])}" * bool(files)
            raise UnusableInput(f"{name} stands for {len(files):,} flights{choice}")
        self.fetch(files)
        return files[0]

    def startup(self, startup_id: str, flight: Path) -> Path | None:
        """The start-up recording that a flight names: beside the flight, or anywhere in the store."""
        if not container.ID.fullmatch(startup_id):
            return None
        beside = flight.with_name(startup_id + STARTUP)
        if beside.exists():
            return beside
        name = startup_id + STARTUP
        found = [self.folder / name] if self.has(name) else [each for each in self.files(STARTUP) if each.name == name]
        self.fetch(found)
        return next(iter(found), None)
