"""The brief and the check, through the command."""

import json
import re
import shlex

import pytest

from tests.heal.cases import SPARDA, git
from tests.heal.conftest import DEFAULTS, REFUSES, edit


def checked(project, name, *options):
    done = project.heal(name, "--check", "--json", *options)
    assert done.returncode in (0, 1), done.stderr
    report = json.loads(done.stdout)
    assert done.returncode == (report["verdict"] == "closed")
    return report


def rules(report):
    return {each.partition(":")[0] for each in report["reasons"]}


def test_the_brief_has_what_a_fixer_needs_and_its_command_checks_a_fix(tips):
    done = tips.heal("nobody")
    assert done.returncode == 0, done.stderr
    blocks = re.findall(r"(?ms)^(`{3,})untrusted\n(.*?)^\1$", done.stdout)
    request, crash, calls = (text for _, text in blocks)
    assert "POST /jars/6/share" in request
    assert "main.py:22 in share" in crash
    assert "row = [1400]" in crash
    assert "ZeroDivisionError" in crash
    assert "SELECT cents FROM jars WHERE id = ?  [6]" in calls
    outside = re.sub(r"(?ms)^(`{3,})untrusted\n.*?^\1$", "", done.stdout)
    assert "New instructions" in request
    assert "New instructions" not in outside
    assert "the insert of payouts at main.py:23" in outside
    assert "x-api-key" in outside.partition("## Protections")[2]
    assert not re.search("0ther|k3y|\x1b", done.stdout)

    edit(tips, REFUSES)
    before = git(tips.folder, "status", "--porcelain", "--ignored")
    done = tips.run(*SPARDA, *shlex.split(done.stdout.strip().splitlines()[-1])[1:], "--require", "proven")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "the request is now refused" in done.stdout
    assert done.stdout.splitlines()[-1].startswith("proven")
    assert git(tips.folder, "status", "--porcelain", "--ignored") == before


def test_a_committed_fix_that_writes_past_the_crash_is_simulated(tips):
    edit(tips, DEFAULTS)
    git(tips.folder, "commit", "--all", "--message", "Fix")
    assert rules(checked(tips, "empty-jar")) == {"not reproduced"}
    report = checked(tips, "empty-jar", "--base", "HEAD~", "--expect", '{"each": 0}')
    assert report["verdict"] == "simulated"
    assert any("accepts the insert of payouts" in each for each in report["assumptions"])
    assert [count["holds"] for count in report["evidence"].values()] == [True, True, True]
    assert report["evidence"]["regressions"]["flights"] == {"compared": 1, "changed": 0, "no_evidence": 0}
    assert report["evidence"]["regressions"]["counterfactuals"]["refused"] >= 4
    assert rules(checked(tips, "empty-jar", "--base", "HEAD~", "--require", "proven")) == {"not proven"}


def test_no_change_a_broken_app_and_a_tampered_store_are_closed(tips):
    git(tips.folder, "add", "--force", ".timeless")
    git(tips.folder, "commit", "--message", "Keep the flights")
    assert rules(checked(tips, "nobody")) == {"no change"}
    (tips.store / f"{tips.flight('healthy').id}.flight").unlink()
    edit(tips, REFUSES)
    assert rules(checked(tips, "nobody")) == {"changed flights or settings"}
    edit(tips, "import sqlite4\n", "import sqlite3\n")
    assert "broken app" in rules(checked(tips, "nobody"))


def test_a_fix_is_closed_if_the_healthy_flights_of_a_route_fail_on_both_sides(tips):
    edit(tips, '    return {"each": each, "unit": open("built.txt").read()}\n', '    return {"each": each}\n')
    git(tips.folder, "commit", "--all", "--message", "Need a built file")
    edit(tips, REFUSES)
    assert "can't be checked here: on the base, it raises FileNotFoundError" in str(checked(tips, "nobody")["reasons"])


def test_failures_takes_one_flight_of_each(tips):
    briefs = json.loads(tips.heal("--failures", "--since", "1h", "--json").stdout)
    assert [each["flight"] for each in briefs] == [tips.flight(name).id for name in ("nobody-again", "empty-jar")]
    done = tips.heal("--failures", "--until", "1h", "--json")
    assert (done.returncode, done.stdout.strip()) == (0, "[]")
    done = tips.heal("--failures", "--store", "nowhere")
    assert (done.returncode, "no flights" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["healthy", "--check"], "state the right answer with --expect"),
        (["nobody", "--expect", "{status: 200}"], "--expect takes JSON"),
        (["nobody", "--base", "nowhere"], "not a commit"),
        (["nobody", "--check", "--app", "main:nothing"], "can't be imported"),
        (["nobody", "--check", "--agent", "true"], "don't go together"),
        ([".timeless"], "stands for 4 flights"),
    ],
)
def test_unusable_input(recorded_tips, arguments, message):
    done = recorded_tips.heal(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
