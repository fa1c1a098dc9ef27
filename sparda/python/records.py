"""Classes that are only their fields, and their types: pydantic's models and settings, dataclasses and enums."""

import re

from sparda.python import builtins, world
from sparda.resolver import calls, conditions, expressions, libraries, objects, terms
from sparda.resolver.machine import Call, Keywords, Machine
from sparda.resolver.terms import NONE, Term, const, plain

_MODELS = frozenset({"BaseModel", "SQLModel", "GenericModel", "RootModel"})
_ENUMS = frozenset({"Enum", "StrEnum", "IntEnum", "IntFlag", "Flag", "TextChoices", "IntegerChoices", "Choices"})


def is_enum(cls: Term) -> bool:
    return not _ENUMS.isdisjoint(libraries.bases(cls))


def is_record(m: Machine, cls: Term) -> bool:
    if cls.kind != "class":
        return False
    return not _MODELS.isdisjoint(libraries.bases(cls)) or any(
        each.term in world.of(m).dataclasses for each in cls.parts[0].lineage
    )


def fields(m: Machine, cls: Term) -> dict[str, Term]:
    """Each field's type."""

    def compute() -> dict[str, Term]:
        declared = objects.annotations(m, cls.parts[0])
        found = {name: expressions.value_in(m, owner.scope, node) for name, (owner, node) in declared.items()}
        return {
            name: kind
            for name, kind in found.items()
            if name[0] != "_" and name != "model_config" and libraries.last_name(kind) != "ClassVar"
        }

    return m.derived(("fields", cls), compute)


def declaration(m: Machine, cls: Term, name: str) -> Call:
    found = objects.member(m, cls.parts[0], name)
    if found and libraries.last_name(found) in ("Field", "field", "Relationship") and found.kind != "class":
        return libraries.made_with(found)
    return Call(NONE, [found] if found else [], {})


def sent_fields(m: Machine, cls: Term) -> dict[str, Term]:
    def compute() -> dict[str, Term]:
        declared = {name: (kind, declaration(m, cls, name)) for name, kind in fields(m, cls).items()}
        return {
            name: kind
            for name, (kind, how) in declared.items()
            if not plain(how.get(None, "exclude")) and how.name != "Relationship"
        }

    return m.derived(("sent fields", cls), compute)


def unwrapped(m: Machine, kind: Term) -> tuple[Term, list[Term]]:
    """A type without `Annotated`, `Optional` and quotes, and what it was annotated with."""
    if type(name := plain(kind)) is str:
        return m.language.builtin(m, name.removesuffix("| None").strip()), []
    if kind.kind == "op" and kind.parts[0] == "|":
        return unwrapped(m, kind.parts[1 if kind.parts[1] is not NONE else 2])
    if kind.kind == "generic" and libraries.last_name(kind) in (
        "Annotated",
        "Optional",
        "Union",
        "Mapped",
        "Final",
        "Required",
    ):
        inner, notes = unwrapped(m, kind.parts[1])
        return inner, notes + list(kind.parts[2:] if libraries.last_name(kind) == "Annotated" else ())
    return kind, []


def is_optional(kind: Term) -> bool:
    if kind.kind == "generic" and libraries.last_name(kind) in ("Annotated", "Mapped"):
        return is_optional(kind.parts[1])
    is_union = kind.kind == "op" or libraries.last_name(kind) == "Union"
    in_quotes = "None" in str(plain(kind, "")) or "Optional" in str(plain(kind, ""))
    return (
        kind is NONE
        or in_quotes
        or libraries.last_name(kind) == "Optional"
        or (is_union and any(map(is_optional, kind.parts[1:])))
    )


def classes_in(m: Machine, kind: Term) -> list[Term]:
    if type(text := plain(kind)) is str:  # in quotes, as "list[Recipe]"
        return [cls for name in re.findall(r"\w+", text) if (cls := m.language.builtin(m, name)).kind == "class"]
    if kind.kind == "class":
        return [kind]
    parts = (
        kind.parts[1:2]
        if libraries.last_name(kind) == "Annotated"
        else kind.parts
        if kind.kind in ("generic", "op")
        else ()
    )
    return [
        cls
        for part in parts
        if type(part) is Term and libraries.last_name(kind) != "Literal"
        for cls in classes_in(m, part)
    ]


def field_names(m: Machine, kind: Term) -> tuple[str, ...]:
    """All that a value of this type sends, at any depth."""

    def own(cls: Term) -> tuple[list[str], list[Term]]:
        sent = sent_fields(m, cls) if is_record(m, cls) else {}
        extra = [
            name
            for each in cls.parts[0].lineage
            for name, value in objects.members(m, each).items()
            if value in world.of(m).computed_fields
        ]
        return [*sent, *extra], [inner for each in sent.values() for inner in classes_in(m, each)]

    def compute() -> tuple[str, ...]:
        names: set[str] = set()
        waiting = classes_in(m, kind)
        seen = set(waiting)
        while waiting:
            cls = waiting.pop()
            found, inner = m.derived(("sent", cls), lambda cls=cls: own(cls))  # type: ignore[misc]
            names.update(found)
            waiting += set(inner) - seen
            seen.update(inner)
        return tuple(sorted(names))

    return m.derived(("field names", kind), compute)


def _enum_value(name: str, value: Term) -> Term:
    if value.kind == "list" and value.parts:  # Django's value and label
        return value.parts[0]  # type: ignore[no-any-return]
    return const(name.lower()) if libraries.origin(value) == "enum.auto" else value


def enum_members(m: Machine, cls: Term) -> list[Term]:
    found = [_enum_value(name, value) for name, value in objects.members(m, cls.parts[0]).items() if name[0] != "_"]
    return [each for each in found if each.kind == "const"]


def attribute(m: Machine, owner: Term, name: str) -> Term | None:
    """An enum's member is its value, and a field of settings is a setting."""
    if owner.kind == "class":
        found = objects.member(m, owner.parts[0], name) if is_enum(owner) else None
        return found and _enum_value(name, found)
    if not (cls := objects.class_of(owner)):
        return None
    made = libraries.made_with(owner)
    is_settings = "BaseSettings" in libraries.bases(cls)
    if not (is_settings or is_record(m, cls)):
        return None
    declared = objects.annotations(m, cls.parts[0])
    if name not in declared:
        return None
    if given := made.keywords.get(name) or dict(zip(declared, made.arguments, strict=False)).get(name):
        return given
    if "**" in made.keywords:
        source = made.keywords["**"]
        return (
            objects.lookup(source, const(name), NONE) if source.kind == "dict" else objects.attribute(m, source, name)
        )
    default = declaration(m, cls, name).get(0, "default", default=terms.UNKNOWN)
    if is_settings:
        return default if default.kind in ("list", "dict") and default.parts else builtins.setting(const(name), default)
    return default if default is not terms.UNKNOWN else conditions.attribute(owner, name)


def validated(value: Term) -> Term:
    if value.kind == "input":
        return terms.make("input", value.parts[0], adds=value.taint & ~terms.RAW)
    if value.kind == "attr" and value.taint & terms.RAW:
        return conditions.attribute(validated(value.parts[0]), value.parts[1])
    if value.kind == "dict":
        return terms.table({key: validated(each) for key, each in terms.entries(value).items()})
    if value.kind == "choice":
        return terms.spread(value, validated)
    return terms.make("op", "validated", value, keeps=~terms.RAW) if value.taint & terms.RAW else value


def construct(m: Machine, cls: Term, arguments: list[Term], keywords: Keywords) -> Term | None:
    if is_enum(cls):
        return arguments[0] if arguments else None
    if _MODELS.isdisjoint(libraries.bases(cls)) or objects.member(m, cls.parts[0], "__init__"):
        return None
    return m.new(cls, arguments, {name: validated(value) for name, value in keywords.items()})


def as_values(m: Machine, value: Term) -> Term:
    """A record that was made from the request, as what it holds."""
    cls = objects.class_of(value)
    if value.kind != "object" or not cls or not is_record(m, cls):
        return value
    given = terms.named(value.parts[3])
    if "**" in given:
        given["**"] = terms.settable(as_values(m, given["**"]), fields(m, cls))
    return given["**"] if list(given) == ["**"] else terms.mapping(given)


def method(m: Machine, call: Call) -> Term | None:
    owner, name = call.receiver, call.name
    if owner.kind == "class" and name in (
        "model_validate",
        "model_validate_json",
        "parse_obj",
        "from_orm",
        "parse_raw",
    ):
        return calls.call(m, owner, [], {"**": call.get(0), **terms.named(call.get(None, "update"))})
    cls = objects.class_of(owner)
    if name not in ("model_dump", "dict", "model_dump_json", "json", "model_copy") or not cls or not is_record(m, cls):
        return None
    if name == "model_copy":
        return owner
    left_out, kept = ({plain(each) for each in terms.items(call.get(None, key))} for key in ("exclude", "include"))
    if owner.kind == "object" and not (left_out or kept) and owner.taint & terms.INPUT:
        return as_values(m, owner)
    names = [each for each in sent_fields(m, cls) if each not in left_out and (not kept or each in kept)]
    if len(names) > 12 and owner.taint & terms.INPUT:
        return terms.settable(owner, names)
    return terms.mapping({each: objects.attribute(m, owner, each) for each in names})
