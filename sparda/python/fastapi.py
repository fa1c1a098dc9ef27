"""The routes of FastAPI and Starlette."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sparda import facts
from sparda.facts import BlindSpot, Route, Step
from sparda.logic import TRUE, Formula
from sparda.python import catalog, dynamic, exposure, injection, records, routing, schemas
from sparda.python.routing import VERBS, is_a, path_of
from sparda.resolver import calls, libraries, objects, requests, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NONE, Term, const, logic
from sparda.resolver.trace import Plan

APPS, ROUTERS = ("FastAPI", "Starlette"), ("APIRouter", "Router", "InferringRouter")
_ADDING = ("api_route", "route", "add_api_route", "add_route", "Route", "APIRoute")
_SOCKETS = ("websocket", "websocket_route", "add_api_websocket_route", "add_websocket_route", "WebSocketRoute")
_PARAMETER = re.compile(r"\{(\w+)(?::(\w+))?\}")


class _Level(NamedTuple):
    """What the routers around a route give it."""

    app: str
    prefix: str = ""
    dependencies: tuple[Term, ...] = ()
    middleware: tuple[Term, ...] = ()  # outermost first, each a list of its class, arguments and keywords
    condition: Formula = TRUE
    within: tuple[Term, ...] = ()


def _layer(call: Call, kind: Term | None = None) -> Term:
    return terms.listing([kind or call.get(0), terms.listing(call.arguments[1:]), terms.mapping(call.keywords)])


def _listed(call: Call, name: str) -> tuple[Term, ...]:
    """Items that are there only under a condition stay choices."""
    given = call.get(None, name)
    return given.parts if given.kind == "list" else () if given is NONE else (given,)


class Routes:
    def __init__(self, m: Machine) -> None:
        self._m = m
        self.reached: set[Term] = set()
        self.blind_spots: list[BlindSpot] = []

    def of_app(self, app: Term, at: Step) -> Iterator[Plan]:
        return self._router(app, _Level(at.file), at)

    def _middleware(self, router: Term, made: Call) -> list[Term]:
        layers = [_layer(libraries.made_with(each)) for each in terms.items(made.get(None, "middleware"))]
        for call, target, condition, _ in routing.log(self._m, router):
            if call.name == "add_middleware":
                layers.insert(0, terms.choose(condition, _layer(call), terms.ABSENT))
            elif call.name == "middleware" and target:
                base = objects.attribute(self._m, libraries.library("starlette"), "BaseHTTPMiddleware")
                layers.insert(
                    0, terms.choose(condition, _layer(Call(NONE, [], {"dispatch": target}), base), terms.ABSENT)
                )
        return layers

    def _router(self, router: Term, level: _Level, at: Step) -> Iterator[Plan]:
        if not is_a(router, *APPS, *ROUTERS):
            is_of_a_plug_in = router.kind == "attr" and not libraries.origin(router)
            for each in dynamic.routers_named(self._m, router.parts[1]) if is_of_a_plug_in else ():
                yield from self._router(each, level._replace(condition=TRUE), at) if is_a(each, *ROUTERS) else ()
            if libraries.last_name(router) != "StaticFiles":
                name = libraries.origin(router) or "chosen at run time"
                self.blind_spots.append(
                    BlindSpot(
                        "unread-routes",
                        f"{level.prefix or '/'} ({name})",
                        at.file,
                        at.line,
                        "",
                        "what is mounted here isn't a router of the app's",
                    )
                )
            return
        if router in level.within:
            return
        self.reached.add(router)
        made, log = routing.options(self._m, router), routing.log(self._m, router)
        added = [each.call.get(0) for each in log if each.call.name == "dependencies.append"]
        level = level._replace(
            prefix=level.prefix + path_of(made.get(None, "prefix")),
            dependencies=(*level.dependencies, *_listed(made, "dependencies"), *added),
            middleware=(*level.middleware, *self._middleware(router, made)),
            within=(*level.within, router),
        )
        for each in terms.items(made.get(0 if is_a(router, "Router") else None, "routes")):
            yield from self._entry(libraries.made_with(each), None, level, at)
        for call, target, condition, where in log:
            entries = (
                [libraries.made_with(each) for each in terms.items(call.get(0)) or call.arguments]
                if call.name.startswith("routes.")
                else [call]
            )
            for entry in entries:
                yield from self._entry(
                    entry, target, level._replace(condition=logic.both(level.condition, condition)), where
                )

    def _entry(self, call: Call, target: Term | None, level: _Level, at: Step) -> Iterator[Plan]:
        if call.name == "include_router":
            inner = level._replace(
                prefix=level.prefix + path_of(call.get(None, "prefix")),
                dependencies=level.dependencies + _listed(call, "dependencies"),
            )
            for each in terms.present(call.get(0, "router")):
                yield from self._router(each, inner, at)
        elif call.name in ("mount", "Mount"):
            layers = [_layer(libraries.made_with(each)) for each in terms.items(call.get(None, "middleware"))]
            inner = level._replace(
                prefix=level.prefix + path_of(call.get(0, "path")).rstrip("/"),
                dependencies=(),
                middleware=(*level.middleware, *layers),
            )
            for each in terms.items(call.get(2 if call.name == "Mount" else None, "routes")):
                yield from self._entry(libraries.made_with(each), None, inner, at)
            for each in terms.present(call.get(1, "app")):
                yield from self._router(each, inner, at) if each is not NONE else ()
        elif call.name in (*VERBS, "head", "options", *_ADDING, *_SOCKETS):
            if (handler := target or call.get(1, "endpoint")) is not NONE:
                yield from self._plans(call, handler, level, at)

    def _plans(self, call: Call, handler: Term, level: _Level, at: Step) -> Iterator[Plan]:
        m, path = self._m, level.prefix + path_of(call.get(0, "path"))
        own = [verb.upper() for verb in VERBS if handler.kind == "class" and objects.member(m, handler.parts[0], verb)]
        methods = (
            routing.methods_of(call.get(None, "methods"), own or ["GET"])
            if call.name in _ADDING
            else ["WEBSOCKET" if call.name in _SOCKETS else call.name.upper()]
        )
        is_plain = call.name in ("route", "add_route", "Route")
        dependencies = () if is_plain else level.dependencies + _listed(call, "dependencies")
        options = {
            name: value for name, value in call.keywords.items() if name.startswith(("response_model", "status_code"))
        }
        for method in methods:
            route = Route(
                method,
                path,
                level.app,
                "starlette" if is_plain else "fastapi",
                routing.place(m, handler, at, method.lower() * bool(own)),
            )
            parts = [
                handler,
                terms.listing(dependencies),
                terms.listing(level.middleware),
                terms.mapping(options),
                terms.boolean(level.condition),
            ]
            yield Plan(route, parts, _Request(route, handler, dependencies, level, options).run)


class _Request:
    def __init__(
        self, route: Route, handler: Term, dependencies: tuple[Term, ...], level: _Level, options: dict[str, Term]
    ) -> None:
        self._route, self._handler, self._dependencies, self._level, self._options = (
            route,
            handler,
            dependencies,
            level,
            options,
        )

    def run(self, m: Machine) -> Route:
        route, found = self._route, _PARAMETER.findall(self._route.path)
        parameters = requests.path_parameters([name for name, _ in found])
        routing.registered(m, self._level.condition)
        injector, declared = injection.Injector(parameters), self._declared(m)

        def serve() -> None:
            requests.begin(m, method=const(route.method), parameters=terms.mapping(parameters))
            injector.start()
            for each in self._dependencies:
                injector.listed(m, each)
            if route.framework == "fastapi":
                value = injector.call(m, self._handler)
            elif self._handler.kind == "class":
                value = calls.method(m, m.new(self._handler), route.method.lower(), [requests.request()], {})
            else:
                value = calls.call(m, self._handler, [requests.request()], {})
            exposure.respond(m, value, self._fields(m, declared))

        def wrap(app: Term) -> Term:
            for layer in reversed(self._level.middleware):
                app = terms.spread(layer, lambda each, inner=app: _wrap(m, each, inner))  # type: ignore[misc]
            return app

        routing.through(m, self._level.middleware, wrap, serve)
        inputs = {
            (each["in"], each["name"]): each
            for each in (*routing.path_inputs([pair[::-1] for pair in found]), *injector.inputs)
        }
        returns = schemas.schema(m, declared) or None
        status = terms.plain(self._options.get("status_code"))
        return route._replace(
            inputs=tuple(inputs.values()),
            returns=returns,
            validated=injector.validates,
            status=status if type(status) is int else 200,
        )

    def _declared(self, m: Machine) -> Term:
        return self._options.get("response_model") or injection.returned(m, self._handler)

    def _fields(self, m: Machine, declared: Term) -> tuple[str, ...] | None:
        if not any(records.is_record(m, each) for each in records.classes_in(m, declared)):
            return None
        left_out, kept = (
            {terms.plain(each) for each in terms.items(self._options.get(f"response_model_{key}"))}
            for key in ("exclude", "include")
        )
        return tuple(
            name for name in records.field_names(m, declared) if name not in left_out and (not kept or name in kept)
        )


def _wrap(m: Machine, layer: Term, inner: Term) -> Term:
    if layer is terms.ABSENT:
        return inner
    kind, arguments, keywords = layer.parts
    if kind.kind == "class" and objects.member(m, kind.parts[0], "__call__"):
        return calls.call(m, kind, [inner, *arguments.parts], terms.named(keywords))
    if not catalog.is_known(libraries.package(kind)):
        m.blind(facts.MIDDLEWARE, libraries.package(kind) or "middleware", "what this middleware does isn't modelled")
    return inner
