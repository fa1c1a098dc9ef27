"""One-time tokens that are kept in a cache: the keys under a prefix, if the app files only random ones there."""

import functools

from sparda import facts
from sparda.logic import TooComplex
from sparda.python import catalog, mentions, routing, world
from sparda.python.catalog import hook
from sparda.resolver import caching, calls, conditions, libraries, lookups, notes, objects, terms
from sparda.resolver.machine import CALL, Call, Frame, Machine
from sparda.resolver.program import Module
from sparda.resolver.terms import INPUT, UNKNOWN, Term

CACHES = "flask_caching cachelib django redis aioredis flask_redis aiocache"


def _key(call: Call) -> tuple[str, Term] | None:
    """A key's fixed start, and the rest."""
    key = call.get(0, "key", "name")
    if (
        key.kind != "op"
        or key.parts[0] not in ("text", "+")
        or (call.origin.startswith("django") and "cache" not in call.origin)
    ):
        return None
    start = 1
    while start < len(key.parts) and libraries.text_of(key.parts[start]) is not None:
        start += 1
    prefix = "".join(libraries.text_of(each) or "" for each in key.parts[1:start])
    return (prefix, terms.listing(key.parts[start:])) if prefix else None


def note_key(m: Machine, call: Call) -> None:
    if world.of(m).is_surveying and (key := _key(call)):
        notes.add(m, notes.Note(notes.CACHED, key[1], key[0]))


def _candidates(m: Machine, module: Module) -> list[Term]:
    """The file's functions and methods that may file a key, and those that call them."""
    found, bodies = [], {}
    for name, value in list(module.scope.names.items()):
        if value.kind in ("function", "class") and objects.global_name(m, module, name):
            members = objects.members(m, value.parts[0]) if value.kind == "class" else {}
            found += [
                value,
                *(each.parts[0] if each.kind in ("static", "classmethod") else each for each in members.values()),
            ]
    for outer in found:
        each = routing.layers(m, outer)[-1]
        if each.kind == "function" and (summary := each.parts[0].scope.module.summary):
            bodies[each] = repr(summary.body(each.parts[0].body))
    filing = [each for each, body in bodies.items() if any(f"'{name}'" in body for name in caching.SETS)]
    names = [f"'{each.parts[0].name.rpartition('.')[2]}'" for each in filing]
    return [each for each, body in bodies.items() if each in filing or any(name in body for name in names)]


def _survey(m: Machine, prefix: str, path: str) -> bool:
    """Runs the code that names the prefix, to see which keys it files."""
    state, frames = world.of(m), []
    modules = [
        state.modules.module(m, each).parts[0] for each in sorted({*mentions.files(m, mentions.KEY, prefix), path})
    ]
    functions = [each for module in modules for each in _candidates(m, module)]
    # What these runs work out must not serve a route, in which a hit means more.
    saved = m.summaries, m.unfinished, m.is_deferred
    m.summaries, m.unfinished, m.is_deferred, state.is_surveying = {}, [], False, True
    try:
        for function in functions:
            frames.append(frame := Frame(m.frame.scope))
            m.frame.reads.add(frame)
            m.apart(frame, functools.partial(_run, m, function), is_setting_up=False)
    except (TooComplex, RecursionError):
        return False
    finally:
        (m.summaries, m.unfinished, m.is_deferred), state.is_surveying = saved, False
    # A helper whose key is its parameter is judged by what its callers pass.
    called = {each.function for frame in frames for each in _calls(frame)}
    outermost = [frame for frame, function in zip(frames, functions, strict=True) if function.parts[0] not in called]
    keys = [each.subject for each in notes.within(outermost, notes.CACHED) if each.name == prefix]
    return bool(keys) and all(any(map(catalog.is_random, terms.inside(each))) for each in keys)


def _calls(run: Frame) -> list[Frame]:
    """Those that the function of a run made."""
    own = [each.data for each in run.events if each.kind == CALL]
    return [each.data for frame in own for each in frame.events if each.kind == CALL]


def _run(m: Machine, function: Term) -> None:
    own = function.parts[0]
    arguments = [terms.computed("a parameter") for _, stars, _, _ in own.parameters if not stars]
    if own.owner and own.parameters and own.parameters[0][0] in ("self", "cls"):
        cls = terms.make("class", own.owner)
        arguments[0] = cls if own.parameters[0][0] == "cls" else calls.instantiate(m, cls, [], {})
    calls.call(m, function, arguments, {})


def _is_token(m: Machine, call: Call) -> bool:
    module = m.frame.scope.module
    if m.is_setting_up or world.of(m).is_surveying or module.is_sketch or not (key := _key(call)):
        return False
    prefix, rest = key
    # A flow doesn't know which values come from the request.
    if not (rest.taint & INPUT or (m.frame.is_flow and UNKNOWN in terms.inside(rest))):
        return False
    return m.derived(("random keys", prefix, module.path), lambda: _survey(m, prefix, module.path))


@hook(CACHES, "get aget getdel")
def _get(m: Machine, call: Call) -> Term | None:
    """A hit alone is no credential, since anyone can get a captcha's key. The row that its value names is one."""
    if not _is_token(m, call):
        return None
    m.frame.may_protect = True
    found = conditions.atom("the one-time token is in the cache", facts.CHECK)
    return terms.choose(found, lookups.redeemed(), call.get(1, "default"))


@hook(CACHES, "delete")
def _spend(m: Machine, call: Call) -> Term | None:
    """Only whoever holds a token can delete it, so that is no write to guard."""
    return libraries.opaque(call) if _is_token(m, call) else None
