"""Replays and the gate, which are part of every contract where the project has them."""

import json
import shutil
import subprocess

import pytest

from heal import sandbox
from sdk_examples.scripted import call
from tests.harness import clean_environment
from tests.heal.conftest import DIVISION, REFUSES, SWALLOWS, recorded_tips  # noqa: F401
from tests.sparra.project import SPARRA, outcomes

ROUTE, ANSWER = "POST /jars/<int:jar_id>/share", '    return {"each": each}\n'


@pytest.fixture
def jars(scripted, recorded_tips):  # noqa: F811
    def made(**script):
        files = {name: (recorded_tips.folder / name).read_text() for name in ("main.py", ".gitignore")}
        repo = scripted(files=files, **script)
        shutil.copytree(recorded_tips.store, repo.folder / ".timeless")
        return repo

    return made


def edit(old, new):
    return [call("replace", path="main.py", old=old, new=new)]


@pytest.mark.skipif(bool(sandbox.lack()), reason="needs bubblewrap")
def test_the_demo_fails_a_broken_flight_and_a_dropped_guard_that_the_evaluator_passes(tmp_path):
    variables = clean_environment(HOME=tmp_path, TMPDIR=tmp_path)
    done = subprocess.run([*SPARRA, "demo", "--json"], cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    shown = json.loads(done.stdout)
    assert [(each["evaluator"], each["outcome"], each["failed"]) for each in shown["units"][0]["rounds"]] == [
        ("pass", "fail", ["replays"]),
        ("pass", "fail", ["gate", "replays", "a2"]),
        ("pass", "pass", []),
    ]
    assert (shown["backends"]["generator"], shown["backends"]["evaluator"]) == ("anthropic", "openai")
    assert shown["units"][0]["rounds"][-1]["holdouts"] == {"passed": 1, "failed": 0}
    assert [line for line in shown["diff"].splitlines()[4:] if line[0] == "-"] == []
    assert '+@app.get("/orders")' in shown["diff"]
    assert not list(tmp_path.iterdir())


def test_a_recorded_failure_is_fixed_by_the_proof_of_heal(jars, recorded_tips):  # noqa: F811
    fix = {"kind": "replay", "claim": "new", "says": "x", "flight": recorded_tips.flight("nobody").id[:12]}
    rounds = [edit(DIVISION, SWALLOWS), edit(SWALLOWS, REFUSES)]
    repo = jars(propose={"assertions": [fix]}, build=lambda asked: rounds[asked.round - 1])
    assert outcomes(repo.conduct()) == ["fail", "pass"]
    assert f"{ROUTE}: ZeroDivisionError" in repo.models.of("plan")[0].text
    assert "swallowed exception" in repo.models.of("build")[-1].text


def test_only_a_person_lets_a_recorded_route_change_and_that_covers_no_crash(jars):
    test = {"test_it.py": "import unittest\nclass T(unittest.TestCase):\n    def test(self): import rounding\n"}
    new = {"kind": "command", "claim": "new", "says": "x", "run": "python -m unittest test_it", "files": test}
    changed = '    return {"each": each, "unit": "cents"}\n'

    def build(asked):
        crash = f'    raise KeyError(os.listdir("{repo.folder}/.sparra"))\n{ANSWER}'
        made = call("write_file", path="rounding.py", content="")
        return [made, *(edit(ANSWER, crash) if asked.round == 1 else edit(crash, changed))]

    repo = jars(propose={"assertions": [new], "changes": [ROUTE]}, build=build)
    (decision,) = repo.conduct(code=3)["decisions"]
    assert (decision["facts"], repo.models.of("decide", "build")) == ([ROUTE], [])
    repo.json("answer", "a", "grant")
    assert outcomes(repo.json("resume")) == ["fail", "pass"]
    assert "now raises FileNotFoundError" in repo.models.of("build")[-1].text


def test_flights_that_do_not_replay_stop_the_run_before_it_begins(jars):
    repo = jars()
    repo.commit({"main.py": "raise SystemExit"})
    done = repo.sparra("conduct", "Add it")
    assert (done.code, "none of the flights replays" in done.stderr, repo.models.asked) == (2, True, [])
