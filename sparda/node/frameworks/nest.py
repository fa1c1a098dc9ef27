"""NestJS: a request's way through middleware, guards and pipes, and the metadata that those read."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from sparda.facts import Route
from sparda.node import builtins, chain, classes, credentials, outside, promises, validation, web, world
from sparda.node.catalog import hook, is_known, methods, option, partial
from sparda.node.frameworks import express, injection, paths
from sparda.node.frameworks.express import Layer
from sparda.node.stores import tables
from sparda.resolver import calls, conditions, libraries, objects, requests, terms
from sparda.resolver.machine import Call, Keywords, Machine
from sparda.resolver.program import Module
from sparda.resolver.terms import ABSENT, NONE, UNKNOWN, YES, Term, const, plain

_PARTS = {
    "Body": "body",
    "Query": "query",
    "Param": "params",
    "Headers": "headers",
    "Session": "session",
    "UploadedFile": "file",
}


@hook("@nestjs/common", "createParamDecorator")
def _parameter(m: Machine, call: Call) -> Term:
    return terms.make("parameter", call.get(0))


@methods("parameter")
def _applied(m: Machine, call: Call) -> Term:
    return libraries.opaque(
        Call(libraries.library("@nestjs/common.Custom"), [call.receiver.parts[0], *call.arguments], {})
    )


@hook("@nestjs/core", "createDecorator")
def _key(m: Machine, call: Call) -> Term:
    return terms.make("key", m.new(UNKNOWN))


@methods("key")
def _set(m: Machine, call: Call) -> Term:
    return libraries.opaque(
        Call(libraries.library("@nestjs/common.SetMetadata"), [call.receiver, call.get(0, default=YES)], {})
    )


@hook("@nestjs/core", "get getAll getAllAndOverride getAllAndMerge")
def _reflected(m: Machine, call: Call) -> Term | None:
    if "Reflector" not in call.origin:
        is_known_token = call.get(0).kind in ("class", "library") or injection.is_of_a_model(call.get(0))
        return injection.instance(m, call.get(0)) if is_known_token else None
    found = [terms.entries(each).get(call.get(0), NONE) for each in terms.items(call.get(1)) or [call.get(1)]]
    if call.name in ("getAll", "getAllAndMerge"):
        return terms.listing(
            found if call.name == "getAll" else express.flat([each for each in found if each is not NONE])
        )
    return next((each for each in found if each is not NONE), NONE)


@methods("context")
def _of_context(m: Machine, call: Call) -> Term:
    known: dict[str, Term] = dict(zip(("getHandler", "getClass"), call.receiver.parts, strict=True))
    known |= {"getRequest": requests.request(), "getResponse": web.RESPONSE, "getType": const("http")}
    return known.get(call.name, call.receiver)


def _passport(m: Machine, names: Term, guard: Term, context: Term) -> Term:
    found, cls = credentials.user_by(m, const("jwt") if names is NONE else names), objects.class_of(guard)
    if cls and objects.member(m, cls.parts[0], "handleRequest"):
        found = calls.method(m, guard, "handleRequest", [NONE, found, UNKNOWN, context], {})
    else:
        m.require(conditions.truth(found), web.denied(m))
    web.user(m, "user", m.narrowed(found))
    return YES


@hook("@nestjs/passport", "canActivate")
def _can_activate(m: Machine, call: Call) -> Term:
    guard = call.receiver
    base = next((each for each in cls.parts[0].foreign), guard) if (cls := objects.class_of(guard)) else guard
    return _passport(m, libraries.made_with(base).get(0), guard, call.get(0))


def _validates(m: Machine, arguments: list[Term], keywords: Keywords) -> Term:
    cls, package = arguments
    made = injection.instance(m, cls)
    options = (*terms.items(m.field(made, classes.PASSED_UP)), NONE)[0]
    return credentials.strategy(m, plain(package), options, objects.attribute(m, made, "validate"))


def _given(decorators: list[Call], name: str) -> list[Term]:
    return [one for each in decorators if each.name == name for one in express.flat(each.arguments)]


def _metadata(decorators: list[Call]) -> Term:
    return terms.table({each.get(0): each.get(1) for each in decorators if each.name == "SetMetadata"})


def _imports(m: Machine, module: Module) -> list[Term]:
    m.frame.reads.add(("name", module.path, ""))
    return [each.parts[0] for each in module.scope.names.values() if each.kind == "member"]


def _transforms(m: Machine, interceptor: Term) -> bool:
    """Whether it may pass the answer through class-transformer, by itself or by a helper."""
    for made in terms.present(injection.instance(m, interceptor)):
        cls, package = objects.class_of(made), libraries.package(made)
        if libraries.last_name(made) == "ClassSerializerInterceptor" or not (cls or is_known(package)):
            return True
        near = [one for each in (cls.parts[0].lineage if cls else ()) for one in _imports(m, each.scope.module)]
        files = [world.of(m).modules.module(m, each.parts[0]) for each in dict.fromkeys(near) if each.kind == "file"]
        if libraries.library("class-transformer") in (*near, *(one for each in files for one in _imports(m, each))):
            return True
    return False


class _Middleware(NamedTuple):
    handlers: list[Term]
    routes: list[Term]
    excluded: list[Term]


def _fits(m: Machine, pattern: Term, cls: Term, method: str, path: str) -> bool:
    verb = libraries.last_name(option(pattern, "method"))
    if pattern.kind == "class" or verb not in ("", "ALL", method):
        return pattern is cls
    return any(
        paths.covers(paths.joined(each), path, pattern.kind != "dict") is not False
        for each in paths.stated(option(pattern, "path", pattern))
    )


class App:
    def __init__(self, m: Machine, app: Term) -> None:
        self._m, own = m, world.of(m)
        self.calls = [each.call for each in own.log.get(app, ())]
        self.modules = list(injection.modules(m, libraries.made_with(app).get(0)))
        providers = [each for _, options in self.modules for each in injection.listed(options, "providers")]
        named = {option(each, "provide"): each for each in providers if each.kind == "dict"}
        own.nest, self._strategies = world.Container(app, named, terms.NO_KEYWORDS), dict[str, Term]()
        self._global = {
            name: [
                each for each in providers if libraries.last_name(option(each, "provide")) == f"APP_{name[:-1].upper()}"
            ]
            + _given(self.calls, f"useGlobal{name}")
            for name in ("Guards", "Pipes", "Interceptors")
        }
        for cls in (each for each in providers if each.kind == "class"):
            for made in (
                each for each in map(libraries.made_with, cls.parts[0].foreign) if each.name == "PassportStrategy"
            ):
                package = libraries.package(made.get(0))
                self._strategies[plain(made.get(1)) or credentials.usual_name(package)] = partial(
                    calls.native(_validates), cls, const(package)
                )
        self._middleware = [each for cls, _ in self.modules for each in self._configured(cls)]
        self._container = own.nest._replace(verify_options=injection.verify_options(m, self.modules))

    def _take_over(self) -> None:
        """A repository's apps may share their guards, and give them other providers."""
        own = world.of(self._m)
        own.nest, own.strategies = self._container, own.strategies | self._strategies

    def _configured(self, module: Term) -> Iterator[_Middleware]:
        m = self._m
        if module.kind == "class" and (configure := objects.member(m, module.parts[0], "configure")):
            consumer = m.new(libraries.library("@nestjs/common.MiddlewareConsumer"))
            calls.call(m, configure, [m.new(module), consumer], {})
            for receiver, log in list(world.of(m).log.items()):
                for entry in (
                    each for each in log if each.call.name == "forRoutes" and consumer in terms.inside(receiver)
                ):
                    known = tables.steps(receiver)
                    yield _Middleware(known.get("apply", []), entry.call.arguments, known.get("exclude", []))

    def _guard(self, guard: Term, context: Term) -> None:
        m, made = self._m, injection.instance(self._m, guard)
        if objects.class_of(made) or libraries.package(made) == "@nestjs/passport":
            m.require(
                conditions.truth(
                    promises.as_test(m, promises.awaited(m, calls.method(m, made, "canActivate", [context], {})))
                ),
                web.denied(m, 403),
            )
        else:
            outside.passes(m, made, "guard")

    def _argument(self, declared: Term, pipes: list[Term], context: Term) -> Term:
        m, (kind, *decorators) = self._m, declared.parts
        for made in classes.calls_in(decorators):
            if made.name in ("Req", "Request", "Res", "Response", "Next"):
                return (
                    requests.request()
                    if made.name.startswith("Req")
                    else chain.NEXT
                    if made.name == "Next"
                    else web.RESPONSE
                )
            if made.name == "Custom":
                return calls.call(m, made.get(0), [made.get(1), context], {})
            if made.name in _PARTS:
                value, name = objects.attribute(m, requests.request(), _PARTS[made.name]), made.get(0)
                value = builtins.item(m, value, name) if type(plain(name)) is str else value
                return self._piped(value, kind, [*pipes, *(each for each in made.arguments if each.kind != "const")])
        return UNKNOWN

    def _piped(self, value: Term, kind: Term, pipes: list[Term]) -> Term:
        m = self._m
        for pipe in (injection.instance(m, each) for each in pipes):
            made = libraries.made_with(pipe)
            if (cls := objects.class_of(pipe)) and objects.member(m, cls.parts[0], "transform"):
                value = calls.method(m, pipe, "transform", [value, terms.mapping({"metatype": kind})], {})
            elif "ValidationPipe" in made.name and (names := validation.fields_of(m, kind)) and value.kind != "dict":
                strips = option(made.get(0), "whitelist") is YES or made.name.startswith("Zod")
                value = validation.validated(m, value, names, strips)
        return value

    def _intercepted(self, interceptors: list[Term], context: Term, handle: Term) -> Term:
        """One of the app's own is run for what it refuses. What it makes of the answer isn't followed."""
        m = self._m
        for made in (injection.instance(m, each) for each in interceptors):
            if objects.class_of(made):
                calls.method(m, made, "intercept", [context, libraries.library("rxjs.handler")], {})
        return calls.call(m, handle, [], {})

    def _request(self, cls: Term, name: str, method: str, path: str, own_path: str) -> None:
        m, outer, own = self._m, classes.decorators(self._m, cls), classes.decorators(self._m, cls, name)
        context = terms.make("context", _metadata(own), _metadata(outer))
        stated = {
            key: [*each, *_given(outer, f"Use{key}"), *_given(own, f"Use{key}")] for key, each in self._global.items()
        }
        web.begin(m, method, path)
        used = [
            Layer(paths.stated(each.get(0))[0] if paths.is_path(each.get(0)) else "", each.arguments[-1])
            for each in self.calls
            if each.name == "use" and each.arguments
        ]
        layers = list(express.applying(m, used, path))
        for each in self._middleware:
            if any(_fits(m, one, cls, method, own_path) for one in each.routes) and not any(
                _fits(m, one, cls, method, own_path) for one in each.excluded
            ):
                layers += (
                    objects.attribute(m, injection.instance(m, one), "use") if one.kind == "class" else one
                    for one in each.handlers
                )
        chain.play(m, layers)

        def handle(m: Machine, *_: object) -> Term:
            given = [self._argument(each, stated["Pipes"], context) for each in classes.stated(m, cls, f"({name}")]
            value = calls.method(m, injection.instance(m, cls), name, given, {})
            if web.RESPONSE not in given or "passthrough" in repr(classes.stated(m, cls, f"({name}")):
                known = (
                    m.derived(("transforms", each), functools.partial(_transforms, m, each))
                    for each in stated["Interceptors"]
                )
                web.answer(m, value, any(known))
            return NONE

        def run() -> None:
            for guard in stated["Guards"]:
                m.over(guard, lambda each: None if each is ABSENT else self._guard(each, context))
            self._intercepted(stated["Interceptors"], context, calls.native(handle))

        chain.contained(m, run)

    def routes(self, cls: Term, name: str, route: Route, own_path: str) -> list[Route]:
        """`own_path` lacks the app's prefixes."""
        m = self._m
        self._take_over()
        at = chain.place(m, objects.member(m, cls.parts[0], name) or NONE, cls.parts[0].step)
        route = route._replace(handler=at._replace(name=f"{cls.parts[0].name}.{name}"))
        return chain.routes(m, route, functools.partial(self._request, cls, name, route.method, route.path, own_path))

    def shared(self) -> Term:
        """All that a request takes from the app, beside its controller."""
        used = (terms.listing([const(each.name), *each.arguments]) for each in self.calls)
        groups = (*self._global.values(), *(part for each in self._middleware for part in each), used)
        self._take_over()
        _, providers, verify_options = self._container
        tables = terms.table(providers), terms.mapping(world.of(self._m).strategies), verify_options
        return terms.listing([*map(terms.listing, groups), *tables])
