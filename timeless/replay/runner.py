"""Replays flights in processes of their own, and collects the results. The app never runs in this one."""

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
from timeless.flights.model import Flight, Summary
from timeless.flights.store import Store
from timeless.replay import apps
from timeless.replay.results import INCOMPLETE, Crash, Divergence, Result


class Task(NamedTuple):
    id: str
    summary: Summary
    file: Path
    startup: Path | None
    lacks_startup: bool
    host: tuple[str, str, str, str]  # flights can share an import if all of this is the same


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


class Planner:
    def __init__(self, store: Store, app: str) -> None:
        self._store, self._app = store, app
        self._startups: dict[str, tuple[Path | None, str]] = {}

    def _startup(self, name: str, flight: Path) -> tuple[Path | None, str]:
        """The file, and its name if it has anything to do with the import."""
        if name not in self._startups:
            file = self._store.startup(name, flight)
            events = container.load(file).events if file else ()
            self._startups[name] = file, name * any(not event.lane.startswith("lifespan") for event in events)
        return self._startups[name]

    def task(self, file: Path) -> Task:
        flight = container.load(file)
        if flight.request.interface not in ("asgi", "wsgi"):
            raise UnusableInput(f"{file} is a start-up recording, and not a flight")
        process = flight.process
        startup, imports = self._startup(process.startup, file)
        # These go into the host's environment, where a path would make libc read a file.
        zone = process.time_zone if re.fullmatch(r":?[\w<][\w<>+\-:,./]{0,80}", process.time_zone) else "UTC"
        seed = process.hash_seed if re.fullmatch(r"[0-9]{1,10}", process.hash_seed) else "0"
        host = (_app(flight, self._app), zone.replace("..", ""), str(int(seed) % 2**32), imports)
        return Task(
            flight.id,
            flight.summary,
            file.absolute(),
            startup and startup.absolute(),
            bool(process.startup) and not startup,
            host,
        )


def _result(file: Path, status: int) -> Result:
    if not file.exists():
        return Result(INCOMPLETE, f"the replay's process ended without a verdict (wait status {status})")
    message = json.loads(file.read_text())
    if "unusable" in message:
        raise UnusableInput(message["unusable"])
    if "internal" in message:
        raise HostFailed(message["internal"])
    result = Result(**message["result"])
    divergence, crash = message["result"]["divergence"], message["result"]["exception"]
    result.divergence, result.exception = divergence and Divergence(**divergence), crash and Crash(**crash)
    return result


def _host(tasks: list[Task], jobs: int, pdb: bool, scratch: Path) -> Iterator[tuple[Task, Result]]:
    app, zone, seed, _ = tasks[0].host
    listed = [
        {"index": n, "file": str(task.file), "startup": task.startup and str(task.startup)}
        for n, task in enumerate(tasks)
    ]
    job: dict[str, Any] = {"app": app, "tasks": listed, "jobs": jobs, "pdb": pdb, "scratch": str(scratch)}
    (scratch / "job.json").write_text(json.dumps(job))
    command = [sys.executable, "-P", "-m", "timeless.replay.host", str(scratch / "job.json")]
    environment = os.environ | {"TZ": zone, "PYTHONHASHSEED": seed, "TMPDIR": str(scratch)}
    waiting = dict(enumerate(tasks))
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
                    raise UnusableInput(message["unusable"])
                yield (
                    waiting.pop(message["ended"]),
                    _result(scratch / f"result-{message['ended']}.json", message["status"]),
                )
        except BaseException:
            host.kill()
            raise
    if host.returncode == 70:
        raise HostFailed((scratch / "output").read_text(errors="replace")[-4000:])
    for index, task in waiting.items():
        file = scratch / f"result-{index}.json"
        if not file.exists():
            raise UnusableInput(
                f"the app {app} ended its process while it was imported (exit {host.returncode})"
            )
        yield task, _result(file, 0)


def replay(tasks: list[Task], jobs: int = 1, pdb: bool = False) -> Iterator[tuple[Task, Result]]:
    """Yields each result as it is ready."""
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
