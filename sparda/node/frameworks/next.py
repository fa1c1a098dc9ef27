"""Next.js: route handlers, Pages API routes, server actions, and its middleware."""

import functools
import re
from collections.abc import Callable, Iterator

from sparda import facts
from sparda.facts import Route, Step
from sparda.logic import FALSE, Formula
from sparda.node import chain, headers, validation, web, world
from sparda.node.catalog import hook, is_function, methods, option, partial
from sparda.node.frameworks import inline, paths, publishing
from sparda.node.packages import join
from sparda.resolver import calls, conditions, libraries, requests, terms
from sparda.resolver.machine import Call, Keywords, Machine
from sparda.resolver.terms import NONE, UNKNOWN, Term, logic

HANDLERS = re.compile(r"(?P<root>(?:.*?/)??)(?:src/)?app/(?P<path>(?:(?!_)[^/]+/)*)route\.[cm]?[jt]sx?")
PAGES = re.compile(r"(?P<root>(?:.*?/)??)(?:src/)?pages/(?P<path>api(?:/[^/]+?)*?)(?:/index)?\.[cm]?[jt]sx?")
ACTIONS = re.compile(rb"""(use server)["']""")
ACTION = "ACTION"
_METHOD = re.compile(rb"""(?:===? ?|case )["'](POST|PUT|PATCH|DELETE)["']""")
_MIDDLEWARE = ("middleware", "src/middleware", "proxy", "src/proxy")


def _matches(entry: Term, path: str) -> Formula:
    """A caller can skip an entry that asks for a header, a cookie or a query to be there or missing."""
    answer = paths.covers(paths.stated(option(entry, "source", entry))[0], path)
    fits = conditions.atom("the path fits the middleware's matcher") if answer is None else int(answer)
    asked = [each for key in ("has", "missing") for each in terms.items(option(entry, key))]
    if any(terms.plain(option(each, "type")) != "host" for each in asked):
        return terms.logic.both(fits, conditions.atom("the request has what the middleware's matcher asks for"))
    return fits


def _middleware(m: Machine, root: str, path: str) -> None:
    modules = world.of(m).modules
    m.frame.reads.update(("import", root, f"./{each}") for each in _MIDDLEWARE)
    found = (modules.packages.file(join(root, each)) for each in _MIDDLEWARE)
    if not (file := next((each for each in found if each and not each.rpartition("/")[2].startswith("index")), None)):
        return
    names = modules.names(m, file)
    matcher = option(modules.export(m, file, "config"), "matcher") if "config" in names else NONE
    entries = [each for each in terms.items(matcher) or [matcher] if each is not NONE]
    applies = functools.reduce(terms.logic.either, (_matches(each, path) for each in entries), int(not entries))
    name = next((each for each in ("middleware", "proxy") if each in names), "default")

    def passed(value: Term) -> None:
        if web.is_response(value):
            web.answer(m, value)
            m.path = FALSE
        else:
            headers.leave_middleware(m, value)

    def run() -> None:
        m.over(
            m.narrowed(
                calls.call(
                    m, modules.export(m, file, name), [requests.request(), libraries.library("globalThis.event")], {}
                )
            ),
            passed,
        )

    m.fork(((applies, lambda: chain.contained(m, run)), (logic.negate(applies), lambda: None)))


def _route(
    m: Machine,
    root: str,
    file: str,
    method: str,
    path: str,
    handler: Term,
    kind: str,
    make: Callable[[], Term] | None = None,
) -> list[Route]:
    """`make` gives the handler anew within the request, with what it closes over."""

    def answered() -> None:
        given = [requests.request(), terms.mapping({"params": requests.known(m, "params") or NONE})]
        if kind == ACTION:
            given = [conditions.attribute(requests.part("body"), str(each)) for each in range(4)]
        web.answer(m, calls.call(m, make() if make else handler, given, {}))

    def run() -> None:
        found = web.begin(m, "POST" if kind == ACTION else method, path)
        if kind == "pages":
            requests.begin(m, query=terms.mapping(terms.named(found) | {"**": requests.part("query")}))
        if kind != ACTION:  # which is sent to whichever page shows it
            _middleware(m, root, path)
        chain.play(m, [handler]) if kind == "pages" else chain.contained(m, answered)

    at = chain.place(m, handler, Step(method, file, 1))
    return chain.routes(m, Route(method, path, join(root, "package.json"), "next", at), run)


def _inline(m: Machine, file: str, is_exported: bool) -> Iterator[Route]:
    """Their names are often alike, so each is listed under its file."""
    modules = world.of(m).modules
    if not modules.sources.found(file, inline.DIRECTIVE) or not (module := modules.module(m, file)).summary:
        return
    root = modules.packages.root_of(file.rpartition("/")[0])
    start = paths.of_folders(re.sub(r"^/?(?:src/)?(?:app/)?|\.\w+$", "", file.removeprefix(root)))
    for action in inline.actions(modules.sources.read(file), file):
        if action.makers or not (is_exported and action.name in modules.names(m, file)):
            bare = inline.closure(m, module, action._replace(makers=[]))
            make = functools.partial(inline.closure, m, module, action)
            yield from _route(m, root, file, ACTION, paths.joined(start, action.name), bare, ACTION, make)


def routes(m: Machine, file: str, uses: publishing.Publishing) -> Iterator[Route]:
    modules = world.of(m).modules
    names, is_exported = modules.names(m, file), uses.is_of_actions(file)
    yield from _inline(m, file, is_exported)
    if match := HANDLERS.fullmatch(file):
        for method in (each for each in (*paths.VERBS, "HEAD", "OPTIONS") if each in names):
            yield from _route(
                m,
                match["root"].rstrip("/"),
                file,
                method,
                paths.of_folders(match["path"]),
                modules.export(m, file, method),
                "app",
            )
    elif (match := PAGES.fullmatch(file)) and ("default" in names or modules.whole(m, file).kind != "file"):
        path, handler = paths.of_folders(match["path"]), modules.export(m, file, "default")
        for route in _route(m, match["root"].rstrip("/"), file, facts.ANY, path, handler, "pages"):
            yield route._replace(methods=modules.sources.found(file, _METHOD) * (route.method == facts.ANY))
    elif not match and is_exported:
        root = modules.packages.root_of(file.rpartition("/")[0])
        for name in names:
            handler = modules.export(m, file, name)
            own = chain.place(m, handler, Step(name, file, 1)).name if name == "default" else name
            is_action = handler.kind not in ("const", "dict", "list")
            for route in _route(m, root, file, ACTION, f"/{own}", handler, ACTION) if is_action else ():
                if publishing.is_unguarded(route):
                    m.frame.reads.add((publishing.READ, file, name))
                    route = publishing.unpublished(route) if uses.is_unpublished(file, name) else route
                yield route


def _acts(m: Machine, arguments: list[Term], keywords: Keywords) -> Term:
    """next-safe-action's chain: each middleware calls the rest, and adds to the context."""
    handler, layers, schema, given, context, *more = arguments
    context = terms.table(terms.entries(context) | terms.entries(option((*more, NONE)[0], "ctx")))
    known = {"clientInput": given, "ctx": context, "metadata": UNKNOWN}
    if layers.parts:
        rest = partial(calls.native(_acts), handler, terms.listing(layers.parts[1:]), schema, given, context)
        return calls.call(m, layers.parts[0], [terms.mapping(known | {"next": rest})], {})
    checked = given if schema is NONE else validation.parsed(m, schema, given)
    return calls.call(m, handler, [terms.mapping(known | {"parsedInput": checked})], {})


def _starts(m: Machine, arguments: list[Term], keywords: Keywords) -> Term:
    return _acts(m, [*arguments[:3], requests.part("body"), terms.NO_KEYWORDS], {})


@hook("next-safe-action", "createSafeActionClient")
def _client(m: Machine, call: Call) -> Term:
    return terms.make("actions", terms.EMPTY, NONE)


@methods("actions")
def _of_client(m: Machine, call: Call) -> Term:
    layers, schema = call.receiver.parts
    if call.name in ("action", "stateAction") and is_function(call.get(0)):
        return partial(calls.native(_starts), call.get(0), layers, schema)
    added = terms.listing([*layers.parts, *call.arguments[:1] * (call.name == "use")])
    return terms.make("actions", added, call.get(0) if call.name in ("schema", "inputSchema") else schema)
