"""What Python's responses and records give away."""

from sparda.logic import Formula
from sparda.python import records, schemas, web
from sparda.resolver import libraries, objects, responses, shapes, terms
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
        for value in (*made.values, *self._m.fields_of(term).values()):
            self.visit(value, formula, level)

    def shape(self, shaper: shapes.Shaper, term: Term, depth: int) -> shapes.Json | None:
        if (
            term.kind == "list"
            and not depth
            and any(terms.plain(each) for each in terms.present(web.status(self._m, term)))
        ):
            return shaper.of(term.parts[0])  # Flask's body and status
        if term.kind != "object":
            return {} if term.kind in ("const", "op") and not depth else None  # text, which may not be JSON
        made, cls = libraries.made_with(term), objects.class_of(term)
        if cls and records.is_record(self._m, cls):
            return schemas.schema(self._m, cls)
        if made.name == "jsonify" and not made.arguments:
            return shaper.record(made.keywords, depth)
        return shaper.of(made.get(0, "content", "data"), depth) if made.name in _ENVELOPES else {}


def respond(m: Machine, value: Term, fields: tuple[str, ...] | None = None) -> Term:
    """What middleware gets back says nothing of what is sent."""
    responses.send(m, _Walk(m, fields is not None), value, fields)
    return any_response()


def any_response() -> Term:
    return terms.make("object", libraries.library("starlette.Response"), None, terms.EMPTY, terms.NO_KEYWORDS)
