"""What zod, Joi and class-validator say of one field: its type, and whether they refuse some values of that."""

import re
from collections.abc import Callable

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
    transform brand readonly describe description label example messages meta openapi""".split()
)
_MAX_DEPTH = 3
Shape = Callable[[Term], dict[str, Term] | None]  # gives the fields of an object's schema
_DECORATED = {"IsString": "string", "IsNumber": "number", "IsInt": "number", "IsBoolean": "boolean"}
_NO_LIMIT = re.compile("Is(Optional|Defined|Array|Object)|MaxLength|ArrayMaxSize|Validate(If|Nested)|Allow")
_LISTS = ("enum", "nativeEnum", "valid", "equal", "IsIn", "IsEnum")


def _schema(kind: str, is_limited: bool, calls: list[Call]) -> Json:
    found: Json = ({"type": kind} if kind else {}) | {facts.CHECKED if is_limited else facts.FREE: True}
    for call in (each for each in calls if each.name in _LISTS):
        given = call.get(0)
        listed = given.parts if given.kind == "list" else terms.named(given).values() or call.arguments
        if listed and all(type(plain(each)) is str for each in listed):
            found["enum"] = [plain(each) for each in listed]
    return found


def _of_chain(chain: Term, shape: Shape, depth: int) -> Json:
    """What isn't known only to tidy a value, or to cap its length, is taken to refuse some."""
    calls, is_deep = list(libraries.links(chain)), depth >= _MAX_DEPTH
    names = [each.name for each in calls]
    if not is_deep and (fields := shape(chain)):
        return {"type": "object", "properties": of_chains(fields, shape, depth + 1)}
    if "or" in names and not is_deep:
        either = calls[names.index("or")]
        cases = [_of_chain(each, shape, depth + 1) for each in (either.callee.parts[0], either.get(0))]
        return next((each for each in cases if facts.FREE in each), {facts.CHECKED: True})
    kind = next((_TYPES[each] for each in names if each in _TYPES), "")
    others = {*names} - _TIDYING - _TYPES.keys() - ({"max"} if kind != "number" else set())
    items = [each.get(0) for each in calls if each.name in ("array", "items") and each.arguments and not is_deep]
    is_limited = others or not names or any(facts.FREE not in _of_chain(each, shape, depth + 1) for each in items)
    if "array" in names:
        return _schema("array", bool(is_limited), [])
    return _schema(kind, bool(is_limited), calls * {"exclude", "extract"}.isdisjoint(names))


def of_chains(fields: dict[str, Term], shape: Shape, depth: int = 0) -> dict[str, Json]:
    return {name: _of_chain(each, shape, depth) for name, each in fields.items()}


def of_decorators(m: Machine, cls: Term, name: str) -> Json:
    """A decorator of the app's own is taken to be a validator."""
    made = classes.decorators(m, cls, name)
    own = [each for each in made if each.origin.partition(".")[0] in ("class-validator", "")]
    is_array = classes.stated(m, cls, f":{name}")[1:] == [YES]
    kinds = [*(_DECORATED.get(each.name) for each in own), plain(classes.type_of(m, cls, name))] * (not is_array)
    is_limited = any(each.name not in _DECORATED and not _NO_LIMIT.fullmatch(each.name) for each in own)
    return _schema(
        next((str(each) for each in kinds if each in _DECORATED.values()), ""), is_limited, own * (not is_array)
    )
