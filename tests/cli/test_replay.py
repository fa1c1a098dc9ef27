"""`timeless replay`: what it prints, and how it exits."""

import json
import shutil

import pytest

from tests.cli.conftest import TRACE


def test_as_text(project):
    done = project.timeless("replay")
    good, crash, lost = (flight.id[:12] for flight in project.flights())
    lines = [line for line in done.stdout.splitlines() if not line.startswith("    note: ")]
    assert (done.returncode, done.stderr) == (0, "")
    assert lines.pop(2).startswith("    crashed as recorded: ZeroDivisionError: ")
    assert lines == [
        f"match      {good}  200  GET /share/tea",
        f"match      {crash}  500  GET /share/jam",
        "    at main.py:12 in share",
        f"match      {lost}  404  GET /nowhere",
        "",
        "3 match",
    ]


def test_json_is_all_there_is_on_stdout_even_if_the_app_prints(project, tmp_path):
    noisy = project.edited(tmp_path, ("import timeless", "import timeless; print('hello')"))
    good, crash, _ = noisy.replay("--app", "main:app", "--jobs", "1")
    assert (good["id"], good["method"], good["path"]) == (project.flight("good").id, "GET", "/share/tea")
    assert (good["verdict"], good["diff"], good["divergence"], good["exception"]) == ("match", [], None, None)
    assert crash["exception"]["place"] == "main.py:12 in share"


def test_a_trace_stands_for_all_its_flights_and_each_is_replayed_once(project):
    assert [result["request_id"] for result in project.replay(TRACE, "lost")] == ["crash", "lost"]


def test_another_response_is_shown_as_a_diff(project, tmp_path):
    done = project.edited(tmp_path, ("each gets", "all get")).timeless("replay", "good", "lost")
    assert done.returncode == 1
    assert "    -each gets 3\n" in done.stdout
    assert "    +all get 3\n" in done.stdout
    assert done.stdout.endswith("\n1 match, 1 differs\n")


def test_a_divergence_shows_both_sides_and_the_call_site(project, tmp_path):
    done = project.edited(tmp_path, ("['item']", "['item'].upper()")).timeless("replay", "good")
    assert done.returncode == 1
    assert '    recorded stock(item="tea")\n' in done.stdout
    assert '    asked    stock(item="TEA")\n             at main.py:12 in share\n' in done.stdout


def test_an_empty_store_is_no_pass(empty):
    done = empty.timeless("replay", "--json")
    assert (done.returncode, done.stdout) == (1, "[]\n")
    assert done.stderr == f"timeless: there are no flights in {empty.store}\n"


def test_a_damaged_file_fails_the_run_and_the_others_are_replayed(project, tmp_path):
    copy = project.edited(tmp_path)
    (copy.store / "bad.flight").write_text("text")
    done = copy.timeless("replay")
    assert done.returncode == 2
    assert done.stdout.endswith("\n3 match, 1 not replayed\n")
    assert done.stderr == f"timeless: {copy.store}/bad.flight is not a flight\n"


@pytest.mark.parametrize(
    ("app", "message"),
    [
        ("absent:app", "can't be imported: ModuleNotFoundError"),
        ("main:absent", "can't be imported: AttributeError"),
        ("main.py", "is named as MODULE:ATTRIBUTE"),
    ],
)
def test_an_app_that_can_not_be_imported_gets_one_message(project, app, message):
    done = project.timeless("replay", "--app", app)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_the_settings_can_name_the_store_and_the_app(project, empty):
    shutil.copytree(project.store, empty.folder / "kept")
    (empty.folder / "main.py").rename(empty.folder / "moved.py")
    (empty.folder / "pyproject.toml").write_text('[tool.timeless]\nstore = "kept"\napp = "moved:app"')
    (result,) = json.loads(empty.timeless("replay", "good", "--json").stdout)
    assert result["verdict"] == "match"
