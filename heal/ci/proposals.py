"""Pushes each healed branch and opens its pull request. None of the app's code runs here, beside the token."""

import json
import os
import re
import subprocess
from typing import Any
from urllib.parse import urlsplit

from heal.ci import healing, history, job, markdown
from heal.ci.healing import Outcome
from heal.ci.markdown import code
from timeless.cli import terminal
from timeless.errors import UnusableInput

_MAX_BODY, _MAX_TITLE = 65_000, 200
_MEANINGS = {
    "proven": "The verdict is **proven**: every answer that the fix needed was recorded in production.",
    "simulated": "The verdict is **simulated**: the fix runs past the recording, and the proof assumes the following.",
}


def _gh(*arguments: str, given: str = "") -> str:
    token, host = job.given("token"), urlsplit(os.environ.get("GITHUB_SERVER_URL", "")).netloc
    variables = job.environment(
        GH_TOKEN=token, GH_ENTERPRISE_TOKEN=token, GH_HOST=host, GH_REPO=os.environ.get("GITHUB_REPOSITORY", "")
    )
    try:
        done = subprocess.run(
            ["gh", "pr", *arguments], input=given, env=variables, capture_output=True, encoding="utf-8", check=False
        )
    except FileNotFoundError:
        raise UnusableInput("GitHub's command, `gh`, is not installed") from None
    if done.returncode:
        raise UnusableInput(f"`gh pr {arguments[0]}` failed: {done.stderr.strip()}")
    return done.stdout.strip()


def _listed(*filters: str) -> list[dict[str, Any]]:
    return list(json.loads(_gh("list", *filters, "--limit=1000", "--json=title,headRefName")))


def _title(outcome: Outcome) -> str:
    """A title can't hold code, and may become a commit's subject. So it loses what GitHub would act on."""
    text = f"Fix {outcome['failure']} on {outcome['route']}"
    return terminal.clipped(re.sub(r"(?i)[^\w /{}<>:.,-]|(?<=:/)/|(?<=\bgh)-", "_", text), _MAX_TITLE)


def _body(outcome: Outcome) -> str:
    blocks = [
        f"Fixes {code(outcome['failure'])} on {code(outcome['route'])}, as recorded in the flight {outcome['flight']}.",
        _MEANINGS.get(outcome["verdict"], ""),
        markdown.items(map(code, outcome["assumptions"])),
        "A model wrote this change, and `sparda heal` checked it. Review it as you would anyone's.",
        "The commit also holds a regression test and the evidence, in `tests/flights`.",
    ]
    return markdown.document(blocks, _MAX_BODY)


def _propose(outcome: Outcome) -> str:
    branch, title = outcome["branch"], _title(outcome)
    if not re.fullmatch("heal/[0-9a-f]{12}", branch):
        raise UnusableInput("that is no branch of `sparda heal`")
    # A branch from an earlier run has none if GitHub refused it then.
    if not outcome["is_new"] and _listed(f"--head={branch}", "--state=all"):
        return "has a pull request already"
    # A failure that goes on has a newer flight each day, and so another branch.
    if twin := next((each for each in _listed("--state=open") if each["title"] == title), None):
        return f"not proposed, since the pull request from {code(twin['headRefName'])} is open for the same failure"
    if outcome["is_new"]:
        history.push(branch)
    options = f"--base={job.given('base')}", f"--head={branch}", f"--title={title}", "--body-file=-"
    return f"opened {_gh('create', *options, given=_body(outcome))}"


def run() -> int:
    if not job.kept(healing.OUTCOMES).exists():
        raise UnusableInput("the task `heal` has to come first")
    lines, has_failed = [], False
    for outcome in json.loads(job.kept(healing.OUTCOMES).read_bytes()):
        if outcome["branch"]:
            try:
                lines.append(f"{code(outcome['branch'])}: {_propose(outcome)}")
            except UnusableInput as problem:  # the others still get theirs
                lines.append(f"{code(outcome['branch'])}: **failed**, {code(problem)}")
                has_failed = True
    job.summarize(["## Pull requests", markdown.items(lines) or "There is no fix to propose."])
    return int(has_failed)
