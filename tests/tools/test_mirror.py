import json
import re
import shutil
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.testclient import TestClient

from sparda import compiler, openapi, sources
from sparda.cache import Cache
from sparda.doubles import placeholders
from sparda.doubles.mirror import Mirror
from sparda.endpoints import Table
from tests.tools.site import SPARDA, Site

SIGNED_IN = {"authorization": "Bearer anything"}


@pytest.mark.parametrize(
    ("app", "created"),
    [
        ("fastapi", {"title": "string", "id": 0}),
        ("flask", {"id": None, "title": None}),
        ("express", {"id": None, "title": None}),
    ],
)
def test_it_answers_from_the_graph_alone(tmp_path, app, created):
    site = Site(tmp_path, app)
    site.json("ubg")
    graph = (site.folder / ".sparda/ubg.json").rename(tmp_path / "ubg.json")
    shutil.rmtree(site.folder)
    site.folder.mkdir()
    with site.running([*SPARDA, "mirror", str(graph), "--port", "PORT"]) as http:
        replies = [
            http.post("/notes", headers=SIGNED_IN),
            http.get("/reset"),
            http.delete("/notes/7", headers=SIGNED_IN),
            http.get("/notes/7"),
            http.get("/notes/7", headers={"authorization": "Bearer"}),
            http.patch("/notes"),
            http.get("/reset", headers={"host": "elsewhere.example"}),
            http.get("/nowhere"),
        ]
    assert [each.status_code for each in replies] == [201, 200, 204, 401, 401, 405, 403, 404]
    assert {each.headers["x-sparda-mirror"] for each in replies} == {"true"}
    assert [each.json() for each in replies[:2]] == [created, {"ok": True}]
    assert {"method": "POST", "path": "/notes", "guarded": True} in replies[-1].json()["routes"]


@pytest.mark.parametrize(("text", "said"), [(None, "run `sparda ubg`"), ("[]", "isn't a graph"), ("{", "ubg.json: ")])
def test_a_graph_that_cannot_be_used_is_named(tmp_path, text, said):
    site = Site(tmp_path)
    site.write({"ubg.json": text} if text else {})
    done = site.sparda("mirror")
    assert (done.returncode, said in done.stderr) == (2, True)


def _mirror(schema, **more):
    answer = {"description": "", "content": {"application/json": {"schema": schema}}}
    spec = {"openapi": "3.1.0", "paths": {"/a": {"get": {"responses": {"202": answer}}}}} | more
    return TestClient(Mirror(Table(openapi.routes_of(json.loads(json.dumps(spec))))), "http://localhost")


def test_a_spec_says_which_credential_counts():
    schemes = {"securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Pass"}}}
    http = _mirror({}, components=schemes, security=[{"key": []}])
    assert [http.get("/a", headers=each).status_code for each in (SIGNED_IN, {"x-pass": "1"})] == [401, 202]


_SCALARS = st.one_of(
    st.builds(
        lambda low, more: {"type": "integer", "exclusiveMinimum": low, "maximum": low + more},
        st.integers(-9, 9),
        st.integers(1, 5),
    ),
    st.builds(
        lambda low, more: {"type": "string", "minLength": low, "maxLength": low + more},
        st.integers(0, 9),
        st.integers(0, 5),
    ),
    st.sampled_from([{"type": "string", "format": each} for each in ("uuid", "date", "email", "ipv4")]),
    st.sampled_from(
        [
            {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
            {"type": "integer", "minimum": 7, "multipleOf": 5},
            {"type": "string", "pattern": "^[A-Z]{3}$", "examples": ["EUR"]},
            {"type": ["boolean", "null"]},
            {"enum": ["a", "b"]},
            {"const": 3},
        ]
    ),
)


def _holding(inner):
    records = st.dictionaries(st.sampled_from("abc"), inner, min_size=1).map(
        lambda each: {"type": "object", "properties": each, "required": list(each)}
    )
    return st.one_of(
        records,
        records.map(lambda each: {"allOf": [each, {"properties": {"z": {"type": "string"}}, "required": ["z"]}]}),
        inner.map(lambda each: {"anyOf": [{"type": "null"}, each]}),
        st.builds(lambda each, low: {"type": "array", "items": each, "minItems": low}, inner, st.integers(0, 2)),
    )


@given(st.recursive(_SCALARS, _holding, max_leaves=8))
def test_a_response_is_valid_under_the_specs_own_schema(schema):
    answer = {"description": "", "content": {"application/json": {"schema": schema}}}
    (route,) = openapi.routes_of({"openapi": "3.1.0", "paths": {"/a": {"get": {"responses": {"200": answer}}}}})
    jsonschema.validate(placeholders.of(route.returns), schema, format_checker=jsonschema.FormatChecker())


def test_a_schema_that_holds_itself_ends():
    node = {
        "type": "object",
        "properties": {"children": {"type": "array", "items": {"$ref": "#/components/schemas/N"}}},
    }
    http = _mirror({"$ref": "#/components/schemas/N"}, components={"schemas": {"N": node}})
    assert http.get("/a").json() == {"children": [{"children": []}]}


def test_signing_in_needs_no_header_and_a_preflight_for_all_paths_hides_no_404():
    app = Path(__file__).parents[1] / "graph/blind/node/express_recipes"
    routes = list(compiler.compiled(sources.in_folder(app, Cache())).graph().routes)
    table = Table([*routes, routes[0]._replace(method="OPTIONS", path="/*")])
    (login,) = (each for each in table.offered.values() if re.search("login|session|sign-?in", each.path))
    http = TestClient(Mirror(table), "http://localhost")
    assert [http.post(login.path, json=each).status_code < 300 for each in (None, {"password": "a"})] == [False, True]
    assert http.get("/nowhere").status_code == 404
