"""What Python's responses and records give away."""

from sparda.logic import Formula
from sparda.python import records
from sparda.resolver import libraries, objects, responses, terms
from sparda.resolver.machine import Machine
from sparda.resolver.terms import Term

_ENVELOPES = (
    "Response",
    "JSONResponse",
    "JsonResponse",
    "ORJSONResponse",
    "HttpResponse",
    "PlainTextResponse",
    "jsonify",
)


class _Walk(responses.Walk):
    def _object(self, term: Term, formula: Formula, level: int) -> None:
        made = libraries.made_with(term)
        if made.origin == "page":
            self.add("page", libraries.text_of(made.get(0, "template_name", "name")) or "", formula)
        if (cls := objects.class_of(term)) and records.is_record(self._m, cls):
            for name in records.field_names(self._m, cls) if level == 2 and not self._is_filtered else ():
                self.add("field", name, formula)
            level = 0
        elif made.name == "jsonify":
            self.visit(terms.mapping(made.keywords), formula, level)
        elif made.name not in _ENVELOPES:
            level = min(level, 1)
        for name in ("headers", "status", "status_code"):
            made.keywords.pop(name, None)
        for value in (*made.values, *self._m.heap.get(term, {}).values()):
            self.visit(value, formula, level)


def respond(m: Machine, value: Term, fields: tuple[str, ...] | None = None) -> Term:
    """What middleware gets back says nothing of what is sent."""
    responses.send(m, _Walk(m, fields is not None), value, fields)
    return any_response()


def any_response() -> Term:
    return terms.make("object", libraries.library("starlette.Response"), None, terms.EMPTY, terms.NO_KEYWORDS)
