"""`timeless export` and `timeless accept`: flights that are kept as tests."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from timeless import settings
from timeless.cli import output, pull, replay, terminal, verdicts
from timeless.cli.terminal import say
from timeless.errors import UnusableInput
from timeless.flights import accepted
from timeless.flights.store import FLIGHT, Store
from timeless.replay import portable, sides
from timeless.replay.results import DIVERGED, Result
from timeless.replay.runner import Run
from timeless.replay.tasks import TESTS, Task, planned

_names = click.argument("names", metavar="FLIGHT...", nargs=-1, required=True)
_UNREPEATABLE = (
    "the response is another at the next replay: it depends on something that isn't recorded, "
    "or holds a secret setting that can't be masked"
)


def _replayed(tasks: list[Task]) -> list[Run]:
    runs = replay.runs([task._replace(study={"accepted": True, "settings": True}) for task in tasks], None)
    if problems := replay.outcomes_of(runs)[1]:
        raise UnusableInput("\n".join(dict.fromkeys(problems)))
    return runs


def _planned(store: Store, files: list[Path], app: str | None) -> list[Task]:
    tasks, problems = planned(store, files, app)
    if problems:
        raise UnusableInput("\n".join(dict.fromkeys(problems)))
    return tasks


def _files(stores: list[Store], names: tuple[str, ...]) -> list[Path]:
    """Each name is looked up in the first store that knows it."""

    def find(name: str) -> list[Path]:
        for store in stores[:-1]:
            with suppress(UnusableInput):
                return store.find(name)
        return stores[-1].find(name)

    if not (files := [file for name in names for file in find(name)]):
        raise UnusableInput(f"there are no flights in {', '.join(names)}")
    return files


@contextmanager
def _writing(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnusableInput(f"{place} can't be written: {error.strerror}") from None


def _with_lenders(store: Store, files: list[Path], app: str | None) -> list[Run]:
    """A flight that answers for another's warm cache becomes a test too, and may have a lender of its own."""
    runs: list[Run] = []
    while files:
        runs += (latest := _replayed(_planned(store, files, app)))
        done = {run.task.id for run in runs}
        wanted = {(run.task.store, name) for run in latest for name in run.facts.get("lenders", ()) if name not in done}
        files = [file for folder, name in sorted(wanted) for file in Store(folder).find(name)]
    return runs


@click.command()
@_names
@click.option(
    "--to",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=TESTS,
    help=f"Where to put them. Default: {TESTS}",
)
@replay.app_option
@output.store_option
@terminal.json_option
def export(names: tuple[str, ...], folder: Path, app: str | None, store: str | None, as_json: bool) -> int:
    """Copy flights, with what they need, into a folder where pytest runs them as tests.

    \b
      timeless export 8be04d77 && pytest tests/flights

    Exits 1 if one of them doesn't pass on the code as it is.
    """
    source, target = output.store(store), Store(folder.absolute())
    runs = _with_lenders(source, _files([source], names), app)
    with _writing(folder):
        ids = [pull.copy(source, run.task.file, target) for run in runs]
    failing = [(task, result) for task, result in replay.outcomes_of(runs)[0] if not result.passed]
    if as_json:
        terminal.print_json({"exported": ids, "to": target.place, "failing": verdicts.results_json(failing)})
        return int(bool(failing))
    named = ["--timeless-app", app] if app and app != settings.read().app else []
    say(f"Exported {output.flights(len(ids))}. To run the tests: {shlex.join(['pytest', str(folder), *named])}")
    say(("Flights are pseudonymous, and not anonymous: `timeless audit` shows what they hold.", "dim"))
    for run in runs:
        if run.task.summary.failed and not accepted.beside(run.task.file).exists():
            say((f"{run.task.id[:12]} is of a failure, so its test holds the code to that failure.", "yellow"))
    if failing:
        say(("As the code is now, these fail:", "bold red"))
        verdicts.report(failing)
    return int(bool(failing))


def _refusal(run: Run) -> str:
    assert isinstance(run.result, Result)
    # A replay that has ended is `incomplete` only if the flight has a digest in place of the body that changed.
    if run.result.verdict == DIVERGED or not sides.has_ended(run) or not run.replayed:
        return f"only a response can be accepted, and the verdict is {run.result.verdict}: {sides.why_stopped(run)}"
    if (crash := run.replayed.exception) and crash.type != run.task.summary.exception:
        return f"a new crash can't be accepted: {crash.type} at {crash.place}"
    return ""


def _that_hold(runs: list[Run]) -> dict[str, bytes]:
    """By id, the file for each response, if a second replay passes with it."""
    files = {run.task.id: accepted.encoded(portable.replayed(run)) for run in runs}
    with tempfile.TemporaryDirectory(prefix="timeless-") as scratch:
        trials = [run.task._replace(file=Path(scratch, run.task.id + FLIGHT)) for run in runs]
        for run, trial in zip(runs, trials, strict=True):
            shutil.copy(run.task.file, trial.file)
            accepted.beside(trial.file).write_bytes(files[trial.id])
        return {task.id: files[task.id] for task, result in replay.outcomes_of(_replayed(trials))[0] if result.passed}


def _exported(task: Task) -> Task:
    copy = (TESTS / (task.id + FLIGHT)).absolute()
    return task._replace(file=copy) if copy.exists() else task


@click.command()
@_names
@replay.app_option
@output.store_option
@terminal.json_option
def accept(names: tuple[str, ...], app: str | None, store: str | None, as_json: bool) -> int:
    """Record that the response which the code now gives to these flights is the intended one.

    \b
      timeless accept 8be04d77

    It is written beside each flight, as ID.accepted.json: in tests/flights, if the flight has been exported there.
    Exits 1 if a flight has changed in more than its response.
    """
    place = output.store(store)
    files = _files([place] if store else [Store(TESTS.absolute()), place], names)
    by_path = {file.absolute() for name in filter(os.path.exists, names) for file in place.find(name)}
    tasks = [task if task.file in by_path else _exported(task) for task in _planned(place, files, app)]
    if place.is_remote and any(task.file.is_relative_to(place.folder) for task in tasks):
        raise UnusableInput(f"a response is accepted beside its flight: export it from {place.place} first")
    runs, report = _replayed(tasks), []
    refusals = {run.task.id: _refusal(run) for run in runs if isinstance(run.result, Result) and not run.result.passed}
    responses = _that_hold([run for run in runs if refusals.get(run.task.id) == ""])
    for task, result in replay.outcomes_of(runs)[0]:
        outcome = "unchanged" if result.passed else "accepted" if task.id in responses else "refused"
        reason = (refusals[task.id] or _UNREPEATABLE) if outcome == "refused" else ""
        file = accepted.beside(task.file) if outcome == "accepted" else None
        if file:
            with _writing(file):
                Store(file.parent).write(file.name, responses[task.id])
        report.append(
            {"id": task.id, "outcome": outcome, "reason": reason, "diff": result.diff, "file": file and str(file)}
        )
        if not as_json:
            verdicts.heading(task, (f"{outcome:<11}", "bold red" if reason else "bold green"))
            say(f"    {reason}") if reason else verdicts.diff(result.diff)
            if file:
                say((f"    written to {os.path.relpath(file)}", "dim"))
    if as_json:
        terminal.print_json(report)
    return int(any(each["reason"] for each in report))
