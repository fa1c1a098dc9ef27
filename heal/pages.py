"""The viewer's pages for heal's evidence."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from heal.report import TITLES
from timeless.cli import calling
from timeless.flights import byproducts
from timeless.flights.index import Listed
from timeless.replay.tasks import TESTS
from timeless.viewer import columns
from timeless.viewer.site import Site


def _is_a_report(found: Any) -> bool:
    """One in the repository may have been edited, or written by anyone."""
    texts = ("flight", "verdict", "route", "failure", "base")
    return (
        isinstance(found, dict)
        and all(isinstance(found.get(name), str) for name in texts)
        and found["flight"].isalnum()
        and all(isinstance(found.get(name), list) for name in ("reasons", "assumptions", "changed"))
        and isinstance(found.get("evidence"), dict)
        and found["evidence"].keys() == TITLES.keys()
    )


def _found(site: Site) -> Iterator[Any]:
    for file in sorted(TESTS.glob("*.evidence.json")):
        with suppress(OSError, ValueError, RecursionError):
            yield json.loads(file.read_bytes()) | {"file": str(file)}
    known = site.shelf.listing().by_id
    yield from (
        byproducts.kept(each, byproducts.EVIDENCE)
        for each in byproducts.flights_with(byproducts.EVIDENCE)
        if each in known
    )


def _reports(site: Site) -> dict[str, dict[str, Any]]:
    """By flight. A check made here is newer than the evidence on a branch."""
    return {each["flight"]: each for each in _found(site) if _is_a_report(each)}


def _every(site: Site, request: Request) -> Response:
    return site.render("fixes.html", reports=list(_reports(site).values()))


def _one(site: Site, request: Request) -> Response:
    if not (report := _reports(site).get(request.path_params["id"])):
        raise HTTPException(404, "No fix of this flight has been checked here.")
    has_flight = report["flight"] in site.shelf.listing().by_id
    return site.render("fix.html", report=report, titles=TITLES, as_columns=columns.of, has_flight=has_flight)


def _check(site: Site, request: Request) -> Response:
    listed = site.listed(request)
    with site.one_at_a_time:
        calling.run("sparda heal", listed.id, flags=["--check"], app=site.app or "", store=site.store.place)
    return RedirectResponse(f"/fixes/{listed.id}", 303)


def _actions(listed: Listed) -> list[tuple[str, str, str]]:
    url, is_checked = f"/fixes/{listed.id}", listed.id in byproducts.flights_with(byproducts.EVIDENCE)
    return [("Evidence", "get", url)] if is_checked else [("Check my fix", "post", url)] * listed.summary.failed


def register(site: Site) -> None:
    site.tabs["Fixes"] = 3, "/fixes"
    site.actions.append(_actions)
    site.add("/fixes", _every)
    site.add("/fixes/{id}", _one)
    site.add("/fixes/{id}", _check, "POST")
