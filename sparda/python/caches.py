"""The caches of Django, Flask-Caching, cachelib, aiocache and Redis."""

from sparda import facts
from sparda.logic import FALSE
from sparda.python import cached_tokens, routing
from sparda.python.cached_tokens import CACHES
from sparda.python.catalog import hook
from sparda.resolver import caching, calls, conditions, libraries, requests, terms
from sparda.resolver.machine import EFFECT, Call, Happening, Machine
from sparda.resolver.terms import NONE, Term, logic

_DECORATORS = {
    ("flask_caching", "cached"): "flask_cached",
    ("flask_caching", "memoize"): "flask_memoize",
    ("cachetools", "cached"): "cachetools_cached",
    ("aiocache", "cached"): "aiocache_cached",
    **{("functools", name): "by_arguments" for name in ("cache", "lru_cache")},
}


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


@hook(CACHES, "hset set_many aset_many mset")
def _set_several(m: Machine, call: Call) -> None:
    if call.name == "hset":
        caching.file(m, terms.listing([call.get(0, "name"), call.get(1, "key")]), call.get(2, "value"))
    for key, value in terms.entries(call.get(0, "data", "mapping")).items():
        caching.file(m, key, value)


@hook("django", "get_or_set aget_or_set")
def _get_or_set(m: Machine, call: Call) -> Term:
    given = call.get(1, "default")
    value = calls.call(m, given, [], {}) if given.kind in ("function", "bound", "partial") else given
    caching.file(m, call.get(0, "key"), value, is_served=True)
    return value


@hook("sparda", "cached")
def _cached(m: Machine, call: Call) -> Term | None:
    """Of a key, a function, and what calls that. Only a view's hit is followed, since a helper's passes no guard."""
    inner = routing.layers(m, call.get(1), ("__wrapped__", "decorates"))[-1]
    if inner.kind == "function" and inner.parts[0].step[1:] in m.handlers:
        return _cached_page(m, call._replace(arguments=call.arguments[::2]))
    caching.file(m, call.get(0), value := calls.call(m, call.get(2), [], {}), is_served=True)
    return value


@hook("sparda", "cached_page")
def _cached_page(m: Machine, call: Call) -> Term:
    """A hit passes none of the view's own guards."""
    key, is_shared = call.get(0), list[bool]()
    m.set_field(requests.request(), "is_kept_private", terms.NO)  # what is set outside the cache comes too late
    if caching.is_private(key):
        return calls.call(m, call.get(1), [], {})

    def missed() -> Term:
        value = calls.call(m, call.get(1), [], {})
        if m.path and terms.NO in terms.present(m.field(requests.request(), "is_kept_private") or terms.NO):
            is_shared.append(True)
            caching.file(m, key, value, is_served=True)
        return value

    def found() -> Term:
        m.path = m.path if is_shared else FALSE
        return terms.computed("a cached page") if is_shared else NONE

    hit = conditions.atom("the page is in the cache")
    return m.fork(((logic.negate(hit), missed), (hit, found)))


def decorated(m: Machine, decorator: Term, target: Term) -> Term | None:
    made = libraries.made_with(decorator)
    if not (name := _DECORATORS.get((libraries.package(decorator), made.name))) or target.kind != "function":
        return None
    return calls.method(m, libraries.library("caching"), name, [target, *made.arguments], made.keywords)
