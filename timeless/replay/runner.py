"""Replays flights in processes of their own, and collects the results. The app never runs in this one."""

import functools
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from timeless.errors import UnusableInput
from timeless.flights import container
from timeless.flights.model import JOB, Flight, Summary
from timeless.flights.store import Store
from timeless.redaction import configuration
from timeless.replay import apps
from timeless.replay.results import INCOMPLETE, Crash, Divergence, Result


class Host(NamedTuple):
    """Flights can share an import if all of this is the same."""

    app: str
    job_module: str
    time_zone: str
    hash_seed: str
    startup: object


class Task(NamedTuple):
    id: str
    summary: Summary
    file: Path
    startup: Path | None
    lacks_startup: bool
    store: Path
    host: Host


Outcome = tuple[Task, Result | UnusableInput]


class HostFailed(Exception):
    """A fault of our own in the replaying process."""


def _app(flight: Flight, given: str) -> str:
    if given or apps.is_local(flight.process.app):
        return given or flight.process.app
    named = (
        f"names the app {flight.process.app}, which is no module of this folder"
        if flight.process.app
        else "names no app"
    )
    raise UnusableInput(f"the flight {named}: pass --app MODULE:ATTRIBUTE")


def _job_module(flight: Flight, app: str) -> str:
    module = flight.request.server["module"]
    if apps.is_local(f"{module}:job") or re.split("[.:]", app)[0] == module.partition(".")[0]:
        return str(module)
    raise UnusableInput(f"the job {flight.path} is in the module {module}, which is none of this folder")


def _import_key(file: Path) -> object:
    """What an import takes from a start-up recording. Stand-ins differ by process, and their shapes don't."""
    startup = container.load(file)
    if any(not event.lane.startswith("lifespan") for event in startup.events):
        return startup.id
    return tuple(
        (name, len(value) if configuration.is_secret(name, value) else re.sub("//.*@", "", value))
        for name, value in startup.process.environment.items()
    )


class Planner:
    def __init__(self, store: Store, app: str) -> None:
        self._store, self._app = store, app
        self._import_key = functools.cache(_import_key)  # many flights share one

    def task(self, file: Path) -> Task:
        flight = container.load(file)
        if not flight.request.interface:
            raise UnusableInput(f"{file} is a start-up recording, and not a flight")
        process = flight.process
        startup = self._store.startup(process.startup, file)
        if flight.request.interface == JOB:
            app = self._app or process.app * apps.is_local(process.app)
            names = app, _job_module(flight, app)
        else:
            names = _app(flight, self._app), ""
        # These go into the host's environment, where a path would make libc read a file.
        zone = process.time_zone if re.fullmatch(r":?[\w<][\w<>+\-:,./]{0,80}", process.time_zone) else "UTC"
        seed = process.hash_seed if re.fullmatch(r"[0-9]{1,10}", process.hash_seed) else "0"
        host = Host(*names, zone.replace("..", ""), str(int(seed) % 2**32), startup and self._import_key(startup))
        return Task(
            flight.id,
            flight.summary,
            file.absolute(),
            startup and startup.absolute(),
            bool(process.startup) and process.startup_calls and not startup,
            self._store.folder,
            host,
        )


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


def _host(tasks: list[Task], jobs: int, pdb: bool, scratch: Path) -> Iterator[Outcome]:
    app, module, zone, seed, _ = tasks[0].host
    listed = [
        {
            "index": n,
            "file": str(task.file),
            "startup": task.startup and str(task.startup),
            "store": str(task.store),
        }
        for n, task in enumerate(tasks)
    ]
    job: dict[str, Any] = {
        "app": app,
        "module": module,
        "tasks": listed,
        "jobs": jobs,
        "pdb": pdb,
        "scratch": str(scratch),
    }
    (scratch / "job.json").write_text(json.dumps(job))
    # Not with -m: as `__main__`, the host would count as the app's own code.
    start = "from timeless.replay.host import main; main()"
    command = [sys.executable, "-P", "-c", start, str(scratch / "job.json")]
    environment = os.environ | {
        "TZ": zone,
        "PYTHONHASHSEED": seed,
        "TMPDIR": str(scratch),
    }
    waiting, refusal = dict(enumerate(tasks)), ""
    with (
        (scratch / "output").open("wb") as output,
        subprocess.Popen(
            command,
            env=environment,
            stdin=None if pdb else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if pdb else output,
        ) as host,
    ):
        try:
            for message in map(json.loads, host.stdout or ()):
                if "unusable" in message:
                    refusal = message["unusable"]
                else:
                    index = message["ended"]
                    yield waiting.pop(index), _result(scratch / f"result-{index}.json", message["status"])
        except BaseException:
            host.kill()
            raise
    if host.returncode == 70:
        raise HostFailed((scratch / "output").read_text(errors="replace")[-4000:])
    refusal = refusal or f"the app {app or module} ended its process with exit code {host.returncode}"
    for index, task in waiting.items():
        file = scratch / f"result-{index}.json"
        yield task, _result(file, 0) if file.exists() else UnusableInput(refusal)


def replay(tasks: list[Task], jobs: int = 1, pdb: bool = False) -> Iterator[Outcome]:
    """Yields each result as it is ready. An app that can't be imported costs only its own flights."""
    groups: dict[object, list[Task]] = defaultdict(list)
    for task in tasks:
        if task.lacks_startup:
            yield (
                task,
                Result(INCOMPLETE, "the flight's start-up recording (a .startup file) is not in the store"),
            )
        else:
            groups[task.host if hasattr(os, "fork") else task.id].append(task)
    for group in groups.values():
        with tempfile.TemporaryDirectory(prefix="timeless-") as scratch:
            yield from _host(group, 1 if pdb else jobs, pdb, Path(scratch))
