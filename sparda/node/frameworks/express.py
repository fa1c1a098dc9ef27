"""Express: routers in routers, and middleware in its order."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sparda import facts
from sparda.facts import BlindSpot, Route, Step
from sparda.logic import TRUE, Formula
from sparda.node import chain, web, world
from sparda.node.catalog import hook, methods
from sparda.node.frameworks import paths
from sparda.node.modules import forced
from sparda.node.world import Logged
from sparda.resolver import calls, conditions, libraries, objects, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import ABSENT, Term, logic

MAKES_AN_APP = re.compile(rb"""(express)(?:(?<!\wexpress)|(?<=require\(["']express)["']\))\(\)""")
DECLARES = re.compile(rb"""\b(Router)\(""")
_VERBS = {each.lower(): each for each in (*paths.VERBS, "HEAD", "OPTIONS")} | {"all": facts.ANY}


class Layer(NamedTuple):
    pattern: str
    handler: Term
    is_prefix: bool = True


@hook("express", "express Router new:Router")
def _made(m: Machine, call: Call) -> Term:
    made = terms.make("router", m.new(libraries.library("express")), call.name == "express", "")
    world.of(m).made.append((made, m.step or Step("", "", 0)))
    return made


@methods("router")
def _of_router(m: Machine, call: Call) -> Term:
    identity, _, path = call.receiver.parts
    if call.name == "route":
        return terms.make("router", identity, False, paths.stated(call.get(0))[0] or "/")
    if m.is_setting_up:
        own = call._replace(arguments=[terms.const(path), *call.arguments]) if path else call
        world.of(m).log.setdefault(identity, []).append(Logged(own, m.path, m.step or Step("", "", 0)))
    return (
        call.receiver
        if call.name != "get" or len(call.arguments) > 1 or path
        else terms.config(libraries.text_of(call.get(0)) or "")
    )


def flat(given: list[Term]) -> list[Term]:
    return [one for each in given for one in (flat(list(each.parts)) if each.kind == "list" else [each])]


def _handles_errors(handler: Term) -> bool:
    return (
        handler.kind == "function"
        and len([each for each in handler.parts[0].parameters if each[0] not in ("this", "%more")]) == 4
    )


def applying(m: Machine, layers: list[Layer], path: str) -> Iterator[Term]:
    for layer in layers:
        if (holds := paths.covers(layer.pattern, path, layer.is_prefix)) is None:
            yield terms.choose(conditions.atom(f"the path fits {layer.pattern}"), layer.handler, ABSENT)
        elif holds:
            yield layer.handler


class App:
    def __init__(self, m: Machine, file: str) -> None:
        self._m, self._file = m, file
        self.reached: set[Term] = set()
        self.found: list[Route | BlindSpot] = []

    def _route(self, method: str, path: str, layers: list[Layer], own: list[Term], entry: Logged) -> None:
        m = self._m

        def run() -> None:
            web.begin(m, method, path)
            chain.play(m, [*applying(m, layers, path), *own])

        self.found += chain.routes(
            m, Route(method, path, self._file, "express", chain.place(m, own[-1], entry.at)), run
        )

    def walk(self, router: Term, prefix: str, layers: list[Layer], within: tuple[Term, ...] = ()) -> list[Layer]:
        """Gives the middleware that a request has passed once it leaves this router unanswered."""
        self.reached.add(identity := router.parts[0])
        log = world.of(self._m).log.get(identity, []) if identity not in within else []
        for entry in log:
            call, first = entry.call, entry.call.get(0)
            has_path = bool(call.arguments) and paths.is_path(first)
            handlers = [each for each in flat(call.arguments[has_path:]) if not _handles_errors(each)]
            if call.name not in (*_VERBS, "use") or not handlers:
                continue
            for path in (paths.joined(prefix, each) for each in (paths.stated(first) if has_path else [""])):
                if call.name == "use" or (call.name == "all" and "*" in path):
                    layers = self._use(path, handlers, entry, layers, (*within, identity))
                else:
                    loaders = _loaders(log, path.removeprefix(prefix))
                    self._route(_VERBS[call.name], paths.template(path), layers, [*loaders, *handlers], entry)
                    if call.name == "all":
                        layers = [*layers, *(Layer(path, each, False) for each in handlers)]
        return layers

    def _use(
        self, path: str, handlers: list[Term], entry: Logged, layers: list[Layer], within: tuple[Term, ...]
    ) -> list[Layer]:
        for handler in handlers:
            if routers := [each for each in terms.present(handler) if each.kind == "router"]:
                for each in routers:
                    layers = self.walk(each, path, layers, within)
            else:
                if not libraries.origin(handler) and handler.kind in ("op", "attr", "call", "file", "dict"):
                    why = "what is mounted here is worked out at run time, or isn't in these files"
                    self.found.append(BlindSpot("unread-routes", f"{path} (at run time)", *entry.at[1:], "", why))
                layers = [*layers, Layer(path, terms.choose(_by_settings(entry.condition), handler, ABSENT))]
        return layers


def _by_settings(condition: Formula) -> Formula:
    return condition if all(conditions.atoms[each].kind == facts.CONFIG for each in logic.support(condition)) else TRUE


def _loads(m: Machine, arguments: list[Term], keywords: object) -> Term:
    loader, name, request, *rest = arguments
    value = objects.attribute(m, objects.attribute(m, request, "params"), name.parts[0])
    return calls.call(m, loader, [request, *rest, value, name], {})


def _loaders(log: list[Logged], path: str) -> list[Term]:
    """What `router.param` runs for this path's parameters."""
    own = (
        each.call
        for each in log
        if each.call.name == "param" and f"{{{terms.plain(each.call.get(0))}}}" in paths.template(path)
    )
    return [
        terms.make("partial", calls.native(_loads), terms.listing([each.get(1), each.get(0)]), terms.NO_KEYWORDS)
        for each in own
    ]


def routes(m: Machine, starts: list[str], routers: list[str]) -> list[Route | BlindSpot]:
    """`starts` are the files that make an app, and those that may go on to set it up."""
    own, found, reached = world.of(m), list[Route | BlindSpot](), set[Term]()
    for path in starts:
        own.modules.module(m, path)
    for path in (each for each in starts if own.modules.sources.found(each, MAKES_AN_APP)):
        if not any(at.file == path and made.parts[1] for made, at in own.made):
            _call_factories(m, path)
    mounted = {
        each.parts[0]
        for log in own.log.values()
        for entry in log
        for each in entry.call.arguments
        if each.kind == "router" and entry.call.name == "use"
    }
    for at, app in {
        at: made
        for made, at in reversed(own.made)
        if made.kind == "router" and made.parts[1] and made.parts[0] not in mounted
    }.items():
        (walker := App(m, at.file)).walk(app, "", [])
        found, reached = [*found, *walker.found], reached | walker.reached
    served = {at.file for made, at in own.made if made.parts[0] in reached}
    for path in (each for each in routers if each not in served and found and not own.modules.check(each)):
        summary, why = own.modules.summary(path), "nothing was seen to mount a router that is made here"
        found.append(BlindSpot("unmounted", path, path, 1, summary.digest(summary.body()), why))
    return found


def _call_factories(m: Machine, path: str) -> None:
    """Those that only a server or a test calls."""
    module = world.of(m).modules.module(m, path)
    names = [*module.scope.names.values(), *terms.named(module.scope.names["%exports"]).values()]
    for value in dict.fromkeys(forced(m, each) or each for each in names):
        is_own = value.kind in ("function", "class") and value.parts[0].scope.module is module
        if is_own and (path, value.parts[0].line) not in m.has_run:
            m.derived(("factory", value), lambda value=value: calls.call(m, value, [], {}))  # type: ignore[misc]
