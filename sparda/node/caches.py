"""A cache is taken to miss, so that what it stands in for is followed. What gets into it is judged by its key."""

from sparda.resolver import caching, conditions, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NONE, Term

_SOUGHT = "%sought "  # before a key: the path on which the running function looked for it


def is_a_store(package: str) -> bool:
    return "redis" in package or "cache" in package.lower() or package in ("@vercel/kv", "keyv")


def call(m: Machine, call: Call, package: str) -> Term | None:
    key, names = call.get(0), m.frame.scope.names
    if call.name in ("get", "hget") and is_a_store(package):
        if "cache" in f"{m.frame.scope.module.path} {call.origin} {key}".lower():
            names[_SOUGHT + repr(key)] = terms.boolean(m.path)
            return NONE
    elif call.name in caching.SETS and (is_a_store(package) or call.origin == "globalThis.Map.set"):
        sought = names.get(_SOUGHT + repr(key))
        value = call.get(2 if call.name.endswith("setex") else 1)
        caching.file(m, key, value, is_served=bool(sought), since=conditions.truth(sought or NONE))
    return None
