"""`timeless ls`."""

import json
import re
import shutil

import pytest

from tests.cli.conftest import TRACE
from tests.harness import Project


def test_as_text(project):
    done = project.timeless("ls")
    good, crash, lost = done.stdout.splitlines()
    assert (done.returncode, done.stderr) == (0, "")
    assert re.fullmatch(rf"{project.flight('good').id[:12]}  [\d-]+ [\d:]+  200 +[\d.]+ ms  GET /share/tea", good)
    assert crash.endswith("GET /share/jam  ZeroDivisionError at main.py:12 in share")
    assert " 404 " in lost


def test_as_json(project):
    listed, flight = json.loads(project.timeless("ls", "--json").stdout), project.flight("crash")
    assert [each["request_id"] for each in listed] == ["good", "crash", "lost"]
    assert listed[1].pop("time").endswith("+00:00")
    assert listed[1] == {
        "id": flight.id,
        "method": "GET",
        "path": "/share/jam",
        "route": "/share/{item}",
        "status": 500,
        "duration_ms": flight.duration / 1000,
        "incomplete": False,
        "service": "main",
        "release": "1.0",
        "request_id": "crash",
        "trace_id": TRACE,
        "exception": "ZeroDivisionError",
        "file": str(project.store / f"{flight.id}.flight"),
    }


def test_an_empty_store_is_no_error_and_is_not_created(empty):
    text, as_json = empty.timeless("ls"), empty.timeless("ls", "--json")
    assert (text.returncode, text.stdout) == (0, f"There are no flights in {empty.store}.\n")
    assert (as_json.returncode, as_json.stdout) == (0, "[]\n")
    assert not empty.store.exists()


def test_a_damaged_file_is_named_and_hides_no_other(project, empty):
    shutil.copytree(project.store, empty.store)
    (empty.store / "bad.flight").touch()
    done = empty.timeless("ls", "--json")
    assert (done.returncode, len(json.loads(done.stdout))) == (0, 3)
    assert done.stderr == f"timeless: {empty.store}/bad.flight is not a flight: the file is empty\n"


def test_the_flag_wins_over_the_environment(project, empty):
    done = empty.timeless("ls", "--store", project.store, TIMELESS_STORE="elsewhere")
    assert len(done.stdout.splitlines()) == 3


@pytest.mark.parametrize("command", ["ls", "prune --max-age 1d"])
def test_a_mistyped_store_is_no_empty_one(tmp_path, command):
    done = Project(tmp_path, "\n").timeless(*command.split(), "--store", "flihgts")
    assert (done.returncode, "flihgts, which doesn't exist" in done.stderr) == (2, True)
