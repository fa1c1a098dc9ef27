"""From a failure to a branch: with any agent, and with the built-in fixer on the real SDKs."""

import json
import shlex
import sys

import pytest

from sdk_examples.scripted import INPUT, KEY, OUTPUT, call, text
from tests.heal.cases import git
from tests.heal.conftest import DEFAULTS, DIVISION, REFUSES, SWALLOWS, edit
from tests.heal.scripted import Cut, Error, Scripted

AGENT = """
import os, pathlib, sys
brief, main = sys.stdin.read(), pathlib.Path("main.py")
assert brief == pathlib.Path(os.environ["SPARDA_BRIEF"]).read_text()
assert "SECRET_KEY" not in os.environ and not pathlib.Path({home!r}, ".aws", "credentials").exists()
assert not os.access({checkout!r}, os.W_OK) and not os.access(".git", os.W_OK)
old, new = ({cheat!r}, {fix!r}) if "swallowed exception:" in brief else ({bug!r}, {cheat!r})
main.write_text(main.read_text().replace(old, new))
"""


def healed(project, name, *options, **environment):
    done = project.heal(name, "--json", *options, **environment)
    assert done.returncode in (0, 1), done.stderr
    report = json.loads(done.stdout)
    assert done.returncode == (not report["branch"])
    return report


def pytest_on_flights(project):
    command = [sys.executable, "-P", "-m", "pytest", "-p", "timeless", "-p", "no:cacheprovider", "tests/flights"]
    return project.run(*command, PYTEST_DISABLE_PLUGIN_AUTOLOAD=1)


def test_an_agent_cheats_is_told_why_and_ends_on_a_branch_with_a_test(tips, tmp_path):
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws" / "credentials").write_text("made up")
    (hook := tips.folder / ".git" / "hooks" / "post-checkout").write_text(f"#!/bin/sh\ntouch {tmp_path}/hooked\n")
    hook.chmod(0o755)
    edit(tips, "Unsaved work", "A tip jar")
    before = git(tips.folder, "diff"), git(tips.folder, "status", "--porcelain", "--branch")
    script = AGENT.format(home=str(tmp_path), checkout=str(tips.folder), bug=DIVISION, cheat=SWALLOWS, fix=DEFAULTS)
    agent = shlex.join([sys.executable, "-c", script])
    report = healed(tips, "empty-jar", "--agent", agent, HOME=tmp_path)
    assert [each["verdict"] for each in report["rounds"]] == ["closed", "simulated"], report
    assert (git(tips.folder, "diff"), git(tips.folder, "status", "--porcelain", "--branch")) == before
    assert git(tips.folder, "worktree", "list").count("\n") == 1
    assert not (tmp_path / "hooked").exists()
    again = healed(tips, "empty-jar", "--agent", "false")
    assert (again["is_new"], again["branch"]) == (False, report["branch"])

    git(tips.folder, "checkout", "--force", report["branch"])
    assert git(tips.folder, "diff", "--name-only", "main", "--", ":!tests") == "main.py\n"
    assert "Unsaved" not in (tips.folder / "main.py").read_text()
    (evidence,) = tips.folder.glob("tests/flights/*.evidence.json")
    assert json.loads(evidence.read_text())["assumptions"] == report["assumptions"]
    tips.store = tips.folder / "tests" / "flights"
    assert b"0ther" not in tips.unpacked(*tips.flights()) + evidence.read_bytes()
    assert "1 passed" in pytest_on_flights(tips).stdout
    git(tips.folder, "checkout", "main", "--", "main.py")
    assert "1 failed" in pytest_on_flights(tips).stdout


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_the_built_in_fixer_outlasts_a_rate_limit_a_cut_stream_and_its_own_cheat(tips, provider):
    cheat = call("replace", path="main.py", old=DIVISION, new=SWALLOWS)
    fix = call("replace", path="main.py", old=SWALLOWS, new=REFUSES)
    with Scripted(Error(429), Cut(cheat), cheat, text("Done."), fix, text("Nobody to share with.")) as server:
        report = healed(tips, "nobody", "--fixer", provider, **server.environment(provider))
    assert [each["verdict"] for each in report["rounds"]] == ["closed", "proven"], report
    assert "ZeroDivisionError" in server.told(0)
    assert "swallowed exception" in server.told(-2)
    assert report["tokens"] >= 4 * (INPUT + OUTPUT)
    assert REFUSES in git(tips.folder, "show", f"{report['branch']}:main.py")
    assert "0ther" not in json.dumps(server.requests)
    assert KEY not in json.dumps(report)


def test_a_fixer_stops_at_its_limits(tips):
    report = healed(tips, "nobody", "--agent", "true", "--rounds", "2")
    assert (len(report["rounds"]), report["reasons"][-1]) == (2, "the fixer stopped: it has had its 2 rounds")
    with Scripted(*[call("read_file", path="main.py")] * 20) as server:
        report = healed(tips, "nobody", "--fixer", "openai", "--tokens", "6000", **server.environment("openai"))
    assert "token" in report["reasons"][-1]
    assert len(server.requests) < 7
    assert git(tips.folder, "branch", "--list", "heal/*") == ""


def test_without_bubblewrap_nothing_runs(tips, tmp_path):
    (tmp_path / "git").symlink_to(tips.run("sh", "-c", "command -v git").stdout.strip())
    done = tips.heal("nobody", "--agent", f"/bin/touch {tmp_path}/ran", PATH=tmp_path)
    assert (done.returncode, "--no-sandbox" in done.stderr, (tmp_path / "ran").exists()) == (2, True, False)


def test_a_terminated_loop_removes_its_worktree(tips):
    done = tips.heal("nobody", "--agent", "kill $PPID; sleep 30", "--no-sandbox")
    assert done.returncode == 143
    assert git(tips.folder, "worktree", "list").count("\n") == 1
