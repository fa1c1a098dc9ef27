"""One candidate under judgement. Checks run in step, so that each side's app is imported as seldom as can be."""

import functools
from collections.abc import Collection, Generator, Iterable
from contextlib import suppress

from heal.baseline import Baseline, Runs, did, has_failed
from heal.case import Case
from heal.diff import Diff
from heal.evidence import Evidence
from sparda import compiler, sources
from sparda.cache import Cache
from sparda.facts import Graph
from timeless.errors import UnusableInput
from timeless.git import Repository
from timeless.replay import sides
from timeless.replay.runner import Run
from timeless.replay.tasks import Task
from timeless.snapshots import BASE, CANDIDATE

Asked = tuple[str, list[Task]]
Check = Generator[Asked, list[Run], None]
Replays = Generator[Asked, list[Run], list[Run]]


class Comparison:
    """Of a candidate with what the base does. `intended` are the routes that it is meant to change."""

    def __init__(self, case: Baseline, working: Repository, intended: Collection[str] = ()) -> None:
        case.snapshots.take(working)
        self.case, self.evidence, self.intended = case, Evidence(), intended
        self.diff = Diff(case.snapshots, [file for run in case.failures for file in run.facts.get("files", [])])
        self.runs: Runs = {}
        self.own: list[Run] = []  # the failures on the candidate

    def before(self, tasks: list[Task]) -> Replays:
        return (yield BASE, tasks)

    def after(self, tasks: list[Task]) -> Replays:
        return (yield CANDIDATE, tasks)

    @property
    def is_broken(self) -> bool:
        """Whether the candidate can't be imported, which the check of a failure reports."""
        return any(isinstance(run.result, UnusableInput) for run in self.own)

    def lines(self, run: Run) -> set[tuple[str, int]]:
        return {(self.case.snapshots.relative(file), line) for file, line in run.facts.get("lines", ())}

    def together(self, checks: Iterable[Check]) -> Check:
        """As one check. The base goes first, since what is asked of the candidate may depend on it."""
        waiting = {check: asked for check in checks if (asked := next(check, None))}
        while waiting:
            side = BASE if any(each == BASE for each, _ in waiting.values()) else CANDIDATE
            ready = {check: tasks for check, (each, tasks) in waiting.items() if each == side}
            runs = iter((yield side, [task for tasks in ready.values() for task in tasks]))
            for check, tasks in ready.items():
                del waiting[check]
                with suppress(StopIteration):
                    waiting[check] = check.send([next(runs) for _ in tasks])

    def judge(self, checks: Iterable[Check]) -> None:
        joined = self.together(checks)
        with suppress(StopIteration):
            side, tasks = next(joined)
            while True:
                side, tasks = joined.send(self.case.replay(side, tasks, self.case.runs if side == BASE else self.runs))


class Trial(Comparison):
    """Of a candidate that is meant to cure a failure."""

    case: Case
    fixed: Run  # the failure's flight on the candidate, once a check has asked for anything there

    def __init__(self, case: Case, working: Repository, intended: Collection[str] = ()) -> None:
        super().__init__(case, working, intended)
        self.sources = sources.in_folder(working.root, Cache(case.options.repository.root), working)

    @functools.cached_property
    def graph(self) -> Graph:
        return compiler.compiled(self.sources).graph()

    def after(self, tasks: list[Task]) -> Replays:
        own = self.case.past_the_crash(self.case.failure, lines=True, locals=True, settings=True, reads=True)
        self.fixed, *runs = yield CANDIDATE, [own, *tasks]
        self.own = [self.fixed]
        return runs

    def is_cured(self, run: Run) -> bool:
        """Whether it ended with a whole response, and with no 5xx but the expected one."""
        if not sides.has_ended(run) or did(run).exception:
            return False
        expected = self.case.expectation and self.case.expectation.status
        is_answered = did(run).response.whole or did(run).method == "JOB"
        return is_answered and (not has_failed(did(run)) or did(run).status == expected)
