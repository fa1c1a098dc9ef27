"""FastAPI's dependency injection: what each parameter of a handler or a dependency gets."""

from typing import Any

from sparda.python import catalog, dynamic, records, routing, schemas
from sparda.resolver import calls, conditions, expressions, libraries, objects, requests, shapes, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.program import Function
from sparda.resolver.terms import NONE, Term, const, plain

_PLACES = {
    "Query": "query",
    "Header": "header",
    "Cookie": "cookie",
    "Path": "path",
    "Body": "body",
    "Form": "body",
    "File": "body",
}
_INJECTS = ("Depends", "Security")
_GIVEN = ("Response", "BackgroundTasks", "SecurityScopes")
Parameter = tuple[str, Term, Call | None, Term | None]  # its name, type, marker and default


def _function(m: Machine, callee: Term) -> tuple[Function | None, int]:
    """The function whose signature counts, and how many of its parameters are taken already."""
    cls = callee if callee.kind == "class" else objects.class_of(callee)
    taken = int(bool(cls) or callee.kind == "bound") + (len(callee.parts[1].parts) if callee.kind == "partial" else 0)
    if cls:
        callee = objects.member(m, cls.parts[0], "__init__" if cls is callee else "__call__") or NONE
    found = routing.innermost(m, callee)
    return (found.parts[0] if found.kind == "function" else None), taken


def returned(m: Machine, handler: Term) -> Term:
    function, _ = _function(m, handler)
    return expressions.value_in(m, function.scope, function.returns) if function and function.returns else NONE


def _parameter(m: Machine, name: str, annotation: Term, default: Term | None) -> Parameter:
    _, notes = records.unwrapped(m, annotation)
    markers = [libraries.made_with(each) for each in (*notes, *terms.present(default or NONE)) if each.kind == "object"]
    marker = next((each for each in reversed(markers) if each.name in (*_INJECTS, *_PLACES)), None)
    if marker and default and default.kind == "object":
        default = None if marker.name in _INJECTS else marker.get(0, "default", default=const(...))
    return name, annotation, marker, None if plain(default) is ... else default


def _parameters(m: Machine, callee: Term) -> list[Parameter]:
    function, taken = _function(m, callee)
    if function:
        scope, given = function.scope, terms.named(callee.parts[2]) if callee.kind == "partial" else {}
        return [
            _parameter(
                m,
                name,
                expressions.value_in(m, scope, annotation) if annotation else NONE,
                default and expressions.value_in(m, scope, default),
            )
            for name, stars, annotation, default in function.parameters[taken:]
            if not stars and name not in given
        ]
    if callee.kind != "class":
        return []
    return [
        _parameter(m, name, kind, objects.member(m, callee.parts[0], name))
        for name, kind in records.fields(m, callee).items()
    ]


class Injector:
    def __init__(self, path: dict[str, Term]) -> None:
        self._path = path
        self.inputs: list[dict[str, Any]] = []
        self.validates = False
        self._solved: dict[tuple[Term, tuple[Term, ...]], Term] = {}
        self._scopes: tuple[Term, ...] = ()

    def start(self) -> None:
        self._solved = {}

    def listed(self, m: Machine, item: Term) -> None:
        """An item of a `dependencies` list."""

        def run(each: Term) -> None:
            if each.kind == "object" and libraries.last_name(each) in _INJECTS:
                self._depend(m, libraries.made_with(each), NONE)
            elif each is not terms.ABSENT:
                dynamic.passes(m, each, "dependency")

        solved = dict(self._solved)
        m.over(item, run)
        self._solved = solved if item.kind == "choice" else self._solved

    def call(self, m: Machine, callee: Term) -> Term:
        if callee.kind == "choice":
            return m.over(callee, lambda each: self.call(m, each))
        if callee.kind in ("library", "call", "attr", "op") or (
            callee.kind == "object" and not objects.class_of(callee)
        ):
            if catalog.is_known(libraries.package(callee)):
                return libraries.opaque(Call(callee, [], {}))
            dynamic.passes(m, callee, "dependency")
            return (
                terms.make("caller", "caller", None, adds=terms.CALLER)
                if "user" in repr(callee).lower()
                else libraries.opaque(Call(callee, [], {}))
            )
        if (
            callee.kind == "function"
            and (owner := callee.parts[0].owner)
            and callee.parts[0].parameters[:1]
            and callee.parts[0].parameters[0][0] == "self"
        ):
            callee = terms.make("bound", callee, self._controller(m, terms.make("class", owner)), keeps=0)
        parameters = m.derived(("parameters", callee), lambda: _parameters(m, callee))
        return calls.call(m, callee, [], {each[0]: self._argument(m, *each) for each in parameters})

    def _controller(self, m: Machine, cls: Term) -> Term:
        """A class whose methods are routes gets its declared fields injected too."""
        instance = self.call(m, cls) if objects.member(m, cls.parts[0], "__init__") else calls.call(m, cls, [], {})
        for name, kind in records.fields(m, cls).items():
            parameter = _parameter(m, name, kind, objects.member(m, cls.parts[0], name))
            if parameter[2]:
                m.set_field(instance, name, self._argument(m, *parameter))
        return instance

    def _depend(self, m: Machine, marker: Call, kind: Term) -> Term:
        callee, outer = marker.get(0, "dependency", default=kind), self._scopes
        self._scopes += tuple(terms.items(marker.get(1, "scopes")))
        if (key := (callee, self._scopes)) not in self._solved:
            self._solved[key] = terms.UNKNOWN  # for one that depends on itself
            value = self.call(m, callee)
            self._solved[key] = m.language.enter(m, value)[0] if value.kind == "generator" else value
        self._scopes = outer
        return m.narrowed(self._solved[key])

    def _argument(self, m: Machine, name: str, annotation: Term, marker: Call | None, default: Term | None) -> Term:
        kind, _ = records.unwrapped(m, annotation)
        if marker and marker.name in _INJECTS:
            return self._depend(m, marker, kind)
        if not libraries.bases(kind).isdisjoint(("Request", "HTTPConnection", "WebSocket")):
            return requests.request()
        if libraries.last_name(kind) in _GIVEN:
            given = m.new(kind, self._scopes if libraries.last_name(kind) == "SecurityScopes" else ())
            if libraries.last_name(kind) == "SecurityScopes":
                m.set_field(given, "scopes", terms.listing(self._scopes))
            return given
        if (kind.kind == "op" and kind.parts[0] == "missing") or (
            kind.kind == "library" and not catalog.is_known(libraries.package(kind))
        ):
            dynamic.passes(m, kind, "parameter's type")
            return terms.computed("injected", kind)
        schema = schemas.constrained(schemas.schema(m, annotation), marker)
        is_body = (
            records.classes_in(m, kind) and "enum" not in schema and not records.is_enum(kind)
        ) or libraries.last_name(kind) in ("dict", "Dict", "UploadFile")
        place = _PLACES[marker.name] if marker else "path" if name in self._path else "body" if is_body else "query"
        public = (marker and libraries.text_of(marker.get(None, "alias"))) or (
            name.replace("_", "-") if place == "header" else name
        )
        if marker and marker.name in ("Form", "File"):
            m.frame.inputs[shapes.FORM] = {}
        types = schema.get("type", "string")
        self.inputs.append(
            {
                "name": public,
                "in": place,
                "type": types if type(types) is str else types[0],
                "required": default is None,
                "schema": schema,
            }
            | ({"embedded": True} if marker and plain(marker.get(None, "embed")) else {})
        )
        if place == "path":
            return self._path.get(public, terms.UNKNOWN)
        if records.is_record(m, kind):
            self.validates = True
            return m.new(kind, [], {"**": requests.part(place, is_raw=False)})
        is_raw = libraries.last_name(kind) in ("", "dict", "Dict", "Any", "UploadFile") and kind.kind != "class"
        return requests.part(place, is_raw) if is_body else conditions.attribute(requests.part(place, is_raw), public)
