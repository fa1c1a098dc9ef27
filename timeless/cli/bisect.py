"""`timeless bisect`."""

import sys
from contextlib import closing
from pathlib import Path

import click

from timeless import git
from timeless.cli import output, replay, terminal, verdicts
from timeless.cli.terminal import say
from timeless.errors import UnusableInput
from timeless.replay import bisection, tasks
from timeless.replay.sides import Sides
from timeless.snapshots import Snapshots

_STYLES = {bisection.GOOD: "green", bisection.BAD: "red", bisection.SKIPPED: "yellow"}


@click.command()
@click.argument("name", metavar="FLIGHT", shell_complete=output.flight_ids)
@click.option("--good", metavar="REF", required=True, help="A commit from before the change.")
@click.option("--bad", metavar="REF", default="HEAD", show_default=True, help="A commit from after it.")
@replay.app_option
@output.store_option
@terminal.json_option
def bisect(name: str, good: str, bad: str, app: str | None, store: str | None, as_json: bool) -> int:
    """Find the commit that changed what a flight does, without touching the working tree.

    \b
      timeless bisect 8be04d77 --good v1.4

    Exits 0 if it is found, 1 if nothing changed or it is one of several, and 2 on unusable input.
    """
    repository, place = git.needed(Path.cwd(), "timeless bisect"), output.store(store)
    first, last = repository.base(good), repository.base(bad)
    if repository.ask("merge-base", "--is-ancestor", first, last) is None:
        raise UnusableInput(f"`{good}` is not an ancestor of `{bad}`: --good is the older commit")
    planned, problems = tasks.planned(place, [place.one(name)], app)
    if problems:
        raise UnusableInput(problems[0])
    tried = []

    def described(commit: str) -> dict[str, str]:
        shown = repository.run("log", "-1", "--no-show-signature", "--format=%an%n%as%n%s", commit, "--")
        return {"commit": commit} | dict(
            zip(("author", "date", "subject"), shown.decode(errors="replace").split("\n"), strict=False)
        )

    def tell(commit: str, outcome: str, why: str) -> None:
        tried.append({"commit": commit, "outcome": outcome})
        if not as_json:
            subject = terminal.clipped(f"  {described(commit)['subject']}" + f": {why}" * bool(why))
            say((f"{outcome:9}", _STYLES[outcome]), (commit[:12], "cyan"), subject, file=sys.stderr)

    with terminal.working("Replaying commits"), closing(Snapshots(repository, first)) as snapshots:
        commits, change = bisection.search(planned[0], Sides(snapshots, Path.cwd(), 1), last, tell)
    candidates = list(map(described, commits))
    if as_json:
        found = {"flight": planned[0].id, "commit": commits[0] if len(commits) == 1 else None, "candidates": candidates}
        terminal.print_json(
            found | {"cause": change and change.cause, "details": change.details if change else [], "tried": tried}
        )
    elif not change:
        say(f"The flight does the same at {good} and at {bad}. `timeless replay --against` covers uncommitted edits.")
    else:
        say(
            (
                "The change came with"
                + (":" if len(commits) == 1 else " one of these, of which some can't be replayed:"),
                "bold",
            )
        )
        for each in candidates:
            say(
                (f"  {each['commit'][:12]}", "cyan"),
                f"  {each['subject']}",
                (f"  {each['author']}, {each['date']}", "dim"),
            )
        say((f"  {change.cause}", "red"))
        verdicts.diff(change.details)
    return int(len(commits) != 1)
