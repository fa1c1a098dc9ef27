"""The compiler's laws. Each check gives the ways in which it is broken."""

from typing import Any

from sparda import compiler, export, openapi, ubg
from sparda.facts import Graph
from sparda.rules.reading import shape
from sparda.sources import Sources


def soundness(graph: Graph, document: dict[str, Any]) -> list[str]:
    known = {node["id"] for node in document["nodes"]}
    broken = [
        f"an edge dangles at {end}"
        for edge in document["edges"]
        for end in (edge["from"], edge["to"])
        if end not in known
    ]
    if not broken:
        written = ubg.loads(ubg.encoded(document))
        broken += [
            f"the file doesn't keep all of {route.label}" for route in graph.routes if route not in written.routes
        ]
        broken += ["the file doesn't keep the tables and blind spots"] * (written[1:] != graph[1:])
    return broken


def completeness(graph: Graph, document: dict[str, Any]) -> list[str]:
    """A guard, a table that is read and a parent table point at what reaches them, so direction doesn't count."""
    neighbours: dict[str, list[str]] = {}
    for edge in document["edges"]:
        neighbours.setdefault(edge["from"], []).append(edge["to"])
        neighbours.setdefault(edge["to"], []).append(edge["from"])
    waiting = [node["id"] for node in document["nodes"] if node["kind"] == "entrypoint"]
    reached = set(waiting)
    while waiting:
        found = set(neighbours.get(waiting.pop(), ())) - reached
        reached |= found
        waiting += found
    broken = [f"no route reaches {node['id']}" for node in document["nodes"] if node["id"] not in reached]
    back = {(route.method, shape(route.path)) for route in openapi.routes_of(export.spec(graph))}
    lost = [route for route in graph.routes if (route.method, shape(export.path_of(route))) not in back]
    return (
        broken
        + [f"export to OpenAPI and back loses {route.label}" for route in lost]
        + ["an empty graph proves nothing"] * (not graph.routes)
    )


def check(sources: Sources) -> dict[str, list[str]]:
    graph = compiler.compiled(sources).graph()
    document, cold = ubg.document(graph), sources.uncached()
    again = {"a cold compile": compiler.compiled(cold)}
    cold.cache.graphs.clear()
    cold.cache.parts.clear()
    again["a compile from cached parts"] = compiler.compiled(cold)
    determinism = [
        f"{name} gives other bytes" for name, each in again.items() if ubg.dumps(each.graph()) != ubg.encoded(document)
    ]
    return {
        "determinism": determinism,
        "soundness": soundness(graph, document),
        "completeness": completeness(graph, document),
    }
