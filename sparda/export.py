"""A graph's routes as an OpenAPI 3.1 spec."""

import re

from sparda import facts
from sparda.facts import Graph, Route
from sparda.openapi import METHODS, STANDS_FOR, Json
from sparda.rules import reading


def path_of(route: Route) -> str:
    count = iter(range(len(route.path)))
    return (
        reading.PARAMETER.sub(
            lambda match: f"{{{match[1] or match[2] or f'part{next(count)}'}}}", route.path.replace("{?}", "{unknown}")
        )
        or "/"
    )


def _operation(route: Route, protections: list[str], is_guarded: bool) -> Json:
    def schema(given: Json) -> Json:
        return given.get("schema") or {"type": given["type"]}

    stated = {each["name"]: each for each in route.inputs if each["in"] == "path"}
    inputs = [
        stated.get(name, {"name": name, "in": "path", "type": "string"}) | {"required": True}
        for name in dict.fromkeys(re.findall(r"\{(\w+)\}", path_of(route)))
    ]
    inputs += (each for each in route.inputs if each["in"] not in ("path", "body"))
    operation: Json = {
        "summary": route.handler.name,
        "parameters": [
            {"name": each["name"], "in": each["in"], "required": each["required"], "schema": schema(each)}
            for each in inputs
        ],
        "responses": {
            "200": {"description": "Success"}
            | ({"content": {"application/json": {"schema": route.returns}}} if route.returns else {})
        },
        "security": [{"caller": []}] * is_guarded,
        "x-sparda-protections": protections,
    }
    if bodies := [each for each in route.inputs if each["in"] == "body"]:
        is_whole = len(bodies) == 1 and bodies[0]["type"] in ("object", "array")
        body = (
            schema(bodies[0])
            if is_whole
            else {"type": "object", "properties": {each["name"]: schema(each) for each in bodies}}
        )
        operation["requestBody"] = {
            "required": any(each["required"] for each in bodies),
            "content": {"application/json": {"schema": body}},
        }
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
