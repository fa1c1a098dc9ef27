"""The routes of Django and REST framework."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sparda import facts
from sparda.facts import BlindSpot, Route, Step
from sparda.logic import TRUE, Formula
from sparda.python import (
    catalog,
    dynamic,
    intrinsics,
    models,
    routing,
    serializers,  # noqa: F401 (for its hooks)
    web,
)
from sparda.python.catalog import hook
from sparda.python.routing import VERBS, path_of
from sparda.python.settings import stated_for_django
from sparda.resolver import calls, conditions, folding, libraries, objects, requests, statements, terms
from sparda.resolver.machine import MARK, Call, Keywords, Machine
from sparda.resolver.terms import NONE, Term, const, logic, plain
from sparda.resolver.trace import Plan

_PARAMETER = re.compile(r"<(?:(\w+):)?(\w*)>")
_REGEX_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]])*\]|\(\?P<\w+>|\(\??|.", re.S)
_COLLECTION = {"get": "list", "post": "create"}
_MEMBER = {"get": "retrieve", "put": "update", "patch": "partial_update", "delete": "destroy"}


@hook("django", "path re_path url")
def _pattern(m: Machine, call: Call) -> Term:
    at = m.step or Step("", "", 0)
    return terms.make(
        "pattern",
        call.get(0, "route"),
        call.get(1, "view"),
        call.get(2, "kwargs"),
        call.name != "path",
        at.file,
        at.line,
    )


@hook("django", "include")
@hook("rest_framework", "format_suffix_patterns")
def _include(m: Machine, call: Call) -> Term:
    given = call.get(0, "arg")
    if given.kind == "list" and len(given.parts) == 2 and type(plain(given.parts[1])) is str:
        given = given.parts[0]
    return m.language.load(m, m.frame.scope.module, name) if (name := libraries.text_of(given)) else given


@hook("django", "i18n_patterns static staticfiles_urlpatterns")
def _patterns(m: Machine, call: Call) -> Term:
    return terms.listing(call.arguments if call.name == "i18n_patterns" else ())


def _readable(regex: str) -> str:
    """With `<name>` for each group that captures."""
    pieces, depth = [], 0
    for token in _REGEX_TOKEN.findall(regex.removeprefix("^").removesuffix("$").removesuffix("\\Z")):
        if depth:
            depth += token.startswith("(") - (token == ")")
        elif token == "(" or token.startswith("(?P<"):
            pieces.append(f"<{token[4:-1]}>")
            depth = 1
        else:
            pieces.append(token[1] if token[0] == "\\" and not token[1:].isalnum() else token)
    return "".join(pieces)


class _Level(NamedTuple):
    app: str
    prefix: str = "/"
    keywords: Term = terms.NO_KEYWORDS
    condition: Formula = TRUE
    depth: int = 0


_Placed = tuple[Term, _Level, Step]  # a view


class Routes:
    def __init__(self, m: Machine) -> None:
        self._m = m
        self._views: dict[tuple[Term, ...], Term] = {}
        self.reached: set[Term] = set()
        self.blind_spots: list[BlindSpot] = []

    def of_app(self, urls: Term, at: Step) -> Iterator[Plan]:
        """Where a setting adds a prefix that is empty by default, both ways lead to one route."""
        found: dict[tuple[Term, str, Term, Step], _Level] = {}
        for view, level, where in self._patterns(urls, _Level(at.file), at):
            earlier = found.get(key := (view, level.prefix, level.keywords, where), level)
            found[key] = level._replace(condition=logic.either(earlier.condition, level.condition))
        return (plan for key, level in found.items() for plan in self._plans(key[0], level, key[3]))

    def _patterns(self, given: Term, level: _Level, at: Step) -> Iterator[_Placed]:
        m, level = self._m, level._replace(depth=level.depth + 1)
        if given.kind == "module":
            given = objects.defined(m, given.parts[0], "urlpatterns") or terms.UNKNOWN
        if (
            given.kind == "attr"
            and given.parts[1] == "urls"
            and any(
                name.endswith("Router")
                for name in libraries.bases(given.parts[0].parts[0] if given.parts[0].kind == "object" else NONE)
            )
        ):
            yield from self._router(given.parts[0], level)
        elif given.kind in ("list", "choice") and level.depth < routing.MAX_NESTING:
            for part in given.parts if given.kind == "list" else [given]:
                for condition, each in terms.arms(part):
                    inner = level._replace(condition=logic.both(level.condition, condition))
                    yield from self._patterns(each.parts[0] if each.kind in ("splat", "many") else each, inner, at)
        elif given.kind == "pattern":
            rule, view, keywords, is_regex, *where = given.parts
            text = _readable(path_of(rule)) if is_regex else path_of(rule)
            level = level._replace(
                prefix=level.prefix + text,
                keywords=terms.table(terms.entries(level.keywords) | terms.entries(keywords)),
            )
            for each in terms.present(view):
                is_included = (
                    each.kind in ("list", "module")
                    or libraries.last_name(each) == "urls"
                    or (each.kind == "library" and not re.search(r"\.views?\b", each.parts[0]))
                )
                at = Step("urls", *where)
                yield from self._patterns(each, level, at) if is_included else [(each, level, at)]
        elif given is not terms.ABSENT:
            name = f"{level.prefix} ({libraries.origin(given) or 'made at run time'})"
            self.blind_spots.append(
                BlindSpot(
                    "unread-routes",
                    name,
                    at.file,
                    at.line,
                    "",
                    "these patterns come from a library, or are made at run time",
                )
            )

    def _lookup(self, cls: Term) -> str:
        names = (
            objects.member(self._m, cls.parts[0], name)
            for name in ("lookup_url_kwarg", "lookup_field")
            if cls.kind == "class"
        )
        return next(filter(None, map(libraries.text_of, names)), "pk")

    def _nesting(self, router: Term) -> tuple[str, str, int]:
        """What a router's rules start and end with, and how many routers are around it."""
        made = routing.options(self._m, router)
        if not any("Nested" in name for name in libraries.bases(router.parts[0] if router.kind == "object" else NONE)):
            return "", "" if plain(made.get(0, "trailing_slash")) is False else "/", 0
        parent, prefix = made.get(0, "parent_router"), made.get(1, "parent_prefix")
        start, end, depth = self._nesting(parent)
        if (stated := made.get(None, "trailing_slash")) is not NONE:
            end = "" if plain(stated) is False else "/"
        name = path_of(made.get(None, "lookup")) or f"nested_{depth + 1}"
        cls = next(
            (
                each.call.get(1, "viewset")
                for each in routing.log(self._m, parent)
                if each.call.get(0, "prefix") is prefix
            ),
            NONE,
        )
        return start + f"{_readable(path_of(prefix))}/<{name}_{self._lookup(cls)}>/".lstrip("/"), end, depth + 1

    def _router(self, router: Term, level: _Level) -> Iterator[_Placed]:
        m = self._m
        self.reached.add(router)
        nesting, end, _ = self._nesting(router)
        for call, _, condition, at in routing.log(m, router):
            if call.name != "register":
                continue
            cls, start = call.get(1, "viewset"), nesting + _readable(path_of(call.get(0, "prefix")))
            inner = level._replace(condition=logic.both(level.condition, condition))
            if cls.kind != "class" or not objects.member(m, cls.parts[0], "as_view"):
                yield cls, inner._replace(prefix=level.prefix + start + end), at
                continue
            member = f"{start}/<{self._lookup(cls)}>"
            entries: list[tuple[str, dict[str, str], Keywords]] = [(start, _COLLECTION, {}), (member, _MEMBER, {})]
            for name, function in sorted(objects.all_members(m, cls.parts[0].lineage).items()):
                if "action_methods" in (fields := m.fields.get(function, {})):
                    actions = {method.lower(): name for method in routing.methods_of(fields["action_methods"])}
                    actions |= {
                        method: routing.innermost(m, other).parts[0].name
                        for method, other in terms.named(fields["others"]).items()
                    }
                    end_of_rule = _readable(libraries.text_of(fields["url_path"]) or name)
                    rule = f"{member if plain(fields['detail']) else start}/{end_of_rule}"
                    entries.append((rule, actions, terms.named(fields["options"])))
            for rule, actions, options in entries:
                if own := {
                    method: const(name) for method, name in actions.items() if objects.member(m, cls.parts[0], name)
                }:
                    given = {"detail": const(rule.startswith(member)), **options}
                    if (key := (cls, terms.mapping(own), terms.mapping(given))) not in self._views:
                        self._views[key] = calls.method(m, cls, "as_view", [key[1]], given)
                    yield self._views[key], inner._replace(prefix=level.prefix + (rule + end).lstrip("/")), at

    def _plans(self, view: Term, level: _Level, at: Step) -> Iterator[Plan]:
        m, fields = self._m, self._m.fields.get(view, {})
        handlers = {facts.ANY: ""}
        if cls := fields.get("view_class"):
            allowed = routing.methods_of(fields.get("methods") or objects.member(m, cls.parts[0], "http_method_names"))
            actions = {method: plain(name) for method, name in terms.named(fields.get("actions", NONE)).items()}
            found = actions or {verb: verb for verb in VERBS if objects.member(m, cls.parts[0], verb)}
            handlers = {method.upper(): name for method, name in found.items() if method.upper() in allowed} or handlers
        middleware = stated_for_django(m, "MIDDLEWARE") or terms.EMPTY
        for method, name in handlers.items():
            route = Route(method, level.prefix, level.app, "django", routing.place(m, view, at, name))
            parts = [view, level.keywords, middleware, terms.boolean(level.condition)]
            yield Plan(route, parts, lambda m, route=route: _request(m, route, view, level, middleware))  # type: ignore[misc]


def _foreign_parts(m: Machine, view: Term) -> None:
    """A view or a mixin of a library that isn't modelled."""
    cls = m.fields.get(view, {}).get("view_class")
    if (own := objects.class_of(view)) and not objects.member(m, own.parts[0], "__call__"):
        m.blind("library-view", own.parts[0].name, "this view descends from a library's", dynamic.digest_of(own))
    for base in cls.parts[0].foreign if cls else ():
        if not catalog.is_known(libraries.package(base)):
            dynamic.passes(m, base, "base class")
    if (inner := routing.innermost(m, view)).kind in ("call", "library", "attr", "op"):
        digest = "".join(dynamic.digest_of(each) for each in terms.inside(inner) if each.kind == "class")
        m.blind(
            "library-view",
            libraries.origin(inner).removesuffix(".as_view") or "a view",
            "this view is a library's, or descends from one",
            digest,
        )


def _made_by_default(m: Machine, kind: Term, app: Term) -> Term | None:
    """A middleware may decline to be used."""
    path, raised, events = m.path, len(m.frame.raises), len(m.frame.events)
    layer = calls.call(m, kind, [app], {})
    is_used, m.path = folding.by_default(m.path), path
    del m.frame.raises[raised:], m.frame.events[events:]
    return layer if is_used else None


def _request(m: Machine, route: Route, view: Term, level: _Level, middleware: Term) -> Route:
    found = _PARAMETER.findall(route.path)
    given = requests.path_parameters([name or str(index) for index, (_, name) in enumerate(found)])
    keywords = {name: value for name, value in given.items() if not name.isdigit()}
    arguments = terms.listing(() if keywords else given.values())
    routing.registered(m, level.condition)
    databases = terms.named(stated_for_django(m, "DATABASES") or NONE)

    def serve() -> None:
        requests.begin(m, method=conditions.METHOD if route.method == facts.ANY else const(route.method))
        _foreign_parts(m, view)
        if plain(terms.named(databases.get("default", NONE)).get("ATOMIC_REQUESTS")):
            m.emit(MARK, "begin")
        layers = m.field(libraries.library("django.middleware"), "layers") or terms.EMPTY
        passed = [requests.request(), layers, view, arguments, terms.mapping(keywords | terms.named(level.keywords))]
        calls.method(m, libraries.library("django"), "_serve", passed, {})

    routing.through(m, middleware, lambda app: _wrap(m, middleware, app), serve)
    return route._replace(inputs=routing.path_inputs(found))


def _wrap(m: Machine, middleware: Term, app: Term) -> Term:
    requests.begin(m, user=requests.caller(models.model(m, intrinsics.user_model(m))))
    layers = []
    listed = [
        (logic.both(there, chosen), name)
        for there, item in statements.elements(m, middleware)
        for chosen, name in terms.arms(item)
    ]
    for condition, name in reversed(listed):
        kind, is_on = intrinsics.dotted(m, libraries.text_of(name) or ""), folding.by_default(condition)
        if libraries.last_name(kind) == "CsrfViewMiddleware" and is_on:
            web.check_csrf(m, conditions.METHOD)
        if kind.kind == "class" and libraries.package(kind) and is_on:
            m.blind(
                facts.MIDDLEWARE,
                kind.parts[0].name,
                "this middleware descends from one that isn't modelled",
                dynamic.digest_of(kind),
            )
        elif kind.kind == "function" or (kind.kind == "class" and objects.member(m, kind.parts[0], "__call__")):
            if is_on and (layer := _made_by_default(m, kind, app)):
                app = terms.choose(condition if is_on > TRUE else TRUE, layer, app)
                layers.append(layer)
            else:
                m.blind(
                    facts.MIDDLEWARE,
                    kind.parts[0].name,
                    "the default settings leave this middleware out",
                    dynamic.digest_of(kind),
                )
        elif not catalog.is_known(libraries.package(kind)):
            m.blind(
                facts.MIDDLEWARE, libraries.package(kind) or "middleware", "what this middleware does isn't modelled"
            )
    m.set_field(libraries.library("django.middleware"), "layers", terms.listing(reversed(layers)))
    return calls.native(lambda m, given, _: calls.call(m, app, given[:1], {}))
