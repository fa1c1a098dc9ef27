"""A repository's files, as they stand in the working tree or in a commit."""

import os
import posixpath
import subprocess
from collections.abc import Iterable
from pathlib import Path

from timeless.errors import UnusableInput

_LINK, _SUBMODULE = b"120000", b"160000"


def _git(folder: Path, *arguments: str, given: bytes = b"") -> bytes | None:
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], input=given, capture_output=True, check=False)
    except FileNotFoundError:
        return None
    return None if done.returncode else done.stdout


class Repository:
    def __init__(self, root: Path, private: Path) -> None:
        self.root = root
        self.private = private  # git's own folder for this working tree

    def _run(self, *arguments: str, given: bytes = b"") -> bytes:
        if (output := _git(self.root, *arguments, given=given)) is None:
            raise UnusableInput(f"`git {arguments[0]}` failed in {self.root}")
        return output

    def commit(self, reference: str) -> str | None:
        found = _git(self.root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{reference}^{{commit}}")
        return found.decode().strip() if found else None

    def working_files(self) -> list[str]:
        """Those that are tracked or could be, without those of submodules."""
        listed = self._run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return [os.fsdecode(name) for name in dict.fromkeys(listed.split(b"\0")) if name]

    def files(self, commit: str) -> dict[str, str]:
        """The id of each file's contents. A symbolic link has that of the file that it leads to."""
        found, links = dict[str, str](), dict[str, str]()
        for entry in self._run("ls-tree", "-r", "-z", commit).split(b"\0")[:-1]:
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
        output = self._run("cat-file", "--batch", given="\n".join(wanted).encode()) if wanted else b""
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
