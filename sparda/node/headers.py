"""The headers in which middleware tells a handler who calls. Other changes of them aren't followed."""

from sparda.node import world
from sparda.node.catalog import GLOBAL, hook, methods
from sparda.resolver import objects, requests, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import ABSENT, NONE, Term, const, plain

ONWARD = "onward"  # the kind of what a middleware of Next.js gives for a request that it lets through


def current(m: Machine) -> Term:
    return objects.attribute(m, requests.request(), "headers")


def are_some(term: Term) -> bool:
    return (terms.entry(term, const("**")) if term.kind == "dict" else term) is requests.part("header")


def name_of(key: Term) -> Term:
    return const(text.lower()) if type(text := plain(key)) is str else key


def _as_table(headers: Term) -> Term:
    return headers if headers.kind == "dict" else terms.mapping({"**": headers})


def changed(headers: Term, call: Call) -> Term:
    pairs, name = terms.entries(_as_table(headers)), name_of(call.get(0))
    value = NONE if call.name == "delete" else call.get(1)
    is_followed = value is NONE or value.taint & terms.CALLER or name in pairs
    return terms.table(pairs | {name: value}) if is_followed else headers


def change_own(m: Machine, call: Call) -> None:
    if (new := terms.spread(old := current(m), lambda each: changed(each, call))) is not old:
        m.set_field(requests.request(), "headers", new)


@hook(GLOBAL, "new:Headers")
def _copy(m: Machine, call: Call) -> Term | None:
    return terms.spread(call.get(0), _as_table) if all(map(are_some, terms.present(call.get(0)))) else None


def onward(m: Machine, headers: Term) -> Term:
    """Next.js gives the handler only those changes that its middleware hands to `next()`, or makes to its result."""

    def one(each: Term) -> Term:
        return requests.part("header") if not are_some(each) else each if each.kind == "dict" else current(m)

    return terms.make(ONWARD, terms.spread(headers, one), m.frame.line, keeps=0)


def _passed_on(m: Machine, result: Term) -> Term:
    given: Term = result.parts[0]
    return terms.spread(m.field(result, "passed on") or given, lambda each: given if each is ABSENT else each)


@world.reader(ONWARD)
def _part(m: Machine, owner: Term, name: str) -> Term | None:
    return terms.make("headers", owner) if name == "headers" else None


@methods(ONWARD)
def _same(m: Machine, call: Call) -> Term:
    return call.receiver


@methods("headers")
def _add(m: Machine, call: Call) -> Term:
    old = _passed_on(m, result := call.receiver.parts[0])
    if call.name == "set" and (new := terms.spread(old, lambda each: changed(each, call))) is not old:
        m.set_field(result, "passed on", new)
    return NONE


def leave_middleware(m: Machine, result: Term) -> None:
    """A library that is given the result, as to add a policy to it, is taken to hand it on."""
    found = next((each for each in terms.inside(result) if each.kind == ONWARD), None)
    passed = _passed_on(m, found) if found else requests.part("header")
    if (passed := terms.spread(m.narrowed(passed), _if_changed)) is not current(m):
        m.set_field(requests.request(), "headers", passed)


def _if_changed(headers: Term) -> Term:
    return headers if len(terms.entries(headers)) > 1 else requests.part("header")
