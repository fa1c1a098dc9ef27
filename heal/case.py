"""A failure, and all that the base has to say about it. One case can judge many candidates."""

import functools
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from heal import tables
from heal.expectation import Expectation
from sparda import compiler, gate
from sparda.rules import premise
from timeless.errors import UnusableInput
from timeless.flights import container
from timeless.flights.model import Flight, Summary
from timeless.flights.store import Store
from timeless.git import Repository
from timeless.replay import runner, sides
from timeless.replay.results import without_parts
from timeless.replay.runner import Place, Run
from timeless.replay.sides import Sides
from timeless.replay.tasks import Task, plan
from timeless.snapshots import BASE, Snapshots
from virtualizers.shadow import effects, others

_MAX_PEERS, _MAX_SIBLINGS = 20, 5
Runs = dict[tuple[str, str], Run]


class Options(NamedTuple):
    repository: Repository
    base: str  # a commit
    store: Store
    app: str
    expectation: Expectation | None = None
    requires_proof: bool = False
    jobs: int | None = None


def has_failed(flight: Flight | Summary) -> bool:
    return bool(flight.exception) or flight.status >= 500


def route_of(summary: Summary) -> str:
    """Django's regular expressions are written as its other routes are."""
    route = re.sub(r"\(\?P(<\w+>)(?:[^()]|\([^()]*\))*\)|(?<!\[)\^|\$$|\\Z$", r"\1", summary.route)
    return f"{summary.method} {route or effects.shape(summary.path)}"


def did(run: Run) -> Flight:
    """What the code did in a replay that kept an account."""
    assert run.replayed
    return run.replayed


def has_succeeded(run: Run) -> bool:
    return sides.has_ended(run) and not has_failed(did(run)) and 0 < did(run).status < 400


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


class Case:
    def __init__(self, file: Path, options: Options) -> None:
        self.options, self.expectation = options, options.expectation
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
        self.snapshots = Snapshots(options.repository, options.base)
        self.runs: Runs = {}  # of the base
        self.load = functools.cache(container.load)

    def close(self) -> None:
        self.snapshots.close()

    def replay(self, side: str, tasks: list[Task], known: Runs) -> list[Run]:
        keys = [(task.id, json.dumps(task.study, sort_keys=True)) for task in tasks]
        new = {key: task for key, task in zip(keys, tasks, strict=True) if key not in known}
        known |= zip(new, self.sides.run(side, list(new.values())), strict=True)
        return [known[key] for key in keys]

    def _stored(self) -> list[Task]:
        """The store's other flights of this service, the nearest in time first."""
        store, summary = self.options.store, self.task.summary
        listed, damaged = store.listing()
        own = [each for each in listed if each.summary.service == summary.service and each.id != self.task.id]
        tasks, problems = plan(store, [store.folder / each.name for each in own], self.options.app)
        self.damaged, self.unplanned = list(map(str, damaged)), problems
        self.foreign = sum(each.summary.service != summary.service for each in listed)
        return sorted(tasks, key=lambda task: abs(task.summary.time_ns - summary.time_ns))

    def study(self, place: Place = runner.HERE, is_whole: bool = True) -> None:
        """Replays the failure on the base and, unless only a brief is wanted, the store's other flights too."""
        self.sides = Sides(self.snapshots, Path.cwd(), self.options.jobs, place)
        repository = self.options.repository
        self.graph = compiler.compiled(gate.working_tree(repository).at(repository, self.options.base)).graph()
        self.routes = premise.routes_for(self.graph, self.task.summary)
        self.tables = tables.declared(self.graph)
        stored = self._stored() if is_whole else []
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
        self._others = self.snapshots.folder / "others.json"
        seen = ((task.file, self.load(task.file)) for task in [self.task, *stored])
        self._others.write_bytes(others.index(seen, self.tables))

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

    def shadowed(self, task: Task, **study: Any) -> Task:
        return task._replace(
            study={"by": "virtualizers.shadow.playback:Shadowed", "others": str(self._others), **study}
        )

    def past_the_crash(self, run: Run, **study: Any) -> Task:
        return self.shadowed(run.task, void=void(run), **study)

    def scrubbed(self, value: Any) -> Any:
        """Without this machine's secrets, or the place of the copies that were run."""
        text = json.dumps(without_parts(value, self.failure.facts.get("secrets", {}).values()))
        return json.loads(text.replace(json.dumps(f"{self.snapshots.running}/")[1:-1], ""))
