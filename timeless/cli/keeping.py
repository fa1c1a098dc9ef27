"""`timeless export` and `timeless accept`: flights that are kept as tests."""

from pathlib import Path

import click

from timeless import settings
from timeless.cli import output, pull, replay, terminal, verdicts
from timeless.cli.terminal import say
from timeless.errors import UnusableInput
from timeless.flights import accepted
from timeless.flights.store import Store
from timeless.replay import portable, sides
from timeless.replay.results import DIFFERS, Result
from timeless.replay.runner import Run
from timeless.replay.tasks import plan

TESTS = Path("tests", "flights")
_names = click.argument("names", metavar="FLIGHT...", nargs=-1, required=True)


def _replayed(store: Store, names: tuple[str, ...], app: str | None) -> list[Run]:
    tasks, problems = plan(store, replay.files_named(store, names), app or settings.read().app)
    if problems or not tasks:
        raise UnusableInput("\n".join(problems) or f"there are no flights in {', '.join(names)}")
    runs = replay.runs([task._replace(study={"accepted": True}) for task in tasks], None)
    if problems := replay.outcomes_of(runs)[1]:
        raise UnusableInput("\n".join(dict.fromkeys(problems)))
    return runs


@click.command()
@_names
@click.option("--to", "folder", type=click.Path(file_okay=False, path_type=Path), default=TESTS, show_default=True)
@replay.app_option
@output.store_option
@terminal.json_option
def export(names: tuple[str, ...], folder: Path, app: str | None, store: str | None, as_json: bool) -> int:
    """Copy flights, with what they need, into a folder where pytest runs them as tests.

    Exits 1 if one of them doesn't pass on the code as it is.
    """
    source, target = output.store(store), Store(folder.absolute())
    runs = _replayed(source, names, app)
    lenders = [file for run in runs for name in run.facts.get("lenders", ()) for file in source.find(name)]
    try:
        ids = [pull.copy(source, file, target) for file in dict.fromkeys([*(run.task.file for run in runs), *lenders])]
    except OSError as error:
        raise UnusableInput(f"{folder} can't be written: {error.strerror}") from None
    failing = [(task, result) for task, result in replay.outcomes_of(runs)[0] if not result.passed]
    if as_json:
        terminal.print_json({"exported": ids, "to": target.place, "failing": verdicts.results_json(failing)})
        return int(bool(failing))
    named = f" --timeless-app {app}" * bool(app and app != settings.read().app)
    say(f"Exported {output.flights(len(ids))}. Run them with: pytest {folder}{named}")
    say(("Flights are pseudonymous, and not anonymous: `timeless audit` shows what they hold.", "dim"))
    for run in runs:
        if run.task.summary.failed:
            say((f"{run.task.id[:12]} is of a failure, so its test holds the code to that failure.", "yellow"))
    if failing:
        say(("As the code is now, these fail:", "bold red"))
        verdicts.report(failing)
    return int(bool(failing))


def _refusal(run: Run) -> str:
    assert isinstance(run.result, Result)
    if run.result.verdict != DIFFERS or not run.replayed:
        return f"only a response can be accepted, and this is {run.result.verdict}: {sides.why_stopped(run)}"
    if (crash := run.replayed.exception) and crash.type != run.task.summary.exception:
        return f"a new crash can't be accepted: {crash.type} at {crash.place}"
    return ""


@click.command()
@_names
@replay.app_option
@output.store_option
@terminal.json_option
def accept(names: tuple[str, ...], app: str | None, store: str | None, as_json: bool) -> int:
    """Record that the response which the code now gives to these flights is the intended one.

    It is written beside each flight, as ID.accepted.json. Exits 1 if a flight has changed in more than its response.
    """
    place = output.store(store)
    runs = _replayed(place, names, app)
    if place.is_remote and any(run.task.file.is_relative_to(place.folder) for run in runs):
        raise UnusableInput(f"a response is accepted beside its flight: export it from {place.place} first")
    report = []
    for run in runs:
        assert isinstance(run.result, Result)
        refusal, file = "" if run.result.passed else _refusal(run), accepted.beside(run.task.file)
        outcome = "unchanged" if run.result.passed else "refused" if refusal else "accepted"
        if outcome == "accepted":
            try:
                Store(file.parent).write(file.name, accepted.encoded(portable.replayed(run)))
            except OSError as error:
                raise UnusableInput(f"{file} can't be written: {error.strerror}") from None
        report.append({"id": run.task.id, "outcome": outcome, "reason": refusal, "diff": run.result.diff})
        if not as_json:
            verdicts.heading(run.task, (f"{outcome:<11}", "bold red" if refusal else "bold green"))
            say(f"    {refusal}") if refusal else verdicts.diff(run.result.diff)
    if as_json:
        terminal.print_json(report)
    return int(any(each["reason"] for each in report))
