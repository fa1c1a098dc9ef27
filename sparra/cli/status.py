"""The commands that look at runs and answer them, and start no work."""

import click

from sparra import decisions, summary
from sparra.cli import options
from sparra.cli.report import report, styled
from sparra.state import Run
from timeless.cli import terminal
from timeless.cli.terminal import say


def listed(runs: list[Run], as_json: bool, empty: str) -> None:
    shown = list(map(summary.of, runs))
    if as_json:
        terminal.print_json(shown)
        return
    for each in shown:
        word, style = styled(each["state"])
        say((f"{word:12}", style), each["run"], (f"  {terminal.clipped(each['prompt'], 60)}", "dim"))
    if not shown:
        say(empty)


@click.command()
@options.run_argument
@click.option("--all", "is_all", is_flag=True, help="List every run.")
@terminal.json_option
def status(name: str | None, is_all: bool, as_json: bool) -> None:
    """Show where a run stands.

    \b
      sparra status --all
    """
    home = options.home()
    listed(home.runs(), as_json, "There are no runs here.") if is_all else report(home.run(name), as_json)


@click.command()
@click.argument("decision", metavar="UNIT")
@click.argument("choice")
@options.run_option
@terminal.json_option
def answer(decision: str, choice: str, name: str | None, as_json: bool) -> None:
    """Settle what is parked for a person. `status` shows the question and its options.

    \b
      sparra answer list-orders accept
    """
    decisions.answer(run := options.home().run(name), decision, choice)
    report(run, as_json)
