"""`timeless replay`."""

import os
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

import click

from timeless import settings
from timeless.cli import output, terminal, verdicts
from timeless.cli.terminal import say
from timeless.errors import UnusableInput
from timeless.flights import accepted
from timeless.flights.store import FLIGHT, Store
from timeless.replay import runner
from timeless.replay.results import Result
from timeless.replay.runner import Run
from timeless.replay.tasks import Task, plan

TESTS = Path("tests", "flights")

app_option = click.option(
    "--app", metavar="MODULE:ATTRIBUTE", help="The app. Default: the one in the settings or the flight."
)
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1), metavar="N", help="Replays at a time. Default: one per core."
)


def files_named(store: Store, names: Iterable[str]) -> list[Path]:
    return [file for name in names for file in store.find(name)] if names else store.files()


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


def runs(tasks: list[Task], jobs: int | None, pdb: bool = False) -> list[Run]:
    """Oldest first."""
    replays, is_shown = runner.replay(tasks, jobs or os.cpu_count() or 1, pdb), sys.stderr.isatty() and not pdb
    bar = click.progressbar(replays, len(tasks), "Replaying", file=sys.stderr) if is_shown else nullcontext(replays)
    with bar as done:
        return sorted(done, key=lambda run: run.task.summary.time_ns)


def outcomes_of(done: list[Run]) -> tuple[list[tuple[Task, Result]], list[str]]:
    """The results, and why the other flights have none."""
    return (
        [(run.task, run.result) for run in done if isinstance(run.result, Result)],
        [str(run.result) for run in done if isinstance(run.result, UnusableInput)],
    )


def _each(tasks: list[Task], jobs: int | None, pdb: bool, as_json: bool, problems: list[str]) -> bool:
    outcomes, refusals = outcomes_of(runs(tasks, jobs, pdb))
    problems += refusals
    if as_json:
        terminal.print_json(verdicts.results_json(outcomes))
    elif outcomes:
        verdicts.report(outcomes, unusable=len(problems))
    return bool(outcomes) and all(result.passed for _, result in outcomes)


def _cover(tasks: list[Task], jobs: int | None, as_json: bool, problems: list[str]) -> bool:
    from timeless.replay import cover

    done = runs([task._replace(study={"lines": True, "accepted": True}) for task in tasks], jobs)
    problems += outcomes_of(done)[1]
    passed = [run for run in done if isinstance(run.result, Result) and run.result.passed]
    picked, lines = cover.chosen(passed)
    try:
        without = cover.routes_without([run.task.summary for run in passed]) if tasks else None
    except UnusableInput as problem:
        without = None
        terminal.problem(f"the routes that have no flight are unknown: {problem}")
    if as_json:
        flights = [output.summary_json(run.task.id, run.task.summary) for run in picked]
        counts = {"lines": lines, "replayed": len(passed), "left_out": len(done) - len(passed)}
        terminal.print_json({"flights": flights, "routes_without_flights": without, **counts})
        return bool(picked)
    for run in picked:
        verdicts.heading(run.task)
    if picked:
        say((f"Picked {len(picked):,} of {output.flights(len(passed))}, for the same {lines:,} lines of code.", "bold"))
    if left_out := len(done) - len(passed):
        say((f"{output.flights(left_out)} left out for not passing: `timeless replay` says why.", "yellow"))
    for route in without or ():
        say(("no flight  ", "yellow"), route)
    return bool(picked)


@click.command()
@click.argument("names", metavar="[FLIGHT]...", nargs=-1)
@app_option
@jobs_option
@click.option("--pdb", is_flag=True, help="Open the debugger at the exception or the divergence.")
@click.option("--against", metavar="REF", help="Show what the working tree does differently from this commit.")
@click.option("--cover", is_flag=True, help="Pick a few flights that reach the same code, and list routes with none.")
@output.store_option
@terminal.json_option
def replay(
    names: tuple[str, ...],
    app: str | None,
    jobs: int | None,
    pdb: bool,
    against: str | None,
    cover: bool,
    store: str | None,
    as_json: bool,
) -> int:
    """Replay flights against the code in this folder, with no database or network.

    A FLIGHT is an id, a unique prefix of one, a request or trace id, or a path. With none, all are replayed.

    Exits 0 if all are match or masked, 1 if any is not or there are none, and 2 on unusable input. With --against it
    exits 1 if a flight has changed or none could be compared, and with --cover if none passes.
    """
    if pdb + cover + (against is not None) > 1:
        raise click.UsageError("--pdb, --against and --cover don't go together")
    place = output.store(store)
    files = files_named(place, names)
    tasks, problems = planned(place, files, app)
    if against is not None:
        from timeless.cli.against import compare

        has_passed = compare(tasks, against, jobs, as_json, problems)
    else:
        has_passed = _cover(tasks, jobs, as_json, problems) if cover else _each(tasks, jobs, pdb, as_json, problems)
    for problem in dict.fromkeys(problems):
        terminal.problem(problem)
    if not files:
        terminal.problem(f"there are no flights in {', '.join(names) or place.place}")
    return 2 if problems else 0 if has_passed else 1
