"""`init` and `remove`."""

import os
import stat
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import timeless
from sparda import writing
from sparda.injection import installing, marks
from sparda.tools import backend
from tests.harness import wait_until
from tests.tools.site import APPS, NODE, Site, beside_node_modules, tree
from timeless.errors import UnusableInput

PYTHON = """\
from fastapi import FastAPI

app = FastAPI(
    title="é",
)  # mine


@app.get("/a")
def a():
    return {}
"""
SCRIPT = 'app.get("/a", (request, response) => response.json({}));\napp.listen(process.env.PORT, "127.0.0.1");\n'
PACKAGE = (APPS / "express/package.json").read_text()
ENTRIES = {
    "main.py": PYTHON,
    "app.js": 'const app = require("express")();\n' + SCRIPT,
    "src/main.ts": 'import express, { type Express } from "express";\n\nexport const app: Express = express();\n'
    + SCRIPT,
}
SAVED = {
    "clean": str.encode,
    "untidy": lambda text: text.rstrip("\n").replace("\n", "\r\n").encode("utf-8-sig"),
}


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("entry", ENTRIES)
def test_init_then_remove_leaves_every_byte(site, entry, saved):
    site.write({entry: SAVED[saved](ENTRIES[entry]), "package.json": PACKAGE})
    (site.folder / entry).chmod(0o751)
    before = tree(site.folder)
    assert site.init()["router"] == "/mcp"
    injected, between = (site.folder / entry).read_bytes(), tree(site.folder)
    assert injected.count(b"\n") == injected.count(b"\r\n") or saved == "clean"
    assert (site.folder / f".sparda/mcp/backup/{entry}.orig").read_bytes() == before[entry][0]
    assert (site.json("init", "--yes")["changes"], tree(site.folder)) == ([], between)
    site.json("remove", "--yes")
    assert tree(site.folder) == before


@given(st.lists(st.sampled_from([b"a", b" ", b"\n", b"\r\n", b"\xff", b"# b"]), min_size=1).map(b"".join), st.data())
def test_lines_come_out_of_any_file_as_they_went_in(data, more):
    at = more.draw(st.integers(0, len(data) - 1))
    assert marks.removed(marks.inserted(data, at, b"  ", b"#", "one\ntwo"), "file") == data


def test_remove_keeps_the_users_edits(site):
    site.write({"main.py": PYTHON})
    site.init()
    site.edit("main.py", "# <<< sparda", "app.debug = True\n# <<< sparda")
    site.edit("main.py", "return {}", "return []")
    site.edit("sparda_router.py", '"ready"', '"steady"')
    assert site.json("remove", "--yes")["notes"] == ["sparda_router.py was edited, and so is left as it is"]
    expected = PYTHON.replace("return {}", "return []").replace("# mine\n", "# mine\napp.debug = True\n")
    assert (site.folder / "main.py").read_text() == expected


@pytest.mark.parametrize(("old", "new"), [("    pass", "    raise"), ("# <<< sparda\n", "")])
def test_remove_changes_nothing_where_it_cannot_tell_whose_lines_are_whose(site, old, new):
    site.write({"main.py": PYTHON})
    site.init()
    site.edit("main.py", old, new)
    before, done = tree(site.folder), site.sparda("remove", "--yes")
    assert (done.returncode, "main.py:6" in done.stderr, tree(site.folder)) == (2, True, before)


def test_init_again_keeps_choices_and_follows_the_code(tmp_path):
    site = Site(tmp_path, "fastapi")
    shown = site.sparda("init", "--yes").stdout
    assert ("mcpServers" in shown, "claude mcp add app -- " in shown) == (True, True)
    assert stat.S_IMODE((site.folder / ".sparda/mcp/.secret").stat().st_mode) == 0o600
    assert [name for name, each in site.settings["tools"].items() if each["enabled"] and each["writes"]] == []
    site.enable("post_notes", url="http://localhost:1234")
    site.edit("sparda.json", '"post_notes"', '"add"')
    chosen = (site.folder / "sparda.json").read_bytes()
    site.json("init", "--yes")
    assert (site.folder / "sparda.json").read_bytes() == chosen

    site.edit("main.py", '"/reset"', '"/restart"')
    site.edit("main.py", "    return [each for", '    Path("count").write_text("1")\n    return [each for')
    assert len(site.json("init", "--yes")["notes"]) == 2
    enabled = {name: each["enabled"] for name, each in site.settings["tools"].items()}
    assert [enabled.get(each) for each in ("add", "get_notes", "get_restart", "get_reset")] == [
        True,
        False,
        False,
        None,
    ]
    assert site.settings["url"] == "http://localhost:1234"


def test_nothing_changes_without_a_yes(site):
    site.write({"main.py": PYTHON})
    before, done = tree(site.folder), site.sparda("init")
    assert (done.returncode, "--yes" in done.stderr, tree(site.folder)) == (2, True, before)


def test_an_init_that_fails_at_any_step_leaves_the_tree_as_it_was(site, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(site.home / "cache"))
    site.write({"main.py": PYTHON})
    before, put = tree(site.folder), writing._put
    _, plan = installing.setting_up(backend.detected(site.folder), may_inject=True)
    for failing in plan.changes:

        def full(file, *rest, failing=failing):
            if file == failing:
                raise OSError(28, os.strerror(28))
            put(file, *rest)

        monkeypatch.setattr(writing, "_put", full)
        with pytest.raises(UnusableInput, match="No space"):
            installing.apply(site.folder, plan)
        assert tree(site.folder) == before
    assert len(plan.changes) == 6


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"main.py": PYTHON.replace('"/a"', '"/mcp"')}, "its own /mcp"),
        ({"main.py": PYTHON, "sparda_router.py": "mine = 1\n"}, "isn't ours"),
        ({"main.py": PYTHON, "asgi.py": "from main import app\nfrom acl import Guard\napp = Guard(app)\n"}, "Guard"),
        ({"main.py": PYTHON.replace(")  # mine", "); x = 1")}, "shares its line"),
    ],
    ids=range(4),
)
def test_where_a_router_could_do_harm_there_is_none(site, files, why):
    site.write(files)
    done = site.init()
    assert (done["router"], why in done["notes"][0]) == (None, True)
    assert all((site.folder / name).read_text() == text for name, text in files.items())


@pytest.mark.parametrize("missing", [".sparda/mcp/.secret", "sparda_router.py"])
def test_a_deployed_app_has_no_router(tmp_path, missing):
    site = Site(tmp_path, "flask")
    site.init()
    (site.folder / missing).unlink()
    with site.running() as http:
        assert [http.get(each).status_code for each in ("/mcp", "/reset")] == [404, 200]


def test_a_recorded_call_has_its_own_route_and_no_secret(site):
    site.write({"pkg/__init__.py": "", "pkg/main.py": "import timeless\n" + PYTHON + "\n\napp = timeless.record(app)"})
    site.init()
    secret = (site.folder / ".sparda/mcp/.secret").read_text()
    with site.running([sys.executable, "-m", "uvicorn", "pkg.main:app", "--port", "PORT"]) as http:
        http.get("/mcp", headers={"x-sparda-secret": secret, "x-sparda-tool": "get_a", "x-sparda-target": "/a"})
        wait_until(lambda: list(site.folder.glob(".timeless/*.flight")))
    (flight,) = map(timeless.load, site.folder.glob(".timeless/*.flight"))
    assert (flight.route, "x-sparda-secret" in dict(flight.request.headers)) == ("/a", False)


def test_the_router_runs_in_typescript():
    with beside_node_modules() as home:
        site = Site(home)
        site.write({"src/main.ts": ENTRIES["src/main.ts"], "package.json": PACKAGE})
        site.init()
        with site.running(["node", str(NODE / "node_modules/tsx/dist/cli.mjs"), "src/main.ts"]) as http:
            wait_until(lambda: http.get("/mcp").status_code == 401)
            assert site.json("doctor", "--app")["findings"] == []


def test_the_demo_leaves_nothing(site):
    shown = site.json("demo")
    assert (shown["restored"], shown["tools"]["post_orders"], tree(site.folder)) == (True, "POST /orders", {})
