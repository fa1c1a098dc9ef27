"""The Action's and the workflows' files, and the parts that need no app."""

import re
import shutil
import subprocess

import pytest
import yaml

from heal.ci import markdown
from tests.keeping.github import ACTION, OURS, ROOT, WORKFLOWS, Runner, steps_of
from tests.keeping.shop import git

NAMES = ("pull-request.yml", "heal.yml")


def test_actionlint_passes_both_workflows_and_knows_the_actions_inputs(tmp_path):
    actionlint = shutil.which("actionlint")
    assert actionlint, "actionlint is not on the PATH"
    (tmp_path / ".git").mkdir()
    (folder := tmp_path / ".github/workflows").mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", tmp_path)
    for name in NAMES:  # it reads an action's file only if that is local
        (folder / name).write_text((WORKFLOWS / name).read_text().replace(OURS, "./"))
    # It doesn't read an action's steps either, so those become a workflow's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-24.04", "steps": ACTION["runs"]["steps"]}
    (folder / "steps.yml").write_text(yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}}))
    (folder / "typo.yml").write_text((folder / "heal.yml").read_text().replace("fixer:", "fixr:"))

    done = subprocess.run([actionlint, "-oneline"], cwd=tmp_path, capture_output=True, text=True)
    (finding,) = done.stdout.splitlines()
    assert re.match(r'.github/workflows/typo.yml:.* input "fixr" is not defined', finding)


def test_no_script_has_an_expression_in_it():
    scripts = [
        step["run"] for steps in (ACTION["runs"]["steps"], *map(steps_of, NAMES)) for step in steps if "run" in step
    ]
    assert scripts
    assert [script for script in scripts if "${{" in script] == []


def task(name, **options):
    return {"uses": OURS, "with": {"task": name, **options}}


def commit(folder, date, *parents):
    tree = git(folder, "hash-object", "-w", "-t", "tree", "/dev/null")
    return git(folder, "commit-tree", tree, "-m", date, *(part for each in parents for part in ("-p", each)))


@pytest.mark.parametrize("by_id", [False, True])
def test_the_merge_base_is_the_latest_common_commit_and_not_the_first_in_view(remote, tmp_path, by_id):
    """At depth 2 both tips show `old` as a parent, and `latest` is further down on each side."""
    latest = commit(remote.bare, "latest", old := commit(remote.bare, "old"))
    for name in ("main", "feature"):
        tip = commit(remote.bare, f"{name} 2", commit(remote.bare, f"{name} 1", latest))
        git(remote.bare, "branch", name, commit(remote.bare, name, tip, old))
    base = git(remote.bare, "rev-parse", "main") if by_id else "main"
    runner = Runner(remote, tmp_path, "feature", {"github.base_ref": base, "github.ref_name": "feature"})
    assert runner.run([steps_of(NAMES[0])[0], task("prepare")]), runner.log
    assert f"The merge base with {base} is {latest}." in runner.log


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([task("chek")], "the task is one of prepare, check, heal, propose, and `chek` is not"),
        ([task("check")], "the task `prepare` has to come first"),
        ([task("check", advisory="gate, replay")], "and not `replay`"),
        ([task("prepare", base="main:refs/heads/x")], "is no branch's name"),
        ([task("prepare", base="unrelated")], "have no history in common"),
        ([task("prepare", token="another")], "`git ls-remote` failed"),
        ([task("prepare"), task("check")], "this commit is its own merge base"),
    ],
    ids=["task", "order", "advisory", "base", "unrelated", "token", "push event"],
)
def test_bad_input_fails_with_its_reason(remote, tmp_path, steps, message):
    for name in ("main", "unrelated"):
        git(remote.bare, "branch", name, commit(remote.bare, name))
    runner = Runner(remote, tmp_path, "main", {"github.ref_name": "main"})
    assert not runner.run([steps_of(NAMES[0])[0], *steps])
    assert message in runner.ran[-1].log


def test_foreign_text_cannot_leave_its_code():
    assert markdown.code("a ``b`` @name\n# fixes #1") == "``` a ``b`` @name\\n# fixes #1 ```"
    assert markdown.block(["````", "<img>\r\n"]) == "`````text\n````\n<img>\\r\\n\n`````"


def test_a_document_is_cut_between_its_blocks():
    text = markdown.document(["first", markdown.block(["é" * 40]), "last"], 100)
    assert text == "first\n\nThe rest is too long to show.\n"
