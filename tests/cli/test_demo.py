"""`timeless demo`. The packaging tests read its text."""

import json

from tests.cli.test_main import after


def test_it_ignores_the_project_that_it_is_started_in_and_leaves_nothing(empty):
    (empty.folder / "pyproject.toml").write_text("[tool.timeless]\nsample = 0")
    (empty.folder / "jwt.py").write_text("raise SystemExit")
    (scratch := empty.folder / "tmp").mkdir()
    before = set(empty.folder.rglob("*"))
    done = empty.timeless("demo", "--json", TIMELESS_ENABLED=0, TIMELESS_STORE="mine", TMPDIR=scratch)
    assert done.returncode == 0, done.stdout + done.stderr
    shown = json.loads(done.stdout)
    assert [result["status"] for result in shown["replays"]] == [201, 401, 200, 500, 201, 200]
    assert {result["verdict"] for result in shown["replays"]} == {"match"}
    assert shown["replays"][3]["exception"]["type"] == "ZeroDivisionError"
    assert shown["leaks"] == []
    assert [fix["verdict"] for fix in shown["fixes"]] == ["closed", "proven"]
    assert shown["fixes"][0]["reasons"][0].startswith("swallowed exception")
    assert set(empty.folder.rglob("*")) == before


def test_a_missing_extra_gets_one_line(tmp_path):
    done = after("import sys; sys.modules['fastapi'] = None", "demo", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "needs the demo extra" in done.stderr
