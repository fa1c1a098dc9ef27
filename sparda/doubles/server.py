"""What the mirror and the twin share: routing, and guards."""

import json
import re
from collections.abc import Mapping
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from sparda import facts
from sparda.endpoints import METHODS, Endpoint, Table
from timeless.cli import serving

_CREDENTIAL = re.compile("authorization|cookie|key|token|secret|signature|auth|session")
_SCHEME = re.compile(r"a credential \((\S+) ?(\S*) ?(.*)\) is verified")
_TOKEN = re.compile("(?i)(refresh|reset)?_?token")
_MAX_PATH = 2000


def as_json(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(value), status, headers, "application/json")


def _fits(request: Request, kind: str, place: str, name: str) -> bool:
    """Whether a request has what one of a spec's security schemes asks for."""
    if kind == "apikey":
        places: dict[str, Mapping[str, str]] = {"header": request.headers, "query": request.query_params}
        return any(key.lower() == name and value for key, value in places.get(place, request.cookies).items())
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    return scheme.lower() == (place if kind == "http" else "bearer") and bool(value.strip())


def _is_a_way_in(request: Request, endpoint: Endpoint, tests: str) -> bool:
    """Signing in takes a password, and a reset or a refresh its own token. Neither comes in a header."""
    inputs, has_body = endpoint.route.inputs, request.headers.get("content-length", "0") != "0"
    fields = (
        name
        for each in inputs
        if each["in"] == "body"
        for name in (each["name"], *each.get("schema", {}).get("properties", ()))
    )
    in_query = (each["name"] for each in inputs if each["in"] == "query" and request.query_params.get(each["name"]))
    checks_password = bool(re.search(r"a row of \S+ password", tests))
    return (has_body and (checks_password or any(map(_TOKEN.fullmatch, fields)))) or any(
        map(_TOKEN.fullmatch, in_query)
    )


def _has_credential(request: Request, endpoint: Endpoint) -> bool:
    tests = [each.text for each in endpoint.route.tests if each.kind in (facts.CREDENTIAL, facts.CALLER)]
    if schemes := [match.groups() for each in tests if (match := _SCHEME.fullmatch(each))]:
        return any(_fits(request, *each) for each in schemes)
    named = " ".join(tests).lower()
    if _is_a_way_in(request, endpoint, named):
        return True
    headers = (
        value
        for name, value in request.headers.items()
        if (_CREDENTIAL.search(name) and not name.startswith("x-sparda-")) or f"header.{name}" in named
    )
    queried = (value for name, value in request.query_params.items() if f"query.{name.lower()}" in named)
    return any(value.strip().lower() not in ("", "bearer", "basic", "token") for value in (*headers, *queried))


class Double:
    name = ""

    def __init__(self, table: Table, is_on_loopback: bool = True) -> None:
        self._table, self._is_on_loopback = table, is_on_loopback

    def answer(self, endpoint: Endpoint, request: Request) -> Response:
        raise NotImplementedError

    def _respond(self, request: Request) -> Response:
        path, method = request.scope["path"], request.method
        if self._is_on_loopback and not serving.is_local(request.headers.get("host", "")):
            return as_json({"error": f"the {self.name} answers only under a loopback name"}, 403)
        if len(path) > _MAX_PATH:
            return as_json({"error": f"a path may have {_MAX_PATH:,} characters"}, 414)
        endpoint = self._table.find(method, path) or (self._table.find("GET", path) if method == "HEAD" else None)
        if not endpoint:
            if allowed := ", ".join(
                dict.fromkeys(each.method for each in self._table.fitting(path) if each.method in METHODS)
            ):
                return as_json({"error": f"this path takes {allowed}"}, 405, {"allow": allowed})
            return as_json({"error": "no route has this path", "routes": self._table.listing()}, 404)
        if endpoint.is_guarded and not _has_credential(request, endpoint):
            return as_json({"error": "this route needs a credential"}, 401, {"www-authenticate": "Bearer"})
        return self.answer(endpoint, request)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = self._respond(Request(scope))
        response.headers.update({f"x-sparda-{self.name}": "true", "x-content-type-options": "nosniff"})
        await response(scope, receive, send)
