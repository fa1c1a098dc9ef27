"""Finds the file that an import means, and runs it once."""

import functools
import posixpath
import sys
from pathlib import Path

from sparda.facts import BlindSpot
from sparda.logic import TooComplex
from sparda.python import catalog, lower
from sparda.resolver import statements, terms
from sparda.resolver.machine import Frame, Machine
from sparda.resolver.program import Module
from sparda.resolver.terms import Term
from sparda.sources import Sources
from sparda.summary import Summary, Unreadable

_SKETCHES = Path(__file__).with_name("sketches")
_INIT = "__init__.py"


def _join(*parts: str) -> str:
    return "/".join(filter(None, parts))


@functools.lru_cache(maxsize=4096)
def ancestors(path: str) -> list[str]:
    """The folders around a path, from the nearest outwards."""
    parts = path.split("/")
    return ["/".join(parts[:size]) for size in reversed(range(len(parts)))]


class Modules:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.files = {path for path in sources.digests if path.endswith(".py")}
        self._folders = {folder for each in {*map(posixpath.dirname, self.files)} for folder in ancestors(each + "/")}
        self._packages = {posixpath.dirname(path) for path in self.files if posixpath.basename(path) == _INIT}
        self._at = functools.cache(self._file_at)
        self.loaded: dict[str, Module] = {}
        self.blind_spots: list[BlindSpot] = []
        self._sketches = {path.stem for path in _SKETCHES.iterdir()}
        self._find = functools.cache(self._find_from)

    def _is_package(self, folder: str) -> bool:
        return folder in self._packages

    def _file_at(self, place: str) -> str | None:
        """A folder with no `__init__.py` is a package too, and gets the name that the file would have."""
        if not self._is_package(place) and f"{place}.py" in self.files:
            return f"{place}.py"
        return _join(place, _INIT) if place in self._folders else None

    @functools.cached_property
    def _top_packages(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for folder in sorted(self._folders - {""}):
            parent, _, name = folder.rpartition("/")
            if not self._is_package(parent) and (self._is_package(folder) or parent.rpartition("/")[2] == "src"):
                found.setdefault(name, []).append(parent)
        return found

    def _find_from(self, folder: str, name: str) -> str | None:
        around, parts = ancestors(folder + "/" if folder else ""), name.lstrip(".").split(".")
        if level := len(name) - len(name.lstrip(".")):
            return self._at(_join(around[level - 1], *parts)) if level <= len(around) else None
        outside = [each for each in around if not self._is_package(each)]
        if parts[0] in sys.stdlib_module_names or parts[0] in catalog.KNOWN:
            # Only a file at the root of the importer's package can hide a library.
            roots = outside[:1] if self._is_package(folder) else around[-1:]
            is_hidden = roots and self._at(_join(roots[0], parts[0])) in self.files
            return self._at(_join(roots[0], *parts)) if is_hidden else None
        elsewhere, folders = self._top_packages.get(parts[0], []), []
        if len(elsewhere) > 1:
            elsewhere = sorted(elsewhere, key=lambda root: -len(posixpath.commonpath([root, folder])))
        for root in (*outside, *elsewhere, *around):
            if (found := self._at(_join(root, *parts))) in self.files:
                return found
            folders.append(found)
        return next(filter(None, folders), None)

    def find(self, importer: str, name: str) -> str | None:
        found = self._find(importer.rpartition("/")[0], name)
        return None if found == importer and "." not in name else found

    def is_own(self, importer: str, name: str) -> bool:
        return name.startswith(".") or self.find(importer, name.partition(".")[0]) in self.files

    def name_of(self, path: str) -> str:
        root = next((each for each in ancestors(path) if not self._is_package(each)), "")
        return path.removeprefix(root).removesuffix(_INIT).removesuffix(".py").strip("/").replace("/", ".")

    def inside(self, package: str, name: str) -> str | None:
        return self._at(_join(posixpath.dirname(package), name)) if package.endswith(_INIT) else None

    def exists(self, path: str) -> bool:
        return path in self.files or (path.endswith(_INIT) and posixpath.dirname(path) in self._folders)

    def check(self, path: str) -> list[BlindSpot]:
        try:
            lower.check(self.sources.read(path))
        except Unreadable as problem:
            return [self.sources.unreadable(path, problem)]
        return []

    def matching(self, importer: str, start: str, end: str) -> list[str]:
        """The names of the modules that `start`, any one name and `end` can mean."""
        if not (package := self.find(importer, start.rpartition(".")[0] or ".")):
            return []
        folder = posixpath.dirname(package) + "/"
        inner = {
            path.removeprefix(folder).partition("/")[0].removesuffix(".py")
            for path in self.files
            if path.startswith(folder)
        }
        names = (
            f"{start.rpartition('.')[0]}.{name}{end}"
            for name in sorted(inner - {"__init__"})
            if name.startswith(start.rpartition(".")[2])
        )
        return [name for name in names if self.find(importer, name)]

    def module(self, m: Machine, path: str, alone: bool = False) -> Term:
        if path not in self.loaded and not alone:
            if (parent := _join(ancestors(path.removesuffix("/" + _INIT))[0], _INIT)) in self.files and parent != path:
                self.module(m, parent)
        if path not in self.loaded:
            summary = self.sources.summary(path, lower.parse) if path in self.files else None
            self._run(m, Module(path, summary, self.sources.digests.get(path, "")))
        return terms.make("module", self.loaded[path])

    def sketch(self, m: Machine, package: str) -> Module | None:
        path = f"<{package}>"
        if package in self._sketches and path not in self.loaded:
            summary = self.sources.cache.summary(
                path, lambda: lower.parse((_SKETCHES / f"{package}.sketch").read_bytes())
            )
            self._run(m, Module(path, summary, path, is_sketch=True))
        return self.loaded.get(path)

    def readable(self, path: str, summary: Summary) -> bool:
        try:
            summary.body()
        except (Unreadable, RecursionError) as problem:
            self.unread(path, problem)
            return False
        return True

    def unread(self, path: str, problem: Exception) -> None:
        self.blind_spots.append(self.sources.unreadable(path, problem))

    def _run(self, m: Machine, module: Module) -> None:
        self.loaded[module.path], frame = module, Frame(module.scope)
        module.scope.names["__name__"] = terms.const(self.name_of(module.path))
        module.scope.names["__package__"] = terms.const(self.name_of(_join(posixpath.dirname(module.path), _INIT)))
        if (summary := module.summary) and not self.readable(module.path, summary):
            module.summary = None
        elif summary:
            try:
                m.apart(frame, lambda: statements.run_module(m, summary.body()))
            except (TooComplex, RecursionError) as problem:
                self.unread(module.path, problem)
