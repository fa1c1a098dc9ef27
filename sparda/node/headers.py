"""The headers in which middleware tells a handler who calls. Other changes of them aren't followed."""

from sparda.node.catalog import GLOBAL, hook, methods
from sparda.resolver import objects, requests, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import ABSENT, NONE, Term, const, plain

PASSED_ON = "headers that are passed on"  # the kind of those of Next.js's `next()`, which it adds to the request's
_NEXT = "next headers"


def current(m: Machine) -> Term:
    return objects.attribute(m, requests.request(), "headers")


def are_some(term: Term) -> bool:
    return terms.named(term).get("**", term) is requests.part("header")


def name_of(key: Term) -> Term:
    return const(text.lower()) if type(text := plain(key)) is str else key


def _as_table(headers: Term) -> Term:
    return headers if headers.kind == "dict" else terms.mapping({"**": headers})


def changed(headers: Term, call: Call) -> Term:
    value = NONE if call.name == "delete" else call.get(1)
    is_followed = call.name == "delete" or (call.name == "set" and value.taint & terms.CALLER)
    return terms.table(terms.entries(_as_table(headers)) | {name_of(call.get(0)): value}) if is_followed else headers


def change_own(m: Machine, call: Call) -> None:
    if (new := terms.spread(old := current(m), lambda each: changed(each, call))) is not old:
        m.set_field(requests.request(), "headers", new)


@hook(GLOBAL, "new:Headers")
def _copy(m: Machine, call: Call) -> Term | None:
    return terms.spread(call.get(0), _as_table) if all(map(are_some, terms.present(call.get(0)))) else None


def _passed_on(m: Machine) -> Term:
    sent = requests.part("header")
    return terms.spread(requests.known(m, _NEXT) or sent, lambda each: sent if each is ABSENT else each)


def pass_on(m: Machine, headers: Term) -> None:
    """Next.js gives the handler only those changes that its middleware hands to `next()`."""
    if all(map(are_some, terms.present(headers))):
        own = terms.spread(headers, lambda each: each if each.kind == "dict" else current(m))
        if own.taint & terms.CALLER or NONE in terms.inside(own):
            requests.begin(m, **{_NEXT: own})


@methods(PASSED_ON)
def _add(m: Machine, call: Call) -> Term:
    if call.name == "set":
        pass_on(m, terms.spread(_passed_on(m), lambda each: changed(_as_table(each), call)))
    return NONE


def leave_middleware(m: Machine) -> None:
    if (passed := m.narrowed(_passed_on(m))) is not current(m):
        m.set_field(requests.request(), "headers", passed)
