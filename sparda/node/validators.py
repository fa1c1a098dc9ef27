"""express-validator, whose checks are middleware that only note a fault. A later look at the result refuses."""

import functools

from sparda.logic import FALSE, Formula
from sparda.node import builtins, promises
from sparda.node.catalog import giving, hook, is_function
from sparda.resolver import calls, conditions, libraries, objects, requests, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NO, NONE, YES, Term, logic

_FAULTS = terms.lasting(terms.make("op", "the request's faults"))
_PLACES = {"param": "params", "query": "query", "header": "headers", "cookie": "cookies"}


def _faults(m: Machine) -> Formula:
    return conditions.truth(m.field(_FAULTS, "noted") or NO)


def _check(m: Machine, custom: Term, value: Term) -> None:
    """It fails by a throw, or by a result that is false and no promise."""
    path, raised = m.path, len(m.frame.raises)
    result = calls.call(m, custom, [value, terms.mapping({"req": requests.request()})], {})
    thrown = functools.reduce(logic.either, (each.path for each in m.frame.raises[raised:]), FALSE)
    del m.frame.raises[raised:]
    m.path = path
    is_false = FALSE if promises.is_async(m, custom) else logic.negate(conditions.truth(result))
    m.set_field(_FAULTS, "noted", terms.boolean(logic.either(_faults(m), logic.either(thrown, is_false))))


def run_chain(m: Machine, chain: Term) -> None:
    links = list[Call]()
    while chain.kind == "call":
        links.append(libraries.made_with(chain))
        chain = chain.parts[0].parts[0] if chain.parts[0].kind == "attr" else NONE
    for link in (each for each in links if each.name == "custom" and is_function(each.get(0))):
        place = objects.attribute(m, requests.request(), _PLACES.get(links[-1].name, "body"))
        _check(m, link.get(0), builtins.item(m, place, links[-1].get(0)))


@hook("express-validator", "validationResult matchedData")
def _result(m: Machine, call: Call) -> Term | None:
    requests.begin(m, validated=YES)
    if call.name == "matchedData":
        return None
    is_valid = logic.without(conditions.atom("the request is valid"), _faults(m))
    is_empty = giving(terms.boolean(is_valid))
    return terms.mapping({"isEmpty": is_empty, "**": libraries.opaque(call)})
