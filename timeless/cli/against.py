"""`timeless replay --against`: what a branch changes in production's behaviour."""

from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

from timeless import git
from timeless.cli import output, terminal, verdicts
from timeless.cli.terminal import say
from timeless.errors import UnusableInput
from timeless.flights import accepted
from timeless.replay import mishaps, sides
from timeless.replay.runner import Run
from timeless.replay.sides import Change, Sides
from timeless.replay.tasks import Task
from timeless.snapshots import BASE, CANDIDATE, Snapshots


def _excuse(base: Run, candidate: Run) -> str:
    """Why a change doesn't fail the comparison."""
    assert base.replayed
    if isinstance(candidate.result, UnusableInput):
        return ""
    if base.replayed.exception or base.replayed.status >= 500:
        return "it failed on the base"  # a fix runs past the recording, and is for `sparda heal --check` to judge
    if not candidate.replayed or not sides.has_ended(candidate):
        return ""
    if sides.changed_calls(sides.calls(base.replayed), sides.calls(candidate.replayed), base, candidate):
        return ""
    return "accepted" * sides.is_accepted(accepted.beside(base.task.file), candidate)


def _grouped(changed: list[tuple[Run, Change, str]]) -> list[dict[str, Any]]:
    groups = defaultdict(list)
    for run, change, excuse in changed:
        summary = run.task.summary
        groups[f"{summary.method} {summary.route or summary.path}", change.cause, excuse].append((run, change))
    return [
        {"route": route, "cause": cause, "excuse": excuse or None}
        | {"flights": [run.task.id for run, _ in group], "example": group[0][1].details}
        for (route, cause, excuse), group in sorted(groups.items())
    ]


def _show(report: dict[str, Any]) -> None:
    route = None
    for group in report["changes"]:
        if route != (route := group["route"]):
            say((route, "bold"))
        cause = (group["cause"], "yellow" if group["excuse"] else "red")
        example = (f"  such as {group['flights'][0][:12]}", "dim")
        say(
            f"  {output.flights(len(group['flights']))}: ",
            cause,
            f" ({group['excuse']})" * bool(group["excuse"]),
            example,
        )
        verdicts.diff(group["example"])
    for reason, count in Counter(each["reason"] for each in report["no_evidence"]).most_common():
        say(("no evidence  ", "yellow"), f"{output.flights(count)}: {reason}")
    if report["unchecked"]:
        say(("can't tell  ", "red"), f"{report['unchecked']}. Does the app need a build step or a setting?")
    counts = f"{report['compared'] - report['unchanged']:,} changed, {report['unchanged']:,} unchanged"
    say((f"Against {report['base'][:12]}: {counts if report['compared'] else 'no flight could be compared'}.", "bold"))


def compare(tasks: list[Task], reference: str, jobs: int | None, as_json: bool, problems: list[str]) -> bool:
    """Whether the flights could be compared, and none has changed without an excuse."""
    repository = git.needed(Path.cwd(), "--against")
    with (
        terminal.working("Replaying on both sides"),
        closing(Snapshots(repository, repository.base(reference))) as snapshots,
    ):
        snapshots.take(repository)
        both = Sides(snapshots, Path.cwd(), jobs)
        before = both.run(BASE, [task._replace(study={}) for task in tasks])
        ended = list(filter(sides.has_ended, before))
        after = {run.task.id: run for run in both.run(CANDIDATE, [run.task for run in ended])}
        changed = [(run, found) for run in ended if (found := sides.change(run, after[run.task.id]))]
        unsteady = both.unsteady(changed)
    problems += (f"on the base, {run.result}" for run in before if isinstance(run.result, UnusableInput))
    problems += (str(run.result) for run in after.values() if isinstance(run.result, UnusableInput))
    lost = {run.task.id: f"on the base, {sides.why_stopped(run)}" for run in before if not sides.has_ended(run)}
    failing = [run for run in before if mishaps.failure(run) and mishaps.failure(after.get(run.task.id, run))]
    lost |= {run.task.id: f"on the base, {mishaps.failure(run)}" for run in failing}
    lost |= dict.fromkeys(sorted(unsteady), "the base itself differs from one replay to the next")
    judged = [(run, found, _excuse(run, after[run.task.id])) for run, found in changed if run.task.id not in lost]
    compared = len(before) - len(lost)
    judging = (run for run in before if run.task.id not in lost)
    unchecked = mishaps.unchecked(failing, judging, (task.summary for task in tasks))
    report = {"base": snapshots.commit, "compared": compared, "unchanged": compared - len(judged)} | {
        "changes": _grouped(judged),
        "no_evidence": [{"id": name, "reason": reason} for name, reason in lost.items()],
        "unchecked": unchecked or None,
    }
    terminal.print_json(report) if as_json else _show(report)
    return bool(compared) and not unchecked and all(excuse for *_, excuse in judged)
