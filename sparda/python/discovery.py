"""Finds the Python apps among some sources, and sets them up as starting them would."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

from sparda.facts import BlindSpot, Step
from sparda.logic import TooComplex
from sparda.python import django, fastapi, flask, lower, routing
from sparda.python.language import Python
from sparda.python.settings import stated_for_django
from sparda.resolver import calls, libraries, objects, terms
from sparda.resolver.machine import Frame, Machine
from sparda.resolver.terms import Term
from sparda.resolver.trace import Plan

_MAKES_AN_APP = re.compile(rb"(FastAPI|Starlette|Flask)[()]")
_NAMES_URLS = re.compile(rb"(ROOT_URLCONF)(?: *=|: *str)")
_NAMES_SETTINGS = re.compile(rb"DJANGO_SETTINGS_MODULE[\"']\s*(?:,|\]\s*=)\s*[\"']([\w.]+)")
_DECORATES = re.compile(rb"\n([ \t]*)@\w[\w.]*\.(?:route|api_route|get|post|put|patch|delete)\(")
_STARTS = re.compile(r"(^|/)(main|app|wsgi|asgi|run|server|manage|application|autoapp)\.py$|^[^/]*$")
_DECLARING = (*routing.VERBS, "route", "api_route", "add_api_route", "add_url_rule", "register")


class _Adapter(Protocol):
    reached: set[Term]
    blind_spots: list[BlindSpot]

    def of_app(self, app: Term, at: Step, /) -> Iterator[Plan]: ...


class Planned(NamedTuple):
    plan: Plan
    settings: Term | None  # Django's module


class Discovery:
    def __init__(self, m: Machine, python: Python) -> None:
        self._m, self._python, self._modules = m, python, python.modules
        self._sources = sources = python.modules.sources
        self.product = [path for path in sources.digests if path.endswith(".py") and sources.is_product(path)]
        self.product.sort(key=lambda path: (path.count("/"), path))
        self.blind_spots: list[BlindSpot] = []

    def having(self, pattern: re.Pattern[bytes]) -> list[str]:
        return [path for path in self.product if self._sources.found(path, pattern)]

    def _guarded(self, path: str, run: Callable[[], Any]) -> Any:
        try:
            return self._m.apart(Frame(self._m.frame.scope), run)
        except (TooComplex, RecursionError) as problem:
            self._modules.unread(path, problem)
            return None

    def _django_projects(self) -> Iterator[tuple[Term, Term]]:
        """Each one's settings and URLs. The settings are those that a server would get, or else any that name URLs."""
        m, modules, seen = self._m, self._modules, set()
        stating = self.having(_NAMES_URLS)
        starts = sorted(self.having(_NAMES_SETTINGS) if stating else (), key=lambda path: not path.endswith("wsgi.py"))
        named = [modules.find(path, name) for path in starts for name in self._sources.found(path, _NAMES_SETTINGS)]
        for path in dict.fromkeys([*filter(None, named), *stating]):
            settings = modules.module(m, path)
            name = libraries.text_of(objects.defined(m, settings.parts[0], "ROOT_URLCONF"))
            if name and (urls := modules.find(path, name)) not in seen:
                seen.add(urls)
                self._python.settings = settings
                for each in terms.items(stated_for_django(m, "INSTALLED_APPS")):
                    app = re.sub(r"\.apps\.\w+$", "", libraries.text_of(each) or "")
                    if app and (found := modules.find(path, f"{app}.models")):
                        modules.module(m, found)
                yield settings, self._python.load(m, settings.parts[0], name)

    def _call_factories(self, path: str, makes: re.Pattern[bytes]) -> None:
        """Those that only a server calls."""
        m, module = self._m, self._modules.loaded[path]
        for value in list(module.scope.names.values()):
            function = inner.parts[0] if (inner := routing.innermost(m, value)).kind == "function" else None
            if function and function.scope.module is module and (path, function.line) not in m.has_run:
                if makes.search(ascii(module.summary and module.summary.body(function.body)).encode()):
                    self._guarded(path, lambda value=value: calls.call(m, value, [], {}))  # type: ignore[misc]

    def _start_apps(self) -> None:
        m, modules = self._m, self._modules
        if not (makers := self.having(_MAKES_AN_APP)):
            return
        for path in makers:
            modules.module(m, path)
        # A script that starts the app may add to it.
        names = {posixpath.splitext(part)[0] for path in makers for part in path.split("/")}
        imports_it = re.compile(
            rb"(?m)^(?:from|import) \.*(%s)\b" % "|".join(map(re.escape, sorted(names))).encode(errors="replace")
        )
        for path in self.product:
            if path not in modules.loaded and _STARTS.search(path) and self._sources.found(path, imports_it):
                modules.module(m, path)
        kinds = [
            cls.parts[0].name for cls in m.classes if not libraries.bases(cls).isdisjoint((*fastapi.APPS, *flask.APPS))
        ]
        makes = re.compile(
            "|".join(f"'{name}'\\)" for name in (*fastapi.APPS, *flask.APPS, *kinds)).encode(errors="replace")
        )
        for path in makers:
            self._call_factories(path, makes)
        # The body of a class runs only when it is needed, and here it declares routes.
        for cls in list(m.classes):
            module = cls.parts[0].scope.module
            if not module.is_sketch and any(self._sources.found(module.path, _DECORATES)):
                self._guarded(module.path, lambda cls=cls: objects.members(m, cls.parts[0]))  # type: ignore[misc]

    def _note_unmounted(self, reached: set[Term]) -> None:
        for router, at in self._python.objects:
            log = routing.log(self._m, router)
            if router not in reached and at.file and any(each.call.name in _DECLARING for each in log):
                if routing.is_a(router, *fastapi.ROUTERS, *flask.ROUTERS) or libraries.last_name(router).endswith(
                    "Router"
                ):
                    self.blind_spots.append(
                        BlindSpot(
                            "unmounted",
                            at.file,
                            at.file,
                            at.line,
                            self._digest(at.file),
                            "nothing was seen to mount a router that is made here",
                        )
                    )
        for path in self.having(_DECORATES):
            if path not in self._modules.loaded:
                self.blind_spots.append(
                    BlindSpot(
                        "unmounted",
                        path,
                        path,
                        1,
                        self._digest(path),
                        "it declares routes, but no import that was followed leads to it",
                    )
                )

    def _digest(self, path: str) -> str:
        summary = self._sources.summary(path, lower.parse)
        return summary.digest(summary.body()) if self._modules.readable(path, summary) else ""

    def plans(self) -> list[Planned]:
        m, python = self._m, self._python
        found: list[Planned] = []
        adapters: list[_Adapter] = [asgi := fastapi.Routes(m), wsgi := flask.Routes(m), urls := django.Routes(m)]

        def add(adapter: _Adapter, app: Term, at: Step, settings: Term | None = None) -> None:
            found.extend(
                Planned(plan, settings) for plan in self._guarded(at.file, lambda: list(adapter.of_app(app, at))) or ()
            )

        for settings, patterns in self._django_projects():
            add(urls, patterns, Step("", settings.parts[0].path, 1), settings)
        self._start_apps()
        mounted = {
            each
            for log in python.log.values()
            for entry in log
            if entry.call.name == "mount"
            for each in entry.call.values
        }
        mounted |= {
            each
            for made, _ in python.objects
            if libraries.last_name(made) == "Mount"
            for each in libraries.made_with(made).values
        }
        # A factory that is called twice makes the same app.
        apps = {
            at: app
            for app, at in reversed(python.objects)
            if routing.is_a(app, *fastapi.APPS, *flask.APPS) and app not in mounted
        }
        for at, app in reversed(apps.items()):
            add(wsgi if routing.is_a(app, *flask.APPS) else asgi, app, at)
        self.blind_spots += (spot for adapter in adapters for spot in adapter.blind_spots)
        if found:
            self._note_unmounted({each for adapter in adapters for each in adapter.reached})
        return found
