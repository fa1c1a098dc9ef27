import json
import shutil
from pathlib import Path

import openapi_spec_validator
import pytest
import yaml

from sparda import laws, sources, ubg
from tests.graph.conftest import NOTES, OPEN_WRITE, OWNER_CHECK
from tests.graph.trials import files_of, graph

HERE = Path(__file__).parent
APPS = sorted((HERE / "blind" / "apps").iterdir())
SPEC = """
openapi: 3.0.3
info: {title: pets, version: "1"}
security: [{key: []}]
paths:
  /pets/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get:
      security: []
      responses: {200: {description: a pet, content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}}
    put:
      security: [{oauth: [write]}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
      responses: {204: {description: done}}
    delete:
      responses: {204: {description: done}}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
    oauth: {type: oauth2, flows: {}}
  schemas:
    Pet: {type: object, required: [age], properties: {age: {type: integer}, mother: {$ref: "#/components/schemas/Pet"}}}
"""


def test_routes_lists_guards_and_effects(notes):
    code, (route,) = notes.json("routes")
    assert (code, route["method"], route["path"], route["file"], route["line"]) == (
        0,
        "DELETE",
        "/notes/{note_id}",
        "main.py",
        30,
    )
    assert {"the token's signature is verified with KEY", "note[id={note_id}].owner_id == token.sub"} < set(
        route["guards"]
    )
    assert {"type": "db_write", "op": "delete", "target": "note", "file": "main.py", "line": 34} in route["effects"]
    assert "does   delete note" in notes.sparda("routes").stdout


@pytest.mark.parametrize("command", ["routes", "ubg", "verify", "openapi", "apocalypse"])
def test_an_empty_graph_proves_nothing(repo, command):
    repo.write({"library.py": "x = 1"})
    assert repo.sparda(command).returncode == 1


@pytest.mark.parametrize("within", [".", "backend", "backend/clinic", "backend/clinic/routers"])
@pytest.mark.parametrize("in_git", [False, True])
def test_the_app_is_found_from_anywhere_in_it(repo, within, in_git):
    shutil.copytree(HERE / "blind/apps/fastapi_clinic", repo.folder / "backend")
    repo.write({"env/pyvenv.cfg": "", "env/lib/other.py": NOTES, "tests/test_other.py": NOTES})
    if in_git:
        repo.commit()
    assert len(repo.json("routes", within=within)[1]) == 17


def test_a_package_needs_no_init_files(repo):
    repo.write(
        {"shop/main.py": "import fastapi\nfrom shop.api import items\nfastapi.FastAPI().include_router(items.router)"}
    )
    repo.write({"shop/api/items.py": "import fastapi\nrouter = fastapi.APIRouter()\n@router.get('/a')\ndef a(): 1"})
    assert [len(repo.json("routes", within=each)[1]) for each in (".", "shop", "shop/api")] == [1, 1, 1]


def test_the_file_has_the_shape_of_the_format_and_the_same_bytes_each_time(notes):
    assert notes.sparda("ubg").returncode == 0
    data = (notes.folder / ".sparda/ubg.json").read_bytes()
    written = json.loads(data)
    assert data.decode() == json.dumps(written, indent=2, sort_keys=True, ensure_ascii=False) + "\n"
    nodes = {node["id"]: node for node in written["nodes"]}
    assert (written["version"], list(nodes)) == ("sparda-ubg/v1.2", sorted(nodes))
    assert nodes["entrypoint:DELETE /notes/{note_id}"]["meta"]["capabilities"] == ["read:note", "write:note"]
    assert {"type": "unique", "fields": ["slug"]} in nodes["state:sql:note"]["meta"]["invariants"]
    assert {
        ("gate", "guard:main.py#remove:32", "logic:main.py#remove:30"),
        ("mutation", "effect:db_write:main.py:34:0", "state:sql:note"),
    } < {(edge["kind"], edge["from"], edge["to"]) for edge in written["edges"]}
    for cached in Path(notes.environment["XDG_CACHE_HOME"]).rglob("*.sparda"):
        cached.write_bytes(cached.read_bytes()[:-9])
    notes.sparda("ubg")
    assert (notes.folder / ".sparda/ubg.json").read_bytes() == data
    assert str(notes.folder).encode() not in data


def test_the_first_version_of_the_format_still_loads():
    (route,) = ubg.loads((HERE / "samples" / "ubg-v1.2.json").read_bytes()).routes
    assert (route.label, [each.op for each in route.effects if each.kind == "db_write"]) == (
        "DELETE /notes/{note_id}",
        ["delete"],
    )


@pytest.mark.parametrize("app", APPS, ids=lambda path: path.name)
def test_the_laws_hold_and_the_export_is_a_valid_spec(repo, app):
    shutil.copytree(app, repo.folder, dirs_exist_ok=True)
    assert repo.json("verify")[1]["holds"]
    openapi_spec_validator.validate(json.loads(repo.sparda("openapi").stdout))


def test_each_law_can_fail(monkeypatch):
    found = graph({"main.py": NOTES})
    written = ubg.document(found)
    assert "dangles" in laws.soundness(found, written | {"nodes": written["nodes"][1:]})[0]
    kept = [edge for edge in written["edges"] if not edge["to"].startswith("effect:db_write")]
    assert "doesn't keep" in laws.soundness(found, written | {"edges": kept})[0]
    assert "no route reaches" in laws.completeness(found, written | {"edges": []})[0]
    own = sources.in_folder(APPS[0], sources.Cache())
    monkeypatch.setattr(own, "uncached", lambda: sources.in_folder(APPS[1], sources.Cache()))
    assert laws.check(own)["determinism"]


def test_the_verdicts(notes):
    assert notes.json("apocalypse")[1]["verdict"] == "PROVEN"
    notes.write(
        {
            "big.py": "#" * (sources.MAX_FILE + 1),
            "broken.py": "def (",
            "deep.py": "x = " + "[" * 9000 + "]" * 9000,
            "binary.py": b"\xff\x00",
        }
    )
    notes.edit("main.py", "import os", "import os, deep")
    code, shown = notes.json("apocalypse")
    assert (code, shown["verdict"]) == (0, "PROVEN (PARTIAL)")
    assert [each["file"] for each in shown["blind_spots"]] == ["big.py", "binary.py", "broken.py", "deep.py"]
    notes.write({"main.py": NOTES + OPEN_WRITE})
    code, shown = notes.json("apocalypse")
    assert (code, shown["verdict"], shown["findings"][0]["route"]) == (1, "NOT_PROVEN", "POST /wipe")


def test_a_route_can_be_declared_public_with_a_reason(notes):
    notes.write(
        {
            "main.py": NOTES + OPEN_WRITE,
            "pyproject.toml": b'\xef\xbb\xbf[tool.sparda.public]\r\n"post /wipe" = "a demo"\r\n',
        }
    )
    code, shown = notes.json("apocalypse")
    assert (code, shown["public"]) == (0, {"POST /wipe": "a demo"})
    for text, cause in {
        'public]\n"POST /wipe" = " "': "needs a reason",
        'public]\nwipe = "x"': "is not a route",
        "pubic]": "only the table",
    }.items():
        notes.write({"pyproject.toml": f"[tool.sparda.{text}"})
        done = notes.sparda("apocalypse")
        assert (done.returncode, cause in done.stderr) == (2, True)


def test_a_baseline_shows_what_was_lost_also_as_sarif(repo):
    repo.write({"api/main.py": NOTES})
    repo.commit()
    assert repo.sparda("apocalypse", "--save-baseline", within="api").returncode == 0
    repo.edit("api/main.py", OWNER_CHECK, "")
    repo.edit("api/main.py", ", unique=True", "")
    code, shown = repo.json("apocalypse", "--sarif", "found.sarif", within="api")
    assert (code, [each["rule"] for each in shown["findings"]]) == (1, ["GUARD_REMOVED", "INVARIANT_REMOVED"])
    (run,) = json.loads((repo.folder / "api/found.sarif").read_text())["runs"]
    place = run["results"][0]["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"], run["results"][0]["level"]) == (
        "api/main.py",
        32,
        "error",
    )
    assert {each["ruleId"] for each in run["results"]} <= {each["id"] for each in run["tool"]["driver"]["rules"]}
    for damaged in ("{", "[]", '{"version": "sparda-ubg/v9"}'):
        repo.write({"api/.sparda/baseline.json": damaged})
        done = repo.sparda("apocalypse", within="api")
        assert (done.returncode, "baseline.json can't be read" in done.stderr) == (2, True)


@pytest.mark.parametrize("name", ["openapi.yaml", "docs/api.json"])
def test_any_backend_is_read_through_its_spec(repo, name):
    def save(text):
        repo.write(
            {name: b"\xef\xbb\xbf" + (json.dumps(yaml.safe_load(text)) if name.endswith("json") else text).encode()}
        )

    save(SPEC)
    repo.commit()
    guards = {each["method"]: each["guards"] for each in repo.json("routes")[1]}
    assert (guards["GET"], guards["DELETE"]) == ([], ["a credential (apikey header x-key) is verified"])
    assert "the caller has the scope write" in guards["PUT"]
    assert repo.json("apocalypse", "--openapi", name)[1]["verdict"] == "PROVEN (PARTIAL)"
    assert repo.json("verify")[1]["holds"]
    _, read, replace = graph(files_of(repo.folder)).routes
    assert (read.returns["properties"]["age"], replace.validated, read.validated) == ({"type": "integer"}, True, False)
    for old, new in [("[write]", "[]"), ("security: [{key: []}]", ""), ("{age: {", "{password: {}, age: {")]:
        save(SPEC.replace(old, new))
        assert repo.sparda("gate").returncode == 2


def test_a_spec_that_expands_without_end_or_does_not_parse_is_named(repo):
    laughs = "".join(f"a{n}: &a{n} {{allOf: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 40))
    body = "paths: {/a: {get: {responses: {200: {content: {application/json: {schema: *a39}}}}}}}"
    repo.write({"openapi.yaml": f"openapi: 3.0.0\na0: &a0 {{type: string}}\n{laughs}{body}"})
    assert len(repo.json("routes")[1]) == 1
    repo.write({"openapi.yaml": "openapi: 3.0.0\npaths: {"})
    done = repo.sparda("routes")
    assert (done.returncode, "openapi.yaml: it doesn't parse" in done.stderr) == (1, True)


def test_text_from_the_app_stays_text_and_its_code_never_runs(repo):
    code = NOTES.replace("/notes/{note_id}", "/\\x1b[2J\\ud800").replace(
        "!= me", "!= me or authorization != 'hunter2hunter2'"
    )
    repo.write(
        {
            "main.py": "open('ran', 'w')\n"
            + code.replace("note_id: int,", "note_id: int, authorization: str = Header(),")
        }
    )
    done = repo.sparda("routes")
    assert (done.returncode, "\x1b" in done.stdout, (repo.folder / "ran").exists()) == (0, False, False)
    assert repo.sparda("ubg").returncode == 0
    assert "hunter2" not in done.stdout + (repo.folder / ".sparda/ubg.json").read_text()


def test_a_script_above_a_node_backend_does_not_make_its_folder_the_root(repo):
    app = "require('express')().get('/{}', (req, res) => res.json({{}}))"
    repo.write({"one/app.js": app.format("one"), "other/app.js": app.format("other"), "script.py": ""})
    assert [each["path"] for each in repo.json("routes", within="one")[1]] == ["/one"]
