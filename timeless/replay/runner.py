"""Replays flights in processes of their own, and collects the results. The app never runs in this one."""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from timeless.errors import UnusableInput
from timeless.flights import container, model
from timeless.flights.model import Flight
from timeless.replay.results import INCOMPLETE, Crash, Divergence, Result
from timeless.replay.tasks import Task

_NO_STARTUP = "the flight's start-up recording (a .startup file) is not in the store"


class HostFailed(Exception):
    """A fault of our own in the replaying process."""


class Place(NamedTuple):
    """Where the app runs."""

    folder: Path | None = None
    tree: tuple[str, ...] | None = None  # the copy of a repository that `folder` is in, and then its checkouts
    environment: Mapping[str, str] = os.environ
    jail: Callable[[Path], list[str]] = lambda scratch: []  # a command to run it under


class Run(NamedTuple):
    task: Task
    result: Result | UnusableInput
    replayed: Flight | None = None  # of a study: what the code did,
    facts: Mapping[str, Any] = model.EMPTY  # and what else was seen. Neither is scrubbed


HERE = Place()


def _result(file: Path, status: int) -> Result | UnusableInput:
    if not file.exists():
        return Result(INCOMPLETE, f"the replay's process ended without a verdict (wait status {status})")
    message = json.loads(file.read_text())
    if "unusable" in message:
        return UnusableInput(message["unusable"])
    if "internal" in message:
        raise HostFailed(message["internal"])
    result = Result(**message["result"])
    divergence, crash = message["result"]["divergence"], message["result"]["exception"]
    result.divergence, result.exception = divergence and Divergence(**divergence), crash and Crash(**crash)
    return result


def _listed(task: Task) -> dict[str, Any]:
    startup = task.startup and str(task.startup)
    return {"file": str(task.file), "startup": startup, "store": str(task.store), "study": task.study}


class _Host:
    """One process, for tasks that can share an import."""

    def __init__(self, tasks: list[Task], place: Place, jobs: int = 1, debugger: str = "", is_open: bool = False):
        self._stack = ExitStack()
        self._scratch = scratch = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="timeless-")))
        self._waiting, self._count, self._refusal = dict(enumerate(tasks)), len(tasks), ""
        app, module, zone, seed, _ = tasks[0].host
        self._name = app or module
        job = {"app": app, "module": module, "tasks": list(map(_listed, tasks)), "scratch": str(scratch)}
        options = {"jobs": jobs, "debugger": debugger, "is_open": is_open, "tree": place.tree}
        (scratch / "job.json").write_text(json.dumps(job | options))
        # Not with -m: as `__main__`, the host would count as the app's own code.
        start = "from timeless.replay.host import main; main()"
        process = subprocess.Popen(
            [*place.jail(scratch), sys.executable, "-P", "-c", start, str(scratch / "job.json")],
            cwd=place.folder,
            env={**place.environment, "TZ": zone, "PYTHONHASHSEED": seed, "TMPDIR": str(scratch)},
            bufsize=0,
            stdin=subprocess.PIPE if is_open else None if debugger else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if debugger else self._stack.enter_context((scratch / "output").open("wb")),
        )
        self._process = self._stack.enter_context(process)

    def close(self) -> None:
        self._process.kill()
        self._stack.close()

    def add(self, tasks: list[Task]) -> None:
        self._waiting |= enumerate(tasks, start=self._count)
        self._count += len(tasks)
        with suppress(BrokenPipeError):  # `runs` says why
            assert self._process.stdin
            self._process.stdin.write(json.dumps(list(map(_listed, tasks))).encode() + b"\n")

    def _run(self, index: int, status: int) -> Run:
        file = self._scratch / f"result-{index}.json"
        run = Run(self._waiting.pop(index), _result(file, status))
        if not file.with_suffix(".facts").exists():
            return run
        try:
            replayed = container.load(file.with_suffix(".flight"))._replace(id=run.task.id)
        except UnusableInput as problem:
            return run._replace(
                result=Result(INCOMPLETE, f"what the replay did {str(problem).partition('.flight ')[2]}")
            )
        return run._replace(replayed=replayed, facts=json.loads(file.with_suffix(".facts").read_text()))

    def runs(self) -> Iterator[Run]:
        """Until no task is waiting."""
        assert self._process.stdout
        while self._waiting and (line := self._process.stdout.readline()):
            if "unusable" in (message := json.loads(line)):
                self._refusal = message["unusable"]
            else:
                yield self._run(message["ended"], message["status"])
        if self._waiting and self._process.wait() == 70:
            raise HostFailed((self._scratch / "output").read_text(errors="replace")[-4000:])
        refusal = self._refusal or f"the app {self._name} ended its process with exit code {self._process.returncode}"
        for index in list(self._waiting):
            has_result = (self._scratch / f"result-{index}.json").exists()
            yield self._run(index, 0) if has_result else Run(self._waiting.pop(index), UnusableInput(refusal))


def _sharing(task: Task) -> object:
    return task.host if hasattr(os, "fork") else object()


def _grouped(tasks: list[Task]) -> tuple[list[Run], dict[object, list[Task]]]:
    """Those that can't be replayed, and the others by the import that they share."""
    groups = defaultdict(list)
    for task in (each for each in tasks if not each.lacks_startup):
        groups[_sharing(task)].append(task)
    return [Run(each, Result(INCOMPLETE, _NO_STARTUP)) for each in tasks if each.lacks_startup], groups


def replay(tasks: list[Task], jobs: int = 1, debugger: str = "", place: Place = HERE) -> Iterator[Run]:
    """Yields each as it is ready. An app that can't be imported costs only its own flights."""
    lacking, groups = _grouped(tasks)
    yield from lacking
    for group in groups.values():
        with closing(_Host(group, place, 1 if debugger else jobs, debugger)) as host:
            yield from host.runs()


class Hosts:
    """For flights that don't all come at once: the latest few imports are kept."""

    _KEPT = 4

    def __init__(self, jobs: int = 1) -> None:
        self._jobs, self._open = jobs, dict[object, _Host]()

    def replay(self, tasks: list[Task], place: Place) -> list[Run]:
        runs, groups = _grouped(tasks)
        for sharing, group in groups.items():
            if host := self._open.pop(key := (sharing, place.folder), None):
                host.add(group)
            else:
                host = _Host(group, place, self._jobs, is_open=True)
            try:
                runs += host.runs()
            except BaseException:  # its late answer must not pass for the next flight's
                host.close()
                raise
            self._open[key] = host
            if len(self._open) > self._KEPT:
                self._open.pop(next(iter(self._open))).close()
        return runs

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()
