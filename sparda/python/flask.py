"""The routes of Flask, flask-restx and Flask-RESTful."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sparda import facts
from sparda.facts import BlindSpot, Route, Step
from sparda.logic import TRUE, Formula
from sparda.python import routing, settings, web, world
from sparda.python.catalog import hook
from sparda.python.routing import VERBS, is_a, path_of
from sparda.resolver import calls, conditions, folding, libraries, objects, requests, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NONE, Term, const, logic
from sparda.resolver.trace import Plan

APPS, ROUTERS = ("Flask",), ("Blueprint", "Namespace")
_CSRF_SWITCHES = ("WTF_CSRF_ENABLED", "WTF_CSRF_CHECK_DEFAULT")
_WORD_START = re.compile("(?<=.)(?=[A-Z][a-z])|(?<=[a-z0-9])(?=[A-Z])")
_PARAMETER = re.compile(r"<(?:(\w+)(?:\([^>]*\))?:)?(\w+)>")


class _Level(NamedTuple):
    app: str
    prefix: str = ""
    name: str = ""
    before: tuple[Term, ...] = ()
    decorators: tuple[Term, ...] = ()  # those of an API and its namespace
    csrf: bool = False
    namespace: str = ""
    condition: Formula = TRUE
    within: tuple[Term, ...] = ()


def _joined(prefix: str, rule: str) -> str:
    return f"{prefix.rstrip('/')}/{rule.lstrip('/')}" if prefix and rule else prefix or rule


def _is_restful(api: Term) -> bool:
    return libraries.package(api) == "flask_restful"


class Routes:
    def __init__(self, m: Machine) -> None:
        self._m = m
        self.reached: set[Term] = set()
        self.blind_spots: list[BlindSpot] = []
        self._protectors: list[Term] = []

    def _extensions(self, owner: Term, name: str) -> list[Term]:
        """The extensions of this class that were given an app or a blueprint."""
        m = self._m
        return [
            each
            for each, _ in world.of(m).objects
            if is_a(each, name)
            and owner
            in (
                routing.options(m, each).get(0, "app"),
                *(entry.call.get(0, "app") for entry in routing.log(m, each) if entry.call.name == "init_app"),
            )
        ]

    def _hooks(self, owner: Term, name: str) -> list[Term]:
        found = [each for each in routing.log(self._m, owner) if each.call.name == name]
        return [terms.choose(each.condition, each.target or each.call.get(0), terms.ABSENT) for each in found]

    def _blueprints(self, owner: Term, seen: set[Term]) -> Iterator[Term]:
        for each in routing.log(self._m, owner):
            if each.call.name == "register_blueprint" and (blueprint := each.call.get(0, "blueprint")) not in seen:
                seen.add(blueprint)
                yield from (blueprint, *self._blueprints(blueprint, seen))

    def of_app(self, app: Term, at: Step) -> Iterator[Plan]:
        everywhere = [step for each in self._blueprints(app, set()) for step in self._hooks(each, "before_app_request")]
        self._protectors = self._extensions(app, "CSRFProtect")
        return self._owner(app, _Level(at.file), everywhere)

    def _is_protected(self, given: Term) -> bool:
        """Against CSRF. An exemption names a blueprint, a view beneath any of its decorators, or its dotted name."""
        exempt = {each for protector in self._protectors for each in self._hooks(protector, "exempt")}
        if not exempt:
            return bool(self._protectors)
        layers = routing.layers(self._m, given)
        if layers[-1].kind == "function":
            function = layers[-1].parts[0]
            layers.append(const(f"{libraries.text_of(function.scope.module.scope.names['__name__'])}.{function.name}"))
        return exempt.isdisjoint(layers)

    def _owner(self, owner: Term, level: _Level, more: list[Term]) -> Iterator[Plan]:
        self.reached.add(owner)
        before = (*level.before, *self._hooks(owner, "before_request"), *more)
        level = level._replace(before=before, csrf=self._is_protected(owner), within=(*level.within, owner))
        for call, target, condition, at in routing.log(self._m, owner):
            inner = level._replace(condition=logic.both(level.condition, condition))
            if call.name == "register_blueprint":
                for each in terms.present(call.get(0, "blueprint")):
                    yield from self._blueprint(each, call, inner, at)
            elif (
                call.name in (*VERBS, "route", "add_url_rule")
                and (view := target or call.get(2, "view_func")) is not NONE
            ):
                methods = terms.listing([const(call.name)]) if call.name in VERBS else call.get(None, "methods")
                yield from self._plans(path_of(call.get(0, "rule")), view, methods, call.get(1, "endpoint"), inner, at)
        for api in self._extensions(owner, "Api"):
            prefix = routing.options(self._m, api).get(1 if _is_restful(api) else None, "prefix")
            yield from self._resources(api, level._replace(prefix=_joined(level.prefix, path_of(prefix))))

    def _blueprint(self, blueprint: Term, call: Call, level: _Level, at: Step) -> Iterator[Plan]:
        if not is_a(blueprint, "Blueprint"):
            name = libraries.origin(blueprint) or "a blueprint that is chosen at run time"
            self.blind_spots.append(
                BlindSpot("unread-routes", name, at.file, at.line, "", "this blueprint isn't one of the app's")
            )
        elif blueprint not in level.within:
            made = routing.options(self._m, blueprint)
            prefix = path_of(call.get(None, "url_prefix", default=made.get(None, "url_prefix")))
            name = f"{level.name}.{libraries.text_of(call.get(None, 'name', default=made.get(0, 'name')))}".lstrip(".")
            yield from self._owner(blueprint, level._replace(prefix=_joined(level.prefix, prefix), name=name), [])

    def _resources(self, owner: Term, level: _Level) -> Iterator[Plan]:
        """Of an API or a namespace."""
        m = self._m
        self.reached.add(owner)
        decorators = m.field(owner, "decorators") or routing.options(m, owner).get(3, "decorators")
        level = level._replace(decorators=(*terms.items(decorators), *level.decorators))
        for call, target, _, at in routing.log(m, owner):
            if call.name in ("add_namespace", "namespace"):
                made = call if call.name == "namespace" else routing.options(m, call.get(0, "ns"))
                stated = call.get(1 if call.name == "add_namespace" else None, "path", default=made.get(None, "path"))
                prefix = path_of(stated) if stated is not NONE else f"/{path_of(made.get(0, 'name'))}"
                namespace = libraries.opaque(call) if call.name == "namespace" else call.get(0, "ns")
                if namespace not in level.within:
                    yield from self._resources(
                        namespace,
                        level._replace(
                            prefix=level.prefix.rstrip("/") + prefix.rstrip("/"),
                            namespace=f"{path_of(made.get(0, 'name'))}_",
                            within=(*level.within, namespace),
                        ),
                    )
            elif (
                call.name in ("route", "resource", "add_resource")
                and (resource := target or call.get(0)).kind == "class"
            ):
                name, given = resource.parts[0].name, terms.items(call.get(None, "resource_class_args"))
                if _is_restful(owner):
                    name = name.lower()
                else:
                    name, given = level.namespace + _WORD_START.sub("_", name).lower(), [owner, *given]
                endpoint = call.get(None, "endpoint", default=const(name))
                keywords = terms.named(call.get(None, "resource_class_kwargs"))
                view = calls.method(m, resource, "as_view", [endpoint, *given], keywords)
                for decorator in level.decorators:
                    view = m.language.decorate(m, decorator, view)
                m.set_field(view, "view_class", resource)
                for rule in call.arguments[0 if target else 1 :]:
                    yield from self._plans(path_of(rule), view, call.get(None, "methods"), endpoint, level, at)

    def _plans(self, rule: str, view: Term, methods: Term, endpoint: Term, level: _Level, at: Step) -> Iterator[Plan]:
        m, fields = self._m, self._m.fields.get(view, {})
        cls = fields.get("view_class")
        own = [verb.upper() for verb in VERBS if cls and objects.member(m, cls.parts[0], verb)]
        stated = methods if methods is not NONE else cls and objects.member(m, cls.parts[0], "methods")
        level = level._replace(csrf=level.csrf and self._is_protected(view))
        for method in routing.methods_of(stated, own or ["GET"]):
            handler = routing.place(m, view, at, method.lower() * bool(own))
            name = libraries.text_of(endpoint) or libraries.text_of(fields.get("endpoint")) or handler.name
            route = Route(method, _joined(level.prefix, rule), level.app, "flask", handler)
            named = const(f"{level.name}.{name}".lstrip("."))
            parts = [view, terms.listing(level.before), named, const(level.csrf), terms.boolean(level.condition)]
            yield Plan(route, parts, lambda m, route=route, named=named: _request(m, route, view, named, level))  # type: ignore[misc]


def _check_csrf(m: Machine, method: Term) -> None:
    covered = folding.default_of(settings.stated_for_flask(m, "WTF_CSRF_METHODS") or NONE)
    if covered.kind != "list" or method in covered.parts:
        web.check_csrf(m, method)


@hook("flask_wtf", "exempt")
def _exempt(m: Machine, call: Call) -> Term:
    return call.get(0, "view")


@hook("flask_wtf", "protect")
def _protect(m: Machine, call: Call) -> Term:
    if call.get(0, "apply_exemptions", default=terms.NO) is terms.NO or m.field(_csrf(), "applies") is terms.YES:
        _check_csrf(m, objects.attribute(m, requests.request(), "method"))
    return NONE


@hook("flask_wtf", "validate_csrf")
def _validate_csrf(m: Machine, call: Call) -> Term:
    m.require(conditions.atom(facts.CSRF, facts.CHECK), libraries.library("wtforms.ValidationError"))
    return NONE


def _csrf() -> Term:
    return libraries.library("flask_wtf.csrf")


def _request(m: Machine, route: Route, view: Term, endpoint: Term, level: _Level) -> Route:
    found = _PARAMETER.findall(route.path)
    parameters = terms.mapping(requests.path_parameters([name for _, name in found]))
    method = const(route.method)
    requests.begin(m, method=method, parameters=parameters, endpoint=endpoint, blueprint=const(level.name or None))
    routing.registered(m, level.condition)
    m.set_field(_csrf(), "applies", const(level.csrf))
    if level.csrf and all(
        folding.default_of(settings.stated_for_flask(m, name) or NONE) is not terms.NO for name in _CSRF_SWITCHES
    ):
        _check_csrf(m, method)
    calls.method(m, libraries.library("flask"), "_serve", [terms.listing(level.before), view, parameters], {})
    return route._replace(inputs=routing.path_inputs(found))
