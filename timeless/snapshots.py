"""Copies of a commit and of a working tree, in which an app can run while the checkout stays as it is."""

import filecmp
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from timeless.git import Repository

BASE, CANDIDATE = "base", "candidate"


def _files(root: Path) -> set[str]:
    found = set()
    for folder, inner, names in os.walk(root):
        links = [name for name in inner if os.path.islink(f"{folder}/{name}")]
        found |= {Path(folder, name).relative_to(root).as_posix() for name in (*names, *links)}
    return found


def is_same(one: Path, other: Path) -> bool:
    if one.is_symlink() or other.is_symlink():
        return one.is_symlink() and other.is_symlink() and one.readlink() == other.readlink()
    return filecmp.cmp(one, other, shallow=False)


class Snapshots:
    """Both have the checkout's ignored files and its submodules, as links: so they have one configuration."""

    def __init__(self, repository: Repository, commit: str) -> None:
        self.repository, self.commit = repository, commit
        self._stack = ExitStack()
        self.folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="timeless-"))).resolve()
        self.before_closing = self._stack.callback
        self.running = self.folder / "running" / repository.root.name
        self.running.parent.mkdir()
        self._placed = ""
        self.shared = [
            name
            for name in (*repository.ignored_files(), *repository.submodules(commit))
            if "__pycache__" not in name and not name.endswith(".pyc")
        ]
        self.root(BASE).mkdir()
        repository.check_out(commit, self.root(BASE))
        self.base_files = _files(self.root(BASE))
        self._link(BASE)
        self.changed: list[str] = []

    def close(self) -> None:
        self._stack.close()

    def root(self, side: str) -> Path:
        return self.running if side == self._placed else self.folder / side

    def _link(self, side: str) -> None:
        for name in self.shared:
            if not (link := self.root(side) / name).parent.resolve().is_relative_to(self.root(side)):
                continue  # it is below a link already, and so the checkout's own
            if link.is_dir() and not link.is_symlink() and not any(link.iterdir()):
                link.rmdir()  # where a submodule belongs
            if not os.path.lexists(link):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(self.repository.root / name)

    def take(self, working: Repository) -> None:
        """Makes a working tree the candidate. What has changed is told by content, whatever git's index says."""
        root = self.root(CANDIDATE)
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir()
        for name in working.working_files():
            file, copy = working.root / name, root / name
            is_bytecode = "__pycache__" in name and name not in self.base_files
            if (file.is_file() or file.is_symlink()) and not is_bytecode and copy.parent.resolve() == copy.parent:
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, copy, follow_symlinks=False)
        filecmp.clear_cache()
        files, base = _files(root), self.root(BASE)
        edited = {name for name in files & self.base_files if not is_same(base / name, root / name)}
        self.changed = sorted(edited | (files ^ self.base_files))
        self._link(CANDIDATE)

    def take_commit(self, commit: str) -> None:
        shutil.rmtree(root := self.root(CANDIDATE), ignore_errors=True)
        root.mkdir()
        self.repository.check_out(commit, root)
        self._link(CANDIDATE)

    @contextmanager
    def in_place(self, side: str) -> Iterator[Path]:
        """Each side runs at the same path, which settings and error pages may hold."""
        self.root(side).rename(self.running)
        self._placed = side
        try:
            yield self.running
        finally:
            self._placed = ""
            self.running.rename(self.root(side))

    def relative(self, file: str) -> str:
        """Of a file that a side ran."""
        return file.removeprefix(f"{self.running}{os.sep}")

    def text(self, side: str, name: str) -> bytes:
        file = self.root(side) / name
        is_inside = file.is_file() and file.resolve().is_relative_to(self.root(side))
        return file.read_bytes() if is_inside else b""
