"""The list of routes, and one route's page."""

import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from sparda import project
from sparda.facts import Graph, Route
from sparda.rules import premise, reading
from sparda.viewer import picture
from timeless.errors import UnusableInput
from timeless.flights.index import Listed
from timeless.flights.model import Flight
from timeless.viewer.site import Site, link

_OPENED = 30  # flights of each status, from the newest


class _Pages:
    def __init__(self) -> None:
        self._compiling, self._graph = threading.Lock(), Graph((), (), (), "")

    def graph(self) -> Graph:
        with self._compiling:
            found = project.around(Path.cwd())
            if found.sources.hash != self._graph.source_hash:
                self._graph = found.graph()
            return self._graph

    def _flights(self, site: Site, graph: Graph) -> dict[tuple[str, str], list[Listed]]:
        """By a route's app and label."""
        kinds: dict[tuple[str, str], list[Listed]] = {}
        for each in site.shelf.listing().flights:
            if premise.is_routed(summary := each.summary):
                kinds.setdefault((summary.method, summary.route or summary.path), []).append(each)
        found: dict[tuple[str, str], list[Listed]] = {}
        for flights in kinds.values():
            for key in {(route.app, route.label) for route in premise.routes_for(graph, flights[0].summary)}:
                found.setdefault(key, []).extend(flights)
        return found

    def routes(self, site: Site, request: Request) -> Response:
        graph, text = self.graph(), request.query_params.get("q", "").strip()
        flights = self._flights(site, graph)
        rows = [
            (each, reading.protections(each), len(flights.get((each.app, each.label), ())))
            for each in graph.routes
            if text.lower() in each.label.lower()
        ]
        return site.render("routes.html", rows=rows, graph=graph, text=text, none=project.NO_ROUTES)

    def route(self, site: Site, request: Request) -> Response:
        graph, wanted = self.graph(), (request.query_params.get("app"), request.query_params.get("label"))
        if not (route := next((each for each in graph.routes if (each.app, each.label) == wanted), None)):
            raise HTTPException(404, "The working tree has no such route.")
        listed, opened, statuses = (
            self._flights(site, graph).get((route.app, route.label), []),
            list[Flight](),
            Counter[int](),
        )
        for each in reversed(listed):
            statuses[each.summary.status] += 1
            if statuses[each.summary.status] <= _OPENED:
                with suppress(UnusableInput):
                    opened.append(site.flight(each))
        own = (
            {"method": listed[-1].summary.method, "route": listed[-1].summary.route or listed[-1].summary.path}
            if listed
            else {}
        )
        shown = {"statuses": sorted(statuses.items()), "opened": len(opened), "total": len(listed), "filters": own}
        return site.render("route.html", route=route, **shown | picture.of(route, opened, len(listed)))

    def of_flight(self, site: Site, request: Request) -> Response:
        found: list[Route] = premise.routes_for(self.graph(), site.listed(request).summary)
        if not found:
            raise HTTPException(404, "The working tree's graph has no route for this flight.")
        return RedirectResponse(link("/route", app=found[0].app, label=found[0].label), 303)


def register(site: Site) -> None:
    pages = _Pages()
    site.tabs["Routes"] = 2, "/routes"
    site.actions.append(
        lambda listed: [("Route", "get", f"/flights/{listed.id}/route")] * (listed.summary.method != "JOB")
    )
    site.add("/routes", pages.routes)
    site.add("/route", pages.route)
    site.add("/flights/{id}/route", pages.of_flight)
