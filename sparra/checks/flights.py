"""Replays of the project's flights, always against the run's base."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import msgspec

from heal import expectation, proof
from heal.baseline import Baseline, Options, did, has_failed, route_of
from heal.case import Case
from heal.checks import counterfactuals, healthy
from heal.evidence import CLOSED
from heal.trial import Comparison
from sparra.assertions import Replay
from sparra.checks.bench import Failed, Seen
from sparra.executor import Executor
from sparra.trees import Copy, Trees
from timeless import settings
from timeless.errors import UnusableInput
from timeless.flights import store as stores
from timeless.flights.index import Listed
from timeless.flights.store import Store
from timeless.replay import mishaps, sides
from timeless.replay.results import scrubbed
from timeless.replay.runner import Place
from timeless.replay.tasks import TESTS, plan
from timeless.snapshots import BASE

MAX_FLIGHTS, _MAX_FAILURES = 300, 20


def _store(executor: Executor) -> Store | None:
    project, given = executor.root / executor.below, executor.settings.flights
    if isinstance(given, bool):
        place = settings.read().store
        usual = [each for each in (place, project / TESTS) if given and isinstance(each, Path) and each.is_dir()]
        if found := next((each for each in map(Store, usual) if each.versions()), None):
            return found
        if given and isinstance(place, str):
            raise UnusableInput(f"the flights are in {place}: pull some, and name their folder as `flights`")
        return None
    if (found := stores.at(project / Path(given).expanduser())).folder.is_dir() and found.versions():
        return found
    raise UnusableInput(f"`flights` in [tool.sparra] names {given}, which holds none")


def _spread(listed: list[Listed]) -> list[Listed]:
    """The newest of each route and status, then the next of each."""
    groups = defaultdict(list)
    for each in reversed(listed):
        groups[route_of(each.summary), each.summary.status].append(each)
    return [each for row in itertools.zip_longest(*groups.values()) for each in row if each][:MAX_FLIGHTS]


class Flights:
    def __init__(self, executor: Executor, history: Trees, base: str) -> None:
        self._executor, self._history, self._base = executor, history, base
        self._stack = ExitStack()
        self._baseline: Baseline | None = None
        self.store = _store(executor)

    def close(self) -> None:
        self._stack.close()

    def _options(self, expected: expectation.Expectation | None = None) -> Options:
        if not self.store:
            raise UnusableInput("the flights that this run began with are gone")
        return Options(self._history.repository, self._base, self.store, self._executor.app, expected)

    def _place(self, baseline: Baseline) -> Place:
        """The checkout may hold secrets and holdouts, so a copy of the base stands in its place."""
        executor, readable = self._executor, [baseline.snapshots.folder, baseline.options.store.folder]
        environment = {name: value for name, value in executor.environment().items() if name != "TIMELESS_ENABLED"}
        if not executor.is_sandboxed:
            return Place(environment=environment)
        if executor.root.is_relative_to(readable[1]):
            raise UnusableInput(f"the store {readable[1]} holds the whole project: give the flights a folder")
        tree = self._stack.enter_context(self._history.copy(self._base))
        return Place(environment=environment, jail=lambda scratch: executor.walls(tree, readable, [scratch]).command())

    def _studied(self, names: list[str]) -> Baseline:
        options = self._options()
        tasks, problems = plan(options.store, [options.store.folder / each for each in names], options.app)
        baseline = self._stack.enter_context(closing(Baseline(options)))
        baseline.prepare(self._place(baseline), tasks)
        baseline.healthy = baseline.replay(BASE, [each._replace(study={}) for each in tasks], baseline.runs)
        baseline.unplanned = problems
        return baseline

    def chosen(self) -> tuple[list[str], list[str], list[str], list[str]]:
        """The healthy flights that replay, their routes, and lines on each distinct failure and on those left out."""
        listed, damaged = self.store.listing() if self.store else ([], [])
        if damaged:
            raise damaged[0]
        failed = {
            f"{route_of(each.summary)}: {each.summary.exception or each.summary.status}": each.id[:12]
            for each in listed
            if has_failed(each.summary)
        }
        failures = [f"{name} {what}" for what, name in failed.items()][-_MAX_FAILURES:]
        if not (wanted := _spread([each for each in listed if not has_failed(each.summary)])):
            return [], [], failures, []
        baseline = self._studied([each.name for each in wanted])
        tried = baseline.healthy
        baseline.healthy = [run for run in tried if sides.has_ended(run) and not has_failed(did(run))]
        usable, failing = {run.task.id for run in baseline.healthy}, list(filter(mishaps.failure, tried))
        lost = Counter(baseline.unplanned)
        lost.update(mishaps.failure(run) or sides.why_stopped(run) for run in tried if run.task.id not in usable)
        why = mishaps.unchecked(failing, baseline.healthy, (each.summary for each in listed))
        if why := why if usable else f"none of the flights replays on the base: {next(iter(lost))}":
            raise UnusableInput(
                f"{baseline.scrubbed(why)}\nIf the app needs a file that git ignores, list it under `readable` in "
                "[tool.sparra]. `flights = false` builds without the flights."
            )
        self._baseline, kept = baseline, [each for each in wanted if each.id in usable]
        routes = sorted({route_of(each.summary) for each in kept})
        return [each.name for each in kept], routes, failures, baseline.scrubbed(healthy.without_evidence(lost))

    @contextmanager
    def _candidate(self, commit: str) -> Iterator[Copy]:
        with self._history.copy(commit) as folder:
            yield Copy(folder, self._history.names(commit))

    def compare(self, names: list[str], commit: str, intended: Collection[str]) -> Seen:
        baseline = self._baseline = self._baseline or self._studied(names)
        if baseline.unplanned and len(baseline.healthy) < len(names):
            raise UnusableInput(f"a flight that this run began with can't be used: {baseline.unplanned[0]}")
        with self._candidate(commit) as working:
            trial = Comparison(baseline, working, intended)
            trial.judge(each.check(trial) for each in (healthy, counterfactuals))
        count = trial.evidence.regressions
        problems = [f"{each['rule']}: {each['reason']}" for each in count.refusals]
        details = [line for each in count.refusals for line in each["details"]]
        notes = [*count.notes, *dict.fromkeys(trial.evidence.assumptions)]
        secrets = {each for run in trial.runs.values() for each in run.facts.get("secrets", {}).values()}
        return Seen(*scrubbed(baseline.scrubbed([problems, [*count.shown, *details], notes]), secrets))

    def fix(self, assertion: Replay, commit: str, intended: Collection[str]) -> Seen:
        try:
            stated = expectation.parsed(msgspec.json.encode(assertion.expect).decode()) if assertion.expect else None
            options = self._options(stated)
            case = Case(options.store.find(assertion.flight)[0], options)
        except UnusableInput as problem:
            raise Failed(str(problem), is_unrunnable=True) from None
        with closing(case), self._candidate(commit) as working:
            case.study(self._place(case))
            report = proof.report(proof.judged(case, working, intended))
            shown = [line for count in report["evidence"].values() for line in count["shown"]]
            shown += [f"the fix is {report['verdict']}"] * (report["verdict"] != CLOSED)
            return Seen(report["reasons"], shown, report["assumptions"], is_unrunnable=bool(case.not_reproduced()))
