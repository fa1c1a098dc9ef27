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
_KEPT = ("type", "format", "enum")
_MAX_DEPTH, _MAX_STEPS = 3, 2_000_000
STANDS_FOR = "x-sparda-method"  # a method that OpenAPI has no word for


def _table(value: Any) -> Json:
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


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

    def _schema(self, value: Any, depth: int = 0) -> Json:
        given = self._resolved(value)
        found = {
            key: json.loads(json.dumps(given[key], default=str))
            for key in _KEPT
            if key in given
            and len(_list(given[key])) < 1000
            and not any(isinstance(each, list | dict) for each in _list(given[key]))
            and not isinstance(given[key], dict)
        }
        if depth >= _MAX_DEPTH:
            return found
        for part in _list(given.get("allOf")) or _list(given.get("oneOf") or given.get("anyOf"))[:1]:
            more = self._schema(part, depth + 1 if "$ref" not in _table(part) or given is not value else depth + 0.5)  # type: ignore[arg-type]
            found = (
                found
                | more
                | {key: {**found[key], **more[key]} for key in ("properties",) if key in found and key in more}
            )
        if "properties" in given:
            own = {
                name: self._schema(each, depth + 1)
                for name, each in _table(given["properties"]).items()
                if not _table(each).get("writeOnly")
            }
            found |= {"type": found.get("type", "object"), "properties": found.get("properties", {}) | own}
            found["required"] = [name for name in _list(given.get("required")) if isinstance(name, str) and name in own]
        return found | ({"items": self._schema(given["items"], depth + 1)} if "items" in given else {})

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
        schema = self._schema(given)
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
            inputs.append(self._input("body", "body", self._resolved(operation["requestBody"]).get("required"), body))
        returned = next(
            (
                self._content(each)
                for code, each in sorted(_table(operation.get("responses")).items())
                if code[:1] == "2"
            ),
            None,
        )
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
