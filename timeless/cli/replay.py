"""`timeless replay`."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from timeless import extras
from timeless.cli import output, saves, serving, terminal, travel, verdicts
from timeless.cli.terminal import say
from timeless.errors import UnusableInput
from timeless.flights import describe
from timeless.flights.store import Store
from timeless.replay import runner
from timeless.replay.results import Result
from timeless.replay.runner import Run
from timeless.replay.tasks import Task, planned

_MODES = ("at", "trace", "pdb", "debug", "against", "cover")

app_option = click.option(
    "--app", metavar="MODULE:ATTRIBUTE", help="The app. Default: the one in the settings or the flight."
)
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1), metavar="N", help="Replays at a time. Default: one per core."
)


def files_named(store: Store, names: Iterable[str]) -> list[Path]:
    return [file for name in names for file in store.find(name)] if names else store.files()


def runs(tasks: list[Task], jobs: int | None, debugger: str = "") -> list[Run]:
    """Oldest first."""
    replays, is_shown = (
        runner.replay(tasks, jobs or os.cpu_count() or 1, debugger),
        sys.stderr.isatty() and not debugger,
    )
    bar = click.progressbar(replays, len(tasks), "Replaying", file=sys.stderr) if is_shown else nullcontext(replays)
    with bar as done:
        return sorted(done, key=lambda run: run.task.summary.time_ns)


def outcomes_of(done: list[Run]) -> tuple[list[tuple[Task, Result]], list[str]]:
    """The results, and why the other flights have none."""
    return (
        [(run.task, run.result) for run in done if isinstance(run.result, Result)],
        [str(run.result) for run in done if isinstance(run.result, UnusableInput)],
    )


def _each(
    done: list[Run], as_json: bool, problems: list[str], more: Callable[[Run], dict[str, Any]] | None = None
) -> bool:
    """`more` adds to each result's JSON."""
    outcomes, refusals = outcomes_of(done)
    problems += refusals
    if as_json:
        added = (more(run) if more else {} for run in done if isinstance(run.result, Result))
        terminal.print_json([each | own for each, own in zip(verdicts.results_json(outcomes), added, strict=True)])
    elif outcomes:
        verdicts.report(outcomes, unusable=len(problems))
    return bool(outcomes) and all(result.passed for _, result in outcomes)


def _traced(tasks: list[Task], jobs: int | None, as_json: bool, problems: list[str]) -> bool:
    from timeless.replay import stepping

    done = runs([task._replace(study=stepping.study()) for task in tasks], jobs)
    traces = {run.task.id: stepping.keep(run) for run in done}
    for trace in traces.values() if len(traces) == 1 and not as_json else ():
        travel.show_trace(trace) if trace else None
    has_passed = _each(done, as_json, problems, lambda run: {"trace": traces[run.task.id]})
    if any(traces.values()) and not as_json:
        say(("`timeless ui` steps through a flight's trace, forwards and backwards.", "dim"))
    return has_passed


def _at(tasks: list[Task], places: list[travel.Place], jobs: int | None, as_json: bool, problems: list[str]) -> bool:
    from timeless.replay import stepping

    done = runs([task._replace(study=stepping.study(places)) for task in tasks], jobs)
    for run in () if as_json else done:
        travel.show_hits(run)
    has_passed = _each(done, as_json, problems, lambda run: {"at": run.facts.get("stepped", {}).get("hits", [])})
    return not problems and travel.are_reached(places, done) and has_passed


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
        flights = [describe.summary(run.task.id, run.task.summary) for run in picked]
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


def _once(names: tuple[str, ...], as_json: bool, given: dict[str, Any]) -> int:
    place, jobs = output.store(given["store"]), given["jobs"]
    files = files_named(place, names)
    if given["debug"] and len(files) != 1:
        raise UnusableInput(f"--debug takes one FLIGHT, and not {len(files):,}")
    tasks, problems = planned(place, files, given["app"])
    if given["against"] is not None:
        from timeless.cli.against import compare

        has_passed = compare(tasks, given["against"], jobs, as_json, problems)
    elif given["cover"] or given["trace"]:
        has_passed = (_cover if given["cover"] else _traced)(tasks, jobs, as_json, problems)
    elif given["at"]:
        has_passed = _at(tasks, given["at"], jobs, as_json, problems)
    else:
        has_passed = _each(
            runs(tasks, jobs, str(given["port"]) if given["debug"] else "pdb" * given["pdb"]), as_json, problems
        )
    for problem in dict.fromkeys(problems):
        terminal.problem(problem)
    if not files:
        terminal.problem(f"there are no flights in {', '.join(names) or place.place}")
    return 2 if problems else 0 if has_passed else 1


@click.command()
@click.argument("names", metavar="[FLIGHT]...", nargs=-1, shell_complete=output.flight_ids)
@app_option
@jobs_option
@click.option("--watch", is_flag=True, help="Replay again at each save.")
@click.option("--at", metavar="FILE:LINE", multiple=True, callback=travel.places, help="Print the locals there.")
@click.option("--trace", is_flag=True, help="Record each line of the app with its changed locals, for `timeless ui`.")
@click.option("--pdb", is_flag=True, help="Open pdb at the exception or the divergence.")
@click.option("--debug", is_flag=True, help="Wait for VS Code or another debugpy client.")
@click.option(
    "--port", type=serving.port_type, default=5678, show_default=True, metavar="N", help="Where --debug listens."
)
@click.option("--against", metavar="REF", help="Show what the working tree does differently from this commit.")
@click.option("--cover", is_flag=True, help="Pick a few flights that reach the same code, and list routes with none.")
@output.store_option
@terminal.json_option
def replay(names: tuple[str, ...], watch: bool, as_json: bool, **given: Any) -> int:
    """Replay flights against the code in this folder, with no database or network.

    \b
      timeless replay                            all flights
      timeless replay 8be04d77 --at app.py:42    the locals at a line
      timeless replay --against main             what this branch changes

    A FLIGHT is an id, a unique prefix of one, a request or trace id, or a path.

    Exits 0 if all are match or masked, 1 if any is not or there are none, and 2 on unusable input. It also exits 1 if
    --at is never reached, if --against finds a change or nothing to compare, and if none passes under --cover.
    """
    modes = [f"--{name}" for name in _MODES if given[name] or given[name] == ""]
    if len(modes) > 1:
        raise click.UsageError(f"{' and '.join(modes)} don't go together")
    if given["debug"]:
        extras.require("debug", by="--debug")
    if not watch:
        return _once(names, as_json, given)
    for changed in saves.changes(Path.cwd()):
        if changed:
            say((f"Saved: {terminal.clipped(', '.join(changed))}", "bold"), file=sys.stderr)
        _once(names, as_json, given)
        sys.stdout.flush()
        say(("Waiting for a save. Ctrl-C stops.", "dim"), file=sys.stderr)
    return 0
