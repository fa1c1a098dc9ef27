"""What it takes to replay a flight: its app, its start-up recording, and the process that it can share."""

import functools
import re
from pathlib import Path
from typing import Any, NamedTuple

from timeless import settings
from timeless.errors import UnusableInput
from timeless.flights import accepted, container
from timeless.flights.model import JOB, Flight, Summary
from timeless.flights.store import FLIGHT, Store
from timeless.redaction import configuration
from timeless.replay import apps

TESTS = Path("tests", "flights")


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
    study: dict[str, Any] | None = None  # has the replay keep an account: see `watching`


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


def plan(store: Store, files: list[Path], app: str) -> tuple[list[Task], list[str]]:
    """The flights that can be replayed, oldest first, and what is wrong with the others."""
    store.fetch(files)
    planner, tasks, problems = Planner(store, app), {}, []
    for file in files:
        try:
            task = planner.task(file)
            tasks[task.id] = task
        except UnusableInput as problem:
            problems.append(str(problem))
    return sorted(tasks.values(), key=lambda task: task.summary.time_ns), problems


def planned(store: Store, files: list[Path], app: str | None) -> tuple[list[Task], list[str]]:
    """As `plan`, with what `export` and `accept` have put beside a flight."""
    tasks, problems = plan(store, files, app or settings.read().app)
    inside = store.folder.absolute()
    outside = {task.file.parent for task in tasks if not task.file.is_relative_to(inside)}
    with_lenders = {folder for folder in outside if len(list(folder.glob(f"*{FLIGHT}"))) > 1}
    for at, task in enumerate(tasks):
        exported = TESTS / (task.id + FLIGHT)
        if task.file.parent in with_lenders:
            tasks[at] = task._replace(store=task.file.parent)
        elif task.file.parent not in outside and accepted.beside(exported).exists() and exported.exists():
            tasks[at] = task._replace(file=exported.absolute())
    return tasks, problems
