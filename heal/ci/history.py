"""What the Action asks of the remote. A runner's clone has one commit, and no credential."""

import base64
import os
import re
import subprocess
from pathlib import Path

from heal.ci import job
from timeless import git
from timeless.cli.terminal import say
from timeless.errors import UnusableInput
from timeless.git import Repository

MERGE_BASE = "merge-base"
_TARGET = "refs/timeless/base"
_DEPTHS = ("--depth=2", "--depth=32", "--depth=512", "--unshallow")


def _credential() -> dict[str, str]:
    """In variables, so that it is neither in the clone's files nor on a command line."""
    if not (token := job.given("token")):
        return {}
    name, first = f"http.{os.environ.get('GITHUB_SERVER_URL')}/.extraheader", int(os.environ.get("GIT_CONFIG_COUNT", 0))
    header = "Authorization: Basic " + base64.b64encode(f"x-access-token:{token}".encode()).decode()
    variables = {"GIT_CONFIG_COUNT": str(first + 2)}
    for at, value in enumerate(("", header), first):  # the empty one drops a header that the checkout left
        variables |= {f"GIT_CONFIG_KEY_{at}": name, f"GIT_CONFIG_VALUE_{at}": value}
    return variables


def _remote(*arguments: str) -> str:
    command = ["git", "-c", f"core.hooksPath={os.devnull}", *arguments]  # a hook would see the token
    variables = job.environment(GIT_TERMINAL_PROMPT="0", **_credential())
    done = subprocess.run(command, env=variables, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise UnusableInput(f"`git {arguments[0]}` failed: {done.stderr.strip()}")
    return done.stdout


def _fetch(*arguments: str) -> None:
    _remote("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "origin", *arguments)


def push(branch: str) -> None:
    _remote("push", "--quiet", "origin", f"refs/heads/{branch}:refs/heads/{branch}")


def _boundary(repository: Repository) -> set[str]:
    """The commits whose parents the clone lacks."""
    file = repository.root / os.fsdecode(repository.run("rev-parse", "--git-path", "shallow").strip())
    return set(file.read_text().split()) if file.exists() else set()


def _certain(repository: Repository) -> str:
    """A shallow clone may show a common ancestor, and hide a later one behind its boundary."""
    found = (repository.ask("merge-base", "HEAD", _TARGET) or b"").decode().strip()
    if not found or found == repository.commit(_TARGET):
        return found
    since = repository.run("rev-list", "HEAD", _TARGET, "--not", found).decode().split()
    return found * _boundary(repository).isdisjoint(since)


def merge_base(repository: Repository, base: str) -> str:
    """Fetches as little as will show it."""
    is_named = re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}|refs/.*", base)
    if (
        repository.ask("check-ref-format", "--allow-onelevel", source := base if is_named else f"refs/heads/{base}")
        is None
    ):
        raise UnusableInput(f"the base `{base}` is no branch's name and no commit's whole id")
    for depth in _DEPTHS:
        _fetch(f"+{source}:{_TARGET}", *([depth, repository.base("HEAD")] if _boundary(repository) else []))
        if found := _certain(repository):
            return found
        if not _boundary(repository):
            break
    raise UnusableInput(f"this commit and the base `{base}` have no history in common")


def prepare() -> int:
    repository = git.needed(Path.cwd(), "the Action")
    # `sparda heal` leaves a failure alone if it sees a branch for it. A shallow fetch fails if nothing matches.
    if _remote("ls-remote", "--heads", "origin", "refs/heads/heal/*"):
        _fetch("+refs/heads/heal/*:refs/remotes/origin/heal/*", *["--depth=1"] * bool(_boundary(repository)))
    job.kept(MERGE_BASE).write_text(commit := merge_base(repository, job.given("base")))
    say(f"The merge base with {job.given('base')} is {commit}.")
    return 0
