"""Compiles OpenAPI 3 specs into routes."""

import json
import pickle
import re
from functools import reduce
from typing import Any

import msgspec

from sparda import facts
from sparda.facts import BlindSpot, Effect, Guard, Route, Step, Test
from sparda.logic import FALSE, TRUE, Logic
from sparda.sources import SCRIPTS, Sources
from sparda.summary import Unreadable

Json = dict[str, Any]
METHODS = ("get", "post", "put", "patch", "delete", "head", "options", "trace")
_IS_SPEC = re.compile(rb"(?m)(?:^|^\xef\xbb\xbf|\")(openapi)[\"']?\s*:\s*[\"']?3")
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_SIZES = ("minLength", "maxLength", "minItems", "maxItems")
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_MAX_DEPTH, _MAX_REQUIRED_DEPTH, _MAX_STEPS = 3, 7, 2_000_000
FORM = "application/x-www-form-urlencoded"
STANDS_FOR = "x-sparda-method"  # a method that OpenAPI has no word for


def _table(value: Any) -> Json:
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _scalars(values: list[Any]) -> list[Any]:
    is_plain = len(values) < 1000 and not any(isinstance(each, list | dict) for each in values)
    return json.loads(json.dumps(values, default=str)) if is_plain else []


def _own(given: Json) -> Json:
    """What a schema says by itself, as JSON Schema has it today."""
    types = [each for each in _TYPES if each in (_list(given.get("type")) or [given.get("type")])]
    found: Json = {"type": types[0] if len(types) == 1 else types} if types else {}
    found |= {key: given[key] for key in ("format", "pattern") if isinstance(given.get(key), str)}
    found |= {key: given[key] for key in _SIZES if type(given.get(key)) is int and 0 <= given[key] < 2**53}
    found |= {key: given[key] for key in _BOUNDS if type(given.get(key)) in (int, float) and abs(given[key]) < 2**53}
    for bound in ("minimum", "maximum"):
        if given.get(f"exclusive{bound.title()}") is True and bound in found:  # as 3.0 says it
            found[f"exclusive{bound.title()}"] = found.pop(bound)
    if found.get("multipleOf", 1) <= 0:
        del found["multipleOf"]
    if values := _scalars([given["const"]] if "const" in given else _list(given.get("enum"))):
        found["enum"] = values
    # Only an example is sure to fit a pattern.
    examples = [*_list(given.get("examples")), given.get("example"), given.get("default")]
    fitting = [each for each in examples if isinstance(each, str)][:1]
    return found | ({"examples": fitting} if fitting and "pattern" in found else {})


def _joined(one: Json, other: Json) -> Json:
    found = one | other
    if "properties" in found:
        a, b = one.get("properties", {}), other.get("properties", {})
        found["properties"] = {name: _joined(a.get(name, {}), b.get(name, {})) for name in a | b}
        found.setdefault("type", "object")
    required = list(dict.fromkeys((*one.get("required", ()), *other.get("required", ()))))
    return found | ({"required": required} if required else {})


class _Spec:
    def __init__(self, path: str, text: str) -> None:
        import yaml

        try:
            is_json = text.lstrip().startswith("{")
            # The loader that is written in C would crash on deep nesting.
            self._root = _table(json.loads(text) if is_json else yaml.load(text, yaml.SafeLoader))
        except (ValueError, yaml.YAMLError) as error:
            raise Unreadable(f"it doesn't parse: {' '.join(str(error).split())[:200]}") from None
        if not str(self._root.get("openapi")).startswith("3"):
            raise Unreadable("it isn't an OpenAPI 3 spec")
        self._path, self._steps = path, 0
        found = enumerate(text.splitlines(), 1)
        self._lines = {
            match[1]: number
            for number, line in found
            if (match := re.match(r"\s*[\"']?(/[^\"'\s]*?)[\"']?\s*:(\s|$)", line))
        }
        self._unread: set[str] = set()
        self._schemas: dict[tuple[int | str, bool, int], Json] = {}

    def _resolved(self, value: Any) -> Json:
        for _ in range(50):
            self._steps += 1
            if self._steps > _MAX_STEPS:
                raise Unreadable(f"it expands to more than {_MAX_STEPS:,} parts")
            if not isinstance(reference := _table(value).get("$ref"), str):
                break
            value = self._root if reference.startswith("#/") else None
            for key in reference[2:].split("/"):
                value = _table(value).get(key.replace("~1", "/").replace("~0", "~"))
            self._unread.update([reference] if value is None else ())
        return _table(value)

    def _schema(self, value: Any, is_input: bool = False, depth: int = 0, hops: int = 0) -> Json:
        """With no references. Deep down it keeps only what is required, and of a result's choices only the first."""
        given, reference = self._resolved(value), _table(value).get("$ref")
        key = (reference if isinstance(reference, str) else id(value), is_input, depth)
        if key in self._schemas or depth > _MAX_REQUIRED_DEPTH or hops > 8:
            return self._schemas.get(key, {})
        found, choices = _own(given), _list(given.get("oneOf") or given.get("anyOf"))
        real = [each for each in choices if _table(each).get("type") != "null"]
        for part in (*_list(given.get("allOf")), *(real[:1] if len(real) == 1 or not is_input else ())):
            found = _joined(found, self._schema(part, is_input, depth, hops + 1))
        found = _joined(found, self._properties(given, is_input, depth))
        if "items" in given and (depth < _MAX_DEPTH or found.get("minItems")):
            found["items"] = self._schema(given["items"], is_input, depth + 1)
        if "type" in found and (given.get("nullable") is True or len(real) < len(choices)):
            found["type"] = list(dict.fromkeys([*(_list(found["type"]) or [found["type"]]), "null"]))
        self._schemas[key] = found
        return found

    def _properties(self, given: Json, is_input: bool, depth: int) -> Json:
        every, hidden = _table(given.get("properties")), "readOnly" if is_input else "writeOnly"
        left_out = {name for name, each in every.items() if self._resolved(each).get(hidden)}
        required = [name for name in _list(given.get("required")) if isinstance(name, str) and name not in left_out]
        shown = (name for name in every if name not in left_out and (depth < _MAX_DEPTH or name in required))
        own = {name: self._schema(every[name], is_input, depth + 1) for name in shown}
        return ({"properties": own} if every else {}) | (
            {"required": list(dict.fromkeys(required))} if required else {}
        )

    def _fields(self, value: Any) -> list[str]:
        names, waiting, seen = set[str](), [value], set()
        while waiting:
            if id(raw := waiting.pop()) in seen or not (schema := self._resolved(raw)):
                continue
            seen.add(id(raw))
            shown = {
                name: each
                for name, each in _table(schema.get("properties")).items()
                if not _table(each).get("writeOnly")
            }
            names.update(shown)
            waiting += (
                *shown.values(),
                schema.get("items"),
                *(each for key in ("allOf", "oneOf", "anyOf") for each in _list(schema.get(key))),
            )
        return sorted(names)

    def _content(self, holder: Any) -> Any:
        content = _table(self._resolved(holder).get("content"))
        return next(
            (_table(content[kind]).get("schema") for kind in sorted(content, key=lambda kind: "json" not in kind)), None
        )

    def _input(self, name: str, place: str, is_required: Any, given: Any) -> Json:
        schema = self._schema(given, is_input=True)
        kind = next(iter(_list(schema.get("type"))), None) or schema.get("type") or "string"
        return {"name": name, "in": place, "type": str(kind), "required": bool(is_required), "schema": schema}

    def _security(self, stated: Any) -> tuple[tuple[Test, ...], str]:
        """Any one requirement will do, with all of its schemes and scopes. A scheme is known by what it is."""
        schemes = _table(_table(self._root.get("components")).get("securitySchemes"))

        def tests(name: str, scopes: Any) -> list[Test]:
            scheme = self._resolved(schemes.get(name))
            what = (
                " ".join(str(scheme[key]).lower() for key in ("type", "scheme", "in", "name") if key in scheme) or name
            )
            wanted = [
                Test(f"the caller has the scope {each}", facts.CALLER, anonymous=False)
                for each in _list(scopes)
                if isinstance(each, str)
            ]
            return [Test(f"a credential ({what}) is verified", facts.CREDENTIAL, anonymous=False), *wanted]

        options = [[test for pair in _table(each).items() for test in tests(*pair)] for each in _list(stated)] or [[]]
        logic, order = Logic(), sorted({test for option in options for test in option})
        variables = {test: logic.variable() for test in order}
        formula = reduce(
            logic.either, (reduce(logic.both, map(variables.__getitem__, option), TRUE) for option in options), FALSE
        )
        return tuple(order), logic.dump(formula)

    def _route(self, path: str, method: str, operation: Json, shared: list[Any]) -> Route:
        self._unread = set()
        at = Step(str(operation.get("operationId") or method), self._path, self._lines.get(path, 1))
        tests, condition = self._security(operation.get("security", self._root.get("security")))
        parameters = {
            (each.get("in"), str(each.get("name"))): each
            for each in map(self._resolved, shared + _list(operation.get("parameters")))
            if isinstance(each.get("in"), str)
        }
        inputs = [
            self._input(name, str(place), each.get("required"), each.get("schema"))
            for (place, name), each in parameters.items()
        ]
        if body := self._content(operation.get("requestBody")):
            holder = self._resolved(operation["requestBody"])
            kinds = _table(holder.get("content"))
            is_form = FORM in kinds and not any("json" in each for each in kinds)
            inputs.append(
                self._input("body", "body", holder.get("required"), body) | ({"form": True} if is_form else {})
            )
        successes = sorted(
            (pair for pair in _table(operation.get("responses")).items() if pair[0][:1] == "2"),
            key=lambda pair: pair[0],
        )
        code, returned = (successes[0][0], self._content(successes[0][1])) if successes else ("", None)
        effects = [Effect(facts.RESPONSE, "success", "", condition, *at[1:])]
        effects += (
            [Effect(facts.RESPONSE, "fields", "\n".join(names), condition, *at[1:])]
            if (names := self._fields(returned))
            else []
        )
        method = str(operation.get(STANDS_FOR, method)).upper()
        if method not in facts.SAFE_METHODS:
            sent = self._fields(body) + list(_table(self._resolved(body).get("properties")))
            excuse = "login" * bool(
                any("passw" in name.lower() for name in sent) and method == "POST" and "{" not in path
            )
            effects.insert(0, Effect(facts.DB_WRITE, "change", facts.UNKNOWN_TABLE, condition, *at[1:], excuse=excuse))
        guards = (Guard(at._replace(name="security"), condition, facts.CREDENTIAL),) * (condition != "1")
        spots = tuple(
            BlindSpot("spec", name, *at[1:], "", "this reference leads outside the spec, or nowhere")
            for name in sorted(self._unread)
        )
        return Route(
            method,
            path,
            self._path,
            "openapi",
            at,
            tuple(inputs),
            self._schema(returned) or None,
            bool(body),
            tests,
            guards,
            tuple(effects),
            spots,
            status=int(code) if re.fullmatch("2[0-9][0-9]", code) else 200,
            summary=" ".join(summary.split())[:500] if isinstance(summary := operation.get("summary"), str) else "",
        )

    def routes(self) -> list[Route]:
        items = {
            path: self._resolved(item) for path, item in _table(self._root.get("paths")).items() if path.startswith("/")
        }
        found = [
            self._route(path, method, _table(item[method]), _list(item.get("parameters")))
            for path, item in items.items()
            for method in METHODS
            if method in item
        ]
        return list({route.label: route for route in found}.values())


def compile_specs(sources: Sources) -> tuple[list[bytes], list[BlindSpot]]:
    """Pickled lists of routes, and blind spots."""
    routes, spots = [], []
    for path in sources.digests:
        if path.endswith((".py", ".sql", ".toml", ".prisma", "package.json", *SCRIPTS)) or not sources.is_product(path):
            continue
        if sources.found(path, _IS_SPEC) or "openapi" in path.lower() or len(sources.digests) == 1:
            try:
                found = _Spec(path, sources.read(path).decode("utf-8-sig")).routes()
                msgspec.json.encode(found)  # it refuses text that the graph's file couldn't hold
                routes.append(pickle.dumps(found))
                spots.append(
                    BlindSpot(
                        "spec",
                        "the code behind the spec",
                        path,
                        1,
                        "",
                        "a spec says what is meant, and the code isn't read",
                    )
                )
            except (Unreadable, UnicodeError, RecursionError, msgspec.EncodeError) as problem:
                spots.append(sources.unreadable(path, problem))
    return routes, spots


def routes_of(spec: Json) -> list[Route]:
    return _Spec("openapi.json", json.dumps(spec)).routes()
