"""The members and methods of JavaScript's objects, arrays and texts."""

import functools
import re
from collections.abc import Callable, Iterable
from functools import reduce

from sparda.logic import TRUE, Formula
from sparda.node import catalog, headers, promises
from sparda.node.catalog import snake
from sparda.resolver import calls, conditions, expressions, folding, libraries, objects, rows, statements, terms
from sparda.resolver.machine import Call, Machine, narrowed
from sparda.resolver.terms import ABSENT, NONE, NOTHING, UNKNOWN, Term, const, logic, plain

WITHOUT = "without"  # a row or an input, less some fields
_MAX_CASES = 6
_MAX_ITEM = 12  # variables, in the test of whether a list has one item
_REST = terms.lasting(const("**"))
# A value means the same after these.
_TIDYING = frozenset(
    """toString toHexString toLowerCase toUpperCase trim normalize valueOf toISOString getTime toJSON toObject clone
    sort toSorted reverse slice flat values entries digest lean exec unwrap""".split()
)
_OF_TEXT: dict[str, Callable[..., object]] = {
    "startsWith": str.startswith,
    "endsWith": str.endswith,
    "toLowerCase": str.lower,
    "toUpperCase": str.upper,
    "trim": str.strip,
    "includes": str.__contains__,
    "replace": lambda text, old, new: text.replace(old, new, 1),
    "indexOf": str.find,
    "split": str.split,
    "substring": lambda text, start, end=None: text[start:end],
    "slice": lambda text, start, end=None: text[start:end],
}
_WALKS = frozenset("forEach map flatMap filter find findLast findIndex some every reduce".split())
METHODS = frozenset({*_TIDYING, *_OF_TEXT, *_WALKS, "hasOwnProperty", "deleteOne", "updateOne", "getAll"})


def setting(name: Term, default: Term = NONE) -> Term:
    text = libraries.text_of(name)
    return terms.config(text, default, conditions.is_secret_name(text)) if text else terms.computed("setting", name)


@terms.memo
def _unnamed(record: Term) -> Term:
    return terms.table(
        {key: each for key, each in terms.entries(record).items() if key.kind not in ("const", "library")}
    )


def of_object(m: Machine, owner: Term, name: str) -> Term | None:
    found, rest = terms.entry(owner, const(name)) or ABSENT, terms.entry(owner, _REST) or ABSENT
    if found.kind == "function" and found.parts[0].parameters[-1:] and found.parts[0].parameters[-1][0] == "this":
        return catalog.partial(found, this=owner)
    if found is ABSENT and rest is ABSENT and (name in METHODS or name in ("get", "has")):
        return None
    if name in ("get", "has") and headers.are_some(owner):
        return None

    if (unnamed := _unnamed(owner)).parts:  # a key that isn't known may be this one
        found = objects.lookup(unnamed, const(name), found)

    def other(each: Term) -> Term:
        return NONE if each is ABSENT else objects.attribute(m, each, name)

    return terms.spread(m.narrowed(found), lambda each: terms.spread(rest, other) if each is ABSENT else each)


def item(m: Machine, owner: Term, key: Term) -> Term:
    def one(each: Term) -> Term:
        if type(plain(key)) is str:
            return objects.attribute(m, each, plain(key))
        if each.kind == "dict":
            is_data = all(one.kind == "const" for one in each.parts[1::2]) and len(each.parts) > _MAX_CASES
            if is_data and not any(one.kind == "const" or one.taint & terms.CALLER for one in terms.present(key)):
                return terms.computed("item", key)
            return objects.lookup(each, key, NONE)
        if each.kind == "list" and type(plain(key)) is int:
            if plain(key) >= len(each.parts) and not any(part.kind == "splat" for part in terms.items(each)):
                return NONE
            if plain(key) == 0 and any(part.kind in ("splat", "choice") for part in each.parts):
                return terms.among([*statements.elements(m, each), (TRUE, NONE)])
        if each.kind == "library" and each.parts[0].endswith("process.env"):
            return setting(key)
        return objects.item(m, each, key)

    return m.over(owner, one)


def without(whole: Term, names: Iterable[str]) -> Term:
    left = set(names)
    if whole.kind == "dict":
        pairs = {key: value for key, value in terms.entries(whole).items() if plain(key) not in left}
        return terms.table(pairs | {_REST: without(pairs[_REST], left)} if _REST in pairs else pairs)
    if terms.is_settable(whole):
        return terms.settable(
            whole.parts[1], (plain(each) for each in whole.parts[2].parts if plain(each) not in map(snake, left))
        )
    if whole.kind == "choice":
        return terms.spread(whole, lambda each: without(each, left))
    is_open = whole.kind in ("row", "caller", "input", "attr") or (whole.kind == "op" and whole.parts[0] == WITHOUT)
    is_open |= whole.kind == "op" and whole.parts[0] in ("each", "item") and bool(whole.taint & terms.ROW)
    return (
        terms.make("op", WITHOUT, whole, terms.listing(map(const, sorted(map(snake, left)))))
        if is_open and left
        else whole
    )


def _spread(first: Term, second: Term) -> Term:
    if second.kind == "const" or second in (NOTHING, ABSENT):
        return first
    pairs = terms.entries(first)
    more = terms.entries(second) if second.kind == "dict" else {_REST: second}
    for key, value in more.items():
        earlier = pairs.get(key, ABSENT)
        if key is not _REST:
            pairs[key] = terms.spread(value, lambda each, old=earlier: old if each is ABSENT else each)  # type: ignore[misc]
            pairs |= {_REST: without(pairs[_REST], [plain(key)])} if value is NONE and _REST in pairs else {}
            continue
        if value.taint & terms.INPUT and not value.taint & terms.ROW:  # what the request spreads in overrides the rest
            limited = next(filter(terms.is_settable, terms.present(value)), None)
            names = limited and {plain(each) for each in limited.parts[2].parts}
            pairs = {old: each for old, each in pairs.items() if names and snake(str(plain(old))) not in names}
        if stored := next((each for each in terms.present(earlier) if each.kind == "row"), None):
            pairs = pairs if terms.is_new(stored) else {const("id"): conditions.attribute(stored, "id")} | pairs
        pairs[key] = (
            value if earlier is ABSENT or value.taint >= earlier.taint or value.taint & terms.INPUT else earlier
        )
    return terms.table(pairs)


def _if_true(part: Term) -> Term:
    """`...(name && {name})` spreads nothing where it gives `name`."""
    if part.kind != "choice" or not any(each.kind == "dict" for each in terms.present(part)):
        return part
    return terms.among(
        [
            (held, each if each.kind == "dict" or logic.meet(held, conditions.truth(each)) else NONE)
            for held, each in terms.arms(part)
        ]
    )


def merged(m: Machine, *parts: Term) -> Term:
    return reduce(
        lambda first, second: terms.spread(_if_true(second), lambda each: _spread(first, each)),
        parts,
        terms.NO_KEYWORDS,
    )


def keys(m: Machine, owner: Term) -> Term:
    if owner.kind == "dict" and _REST not in terms.entries(owner):
        return terms.listing(terms.choose(conditions.is_there(v), k, ABSENT) for k, v in terms.entries(owner).items())
    return terms.computed("keys", owner)


def listed(m: Machine, owner: Term, name: str) -> Term:
    """The `keys`, the `values` or the `entries` of an object or a `Map`."""
    names = keys(m, owner)
    if name == "entries" and owner.kind in ("input", "attr") and owner.taint & terms.RAW:
        key = statements.element(m, names)[1]
        return terms.listing([terms.make("splat", terms.make("many", terms.listing([key, item(m, owner, key)])))])
    if names.kind != "list" or name == "keys":
        return names
    pairs = terms.entries(owner).items()
    return terms.listing(value if name == "values" else terms.listing([key, value]) for key, value in pairs)


def length(m: Machine, owner: Term) -> Term:
    if owner.kind == "list" and not any(each.kind in ("choice", "splat") for each in owner.parts):
        return const(len(owner.parts) - owner.parts.count(ABSENT))
    if type(plain(owner)) is str:
        return const(len(plain(owner)))
    rows.consume(m, [owner])
    return NOTHING if owner in (NONE, NOTHING) else terms.make("op", "length", owner)


def mutate(m: Machine, owner: Term, call: Call) -> tuple[Term, Term] | None:
    if owner.kind == "list" and call.name in ("push", "add", "unshift"):
        return terms.listing(
            [*call.arguments, *owner.parts] if call.name == "unshift" else [*owner.parts, *call.arguments]
        ), UNKNOWN
    if call.name in ("set", "delete") and headers.are_some(owner):
        return headers.changed(owner, call), UNKNOWN
    if owner.kind == "dict" and call.name == "set" and call.get(0).kind == "const" and "set" not in terms.named(owner):
        return terms.table(terms.entries(owner) | {call.get(0): call.get(1)}), UNKNOWN
    return None


def _sought(is_there: Formula, item: Term, result: Term) -> Term | None:
    """`some(each => each === x)` is `includes(x)`."""
    holds = logic.given(conditions.truth(result), dict(logic.forced(is_there)))
    tests = [conditions.atoms[at] for at in logic.support(holds) if holds == logic.literal(at)]
    operands = tests[0].operands if tests and tests[0].relation == "==" else ()
    return next((each for each in operands if each is not item), None) if item in operands else None


def _walk(m: Machine, call: Call) -> Term:
    owner, name, function = call.receiver, call.name, call.get(0)
    is_many = owner.kind != "list" or any(each.kind == "splat" for each in terms.items(owner))
    total, found = call.get(1, default=UNKNOWN), list[tuple[Formula, Term, Term]]()
    is_keyed = name == "forEach" and owner.kind in ("input", "call") and owner.taint & terms.INPUT  # as a query's pairs
    key = terms.computed("key", owner) if is_keyed else UNKNOWN
    is_unawaited = name not in ("map", "flatMap", "reduce") and promises.is_async(m, function)
    for where, each in statements.elements(m, owner):
        formula = folding.folded(where, _MAX_ITEM, _MAX_ITEM)
        given = [total, each] if name == "reduce" else [each, key, owner]
        run = (
            functools.partial(promises.unawaited, m, function, given)
            if is_unawaited
            else functools.partial(calls.call, m, function, given, {})
        )
        result = m.fork(
            (
                (formula, run),
                (logic.negate(formula), functools.partial(_unchanged, total)),
            )
        )
        total = result if name == "reduce" else total
        found.append((formula, each, result))
    if name in ("forEach", "reduce"):
        return (
            NONE if name == "forEach" else terms.computed("sum", total) if is_many and total.kind != "dict" else total
        )
    if name == "some" and owner.kind == "attr" and len(found) == 1 and (sought := _sought(*found[0])):
        return terms.boolean(conditions.contains(owner, sought))
    if name in ("map", "flatMap"):
        held = [(formula, promises.awaited(m, narrowed(result, formula))) for formula, _, result in found]
    else:
        tests = [(formula, conditions.truth(result), each) for formula, each, result in found]
        held = [
            (logic.both(formula, logic.negate(test) if name == "every" else test), each)
            for formula, test, each in tests
        ]
    if name in ("some", "every", "findIndex"):
        any_ = folding.any_of(folding.folded(formula, _MAX_ITEM, _MAX_ITEM) for formula, _ in held)
        return (
            terms.choose(any_, const(0), const(-1))
            if name == "findIndex"
            else terms.boolean(logic.negate(any_) if name == "every" else any_)
        )
    if name.startswith("find"):
        return terms.among([*held, (TRUE, NONE)])
    return terms.listing(
        terms.choose(formula, terms.make("splat", terms.make("many", each)) if is_many else each, ABSENT)
        for formula, each in held
    )


def _of_text(call: Call) -> Term | None:
    owner, given = call.receiver, [plain(each) for each in call.arguments]
    if call.name == "test" and owner.kind == "op" and owner.parts[0] == "regex" and type(plain(call.get(0))) is str:
        answer = matches(plain(owner.parts[1])[1:].rpartition("/")[0], given[0], is_whole=False)
        return None if answer is None else const(answer)
    if type(plain(owner)) is str and call.name in _OF_TEXT and all(each.kind == "const" for each in call.arguments):
        try:
            found = _OF_TEXT[call.name](plain(owner), *given)
        except (TypeError, ValueError):
            return None
        return terms.listing(map(const, found)) if isinstance(found, list) else const(found)
    return None


@functools.lru_cache(4096)
def _compiled(pattern: str) -> re.Pattern[str] | None:
    if len(pattern) > 1000 or re.search(r"[*+]\)[*+{]|\[\[", pattern) or len(re.findall(r"[*+]", pattern)) > 6:
        return None
    try:
        return re.compile(pattern)
    except (re.error, OverflowError):
        return None


def matches(pattern: str, text: str, is_whole: bool = True) -> bool | None:
    """None for a pattern that Python reads another way, or that may take exponential time."""
    return (found := _compiled(pattern)) and bool(found.fullmatch(text) if is_whole else found.search(text))


def method(m: Machine, call: Call) -> Term | None:
    owner, name, first = call.receiver, call.name, call.get(0)
    if found := _of_text(call):
        return found
    if name in ("get", "has") and headers.are_some(owner):
        return item(m, owner, headers.name_of(first))
    if name in ("set", "delete") and headers.are_some(owner):
        headers.change_own(m, call)
        return NONE
    if name in _WALKS and (catalog.is_function(first) or first.kind == "library") and not call.origin.startswith("zod"):
        return _walk(m, call)
    if name in ("includes", "has", "indexOf") and call.arguments and not (name == "has" and owner.kind == "dict"):
        holds = conditions.contains(owner, first)
        return terms.choose(holds, const(0), const(-1)) if name == "indexOf" else terms.boolean(holds)
    if name == "equals" and call.arguments:
        return terms.boolean(conditions.equal(owner, first))
    if name in ("get", "getAll", "at", "has", "hasOwnProperty") and (
        owner.kind in ("input", "dict", "list") or owner.taint & terms.ROW
    ):
        return owner if owner.kind == "row" and first.kind != "const" else item(m, owner, first)
    if owner.kind == "list" and name == "concat":
        return terms.listing(
            [
                *owner.parts,
                *(
                    one
                    for each in call.arguments
                    for one in (expressions.spilled(each) if each.kind != "const" else [each])
                ),
            ]
        )
    if owner.kind == "list" and name == "join" and all(each.kind == "const" for each in owner.parts):
        return const(str(plain(first, ",")).join(str(plain(each)) for each in owner.parts))
    if name == "entries" and owner.kind != "dict" and not owner.taint & terms.HEADER and owner.kind != "input":
        pairs = ((held, terms.listing([UNKNOWN, each])) for held, each in statements.elements(m, owner))
        return terms.listing(
            terms.choose(held, terms.make("splat", terms.make("many", each)), ABSENT) for held, each in pairs
        )
    if name in ("entries", "values") and owner.kind == "dict":
        return listed(m, owner, name)
    if name == "flat" and owner.kind == "list":
        return terms.listing(one for each in owner.parts for one in (each.parts if each.kind == "list" else [each]))
    if (
        name in _TIDYING
        and (owner.taint or not call.origin)
        and not (name == "slice" and owner.kind not in ("list", "query"))
    ):
        return owner
    return None


def _unchanged(value: Term) -> Term:
    return value
