"""express-validator, whose checks are middleware that only note a fault. A later look at the result refuses."""

import functools
import itertools

from sparda.logic import FALSE, TRUE, Formula
from sparda.node import builtins, promises
from sparda.node.catalog import hook, is_function, methods
from sparda.resolver import calls, conditions, libraries, objects, requests, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import ABSENT, NO, YES, Term, logic

_FAULTS = terms.lasting(terms.make("op", "the request's faults"))
_PLACES = {"param": "params", "query": "query", "header": "headers", "cookie": "cookies"}


def _faults(m: Machine) -> Formula:
    return conditions.truth(m.field(_FAULTS, "noted") or NO)


def _fails(m: Machine, custom: Term, value: Term) -> Formula:
    """By a throw, or by a result that is false and no promise."""
    path, raised = m.path, len(m.frame.raises)
    result = calls.call(m, custom, [value, terms.mapping({"req": requests.request()})], {})
    thrown = functools.reduce(logic.either, (each.path for each in m.frame.raises[raised:]), FALSE)
    del m.frame.raises[raised:]
    m.path = path
    return logic.either(thrown, FALSE if promises.is_async(m, custom) else logic.negate(conditions.truth(result)))


def _field(m: Machine, start: Call) -> Term:
    """`check` looks everywhere."""
    is_in_path = start.name == "check" and terms.entry(requests.known(m, "params") or terms.NO_KEYWORDS, start.get(0))
    place = "params" if is_in_path else _PLACES.get(start.name, "body")
    return builtins.item(m, objects.attribute(m, requests.request(), place), start.get(0))


def _asks_for_the_path(chain: Term) -> bool:
    """A parameter of the path is always there."""
    names = {each.name for each in libraries.links(chain)}
    return "param" in names and names <= {"param", "exists", "notEmpty"}


def run_chain(m: Machine, chain: Term) -> None:
    links = list(libraries.links(chain))[::-1]
    if not any(each.name == "custom" for each in links):
        return
    value = _field(m, links[0])
    is_optional = links[0].name != "param" and any(each.name == "optional" for each in links)
    runs = conditions.truth(value) if is_optional else TRUE
    for before, link in itertools.pairwise(links):
        if link.name == "if" and not _asks_for_the_path(link.get(0)):
            runs = logic.both(runs, conditions.atom(f"the request passes {link.get(0)}"))
        elif link.name == "custom" and is_function(link.get(0)):
            fails = _fails(m, link.get(0), value)
            fails = logic.both(runs, logic.negate(fails) if before.name == "not" else fails)
            m.set_field(_FAULTS, "noted", terms.boolean(logic.either(_faults(m), fails)))


@hook("express-validator", "validationResult matchedData")
def _result(m: Machine, call: Call) -> Term | None:
    requests.begin(m, validated=YES)
    is_valid = logic.without(conditions.atom("the request is valid"), _faults(m))
    return terms.make("faults", terms.boolean(is_valid)) if call.name == "validationResult" else None


@methods("faults")
def _of_result(m: Machine, call: Call) -> Term:
    is_valid, fault = conditions.truth(call.receiver.parts[0]), terms.computed("a fault")
    if call.name == "throw":
        m.require(is_valid, m.new(libraries.library("Error")))
    known = {"isEmpty": terms.boolean(is_valid), "array": terms.listing([terms.choose(is_valid, ABSENT, fault)])}
    return known.get(call.name, call.receiver if call.name == "formatWith" else fault)
