"""`timeless replay`."""

import dataclasses
import os
import sys
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from timeless import settings
from timeless.cli import output, terminal
from timeless.cli.terminal import clipped, say
from timeless.errors import UnusableInput
from timeless.flights.store import Store
from timeless.replay import results, runner
from timeless.replay.results import Divergence, Result
from timeless.replay.runner import Task

_STYLES = {results.MATCH: "green", results.MASKED: "cyan", results.INCOMPLETE: "yellow"}
_WIDTH = 600


def _around_difference(one: str, other: str) -> tuple[str, str]:
    """Two long texts, cut so that the place where they part is in view."""
    common = len(os.path.commonprefix([one, other]))
    start = max(0, common - _WIDTH // 2) if max(len(one), len(other)) > _WIDTH else 0
    cut = "…" * bool(start)
    return clipped(cut + one[start:], _WIDTH), clipped(cut + other[start:], _WIDTH)


def _marked(text: str, other: str, style: str) -> list[terminal.Part]:
    """A text, with the stretch in which it differs from the other standing out."""
    start = len(os.path.commonprefix([text, other]))
    end = len(text) - len(os.path.commonprefix([text[start:][::-1], other[start:][::-1]]))
    return [text[:start], (text[start:end], f"bold {style}"), text[end:]]


def _divergence(divergence: Divergence) -> None:
    recorded, asked = _around_difference(divergence.recorded or "", divergence.asked or "")
    for label, text, other, site, style in (
        ("recorded", recorded, asked, divergence.recorded_site, "red"),
        ("asked", asked, recorded, divergence.site, "green"),
    ):
        say((f"    {label:<9}", "bold"), *_marked(text, other, style) if text else [("nothing more", "dim")])
        if site:
            say((f"{'':13}at {site}", "dim"))
    if divergence.nearest:
        say((f"    {'nearest':<9}", "bold"), clipped(divergence.nearest, _WIDTH))


def _diff(lines: list[str]) -> None:
    removed = [line[1:] for line in lines[2:] if line.startswith("-")]
    added = [line[1:] for line in lines[2:] if line.startswith("+")]
    for line in lines:
        others = added if line.startswith("-") else removed
        if len(line) > _WIDTH and line[0] in "+-" and others:
            other = max(others, key=lambda other: len(os.path.commonprefix([line[1:], other])))
            line = line[0] + _around_difference(line[1:], other)[0]
        say((f"    {clipped(line, _WIDTH + 1)}", {"-": "red", "+": "green", "@": "dim"}.get(line[:1], "")))


def report(outcomes: list[tuple[Task, Result]], unusable: int = 0) -> None:
    noted = set()
    for task, result in outcomes:
        summary = task.summary
        verdict = (f"{result.verdict:<11}", f"bold {_STYLES.get(result.verdict, 'red')}")
        say(
            verdict,
            (task.id[:12], "cyan"),
            f"  {summary.status}  ",
            clipped(f"{summary.method} {summary.path}"),
        )
        if result.reason:
            say(f"    {result.reason}")
        if result.divergence:
            _divergence(result.divergence)
        _diff(result.diff)
        if (crash := result.exception) and not result.diff:
            same = "crashed as recorded" if result.passed else "raised"
            say(f"    {same}: ", (clipped(f"{crash.type}: {crash.message}".removesuffix(": ")), "red"))
            if crash.place:
                say((f"    at {crash.place}", "dim"))
        for span in result.masked:
            say((f"    not compared: {span}", "dim"))
        for note in result.notes:
            if note not in noted:
                say((f"    note: {note}", "dim"))
                noted.add(note)
    counts = Counter(result.verdict for _, result in outcomes)
    totals = [f"{counts[verdict]} {verdict}" for verdict in results.VERDICTS if counts[verdict]]
    say()
    say((", ".join(totals + [f"{unusable} not replayed"] * bool(unusable)), "bold"))


def plan(store: Store, files: list[Path], app: str) -> tuple[list[Task], list[str]]:
    """The flights that can be replayed, oldest first, and what is wrong with the others."""
    store.fetch(files)
    planner, tasks, problems = runner.Planner(store, app), {}, []
    for file in files:
        try:
            task = planner.task(file)
            tasks[task.id] = task
        except UnusableInput as problem:
            problems.append(str(problem))
    return sorted(tasks.values(), key=lambda task: task.summary.time_ns), problems


def run(tasks: list[Task], jobs: int, pdb: bool = False) -> tuple[list[tuple[Task, Result]], list[str]]:
    """The results, oldest first, and why the other flights have none."""
    replays, is_shown = runner.replay(tasks, jobs, pdb), sys.stderr.isatty() and not pdb
    bar = click.progressbar(replays, len(tasks), "Replaying", file=sys.stderr) if is_shown else nullcontext(replays)
    with bar as outcomes:
        ordered = sorted(outcomes, key=lambda outcome: outcome[0].summary.time_ns)
    return (
        [(task, result) for task, result in ordered if isinstance(result, Result)],
        [str(problem) for _, problem in ordered if isinstance(problem, UnusableInput)],
    )


def results_json(outcomes: list[tuple[Task, Result]]) -> list[dict[str, Any]]:
    return [output.summary_json(task.id, task.summary) | dataclasses.asdict(result) for task, result in outcomes]


@click.command()
@click.argument("names", metavar="[FLIGHT]...", nargs=-1)
@click.option("--app", metavar="MODULE:ATTRIBUTE", help="The app. Default: the one in the settings or the flight.")
@click.option("--jobs", "-j", type=click.IntRange(1), metavar="N", help="Replays at a time. Default: one per core.")
@click.option("--pdb", is_flag=True, help="Open the debugger at the exception or the divergence.")
@output.store_option
@terminal.json_option
def replay(
    names: tuple[str, ...], app: str | None, jobs: int | None, pdb: bool, store: str | None, as_json: bool
) -> int:
    """Replay flights against the code in this folder, with no database or network.

    A FLIGHT is an id, a unique prefix of one, a request or trace id, or a path. With none, all are replayed.

    Exits 0 if all are match or masked, 1 if any is not or there are none, and 2 on unusable input.
    """
    place = output.store(store)
    files = [file for name in names for file in place.find(name)] if names else place.files()
    tasks, problems = plan(place, files, app or settings.read().app)
    outcomes, refusals = run(tasks, jobs or os.cpu_count() or 1, pdb)
    problems += refusals
    if as_json:
        terminal.print_json(results_json(outcomes))
    elif outcomes:
        report(outcomes, unusable=len(problems))
    for problem in dict.fromkeys(problems):
        terminal.problem(problem)
    if not files:
        terminal.problem(f"there are no flights in {', '.join(names) or place.place}")
    return 2 if problems else 0 if outcomes and all(result.passed for _, result in outcomes) else 1
