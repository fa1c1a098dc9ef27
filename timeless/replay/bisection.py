"""Finds the commit at which a flight's behaviour changed. Each is replayed in a copy."""

from collections.abc import Callable
from typing import NamedTuple

from timeless.errors import UnusableInput
from timeless.git import Repository
from timeless.replay import sides
from timeless.replay.results import Result
from timeless.replay.runner import Run
from timeless.replay.sides import Change, Sides
from timeless.replay.tasks import Task
from timeless.snapshots import BASE, CANDIDATE

GOOD, BAD, SKIPPED = "good", "bad", "skipped"


class Found(NamedTuple):
    commits: list[str]  # one, or several where some can't be replayed, or none if nothing has changed
    change: Change | None


def _stop(run: Run) -> object:
    """Without its place, which other edits move."""
    assert isinstance(run.result, Result)
    asked = run.result.divergence
    return run.result.verdict, (asked.asked, asked.recorded) if asked else run.result.reason.partition(", at ")[0]


def _change(old: Run, new: Run) -> Change | None:
    if sides.has_ended(old):
        return sides.change(old, new)
    if not sides.has_ended(new) and _stop(old) == _stop(new):
        return None
    assert isinstance(new.result, Result)
    crash = new.result.exception
    now = f"raises {crash.type}" if crash else "runs to its end" if sides.has_ended(new) else "stops elsewhere"
    return Change(f"now {now}", [f"-{sides.why_stopped(old)}"])


def _passes(run: Run) -> bool:
    return isinstance(run.result, Result) and run.result.passed


def _candidates(repository: Repository, bad: str, goods: list[str]) -> list[str]:
    """The one that halves the history best comes first."""
    listed = repository.run("rev-list", "--bisect-all", bad, "--not", *goods, "--")
    return [line.split()[0].decode() for line in listed.splitlines()]


def search(task: Task, both: Sides, bad: str, tell: Callable[[str, str, str], None]) -> Found:
    """The good commit is the base of `both`. `tell` gets each commit that is tried, its outcome and a reason."""
    repository, good, task = both.snapshots.repository, both.snapshots.commit, task._replace(study={})

    def at(commit: str) -> Run:
        both.close()
        both.snapshots.take_commit(commit)
        return both.run(CANDIDATE, [task])[0]

    runs = {good: both.run(BASE, [task])[0], bad: at(bad)}
    for commit, run in runs.items():
        if isinstance(run.result, UnusableInput):
            raise UnusableInput(f"at {commit[:12]}, {run.result}")
    if not _change(runs[good], runs[bad]):
        if not sides.has_ended(runs[good]):
            raise UnusableInput(f"the flight replays to its end at neither commit: {sides.why_stopped(runs[good])}")
        return Found([], None)
    # A flight says most about the code that recorded it, so the other commits are compared with that end.
    anchor = bad if _passes(runs[bad]) and not _passes(runs[good]) else good
    if _change(runs[anchor], at(anchor)):
        raise UnusableInput(
            f"at {anchor[:12]} the flight differs from one replay to the next, so no commit is to blame"
        )
    is_from_bad, pattern, goods, skipped = anchor == bad, runs[anchor], [good], set[str]()
    while untried := [each for each in _candidates(repository, bad, goods) if each != bad and each not in skipped]:
        run = runs[commit] = at(commit := untried[0])
        if isinstance(run.result, UnusableInput):
            skipped.add(commit)
            tell(commit, SKIPPED, str(run.result))
        elif bool(_change(pattern, run)) == is_from_bad:
            goods.append(commit)
            tell(commit, GOOD, "")
        else:
            tell(bad := commit, BAD, "")
    return Found(_candidates(repository, bad, goods), _change(runs[goods[-1]], runs[bad]))
