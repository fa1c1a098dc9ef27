"""JavaScript's global functions, such as `Object.assign` and `Promise.all`, and their likes in libraries."""

import re

from sparda.logic import Formula
from sparda.node import promises
from sparda.node.builtins import listed, matches, merged, setting, without
from sparda.node.catalog import GLOBAL, hook, option
from sparda.node.promises import awaited
from sparda.resolver import calls, conditions, items, libraries, objects, statements, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NONE, UNKNOWN, Term, plain


@hook(
    GLOBAL,
    "String Number parseInt BigInt structuredClone decodeURIComponent encodeURIComponent freeze resolve stringify",
)
@hook(GLOBAL, "parse from new:Set new:Date")
@hook("mongoose bson", "ObjectId new:ObjectId")
@hook("mongodb", "ObjectId new:ObjectId", is_whole=False)
@hook("util", "promisify")
@hook("react next", "cache unstable_cache")
@hook("express-async-handler", "express-async-handler")
@hook("lodash lodash-es", "cloneDeep uniq compact")
def _same(m: Machine, call: Call) -> Term | None:
    value = call.get(0)
    if call.name == "Set" and value is NONE:
        return terms.listing([terms.make("splat", UNKNOWN)])
    if call.name in ("Number", "parseInt") and value.kind == "attr" and value.taint & terms.RAW:
        return (
            conditions.attribute(terms.make("input", value.parts[0].parts[0], adds=terms.INPUT), value.parts[1])
            if value.parts[0].kind == "input"
            else value
        )
    return value if call.arguments or call.name == "resolve" else None


@hook(GLOBAL, "now")
def _now(m: Machine, call: Call) -> Term | None:
    """`Date.now()` is compared as `new Date()` is."""
    return m.new(libraries.library(f"{GLOBAL}.Date")) if call.origin == f"{GLOBAL}.Date.now" else None


@hook(GLOBAL, "Boolean")
def _boolean(m: Machine, call: Call) -> Term:
    return terms.boolean(conditions.truth(promises.as_test(m, call.get(0))))


@hook("assert", "assert strict ok equal strictEqual notEqual notStrictEqual")
@hook("invariant tiny-invariant http-assert", "invariant tiny-invariant http-assert")
def _asserted(m: Machine, call: Call) -> Term:
    is_pair = call.name.lower().endswith("equal")
    holds = conditions.equal(call.get(0), call.get(1)) if is_pair else conditions.truth(call.get(0))
    if not m.is_setting_up:
        code = call.arguments[1:2] if call.name == "http-assert" else []
        error = m.new(libraries.library("AssertionError"), code)
        m.require(terms.logic.negate(holds) if call.name.startswith("not") else holds, error)
    return NONE


@hook(GLOBAL, "isArray")
def _is_array(m: Machine, call: Call) -> Term:
    def test(each: Term) -> Formula:
        return (
            int(each.kind in ("list", "query"))
            if each.kind in ("list", "query", "const", "dict", "row")
            else conditions.atom(f"{each} is an array")
        )

    return terms.boolean(conditions.over(call.get(0), test))


@hook(GLOBAL, "assign")
def _assign(m: Machine, call: Call) -> Term:
    def one(target: Term) -> Term:
        if target.kind == "dict":
            return merged(m, target, *call.arguments[1:])
        for name, value in terms.named(merged(m, *call.arguments[1:])).items():
            m.set_field(target, "?**", value) if name == "**" else objects.store(m, target, name, value)
        return target

    return m.over(call.get(0), one)


@hook(GLOBAL, "keys values entries")
def _listed(m: Machine, call: Call) -> Term | None:
    return listed(m, call.get(0), call.name) if call.arguments else None


@hook(GLOBAL, "fromEntries")
def _from_entries(m: Machine, call: Call) -> Term | None:
    """What the request chooses the keys of may hold any."""
    given, found = call.get(0), terms.NO_KEYWORDS
    if not given.taint & terms.INPUT:
        return None
    for held, pair in statements.elements(m, given):
        if pair.kind != "list" or len(pair.parts) != 2:
            return given
        key, value = pair.parts
        more = items.with_entry(m, found, key, value, held)
        if any(each.kind != "const" for each in more.parts[::2]):
            return value.parts[1] if value.kind == "op" and value.parts[::2] == ("item", key) else given
        found = terms.choose(held, more, found)
    return found


@hook("lodash lodash-es", "omit pick")
def _picked(m: Machine, call: Call) -> Term | None:
    names = [plain(one) for each in call.arguments[1:] for one in terms.items(each) or [each]]
    if not all(type(each) is str for each in names):
        return None
    if call.name == "omit":
        return without(call.get(0), names)
    return terms.mapping({name: objects.attribute(m, call.get(0), name) for name in names})


@hook("lodash lodash-es", "without difference")
def _less(m: Machine, call: Call) -> Term:
    lists = call.arguments[1:] if call.name == "difference" else [terms.listing(call.arguments[1:])]

    def kept(item: Term) -> Term:
        for each in lists if item is not terms.ABSENT else ():
            item = terms.choose(conditions.contains(each, item), terms.ABSENT, item)
        return item

    def one(whole: Term) -> Term:
        is_known = whole.kind == "list" and not any(each.kind == "splat" for each in terms.items(whole))
        return terms.listing(terms.spread(each, kept) for each in whole.parts) if is_known else libraries.opaque(call)

    return terms.spread(call.get(0), one)


@hook(GLOBAL, "all allSettled race any")
def _all(m: Machine, call: Call) -> Term:
    given = call.get(0)
    if given.kind != "list":
        return given
    found = [awaited(m, each) for each in given.parts]
    if call.name == "allSettled":
        found = [
            terms.mapping({"value": each, "**": terms.computed("settled", each)}) if each.kind != "splat" else each
            for each in found
        ]
    return terms.listing(found) if call.name.startswith("all") else (*found, NONE)[0]


@hook(GLOBAL, "reject")
def _reject(m: Machine, call: Call) -> Term:
    return m.over(call.get(0), m.throw)


@hook(GLOBAL, "new:Promise")
def _promise(m: Machine, call: Call) -> Term:
    held = terms.make("op", "a promise's value")

    def resolve(m: Machine, arguments: list[Term], keywords: object) -> Term:
        m.set_field(held, "value", (*arguments, NONE)[0])
        return NONE

    m.set_field(held, "value", UNKNOWN)
    calls.call(
        m, call.get(0), [m.derived("resolve", lambda: calls.native(resolve)), libraries.library(f"{GLOBAL}.reject")], {}
    )
    return m.field(held, "value") or UNKNOWN


@hook("@nestjs/config config", "get getOrThrow")
def _configured(m: Machine, call: Call) -> Term:
    return setting(call.get(0), call.get(1) if call.get(1).kind == "const" else NONE)


@hook(GLOBAL, "new:Map")
def _map(m: Machine, call: Call) -> Term | None:
    """One that is written out in full, such as the rights of each role."""
    pairs = [each.parts for each in terms.items(call.get(0)) if each.kind == "list" and len(each.parts) == 2]
    is_whole = pairs and len(pairs) == len(call.get(0).parts) and all(key.kind == "const" for key, _ in pairs)
    return terms.table({pair[0]: pair[1] for pair in pairs}) if is_whole else None


@hook(GLOBAL, "call hasOwn")
def _has(m: Machine, call: Call) -> Term | None:
    owner, name = call.get(0), call.get(1)
    if not call.origin.endswith(("hasOwnProperty.call", "hasOwn")) or name.kind != "const":
        return None
    if owner.kind == "request" and plain(name) in ("body", "query", "params", "headers"):
        return terms.YES
    if owner.kind == "dict" and "**" not in terms.named(owner):
        return terms.boolean(conditions.is_there(terms.entries(owner).get(name, terms.ABSENT)))
    return None


@hook("micromatch", "isMatch")
def _globbed(m: Machine, call: Call) -> Term | None:
    """Of a known path, and patterns with no other sign than a star."""
    path, patterns = plain(call.get(0)), [plain(each) for each in terms.items(call.get(1)) or [call.get(1)]]
    if type(path) is not str or not all(type(each) is str and re.fullmatch(r"[\w/*.-]*", each) for each in patterns):
        return None
    stars = {"/**": "(?:/.*)?", "*": "[^/]*", ".": r"\."}
    answers = [matches(re.sub(r"/\*\*|[*.]", lambda sign: stars[sign[0]], each), path) for each in patterns]
    return None if None in answers or len(call.arguments) > 2 else terms.const(any(answers))


@hook("@t3-oss/env-nextjs @t3-oss/env-core", "createEnv")
def _environment(m: Machine, call: Call) -> Term:
    return libraries.library(f"{GLOBAL}.process.env")


@hook("envalid", "cleanEnv")
def _cleaned(m: Machine, call: Call) -> Term:
    defaults = {
        name: option(libraries.made_with(each).get(0), "default") for name, each in terms.named(call.get(1)).items()
    }
    found = {
        name: setting(terms.const(name), each if each.kind == "const" else NONE) for name, each in defaults.items()
    }
    return terms.mapping(found | {"**": call.get(0)})
