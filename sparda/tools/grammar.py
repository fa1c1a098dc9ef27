"""Which output of one tool can feed which input of another."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from sparda import facts
from sparda.doubles.placeholders import type_of
from sparda.doubles.samples import Sample
from sparda.tools import catalog
from sparda.tools.catalog import BODY, Tool

_IDS = ("id", "pk", "uuid", "uid")
_KEYS = (*_IDS, "slug", "sku", "code", "key", "name", "username", "handle", "number")
_ONLY_ONE_KIND = ("sku", "username")  # whatever holds them, they name the same thing
_WRAPPERS = frozenset("data item result record row entry edge node content value response payload body list".split())
_LOOKUP = re.compile(r"(\w+)(?:\[|\.)(\w+)(?:=| == )request\.path\.(\d+)")
_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


class Field(NamedTuple):
    name: str  # such as `data[].id`
    type: str
    key: str  # what it is of its thing, such as `id` or `slug`
    things: frozenset[str]  # the names that this thing goes by

    def names_same(self, other: "Field") -> bool:
        return self.key == other.key and bool(self.things & other.things or self.key in _ONLY_ONE_KIND)


class Link(NamedTuple):
    source: Tool
    output: Field
    target: Tool
    input: Field

    def as_json(self) -> dict[str, str]:
        kind = f"{role(self.source)}-then-{role(self.target)}"
        return {
            "from": self.source.name,
            "output": self.output.name,
            "to": self.target.name,
            "input": self.input.name,
            "kind": kind,
        }


def _words(name: str) -> list[str]:
    return [each.lower() for each in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", name)]


def thing(name: str) -> str:
    """One spelling for `orderItems`, `order-item` and `order_item_entity`."""
    word = "".join(each for each in _words(name) if each not in ("entity", "model"))
    return re.sub(r"(?:ies|y|(?<![su])s|(?<=[sxhu])es?)$", "", word) or word


def role(tool: Tool) -> str:
    endpoint = tool.endpoint
    if endpoint.method != "POST":
        return {"GET": "read", "DELETE": "delete"}.get(endpoint.method, "update")
    writes = {each.op for each in endpoint.route.effects if each.kind == facts.DB_WRITE and each.excuse != "login"}
    is_of_one = endpoint.key.rstrip("/").endswith("{}")
    creates = endpoint.route.status == 201 or (writes & {"insert", "change", "upsert"} and not is_of_one)
    return "create" if creates else "update" if writes else "call"


def _segments(tool: Tool) -> list[str]:
    return tool.endpoint.filled({name: f"~{name}" for name in tool.endpoint.parameters}).strip("/").split("/")


def _subjects(tool: Tool) -> set[str]:
    """What a route is about: the last word of its path, and the one table that it inserts into or shows."""
    effects = tool.endpoint.route.effects
    inserted = {each.target for each in effects if each.op == "insert"}
    shown = {each.target for each in effects if each.op == "rows"}
    words = [each for each in _segments(tool) if "~" not in each]
    tables = next((each for each in (inserted, shown) if len(each) == 1), set())
    return set(map(thing, (*words[-1:], *tables)))


def _field(name: str, kind: str, holders: Iterable[str], column: str = "") -> Field | None:
    *start, last = _words(name.rpartition(".")[2]) or [""]
    things = {thing("_".join(start))} if start else set(holders)
    table, _, own = column.rpartition(".")
    if own in _KEYS:
        last, things = own, {thing(table), *things}
    if last not in _KEYS or kind in ("boolean", "object", "array") or name.endswith("[]"):
        return None
    return Field(name, kind, "id" if last in _IDS else last, frozenset(things))


def _holders(name: str, subjects: set[str]) -> set[str]:
    around = [thing(each) for each in name.split(".")[:-1]]
    own = [each for each in around if each and each not in map(thing, _WRAPPERS)]
    return {own[-1]} if own else subjects


def outputs(tool: Tool, samples: Iterable[Sample] = ()) -> list[Field]:
    """Those that identify something, from the schema and from what the app was seen to send."""
    stated = {
        name: (type_of(each), each.get("x-sparda-column", ""))
        for name, each in catalog.fields(tool.endpoint.route.returns or {})
    }
    for name, value in (pair for each in samples for pair in catalog.leaves(each.json) if pair[1] is not None):
        stated[name] = _TYPES[type(value)], stated.get(name, ("", ""))[1]
    subjects = _subjects(tool)
    found = (_field(name, kind, _holders(name, subjects), column) for name, (kind, column) in stated.items())
    return list(filter(None, found))


def inputs(tool: Tool) -> list[Field]:
    segments, names, found = _segments(tool), list(tool.endpoint.parameters), list[Field | None]()
    columns = {
        names[int(at)]: f"{table}.{column}"
        for test in tool.endpoint.route.tests
        for table, column, at in _LOOKUP.findall(test.text)
        if int(at) < len(names)
    }
    for name, each in catalog.fields(tool.schema):
        given = tool.inputs.get(name, {})
        kind = type_of(each) if not isinstance(each.get("type"), list) or "null" in each["type"] else ""
        if given.get("in") == "path":
            at = next(at for at, segment in enumerate(segments) if f"~{given['name']}" in segment)
            holders = [thing(word) for word in segments[:at] if "~" not in word][-1:]
            field = _field(name, kind, holders, columns.get(given["name"], ""))
            # `/users/{user}` names a user, by its id for all that is known.
            found.append(field or Field(name, kind, "id", frozenset({thing(name)})))
        elif (given or name.startswith(BODY)) and "[]" not in name:
            # A body's own `name` or `slug` is a new value, and no reference.
            field = _field(name, kind, ())
            is_reference = field and (field.key == "sku" or (field.things and field.key in ("id", "slug")))
            found.append(field if is_reference else None)
    return list(filter(None, found))


def fits(output: Field, wanted: Field) -> bool:
    numbers = ("integer", "number")
    return not (output.type and wanted.type) or (output.type in numbers) == (wanted.type in numbers)


def links(tools: Iterable[Tool], samples: Mapping[str, list[Sample]]) -> Iterator[Link]:
    wanted: dict[tuple[str, str], list[tuple[Tool, Field]]] = {}

    def index(field: Field) -> list[tuple[str, str]]:
        return [(field.key, each) for each in ([""] if field.key in _ONLY_ONE_KIND else sorted(field.things))]

    for tool in (tools := list(tools)):
        for field in inputs(tool):
            for each in index(field):
                wanted.setdefault(each, []).append((tool, field))
    for source in tools:
        for output in outputs(source, samples.get(source.endpoint.key, ())) if role(source) != "delete" else ():
            for target, field in dict.fromkeys(pair for each in index(output) for pair in wanted.get(each, ())):
                if target is not source and fits(output, field):
                    yield Link(source, output, target, field)


def document(tools: Iterable[Tool], samples: Mapping[str, list[Sample]]) -> dict[str, Any]:
    listed = list(tools)
    starts = [tool.name for tool in listed if not tool.endpoint.parameters]
    return {"starts": starts, "links": [each.as_json() for each in links(listed, samples)]}
