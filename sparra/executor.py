"""Runs a command with no shell, in the sandbox, within limits on time and output."""

import os
import selectors
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import timeless.settings
from heal import sandbox
from heal.sandbox import Walls
from sparra import trees
from sparra.settings import Settings
from sparra.state import FOLDER
from timeless.git import Repository

MAX_OUTPUT = 16 * 2**20
_MAX_SHOWN = 6000
_CACHES = (".vite", ".vite-temp", ".cache")
_DEPENDENCIES = ("node_modules", "vendor", "Pods", ".yarn", "deps")


class Ran(NamedTuple):
    code: int | None  # None if it was stopped, or never began
    stdout: str = ""
    stderr: str = ""
    problem: str = ""
    is_missing: bool = False  # its program

    @property
    def ending(self) -> str:
        return self.problem or f"exited with {self.code}"

    def shown(self) -> list[str]:
        text = "\n".join(filter(None, (self.stdout.strip(), self.stderr.strip())))
        if len(text) > _MAX_SHOWN:
            text = f"{text[: _MAX_SHOWN // 4]}\n[some output is left out]\n{text[-_MAX_SHOWN * 3 // 4 :]}"
        return text.splitlines()


def _watched(process: subprocess.Popen[bytes], seconds: float) -> Ran:
    assert process.stdout
    assert process.stderr
    outputs, problem = {process.stdout.fileno(): bytearray(), process.stderr.fileno(): bytearray()}, ""
    deadline = time.monotonic() + seconds
    with selectors.DefaultSelector() as selector:
        for each in outputs:
            selector.register(each, selectors.EVENT_READ)
        while not problem:
            has_ended = process.poll() is not None
            ready = selector.select(0 if has_ended else 0.05 if selector.get_map() else 0.002)
            if has_ended and not ready:  # a child that it left behind may hold the pipes for good
                break
            for key, _ in ready:
                outputs[key.fd] += (data := os.read(key.fd, 2**16))
                if not data:
                    selector.unregister(key.fd)
            if sum(map(len, outputs.values())) > MAX_OUTPUT:
                problem = f"was stopped after {MAX_OUTPUT >> 20} MB of output"
            elif time.monotonic() > deadline:
                problem = f"was stopped after {seconds:g} s"
    stdout, stderr = (each.decode(errors="replace") for each in outputs.values())
    return Ran(None if problem else process.returncode, stdout, stderr, problem)


class Executor:
    def __init__(self, repository: Repository, project: Path, settings: Settings, is_sandboxed: bool) -> None:
        self.root, self.below = repository.root, project.relative_to(repository.root)
        self.settings, self.is_sandboxed, self.app = settings, is_sandboxed, timeless.settings.read().app
        ignored = repository.ignored_files()
        installed = [
            place
            for place in (self.root / name for name in ignored if FOLDER not in name.split("/"))
            if place.name in _DEPENDENCIES or (place / "pyvenv.cfg").exists() or (place / "conda-meta").exists()
        ]
        installed += [self.root / name for name in repository.submodules("HEAD")]
        prefix = Path(sys.prefix).resolve()
        imported = [Path(each) for each in sys.path if not Path(each).is_relative_to(prefix)]
        # Another checkout that the environment has installed would be tested in place of the change.
        _, *others = repository.checkouts()
        self._checkouts = [self.root, *(each for each in others if any(one.is_relative_to(each) for one in imported))]
        installed += [prefix] * (self._within(prefix) is not None)
        given = (Path(os.path.normpath(project / os.path.expanduser(each))) for each in settings.readable)
        self.readable = [each for each in dict.fromkeys([*installed, *given]) if each.exists() and each != self.root]
        self._hidden = [project / FOLDER, repository.common, self.root / ".git"]
        self._hidden += [each for each in sandbox.secrets(self.root, ignored) if each not in self.readable]
        own = [str(each / ".venv" / "bin") for each in (project, self.root) if (each / ".venv" / "pyvenv.cfg").exists()]
        self.path = os.pathsep.join([*own, os.path.dirname(sys.executable), *filter(os.path.isabs, os.get_exec_path())])

    def _within(self, place: Path) -> Path | None:
        return next((place.relative_to(each) for each in place.parents if each in self._checkouts), None)

    def _inner(self, places: Iterable[Path]) -> dict[Path, Path]:
        return {each: inner for each in places if (inner := self._within(each))}

    def environment(self) -> dict[str, str]:
        """None of this process's keys."""
        kept = {name: os.environ[name] for name in ("JAVA_HOME", "DEVELOPER_DIR", "GOROOT") if name in os.environ}
        plain = {"PATH": self.path, "HOME": str(Path.home()), "LANG": "C.UTF-8", "CI": "1", "NO_COLOR": "1"}
        return kept | plain | {"TIMELESS_ENABLED": "0"} | self.settings.environment

    def walls(self, tree: Path, readable: Sequence[Path] = (), writable: Sequence[Path] = ()) -> Walls:
        """The tree stands where the checkout does, so an editable install imports it, and the checkout is gone."""
        for place, inner in self._inner([*self.readable, *readable, *self._checkouts]).items():
            if not (point := tree / inner).exists() or point.resolve() != point or point.is_dir() != place.is_dir():
                point = trees.cleared(tree, inner.as_posix())
                point.mkdir() if place.is_dir() else point.touch()
        hidden = [*self._hidden, tree / ".git"]
        for cache in (each / name for each in self.readable if each.name == "node_modules" for name in _CACHES):
            with suppress(OSError):
                cache.mkdir(exist_ok=True)
                hidden.append(cache)  # which makes it empty, and writable
        return Walls([*self.readable, *readable], writable, hidden, dict.fromkeys(self._checkouts, tree))

    @contextmanager
    def _linked(self, tree: Path) -> Iterator[dict[str, str]]:
        """With no sandbox, links and Python's path do what its mounts would."""
        inner = {place: tree / each for place, each in self._inner(self.readable).items()}
        links = [
            (trees.cleared(tree, point.relative_to(tree).as_posix()), place)
            for place, point in inner.items()
            if not point.exists()
        ]
        for link, place in links:
            link.symlink_to(place)
        own = [each for each in map(Path, sys.path) if not any(map(each.is_relative_to, inner))]
        moved = [*[tree] * any(each in self._checkouts for each in own), *map(tree.joinpath, self._inner(own).values())]
        try:
            yield {"PYTHONPATH": os.pathsep.join(map(str, moved))}
        finally:
            for link, _ in links:
                link.unlink(missing_ok=True)

    def run(
        self,
        words: Sequence[str],
        tree: Path,
        *,
        stdin: str = "",
        scratch: Sequence[Path] = (),
        variables: Mapping[str, str] | None = None,
        seconds: float | None = None,
        has_network: bool = False,
        is_first: bool = False,
    ) -> Ran:
        """In the project's folder of `tree`. What `is_first` in the sandbox can't be signalled from inside."""
        folder, environment = tree / self.below, self.environment() | dict(variables or {})
        if folder.resolve() != folder or not folder.is_dir():
            return Ran(None, problem="can't run, since the project's folder is gone")
        if not self.is_sandboxed:
            with self._linked(tree) as path:
                return self._started(words, words[0], folder, path | environment, stdin, seconds)
        options = ["--chdir", str(self.root / self.below), *["--as-pid-1"] * is_first]
        jail = self.walls(tree, writable=scratch)._replace(has_network=has_network).command(*options)
        return self._started([*jail, *words], words[0], folder, environment, stdin, seconds)

    def _started(
        self, words: Sequence[str], name: str, folder: Path, variables: dict[str, str], stdin: str, limit: float | None
    ) -> Ran:
        missing = Ran(None, problem=f"can't run, since there is no program {name}", is_missing="/" not in name)
        with tempfile.TemporaryFile() as given:
            given.write(stdin.encode(errors="replace"))
            given.seek(0)
            try:
                process = subprocess.Popen(
                    words, cwd=folder, env=variables, stdin=given, stdout=-1, stderr=-1, start_new_session=True
                )
            except OSError as error:
                is_absent = isinstance(error, FileNotFoundError)
                return missing if is_absent else Ran(None, problem=f"can't run: {error.strerror}")
        with process:
            try:
                ran = _watched(process, limit or self.settings.timeout)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
        if self.is_sandboxed and ran.code == 1 and ran.stderr.startswith("bwrap: "):
            is_absent = ran.stderr.startswith(f"bwrap: execvp {name}: No such")
            return missing if is_absent else Ran(None, problem=f"can't run: {ran.stderr.strip()[:300]}")
        return ran
