"""Answers reads from samples, and only pretends to write. It has no client, so it can reach nothing."""

from urllib.parse import unquote

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from sparda.doubles.samples import Sample
from sparda.doubles.server import Double, as_json
from sparda.endpoints import Endpoint, Table


class Twin(Double):
    name = "twin"

    def __init__(self, table: Table, samples: dict[str, list[Sample]], is_on_loopback: bool = True) -> None:
        super().__init__(table, is_on_loopback)
        self._samples = samples

    def answer(self, endpoint: Endpoint, request: Request) -> Response:
        if endpoint.method != "GET":
            return as_json({"simulated": True, "route": endpoint.label, "message": "nothing was changed"}, 202)
        if not (known := self._samples.get(endpoint.key)):
            return as_json({"error": "the twin has no sample of this route: run `sparda twin --learn`"}, 501)
        path, query = request.scope["path"], request.scope["query_string"].decode("latin-1")
        sample = max(known, key=lambda each: (each.path == path, each.query == query))
        headers = {
            "content-type": sample.type,
            "x-sparda-sample": "exact" if (sample.path, sample.query) == (path, query) else "similar",
            "content-security-policy": "sandbox",  # a page may hold what a stranger typed
        }
        return Response(sample.body, sample.status, headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if target := dict(scope["headers"]).get(b"x-sparda-target"):  # `sparda dev`, which expects the router
            path, _, query = target.partition(b"?")
            scope = {**scope, "path": unquote(path.decode("latin-1")), "query_string": query}
        await super().__call__(scope, receive, send)
