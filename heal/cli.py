"""`sparda heal`."""

import datetime as dt
import signal
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from heal import branch, brief, expectation, loop, proof, report, sandbox
from heal.baseline import Options, has_failed
from heal.case import Case
from heal.evidence import CLOSED, PROVEN
from heal.loop import Fixer
from heal.models.providers import PROVIDERS
from timeless import git, settings
from timeless.cli import ls, output, replay, terminal
from timeless.cli.terminal import say
from timeless.errors import UnusableInput
from timeless.flights import byproducts, selection
from timeless.flights.index import Listed
from timeless.flights.store import Store


def _tell(text: str) -> None:
    say((terminal.clipped(text, 300), "dim"), file=sys.stderr)


def _named(store: Store, name: str) -> Path:
    if not store.is_remote and not store.folder.exists() and not Path(name).exists():
        raise UnusableInput(f"there is no store at {store.place}: run this in the app's folder, or pass --store")
    return store.one(name)


def _distinct(listed: list[Listed], filters: dict[str, Any]) -> list[tuple[Listed, list[str]]]:
    """The newest whole flight of each failure in the period, with the ids of all that failure's flights."""
    failed = [each for each in listed if has_failed(each.summary)]
    chosen, by_id = {each.id for each in selection.chosen(failed, False, filters)}, {each.id: each for each in failed}
    found = []
    for group in selection.groups(failed):
        if own := [by_id[each] for each in group["ids"] if each in chosen]:
            found.append((max(own, key=lambda each: (not each.summary.incomplete, each.summary.time_ns)), group["ids"]))
    return found


def _one(file: Path, options: Options, is_check: bool, fixer: Fixer | None, kin: list[str]) -> dict[str, Any]:
    with terminal.working("Replaying"), closing(Case(file, options)) as case:
        if fixer:
            names = map(branch.name_for, [case.task.id, *kin])
            if taken := next(iter(branch.existing(options.repository).intersection(names)), None):
                untried: dict[str, Any] = {"verdict": None, "reasons": [], "assumptions": [], "evidence": {}}
                return proof.heading(case) | untried | {"branch": taken, "is_new": False}
            return loop.heal(case, fixer, _tell) | {"is_new": True}
        case.study(is_whole=is_check)
        if is_check:
            return proof.report(proof.judged(case, options.repository))
        if why := case.not_reproduced():
            return proof.heading(case) | {"brief": None, "reasons": [case.scrubbed(f"not reproduced: {why}")]}
        return proof.heading(case) | {"brief": brief.written(case), "command": brief.command(case), "reasons": []}


def _show(result: dict[str, Any]) -> None:
    if result.get("evidence"):
        report.show(result)
    elif result.get("brief"):
        click.echo(result["brief"])
    elif result.get("branch"):
        say(f"{result['flight'][:12]} has the branch {result['branch']} already: delete that to heal it again.")
    else:
        terminal.problem(f"{result['flight'][:12]}: {result['reasons'][0]}", "sparda")


def _of_failures(
    listed: list[Listed], options: Options, is_check: bool, fixer: Fixer | None, filters: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """One that can't be used doesn't stop the others."""
    for flight, kin in _distinct(listed, filters):
        try:
            yield _one(options.store.folder / flight.name, options, is_check, fixer, kin)
        except UnusableInput as problem:
            closed = {"verdict": CLOSED, "reasons": [f"unusable: {problem}"], "branch": None, "is_new": True}
            yield proof.about(flight.id, flight.summary) | closed | {"assumptions": [], "evidence": {}}


@click.command()
@click.argument("name", metavar="[FLIGHT]", required=False, shell_complete=output.flight_ids)
@click.option("--check", "is_check", is_flag=True, help="Judge the working tree as a fix.")
@replay.app_option
@click.option("--base", metavar="REF", default="HEAD", show_default=True, help="The commit that has the bug.")
@click.option("--expect", metavar="JSON", help='The right answer, such as {"status": 200, "body": {"total": 0}}.')
@click.option("--require", type=click.Choice([PROVEN]), help="Refuse a fix that rests on assumptions.")
@click.option("--agent", metavar="COMMAND", help="Have this command fix it. It gets the brief on standard input.")
@click.option("--fixer", "provider", type=click.Choice(PROVIDERS, case_sensitive=False), help="Have a model fix it.")
@click.option("--model", metavar="NAME", help="The model of --fixer.")
@click.option("--rounds", type=click.IntRange(1), metavar="N", default=3, show_default=True, help="Attempts at most.")
@click.option(
    "--tokens",
    type=click.IntRange(1),
    metavar="N",
    default=500_000,
    help="Tokens that --fixer may spend on a failure. Default: 500,000.",
)
@click.option(
    "--allow",
    metavar="PATH",
    multiple=True,
    type=click.Path(exists=True, resolve_path=True, path_type=Path),
    help="A further place that the sandbox opens, such as an agent's own folder.",
)
@click.option("--no-sandbox", is_flag=True, help="Run the fixer and its code with all your rights.")
@click.option("--failures", is_flag=True, help="Take one flight for each distinct failure in the store.")
@ls.filter_options
@replay.jobs_option
@output.store_option
@terminal.json_option
def heal(name: str | None, is_check: bool, failures: bool, as_json: bool, **given: Any) -> int:
    """Write a repair brief for a failed request, check a fix, or have one made.

    \b
      sparda heal FLIGHT                  the brief
      sparda heal FLIGHT --check          judge the working tree
      sparda heal FLIGHT --agent "CMD"    fix it on a branch

    Exits 0 if the verdict is proven or simulated, 1 if it is closed, and 2 on unusable input.
    """
    filters = {key: given[key] for key in selection.FILTERS}
    if (name is not None) == failures:
        raise click.UsageError("name one FLIGHT, or pass --failures")
    if is_check + (given["agent"] is not None) + bool(given["provider"]) > 1:
        raise click.UsageError("--check, --agent and --fixer don't go together")
    if given["expect"] is not None if failures else any(each is not None for each in filters.values()):
        raise click.UsageError("--expect is for one FLIGHT, and filters such as --since are for --failures")
    if given["agent"] is not None and not given["agent"].strip():
        raise click.UsageError("the command of --agent is empty")
    stated = None if given["expect"] is None else expectation.parsed(given["expect"])
    repository, store = git.needed(Path.cwd(), "sparda heal"), output.store(given["store"])
    if name and not given["store"] and Path(name).is_file() and not store.is_remote and not store.files():
        store = Store(Path(name).absolute().parent)  # its healthy flights are where it is
    app = given["app"] or settings.read().app
    options = Options(
        repository, repository.base(given["base"]), store, app, stated, bool(given["require"]), given["jobs"]
    )
    fixer = None
    if given["agent"] or given["provider"]:
        limits = (given[key] for key in ("agent", "provider", "model", "rounds", "tokens"))
        fixer = Fixer._make([*limits, not given["no_sandbox"], given["allow"]])
        if fixer.is_sandboxed:
            sandbox.require()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the worktree is removed
    listed, problems = store.listing() if failures else ([], [])
    problems += [UnusableInput(f"there are no flights in {store.place}")] * (failures and not listed)
    for problem in problems:
        terminal.problem(problem, "sparda")
    results = []
    chosen = [_one(_named(store, name), options, is_check, fixer, [])] if name is not None else None
    for result in chosen or _of_failures(listed, options, is_check, fixer, filters):
        results.append(result)
        if result.get("evidence"):
            checked = f"{dt.datetime.now().astimezone():%Y-%m-%d %H:%M:%S}"
            byproducts.keep(result["flight"], byproducts.EVIDENCE, result | {"checked": checked})
        if not as_json:
            _show(result)
    if as_json:
        terminal.print_json(results if failures else results[0])
    elif not results and not problems:
        say(f"There are no such failures in {store.place}.")
    return int(bool(problems) or any(each["reasons"] for each in results))
