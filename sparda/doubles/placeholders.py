"""The emptiest value that a JSON schema allows."""

import math
from typing import Any

Json = dict[str, Any]
_FORMATS = {
    "date-time": "1970-01-01T00:00:00Z",
    "date": "1970-01-01",
    "time": "00:00:00Z",
    "duration": "P0D",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "email": "user@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.0",
    "ipv6": "2001:db8::",
    "byte": "AAAA",
    "decimal": "0",
    **dict.fromkeys(("uri", "url", "iri", "uri-reference", "uri-template"), "https://example.com/"),
}
_MAX_ITEMS, _MAX_LENGTH, _MAX_COPIES = 100, 10_000, 1000


def type_of(schema: Json) -> str:
    stated = schema.get("type", ())
    implied = "object" if "properties" in schema else "array" if "items" in schema else ""
    return next((each for each in ([stated] if isinstance(stated, str) else stated) if each != "null"), implied)


def _number(schema: Json, is_whole: bool) -> float:
    step = schema.get("multipleOf") or 1
    low, high = schema.get("minimum", -math.inf), schema.get("maximum", math.inf)
    above, below = schema.get("exclusiveMinimum", -math.inf), schema.get("exclusiveMaximum", math.inf)
    bounds = [each for each in (low, high, above, below) if math.isfinite(each)]
    near = [(math.floor(each / step) + offset) * step for each in bounds for offset in (0, 1, -1)]
    tried = [0, *sorted(near, key=abs), *([] if is_whole else [*bounds, (max(low, above) + min(high, below)) / 2])]
    found: float = next((each for each in tried if low <= each <= high and above < each < below), 0)
    return int(found) if is_whole else found


def _text(schema: Json) -> str:
    if stated := _FORMATS.get(schema.get("format", "")):
        return stated
    return "string".ljust(min(schema.get("minLength", 0), _MAX_LENGTH), "s")[: schema.get("maxLength")]


def of(schema: Json, copies: int = 1) -> Any:
    """An array has one item, to show its shape. What has no known type is null."""
    for stated in ("enum", "examples"):
        if values := schema.get(stated):
            return next((each for each in values if each is not None), None)
    if choices := schema.get("anyOf"):
        return of(choices[0], copies)
    kind = type_of(schema)
    if kind == "object":
        return {name: of(each, copies) for name, each in schema.get("properties", {}).items()}
    if kind == "array":
        items = schema.get("items", {})
        usual = bool(items) and schema.get("maxItems") != 0
        count = min(max(schema.get("minItems", 0), usual), _MAX_ITEMS, max(1, _MAX_COPIES // copies))
        return [of(items, copies * count)] * count if count else []
    if kind in ("integer", "number"):
        return _number(schema, kind == "integer")
    return _text(schema) if kind == "string" else False if kind == "boolean" else None
