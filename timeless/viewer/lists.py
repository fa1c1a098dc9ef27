"""The pages that list flights and failures."""

from collections.abc import Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from timeless.flights import selection
from timeless.flights.index import Listed
from timeless.viewer.site import Site

PER_PAGE = 100
_FIELDS = ("q", "status", "since", "until", "service", "release", "route", "method", "cause", "place")
_READERS: dict[str, Callable[[str], Any]] = {
    "status": selection.statuses,
    "since": selection.moment,
    "until": selection.moment,
}


def _holding(flights: list[Listed], text: str) -> list[Listed]:
    def has(flight: Listed) -> bool:
        it = flight.summary
        return (
            text in f"{flight.id} {it.method} {it.path} {it.route} {it.exception} {it.request_id} {it.trace_id}".lower()
        )

    return list(filter(has, flights))


def _chosen(site: Site, request: Request, failures: bool) -> dict[str, Any]:
    listing, filters = site.shelf.listing(), {}
    given = {name: value for name in _FIELDS if (value := request.query_params.get(name, "").strip()[:500])}
    shown = {"given": given, "problems": listing.problems, "total": len(listing.flights), "error": "", "flights": []}
    for name in (each for each in selection.FILTERS if each in given):
        try:
            filters[name] = _READERS.get(name, str)(given[name])
        except ValueError as error:
            return shown | {"error": f"{name.title()}: {error}", "status": 400}
    flights = selection.chosen(listing.flights, failures or "cause" in given, filters)
    if "method" in given:
        flights = [each for each in flights if each.summary.method == given["method"].upper()]
    if "cause" in given:
        wanted = given["cause"], given.get("place", "")
        flights = [each for each in flights if selection.failure(each.summary) == wanted]
    return shown | {"flights": _holding(flights, given["q"].lower()) if "q" in given else flights}


def _paged(request: Request, rows: list[Any]) -> dict[str, Any]:
    asked, pages = request.query_params.get("page", "")[:9], max(1, -(-len(rows) // PER_PAGE))
    page = min(max(int(asked), 1), pages) if asked.isdecimal() else 1
    return {"rows": rows[(page - 1) * PER_PAGE :][:PER_PAGE], "page": page, "pages": pages}


def _flights(site: Site, request: Request) -> Response:
    found = _chosen(site, request, failures=False)
    return site.render("flights.html", **found | _paged(request, found["flights"][::-1]))


def _failures(site: Site, request: Request) -> Response:
    found = _chosen(site, request, failures=True)
    rows = selection.by_failure(found["flights"])
    return site.render("failures.html", **found | _paged(request, rows), groups=len(rows))


def register(site: Site) -> None:
    site.tabs |= {"Flights": (0, "/"), "Failures": (1, "/failures")}
    site.add("/", _flights)
    site.add("/failures", _failures)
