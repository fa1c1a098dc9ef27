"""A type annotation as a JSON schema."""

import re
from typing import Any, NamedTuple

from sparda import facts
from sparda.python import records, world
from sparda.resolver import calls, conditions, libraries, objects, requests, terms
from sparda.resolver.machine import Call, Frame, Machine
from sparda.resolver.terms import NONE, Term, const, plain

Json = dict[str, Any]
_TYPES = {
    **dict.fromkeys(
        "str bytes UUID UUID4 EmailStr datetime date time HttpUrl AnyUrl SecretStr Decimal constr".split(), "string"
    ),
    **dict.fromkeys(("int", "conint", "PositiveInt"), "integer"),
    **dict.fromkeys(("list", "List", "set", "Set", "Sequence", "tuple", "Tuple"), "array"),
    **dict.fromkeys(("dict", "Dict", "Mapping"), "object"),
    "float": "number",
    "bool": "boolean",
}
_FORMATS = {
    "UUID": "uuid",
    "UUID4": "uuid",
    "EmailStr": "email",
    "datetime": "date-time",
    "date": "date",
    "time": "time",
    "HttpUrl": "uri",
    "AnyUrl": "uri",
    "Decimal": "decimal",
}
_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
_BOUNDS |= {"min_length": "minLength", "max_length": "maxLength"}
_OTHER_LIMITS = ("pattern", "regex")
_REFINING = re.compile(
    r"con[a-z]+|(Non)?(Positive|Negative)\w+|\w+Validator|\w+Constraints|Strict\w+|M..Len|[GL][et]|Len"
)
_MAX_DEPTH = 3


class _Field(NamedTuple):
    name: str  # as a request spells it
    kind: Term
    declarations: list[Call]
    is_required: bool
    is_validated: bool


def _is_required(m: Machine, cls: Term, name: str) -> bool:
    how = records.declaration(m, cls, name)
    return plain(how.get(0, "default", "default_factory", default=const(...))) is ...


def schema(m: Machine, kind: Term, depth: int = 0) -> Json:
    return m.derived(("schema", kind, depth), lambda: _schema(m, kind, depth))


def _choices(kind: Term) -> list[Term]:
    """The members of a union, other than None."""
    if kind.kind == "generic" and libraries.last_name(kind) == "Annotated":
        return _choices(kind.parts[1])
    is_union = (kind.kind == "op" and kind.parts[0] == "|") or (
        kind.kind == "generic" and libraries.last_name(kind) in ("Union", "Optional")
    )
    return [one for each in kind.parts[1:] for one in _choices(each)] if is_union else [kind] * (kind is not NONE)


def constrained(found: Json, *declarations: Call | None) -> Json:
    """With the bounds that `Field`, `Query` and their like state."""
    is_array = "items" in found
    for declaration in (each for each in declarations if each and each.keywords):
        stated = ((name, plain(declaration.get(None, word))) for word, name in _BOUNDS.items())
        found = found | {
            name.replace("Length", "Items") if is_array else name: each for name, each in stated if type(each) is int
        }
        if any(type(plain(declaration.keywords.get(word, const(0)))) is not int for word in (*_BOUNDS, *_OTHER_LIMITS)):
            found = found | {facts.CHECKED: True}
    return found


def _is_camel_cased(m: Machine, cls: Term) -> bool:
    config = objects.member(m, cls.parts[0], "model_config") or objects.member(m, cls.parts[0], "Config") or NONE
    stated = (
        objects.member(m, config.parts[0], "alias_generator")
        if config.kind == "class"
        else (terms.named(config) or libraries.made_with(config).keywords).get("alias_generator")
    )
    name = stated.parts[0].name if stated and stated.kind == "function" else libraries.last_name(stated or NONE)
    return "camel" in name.lower()


def _may_refuse(m: Machine, cls: Term, validator: Term) -> bool:
    """A validator may only tidy a value. One that hands it to a library is taken to check it."""
    given, frame = requests.part("body"), Frame(m.frame.scope)

    def run() -> None:
        function = validator.parts[0] if validator.kind in ("classmethod", "static") else validator
        takes = [each[0] for each in function.parts[0].parameters[:1]] if function.kind == "function" else []
        first = [m.new(cls, [], {"**": given})] if takes == ["self"] else [cls] * (takes == ["cls"])
        calls.call(m, function, [*first, conditions.attribute(given, "value")], {})

    m.frame.reads.add(frame)
    m.apart(frame, run, is_setting_up=False)
    return bool(frame.raises or (frame.risk and libraries.origin(frame.risk[1])))


def _validated(m: Machine, cls: Term) -> set[str]:
    """The fields that a validator of the class may refuse. `*` is all of them."""
    validators = world.of(m).validators
    members = objects.all_members(m, cls.parts[0].lineage).values()
    return {name for each in members if each in validators and _may_refuse(m, cls, each) for name in validators[each]}


def _declared(m: Machine, cls: Term) -> list[_Field]:
    found, is_camel_cased, validated = [], _is_camel_cased(m, cls), _validated(m, cls)
    for name, kind in records.sent_fields(m, cls).items():
        notes = [
            libraries.made_with(each) for each in records.unwrapped(m, kind)[1] if libraries.last_name(each) == "Field"
        ]
        declarations = [*notes, records.declaration(m, cls, name)]
        usual = re.sub("_([a-z0-9])", lambda match: match[1].upper(), name) if is_camel_cased else name
        public = next(filter(None, (libraries.text_of(each.get(None, "alias")) for each in declarations)), usual)
        found.append(_Field(public, kind, declarations, _is_required(m, cls, name), bool(validated & {name, "*"})))
    return found


def _properties(m: Machine, cls: Term, depth: int) -> Json:
    """Deep down, only those that are required."""
    fields, properties = m.derived(("declared", cls), lambda: _declared(m, cls)), {}
    for each in (each for each in fields if depth < _MAX_DEPTH or each.is_required):
        stated = constrained(schema(m, each.kind, depth + 1), *each.declarations)
        properties[each.name] = stated | {facts.CHECKED: True} if each.is_validated else stated
    return {"properties": properties, "required": [each.name for each in fields if each.is_required]}


def _schema(m: Machine, kind: Term, depth: int) -> Json:
    inner, notes = records.unwrapped(m, kind)
    name = libraries.last_name(inner)
    found: Json = {}
    if len(choices := _choices(kind)) > 1:
        return {"anyOf": [schema(m, each, depth) for each in choices] + [{"type": "null"}] * records.is_optional(kind)}
    if name == "Literal" and inner.kind == "generic":
        values = [plain(each) for each in inner.parts[1:]]
        found = {"enum": values} if all(type(each) in (str, int, bool) for each in values) else {}
    elif inner.kind == "class" and records.is_enum(inner):
        values = [plain(each) for each in records.enum_members(m, inner)]
        found = {"enum": values} if values and all(type(each) in (str, int) for each in values) else {}
    elif records.is_record(m, inner):
        found = {"type": "object"} | (_properties(m, inner, depth) if depth < 2 * _MAX_DEPTH else {})
    elif name in _TYPES and inner.kind != "class":
        found = {"type": _TYPES[name]} | ({"format": _FORMATS[name]} if name in _FORMATS else {})
        if found["type"] == "array":
            found["items"] = (
                schema(m, inner.parts[1], depth) if inner.kind == "generic" and len(inner.parts) > 1 else {}
            )
    if any(_REFINING.fullmatch(libraries.last_name(each)) for each in (inner, *notes)):
        found = found | {facts.CHECKED: True}
    return {**found, "type": [found["type"], "null"]} if "type" in found and records.is_optional(kind) else found
