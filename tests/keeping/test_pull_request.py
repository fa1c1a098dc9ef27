"""The steps of integrations/github/pull-request.yml, in a clone of depth 1."""

import re

import pytest

from tests.keeping.github import ROOT, TOKEN, Runner, steps_of
from tests.keeping.shop import LAPTOP, git

BASE = "release/$(touch${IFS}ran)`id`"
BUCKET_KEY = "dummy-key-of-the-bucket"
UNGUARDED = ('not hmac.compare_digest(request.headers.get("x-api-key", ""), API_KEY)', "number < 0")
LOUD = ('"No refunds."', '"```\\n::error::@everyone <img src=x>"')


@pytest.fixture
def checked(shop, remote, tmp_path):
    """Runs the workflow on a branch that has these edits, and whose base has moved on since they parted."""

    def checked(*edits, merged=False, store=shop.store, labels=()):
        fork = shop.commit("Fork")
        shop.edit(("+ 20", "+ 25"), file="pricing.py")
        moved = shop.commit("Raise the prices")
        git(shop.folder, "switch", "--create", "feature", fork)
        shop.edit(*edits)
        for number in range(3):
            shop.commit(f"Step {number}")
        if merged:  # what GitHub checks out for a pull request
            git(shop.folder, "merge", "main")
        git(shop.folder, "push", remote.bare, f"main:{BASE}", "feature:refs/pull/1/merge")
        context = {
            "github.base_ref": BASE,
            "github.ref_name": "1/merge",
            "github.event.pull_request.labels.*.name": list(labels),
            "vars.TIMELESS_STORE": str(store),
            "vars.AWS_REGION": "",
            "secrets.FLIGHTS_ACCESS_KEY_ID": "dummy",
            "secrets.FLIGHTS_SECRET_ACCESS_KEY": BUCKET_KEY,
        }
        runner = Runner(remote, tmp_path, "refs/pull/1/merge", context, **LAPTOP)
        runner.run(steps_of("pull-request.yml"))
        assert f"## Timeless, against {(moved if merged else fork)[:12]}\n" in runner.summary, runner.log
        return runner

    return checked


def table(runner):
    return {
        name: rest
        for name, *rest in re.findall(r"(?m)^\| (gate|apocalypse|replays) \| (.*) \| (.*) \|$", runner.summary)
    }


def test_a_refactor_passes_and_each_step_has_only_its_own_secret(checked, remote):
    runner = checked(("people", "guests"), merged=True)
    assert not runner.has_failed, runner.log
    assert table(runner)["replays"] == ["0 changed, 11 unchanged", "passes"]
    assert [ending for _, ending in table(runner).values()] == ["passes"] * 3
    assert runner.uploaded[0]["runs"][0]["invocations"][0]["executionSuccessful"]
    assert runner.holders(TOKEN) == ["prepare: Use the repository"]
    assert runner.holders(BUCKET_KEY) == ["Pull the latest flights"]
    assert "extraheader" not in (runner.workspace / ".git/config").read_text()
    assert f" {ROOT}[agents,graph,s3]\n" in (remote.bin / "python.log").read_text()
    assert git(runner.workspace, "status", "--porcelain") == "?? timeless.sarif"  # and the branch's name didn't run


def test_a_dropped_guard_fails_all_three_and_text_from_a_flight_stays_text(checked):
    runner = checked(UNGUARDED, LOUD)
    assert runner.has_failed
    assert table(runner) == {
        "gate": ["blocked", "**fails**"],
        "apocalypse": ["NOT_PROVEN", "**fails**"],
        "replays": ["2 changed, 9 unchanged", "**fails**"],  # and not the prices, which the base changed
    }
    assert "- **critical** GUARD_REMOVED `DELETE /items/<int:number>` at `main.py:" in runner.summary
    assert re.search(r"(?s)\n````diff\n.*\n\+```\n\+::error::@everyone <img src=x>\n````\n", runner.summary)
    assert re.fullmatch(r"(?s)::stop-commands::(\w{32})\n.*::error::.*\n::\1::\n", runner.ran[-1].log)
    ((run,),) = (each["runs"] for each in runner.uploaded)
    assert sorted(each["ruleId"] for each in run["results"]) == ["GUARD_REMOVED", "UNGUARDED_MUTATION"]


def test_a_label_lets_a_change_of_behaviour_pass(checked, shop):
    for flight in shop.flights():
        if flight.path != "/terms":
            (shop.store / f"{flight.id}.flight").unlink()
    runner = checked(LOUD, labels=["changes-behaviour"])
    assert (runner.has_failed, table(runner)["replays"]) == (False, ["1 changed, 0 unchanged", "advisory"])


def test_an_empty_store_fails_whatever_the_label(checked, tmp_path):
    runner = checked(store=tmp_path / "empty", labels=["changes-behaviour"])
    assert (runner.has_failed, table(runner)["replays"]) == (True, ["no flight could be compared", "**fails**"])
    assert "there are no flights in" in runner.summary
