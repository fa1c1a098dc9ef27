"""Finds the file that an import means, from the manifests alone."""

import functools
import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sparda.node import catalog
from sparda.sources import SCRIPTS, Sources
from sparda.summary import Unreadable

_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.S)
_LAST_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*")|,(?=\s*[\]}])')
_NAME = re.compile(rb'(?m)^[ \t{]{0,4}"name"\s*:\s*"([^"]+)"')
_MAX_EXTENDS = 8


def join(*parts: str) -> str:
    return "" if (path := posixpath.normpath(posixpath.join(*parts))) == "." else path


def around(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = posixpath.dirname(folder)
    yield ""


def _table(value: Any, *names: str) -> dict[str, Any]:
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _texts(value: Any) -> list[str]:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [value] if isinstance(value, str) else [text for each in inner for text in _texts(each)]


class Packages:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.files = {path for path in sources.digests if path.endswith(SCRIPTS)}
        self.manifest, self.find = functools.cache(self._manifest), functools.cache(self._find)
        self._aliases = functools.cache(self._aliases_at)

    def _manifest(self, path: str) -> dict[str, Any]:
        """One that can't be read leaves its imports unresolved, and so blind."""
        with suppress(KeyError, RecursionError, Unreadable, ValueError):
            text = self._sources.read(path).decode("utf-8-sig")
            return _table(json.loads(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text))))
        return {}

    @functools.cached_property
    def _workspaces(self) -> dict[str, str]:
        paths = (each for each in self._sources.digests if posixpath.basename(each) == "package.json")
        named = ((self._sources.found(each, _NAME), each) for each in paths if self._sources.is_product(each))
        return {names[0]: posixpath.dirname(path) for names, path in named if names}

    def root_of(self, folder: str) -> str:
        return next((each for each in around(folder) if join(each, "package.json") in self._sources.digests), "")

    def _dependencies(self, folder: str) -> dict[str, Any]:
        manifest = self.manifest(join(self.root_of(folder), "package.json"))
        return (
            _table(manifest, "peerDependencies")
            | _table(manifest, "devDependencies")
            | _table(manifest, "dependencies")
        )

    def depends(self, folder: str, package: str) -> bool:
        return package in self._dependencies(folder)

    def major(self, folder: str, package: str) -> int:
        """The version that the manifest asks for, or 0 if it doesn't say."""
        stated = re.match(r"[\^~>=]*(\d{1,4})", str(self._dependencies(folder).get(package, "")))
        return int(stated[1]) if stated else 0

    def other_names(self, file: str) -> list[str]:
        """The imports that may lead to a file though they don't spell its name."""
        exports = _table(
            self.manifest(join(self.root_of(folder := posixpath.dirname(file)), "package.json")), "exports"
        )
        return [*self._workspaces, *exports, *(pattern for pattern, _ in self._aliases(folder))]

    def file(self, place: str) -> str | None:
        """TypeScript imports a file by the name that it will have once it is compiled."""
        stem = re.sub(r"\.[cm]?jsx?$", "", place)
        tried = (place, *(stem + each for each in SCRIPTS), *(join(place, f"index{each}") for each in SCRIPTS))
        return next((each for each in tried if each in self.files), None)

    def _options(self, path: str, depth: int = 0) -> dict[str, tuple[str, Any]]:
        """Each with the folder of the file that states it."""
        manifest, folder = self.manifest(path), posixpath.dirname(path)
        found: dict[str, tuple[str, Any]] = {}
        for name in _texts(manifest.get("extends")) if depth < _MAX_EXTENDS else ():
            package = catalog.package_of(name)
            start = join(self._workspaces[package], name[len(package) + 1 :]) if package in self._workspaces else None
            found |= self._options(f"{(start or join(folder, name)).removesuffix('.json')}.json", depth + 1)
        return found | {name: (folder, value) for name, value in _table(manifest, "compilerOptions").items()}

    def _aliases_at(self, folder: str) -> list[tuple[str, list[str]]]:
        """The longest first."""
        names = (
            join(each, name)
            for each in around(folder)
            for name in ("tsconfig.json", "jsconfig.json", "tsconfig.base.json")
        )
        options = self._options(next((each for each in names if each in self._sources.digests), ""))
        base = join(options["baseUrl"][0], str(options["baseUrl"][1])) if "baseUrl" in options else None
        start, paths = options.get("paths", ("", {}))
        found = {
            name: [join(start if base is None else base, each) for each in _texts(to)]
            for name, to in _table(paths).items()
        }
        root = self.root_of(folder)
        for name, to in _table(self.manifest(join(root, "package.json")), "imports").items():
            found[name] = [join(root, each) for each in _texts(to)]
        found["*"] = [*found.get("*", ()), *[join(base or "", "*")] * (base is not None)]
        return sorted(found.items(), key=lambda each: -len(each[0].partition("*")[0]))

    def _of_workspace(self, name: str) -> Iterator[str]:
        """Its sources, since what is built isn't in the repository."""
        package = catalog.package_of(name)
        if (folder := self._workspaces.get(package)) is not None and not catalog.is_known(package):
            manifest, inner = self.manifest(join(folder, "package.json")), name[len(package) + 1 :]
            exports = manifest.get("exports")
            stated = _texts(_table(exports).get(f"./{inner}".rstrip("/"), None if inner else exports))
            for each in (*stated, *_texts(manifest.get("main")) * (not inner), f"src/{inner}", inner):
                yield from (join(folder, re.sub(r"^(?:\./)?(?:dist|build|lib)/", "src/", each)), join(folder, each))

    def _places(self, folder: str, name: str) -> Iterator[str]:
        if name.startswith("."):
            yield join(folder, name)
            return
        for pattern, places in self._aliases(folder):
            start, star, end = pattern.partition("*")
            if name.startswith(start) and name.endswith(end) if star else name == pattern:
                yield from (each.replace("*", name[len(start) : len(name) - len(end)]) for each in places)
        yield from self._of_workspace(name)
        # A backend that was copied out of its repository has lost the aliases by which it imports itself.
        if name.startswith("@") and name.count("/") > 2 and not self.depends(folder, catalog.package_of(name)):
            yield from (
                join(each, "src", name.split("/", 2)[2])
                for each in around(folder)
                if join(each, "tsconfig.json") in self._sources.digests
            )

    def _find(self, folder: str, name: str) -> str | None:
        is_library = catalog.is_known(catalog.package_of(name))
        return (
            None
            if is_library and "/" not in name[1:]
            else next(filter(None, map(self.file, self._places(folder, name))), None)
        )

    def is_own(self, folder: str, name: str) -> bool:
        starts = (pattern.partition("*")[0] for pattern, _ in self._aliases(folder) if pattern != "*")
        return name.startswith((".", "@/", "~/", "#", *starts))
