"""A graph's routes as an OpenAPI 3.1 spec."""

import re

from sparda import facts
from sparda.facts import Graph, Route
from sparda.openapi import FORM, METHODS, STANDS_FOR, Json
from sparda.rules import reading


def path_of(route: Route) -> str:
    count = iter(range(len(route.path)))
    return (
        reading.PARAMETER.sub(
            lambda match: f"{{{match[1] or match[2] or f'part{next(count)}'}}}", route.path.replace("{?}", "{unknown}")
        )
        or "/"
    )


def _schema(given: Json) -> Json:
    return given.get("schema") or {"type": given["type"]}


def body(route: Route) -> tuple[Json, bool] | None:
    """Its schema, and whether it is required."""
    if not (parts := [each for each in route.inputs if each["in"] == "body"]):
        return None
    first, required = parts[0], [each["name"] for each in parts if each["required"]]
    is_whole = len(parts) == 1 and not first.get("embedded") and (first["type"] == "object" or not first.get("form"))
    if is_whole:
        return first.get("schema", {}), bool(required)
    return {
        "type": "object",
        "properties": {each["name"]: _schema(each) for each in parts},
        "required": required,
    }, bool(required)


def _operation(route: Route, protections: list[str], is_guarded: bool) -> Json:
    stated = {each["name"]: each for each in route.inputs if each["in"] == "path"}
    inputs = [
        stated.get(name, {"name": name, "in": "path", "type": "string"}) | {"required": True}
        for name in dict.fromkeys(re.findall(r"\{(\w+)\}", path_of(route)))
    ]
    inputs += (each for each in route.inputs if each["in"] not in ("path", "body"))
    operation: Json = {
        "summary": route.handler.name,
        "parameters": [
            {"name": each["name"], "in": each["in"], "required": each["required"], "schema": _schema(each)}
            for each in inputs
        ],
        "responses": {
            str(route.status): {"description": "Success"}
            | ({"content": {"application/json": {"schema": route.returns}}} if route.returns else {})
        },
        "security": [{"caller": []}] * is_guarded,
        "x-sparda-protections": protections,
    }
    if taken := body(route):
        kind = FORM if any(each.get("form") for each in route.inputs) else "application/json"
        operation["requestBody"] = {"required": taken[1], "content": {kind: {"schema": taken[0]}}}
    return operation


def spec(graph: Graph) -> Json:
    paths: dict[str, Json] = {}
    # A route that takes any method gets those that no other route of its path has.
    for route in sorted(graph.routes, key=lambda route: route.method.lower() not in METHODS):
        item, is_odd = paths.setdefault(path_of(route), {}), route.method.lower() not in METHODS
        operation = _operation(route, reading.protections(route), reading.is_guarded(route)) | (
            {STANDS_FOR: route.method} if is_odd else {}
        )
        free = [method for method in METHODS if method not in item]
        for method in free[: 2 if route.method == facts.ANY else 1] if is_odd else [route.method.lower()]:
            item.setdefault(method, operation)
    scheme = {"type": "http", "scheme": "bearer", "description": "Whatever the app accepts: see x-sparda-protections."}
    info = {"title": graph.routes[0].app if graph.routes else "", "version": graph.source_hash[:12]}
    return {
        "openapi": "3.1.0",
        "info": info,
        "paths": dict(sorted(paths.items())),
        "components": {"securitySchemes": {"caller": scheme}},
    }
