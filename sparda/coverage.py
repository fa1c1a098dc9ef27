"""The routes that no flight has reached, for `timeless replay --cover`."""

from pathlib import Path

from sparda import project
from sparda.rules import premise
from timeless.errors import UnusableInput
from timeless.flights.model import Summary


def without_flights(summaries: list[Summary]) -> list[str]:
    graph = project.around(Path.cwd()).graph()
    if not graph.routes:
        raise UnusableInput("sparda finds no routes here")
    distinct = {(each.method, each.route or each.path): each for each in filter(premise.is_routed, summaries)}
    reached = {route.label for each in distinct.values() for route in premise.routes_for(graph, each)}
    return sorted({route.label for route in graph.routes} - reached)
