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
    # A redirect or a refusal that came before routing has a route's path, and never reached it.
    routed = (each for each in summaries if each.status != 405 and (each.route or not 300 <= each.status < 500))
    distinct = {(each.method, each.route or each.path): each for each in routed}
    reached = {route.label for each in distinct.values() for route in premise.routes_for(graph, each)}
    return sorted({route.label for route in graph.routes} - reached)
