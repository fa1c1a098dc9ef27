"""A route as a typed tool, and a call of one as an HTTP request."""

import hashlib
import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote, urlencode

from sparda import export
from sparda.doubles.placeholders import type_of
from sparda.endpoints import Endpoint, Table
from sparda.tools.manifest import OURS, Entry

Json = dict[str, Any]
BODY, QUERY, TOKEN = "body", "query", "confirmation_token"
MAX_ARGUMENTS, _MAX_TARGET, _MAX_NAME = 2**20, 8000, 48
_DECLARE_ALL = ("fastapi", "openapi")
# Credentials are the user's to give, and the others could change where a request goes.
_NOT_A_CLIENTS = re.compile(
    r"(?i)authorization|cookie|^host$|^content-|^transfer-|^connection$|forwarded|method|^x-(sparda|original|rewrite)-"
    r"|api-?key|token|secret|[^\w-]"
)


class Refused(Exception):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Call(NamedTuple):
    tool: "Tool"
    arguments: Json
    target: str  # the path and the query
    headers: dict[str, str]
    body: bytes

    @property
    def path(self) -> str:
        return unquote(self.target.partition("?")[0])


def fields(schema: Json, start: str = "") -> Iterator[tuple[str, Json]]:
    """Each leaf, by a name such as `data[].id`."""
    if inner := schema.get("properties"):
        for name, each in inner.items():
            yield from fields(each, f"{start}.{name}".lstrip("."))
    elif schema.get("items"):
        yield from fields(schema["items"], f"{start}[]")
    elif start:
        yield start, schema


def leaves(value: Any, start: str = "") -> Iterator[tuple[str, Any]]:
    """The same for a value."""
    if isinstance(value, dict):
        for name, each in value.items():
            yield from leaves(each, f"{start}.{name}".lstrip("."))
    elif isinstance(value, list):
        for each in value:
            yield from leaves(each, f"{start}[]")
    else:
        yield start, value


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:8]


def name_for(endpoint: Endpoint, taken: set[str]) -> str:
    spelled = unquote(endpoint.filled({name: f"by_{name}" for name in endpoint.parameters}))
    name = "_".join(re.findall("[a-z0-9]+", f"{endpoint.method} {spelled}".lower())) + "_root" * (spelled == "/")
    is_usable = len(name) <= _MAX_NAME and name not in taken and not name.startswith(OURS)
    return name if is_usable else f"{name[: _MAX_NAME - 9]}_{_digest(endpoint.key)}"


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _pairs(values: Json) -> str:
    given = ((name, each) for name, value in values.items() for each in (value if isinstance(value, list) else [value]))
    return urlencode([(name, as_text(each)) for name, each in given if each is not None])


def _for_clients(schema: Any) -> Any:
    """Without patterns, whose dialects differ and which the app checks itself."""
    kept = {name: each for name, each in schema.items() if name != "pattern"}
    if "properties" in kept:
        kept["properties"] = {name: _for_clients(each) for name, each in kept["properties"].items()}
    return kept | ({"items": _for_clients(kept["items"])} if "items" in kept else {})


class Tool:
    def __init__(self, name: str, endpoint: Endpoint, entry: Entry | None = None) -> None:
        self.name, self.endpoint = name, endpoint
        writes = bool(endpoint.writes)
        self.entry = entry or Entry(route=endpoint.label, enabled=not writes, writes=writes, schema=self.fingerprint)
        self.writes = writes or self.entry.writes
        # Leave to read is no leave to write, for a route that has begun to.
        self.is_enabled = self.entry.enabled and self.entry.writes == self.writes

    @cached_property
    def inputs(self) -> dict[str, Json]:
        """By the name of its argument. The body is not among them."""
        route, found = self.endpoint.route, dict[str, Json]()
        stated = {each["name"]: each for each in route.inputs if each["in"] == "path"}
        in_path = (
            stated.get(name, {"name": name, "in": "path", "type": "string"}) | {"required": True}
            for name in self.endpoint.parameters
        )
        others = (
            each
            for each in route.inputs
            if each["in"] == "query" or (each["in"] == "header" and not _NOT_A_CLIENTS.search(each["name"]))
        )
        for each in (*in_path, *others):
            name = re.sub(r"[^A-Za-z0-9_.-]", "_", each["name"])[:56]
            found[f"{name}_{each['in']}" if name in (*found, BODY, QUERY, TOKEN) else name] = each
        return found

    @cached_property
    def schema(self) -> Json:
        route = self.endpoint.route
        loose = {"string": {"type": ["string", "number", "boolean"]}}  # where no type is declared, it all becomes text
        own = {
            name: _for_clients(each.get("schema") or loose.get(each["type"]) or {"type": each["type"]})
            for name, each in self.inputs.items()
        }
        required = [name for name, each in self.inputs.items() if each["required"]]
        is_declared = route.framework in _DECLARE_ALL
        if not is_declared:
            own[QUERY] = {"type": "object", "description": "Further query parameters."}
        if self.endpoint.method != "GET" and ((body := export.body(route)) or route.framework != "openapi"):
            own[BODY] = _for_clients(body[0]) if body else {"description": "A JSON body, if the route takes one."}
            required += [BODY] * bool(body and body[1])
        if self.endpoint.writes:
            own[TOKEN] = {"type": "string", "description": "Leave it out at first. Then repeat the call with it."}
        return {"type": "object", "properties": own, "required": required, "additionalProperties": False}

    @property
    def fingerprint(self) -> str:
        def of(schema: Json) -> str:
            return _digest(sorted((name, type_of(each)) for name, each in fields(schema) if name != TOKEN))

        inputs = _digest(
            (of(self.schema), self.schema["required"], self.schema["properties"].get(BODY, {}).get("required"))
        )
        return f"{inputs} {of(self.endpoint.route.returns or {})} {'guarded' if self.endpoint.is_guarded else 'open'}"

    def _check(self, arguments: Json) -> None:
        import jsonschema

        try:
            is_small = len(json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()) <= MAX_ARGUMENTS
            error = is_small and jsonschema.exceptions.best_match(
                jsonschema.Draft202012Validator(self.schema).iter_errors(arguments)
            )
        except (ValueError, RecursionError):
            raise Refused("invalid", "the arguments aren't plain JSON, or are nested too deep") from None
        if not is_small:
            raise Refused("invalid", f"the arguments are past the limit of {MAX_ARGUMENTS >> 20} MB")
        if error:
            raise Refused(
                "invalid", f"{error.json_path.removeprefix('$').lstrip('.') or 'arguments'}: {error.message:.300}"
            )

    def call(self, arguments: Json, table: Table) -> Call:
        self._check(arguments)
        placed: dict[str, Json] = {"path": {}, "query": dict(arguments.get(QUERY, {})), "header": {}}
        for name, each in self.inputs.items():
            if arguments.get(name) is not None:
                placed[each["in"]][each["name"]] = arguments[name]
        values = {name: as_text(placed["path"].get(name, "")) for name in self.endpoint.parameters}
        headers, body = {name: as_text(value) for name, value in placed["header"].items()}, arguments.get(BODY)
        if any(re.search("[^ -~]|^ | $", each) for each in headers.values()):
            raise Refused("invalid", "a header takes only printable ASCII, with no space around it")
        if any(
            name.lower().startswith("_method")
            for each in (placed["query"], body)
            if isinstance(each, dict)
            for name in each
        ):
            raise Refused("invalid", "`_method` could turn this call into another")
        content = b""
        if BODY in arguments:
            is_form = isinstance(body, dict) and any(each.get("form") for each in self.endpoint.route.inputs)
            content = (_pairs(body or {}) if is_form else json.dumps(body)).encode()
            headers["content-type"] = "application/x-www-form-urlencoded" if is_form else "application/json"
        target = self.endpoint.filled(values) + (f"?{query}" if (query := _pairs(placed["query"])) else "")
        if len(target) > _MAX_TARGET:
            raise Refused("invalid", f"the path and query are past the limit of {_MAX_TARGET:,} characters")
        call = Call(self, arguments, target, headers, content)
        # Servers decode a path before they route it, so escaping a value doesn't keep it in its place.
        reached = table.find(self.endpoint.method, call.path)
        is_odd = any(
            {"", ".", ".."} & {*re.split(r"[/\\]", each)} or re.search("[\0-\x1f]", each) for each in values.values()
        )
        if is_odd or not reached or reached.key != self.endpoint.key:
            raise Refused("invalid", f"these values don't lead to {self.endpoint.label}")
        if not self.writes and (other := table.hidden_write(self.endpoint, call.path)):
            raise Refused("invalid", f"this path may lead to {other.label}, which {other.writes}")
        return call
