"""The files of `.sparra/`. Each is written whole or not at all."""

import fcntl
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from sparra import settings
from sparra.records import FORMAT, Order, Outcome, Plan, Status
from timeless.errors import UnusableInput

FOLDER = ".sparra"
MAX_FILE = 16 * 2**20
RUN_ID = re.compile(r"([0-9]{1,9})(?:-[a-z0-9]+)*")
T = TypeVar("T")


class _Marker(msgspec.Struct):
    format: int


def write(file: Path, data: bytes, is_new: bool = False) -> None:
    """With `is_new`, a file that is there already raises FileExistsError."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=file.parent, prefix=".partial-", delete=False) as partial:
        try:
            partial.write(data)
            partial.flush()
            os.fsync(partial.fileno())
            (os.link if is_new else os.replace)(partial.name, file)
        finally:
            Path(partial.name).unlink(missing_ok=True)


def encoded(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n"


def text(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_FILE:
            raise UnusableInput(f"{file} is past the limit of {MAX_FILE >> 20} MB")
        return file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise UnusableInput(f"{file} can't be read: save it as UTF-8") from None
    except OSError as error:
        raise UnusableInput(f"{file} can't be read: {error.strerror}") from None


def read(file: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(text(file), type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        # msgspec quotes unknown names and values, which may be a holdout's or a model's.
        problem = re.sub(
            r"(unknown field|Invalid (?:enum )?value) .*?( - at `[^`]*`)?$", r"\1\2", str(error), flags=re.S
        )
        raise UnusableInput(f"{file} is invalid: {problem}") from None


@contextmanager
def locked(file: Path, patience: float) -> Iterator[None]:
    """The system lets go when the process ends, however it does. Raises BlockingIOError."""
    deadline = time.monotonic() + patience
    with file.open("a") as held:
        while True:
            try:
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(0.05)
        yield


def is_locked(file: Path) -> bool:
    with suppress(FileNotFoundError), file.open() as held:
        try:
            fcntl.flock(held, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


class Journal:
    """A folder in which each finished step has a file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __truediv__(self, name: str) -> "Journal":
        return Journal(self.folder / name)

    def file(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def get(self, name: str, kind: type[T]) -> T | None:
        return read(self.file(name), kind) if self.file(name).exists() else None

    def put(self, name: str, value: T) -> T:
        write(self.file(name), encoded(value))
        return value

    def step(self, name: str, kind: type[T], work: Callable[[], T]) -> T:
        done = self.get(name, kind)
        return self.put(name, work()) if done is None else done

    def numbered(self, prefix: str) -> Iterator["Journal"]:
        number = 1
        while (inner := self / f"{prefix}-{number}").folder.is_dir():
            yield inner
            number += 1


class Run(Journal):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.id, self.branch, self.lock = folder.name, f"sparra/{folder.name}", folder / "lock"
        self.order = read(self.file("run"), Order)

    @property
    def status(self) -> Status:
        return self.get("status", Status) or Status()

    @property
    def frozen(self) -> Plan | None:
        return self.get("frozen", Plan)

    def unit(self, name: str) -> Journal:
        return self / "units" / name

    def accepted(self) -> dict[str, Outcome]:
        """In the order of the branch."""
        found = {file.parent.name: read(file, Outcome) for file in self.folder.glob("units/*/outcome.json")}
        return dict(sorted(((k, v) for k, v in found.items() if v.commit), key=lambda each: each[1].place))

    @property
    def tip(self) -> str:
        return [self.order.base, *(each.commit for each in self.accepted().values())][-1]


class Home:
    """The `.sparra/` of one project."""

    def __init__(self, project: Path) -> None:
        self.project, self.folder = project, project / FOLDER
        self.holdouts, self.prompts = self.folder / "holdouts", self.folder / "prompts"
        marker = Journal(self.folder).get("sparra", _Marker)
        if marker and marker.format != FORMAT:
            raise UnusableInput(f"{self.folder} is in format {marker.format}, which needs a newer Timeless")
        self.exists = bool(marker)

    def create(self) -> None:
        if not self.exists:
            write(self.folder / ".gitignore", b"*\n")
            self.holdouts.mkdir(exist_ok=True)
            self.prompts.mkdir(exist_ok=True)
            self.exists = bool(Journal(self.folder).put("sparra", _Marker(FORMAT)))

    def _folders(self) -> dict[int, Path]:
        found = ((RUN_ID.fullmatch(each.name), each) for each in self.folder.glob("runs/*") if not each.is_symlink())
        return dict(sorted((int(match[1]), each) for match, each in found if match))

    def runs(self) -> list[Run]:
        """The oldest first."""
        return [Run(each) for each in self._folders().values() if (each / "run.json").exists()]

    def run(self, name: str | None) -> Run:
        """By its id or its number. With neither, the latest that builds something."""
        if name is None:
            if runs := [each for each in self.runs() if not each.order.is_evaluation]:
                return runs[-1]
            raise UnusableInput('there is no run here yet: start with `sparra plan "PROMPT"` or `sparra conduct`')
        for number, folder in self._folders().items():
            if name.lower().removeprefix("sparra/") in (str(number), folder.name):
                return Run(folder)
        raise UnusableInput(f"there is no run {name}: `sparra status --all` lists them")

    def add(self, order: Order, branches: list[str]) -> Run:
        self.create()
        words = "".join(f"-{each[:20]}" for each in re.findall("[a-z0-9]+", order.prompt.lower())[:4])
        with locked(self.folder / "lock", 30):
            taken = (int(match[1]) for each in branches if (match := RUN_ID.fullmatch(each)))
            folder = self.folder / "runs" / f"{max([0, *self._folders(), *taken]) + 1}{words}"
            Journal(folder).put("run", order)
        return Run(folder)


def around(folder: Path) -> Home:
    """The nearest project that has a `.sparra/` or settings, within the repository, or else this folder."""
    for each in (folder, *folder.parents):
        if (each / FOLDER).is_dir() or settings.table(each):
            return Home(each)
        if (each / ".git").exists():
            break
    return Home(folder)
