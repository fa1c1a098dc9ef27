"""What the base does with recorded flights. One baseline can be compared with many candidates."""

import functools
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from heal import tables
from heal.expectation import Expectation
from sparda import compiler, gate
from timeless.flights import container
from timeless.flights.model import Flight, Summary
from timeless.flights.store import Store
from timeless.git import Repository
from timeless.replay import sides
from timeless.replay.results import without_parts
from timeless.replay.runner import Place, Run
from timeless.replay.sides import Sides
from timeless.replay.tasks import Task
from timeless.snapshots import Snapshots
from virtualizers.shadow import effects, others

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


class Baseline:
    def __init__(self, options: Options) -> None:
        self.options, self.snapshots = options, Snapshots(options.repository, options.base)
        self.runs: Runs = {}  # of the base
        self.load = functools.cache(container.load)
        self.healthy: list[Run] = []
        self.failures: list[Run] = []  # which a candidate is meant to cure
        self.recorded: list[Summary] = []  # of the store's flights, the failed ones too
        self.damaged: list[str] = []
        self.unplanned: list[str] = []
        self.foreign = 0

    def close(self) -> None:
        self.snapshots.close()

    def replay(self, side: str, tasks: list[Task], known: Runs) -> list[Run]:
        keys = [(task.id, json.dumps(task.study, sort_keys=True)) for task in tasks]
        new = {key: task for key, task in zip(keys, tasks, strict=True) if key not in known}
        known |= zip(new, self.sides.run(side, list(new.values())), strict=True)
        return [known[key] for key in keys]

    def prepare(self, place: Place, known: list[Task]) -> None:
        """`known` are the flights that the shadow may learn from."""
        self.sides = Sides(self.snapshots, Path.cwd(), self.options.jobs, place)
        repository = self.options.repository
        self.graph = compiler.compiled(gate.working_tree(repository).at(repository, self.options.base)).graph()
        self.tables = tables.declared(self.graph)
        self._others = self.snapshots.folder / "others.json"
        self._others.write_bytes(others.index(((task.file, self.load(task.file)) for task in known), self.tables))

    def shadowed(self, task: Task, **study: Any) -> Task:
        return task._replace(
            study={"by": "virtualizers.shadow.playback:Shadowed", "others": str(self._others), **study}
        )

    def varied(self, run: Run, variant: dict[str, Any]) -> Task:
        """A counterfactual of a flight, for the candidate."""
        return self.shadowed(run.task, variant=variant)

    def scrubbed(self, value: Any) -> Any:
        """Without this machine's secrets, or the place of the copies that were run."""
        secrets = {each for run in self.runs.values() for each in run.facts.get("secrets", {}).values()}
        text = json.dumps(without_parts(value, secrets))
        return json.loads(text.replace(json.dumps(f"{self.snapshots.running}/")[1:-1], ""))
