"""Where an assertion is tried: a version of the project, in a copy that is thrown away afterwards."""

import shlex
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sparra import trees
from sparra.assertions import Delivered
from sparra.checks import layout
from sparra.executor import Executor, Ran
from sparra.trees import Trees

MAX_PICTURE = 3 * 2**20
GARBAGE = b"((( spoilt, to see whether a check notices\n"


class Version(NamedTuple):
    commit: str
    parent: str  # where the unit began
    is_spoilt: bool = False  # with garbage for each file of source code
    is_undone: bool = False  # with the commit's tests on the parent's code
    withheld: Mapping[str, bytes] = {}  # further files of the project
    is_broken: bool = False  # with a fault in each test that is laid over it


@dataclass
class Seen:
    problems: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    pictures: list[bytes] = field(default_factory=list)
    tests: set[str] = field(default_factory=set)  # those that pytest passed
    is_unrunnable: bool = False  # for want of something that no change of the project could supply

    def add_picture(self, data: bytes) -> None:
        self.pictures += [data] * (data.startswith(b"\x89PNG\r\n\x1a\n") and len(data) <= MAX_PICTURE)


class Failed(Exception):
    """A step that the rest of a check depends on."""

    def __init__(self, problem: str, ran: Ran | None = None, is_unrunnable: bool = False) -> None:
        is_unrunnable = is_unrunnable or bool(ran and ran.is_missing)
        self.seen = Seen([problem], ran.shown() if ran else [], is_unrunnable=is_unrunnable)


class Bench:
    def __init__(self, executor: Executor, history: Trees, version: Version, tree: Path, scratch: Path) -> None:
        self.executor, self.settings, self.history, self.version = executor, executor.settings, history, version
        self.tree, self.scratch, self.folder = tree, scratch, tree / executor.below

    def put(self, files: Mapping[str, str | bytes]) -> None:
        for name, content in files.items():
            data = content if isinstance(content, bytes) else content.encode(errors="replace")
            trees.cleared(self.tree, (self.executor.below / name).as_posix()).write_bytes(data)

    def changed(self) -> list[str]:
        return self.history.changed(self.version.parent, self.version.commit)

    def steering(self) -> list[str]:
        return layout.steering(self.history.repository, self.version.parent, self.version.commit, self.changed())

    def undo(self, names: list[str]) -> None:
        self.history.restore(self.tree, self.version.parent, names)

    def run(
        self, words: list[str], stdin: str = "", variables: dict[str, str] | None = None, is_first: bool = False
    ) -> Ran:
        return self.executor.run(
            words, self.tree, stdin=stdin, scratch=[self.scratch], variables=variables, is_first=is_first
        )

    def python_path(self) -> dict[str, str]:
        """For a package under `src/` that nobody has installed."""
        return {"PYTHONPATH": "src"} if (self.folder / "src").is_dir() else {}

    def need(self, words: list[str]) -> Ran:
        if (ran := self.run(words)).code != 0:
            raise Failed(f"`{shlex.join(words)}` {ran.ending}", ran)
        return ran

    def program(self, assertion: Delivered, configured: str) -> list[str]:
        """The words that start the delivered thing, once it is built. An entry must be the project's own."""
        if build := assertion.build or self.settings.build:
            self.need(shlex.split(build))
        if not (entry := assertion.entry):
            return shlex.split(configured)
        if (file := self.folder / entry).is_file():
            interpreters = {".py": "python", ".js": "node", ".mjs": "node", ".cjs": "node", ".rb": "ruby", ".sh": "sh"}
            return [*filter(None, [interpreters.get(file.suffix)]), f"./{entry}"]
        places = (self.folder / start / entry.replace(".", "/") for start in ("", "src"))
        if not any(Path(f"{each}.py").is_file() or (each / "__main__.py").is_file() for each in places):
            raise Failed(f"the project has no file or module {entry}")
        return ["python", "-m", entry]


@contextmanager
def bench(executor: Executor, history: Trees, version: Version) -> Iterator[Bench]:
    with (
        history.copy(version.commit) as tree,
        tempfile.TemporaryDirectory(prefix="sparra-", ignore_cleanup_errors=True) as scratch,
    ):
        made = Bench(executor, history, version, tree, Path(scratch).resolve())
        if version.is_undone:
            made.undo([each for each in made.changed() if not layout.is_test(each)])
        for name in filter(layout.is_product, history.names(version.commit) if version.is_spoilt else ()):
            if not (tree / name).is_symlink() and (tree / name).is_file():
                (tree / name).write_bytes(GARBAGE)
        yield made
