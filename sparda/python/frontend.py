"""Finds the Python apps among some sources, sets them up as an import would, and compiles their routes and tables."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from sparda.facts import BlindSpot, Step, Table
from sparda.logic import TooComplex
from sparda.python import catalog, django, fastapi, flask, lower, mentions, migrations, models, routing
from sparda.python.language import Python
from sparda.python.modules import Modules
from sparda.python.settings import stated_for_django, stated_for_flask
from sparda.resolver import calls, conditions, flows, objects, terms, trace
from sparda.resolver.jobs import Digests, Jobs
from sparda.resolver.machine import Frame, Machine
from sparda.resolver.terms import Term
from sparda.resolver.trace import Plan
from sparda.schema import Schema
from sparda.sources import Sources

MAKES_AN_APP = re.compile(rb"(FastAPI|Starlette|Flask|ROOT_URLCONF)(?:\(|\)| *=|: *str)")
_NAMES_SETTINGS = re.compile(rb"DJANGO_SETTINGS_MODULE[\"']\s*(?:,|\]\s*=)\s*[\"']([\w.]+)")
_STARTS = re.compile(r"(^|/)(main|app|wsgi|asgi|run|server|manage|application|autoapp)\.py$")


class Frontend:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._modules = sources, Modules(sources)
        self._python = Python(self._modules)
        self._m = Machine(self._python)
        self._product = [path for path in sources.digests if path.endswith(".py") and sources.is_product(path)]
        self._product.sort(key=lambda path: (path.count("/"), path))
        self._digests = Digests(self._m)
        self._blind_spots: list[BlindSpot] = []

    def _guarded(self, path: str, run: Any) -> Any:
        try:
            return self._m.apart(Frame(self._m.frame.scope), run)
        except (TooComplex, RecursionError) as problem:
            self._modules.unread(path, problem)
            return None

    def _having(self, pattern: re.Pattern[bytes]) -> list[str]:
        return [path for path in self._product if self._sources.found(path, pattern)]

    def _django_settings(self) -> Iterator[Term]:
        """One module for each project: the one that `manage.py` names, or else any that names the URLs."""
        m, modules, seen = self._m, self._modules, set()
        stating = [path for path in self._product if "ROOT_URLCONF" in self._sources.found(path, MAKES_AN_APP)]
        starts = sorted(self._having(_NAMES_SETTINGS) if stating else (), key=lambda path: not path.endswith("wsgi.py"))
        named = [modules.find(path, name) for path in starts for name in self._sources.found(path, _NAMES_SETTINGS)]
        for path in dict.fromkeys([*filter(None, named), *stating]):
            module = modules.module(m, path)
            name = catalog.text_of(objects.defined(m, module.parts[0], "ROOT_URLCONF"))
            if name and (urls := modules.find(path, name)) not in seen:
                seen.add(urls)
                yield module

    def _django_urls(self, settings: Term) -> Term:
        m, self._python.settings = self._m, settings
        for each in terms.items(stated_for_django(m, "INSTALLED_APPS")):
            name = re.sub(r"\.apps\.\w+$", "", catalog.text_of(each) or "")
            if name and (path := self._modules.find(settings.parts[0].path, f"{name}.models")):
                self._modules.module(m, path)
        return self._python.load(m, settings.parts[0], catalog.text_of(stated_for_django(m, "ROOT_URLCONF")) or "")

    def _call_factories(self, path: str) -> None:
        """Those that only a server calls."""
        m, module = self._m, self._modules.loaded[path]
        for value in list(module.scope.names.values()):
            function = routing.innermost(m, value).parts[0] if routing.innermost(m, value).kind == "function" else None
            if function and function.scope.module is module and (path, function.line) not in m.has_run:
                if MAKES_AN_APP.search(self._sources.read(path)[slice(*function.body)].partition(b":")[2]):
                    self._guarded(path, lambda value=value: calls.call(m, value, [], {}))

    def _set_up(self) -> None:
        m, modules = self._m, self._modules
        makers = [path for path in self._product if set(self._sources.found(path, MAKES_AN_APP)) - {"ROOT_URLCONF"}]
        if not makers:
            return
        for path in makers:
            modules.module(m, path)
        # A script that starts the app may add to it, and so may a file that imports it.
        packages = {
            posixpath.basename(folder).removesuffix(".py")
            for path in makers
            for folder in (path, *path.split("/")[:-1])
        }
        imports_it = re.compile(
            rb"\n(?:from|import) (%s)\b" % b"|".join(re.escape(name.encode()) for name in sorted(packages))
        )
        for path in self._product:
            if (
                path not in modules.loaded
                and (_STARTS.search(path) or "/" not in path)
                and self._sources.found(path, imports_it)
            ):
                modules.module(m, path)
        for path in makers:
            self._call_factories(path)

    def _plans(self) -> Iterator[tuple[Term | None, Plan]]:
        m = self._m
        projects = [(settings, self._django_urls(settings)) for settings in list(self._django_settings())]
        self._set_up()
        apps = [(app, at) for app, at in self._python.objects if routing.is_a(app, *fastapi.APPS, *flask.APPS)]
        for settings, urls in projects:
            self._python.settings, adapter = settings, django.Routes(m)
            at = Step("", settings.parts[0].path, 1)
            yield from (
                (settings, plan) for plan in self._guarded(at.file, lambda: list(adapter.of_app(urls, at))) or ()
            )  # noqa: B023
            self._blind_spots += adapter.blind_spots
        asgi, wsgi = fastapi.Routes(m), flask.Routes(m)
        mounted = {
            each
            for log in self._python.log.values()
            for entry in log
            if entry.call.name == "mount"
            for each in entry.call.values
        }
        made: set[Step] = set()
        for app, at in apps:
            # A factory that is called twice makes the same app.
            if app not in mounted and app not in asgi.reached and at not in made:
                made.add(at)
                routes = wsgi if routing.is_a(app, *flask.APPS) else asgi
                yield from ((None, plan) for plan in self._guarded(at.file, lambda: list(routes.of_app(app, at))) or ())  # noqa: B023
        self._blind_spots += asgi.blind_spots + wsgi.blind_spots
        for path in self._having(_DECORATES) if apps else ():
            if path not in self._modules.loaded:
                self._blind_spots.append(
                    BlindSpot(
                        "unread-routes",
                        path,
                        path,
                        1,
                        self._digest_of_file(path),
                        "it declares routes, but no import that was followed leads to it",
                    )
                )

    def _digest_of_file(self, path: str) -> str:
        summary = self._sources.summary(path, lower.parse)
        return summary.digest(summary.body()) if self._modules.readable(path, summary) else ""

    def _digest_of(self, key: tuple[str, str, str]) -> str:
        """Of something that a job read."""
        (kind, path, name), m, modules = key, self._m, self._modules
        if kind == "name":
            module = (
                modules.sketch(m, path[1:-1])
                if path[:1] == "<"
                else modules.module(m, path).parts[0]
                if modules.exists(path)
                else None
            )
            return self._digests.of(module and objects.defined(m, module, name))
        if kind == "import":
            return str(modules.find(path, name) or modules.is_own(path, name))
        if kind == "flask":
            return self._digests.of(stated_for_flask(m, name))
        if kind == "inside":
            return str(modules.inside(path, name))
        if kind in (mentions.METHOD, mentions.RELATION):
            return " ".join(f"{each} {self._sources.digests[each]}" for each in mentions.files(m, kind, name))
        return self._digests.of(terms.listing(self._python.classes_named(m, name)))

    def _declared_tables(self, path: str) -> list[Table]:
        m, schema = self._m, Schema("model")
        schema.file, found = path, []
        for name in list(self._modules.loaded[path].scope.names):
            value = self._modules.loaded[path].scope.names[name]
            if value.kind == "class" and value.parts[0].scope.module.path == path and models.might_be_table(value):
                objects.global_name(m, self._modules.loaded[path], name)
                if (read := models.read(m, value)) and not models.is_abstract(m, value):
                    found.append(read[1])
            elif (
                value.kind == "object"
                and catalog.last_name(value) == "Table"
                and (table := catalog.text_of(catalog.made_with(value).get(0)))
            ):
                schema.line = value.parts[1][1]
                for each in catalog.made_with(
                    objects.global_name(m, self._modules.loaded[path], name) or value
                ).arguments:
                    models.alchemy_constraint(schema, table, each)
        return found + schema.tables()

    def compile(self) -> tuple[list[bytes], list[bytes], list[BlindSpot]]:
        """Pickled lists of routes, pickled lists of tables, and the blind spots of no one route."""
        m, sources, python = self._m, self._sources, self._python
        plans = list(self._plans())
        python.classes_named(m, "")
        python.is_set_up = True
        declaring = [
            path
            for path, module in self._modules.loaded.items()
            if not module.is_sketch and path in sources.digests and sources.found(path, _DECLARES)
        ]
        jobs, ranks, routes = Jobs(m, sources.cache, self._digest_of), Counter[tuple[str, ...]](), []
        for settings, plan in plans:
            if settings and settings is not python.settings:
                m.forget()
                python.settings = settings
            place = (plan.route.app, plan.route.method, re.sub(r"\{\w+|\w+>", "", plan.route.path))
            ranked, ranks[place] = plan._replace(route=plan.route._replace(rank=ranks[place])), ranks[place] + 1
            key = f"{tuple(ranked.route[:5])} {ranked.route.rank} {self._digests.of(terms.listing(plan.parts))}"
            routes.append(
                jobs.run(
                    key,
                    lambda: [
                        each._replace(rank=ranked.route.rank)
                        for each in trace.routes(
                            m, ranked._replace(run=plan.run), sources.digests.get(plan.route.handler.file, "")[:16]
                        )
                    ],
                )
            )  # noqa: B023
        tables = [
            jobs.run(f"{path} {sources.digests[path]}", lambda: self._declared_tables(path))
            for path in sorted(declaring)
        ]  # noqa: B023
        folders: dict[str, list[str]] = {}
        for path in self._having(migrations.MARKER) if plans else ():
            folders.setdefault(posixpath.dirname(path), []).append(path)
        for paths in folders.values():
            key = terms.checksum(repr([(path, sources.digests[path]) for path in paths]))
            tables.append(jobs.run(key, lambda: migrations.tables(m, paths), is_standalone=True))  # noqa: B023
        jobs.finish()
        for path in self._product if plans or not routes else ():
            self._modules.check(path)
        return routes, tables, sorted({*self._blind_spots, *self._modules.blind_spots})


_DECORATES = re.compile(rb"\n[ \t]*@\w[\w.]*\.(route|get|post|put|patch|delete)\(")
_DECLARES = re.compile(rb"(Column|mapped_column|Field|Key|Table|Mapped|Model|table=True)[(\[)]")


def compile_python(sources: Sources) -> tuple[list[bytes], list[bytes], list[BlindSpot]]:
    try:
        return Frontend(sources).compile()
    finally:
        conditions.forget()
        flows.forget()
