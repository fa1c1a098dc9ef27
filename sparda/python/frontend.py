"""Compiles the routes and tables of the Python apps among some sources."""

import functools
import pickle
import re
from collections import Counter

from sparda.facts import SAFE_METHODS, Pieces, Route, Table
from sparda.python import mentions, migrations, models
from sparda.python.discovery import Discovery, Planned
from sparda.python.language import Python
from sparda.python.modules import Modules
from sparda.python.settings import stated_for_flask
from sparda.resolver import libraries, objects, terms, trace
from sparda.resolver.jobs import Digests, Job, Jobs, fresh
from sparda.resolver.machine import PLACE, Machine
from sparda.schema import Schema
from sparda.sources import Sources

_DECLARES = re.compile(rb"(Column|column|Field|Key|Table|Mapped|Model|table=True)[(\[)]")


class _Frontend:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._modules = sources, Modules(sources)
        self._python = Python(self._modules)
        self._m = Machine(self._python)
        self._digests = Digests(self._m)
        self._ranks = Counter[tuple[str, ...]]()

    def _digest_of(self, key: tuple[str, str, str]) -> str:
        """Of something that a job read."""
        (kind, path, name), m, modules = key, self._m, self._modules
        if kind == "name":
            module = (
                modules.sketch(m, path[1:-1])
                if path[:1] == "<"
                else modules.exists(path) and modules.module(m, path).parts[0]
            )
            return self._digests.of(objects.defined(m, module, name) if module else None)
        if kind == PLACE:
            return self._sources.digests.get(path, "")
        if kind == "import":
            return str(modules.find(path, name) or modules.is_own(path, name))
        if kind == "inside":
            return str(modules.inside(path, name))
        if kind == "flask":
            return self._digests.of(stated_for_flask(m, name))
        if kind == "classes":
            return self._digests.of(terms.listing(self._python.classes_named(m, name)))
        return " ".join(f"{each} {self._sources.digests[each]}" for each in mentions.files(m, kind, name))

    def _tables(self, path: str) -> list[Table]:
        m, module, schema, found = self._m, self._modules.loaded[path], Schema("model"), []
        schema.file = path
        for name, value in list(module.scope.names.items()):
            if value.kind == "class" and value.parts[0].scope.module is module and models.might_be_table(value):
                objects.global_name(m, module, name)
                if (read := models.read(m, value)) and not models.is_abstract(m, value):
                    found.append(read[1])
            elif value.kind == "object" and libraries.last_name(value) == "Table":
                made, schema.line = (
                    libraries.made_with(objects.global_name(m, module, name) or value),
                    value.parts[1][1],
                )
                for each in made.arguments if (table := libraries.text_of(made.get(0))) else ():
                    models.alchemy_constraint(schema, table or "", each)
        return found + schema.tables()

    def _routes(self, planned: Planned, rank: int) -> list[Route]:
        if planned.settings and planned.settings is not self._python.settings:
            self._m.forget()
            self._python.settings = planned.settings
        self._m.frame.reads.add((PLACE, planned.plan.route.app, ""))
        return [each._replace(rank=rank) for each in trace.routes(self._m, planned.plan)]

    def _route_job(self, planned: Planned) -> Job:
        route = planned.plan.route
        self._ranks[place := (route.app, route.method, re.sub(r"\{\w+|\w+>", "", route.path))] += 1
        parts = self._digests.of(terms.listing(planned.plan.parts))
        key = f"{route[:4]} {route.handler[:2]} {self._ranks[place]} {parts}"
        return Job(key, route.handler.file, functools.partial(self._routes, planned, self._ranks[place] - 1))

    def compile(self, is_draft: bool) -> Pieces:
        m, sources, modules = self._m, self._sources, self._modules
        discovery = Discovery(m, self._python)
        # Routes that write tend to share code, so the two processes, which start at either end, repeat less.
        plans = [(each.plan.route.method in SAFE_METHODS, self._route_job(each)) for each in discovery.plans()]
        routes = [job for _, job in sorted(plans, key=lambda pair: pair[0])]
        self._python.finish_set_up(m)
        declaring = sorted(
            path for path in modules.loaded if path in sources.digests and sources.found(path, _DECLARES)
        )
        tables = [
            Job(f"{path} {sources.digests[path]}", path, functools.partial(self._tables, path)) for path in declaring
        ]
        # A file that nothing was seen to import may still be the app's.
        checks = [
            Job(f"check {path} {sources.digests[path]}", path, functools.partial(modules.check, path), True)
            for path in discovery.product
            if path not in modules.loaded and not sources.found(path, migrations.MARKER)
        ]
        spots = discovery.blind_spots + modules.blind_spots
        results = Jobs(m, sources.cache, "python", self._digest_of, is_draft).run([*routes, *tables, *checks])
        return results[: len(routes)], [*results[len(routes) :], pickle.dumps(spots)]


def compiled(sources: Sources, is_draft: bool) -> Pieces:
    with fresh():
        return _Frontend(sources).compile(is_draft)
