"""The pages of one flight: its waterfall, its replay and its trace."""

import json
from typing import Any

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from timeless.errors import UnusableInput
from timeless.flights import byproducts
from timeless.flights.index import Listed
from timeless.replay import runner, stepping, tasks
from timeless.replay.results import Result
from timeless.replay.runner import Run
from timeless.viewer import columns, waterfall
from timeless.viewer.site import Site


def _page(site: Site, listed: Listed, **more: Any) -> Response:
    flight, redacted = site.flight(listed), dict[str, list[str]]()
    for kind, where in flight.redaction.replaced:
        redacted.setdefault(kind, []).append(where)
    return site.render(
        "flight.html",
        flight=flight,
        actions=[each for offer in site.actions for each in offer(listed)],
        sent=waterfall.body(flight.request.headers, flight.request.body),
        received=waterfall.body(flight.response.headers, flight.response.body),
        redacted=redacted,
        **waterfall.of(flight) | more,
    )


def _run(site: Site, listed: Listed, study: dict[str, Any] | None = None) -> tuple[Run, Result]:
    planned, problems = tasks.planned(site.store, [site.file(listed)], site.app)
    if problems:
        raise UnusableInput(problems[0])
    with site.one_at_a_time:
        (run,) = runner.replay([planned[0]._replace(study=study)])
    if isinstance(run.result, UnusableInput):
        raise run.result
    return run, run.result


def _replay(site: Site, request: Request) -> Response:
    listed = site.listed(request)
    try:
        _, result = _run(site, listed)
    except UnusableInput as problem:
        return _page(site, listed, refusal=str(problem))
    sides = result.divergence
    rows = [columns.marked(sides.recorded, sides.asked)] if sides else columns.of(result.diff)
    return _page(site, listed, result=result, rows=rows)


def _record_trace(site: Site, request: Request) -> Response:
    listed = site.listed(request)
    run, result = _run(site, listed, stepping.study())
    if not stepping.keep(run):
        raise UnusableInput(result.reason)
    return RedirectResponse(f"/flights/{listed.id}/trace", 303)


def _trace(site: Site, request: Request) -> Response:
    listed = site.listed(request)
    return site.render("trace.html", flight=listed, has_trace=listed.id in byproducts.flights_with(byproducts.TRACE))


def _steps(site: Site, request: Request) -> Response:
    return Response(
        json.dumps(byproducts.kept(site.listed(request).id, byproducts.TRACE)), media_type="application/json"
    )


def _actions(listed: Listed) -> list[tuple[str, str, str]]:
    url, has_trace = f"/flights/{listed.id}/trace", listed.id in byproducts.flights_with(byproducts.TRACE)
    return [("Step through", "get" if has_trace else "post", url)]


def register(site: Site) -> None:
    site.actions.insert(0, _actions)
    site.add("/flights/{id}", lambda site, request: _page(site, site.listed(request)))
    site.add("/flights/{id}", _replay, "POST")
    site.add("/flights/{id}/trace", _trace)
    site.add("/flights/{id}/trace", _record_trace, "POST")
    site.add("/flights/{id}/trace.json", _steps)
