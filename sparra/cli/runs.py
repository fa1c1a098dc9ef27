"""The commands that take a run from its prompt to its branch."""

from collections.abc import Callable
from typing import Any

import click
import msgspec

from sparra.cli import options
from sparra.cli.report import report, tell
from sparra.loop import driving, planning
from sparra.loop.site import Site, work_on
from sparra.records import Plan
from sparra.state import Home, Run
from timeless.cli import terminal
from timeless.cli.terminal import say


@click.command()
@click.argument("prompt")
@options.ordering
@options.working
def plan(prompt: str, no_sandbox: bool, as_json: bool, **given: Any) -> int:
    """Divide PROMPT into units, for you to read, edit and freeze. `-` reads it from standard input.

    \b
      sparra plan "Add GET /orders"
    """
    home, is_sandboxed = options.home(), options.is_sandboxed(no_sandbox)
    work_on(home, run := options.ordered(home, prompt, **given), driving.plan, is_sandboxed, tell)
    if not as_json and (draft := run.get("plan", Plan)):
        for unit in draft.units:
            say((f"{unit.id}: {unit.title}", "bold"))
            for line in unit.goal.splitlines():
                say(f"  {line}")
    return report(run, as_json)


@click.command()
@options.run_argument
@terminal.json_option
def freeze(name: str | None, as_json: bool) -> None:
    """Fix the plan that `build` follows. Later edits of plan.json change nothing.

    \b
      sparra freeze
    """
    planning.freeze(run := options.home().run(name))
    report(run, as_json)


def _continued(
    home: Home, run: Run, work: Callable[[Site], None], no_sandbox: bool, as_json: bool, **given: Any
) -> int:
    if run.order.is_evaluation:
        raise click.UsageError(f"{run.id} is an evaluation: run `sparra evaluate` again")
    given["roles"] = run.order.roles | options.cast(given["roles"])
    order = msgspec.structs.replace(run.order, **{name: value for name, value in given.items() if value})
    work_on(home, run, work, options.is_sandboxed(no_sandbox, not order.is_auto), tell, order=order)
    return report(run, as_json)


@click.command()
@options.run_argument
@options.auto_option
@options.budgets
@options.working
def build(name: str | None, **given: Any) -> int:
    """Build the frozen plan: a contract for each unit, then rounds until one passes.

    \b
      sparra freeze && sparra build
    """
    home = options.home()
    planning.frozen(run := home.run(name))
    return _continued(home, run, driving.build, **given)


@click.command()
@options.run_argument
@options.auto_option
@options.budgets
@options.working
def resume(name: str | None, **given: Any) -> int:
    """Go on with a run that was stopped, killed or parked. No finished step is repeated.

    \b
      sparra resume --tokens 2000000
    """
    return _continued(home := options.home(), home.run(name), driving.resume, **given)


@click.command()
@click.argument("prompt")
@options.auto_option
@options.ordering
@options.working
def conduct(prompt: str, no_sandbox: bool, as_json: bool, **given: Any) -> int:
    """Take PROMPT through planning, contracts, building and evaluation, onto a sparra/ branch.

    \b
      sparra conduct "Add GET /orders"
      sparra conduct "Add GET /orders" --auto --minutes 30

    Exits 0 if every unit was accepted, 1 if the run failed, 2 on unusable input, and 3 if it waits for you.
    """
    home, is_sandboxed = options.home(), options.is_sandboxed(no_sandbox, not given["is_auto"])
    work_on(home, run := options.ordered(home, prompt, is_conducted=True, **given), driving.resume, is_sandboxed, tell)
    return report(run, as_json)
