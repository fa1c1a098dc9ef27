"""The app that a command is about: its tools as the code has them now, and the user's choices."""

import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from sparda import facts, project, sources
from sparda.cache import Cache
from sparda.endpoints import Endpoint, Table
from sparda.facts import BlindSpot, Route
from sparda.injection import marks
from sparda.project import Project
from sparda.summary import Unreadable
from sparda.tools import catalog, manifest
from sparda.tools.catalog import Tool
from sparda.tools.manifest import Entry, Manifest
from timeless import git
from timeless.errors import UnusableInput

_PORTS = {"flask": 5000, "express": 3000, "next": 3000, "nestjs": 3000, "medusa": 9000}
_PORT = re.compile(rb"(?i)(?:\.listen\(\s*|\bport\b[^\n\d]{0,40}?|next dev[^\n\"]* (?:-p|--port)[ =])([1-9]\d{3,4})\b")
_DOCSTRING = re.compile(
    r"(?s)(?:(?!\bdef ).){0,2000}?\bdef (?:(?!:\s*\n).){0,4000}:\s*\n\s*r?(\"\"\"|''')(.*?)(?:\1|\n\s*\n)"
)


class Backend:
    def __init__(self, found: Project, settings: Manifest, routes: list[Route], unread: list[BlindSpot]) -> None:
        self.root, self.project, self.settings, self.routes = found.root, found, settings, routes
        self.table, self.unread = Table(routes), unread

    @property
    def why_unread(self) -> str:
        return "; ".join(f"{each.file}: {each.why}" for each in self.unread[:3])

    def require_routes(self) -> None:
        if not self.routes:
            name, flag = (
                (self.settings.spec, "--openapi") if self.settings.spec else (self.settings.backend, "--backend")
            )
            why = f" ({self.why_unread})" * bool(self.unread)
            raise UnusableInput(
                f"{name} has no routes that can be read{why}: mend it, or run `sparda init {flag} FILE`"
            )

    @cached_property
    def callable(self) -> dict[str, Endpoint]:
        return {key: each for key, each in self.table.offered.items() if each.can_be_called}

    @cached_property
    def tools(self) -> dict[str, Tool]:
        """Those of `sparda.json` whose routes exist."""
        entries: dict[str, Entry] = self.settings.tools
        return {
            name: Tool(name, self.callable[entry.key], entry)
            for name, entry in entries.items()
            if entry.key in self.callable
        }

    @cached_property
    def every_tool(self) -> dict[str, Tool]:
        """With those that `init` would add."""
        found, known = dict(self.tools), {each.endpoint.key for each in self.tools.values()}
        for endpoint in (each for key, each in self.callable.items() if key not in known):
            name = catalog.name_for(endpoint, {*found})
            found[name] = Tool(name, endpoint)
        return found

    def docstring(self, endpoint: Endpoint) -> str:
        _, file, line = endpoint.route.handler
        if endpoint.route.summary or not file.endswith(".py"):
            return endpoint.route.summary
        lines = self.project.sources.read(file).decode(errors="replace").splitlines()
        match = _DOCSTRING.match("\n".join(lines[line - 1 : line + 80]))
        return " ".join(match[2].split())[:500] if match else ""


def _project(root: Path, settings: Manifest) -> Project:
    if settings.spec:
        return Project(root, sources.of_spec(root / settings.spec))
    return Project(root, sources.in_folder(root, Cache(root), git.around(root)))


def _compiled(found: Project) -> tuple[list[Route], list[BlindSpot]]:
    """The routes, and the files that can't be read. What a route calls in one of those may be a write."""
    graph, routes = found.graph(), []
    unread = [each for each in graph.blind_spots if each.kind == "unreadable-file" and not each.file.endswith(".sql")]
    for route in graph.routes:
        if route.path.endswith("/mcp") and marks.is_generated(found.sources.read(route.handler.file)):
            continue  # in Next.js our router is a route itself
        is_python = route.app.endswith(".py")
        may_call = any(each.kind not in (facts.MIDDLEWARE, "sql") for each in route.blind_spots)
        own = (each for each in unread if may_call and each.file.endswith(".py") == is_python)
        routes.append(route._replace(blind_spots=(*route.blind_spots, *own)))
    return routes, unread


def of(root: Path, settings: Manifest, earlier: Backend | None = None) -> Backend:
    found = _project(root, settings)
    is_same = earlier and (earlier.project.sources.hash, earlier.settings.backend) == (
        found.sources.hash,
        settings.backend,
    )
    if earlier and is_same:
        return earlier if settings == earlier.settings else Backend(found, settings, earlier.routes, earlier.unread)
    routes, unread = _compiled(found)
    return Backend(found, settings, [each for each in routes if settings.spec or each.app == settings.backend], unread)


def _usual_url(found: Project, route: Route) -> str:
    port = _PORTS.get(route.framework, 8000)
    folder = route.app.rpartition("/")[0].removesuffix("src").rstrip("/")
    for path in (route.app, f"{folder}/package.json".lstrip("/")):
        with suppress(KeyError, Unreadable, ValueError):
            (stated,) = {int(each) for each in _PORT.findall(found.sources.read(path))}
            port = stated if stated < 65536 else port
    return f"http://127.0.0.1:{port}"


def detected(folder: Path, file: Path | None = None, spec: Path | None = None) -> Backend:
    """With no `sparda.json`. Of several backends it takes `file`, or else the largest below this folder."""
    found = project.around(folder, spec)
    apps: dict[str, list[Route]] = {}
    routes, unread = _compiled(found)
    for route in routes:
        apps.setdefault(route.app, []).append(route)
    if not apps:
        why = "".join(f"\n{each.file}: {each.why}" for each in unread[:10])
        raise UnusableInput(f"{project.NO_ROUTES}. Any other app needs --openapi FILE{why}")
    named = [each for each in apps if not file or (found.root / each).resolve() == file.resolve()]
    if not named:
        raise UnusableInput(f"{file} creates no backend. These do: {', '.join(apps)}")
    chosen = max(named, key=lambda each: (folder in (found.root / each).parents, len(apps[each])))
    settings = Manifest(url=_usual_url(found, apps[chosen][0]), backend="" if spec else chosen)
    if spec:
        place = spec.resolve()
        settings.spec = place.relative_to(found.root).as_posix() if found.root in place.parents else str(place)
    return Backend(found, settings, apps[chosen], unread)


def around(folder: Path) -> Backend:
    root = manifest.root_around(folder)
    return of(root, manifest.load(root)) if root else detected(folder)


def needed_root(folder: Path) -> Path:
    if not (root := manifest.root_around(folder)):
        raise UnusableInput(f"there is no {manifest.NAME} in or above {folder}: run `sparda init` first")
    return root
