"""Whether every healthy flight replays as it does on the base. Only how it reads the database may differ."""

from collections import Counter, defaultdict

from heal.baseline import did, has_failed, route_of
from heal.trial import Check, Comparison
from timeless.cli import output
from timeless.errors import UnusableInput
from timeless.flights import accepted, model
from timeless.flights.model import Event
from timeless.replay import mishaps, sides
from timeless.replay.runner import Run
from timeless.replay.sides import Change
from timeless.snapshots import BASE
from virtualizers.shadow import effects

_TRACED = 10


def _counts(event: Event) -> bool:
    return event.source not in (model.DATABASE, model.CACHE) or effects.write(event) is not None


def _fate(run: Run) -> object:
    events = list(did(run).events)
    return Counter(write for write, _ in effects.standing(events)), effects.is_uncommitted(events)


def change(base: Run, candidate: Run) -> Change | None:
    if not sides.has_ended(candidate):
        return Change(f"it can't be told what it does now: {sides.why_stopped(candidate)}", [])
    found = sides.change(base, candidate, _counts)
    return found or (Change("other writes are committed", []) if _fate(base) != _fate(candidate) else None)


def _is_accepted(trial: Comparison, base: Run, candidate: Run) -> bool:
    """Only what the base's commit holds counts, since a fixer can write such a file too."""
    snapshots, file = trial.case.snapshots, accepted.beside(base.task.file).resolve()
    if not file.is_relative_to(snapshots.repository.root) or not sides.has_ended(candidate):
        return False
    name = file.relative_to(snapshots.repository.root)
    old, new = (list(filter(_counts, sides.calls(did(run)))) for run in (base, candidate))
    if name.as_posix() not in snapshots.base_files or sides.changed_calls(old, new, base, candidate):
        return False
    return sides.is_accepted(snapshots.root(BASE) / name, candidate)


def _is_intended(trial: Comparison, base: Run, candidate: Run) -> bool:
    """No intention covers a crash, or letting in a caller who was refused."""
    if route_of(base.task.summary) not in trial.intended or isinstance(candidate.result, UnusableInput):
        return False
    if not sides.has_ended(candidate):
        return did(base).status not in (401, 403)
    return not has_failed(did(candidate)) and (did(base).status not in (401, 403) or did(candidate).status >= 400)


def _traced(runs: list[Run]) -> set[str]:
    """Following lines slows a replay by a third, so of flights that went the same way only a few are followed."""
    ways = defaultdict(list)
    for run in runs:
        sites = frozenset(each.site for each in did(run).events)
        ways[route_of(run.task.summary), did(run).status, sites].append(run.task.id)
    return {name for names in ways.values() for name in names[:_TRACED]}


def _unexercised(trial: Comparison, runs: list[Run]) -> list[str]:
    ran = set().union(*map(trial.lines, runs))
    return [f"{name}:{line}" for name in trial.diff.files for line in trial.diff.added(name) if (name, line) not in ran]


def without_evidence(lost: Counter[str]) -> list[str]:
    return [f"no evidence from {output.flights(n)}: on the base, {why}" for why, n in lost.most_common(5)]


def check(trial: Comparison) -> Check:
    case, count = trial.case, trial.evidence.regressions
    usable = [run for run in case.healthy if sides.has_ended(run) and not has_failed(did(run))]
    traced = _traced(usable)
    failing = list(filter(mishaps.failure, case.healthy))
    runs = yield from trial.after([case.shadowed(run.task, lines=run.task.id in traced) for run in usable + failing])
    if trial.is_broken:
        return
    runs, again = runs[: len(usable)], runs[len(usable) :]
    failing = [old for old, new in zip(failing, again, strict=True) if mishaps.failure(new)]
    if unchecked := mishaps.unchecked(failing, usable, case.recorded):
        count.refuse("can't tell", unchecked)
    changed = [(old, found) for old, new in zip(usable, runs, strict=True) if (found := change(old, new))]
    after = {run.task.id: run for run in runs}
    changed = [(old, found) for old, found in changed if not _is_accepted(trial, old, after[old.task.id])]
    intended = {old.task.id for old, _ in changed if _is_intended(trial, old, after[old.task.id])}
    changed = [(old, found) for old, found in changed if old.task.id not in intended]
    count.notes += [f"changed as intended: {output.flights(len(intended))}"] * bool(intended)
    unsteady = case.sides.unsteady(changed)
    groups = defaultdict(list)
    for run, found in changed:
        if run.task.id not in unsteady:
            groups[route_of(run.task.summary), found.cause].append((run, found))
    for (route, cause), group in groups.items():
        run, found = group[0]
        rule = "changed key or host" if found.is_of_a_key and cause != "another call" else "regression"
        count.refuse(
            rule, f"{route}: {cause} ({output.flights(len(group))}, such as {run.task.id[:12]})", found.details
        )
    for problem in case.damaged:
        count.refuse("changed flights or settings", problem)
    kept = {run.task.id for run in usable}
    lost = Counter(mishaps.failure(run) or sides.why_stopped(run) for run in case.healthy if run.task.id not in kept)
    lost += Counter({"it differs from one replay to the next": len(unsteady)}) + Counter(case.unplanned)
    compared, moved = len(usable) - len(unsteady), sum(map(len, groups.values()))
    count.figures["flights"] = {"compared": compared, "changed": moved, "no_evidence": lost.total()}
    count.shown.append(
        f"{compared - moved - len(intended):,} of {compared:,} healthy flights replay as they do on the base"
    )
    count.notes += without_evidence(lost)
    count.notes += [f"left out: {output.flights(case.foreign)} of other services"] * bool(case.foreign)
    if lost and not compared:
        count.refuse("can't tell", "none of the store's healthy flights replays on the base")
    for text, n in Counter(each for run in runs for each in run.facts.get("assumptions", ())).items():
        trial.evidence.assumptions.append(f"in {output.flights(n)} of the healthy ones, {text}")
    if lines := _unexercised(trial, [*trial.own, *runs]):
        count.notes.append(
            f"no flight was seen to run these changed lines: {', '.join(lines[:20])}" + ", …" * (len(lines) > 20)
        )
