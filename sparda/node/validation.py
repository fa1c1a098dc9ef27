"""What a schema lets through: zod's, Joi's, and a class of class-validator's."""

from sparda.node import classes, field_schemas
from sparda.node.catalog import hook, option, snake
from sparda.resolver import conditions, libraries, objects, requests, shapes, statements, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import INPUT, NONE, RAW, YES, Term, plain

_OPEN = ("passthrough", "loose", "looseObject", "catchall", "any", "unknown", "record")
_MAX_DEPTH = 3
Fields = dict[str, shapes.Json]


def shape(schema: Term) -> dict[str, Term] | None:
    """An object's fields. None if others get through too, or it is no object."""
    if schema.kind != "call":
        return terms.named(schema) or None  # Joi takes a plain object for a schema
    made, callee = libraries.made_with(schema), schema.parts[0]
    inner, first = callee.parts[0] if callee.kind == "attr" else NONE, made.get(0)
    if made.name in _OPEN:
        return None
    if made.name in ("union", "discriminatedUnion", field_schemas.CASES) and made.arguments:
        return _of_any(terms.items(made.arguments[-1]))
    if made.name == "compile":
        return shape(first)
    if made.name in ("keys", "append") and first.kind == "dict":
        return (shape(inner) or {}) | terms.named(first)
    if made.name in ("object", "strictObject") and made.arguments:
        own = terms.named(first)
        rest = own.pop("**", None)
        return own if not rest else (more := shape(rest.parts[0]) if rest.kind == "attr" else None) and more | own
    if (fields := shape(inner)) is None:
        return None
    if made.name in ("pick", "omit"):
        return {name: each for name, each in fields.items() if (name in terms.named(first)) == (made.name == "pick")}
    if made.name in ("extend", "safeExtend", "merge", "and", "or"):
        more = terms.named(first) if first.kind == "dict" else shape(first.parts[0] if first.kind == "attr" else first)
        return None if more is None else fields | more
    return fields


def _of_any(schemas: list[Term]) -> dict[str, Term] | None:
    """A field that several cases have holds what it does in any of them."""
    cases = [shape(each) or {} for each in schemas]
    if not (cases and all(cases)):
        return None
    found = {}
    for name in dict.fromkeys(name for each in cases for name in each):
        own = list(dict.fromkeys(each[name] for each in cases if name in each))
        found[name] = _any_of(own) if own[1:] else own[0]
    return found


def _any_of(schemas: list[Term]) -> Term:
    if inner := _of_any(schemas):
        return terms.mapping(inner)
    if all(any(link.name == "array" for link in libraries.links(each)) for each in schemas):
        return schemas[-1]  # whose items are then still known
    return libraries.opaque(Call(libraries.library(f"zod.{field_schemas.CASES}"), [terms.listing(schemas)], {}))


def _clean(value: Term) -> Term:
    if value.kind == "attr":
        return conditions.attribute(_clean(value.parts[0]), value.parts[1])
    return terms.make("input", value.parts[0], adds=value.taint & ~RAW) if value.kind == "input" else value


def validated(m: Machine, value: Term, fields: Fields, strips: bool) -> Term:
    """Unless it strips the other fields, it is only checked."""
    requests.begin(m, validated=YES)
    for name, schema in fields.items():
        shapes.note_read(m, value, name, schema)
    value = value.parts[1] if terms.is_settable(value) else value
    clean = _clean(value) if value.kind in ("attr", "input") else terms.make("op", "checked", value, keeps=~RAW)
    return terms.settable(clean, map(snake, fields)) if strips else clean


def parsed(m: Machine, schema: Term, value: Term, depth: int = 0) -> Term:
    fields, made = shape(schema), libraries.made_with(schema)

    def one(each: Term) -> Term:
        if each.taint & INPUT and not each.taint & (terms.ROW | terms.CALLER) and each.kind != "dict":
            return validated(m, each, field_schemas.of_chains(fields or {}, shape), strips=fields is not None)
        if (each.kind in ("const", "op") and not each.taint) or depth > _MAX_DEPTH:
            return each
        if made.name == "array" and each.kind in ("list", "query", "attr", "call"):
            inner = made.get(0) if made.arguments else schema.parts[0].parts[0]
            items = ((held, parsed(m, inner, item, depth + 1)) for held, item in statements.elements(m, each))
            return terms.listing(
                terms.choose(held, terms.make("splat", terms.make("many", item)), terms.ABSENT) for held, item in items
            )
        if fields is None:
            return terms.make("op", "checked", each, keeps=~RAW) if each.taint & RAW and depth else each
        return terms.mapping(
            {name: parsed(m, inner, objects.attribute(m, each, name), depth + 1) for name, inner in fields.items()}
        )

    return terms.spread(m.narrowed(value), one)


@hook("zod", "parse parseAsync safeParse safeParseAsync")
def _parse(m: Machine, call: Call) -> Term:
    value, holds = parsed(m, call.receiver, call.get(0)), conditions.atom(f"{call.get(0)} is valid")
    if call.name.startswith("safe"):
        error = terms.choose(holds, NONE, m.new(libraries.library("zod.ZodError")))
        return terms.mapping(
            {"success": terms.boolean(holds), "data": terms.choose(holds, value, NONE), "error": error}
        )
    m.frame.risk = m.frame.risk or (m.path, libraries.opaque(Call(libraries.library("zod.parse"), [], {})))
    return value


@hook("joi @hapi/joi", "validate validateAsync")
def _validate(m: Machine, call: Call) -> Term:
    """Joi refuses a field that it doesn't know, so what passes is limited even if the app goes on with the original."""
    given, stated = (
        call.get(0),
        repr([call.get(1), *(each for each in terms.inside(call.receiver) if each.kind == "dict")]),
    )
    strips = "stripUnknown=True" in stated
    schema = NONE if "allowUnknown=True" in stated and not strips else call.receiver
    value, holds = parsed(m, schema, given), conditions.atom(f"{given} is valid")
    body = objects.attribute(m, requests.request(), "body")
    if not strips and body in (given, option(given, "body")):
        limited = value if body is given else option(value, "body", body)
        objects.store(m, requests.request(), "body", terms.choose(holds, limited, body))
    error = m.new(libraries.library("joi.ValidationError"))
    if call.name == "validateAsync":
        m.require(holds, error)
        return value
    return terms.mapping({"value": terms.choose(holds, value, given), "error": terms.choose(holds, NONE, error)})


def fields_of(m: Machine, cls: Term) -> Fields:
    """The fields of a class that have a decorator, with those that a mapped type such as `PartialType` brings."""
    if cls.kind == "class":
        inherited = {name: schema for base in cls.parts[0].foreign for name, schema in fields_of(m, base).items()}
        return inherited | {
            name: field_schemas.of_decorators(m, cls, name) for name in classes.members_with(m, cls, "@")
        }
    made = libraries.made_with(cls)
    if made.name == "createZodDto":
        return field_schemas.of_chains(shape(made.get(0)) or {}, shape)
    if not made.name.endswith("Type"):
        return {}
    found = {name: schema for each in made.arguments for name, schema in fields_of(m, each).items()}
    listed, is_narrowed = {*map(plain, terms.items(made.get(1)))}, made.name in ("PickType", "OmitType")
    return {
        name: schema
        for name, schema in found.items()
        if not is_narrowed or (name in listed) == (made.name == "PickType")
    }
