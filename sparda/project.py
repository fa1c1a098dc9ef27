"""Finds the backend around the current folder, and reads its settings."""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple

from sparda import compiler, sources
from sparda.cache import Cache
from sparda.facts import Graph, Route
from sparda.rules.reading import shape
from sparda.sources import Sources
from sparda.summary import Unreadable
from timeless import git
from timeless.errors import UnusableInput

_DECLARES_AN_APP = re.compile(rb"((?:FastAPI|Starlette|Flask)\(|ROOT_URLCONF|openapi[\"']?\s*:)")
_ROUTE = re.compile(r"\s*([A-Za-z]+)\s+(/\S*)\s*")
_MAX_CLIMB = 4


class Project(NamedTuple):
    root: Path
    sources: Sources

    def graph(self) -> Graph:
        compiled = compiler.compiled(self.sources)
        self.sources.cache.save(self.sources.digests.values())
        return compiled.graph()


class Public(NamedTuple):
    """The routes that are declared public, each with its reason."""

    reasons: dict[tuple[str, str], str]

    def reason(self, route: Route) -> str | None:
        return next(
            filter(None, (self.reasons.get((method, shape(route.path))) for method in (route.method, "ANY"))), None
        )


def _holds_the_app(root: Path, found: Sources) -> bool:
    """A folder whose files import it by its name is itself a package, even with no `__init__.py`."""
    own_name = re.compile(rb"(?m)^(?:from|import) (%s)\." % re.escape(root.name.encode(errors="replace")))
    is_package = not any(
        path.startswith((f"{root.name}/", f"{root.name}.py")) or f"/{root.name}/" in path for path in found.digests
    )
    code = [path for path in found.digests if found.is_product(path)]
    return any(found.found(path, _DECLARES_AN_APP) for path in code) and not (
        is_package and any(found.found(path, own_name) for path in code)
    )


def around(folder: Path, spec: Path | None = None) -> Project:
    """The nearest folder, from this one outwards, that holds a whole app. A spec that is named is compiled alone."""
    if spec:
        return Project(folder, sources.of_spec(spec))
    repository = git.around(folder)
    top = repository.root if repository else Path(folder.anchor)
    while folder != top and (folder / "__init__.py").exists():
        folder = folder.parent
    first = None
    for root in [folder, *folder.parents][:_MAX_CLIMB]:
        is_near = (
            repository
            or first is None
            or any(root.glob("*.py"))
            or (root / "pyproject.toml").exists()
            or any(first.sources.digests)
        )
        if not is_near or (first and not repository and root in (top, Path.home(), *Path.home().parents, Path("/tmp"))):
            break
        project = Project(root, sources.in_folder(root, Cache(root), repository))
        first = first or project
        if root == top or (_holds_the_app(root, project.sources) and not (root / "__init__.py").exists()):
            return project
    return first or Project(folder, sources.in_folder(folder, Cache(folder), repository))


def public(found: Sources) -> Public:
    reasons = {}
    for path in (path for path in found.digests if path.rpartition("/")[2] == "pyproject.toml"):
        try:
            text = found.read(path).decode("utf-8-sig")
            table = tomllib.loads(text).get("tool", {}).get("sparda", {}) if "sparda" in text else {}
        except (Unreadable, ValueError, RecursionError, AttributeError) as problem:
            raise UnusableInput(f"{path} can't be read: {problem}") from None
        if not isinstance(table, dict) or set(table) - {"public"} or not isinstance(table.get("public", {}), dict):
            raise UnusableInput(f"{path}: [tool.sparda] takes only the table `public`")
        for label, reason in table.get("public", {}).items():
            if not (match := _ROUTE.fullmatch(label)):
                raise UnusableInput(f'{path}: `{label}` in [tool.sparda.public] is not a route such as "POST /contact"')
            if not isinstance(reason, str) or not reason.strip():
                raise UnusableInput(f"{path}: `{label}` in [tool.sparda.public] needs a reason")
            reasons[match[1].upper(), shape(match[2])] = reason.strip()
    return Public(reasons)
