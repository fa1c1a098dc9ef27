"""What a route takes and gives, where the code shows it without declaring it."""

import copy
import re
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

from sparda.resolver import conditions, rows, terms
from sparda.resolver.machine import Machine
from sparda.resolver.program import Model
from sparda.resolver.terms import Term, plain

Json = dict[str, Any]
FORM, JSON = ("form",), ("json",)  # among a frame's inputs, they say how the body is read
_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_MAX_DEPTH, _MAX_PARTS = 5, 400


def _path(value: Term) -> tuple[str, ...]:
    if terms.is_settable(value):
        return _path(value.parts[1])
    if value.kind == "attr":
        return (*start, value.parts[1]) if (start := _path(value.parts[0])) else ()
    return (value.parts[0],) if value.kind == "input" and value.parts[0] in ("query", "body") else ()


def note_read(m: Machine, owner: Term, name: str, schema: Json | None = None) -> None:
    if (start := _path(owner)) and name != "length":
        m.frame.inputs[*start, name] = schema or m.frame.inputs.get((*start, name), {})


def note_call(m: Machine, owner: Term, name: str, arguments: list[Term]) -> None:
    """What is called is no field, but `get("q")` reads one."""
    m.frame.inputs.pop((*_path(owner), name), None)
    if name in ("get", "getlist", "getAll", "pop") and arguments and type(plain(arguments[0])) is str:
        note_read(m, owner, plain(arguments[0]), {"type": "array"} if name[3:] in ("list", "All") else None)


def inputs(declared: Iterable[Json], read: dict[tuple[str, ...], Json]) -> tuple[Json, ...]:
    found, body = list(declared), dict[str, Any]()
    taken = {(each["in"], each["name"]) for each in found}
    for (place, *names), schema in sorted(read.items()):
        if place == "query" and len(names) == 1 and (place, names[0]) not in taken:
            found.append({"name": names[0], "in": place, "type": schema.get("type", "string"), "required": False})
        elif place == "body" and len(names) <= _MAX_DEPTH:
            inner = reduce(lambda at, name: at.setdefault("properties", {}).setdefault(name, {}), names, body)
            inner |= copy.deepcopy(schema)  # deeper reads add to it
    if (body or FORM in read) and all(place != "body" for place, _ in taken):
        found.append(
            {"name": "body", "in": "body", "type": "object", "required": False, "schema": body | {"type": "object"}}
        )
    is_form = FORM in read and JSON not in read  # a hook for all routes may look into a form
    return tuple(each | {"form": True} if is_form and each["in"] == "body" else each for each in found)


def merged(one: Json, other: Json) -> Json:
    """Of two shapes that a value may have, the richer."""
    if "properties" in one and "properties" in other:
        a, b = one["properties"], other["properties"]
        return {"type": "object", "properties": {name: merged(a.get(name, {}), b.get(name, {})) for name in a | b}}
    if "items" in one and "items" in other:
        return {"type": "array", "items": merged(one["items"], other["items"])}
    richer = max(one, other, key=lambda each: ("properties" in each or "items" in each, len(each)))
    is_constant = not one or not other or one.get("examples") == other.get("examples")
    return {name: each for name, each in richer.items() if name != "examples" or is_constant}


def merged_all(shapes: Iterable[Json]) -> Json:
    return reduce(merged, [{}, *shapes])


def column(model: Model, name: str) -> Json:
    known = model.columns.get(name)
    stated = {"type": known.type} if known and known.type else {}
    return stated | {"x-sparda-column": f"{model.table}.{name}"} if known and not known.related else {}


class Shaper:
    """`own` gives the schema of what is particular to a language, and None for any other value."""

    def __init__(self, m: Machine, own: Callable[["Shaper", Term, int], Json | None]) -> None:
        self.m, self._own, self._left = m, own, _MAX_PARTS

    def of(self, term: Term, depth: int = 0) -> Json:
        self._left -= 1
        if depth > _MAX_DEPTH or self._left < 0:
            return {}
        if term.kind == "choice":
            return merged_all(self.of(each, depth) for each in terms.present(term))
        if (found := self._own(self, term, depth)) is not None:
            return found
        if term.kind == "const" and (kind := _TYPES.get(type(value := plain(term)))):
            is_shown = kind != "number" and re.fullmatch("[ -~]{0,80}", str(value))
            return {"type": kind} | ({"examples": [value]} if is_shown else {})
        if term.kind == "dict":
            return self.record(terms.named(term), depth)
        if term.kind in ("splat", "many"):
            inner = self.of(term.parts[0], depth)
            return inner.get("items", {}) if term.kind == "splat" and term.parts[0].kind != "many" else inner
        if term.kind == "list":
            return {"type": "array", "items": merged_all(self.of(each, depth + 1) for each in term.parts[:4])}
        if term.kind == "attr" and (model := rows.model_of(term.parts[0])):
            return column(model, term.parts[1])
        if model := rows.model_of(term):
            shape = self.row(term, model)
            return {"type": "array", "items": shape} if term.kind == "query" else shape
        return {"type": "string"} if term.kind == "op" and term.parts[0] == "text" else {}

    def record(self, fields: dict[str, Term], depth: int) -> Json:
        own = {
            name: self.of(each, depth + 1) for name, each in fields.items() if name != "**" and each is not terms.ABSENT
        }
        for name in filter(conditions.is_secret_name, own):
            own[name] = {key: each for key, each in own[name].items() if key != "examples"}
        rest = self.of(fields["**"], depth).get("properties", {}) if "**" in fields else {}
        return {"type": "object", "properties": rest | own}

    def row(self, term: Term, model: Model, hidden: Iterable[str] = ()) -> Json:
        selected = terms.items(term.parts[3] if term.kind == "query" else self.m.fields_of(term).get(rows.SELECTED))
        names = [each.parts[1] for each in selected if each.kind == "attr" and rows.model_of(each.parts[0]) is model]
        if len(names) == 1 and term.kind == "query" and not hasattr(model, "hidden"):  # Python's ORMs give bare values
            return column(model, names[0])
        left_out = {*hidden, *(() if names else getattr(model, "hidden", ()))}
        shown = {name: column(model, name) for name in names or model.columns if name not in left_out}
        return {
            "type": "object",
            "properties": {model.columns[name].spelled or name: each for name, each in shown.items() if each},
        }
