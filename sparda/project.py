"""Finds the backend around the current folder, and reads its settings."""

import json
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

NO_ROUTES = (
    "no routes were found: there is no FastAPI, Starlette, Flask, Django, Express, Next.js, NestJS or Medusa app here, "
    "and no OpenAPI 3 spec"
)
_DECLARES_AN_APP = re.compile(
    rb"((?:FastAPI|Starlette|Flask)\(|ROOT_URLCONF|\"(?:express|next|@nestjs/core|@medusajs/framework)\"\s*:|openapi[\"']?\s*:)"
)
_SETTINGS = {"pyproject.toml": ("[tool.sparda]", "[tool.sparda.public]"), "package.json": ("sparda", "sparda.public")}
_ROUTE = re.compile(r"\s*([A-Za-z]+)\s+(/\S*)\s*")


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

    def unused(self, graph: Graph) -> set[tuple[str, str]]:
        return self.reasons.keys() - {
            (method, shape(route.path)) for route in graph.routes for method in (route.method, "ANY")
        }


def _mentions(found: Sources, pattern: re.Pattern[bytes]) -> bool:
    return any(found.found(path, pattern) for path in found.digests if found.is_product(path))


def _is_package(root: Path, found: Sources) -> bool:
    """A folder whose files import it by its name is one, even with no `__init__.py`."""
    own_name = re.compile(rb"(?m)^(?:from|import) (%s)\." % re.escape(root.name.encode(errors="replace")))
    has_namesake = any(f"/{root.name}/" in f"/{path}" or path == f"{root.name}.py" for path in found.digests)
    return not has_namesake and _mentions(found, own_name)


def around(folder: Path, spec: Path | None = None) -> Project:
    """The nearest folder, from this one outwards, that holds a whole app. A spec that is named is compiled alone."""
    if spec:
        return Project(folder, sources.of_spec(spec))
    repository = git.around(folder)
    tried: list[Project] = []
    for root in (folder, *folder.parents):
        is_top = root == (repository.root if repository else root.parent)
        if (root / "__init__.py").exists() and not is_top:
            continue
        # Outside a repository, a folder above may well hold other people's apps.
        if tried and not repository and not _is_package(*tried[-1]):
            if not any(root.glob("*.py")) or not any(each.endswith(".py") for each in tried[-1].sources.digests):
                break
        tried.append(project := Project(root, sources.in_folder(root, Cache(root), repository)))
        if is_top or (_mentions(project.sources, _DECLARES_AN_APP) and not _is_package(*project)):
            return project
    return tried[0]


def _settings(found: Sources, path: str) -> object:
    try:
        if "sparda" not in (text := found.read(path).decode("utf-8-sig")):
            return {}
        return (json.loads(text) if path.endswith(".json") else tomllib.loads(text).get("tool", {})).get("sparda", {})
    except (Unreadable, ValueError, RecursionError, AttributeError) as problem:
        raise UnusableInput(f"{path} can't be read: {problem}") from None


def public(found: Sources) -> Public:
    reasons = {}
    for path in found.digests:
        if not (names := _SETTINGS.get(path.rpartition("/")[2])):
            continue
        table, (whole, part) = _settings(found, path), names
        if not isinstance(table, dict) or set(table) - {"public"} or not isinstance(table.get("public", {}), dict):
            raise UnusableInput(f"{path}: {whole} takes only the table `public`")
        for label, reason in table.get("public", {}).items():
            if not (match := _ROUTE.fullmatch(label)):
                raise UnusableInput(f'{path}: `{label}` in {part} is not a route such as "POST /contact"')
            if not isinstance(reason, str) or not reason.strip():
                raise UnusableInput(f"{path}: `{label}` in {part} needs a reason")
            reasons[match[1].upper(), shape(match[2])] = reason.strip()
    return Public(reasons)
