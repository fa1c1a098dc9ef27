"""Plans, contracts, rounds and decisions."""

import json

import pytest

from sdk_examples.scripted import call
from tests.sparra.models import PASS, prints, unit, writes
from tests.sparra.project import outcomes, states

CLOSE = PASS | {"score": 72}


def test_a_plan_is_edited_frozen_and_built_onto_a_branch_and_the_checkout_stays(scripted):
    repo = scripted(plan={"units": [unit("a"), unit("b", "a")]})
    (hook := repo.folder / ".git/hooks/post-checkout").write_text(f"#!/bin/sh\ntouch {repo.home}/hooked\n")
    hook.chmod(0o755)
    repo.write({"tool.py": "unsaved"})
    assert repo.json("init")["roles"]["evaluator"] == "openai"
    assert repo.json("plan", "Add it")["state"] == "planned"
    assert "isn't frozen" in repo.sparra("build").stderr
    (file,) = repo.folder.glob(".sparra/runs/*/plan.json")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"Add b", b"Add the b").replace(b"\n", b"\r\n"))
    assert repo.json("freeze")["state"] == "ready"
    file.write_text(json.dumps({"units": [unit("c")]}))
    shown = repo.json("build")
    assert (shown["state"], shown["notes"], states(shown)) == ("done", [], {"a": "accepted", "b": "accepted"})
    assert repo.git("log", "--format=%s", shown["branch"]).splitlines() == ["Add the b", "Add a", "Begin"]
    assert (repo.git("status", "--porcelain", "--branch"), repo.git("rev-list", "--count", "main")) == (
        "## main\n M tool.py",
        "1",
    )
    assert (repo.git("worktree", "list").count("\n"), repo.git("for-each-ref", "refs/sparra")) == (0, "")
    assert not (repo.home / "hooked").exists()
    assert not list(repo.home.with_name("tmp").iterdir())
    assert {path for path, _ in repo.models.requests} == {"/v1/messages", "/v1/responses"}
    assert "has begun" in repo.sparra("freeze").stderr
    assert "accepted" in repo.sparra("status", "1").stdout


def test_a_failed_check_outweighs_the_evaluator_and_goes_back_with_its_evidence(scripted):
    def build(asked):
        if asked.unit == "b" and asked.round == 1:
            return writes(b="print('b')", a="print('broken')")
        return writes(**{asked.unit: f"print({asked.unit!r})"}, **({"a": "print('a')"} if asked.unit == "b" else {}))

    repo = scripted(plan={"units": [unit("a"), unit("b")]}, build=build)
    shown = repo.conduct()
    assert [(each["evaluator"], each["failed"]) for each in shown["units"][1]["rounds"]] == [
        ("pass", ["a.a1"]),
        ("pass", []),
    ]
    assert "its output lacks 'a'" in repo.models.of("build")[-1].text


@pytest.mark.parametrize(
    ("review", "reason"),
    [
        ({"verdict": "fail"}, "the evaluator refused it"),
        ({"findings": [{"severity": "blocker", "text": "x", "evidence": "y"}]}, "the evaluator refused it"),
        ({"score": 69}, "its score of 69 is below 70"),
        ({"judgements": {"a2": False}}, "the evaluator's judgement a2 failed"),
    ],
)
def test_the_evaluator_can_fail_what_the_harness_passes(scripted, review, reason):
    contract = {"assertions": [prints("a"), {"kind": "judgement", "says": "it is tidy"}]}
    repo = scripted(propose=contract, review=PASS | {"judgements": {"a2": True}} | review)
    shown = repo.conduct("--auto", "--rounds", "1", code=1)
    assert (shown["units"][0]["rounds"][0]["reasons"], shown["branch"]) == ([reason], None)


def test_weak_assertions_are_sent_back_and_objections_are_met(scripted):
    weak = [
        prints("tool", "hello"),
        {"kind": "command", "says": "x", "run": "python -m unittest test_x", "files": {"test_x.py": ALWAYS}},
        {"kind": "command", "says": "x", "run": "python -c pass", "claim": "new"},
        prints("tool", "bye", claim="preserves"),
        {"kind": "recipe", "says": "x", "name": "none", "claim": "new"},
        prints("a", entry="../a.py"),
        {"kind": "browser", "says": "x", "entry": "a.html", "actions": [{"do": "goto", "target": "/"}]},
        {"kind": "command", "says": "x", "run": "tox", "claim": "new"},
    ]

    def propose(asked):
        if "Why it came back" not in asked.text:
            return {"assertions": weak}
        return {"assertions": [prints("a", args=["more"] * ("too thin" in asked.text))]}

    repo = scripted(propose=propose, agree=lambda asked: {"agrees": "more" in asked.text, "objections": ["too thin"]})
    assert repo.conduct()["units"][0]["proposals"] == 3
    told = repo.models.of("propose")[1].text
    for problem in (
        "a1: it claims new behaviour, and passes already",
        "a2: it can't fail",
        "a3: the executor refuses its command (evaluation-flag)",
        "a4: it claims to hold already, and fails",
        "a5: it can't be run: there is no such recipe",
        "a6: `entry` is a file or a module",
        "a7: it can't fail",
        "a8: it can't be run: `tox` can't run, since there is no program tox",
    ):
        assert problem in told
    assert len(repo.models.of("agree")) == 2


ALWAYS = "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n"


def test_a_contract_of_opinions_alone_is_never_accepted_whatever_the_conductor_says(scripted):
    opinions = {"assertions": [{"kind": "judgement", "claim": "new", "says": "it is good"}]}
    repo = scripted(propose=opinions, decide=[{"choice": "accept"}, {"choice": "abandon"}])
    assert states(repo.conduct("--auto", code=1)) == {"a": "abandoned"}
    assert "choose one of retry, abandon" in repo.models.told(-1)
    assert not repo.models.of("build")


def test_the_conductor_settles_a_contract_that_will_not_converge(scripted):
    repo = scripted(agree={"agrees": False, "objections": ["MODEL-PROSE"]}, decide={"choice": "accept"})
    assert repo.conduct()["units"][0]["proposals"] == 3
    (asked,) = repo.models.of("decide")
    assert "MODEL-PROSE" not in asked.whole


def test_a_parked_unit_waits_while_others_go_on_and_is_checked_again_on_the_new_tip(scripted):
    plan = {"units": [unit("a"), unit("b"), unit("c", "a")]}
    repo = scripted(plan=plan, review=lambda asked: CLOSE if asked.unit == "a" and "b.a1" not in asked.text else PASS)
    shown = repo.conduct(code=3)
    assert (shown["state"], states(shown)) == ("parked", {"a": "parked", "b": "accepted", "c": "waiting"})
    assert shown["decisions"][0]["facts"] == ["its score of 72 is close to 70"]
    count = len(repo.models.asked)
    assert repo.json("resume", code=3)["state"] == "parked"
    assert len(repo.models.asked) == count
    assert "the options are: accept, retry, abandon" in repo.sparra("answer", "a", "yes").stderr
    assert repo.json("answer", "a", "Accept")["state"] == "ready"
    assert repo.sparra("answer", "a", "abandon").code == 2
    shown = repo.json("resume")
    assert outcomes(shown) == ["borderline", "pass"]
    assert repo.git("log", "--format=%s", shown["branch"]).splitlines() == ["Add c", "Add a", "Add b", "Begin"]
    assert [each.round for each in repo.models.of("build") if each.unit == "a" and not each.turn] == [1]


def test_work_that_conflicts_with_a_later_unit_is_built_again(scripted):
    def build(asked):
        return writes(**{asked.unit: f"print({asked.unit!r})"}, tool=f"# by {asked.unit}\n")

    def review(asked):
        return CLOSE if asked.unit == "a" and "b.a1" not in asked.text else PASS

    repo = scripted(plan={"units": [unit("a"), unit("b")]}, build=build, review=review)
    repo.conduct(code=3)
    repo.json("answer", "a", "accept")
    assert repo.json("resume")["state"] == "done"
    assert "conflicts with another unit's" in repo.models.of("build")[-1].text


def test_no_decision_passes_a_failed_check_and_only_a_person_grants_more_rounds(scripted):
    def build(asked):
        return writes(a="print('a')" if asked.round == 3 else f"print({asked.round})")

    repo = scripted(plan={"units": [unit("a"), unit("b", "a")]}, build=build)
    shown = repo.conduct("--rounds", "2", "--auto", code=1)
    assert (states(shown), shown["branch"], repo.models.of("decide")) == ({"a": "abandoned", "b": "blocked"}, None, [])
    repo.models.script["plan"] = {"units": [unit("a")]}
    assert repo.conduct("--rounds", "2", code=3)["decisions"][0]["options"] == ["retry", "abandon"]
    assert repo.sparra("answer", "a", "accept").code == 2
    repo.json("answer", "a", "retry")
    assert outcomes(repo.json("resume")) == ["fail", "fail", "pass"]


def test_a_branch_that_is_in_use_is_left_alone(scripted):
    repo = scripted(plan={"units": [unit("a"), unit("b")]}, review=lambda asked: CLOSE if asked.unit == "b" else PASS)
    branch = repo.conduct(code=3)["branch"]
    repo.git("checkout", "--quiet", branch)
    repo.json("answer", "b", "accept")
    assert "is checked out" in repo.sparra("resume").stdout
    repo.commit({"mine.txt": "mine"})
    repo.git("checkout", "--quiet", "main")
    assert "has commits that aren't the run's" in repo.sparra("resume").stdout
    repo.git("branch", "--move", branch, "mine")
    assert repo.json("resume")["state"] == "done"
    assert repo.git("ls-tree", "--name-only", branch).split() == ["a.py", "b.py", "pyproject.toml", "tool.py"]


def test_roles_are_steered_one_at_a_time(scripted):
    repo = scripted(review=[call("probe", assertion=json.dumps(prints("a", "zzz"))), PASS])
    repo.json("plan", "Add it")
    repo.json("freeze")
    assert repo.json("role", "generator", code=3)["role"] == "contractor"
    assert len(repo.models.asked) == 1
    for role, following in (("contractor", "evaluator"), ("evaluator", "generator"), ("generator", "evaluator")):
        shown = repo.json("role", role, "--note", f"A word to the {role}", code=3)
        assert (shown["state"], shown["role"]) == ("paused", following)
    assert "A word to the generator" in repo.models.of("build")[0].whole
    assert repo.json("role", "evaluator")["state"] == "done"
    assert repo.models.told(-1).startswith("It fails.\nits output lacks 'zzz'")

    assert repo.json("evaluate", "--unit", "a", "--checks-only", code=1)["verdict"]["failed"] == ["edits", "a1"]
    repo.write({"a.py": "print('a')"})
    assert repo.json("evaluate", "--unit", "a")["verdict"]["score"] == 95
    assert "nothing to check" in repo.sparra("evaluate").stderr
    assert repo.git("status", "--porcelain") == "?? a.py"


def test_a_project_below_the_root_and_a_single_family(scripted):
    repo = scripted(files={"back end/keep.txt": ""})
    repo.variables = {"OPENAI_API_KEY": ""}
    shown = repo.json("conduct", "Add it", below="back end")
    assert shown["notes"] == ["one family of models both builds and judges"]
    assert repo.git("diff", "--name-only", "main", shown["branch"]) == "back end/a.py"


def test_reflection_is_proposed_and_applied_only_when_asked(scripted):
    proposals = [{"target": each, "rule": f"A rule for {each}.", "why": "x"} for each in ("generator", "contracts")]
    repo = scripted(build=lambda asked: writes(a=f"print('{'ba'[asked.round - 1]}')"), reflect={"proposals": proposals})
    repo.conduct()
    assert repo.json("reflect")["proposals"] == proposals
    assert "round-1: fail; the check a1 failed. The evaluator said pass." in repo.models.told(-1)
    assert not list(repo.folder.glob(".sparra/prompts/*"))
    for _ in range(2):
        repo.json("reflect", "--apply")
    assert (repo.folder / ".sparra/prompts/generator.md").read_text() == "- A rule for generator.\n"
    assert (len(repo.models.of("reflect")), repo.json("status")["state"]) == (1, "done")
    assert repo.conduct()["branch"] == "sparra/2-add-it"
    assert "A rule for generator." in repo.models.of("build")[-1].whole
    assert "A rule for contracts." in repo.models.of("agree")[-1].whole


def test_only_the_units_own_change_is_committed_and_the_checkout_keeps_its_empty_folders(scripted):
    repo = scripted(settings="checks = ['python tool.py']", files={"other/b.txt": "", "keep/crlf.txt": "a\r\n"})
    repo.commit({".gitattributes": "*.txt text", "keep/storage/.gitignore": "*"})
    repo.git("sparse-checkout", "set", "keep")
    (uploads := repo.folder / "keep/storage/uploads").mkdir()
    assert repo.git("diff", "--name-only", "main", repo.conduct()["branch"]) == "a.py"
    (repo.folder / ".sparra/.gitignore").unlink()
    repo.write({"a.py": "", "test_\udcfe.py": "skip()"})
    assert repo.json("evaluate", code=3)["verdict"]["outcome"] == "borderline"
    assert repo.models.asked[-1].text.count("diff --git") == 2
    assert uploads.is_dir()
