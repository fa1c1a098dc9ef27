"""The caches of Django, Flask-Caching, cachelib, aiocache and Redis."""

from sparda import facts
from sparda.logic import FALSE
from sparda.python import cached_tokens
from sparda.python.cached_tokens import CACHES
from sparda.python.catalog import hook
from sparda.resolver import caching, calls, conditions, libraries, requests, terms
from sparda.resolver.machine import EFFECT, Call, Happening, Machine
from sparda.resolver.terms import NONE, Term, logic


@hook(CACHES, " ".join(caching.SETS))
def _set(m: Machine, call: Call) -> Term | None:
    if call.origin.startswith("django") and "cache" not in call.origin:
        return None
    cached_tokens.note_key(m, call)
    key, value = call.get(0, "key", "name"), call.get(2 if call.name.endswith("setex") else 1, "value")
    caching.file(m, key, value)
    if m.is_setting_up or not call.origin.startswith(("redis", "aioredis")) or call.name not in ("set", "add"):
        return None
    is_given = bool(value.taint & terms.INPUT and not value.taint & terms.ROW)
    m.blind("library", call.origin.partition(".")[0], "what this library does isn't modelled")
    m.emit(EFFECT, Happening(facts.DB_WRITE, call.name, facts.UNKNOWN_TABLE, key, commits=True, has_input=is_given))
    return libraries.opaque(call)


@hook("django", "get_or_set aget_or_set")
def _get_or_set(m: Machine, call: Call) -> Term:
    given = call.get(1, "default")
    value = calls.call(m, given, [], {}) if given.kind in ("function", "bound", "partial") else given
    caching.file(m, call.get(0, "key"), value, is_served=True)
    return value


@hook("sparda", "cached")
def _cached(m: Machine, call: Call) -> Term:
    caching.file(m, call.get(0), call.get(1), is_served=True)
    return call.get(1)


@hook("sparda", "cached_page")
def _cached_page(m: Machine, call: Call) -> Term:
    """A hit passes none of the view's own guards."""
    key, is_shared = call.get(0), list[bool]()
    if caching.is_private(key):
        return calls.call(m, call.get(1), [], {})

    def missed() -> Term:
        value = calls.call(m, call.get(1), [], {})
        if not m.field(requests.request(), "is_kept_private") and m.path:
            is_shared.append(True)
            caching.file(m, key, value, is_served=True)
        return value

    def found() -> Term:
        m.path = m.path if is_shared else FALSE
        return terms.computed("a cached page") if is_shared else NONE

    hit = conditions.atom("the page is in the cache")
    return m.fork(((logic.negate(hit), missed), (hit, found)))


def decorated(m: Machine, made: Call, target: Term) -> Term:
    return calls.method(
        m, libraries.library("flask_caching"), f"_{made.name}", [target, *made.arguments], made.keywords
    )
