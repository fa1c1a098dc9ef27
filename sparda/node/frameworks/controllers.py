"""Finds a NestJS app, and lists the routes of its controllers."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from sparda import facts
from sparda.facts import BlindSpot, Route, Step
from sparda.node import classes, world
from sparda.node.catalog import hook, is_function, option
from sparda.node.frameworks import express, injection, paths
from sparda.node.frameworks.nest import App
from sparda.resolver import calls, libraries, terms
from sparda.resolver.jobs import Digests
from sparda.resolver.machine import Call, Frame, Machine
from sparda.resolver.terms import NONE, UNKNOWN, Term, plain

STARTS = re.compile(rb"(NestFactory)\s*\.create\b")
_VERBS = {each.title(): each for each in (*paths.VERBS, "HEAD", "OPTIONS")} | {"All": facts.ANY, "Sse": "GET"}


class _Listed(NamedTuple):
    cls: Term
    name: str
    route: Route
    own_path: str


@hook("@nestjs/core", "create")
def _created(m: Machine, call: Call) -> Term:
    app = m.new(libraries.library("@nestjs/core.App"), call.arguments)
    world.of(m).made.append((terms.make("nest", app, False), m.step or Step("", "", 0)))
    return app


def _mounted(routes: Term, start: str = "") -> Iterator[tuple[Term, str]]:
    """Each module of `RouterModule.register`, with its prefix. What is no class couldn't be read."""
    for each in injection.listed(terms.mapping({"": routes}), "") if routes.kind == "list" else [routes]:
        path = paths.joined(start, paths.stated(option(each, "path"))[0])
        if (module := option(each, "module", NONE if each.kind == "dict" else each)) is not NONE:
            yield module, path
        if (children := option(each, "children")) is not NONE:
            yield from _mounted(children, path)


def _routing(options: Term) -> list[tuple[Term, str]]:
    found = (each for each in injection.listed(options, "imports") if "RouterModule" in libraries.origin(each))
    return [pair for each in found for pair in _mounted(libraries.made_with(each).get(0, default=UNKNOWN))]


def _prefixes(app: App, path: str, version: Term) -> Iterator[str]:
    latest, none = {each.name: each for each in app.calls}, Call(NONE, [], {})
    prefix, versioning = latest.get("setGlobalPrefix", none), latest.get("enableVersioning", none)
    excluded = (paths.stated(option(each, "path", each))[0] for each in injection.listed(prefix.get(1), "exclude"))
    start = "" if any(paths.covers(paths.joined(each), path) for each in excluded) else paths.stated(prefix.get(0))[0]
    options = versioning.get(0)
    is_in_path = versioning.name and libraries.last_name(option(options, "type")) in ("", "URI")
    chosen = (version if version is not NONE else option(options, "defaultVersion")) if is_in_path else NONE
    for each in terms.items(chosen) or [chosen]:
        yield paths.joined(start, f"v{plain(each)}" * (type(plain(each)) is str))


def _of_controller(m: Machine, app: App, file: str, cls: Term, prefix: str) -> Iterator[_Listed]:
    if not (controller := classes.decorator(m, cls, "Controller")):
        return
    stated = controller.get(0)
    starts = paths.stated(option(stated, "path", stated if stated.kind != "dict" else NONE))
    for name in classes.members_with(m, cls, "@"):
        own = classes.decorators(m, cls, name)
        versions = [one for each in own if each.name == "Version" for one in express.flat(each.arguments)]
        for made in (each for each in own if each.name in _VERBS):
            ends = paths.stated(made.get(0))
            for inner in (paths.template(paths.joined(prefix, start, end)) for start in starts for end in ends):
                for each in _prefixes(app, inner, (*versions, option(stated, "version"))[0]):
                    route = Route(_VERBS[made.name], paths.joined(each, inner), file, "nestjs", cls.parts[0].step)
                    yield _Listed(cls, name, route, inner)


def _app(m: Machine, file: str) -> App | None:
    own = world.of(m)
    for value in [each for each in own.modules.module(m, file).scope.names.values() if is_function(each)]:
        if not any(made.kind == "nest" and at.file == file for made, at in own.made):
            m.derived(("factory", value), functools.partial(calls.call, m, value, [], {}))
    apps = [made.parts[0] for made, at in own.made if made.kind == "nest" and at.file == file]
    # An app may be made once just to read its settings.
    return App(m, sorted(apps, key=lambda each: len(own.log.get(each, ())))[-1]) if apps else None


def _set_up(m: Machine, file: str) -> tuple[App | None, list[_Listed]]:
    def compute() -> tuple[App | None, list[_Listed]]:
        modules = app.modules if (app := _app(m, file)) else []
        prefixes = dict(pair for _, options in modules for pair in _routing(options))
        mounted = dict.fromkeys(
            (each, prefixes.get(module, ""))
            for module, options in modules
            for each in injection.listed(options, "controllers")
        )
        return app, [one for each in mounted if app for one in _of_controller(m, app, file, *each)]

    return m.derived(("nest", file), compute)


def keys(m: Machine, file: str) -> list[tuple[str, str]]:
    """For each route, a text that changes with all that set-up leaves for it, and its file."""
    (app, listed), digests = _set_up(m, file), Digests(m)
    rebound = (terms.mapping({f"{scope.module.path} {name}": value}) for (scope, name), value in m.rebound.items())
    left = [app.shared() if app else NONE, *m.fields, *rebound]
    shared = terms.checksum(digests.of(terms.listing(left)))
    return [
        (f"{route[:3]} {name} {path} {digests.of(cls)} {shared}", route.handler.file)
        for cls, name, route, path in listed
    ]


def routes(m: Machine, file: str, index: int) -> list[Route]:
    """Its key stands for the set-up, which reads nearly every file."""
    app, listed = m.apart(Frame(m.frame.scope), functools.partial(_set_up, m, file))
    return app.routes(*listed[index]) if app else []


def blind_spots(m: Machine, file: str) -> Iterator[BlindSpot]:
    app, why = _set_up(m, file)[0], "some of the modules that it gives a prefix aren't known"
    for cls, options in app.modules if app else ():
        if any(module.kind != "class" for module, _ in _routing(options)):
            at = cls.parts[0].step
            yield BlindSpot("unread-routes", "RouterModule", at.file, at.line, "", why)
