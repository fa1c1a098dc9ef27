"""A repository's files, as they stand in the working tree or in a commit."""

import os
import posixpath
import subprocess
from collections.abc import Iterable
from pathlib import Path

from timeless.errors import UnusableInput

_LINK, _SUBMODULE = b"120000", b"160000"


def _git(folder: Path, *arguments: str, given: bytes = b"", **variables: str) -> bytes | None:
    command, environment = ["git", "-C", str(folder), *arguments], os.environ | variables
    try:
        done = subprocess.run(command, input=given, env=environment, capture_output=True, check=False)
    except FileNotFoundError:
        return None
    return None if done.returncode else done.stdout


class Repository:
    def __init__(self, root: Path, private: Path) -> None:
        self.root = root
        self.private = private  # git's own folder for this working tree

    def ask(self, *arguments: str) -> bytes | None:
        """None if git fails."""
        return _git(self.root, *arguments)

    def run(self, *arguments: str, given: bytes = b"", **variables: str) -> bytes:
        if (output := _git(self.root, *arguments, given=given, **variables)) is None:
            raise UnusableInput(f"`git {arguments[0]}` failed in {self.root}")
        return output

    @property
    def common(self) -> Path:
        """git's folder that all working trees share."""
        return (self.root / os.fsdecode(self.run("rev-parse", "--git-common-dir").rstrip(b"\n"))).resolve()

    def checkouts(self) -> list[Path]:
        """This working tree, and the repository's others. An environment may have any of them installed."""
        lines = self.run("worktree", "list", "--porcelain").splitlines()
        listed = (Path(os.fsdecode(each[9:])) for each in lines if each.startswith(b"worktree "))
        return list(dict.fromkeys([self.root, *(each for each in listed if (each / ".git").exists())]))

    def commit(self, reference: str) -> str | None:
        found = _git(self.root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{reference}^{{commit}}")
        return found.decode().strip() if found else None

    def working_files(self) -> list[str]:
        """Those that are tracked or could be, without those of submodules."""
        listed = self.run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return [os.fsdecode(name) for name in dict.fromkeys(listed.split(b"\0")) if name]

    def ignored_files(self) -> list[str]:
        """A folder that is ignored as a whole stands for its files."""
        listed = self.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return [os.fsdecode(name).rstrip("/") for name in listed.split(b"\0") if name]

    def submodules(self, commit: str) -> list[str]:
        entries = self.run("ls-tree", "-r", "-z", commit).split(b"\0")
        return [os.fsdecode(entry.partition(b"\t")[2]) for entry in entries if entry.startswith(_SUBMODULE)]

    def check_out(self, commit: str, folder: Path) -> None:
        """Through an index of its own. `git archive` would leave out what is marked `export-ignore`."""
        import tempfile  # which would add to each run of the gate

        with tempfile.TemporaryDirectory() as scratch:
            self.run("read-tree", "--no-sparse-checkout", commit, GIT_INDEX_FILE=f"{scratch}/index")
            self.run("checkout-index", "--all", f"--prefix={folder}/", GIT_INDEX_FILE=f"{scratch}/index")

    def base(self, reference: str) -> str:
        """The commit that a change is compared with."""
        if found := self.commit(reference):
            return found
        if reference == "HEAD":
            raise UnusableInput("this repository has no commit to compare with yet")
        raise UnusableInput(f"`{reference}` is not a commit of this repository")

    def files(self, commit: str) -> dict[str, str]:
        """The id of each file's contents. A symbolic link has that of the file that it leads to."""
        found, links = dict[str, str](), dict[str, str]()
        for entry in self.run("ls-tree", "-r", "-z", commit).split(b"\0")[:-1]:
            facts, _, name = entry.partition(b"\t")
            mode, _, blob = facts.split()
            if mode != _SUBMODULE:
                (links if mode == _LINK else found)[os.fsdecode(name)] = blob.decode()
        targets = self.contents(links.values())
        for link, content in links.items():
            if blob_id := found.get(posixpath.normpath(posixpath.join(link, "..", os.fsdecode(targets[content])))):
                found[link] = blob_id
        return found

    def file(self, commit: str, path: str) -> bytes | None:
        return _git(self.root, "cat-file", "blob", f"{commit}:{path}")

    def contents(self, blobs: Iterable[str]) -> dict[str, bytes]:
        wanted, found, start = list(dict.fromkeys(blobs)), {}, 0
        output = self.run("cat-file", "--batch", given="\n".join(wanted).encode()) if wanted else b""
        for blob in wanted:
            end = output.index(b"\n", start)
            size = output[start:end].rpartition(b" ")[2]
            if not size.isdigit():
                raise UnusableInput(f"the repository lacks the object {blob}: fetch it")
            found[blob] = output[end + 1 : end + 1 + int(size)]
            start = end + int(size) + 2
        return found


def around(folder: Path) -> Repository | None:
    found = _git(folder, "rev-parse", "--show-toplevel", "--absolute-git-dir")
    return Repository(*(Path(os.fsdecode(line)) for line in found.splitlines())) if found else None


def needed(folder: Path, by: str) -> Repository:
    if not (found := around(folder)):
        raise UnusableInput(f"{folder} is not in a git repository, and {by} compares with a commit")
    return found
