"""Kills, budgets, providers' limits and the queue."""

import json
import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest

from heal.models.conversation import Conversation
from heal.models.providers import connect
from heal.models.vocabulary import Limited
from sparra import state, summary
from sparra.halts import Halt
from sparra.roles.budget import Budget
from tests.heal.scripted import Error
from tests.sparra.models import PASS, prints, unit, writes
from tests.sparra.project import outcomes, states

SCRIPT = {
    "agree": lambda asked: {"agrees": '"more"' in asked.text, "objections": ["too thin"]},
    "propose": lambda asked: {"assertions": [prints(asked.unit, args=["more"] * ("too thin" in asked.text))]},
    "withhold": lambda asked: {"assertions": [prints(asked.unit)]},
    "build": lambda asked: writes(**{asked.unit: f"print({asked.unit * (asked.round > 1)!r})"}),
    "review": PASS | {"score": 72},
    "decide": {"choice": "accept"},
}


def result(repo):
    (run,) = repo.folder.glob(".sparra/runs/*")
    files = {each.relative_to(run).as_posix(): each.read_text() for each in run.rglob("[!.]*.*")}
    assert files.pop("status.json")
    return files, repo.git("rev-parse", f"sparra/{run.name}"), repo.git("worktree", "list").count("\n")


def test_a_run_that_is_killed_at_every_step_comes_to_the_same_result(scripted):
    killed, whole = scripted(**SCRIPT), scripted(name="other", **SCRIPT)
    killed.json("queue", "add", "Add it")
    killed.sparra("queue", "remove", "1")
    shutil.rmtree(whole.folder)
    shutil.copytree(killed.folder, whole.folder)
    assert outcomes(whole.json("resume")) == ["fail", "borderline"]
    while (done := killed.sparra("resume", death="/runs/(?!.*worktree)")).code == -signal.SIGKILL:
        pass
    assert done.code == 0, done.stderr
    assert result(killed) == result(whole)
    assert (killed.home / "deaths").read_text().count("\n") == 2 * len(result(whole)[0])
    # A step is made again only if its file wasn't written. A build has two files.
    asked = Counter(each.kind for each in killed.models.asked)
    assert asked == {kind: len(whole.models.of(kind)) * (4 if kind == "build" else 2) for kind in asked}


def test_a_killed_run_says_so_and_a_live_one_is_not_run_twice(scripted):
    repo = scripted()
    assert repo.sparra("conduct", "Add it", death="after .*frozen").code == -signal.SIGKILL
    assert repo.json("status")["state"] == "interrupted"
    with state.locked(next(repo.folder.glob(".sparra/runs/*/lock")), 0):
        assert repo.json("status")["state"] == "running"
        assert "in another process" in repo.sparra("resume").stderr


def test_budgets_stop_a_run_and_a_larger_one_lets_it_go_on(scripted):
    repo = scripted()
    shown = repo.conduct("--tokens", "6000", code=3)
    assert (shown["state"], "--tokens" in shown["reason"]) == ("stopped", True)
    assert 0 < shown["tokens"]["spent"] <= 6000
    (file,) = repo.folder.glob(".sparra/runs/*/status.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"seconds": 61}))
    count = len(repo.models.asked)
    assert "--minutes" in repo.json("resume", "--tokens", "90000", "--minutes", "1", code=3)["reason"]
    assert len(repo.models.asked) == count
    shown = repo.json("resume", "--minutes", "9")
    assert shown["tokens"] == {"spent": 1050 * len(repo.models.asked), "limit": 90000}
    assert len(repo.models.of("plan")) == 1


def test_a_reply_that_runs_on_is_ended_when_the_time_is_spent(scripted, monkeypatch):
    (repo := scripted()).json("queue", "add", "Add it")
    budget = Budget(state.Home(repo.folder).run(None), print)
    monkeypatch.setattr(budget, "asking", lambda: setattr(budget.status, "seconds", 10**9))
    key, url = repo.models.environment("openai").values()
    with pytest.raises(Halt) as halt:
        Conversation(connect("openai", None, url, key), "", [], 10**6, budget).say("# Plan this request")
    assert (halt.value.cause, len(repo.models.asked)) == ("time", 1)


@pytest.mark.parametrize(
    ("fault", "settings"),
    [(Error(429, 3600), "on_limit = 'stop'"), (Error(429, 10**6), ""), (Error(429, code="quota"), "")],
)
def test_a_providers_limit_stops_the_queue_cleanly(scripted, fault, settings):
    repo = scripted(fault, settings=settings)
    for prompt in ("First", "Second"):
        repo.json("queue", "add", prompt)
    (shown,) = repo.json("queue", "run", code=3)
    assert shown["reason"] == "a provider's limit was reached: resume later"
    assert [each["run"] for each in repo.json("queue", "list")] == ["1-first", "2-second"]
    assert [each["state"] for each in repo.json("queue", "run")] == ["done", "done"]


def test_a_limit_is_waited_out_with_the_state_saved(scripted, monkeypatch):
    (repo := scripted()).json("queue", "add", "Add it")
    run, seen = state.Home(repo.folder).run(None), []
    monkeypatch.setattr("time.sleep", lambda seconds: seen.append((seconds, summary.of(run)["state"])))
    (budget := Budget(run, print)).may_wait = True
    with state.locked(run.lock, 0):
        budget.limited(Limited("later", 3600))
    assert (seen, run.status.state) == ([(3600, "waiting")], "running")


def test_the_queue_goes_past_a_failure_and_takes_up_a_killed_run(scripted):
    repo = scripted(plan=lambda asked: "I can't." if "Bad" in asked.text else {"units": [unit("a")]})
    assert repo.json("queue", "run") == []
    for prompt in ("Bad", "Good", "Unwanted"):
        assert repo.json("queue", "add", prompt)["state"] == "queued"
    assert [repo.sparra("queue", "remove", "3").code for _ in range(2)] == [0, 2]
    assert repo.sparra("queue", "run", death="after .*2-good/frozen").code == -signal.SIGKILL
    assert [each["run"] for each in repo.json("queue", "run")] == ["2-good"]
    assert [each["state"] for each in repo.json("status", "--all")] == ["failed", "done", "new"]


@pytest.mark.parametrize(
    "answer",
    ["", "Sure! Here is my review.", '{"verdict": "pass"', '{"verdict": "pass", "score": 900, "evidence": "x"}'],
)
def test_a_useless_answer_is_a_clear_failure_and_never_a_pass(scripted, answer):
    repo = scripted(review=answer)
    done = repo.sparra("conduct", "Add it")
    assert (done.code, "the evaluator: no usable answer in 3 tries" in done.stdout) == (1, True)
    assert (len(repo.models.of("review")), repo.git("branch", "--list", "sparra/*")) == (3, "")
    repo.models.script["review"] = (
        f"It says {json.dumps(PASS | {'verdict': 'fail'})}.\n```json\n{json.dumps(PASS)}\n```"
    )
    assert states(repo.json("resume")) == {"a": "accepted"}


def test_what_the_first_format_stored_still_opens(scripted):
    repo = scripted()
    shutil.copytree(Path(__file__).with_name("format-1"), repo.folder / ".sparra")
    shown = repo.json("status")
    assert (shown["state"], states(shown), outcomes(shown)) == (
        "parked",
        {"a": "accepted", "b": "parked"},
        ["fail", "borderline"],
    )
    repo.models.script["reflect"] = {"proposals": []}
    repo.json("reflect")
    assert "the evaluator objected: too thin" in repo.models.told(-1)
    (repo.folder / ".sparra/sparra.json").write_text('{"format": 2}')
    assert "needs a newer Timeless" in repo.sparra("status").stderr
