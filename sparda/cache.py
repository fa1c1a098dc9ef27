"""What earlier compiles worked out, kept outside the project. It can always be rebuilt."""

import functools
import hashlib
import marshal
import os
import sys
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sparda.facts import Pieces
from sparda.summary import Block, Span, Summary
from timeless import cachefiles

_KEPT_GRAPHS = 3
Bodies = dict[str, dict[Span, bytes]]  # by a file's digest
Contents = tuple[dict[str, Any], ...]


@functools.cache
def _compiler_version() -> str:
    found = (f"{folder}/{name}" for folder, _, names in os.walk(os.path.dirname(__file__)) for name in names)
    files = sorted(path for path in found if path.endswith((".py", ".sketch")))
    return hashlib.sha256(ascii([(path, os.stat(path).st_mtime_ns) for path in files]).encode()).hexdigest()


def _seal(data: bytes | memoryview) -> bytes:
    return hashlib.sha256(f"{_compiler_version()} {sys.version} {zlib.crc32(data)}".encode()).digest()


class Cache:
    """With no root, it lasts only as long as this object."""

    def __init__(self, root: Path | None = None) -> None:
        self._file = root and cachefiles.named(root, ".sparda")
        self.bodies: Bodies = {}
        self.searches: dict[str, dict[bytes, tuple[str, ...]]] = {}  # by a file's digest, then by pattern
        self.graphs: dict[str, Any] = {}  # by the hash of all sources
        # By language, of the latest compile: what each job read and gave, and the digest of each thing that was read.
        self.jobs: dict[str, tuple[dict[str, tuple[int, bytes]], list[tuple[Any, str]]]] = {}
        self.parts: dict[str, tuple[str, Pieces]] = {}  # of the latest compile, each with the digest of its files
        self.stamps: dict[str, tuple[tuple[int, ...], str]] = {}  # by path: what `stat` said, and the file's digest
        self.is_changed = False
        self._summaries: dict[str, Summary] = {}
        with suppress(OSError, ValueError, EOFError, TypeError):
            stored = self._file.read_bytes() if self._file else b""
            # marshal trusts its input, so a damaged file must not reach it.
            if stored[:32] == _seal(memoryview(stored)[32:]):
                found = marshal.loads(memoryview(stored)[32:])
                self.bodies, self.searches, self.graphs, self.jobs, self.parts, self.stamps = found

    def summary(self, digest: str, parse: Callable[[], Callable[[Span], Block]]) -> Summary:
        if digest not in self._summaries:
            self._summaries[digest] = Summary(self.bodies.setdefault(digest, {}), parse)
        return self._summaries[digest]

    def read_from_now(self) -> Callable[[], Contents]:
        """The bodies and searches that are added, for `add` in another process."""
        known: Contents = self.bodies, self.searches
        sizes = [{digest: len(each) for digest, each in table.items()} for table in known]
        return lambda: tuple(
            {key: dict([*each.items()][old:]) for key, each in table.items() if len(each) > (old := size.get(key, 0))}
            for table, size in zip(known, sizes, strict=True)
        )

    def add(self, read: Contents) -> None:
        known: Contents = self.bodies, self.searches
        for table, more in zip(known, read, strict=True):
            for digest, each in more.items():
                table.setdefault(digest, {}).update(each)

    def contents(self) -> Contents:
        return self.bodies, self.searches, self.jobs, self.parts

    def merge(self, contents: Contents | None) -> None:
        """With those of a second process, which compiled other parts."""
        if contents:
            self.add(contents[:2])
            jobs, parts = contents[2:]
            self.jobs, self.parts = jobs | self.jobs, parts | self.parts

    def save(self, digests: Iterable[str]) -> None:
        """Keeps what concerns these files."""
        if not (self._file and self.is_changed):
            return
        digests = set(digests)
        bodies, searches = (
            {key: value for key, value in each.items() if key in digests or key[0] == "<"}
            for each in (self.bodies, self.searches)
        )
        graphs = dict(list(self.graphs.items())[-_KEPT_GRAPHS:])
        data = marshal.dumps((bodies, searches, graphs, self.jobs, self.parts, self.stamps))
        cachefiles.write(self._file, _seal(data) + data)
