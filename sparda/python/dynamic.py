"""Calls whose callee isn't known at compile time. Each becomes a blind spot, by name."""

import re

from sparda import facts
from sparda.logic import TRUE
from sparda.python import catalog, lower, mentions, world
from sparda.resolver import calls, conditions, folding, libraries, objects, requests, rows, terms, verifying
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import Term, logic
from sparda.summary import Unreadable

_OF_VALUES = frozenset(name for kind in (str, list, dict, set, bytes) for name in dir(kind)) - {
    "update",
    "add",
    "remove",
}
_MAX_ALTERNATIVES = 8


def _digest(m: Machine, name: str) -> str:
    digests, sources = [], world.of(m).modules.sources
    for path in mentions.files(m, mentions.METHOD, name):
        summary = sources.summary(path, lower.parse)
        try:
            classes = [node for node in summary.definitions() if node[0] == "class"]
            digests += [
                summary.digest(node)
                for cls in classes
                for node in summary.definitions(summary.body(cls[4]))
                if node[1] == name
            ]
        except (Unreadable, RecursionError):
            digests.append(sources.digests[path])
    return terms.checksum("".join(sorted(digests)))


def digest_of(defined: Term) -> str:
    """Of a class or a function."""
    own = defined.parts[0]
    return str(own.scope.module.summary.digest(("class", "", (), (), own.body, 0)))


def routers_named(m: Machine, name: str) -> list[Term]:
    """What the app's classes hold under this name, for a router that is taken from a plug-in."""
    modules, found = world.of(m).modules, []
    pattern = re.compile(rb"\n    (%s)(?::[^=\n]*)? = (?!None\b)[\w.]+\s" % name.encode())
    for path in sorted(modules.files):
        if modules.sources.is_product(path) and modules.sources.found(path, pattern):
            classes = [each for each in modules.module(m, path).parts[0].scope.names.values() if each.kind == "class"]
            found += [held for cls in classes if (held := objects.members(m, cls.parts[0]).get(name))]
    return list(dict.fromkeys(found))


def passes(m: Machine, check: Term, role: str) -> None:
    """A library's decorator, dependency or mixin may be a guard, and may not."""
    name = libraries.origin(check) or repr(check)
    m.blind("unread-guard", name, f"this {role} comes from a library that isn't modelled")
    m.require(
        conditions.atom(f"{check} lets the request through", facts.UNREAD), libraries.library("django.PermissionDenied")
    )


def _alternatives(m: Machine, call: Call) -> Term | None:
    """A plug-in that is handed the request may authenticate it, so each class that could be meant is followed."""
    found = []
    for path in mentions.files(m, mentions.METHOD, call.name):
        module = world.of(m).modules.module(m, path).parts[0]
        own = [
            objects.global_name(m, module, name)
            for name, value in list(module.scope.names.items())
            if value.kind == "class"
        ]
        found += [cls for cls in own if cls and call.name in objects.members(m, cls.parts[0])]
    parents = {each for cls in found for each in cls.parts[0].lineage[1:]}
    found = [cls for cls in found if cls.parts[0] not in parents]
    if not 0 < len(found) <= _MAX_ALTERNATIVES:
        return None
    start, heap, raised, outcomes = m.path, m.heap, len(m.frame.raises), []
    for cls in found:
        m.path, m.heap = TRUE, heap
        first = len(m.frame.events)
        value = calls.method(m, m.new(cls), call.name, call.arguments, call.keywords)
        outcomes.append((logic.both(m.path, conditions.truth(value)), value))
        m.frame.events[first:] = [event._replace(condition=start) for event in m.frame.events[first:]]
    m.path, m.heap = start, heap
    del m.frame.raises[raised:]
    if not any(value.taint & terms.CALLER for _, value in outcomes):
        return None
    # Which one is in use isn't known, so a default install is taken to use one that verifies something.
    outcomes.sort(key=lambda outcome: not outcome[1].taint & terms.CALLER)
    passes = outcomes[0][0]
    for number, (formula, _) in enumerate(outcomes[1:], 2):
        passes = logic.pick(conditions.truth(terms.config(f"{call.name} is implementation {number}")), formula, passes)
    return terms.choose(folding.folded(passes), terms.make("attr", verifying.claims(), "identity"), terms.NONE)


def call(m: Machine, call: Call) -> Term | None:
    package, owner = call.origin.partition(".")[0], call.receiver
    if package:
        if not catalog.is_known(package) and package != "page" and not m.is_setting_up:
            m.blind("library", package, "what this library does isn't modelled")
        return None
    if m.is_setting_up or (
        owner.kind in ("const", "list", "dict", "input", "request", "config") and call.callee.kind == "attr"
    ):
        return None
    if missing := next(
        (each for each in (call.callee, owner) if each.kind == "op" and each.parts[0] == "missing"), None
    ):
        m.blind("missing", str(terms.plain(missing.parts[1])), "no file that could be read defines it")
    elif call.callee.kind != "attr":
        m.blind("dynamic-callee", "a computed function", "what is called is chosen at run time")
    elif call.name not in _OF_VALUES and not _is_data(owner) and mentions.files(m, mentions.METHOD, call.name):
        if any(_is_the_request(m, each) for each in call.values) and (found := _alternatives(m, call)):
            m.blind(
                "dynamic-callee", call.name, "every class that has this method is followed, but not which is chosen"
            )
            return found
        digest = m.derived(("method digest", call.name), lambda: _digest(m, call.name))
        m.blind("dynamic-callee", call.name, "the class of its receiver isn't known", digest)
    return None


def _is_the_request(m: Machine, value: Term) -> bool:
    """Or a stand-in that has its headers."""
    if value.kind != "object" or not (cls := objects.class_of(value)):
        return value.kind == "request"
    return (m.field(value, "headers") or objects.member(m, cls.parts[0], "headers")) is requests.part("header")


def _is_data(owner: Term) -> bool:
    if owner.kind == "attr" and (model := rows.model_of(owner.parts[0])):
        return owner.parts[1] in model.columns
    return owner.kind in ("row", "caller", "object") or bool(
        owner.taint & terms.INPUT and not owner.taint & (terms.ROW | terms.CONFIG)
    )
