"""Medusa: routes by file, its table of middleware, and the authentication that it adds by itself."""

import re
from collections.abc import Iterator

from sparda.facts import Route, Step
from sparda.logic import TRUE
from sparda.node import builtins, chain, validation, web, world
from sparda.node.catalog import hook, is_function, option, partial
from sparda.node.frameworks import express, injection, paths
from sparda.node.packages import join
from sparda.resolver import calls, conditions, objects, requests, terms, verifying
from sparda.resolver.machine import Call, Keywords, Machine
from sparda.resolver.terms import ABSENT, NO, NONE, Term, const, logic, plain

HANDLERS = re.compile(r"(?P<api>(?:.*?/)??(?:src/)?api)/(?P<path>(?:(?!_)[^/]+/)*)route\.[jt]s")
PACKAGES = "@medusajs/framework @medusajs/medusa @medusajs/utils @medusajs/workflows-sdk"
_ACTOR = "the caller's kind"


def _authenticate(m: Machine, arguments: list[Term], keywords: Keywords) -> Term:
    actors, options, *_, go_on = arguments
    claims, names = verifying.claims(), terms.items(actors) or [actors]
    is_allowed = (
        TRUE
        if "*" in map(plain, names)
        else conditions.contains(terms.listing(names), conditions.attribute(claims, "actor_type"))
    )
    is_registered = logic.either(
        conditions.truth(option(options, "allowUnregistered")),
        conditions.truth(conditions.attribute(claims, "actor_id")),
    )
    holds = logic.both(conditions.authenticated(), logic.both(is_allowed, is_registered))
    m.require(logic.either(holds, conditions.truth(option(options, "allowUnauthenticated"))), web.denied(m))
    if len(names) == 1 and plain(names[0], "*") != "*":  # Medusa takes the actor's id from there
        ids = {f"{plain(names[0])}_id": conditions.attribute(claims, "actor_id")}
        metadata = terms.mapping({"**": conditions.attribute(claims, "app_metadata")} | ids)
        claims = terms.mapping({"**": claims, "app_metadata": metadata})
    web.user(m, "auth_context", terms.choose(conditions.authenticated(), claims, NONE))
    return calls.call(m, go_on, [], {})


@hook(PACKAGES, "authenticate")
def _authenticating(m: Machine, call: Call) -> Term:
    return partial(calls.native(_authenticate), call.get(0), call.get(2))


def _validate(m: Machine, arguments: list[Term], keywords: Keywords) -> Term:
    place, schema, *_, go_on = arguments
    schema = calls.call(m, schema, [], {}) if schema.kind == "function" else schema
    value = validation.parsed(m, schema, requests.part(plain(place)))
    for name in ("validatedBody",) if plain(place) == "body" else ("validatedQuery", "filterableFields"):
        web.user(m, name, value if name != "filterableFields" else terms.mapping({"**": value}))
    if plain(place) == "query":
        page = terms.mapping({name: terms.computed(name) for name in ("skip", "take", "order")})
        for name in ("queryConfig", "remoteQueryConfig"):
            web.user(m, name, terms.mapping({"fields": terms.computed("selection"), "pagination": page}))
    return calls.call(m, go_on, [], {})


@hook(PACKAGES, "validateAndTransformBody validateAndTransformQuery")
def _validating(m: Machine, call: Call) -> Term:
    return partial(calls.native(_validate), const("body" if call.name.endswith("Body") else "query"), call.get(0))


def _filter(m: Machine, arguments: list[Term], keywords: Keywords) -> Term:
    way, stated, request, _, go_on = arguments
    filters = objects.attribute(m, request, "filterableFields")
    if plain(way) == "clearFiltersByKey":
        filters = builtins.without(filters, map(plain, terms.items(stated)))
    elif plain(way) == "applyParamsAsFilters":
        given = terms.named(objects.attribute(m, request, "params"))
        own = {plain(key): given[name] for name, key in terms.named(stated).items() if name in given}
        filters = builtins.merged(m, filters, terms.mapping(own))
    for name, value in terms.named(stated).items() if plain(way) == "applyDefaultFilters" else ():
        value = calls.call(m, value, [filters, terms.computed("selection")], {}) if is_function(value) else value
        value = terms.spread(value, lambda each: ABSENT if each is NONE else each)
        filters = builtins.merged(m, filters, terms.mapping({name: value}))
    web.user(m, "filterableFields", filters)
    return calls.call(m, go_on, [], {})


@hook(PACKAGES, "applyDefaultFilters applyParamsAsFilters clearFiltersByKey")
def _filtering(m: Machine, call: Call) -> Term:
    return partial(calls.native(_filter), const(call.name), call.get(0))


def _unless(m: Machine, arguments: list[Term], keywords: Keywords) -> Term:
    pattern, middleware, *given = arguments
    skips = conditions.truth(calls.method(m, pattern, "test", [requests.known(m, "path") or conditions.PATH], {}))
    return m.fork(
        (
            (skips, lambda: calls.call(m, given[-1], [], {})),
            (logic.negate(skips), lambda: calls.call(m, middleware, given, {})),
        )
    )


@hook(PACKAGES, "unlessPath")
def _skipping(m: Machine, call: Call) -> Term:
    return partial(calls.native(_unless), call.get(0), call.get(1))


@hook(PACKAGES, "defineMiddlewares remoteQueryObjectFromString")
def _as_given(m: Machine, call: Call) -> Term:
    return call.get(0)


def _layers(m: Machine, api: str, method: str, path: str) -> Iterator[Term]:
    """An entry with no method is mounted on its path and all below it."""
    modules = world.of(m).modules
    m.frame.reads.add(("import", api, "./middlewares"))
    if not (file := modules.packages.file(join(api, "middlewares"))):
        return
    table = modules.export(m, file, "config" if "config" in modules.names(m, file) else "default")
    for entry in injection.listed(table if table.kind == "dict" else terms.mapping({"routes": table}), "routes"):
        stated = option(entry, "method", option(entry, "methods"))
        verbs = {str(plain(each)).upper() for each in terms.items(stated) or [stated] if each is not NONE}
        if verbs & {method, "ALL", "USE"} or not verbs:
            pattern, is_prefix = paths.stated(option(entry, "matcher"))[0], not verbs - {"USE"}
            own = [express.Layer(pattern, each, is_prefix) for each in injection.listed(entry, "middlewares")]
            yield from express.applying(m, own, path)


def routes(m: Machine, file: str) -> Iterator[Route]:
    modules, match = world.of(m).modules, HANDLERS.fullmatch(file)
    assert match
    names, path = modules.names(m, file), paths.of_folders(match["path"])
    is_exempt = "AUTHENTICATE" in names and modules.export(m, file, "AUTHENTICATE") is NO
    usual = {
        "admin": [const("user"), NONE],
        "store": [const("customer"), terms.mapping({"allowUnauthenticated": terms.YES})],
    }
    given = None if is_exempt else usual.get(path.split("/")[1])
    for method in (each for each in (*paths.VERBS, "HEAD", "OPTIONS") if each in names):
        handler = modules.export(m, file, method)

        def run(method: str = method, handler: Term = handler) -> None:
            web.begin(m, method, path, scope=terms.make("container", match["api"]))
            first = [partial(calls.native(_authenticate), *given)] if given else []
            chain.play(m, [*first, *_layers(m, match["api"], method, path), handler])

        at = chain.place(m, handler, Step(method, file, 1))
        yield from chain.routes(m, Route(method, path, match["api"], "medusa", at), run)
