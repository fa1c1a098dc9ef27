"""Answers from the graph alone."""

from starlette.requests import Request
from starlette.responses import Response

from sparda.doubles import placeholders
from sparda.doubles.server import Double, as_json
from sparda.endpoints import Endpoint
from sparda.rules.reading import is_answer


class Mirror(Double):
    name = "mirror"

    def answer(self, endpoint: Endpoint, request: Request) -> Response:
        route = endpoint.route
        answers = list(filter(is_answer, route.effects))
        if not answers:
            return as_json({"error": "the graph knows of no answer that this route gives"}, 501)
        redirects = all(each.op == "status" for each in answers)
        if redirects or not route.returns or route.status in (204, 205):
            return Response(None, int(answers[0].target) if redirects else route.status, {"x-sparda-schema": "none"})
        return as_json(placeholders.of(route.returns), route.status)
