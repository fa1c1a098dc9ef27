"""The tools with which a model reads and edits the files below one folder, and nothing else."""

import codecs
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

from heal.models.tools import Tool, ToolError

MAX_FILE = 2**20  # bytes that a tool reads or writes
MAX_SHOWN = 30_000  # characters in one answer
_MAX_LINE = 2000
_MAX_FOUND_LINE = 200
_GIT = re.compile(r"\.git[. ]*(:.*)?|git~\d+", re.I)  # with the spellings that Windows takes for it
_SECRET = re.compile(
    r"\.env.*|.*\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|gpg|tfvars|tfstate)|id_(rsa|dsa|ecdsa|ed25519)(_sk)?"
    r"|\.(ssh|aws|gnupg|netrc|pgpass|pypirc|npmrc|htpasswd|git-credentials)"
    r"|\.?(secrets?|credentials|service[-_]account)\.(json|toml|ya?ml|ini)",
    re.I | re.S,
)
_PRIVATE_KEY = re.compile(rb"PRIVATE KEY( BLOCK)?-----(\s|\\[rn]|[\"'])*([A-Za-z0-9+/]{32}|Proc-Type)")
_NOT_SOURCE = {"__pycache__", "node_modules", ".venv", ".timeless", ".mypy_cache", ".pytest_cache", ".ruff_cache"}


def _shown(lines: Iterable[str], advice: str, empty: str) -> str:
    kept, size = [], 0
    for line in lines:
        if (size := size + len(line) + 1) > MAX_SHOWN:
            kept.append(f"[more is left out: {advice}]")
            break
        kept.append(line)
    return "\n".join(kept).encode(errors="replace").decode() or empty


def _clipped(line: str, width: int) -> str:
    return line if len(line) <= width else f"{line[:width]} [{len(line) - width} more characters]"


def _lines(text: str) -> list[str]:
    """`splitlines` would also break at form feeds, and so disagree with a traceback's numbers."""
    return re.split(r"\r?\n", text.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r")) if text else []


def _in_style_of(old: str, text: str) -> str:
    return re.sub(r"\r?\n", "\r\n" if 2 * old.count("\r\n") > old.count("\n") else "\n", text)


def _load(file: Path) -> str:
    """Bytes that aren't UTF-8 survive an edit elsewhere in the file."""
    if not file.is_file():
        raise ToolError("there is no such file")
    if file.stat().st_size > MAX_FILE:
        raise ToolError(f"the file is larger than {MAX_FILE} bytes")
    data = file.read_bytes()
    if b"\0" in data or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ToolError("the file is not text")
    if _PRIVATE_KEY.search(data):
        raise ToolError("the file holds a private key, so it is off limits")
    return data.decode(errors="surrogateescape")


def _save(file: Path, text: str) -> None:
    if len(data := text.encode(errors="surrogateescape")) > MAX_FILE:
        raise ToolError(f"the file would be larger than {MAX_FILE} bytes")
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        return
    # A new file takes the old one's place, since writing into it would also change its hard links elsewhere.
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        (new := Path(folder, file.name)).write_bytes(data)
        shutil.copymode(file, new)
        new.replace(file)


class Files:
    """The docstrings of the tools are written for the model."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()

    def readers(self) -> list[Tool]:
        return [Tool(each) for each in (self.list_files, self.search, self.read_file)]

    def tools(self) -> list[Tool]:
        return [*self.readers(), Tool(self.replace), Tool(self.write_file)]

    @contextmanager
    def _at(self, path: str) -> Iterator[Path]:
        spelled = PureWindowsPath(path)  # which takes either slash, so that one rule holds on every system
        if spelled.anchor or ".." in spelled.parts or "\0" in path:
            raise ToolError("a path must be relative to the project's folder, with no `..`")
        try:
            place = self._folder
            for part in spelled.parts:
                if _GIT.fullmatch(part) or _SECRET.fullmatch(part):
                    raise ToolError("git's own files, `.env` files and keys are off limits")
                if (place := place / part).is_symlink():
                    raise ToolError("symbolic links are not followed")
            yield place
        except OSError as error:
            raise ToolError(error.strerror) from None

    def _below(self, path: str) -> Iterator[tuple[str, Path]]:
        def allowed(folder: str, names: list[str]) -> list[str]:
            open_ = (name for name in names if not (_GIT.fullmatch(name) or _SECRET.fullmatch(name)))
            return sorted(name for name in open_ if name not in _NOT_SOURCE and not Path(folder, name).is_symlink())

        with self._at(path) as top:
            if not top.exists():
                raise ToolError("there is no such file or folder")
            for folder, folders, names in os.walk(top) if top.is_dir() else [(str(top.parent), [], [top.name])]:
                folders[:] = allowed(folder, folders)
                for file in (Path(folder, name) for name in allowed(folder, names)):
                    yield file.relative_to(self._folder).as_posix(), file

    def list_files(self, path: str = ".") -> str:
        """List the files below a folder, at any depth. All paths are relative to the project's folder."""
        return _shown((name for name, _ in self._below(path)), "list a folder further down", "No files.")

    def search(self, text: str, path: str = ".") -> str:
        """Find the lines that contain `text`, in a file or below a folder. It is plain text, and case is ignored."""

        def found() -> Iterator[str]:
            for name, file in self._below(path):
                with suppress(ToolError, OSError):
                    for number, line in enumerate(_lines(_load(file)), start=1):
                        if text.lower() in line.lower():
                            yield f"{name}:{number}: {_clipped(line, _MAX_FOUND_LINE)}"

        return _shown(found(), "narrow the search", "No matches.")

    def read_file(self, path: str, first_line: int = 1) -> str:
        """Show a text file from `first_line` on. Each line comes after its number and a tab."""
        with self._at(path) as file:
            lines = _lines(_load(file))
        wanted = (each for each in enumerate(lines, start=1) if each[0] >= first_line)
        numbered = (f"{number}\t{_clipped(line, _MAX_LINE)}" for number, line in wanted)
        return _shown(numbered, "read on from a later first_line", f"The file has {len(lines)} lines.")

    def replace(self, path: str, old: str, new: str) -> str:
        """Replace `old` with `new` in a file. `old` must occur exactly once, white space included."""
        with self._at(path) as file:
            text = _load(file)
            pattern = r"\r?\n".join(map(re.escape, re.split(r"\r?\n", old)))
            # The look-ahead counts overlapping places too, and the look-behind keeps a CRLF in one piece.
            places = list(re.finditer(rf"(?!(?<=\r)\n)(?=({pattern}))", text)) if old else []
            if len(places) != 1:
                raise ToolError(f"`old` must occur exactly once, and occurs {len(places)} times")
            start, end = places[0].span(1)
            _save(file, text[:start] + _in_style_of(text, new) + text[end:])
        return "Replaced."

    def write_file(self, path: str, content: str) -> str:
        """Create a file, or replace all that it holds. For a small change, use `replace`."""
        with self._at(path) as file:
            if file.exists():
                old = _load(file)
                content = "\ufeff" * old.startswith("\ufeff") + _in_style_of(old, content.removeprefix("\ufeff"))
            _save(file, content)
        return "Written."
