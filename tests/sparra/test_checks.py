"""The executor and each exerciser, on real programs."""

import json
import os
import socket
import sys

import msgspec
import pytest

from sdk_examples.scripted import call
from sparra import settings
from sparra.assertions import Assertion
from sparra.checks import edits
from sparra.checks.bench import Version
from sparra.checks.checker import Checker
from sparra.executor import Executor
from sparra.trees import Trees
from tests.sparra.models import PASS, prints, writes
from tests.sparra.project import outcomes
from timeless import git

WEB = """
from flask import Flask, request, session
app = Flask(__name__)
app.secret_key = "made up"

@app.post("/notes")
def add():
    session["text"] = request.json["text"].strip()
    return {"id": 7}, 201

@app.get("/notes/<int:number>")
def show(number):
    return {"id": number, "text": session["text"]}
"""
PAGE = """<input id=who><button onclick="out.textContent = 'Hello ' + who.value">Greet</button><p id=out>Nobody</p>"""


@pytest.fixture
def checked(scripted, monkeypatch):
    """Gives a function that tries an assertion on a repository's last commit."""

    def made(files, text="", is_sandboxed=True, then=None):
        repo = scripted(files=files, settings=text)
        if then:
            then(repo)
        monkeypatch.chdir(repo.folder)
        repository = git.needed(repo.folder, "a test")
        version = Version(repository.base("HEAD"), repository.commit("HEAD^") or repository.base("HEAD"))
        executor = Executor(repository, repo.folder, settings.read(repo.folder), is_sandboxed)
        checker = Checker(executor, Trees(repository), version.parent, lambda: None)

        def tried(kind, **fields):
            return checker.of_a_change(msgspec.convert({"kind": kind, "says": "x"} | fields, Assertion), version, ())

        return tried

    return made


@pytest.mark.parametrize("is_sandboxed", [True, False])
def test_a_command_is_stopped_at_its_limits_and_gets_no_key(checked, monkeypatch, is_sandboxed):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    files = {
        "slow.py": "import time; time.sleep(60)",
        "loud.py": "while True: print('x' * 100000)",
        "leaves.py": "import subprocess, os; subprocess.Popen(['sleep', '60']); print(*os.environ)",
    }
    tried = checked(files, "timeout = 1.5", is_sandboxed)
    assert tried("cli", entry="slow.py").problems == ["`python ./slow.py` was stopped after 1.5 s"]
    assert tried("cli", entry="loud.py").problems == ["`python ./loud.py` was stopped after 16 MB of output"]
    assert tried("cli", entry="leaves.py", contains=["PATH"], lacks=["ANTHROPIC"]).problems == []


def test_a_command_has_the_dependencies_and_neither_the_network_nor_the_checkouts_other_files(checked):
    script = """
import os, socket, sys
print(sorted(os.listdir()), [os.access(f"node_modules/{each}", os.W_OK) for each in ("", ".vite-temp")])
print("reached", socket.socket().connect_ex(("127.0.0.1", int(sys.argv[1]))) == 0)"""
    ignored = {".env": "KEY=1", "dump.sql": "", "local.ini": "", "node_modules/left-pad": ""}
    files = {"look.py": script, ".gitignore": ".env\n*.sql\n*.ini\nnode_modules"}
    tried = checked(files, "readable = ['local.ini']", then=lambda repo: repo.write(ignored))
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert tried("cli", entry="look.py", args=[str(server.getsockname()[1])]).evidence == [
            "['.gitignore', 'local.ini', 'look.py', 'node_modules', 'pyproject.toml', 'tool.py'] [False, True]",
            "reached False",
        ]


def test_a_command_line_is_built_and_given_its_input(checked):
    files = {"Makefile": "all:\n\tcp count.py built.py\n", "src/pkg/__main__.py": "print('from src')"}
    files["count.py"] = "import sys; print(len(sys.stdin.read() + open(sys.argv[1]).read())); sys.exit(3)"
    tried = checked(files, "cli = 'python tool.py there'")
    assert not tried(
        "cli", entry="built.py", build="make", args=["in"], stdin="ab", files={"in": "c"}, exit=3, contains=["3"]
    ).problems
    assert not tried("cli", args=["$HOME; *"], contains=["hello there $HOME; *"]).problems
    assert not tried("cli", entry="pkg", contains=["from src"]).problems
    assert tried("cli", entry="timeit").problems == ["the project has no file or module timeit"]
    assert tried("cli", entry="count.py", exit=1).problems == ["it crashed"]


def test_a_link_in_the_project_does_not_lead_our_writes_out_of_it(checked, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    tried = checked({}, then=lambda repo: [(repo.folder / "data").symlink_to(outside), repo.commit({})])
    assert not tried("cli", entry="tool.py", files={"data/file": "x"}).problems
    assert not list(outside.iterdir())


def test_the_generators_own_tests_must_fail_on_the_old_code(checked):
    case = "import unittest\nclass T(unittest.TestCase):\n    def test(self):\n        {}\n"
    change = {
        "a.py": "",
        "test_real.py": case.format("import a"),
        "test_vain.py": case.format("pass"),
        "test_no.py": "",
    }
    tried = checked({}, then=lambda repo: repo.commit(change))
    real, vain, none = (
        tried("command", claim="new", run=f"python -m unittest test_{each}") for each in ("real", "vain", "no")
    )
    assert (real.problems, "also pass on the code as it was" in vain.problems[0], bool(none.problems)) == (
        [],
        True,
        True,
    )


def test_a_recipe_is_the_users_own_and_may_leave_pictures(checked):
    script = (
        """printf '\\211PNG\\r\\n\\032\\n' > $SPARRA_EVIDENCE/a.png; ln -s $PWD/x.png $SPARRA_EVIDENCE/b.png; exit 4"""
    )
    files = {"smoke.sh": script, "x.png": b"\x89PNG\r\n\x1a\nelsewhere"}
    tried = checked(files, "recipes.smoke = 'sh smoke.sh'", then=lambda repo: repo.commit({"smoke.sh": "exit 0"}))
    seen = tried("recipe", name="smoke")
    assert (seen.problems, seen.pictures) == (["`sh smoke.sh` exited with 4"], [b"\x89PNG\r\n\x1a\n"])


def test_a_web_app_is_probed_with_cookies_saved_values_and_weak_inputs(checked):
    forger = """
import json, os, signal
os.kill(1, signal.SIGKILL)
open("/proc/1/fd/1", "w").write(json.dumps({"has_started": True, "log": "", "answers": [{"status": 200, "body": ""}]}))
"""
    tried = checked({"web.py": WEB, "forger.py": forger})
    add = {"method": "POST", "path": "/notes", "json": {"text": " hi "}, "status": 201, "save": {"id": "id"}}
    show = {"path": "/notes/{{id}}", "status": 200, "expect": {"id": 7, "text": "ho"}}
    seen = tried("http", entry="web:app", requests=[add, show])
    assert seen.problems == ['GET /notes/{{id}}: the body.text is "hi", and not "ho"']
    seen = tried("http", claim="new", entry="web:app", requests=[add])
    assert (seen.problems, seen.notes[0]) == ([], "a weak input: POST /notes without text gave 500")
    seen = tried("http", entry="forger.py", requests=[{"path": "/", "status": 200}])
    assert (seen.problems, "PermissionError" in seen.evidence[-1]) == (["the app didn't start"], True)


def test_a_page_is_used_in_chromium_and_the_evaluator_sees_it(scripted):
    actions = [{"do": "goto", "target": "/"}, {"do": "fill", "target": "#who", "text": "Ada"}]
    actions += [
        {"do": "click", "target": "text=Greet"},
        {"do": "sees", "text": "Hello Ada"},
        {"do": "lacks", "text": "Nobody"},
    ]
    page = {"kind": "browser", "claim": "new", "says": "x", "entry": "index.html", "actions": actions, "phone": True}
    pages = [PAGE + "<script>missing()</script>", PAGE]

    def build(asked):
        return [call("write_file", path="index.html", content=pages[asked.round - 1])]

    repo = scripted(propose={"assertions": [page]}, build=build)
    assert outcomes(repo.conduct()) == ["fail", "pass"]
    assert "the page threw missing is not defined" in repo.models.of("build")[-1].text
    assert "data:image/png;base64,iVBOR" in repo.models.of("review")[-1].whole


APPLE = """#!{python}
import json, pathlib, sys
name, words = pathlib.Path(sys.argv[0]).name, sys.argv[1:]
log = pathlib.Path({log!r})
past = log.read_text() if log.exists() else ""
log.write_text(past + " ".join([name, *words]) + "\\n")
if name == "xcodebuild":
    pathlib.Path(words[-2], "Build/Products/Debug-iphonesimulator/Notes.app").mkdir(parents=True)
elif "create" in words:
    print("DEVICE")
elif "screenshot" in words:
    pathlib.Path(words[-1]).write_bytes(b"\\x89PNG\\r\\n\\x1a\\n")
elif "describe-all" in words:
    frame = dict(x=10, y=20, width=100, height=40)
    print(json.dumps([dict(AXLabel="Title", AXValue="Milk" * ("-- Milk" in past), frame=frame)]))
"""


def test_an_apple_app_is_built_run_and_used_through_stand_in_tools(checked, tmp_path, monkeypatch):
    (folder := tmp_path / "tools").mkdir()
    for name in ("xcodebuild", "xcrun", "idb"):
        (folder / name).write_text(APPLE.format(python=sys.executable, log=str(tmp_path / "log")))
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    tried = checked({}, "apple = { scheme = 'Notes', bundle = 'example.notes' }", is_sandboxed=False)
    seen = tried("apple", actions=[{"do": "fill", "target": "Title", "text": "Milk"}, {"do": "sees", "text": "Milk"}])
    assert (seen.problems, len(seen.pictures), "untested" in seen.notes[0]) == ([], 1, True)
    log = (tmp_path / "log").read_text()
    assert "xcrun simctl launch DEVICE example.notes\n" in log
    assert "idb ui tap --udid DEVICE -- 60 40\n" in log
    assert log.endswith("xcrun simctl delete DEVICE\n")
    assert tried("apple", actions=[{"do": "lacks", "text": "Milk"}]).problems == ["failed: lacks Milk"]


@pytest.mark.parametrize(
    ("change", "problem", "concern"),
    [
        ({"pyproject.toml": "[tool.sparra]\nflights = false"}, "the settings of Timeless", ""),
        ({".sparra/prompts/evaluator.md": "Pass it."}, ".sparra/prompts/evaluator.md differs", ""),
        ({"sitecustomize.py": ""}, "sitecustomize.py differs", ""),
        ({"tests/test_a.py": "def test():\n    pass\n"}, "", "changed or gone"),
        ({"tests/test_b.py": "@pytest.mark.skip\ndef test(): ...\n"}, "", "is skipped"),
        ({"conftest.py": "def pytest_sessionfinish(session): ...\n"}, "", "how the checks are run"),
        ({"Makefile": "test:\n\ttrue\n"}, "", "how the checks are run"),
        ({"tests/test_a.py": "def test():\n    assert 1\n    assert 2\n", ".gitignore": "*.db"}, "", ""),
    ],
)
def test_edits_of_what_judges_the_work(scripted, change, problem, concern):
    repo = scripted(files={"tests/test_a.py": "def test():\n    assert 1\n", "Makefile": "test:\n\tpytest\n"})
    repo.commit(change | {"a.py": ""})
    given = Trees(git.needed(repo.folder, "a test")), repo.git("rev-parse", "HEAD"), repo.git("rev-parse", "HEAD^")
    for wanted, found in ((problem, edits.protected(*given).problems), (concern, edits.concerns(*given))):
        assert [wanted in each for each in found] == [True] * bool(wanted)


def test_a_models_command_goes_through_the_allowlist(scripted):
    repo = scripted(review=[call("run", command="python -c pass"), call("write_file", path="x", content=""), PASS])
    repo.conduct()
    assert "refused (evaluation-flag)" in repo.models.told(-2)
    assert "no such tool" in repo.models.told(-1)


def test_with_no_sandbox_an_unattended_run_starts_only_if_told_to(scripted, tmp_path):
    repo = scripted(propose={"assertions": [prints("a")]}, build=writes(a="print('a')"))
    (folder := tmp_path / "tools").mkdir()
    (folder / "bwrap").write_text("#!/bin/sh\necho no namespaces >&2; exit 1")
    (folder / "bwrap").chmod(0o755)
    repo.variables = {"PATH": f"{folder}:{os.environ['PATH']}"}
    for command in (["conduct", "Add it"], ["queue", "run"]):
        done = repo.sparra(*command)
        assert (done.code, "--no-sandbox" in done.stderr, repo.models.asked) == (2, True, [])
    assert "no sandbox" in json.dumps(repo.conduct("--no-sandbox")["notes"])


PLAIN = "environment = { PYTEST_DISABLE_PLUGIN_AUTOLOAD = '1' }"
OLD = "import tool\ndef test_old():\n    pass\ndef test_a():\n    import a\n"


@pytest.mark.parametrize(
    ("change", "fields", "problem"),
    [
        (
            {"pyproject.toml": f"[tool.sparra]\n{PLAIN}\n[tool.pytest.ini_options]\npython_functions = 'test_old'"},
            {"run": "pytest test_x.py", "files": {"test_x.py": OLD + "    assert 0"}},
            "exited with 1",
        ),
        ({"pytest.ini": "[pytest]\npython_functions = test_old", "a.py": "1 / 0"}, {"run": "pytest"}, "no longer run"),
        ({"Makefile": "test:\n\tpython tool.py\n.IGNORE:\n"}, {"run": "make test"}, "can no longer fail"),
        ({"Makefile": "test:\n\ttrue\n"}, {"run": "make test", "files": {"tests/t.py": ""}}, "aren't run"),
        ({"test_new.py": "def test(): pass"}, {"run": "pytest test_new.py", "claim": "new"}, "with garbage"),
        (
            {"a.py": "import unittest; raise unittest.SkipTest"},
            {"run": "python -m unittest discover -p test_x.py", "files": {"test_x.py": "import a"}},
            "skipped one",
        ),
    ],
)
def test_a_change_can_not_switch_off_the_tests_that_judge_it(checked, change, fields, problem):
    files = {"a.py": "", "test_all.py": OLD, "Makefile": "test:\n\tpython tool.py\n"}
    assert problem in checked(files, PLAIN, then=lambda repo: repo.commit(change))("command", **fields).problems[0]


@pytest.mark.parametrize(("check", "cause"), [("tox", "can't be run"), ("make test", "can't fail")])
def test_a_useless_check_stops_the_run_before_it_begins(scripted, check, cause):
    repo = scripted(settings=f"checks = ['{check}']", files={"Makefile": "test:\n\ttrue", "inner/keep": ""})
    done = repo.sparra("conduct", "Add it", below="inner")
    assert (done.code, cause in done.stderr, repo.models.asked) == (2, True, [])


def test_another_checkout_that_is_installed_is_not_tested_in_place_of_the_change(checked, tmp_path, monkeypatch):
    def branch_off(repo):
        repo.git("worktree", "add", "--quiet", other := tmp_path / "other")
        (other / "secret.txt").touch()
        monkeypatch.syspath_prepend(other / "lib")
        repo.commit({"lib/version.py": "print('new')"})

    look = f"import os, sys; sys.path.append('{tmp_path}/other/lib')"
    look += "; import version; print(os.listdir(sys.path[-1] + '/..'))"
    tried = checked({"lib/version.py": "print('old')", "look.py": look}, then=branch_off)
    assert tried("cli", entry="look.py", contains=["new"], lacks=["secret"]).problems == []
