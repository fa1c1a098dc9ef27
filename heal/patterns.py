"""A healthy flight as the pattern for the failing one: changing one value at a time shows what a field is made of."""

from typing import Any

from heal import values
from heal.baseline import did, has_failed, has_succeeded
from heal.case import Case, crash_of, void
from heal.trial import Check, Trial
from heal.values import Change, Field, Source
from timeless.replay.runner import Run
from timeless.replay.tasks import Task

_MAX_PATTERNS = 2


def substituted(case: Case, run: Run, changes: list[Change], **study: Any) -> Task:
    return case.shadowed(run.task, variant=values.variant(changes), **study)


def is_like(run: Run, original: Run) -> bool:
    return has_succeeded(run) and did(run).status == did(original).status


class Pattern:
    def __init__(self, case: Case, run: Run) -> None:
        self._case, self.run, self.fields = case, run, values.fields(did(run))
        self.told = values.sources(case.load(run.task.file))
        self._failing = values.sources(case.flight, void(case.failure)) if run is not case.failure else {}
        self.made_from: dict[Field, set[Source]] = {}
        self.undecided: set[Source] = set()
        # What the failing flight lacks, or has in a form that fails.
        self.culprits = {each for each in self.told if run is not case.failure and self._is_lacking(each)}
        self._nudges = values.nudges(self.told)
        shared = (each for each in self.told if each in self._failing and each not in self.culprits)
        self._grafts = {each: values.changes(each, self._failing[each], self.told[each]) for each in shared}
        self._grafts = {source: each for source, each in self._grafts.items() if each}
        # The fields that the base makes of the failing flight's values, with the culprits' healthy, and with them zero.
        self.predicted: list[dict[Field, list[Any]]] = [{}, {}]

    def _is_lacking(self, source: Source) -> bool:
        crash, own = crash_of(self._case.failure), self._failing.get(source)
        if not own or not {*map(values.form, own)} <= {*map(values.form, self.told[source])} or None in own:
            return True
        return any(crash and len(str(each)) > 2 and str(each) in crash["name"][1] for each in own)

    def _prediction(self, zeroed: bool) -> Task:
        changes = []
        for source, old in self.told.items():
            if source in self.culprits and not source.is_id:
                zeros = [type(each)(0) if zeroed and values.is_number(each) else each for each in old]
                changes += values.changes(source, old, zeros)
            elif source in self._failing and not source.is_id:
                changes += values.changes(source, old, self._failing[source])
        return substituted(self._case, self.run, changes)

    def _is_cured_by(self, graft: Run) -> bool:
        frames = (crash_of(self._case.failure) or {}).get("frames", [])
        has_got_there = all([each["file"], each["line"]] in graft.facts.get("lines", ()) for each in frames[-1:])
        return bool(
            has_got_there and graft.replayed and did(graft).summary[5:8] != did(self._case.failure).summary[5:8]
        )

    def learn(self, trial: Trial) -> Check:
        """Besides what is plainly lacking, a value is to blame if the healthy one in its place ends the crash."""
        case = self._case
        tasks = [substituted(case, self.run, each) for each in self._nudges.values()]
        tasks += [substituted(case, case.failure, each, lines=True) for each in self._grafts.values()]
        # Asked for ahead, since the culprits seldom change and another round costs an import.
        early = [self._prediction(False), self._prediction(True)] * (self.run is not case.failure)
        runs = yield from trial.before(tasks + early)
        decided = {each: run for each, run in zip(self._nudges, runs, strict=False) if is_like(run, self.run)}
        self.undecided = self.told.keys() - decided.keys()
        for source, run in decided.items():
            new = values.fields(did(run))
            for name in (each for each in self.fields if self.fields[each] != new.get(each)):
                self.made_from.setdefault(name, set()).add(source)
        grafted = zip(self._grafts, runs[len(self._nudges) :], strict=False)
        self.culprits |= {source for source, run in grafted if self._is_cured_by(run)}
        if self.run is not case.failure:
            runs = yield from trial.before([self._prediction(False), self._prediction(True)])
            self.predicted = [values.fields(did(run)) if is_like(run, self.run) else {} for run in runs]


def chosen(case: Case) -> list[Pattern]:
    """A wrong answer is its own pattern."""
    if not has_failed(did(case.failure)):
        return [Pattern(case, case.failure)] if has_succeeded(case.failure) else []
    fullest = sorted(case.peers, key=lambda run: -len(values.fields(did(run))))
    return [Pattern(case, run) for run in fullest[:_MAX_PATTERNS]]
