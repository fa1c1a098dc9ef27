"""What becomes a read, what a call looks like, and what a read-back proves."""

import json
import textwrap

import pytest

from sparda.tools import backend, readback
from sparda.tools.catalog import Refused
from sparda.tools.client import Reply
from tests.tools.site import APPS, Site

FASTAPI = "import sqlite3\nfrom fastapi import FastAPI\napp = FastAPI()\ndb = sqlite3.connect('a')\n"
EXPRESS = 'const app = require("express")();\nconst wipe = (a, b) => b.json(require("fs").rmSync("x"));\n'
PACKAGE = {"package.json": (APPS / "express/package.json").read_text()}


@pytest.fixture
def compiled(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    site = Site(tmp_path)

    def of(files):
        site.write({name: textwrap.dedent(text) for name, text in files.items()})
        found = backend.detected(site.folder)
        found.tools = found.every_tool
        return found

    return of


@pytest.mark.parametrize(
    ("path", "body", "writes"),
    [
        ("/a", "db.execute(text)", True),
        ("/a", "db.execute(f'SELECT 1 FROM a {text} ((')", False),
        ("/a", "service.purge()", True),
        ("/a", "len(text)", False),
        ("/cache/clear", "len(text)", True),
    ],
)
def test_a_get_that_may_write_counts_as_a_write(compiled, path, body, writes):
    route = f"import service\n@app.get({path!r})\ndef a(text: str):\n    return {body}\n"
    (tool,) = compiled({"main.py": FASTAPI + route, "service.py": "def purge(): ...\ndef f(:"}).tools.values()
    assert (tool.writes, tool.is_enabled) == (writes, not writes)


@pytest.mark.parametrize("rival", ['"/jobs/:id/:action"', "/^.jobs.1.status$/"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_read_is_refused_where_an_earlier_route_would_write(compiled, rival, is_first):
    routes = [f"app.get({rival}, (a, b) => wipe(a, b));\n", 'app.get("/jobs/:id/status", (a, b) => b.json({}));\n']
    found = compiled(PACKAGE | {"app.js": EXPRESS + "".join(routes if is_first else routes[::-1])})
    read = found.tools["get_jobs_by_id_status"]
    if is_first:
        with pytest.raises(Refused, match="may lead to"):
            read.call({"id": "1"}, found.table)
    else:
        assert read.call({"id": "1"}, found.table).target == "/jobs/1/status"


def test_a_body_is_a_form_only_if_nothing_reads_it_as_json(compiled):
    source = """
        from flask import Flask, request
        app = Flask(__name__)
        app.before_request(lambda: print(request.form.get("language")))
        app.post("/form", endpoint="a")(lambda: request.form["a"])
        app.post("/json", endpoint="b")(lambda: request.get_json()["a"])
    """
    found = compiled({"app.py": source})
    bodies = [found.tools[each].call({"body": {"a": "&"}}, found.table).body for each in ("post_form", "post_json")]
    assert bodies == [b"a=%26", b'{"a": "&"}']


def test_a_pages_handler_has_a_tool_for_each_method_that_it_names(compiled):
    handler = 'export default (a, b) => { if (a.method === "DELETE") b.json({}); else b.json([]) }'
    found = compiled({"package.json": (APPS / "next/package.json").read_text(), "pages/api/a.js": handler})
    assert list(found.tools) == ["get_api_a", "delete_api_a"]


def test_a_file_that_does_not_parse_costs_no_choice(tmp_path):
    site, more = Site(tmp_path), "from fastapi import APIRouter\nrouter = APIRouter()\nrouter.get('/b')(lambda: 1)\n"
    site.write({"main.py": FASTAPI + "import more\napp.include_router(more.router)\napp.get('/a')(lambda: 1)\n"})
    site.write({"more.py": more})
    site.init()
    settings = site.settings
    site.write({"more.py": more + "def f(:"})
    done = site.sparda("init", "--yes")
    assert (done.returncode, "more.py" in done.stderr, site.settings) == (2, True, settings)


NOTE = {"id": 1, "title": "Tea", "tags": ["b", "a"], "place": {"city": "Oslo"}, "owners": [{"id": 4}]}
ROUTES = ("get /notes/{id}", "put /notes/{id}", "post /notes/{id}/comments", "post /notes/import")
ROUTES += ("get /notes/{id}/tags", "delete /notes/{id}/tags")


@pytest.mark.parametrize(
    ("name", "body", "status", "verdict"),
    [
        ("put_notes_by_id", {"title": "Tea", "tags": ["a", "b"], "place": {"city": "Oslo"}}, 200, "confirmed"),
        ("put_notes_by_id", {"title": "Tea", "tags": ["a", "c"]}, 200, "contradicted"),
        ("put_notes_by_id", {"title": "Tea", "place": {"city": "Bern"}}, 200, "contradicted"),
        ("put_notes_by_id", {"title": "Tea", "owners": [5]}, 200, "uncompared"),
        ("put_notes_by_id", {"id": 1, "secret": "new"}, 200, "uncompared"),
        ("put_notes_by_id", {"title": "Tea"}, 302, "uncompared"),
        ("post_notes_by_id_comments", {"title": "Tea"}, 201, "uncompared"),
        ("post_notes_import", {"title": "Tea"}, 201, "unavailable"),
        ("delete_notes_by_id_tags", None, 204, "uncompared"),
    ],
)
def test_only_a_comparison_that_could_fail_confirms(compiled, name, body, status, verdict):
    handler = "(id: str = '', body: dict = None) -> Note: ...\n"
    routes = "".join(f"@app.{method}({path!r})\ndef f{handler}" for method, path in map(str.split, ROUTES))
    found = compiled(
        {"main.py": f"{FASTAPI}from pydantic import BaseModel\nclass Note(BaseModel):\n    id: str\n{routes}"}
    )
    tool, asked = found.tools[name], []
    call = tool.call(({"id": "1"} if tool.endpoint.parameters else {}) | ({"body": body} if body else {}), found.table)

    def app(read):
        asked.append(read.target)
        return Reply(200, "application/json", json.dumps(NOTE))

    proof, _ = readback.proof(found, call, Reply(status, "application/json", '{"id": 1}'), app)
    assert (proof["verdict"], "/notes/import" in asked) == (verdict, False)
