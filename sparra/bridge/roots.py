"""The folders that the bridge may touch."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from sparra.state import FOLDER

_MAX_PATH, _DEPTH = 4096, 2


class Outside(Exception):
    """It says no more, so that nobody learns what exists elsewhere."""


class Roots:
    def __init__(self, given: Sequence[Path]) -> None:
        self.real = [each.resolve() for each in given]
        self._spelt = [*self.real, *(Path(os.path.abspath(each)) for each in given)]

    def inside(self, path: Path) -> Path:
        if not any(map((real := Path(os.path.realpath(path))).is_relative_to, self.real)):
            raise Outside
        return real

    def project(self, name: str) -> Path:
        """Its spelling is checked before the filesystem is asked anything, and then where its links lead."""
        spelt = self.real[0] / name
        if len(name) > _MAX_PATH or not name.isprintable() or {"..", FOLDER, ".git"} & {*map(str.lower, spelt.parts)}:
            raise Outside
        if not any(map(spelt.is_relative_to, self._spelt)):
            raise Outside
        project = self.inside(spelt)
        if {FOLDER, ".git"} & {*project.parts}:
            raise Outside
        for each in (FOLDER, f"{FOLDER}/runs", f"{FOLDER}/sparra.json", f"{FOLDER}/worker.log", "pyproject.toml"):
            self.inside(project / each)
        return project

    def _below(self, folder: Path, depth: int) -> Iterator[Path]:
        if (folder / FOLDER).is_dir() or (folder / ".git").exists():
            yield folder
        with suppress(OSError):
            for each in sorted(folder.iterdir()) if depth else ():
                if each.is_dir() and not each.is_symlink() and each.name[0] != "." and each.name != "node_modules":
                    yield from self._below(each, depth - 1)

    def projects(self) -> list[Path]:
        """Repositories and Sparra projects, down to two folders below a root."""
        found = []
        for each in dict.fromkeys(folder for root in self.real for folder in self._below(root, _DEPTH)):
            with suppress(Outside):
                found.append(self.project(str(each)))
        return found
