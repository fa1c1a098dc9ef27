"""What zod, Joi and class-validator say of one field: its type, and whether they refuse some values of that."""

import re
from collections.abc import Callable, Iterable

from sparda import facts
from sparda.node import classes
from sparda.resolver import libraries, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.shapes import Json
from sparda.resolver.terms import YES, Term, plain

_TYPES = {"string": "string", "number": "number", "int": "number", "integer": "number", "boolean": "boolean"}
_TIDYING = frozenset(
    """any unknown object strictObject looseObject array items keys extend merge pick omit partial shape strict strip
    optional nullable nullish required exist allow empty default catch trim toLowerCase toUpperCase lowercase uppercase
    transform brand readonly describe description label example messages meta openapi error normalize null undefined
    record preprocess pipe""".split()
)
_LIMITING = frozenset(
    """min max length size gt gte lt lte greater less positive negative nonnegative nonpositive nonempty multipleOf
    multiple step regex pattern startsWith endsWith includes email url httpUrl uri uuid guid cuid cuid2 ulid nanoid
    datetime isoDate ip ipv4 ipv6 hostname domain hex base64 alphanum token jwt e164 creditCard unique enum nativeEnum
    literal valid equal invalid refine superRefine check custom external uint32""".split()
)
_HOLDING = ("array", "items", "record", "preprocess", "pipe", "optional", "nullable", "nullish")  # another schema
_MARKS = (facts.FREE, facts.TESTED, facts.CHECKED)  # what isn't known to tidy or to limit may do either
CASES = "%cases"  # stands for a field that several of a union's objects have
_MAX_DEPTH = 3
Shape = Callable[[Term], dict[str, Term] | None]  # gives the fields of an object's schema
_DECORATED = {"IsString": "string", "IsNumber": "number", "IsInt": "number", "IsBoolean": "boolean"}
_NO_LIMIT = re.compile("Is(Optional|Defined|Array|Object)|MaxLength|ArrayMaxSize|Validate(If|Nested)|Allow")
_LISTS = ("enum", "nativeEnum", "literal", "valid", "equal", "IsIn", "IsEnum")


def _listed(call: Call) -> list[str]:
    given = call.get(0)
    listed = given.parts if given.kind == "list" else terms.named(given).values() or call.arguments
    return [plain(each) for each in listed] if all(type(plain(each)) is str for each in listed) else []


def _schema(kind: str, marks: Iterable[str], calls: list[Call]) -> Json:
    """The calls come last first."""
    found: Json = ({"type": kind} if kind else {}) | dict.fromkeys({*marks} - {facts.FREE} or [facts.FREE], True)
    for call in reversed(calls):
        if call.name in (*_LISTS, "extract") and (listed := _listed(call)):
            found["enum"] = listed
        elif call.name == "exclude" and "enum" in found:
            found["enum"] = [each for each in found["enum"] if each not in _listed(call)]
    return dict(sorted(found.items()))


def _mark(name: str, kind: str) -> str:
    if name in ("date", "time", "duration") and kind == "string":
        return facts.CHECKED
    is_a_cap = name == "max" and kind != "number"
    is_free = name in _TIDYING or name in _TYPES or is_a_cap
    return facts.FREE if is_free else facts.CHECKED if name in _LIMITING else facts.TESTED


def _of_cases(cases: Iterable[Term], shape: Shape, depth: int) -> Json:
    """A union is as loose as its loosest case."""
    own = (each for each in cases if libraries.last_name(each) not in ("null", "undefined"))
    found = [_of_chain(each, shape, depth + 1) for each in own]
    loose = next((each for mark in _MARKS[:2] for each in found if mark in each and facts.CHECKED not in each), None)
    listed = [one for each in found for one in each.get("enum", ())] * all("enum" in each for each in found)
    return loose or {facts.CHECKED: True} | ({"enum": listed} if listed else {})


def _of_chain(chain: Term, shape: Shape, depth: int) -> Json:
    calls, is_deep = list(libraries.links(chain)), depth >= _MAX_DEPTH
    names = [each.name for each in calls]
    if not is_deep and (fields := shape(chain)):
        return {"type": "object", "properties": of_chains(fields, shape, depth + 1)}
    kind, marks = next((_TYPES[each] for each in names if each in _TYPES), ""), list[str]()
    for call in calls:
        if call.name == CASES:
            cases = terms.items(call.get(0))
            is_limited = any(facts.CHECKED in _of_chain(each, shape, depth) for each in cases)
            return _of_cases(cases, shape, depth) | ({facts.CHECKED: True} if is_limited else {})
        if call.name in ("or", "union") and not is_deep:
            cases = terms.items(call.get(0)) if call.name == "union" else [call.callee.parts[0], call.get(0)]
            found = _of_cases(cases, shape, depth)
            return found if {*marks} <= {facts.FREE} else _schema("", [*marks, *found.keys() & _MARKS], [])
        marks.append(_mark(call.name, "string" if ".iso." in call.origin else kind))
        if call.name in _HOLDING and call.arguments and not is_deep:
            marks += _of_chain(call.arguments[-1], shape, depth + 1).keys() & _MARKS or [facts.CHECKED]
    # A schema that is made out of sight is taken to refuse some values.
    return _schema("array", marks, []) if "array" in names else _schema(kind, marks or [facts.CHECKED], calls)


def of_chains(fields: dict[str, Term], shape: Shape, depth: int = 0) -> dict[str, Json]:
    return {name: _of_chain(each, shape, depth) for name, each in fields.items()}


def of_decorators(m: Machine, cls: Term, name: str) -> Json:
    """A decorator of the app's own is taken to be a validator."""
    made = classes.decorators(m, cls, name)
    own = [each for each in made if each.origin.partition(".")[0] in ("class-validator", "")]
    is_array = classes.stated(m, cls, f":{name}")[1:] == [YES]
    kinds = [*(_DECORATED.get(each.name) for each in own), plain(classes.type_of(m, cls, name))] * (not is_array)
    is_limited = any(each.name not in _DECORATED and not _NO_LIMIT.fullmatch(each.name) for each in own)
    kind = next((str(each) for each in kinds if each in _DECORATED.values()), "")
    return _schema(kind, [facts.CHECKED] * is_limited, own * (not is_array))
