"""A run's commits: throwaway copies of them, the generator's worktree, and the branch.

git is never run with a folder's own `.git`, since a model's code may have written that.
"""

import os
import re
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from sparra.halts import Halt
from timeless import snapshots
from timeless.errors import UnusableInput
from timeless.git import Repository

_NO_HOOKS = ("-c", "core.hooksPath=/dev/null")
_PLAIN = ("-c", "core.fsmonitor=", "-c", "core.sparseCheckout=false")
_LITTER = re.compile(
    r"(?i)(?:^|/)(?:__pycache__|node_modules|\.timeless|\.sparra|\.git|\.\w+_cache)(?:/|$)|(?:\.pyc|(?:^|/)\.env(?:\.local)?)$"
)


def is_inside(name: str) -> bool:
    parts = PurePosixPath(name).parts
    is_spelt_right = not re.search(r"[\x00-\x1f\\]|^/|[^/]{200}", name) and 0 < len(parts) < 30
    return is_spelt_right and not {"..", ".git", ".sparra"} & {*map(str.lower, parts)}


def cleared(folder: Path, name: str) -> Path:
    """A free place below the folder. A link on the way there would have us write elsewhere."""
    *above, last = PurePosixPath(name).parts
    for part in above:
        if (folder := folder / part).is_symlink() or folder.is_file():
            folder.unlink()
        folder.mkdir(exist_ok=True)
    place = folder / last
    shutil.rmtree(place) if place.is_dir() and not place.is_symlink() else place.unlink(missing_ok=True)
    return place


def left(file: Path, limit: int) -> bytes:
    """What a command left in a file, or nothing if that is a link, a pipe or too large."""
    with suppress(OSError):
        if stat.S_ISREG((facts := file.lstat()).st_mode) and facts.st_size <= limit:
            return file.read_bytes()
    return b""


def _is_same(one: Path, other: Path) -> bool:
    return one.lstat().st_mode & 0o100 == other.lstat().st_mode & 0o100 and snapshots.is_same(one, other)


def _names(listed: bytes) -> list[str]:
    return [os.fsdecode(name) for name in dict.fromkeys(listed.split(b"\0")) if name]


class Copy(Repository):
    """A commit's files in a folder, for what expects a working tree."""

    def __init__(self, root: Path, names: list[str]) -> None:
        super().__init__(root, root / ".git")
        self._names = names

    def working_files(self) -> list[str]:
        return self._names


class Trees:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository

    def names(self, commit: str) -> list[str]:
        return _names(self.repository.run("ls-tree", "-r", "-z", "--name-only", commit))

    def changed(self, old: str, new: str) -> list[str]:
        return _names(self.repository.run("diff-tree", "-r", "-z", "--name-only", old, new))

    def diff(self, old: str, new: str, *names: str) -> str:
        chosen = (f":(top,literal){each}" for each in names)
        return self.repository.run("diff-tree", "-p", "-M", old, new, "--", *chosen).decode(errors="replace")

    @contextmanager
    def copy(self, commit: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="sparra-", ignore_cleanup_errors=True) as name:
            (folder := Path(name).resolve() / "tree").mkdir()
            self.repository.check_out(commit, folder)
            yield folder

    def restore(self, folder: Path, commit: str, names: list[str]) -> None:
        """Puts these files back as a commit has them, or lacks them."""
        if not names:
            return
        with self.copy(commit) as old:
            for name in names:
                place = cleared(folder, name)
                if (old / name).is_file() or (old / name).is_symlink():
                    shutil.copy(old / name, place, follow_symlinks=False)

    @contextmanager
    def worktree(self, folder: Path, commit: str) -> Iterator[Path]:
        def remove() -> None:
            # This way also removes folders that were left without the right to write.
            with tempfile.TemporaryDirectory(dir=folder.parent) as gone, suppress(FileNotFoundError):
                folder.rename(f"{gone}/tree")
            self.repository.ask("worktree", "remove", "--force", "--force", str(folder))

        remove()  # what a killed run left
        self.repository.run(*_NO_HOOKS, "worktree", "add", "--quiet", "--detach", "--no-checkout", str(folder), commit)
        try:
            self.repository.check_out(commit, folder)  # whole, even where the checkout is sparse
            yield folder
        finally:
            remove()

    @contextmanager
    def _index(self, commit: str) -> Iterator[dict[str, str]]:
        with tempfile.TemporaryDirectory(prefix="sparra-") as scratch:
            variables = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_DIR": str(self.repository.private)}
            variables["GIT_WORK_TREE"] = str(self.repository.root)
            self.repository.run("read-tree", "--no-sparse-checkout", commit, given=b"", **variables)
            yield variables

    def tree_of(self, folder: Path, start: str, absent: Collection[str] = ()) -> str:
        """All in a folder that began as the commit `start`, but for what git ignores and what tools drop.

        `absent` are files that it never had.
        """
        with self._index(start) as index, self.copy(start) as before:

            def git(*arguments: str, names: list[str] | None = None) -> bytes:
                given = b"".join(os.fsencode(each) + b"\0" for each in names or ())
                variables = index | {"GIT_WORK_TREE": str(folder)}
                try:
                    return Repository(folder, folder).run(*_PLAIN, *arguments, given=given, **variables)
                except UnusableInput:
                    raise UnusableInput("git can't take in the changed files: do they fit .gitattributes?") from None

            def is_there(name: str) -> bool:
                file = folder / name
                return file.parent.resolve() == file.parent and (file.is_symlink() or file.is_file())

            old = {*self.names(start)}.difference(self.repository.submodules(start), absent)
            new = _names(git("ls-files", "-z", "--others", "--exclude-standard"))
            git("update-index", "--force-remove", "-z", "--stdin", names=[each for each in old if not is_there(each)])
            # git would also change the line endings of files that nobody touched.
            edited = [each for each in filter(is_there, old) if not _is_same(before / each, folder / each)]
            added = [each for each in new if is_there(each) and not _LITTER.search(each)]
            git("update-index", "--add", "--replace", "-z", "--stdin", names=[*edited, *added])
            return git("write-tree").decode().strip()

    def working_tree(self) -> str:
        """Of the checkout, which may be a sparse one."""
        root, listed = self.repository.root, _names(self.repository.run("ls-files", "-z", "-t"))
        absent = [each[2:] for each in listed if each[0] == "S" and not os.path.lexists(root / each[2:])]
        return self.tree_of(root, self.repository.base("HEAD"), absent)

    def commit(self, tree: str, parent: str, message: str, when: int) -> str:
        """The same work gives the same commit, however often a run is resumed."""
        facts = {"NAME": "Sparra", "EMAIL": "sparra@sparra.invalid", "DATE": f"@{when} +0000"}
        people = {f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER") for part, value in facts.items()}
        made = self.repository.run("commit-tree", "--no-gpg-sign", "-p", parent, tree, given=message.encode(), **people)
        return made.decode().strip()

    def carried(self, parent: str, commit: str, onto: str) -> str | None:
        """The tree with a commit's change made on another, unless they conflict."""
        patch = self.repository.run("diff-tree", "-p", "--binary", "--full-index", parent, commit)
        with self._index(onto) as index:
            try:
                options = ("--cached", "--3way", "--whitespace=nowarn")
                self.repository.run("apply", *options, given=patch, **index)
                return self.repository.run("write-tree", given=b"", **index).decode().strip()
            except UnusableInput:
                return None

    def keep(self, name: str, commit: str | None) -> None:
        """Holds unfinished work against git's garbage collection, or lets it go."""
        change = (f"refs/sparra/{name}", commit) if commit else ("-d", f"refs/sparra/{name}")
        self.repository.ask(*_NO_HOOKS, "update-ref", "--no-deref", *change)

    def branches(self) -> list[str]:
        return (
            self.repository.run("for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/sparra/").decode().split()
        )

    def advance(self, branch: str, tips: list[str]) -> None:
        """Moves the branch to the last of these commits, if it is at one of them and nobody is working on it."""
        name = f"refs/heads/{branch}"
        if (current := self.repository.commit(name)) == tips[-1]:
            return
        if f"branch {name}".encode() in self.repository.run("worktree", "list", "--porcelain").splitlines():
            raise Halt("branch", f"{branch} is checked out: switch to another branch, and resume")
        if current and current not in tips:
            raise Halt("branch", f"{branch} has commits that aren't the run's: rename it, and resume")
        if self.repository.ask(*_NO_HOOKS, "update-ref", "--no-deref", name, tips[-1], current or "") is None:
            raise Halt("branch", f"git can't write {branch}: is there a stale lock?")
