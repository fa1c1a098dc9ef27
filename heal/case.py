"""A failure, and all that the base has to say about it. One case can judge many candidates."""

from pathlib import Path
from typing import Any

from heal.baseline import Baseline, Options, did, has_failed, has_succeeded, route_of
from sparda.rules import premise
from timeless.errors import UnusableInput
from timeless.flights import container
from timeless.replay import runner, sides
from timeless.replay.runner import Place, Run
from timeless.replay.tasks import Task, plan
from timeless.snapshots import BASE

_MAX_PEERS, _MAX_SIBLINGS = 20, 5


def crash_of(run: Run) -> dict[str, Any] | None:
    """The exception that failed a request, even where the app has answered it with a 5xx of its own."""
    raised: list[dict[str, Any]] = run.facts["raised"]
    if not raised or not has_failed(did(run)):
        return None
    if did(run).exception:  # one from outside the app's code, such as a serializer's, passed none of its frames
        return None if run.facts["crash"] is None else raised[run.facts["crash"]]
    return next((each for each in reversed(raised) if each["name"][0] != "HTTPException"), raised[-1])


def before_the_crash(run: Run) -> int:
    """How many calls were made by then."""
    crash = crash_of(run)
    count: int | None = crash["calls"] if crash else run.facts["crashed_after"]
    return len(run.facts["recorded"]) if count is None else count


def void(run: Run) -> list[int]:
    """The recorded events that followed the crash."""
    return [index for index in run.facts["recorded"][before_the_crash(run) :] if index is not None]


class Case(Baseline):
    def __init__(self, file: Path, options: Options) -> None:
        self.expectation = options.expectation
        tasks, problems = plan(options.store, [file], options.app)
        if problems:
            raise UnusableInput(problems[0])
        self.task, self.flight = tasks[0], container.load(file)
        if not has_failed(self.flight) and not self.expectation:
            raise UnusableInput(
                f"the flight {self.task.id[:12]} ended with {self.flight.status} and no exception: "
                "state the right answer with --expect"
            )
        self.route = route_of(self.task.summary)
        super().__init__(options)

    def _stored(self) -> list[Task]:
        """The store's other flights of this service, the nearest in time first."""
        store, summary = self.options.store, self.task.summary
        listed, damaged = store.listing()
        own = [each for each in listed if each.summary.service == summary.service and each.id != self.task.id]
        tasks, problems = plan(store, [store.folder / each.name for each in own], self.options.app)
        self.recorded = [each.summary for each in listed]
        self.damaged, self.unplanned = list(map(str, damaged)), problems
        self.foreign = sum(each.summary.service != summary.service for each in listed)
        return sorted(tasks, key=lambda task: abs(task.summary.time_ns - summary.time_ns))

    def study(self, place: Place = runner.HERE, is_whole: bool = True) -> None:
        """Replays the failure on the base and, unless only a brief is wanted, the store's other flights too."""
        stored = self._stored() if is_whole else []
        self.prepare(place, [self.task, *stored])
        self.routes = premise.routes_for(self.graph, self.task.summary)
        healthy = [task for task in stored if not has_failed(task.summary)]
        own = [task for task in healthy if route_of(task.summary) == self.route and task.summary.status < 400]
        alike = [task for task in stored if task.summary.exception and task.summary[6:8] == self.task.summary[6:8]]
        traced = {task.id for task in own[:_MAX_PEERS]}
        first = self.task._replace(study={"lines": True, "locals": True, "settings": True})
        rest = [task._replace(study={"lines": task.id in traced}) for task in healthy]
        rest += [task._replace(study={"lines": True}) for task in alike[:_MAX_SIBLINGS]]
        self.failure, *runs = self.replay(BASE, [first, *rest], self.runs)
        if isinstance(self.failure.result, UnusableInput):
            raise UnusableInput(f"on the base {self.options.base[:12]}, {self.failure.result}")
        self.healthy, self.siblings = runs[: len(healthy)], list(filter(sides.has_ended, runs[len(healthy) :]))
        # The route's successful flights, which show what it is for.
        self.peers = [run for run in self.healthy if run.task.id in traced and has_succeeded(run)]
        self.failures = [self.failure]

    def not_reproduced(self) -> str:
        """Why the base doesn't show the failure, if it doesn't."""
        release = self.flight.release and self.options.repository.commit(self.flight.release)
        example = f", such as the release {release[:12]}" if release else ""
        advice = f" (name the commit that has the bug with --base{example})" * (release != self.options.base)
        if not sides.has_ended(self.failure):
            return f"the flight doesn't replay to its end on the base{advice}: {sides.why_stopped(self.failure)}"
        old, new = self.flight, did(self.failure)
        if has_failed(old) and (old.status, old.summary.exception) != (new.status, new.summary.exception):
            ending = f"raises {new.exception.type}" if new.exception else f"answers {new.status}"
            return f"the base {ending}, which production didn't{advice}"
        if not has_failed(new) and self.expectation and not self.expectation.misses(new.response):
            return "the base already gives the expected answer"
        return ""

    def past_the_crash(self, run: Run, **study: Any) -> Task:
        return self.shadowed(run.task, void=void(run), **study)

    def varied(self, run: Run, variant: dict[str, Any]) -> Task:
        return self.past_the_crash(run, variant=variant) if run is self.failure else super().varied(run, variant)
