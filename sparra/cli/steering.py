"""The commands that run one part by itself."""

import click

from sparra import state
from sparra.cli import options
from sparra.cli.report import findings, report, tell
from sparra.halts import CAUSES, Halt
from sparra.loop import driving, inspection, planning, reflection
from sparra.loop.site import Site, aside, work_on
from sparra.roles.team import Steering
from sparra.settings import ROLES, Role
from timeless.cli import terminal
from timeless.cli.terminal import say


@click.command()
@click.argument("which", metavar="ROLE", type=click.Choice(ROLES[:5], case_sensitive=False))
@options.run_option
@click.option("--unit", metavar="UNIT", help="Default: the next that can go on.")
@click.option("--note", metavar="TEXT", default="", help="Guidance for this turn.")
@options.working
def role(which: Role, name: str | None, unit: str | None, note: str, no_sandbox: bool, as_json: bool) -> int:
    """Let one role work, until it is another's turn. The summary says whose.

    \b
      sparra role generator --note "Reuse the pagination helper"
    """

    def work(site: Site) -> None:
        site.team.steering = Steering(which, unit, note.encode(errors="replace").decode())
        driving.resume(site)

    home = options.home()
    if (run := home.run(name)).order.is_evaluation or unit or (which != "planner" and not run.order.is_conducted):
        planning.frozen(run, unit)
    work_on(home, run, work, options.is_sandboxed(no_sandbox), tell)
    return report(run, as_json)


@click.command()
@click.argument("goal", metavar="[GOAL]", default="Evaluate the diff: it must change nothing but what it is for.")
@click.option("--base", metavar="REF", help="The commit to compare with. Default: HEAD, or where the unit began.")
@click.option("--unit", metavar="UNIT", help="Judge by this unit's contract and holdouts.")
@options.run_option
@click.option("--checks-only", is_flag=True, help="Ask no model, and so need no key.")
@options.working
def evaluate(
    goal: str, base: str | None, unit: str | None, name: str | None, checks_only: bool, no_sandbox: bool, as_json: bool
) -> int:
    """Judge the working tree as a round would be. Exits 0 on a pass, 1 on a failure, and 3 if it is borderline.

    \b
      sparra evaluate --checks-only
    """
    home, is_sandboxed, terms = options.home(), options.is_sandboxed(no_sandbox), None
    if name and not unit:
        raise click.UsageError("--run goes with --unit")
    if unit:
        terms = inspection.terms_of(source := home.run(name), unit)
        goal, base = source.order.prompt, base or state.read(source.unit(unit).file("start"), str)
    run = options.ordered(home, goal, base or "HEAD", (), is_evaluation=True)
    work_on(home, run, lambda site: inspection.evaluate(site, terms, not checks_only), is_sandboxed, tell)
    if not as_json:
        findings(run)
    return report(run, as_json)


@click.command()
@options.run_argument
@click.option("--apply", "is_applied", is_flag=True, help="Add the proposed rules to .sparra/prompts/.")
@options.working
def reflect(name: str | None, is_applied: bool, no_sandbox: bool, as_json: bool) -> int:
    """Propose rules for prompts and contracts, from what a run taught.

    \b
      sparra reflect
    """
    home = options.home()
    try:
        with aside(home, run := home.run(name), options.is_sandboxed(no_sandbox), tell) as site:
            found = reflection.reflect(site)
    except Halt as halt:
        terminal.problem(str(halt) or CAUSES[halt.cause][1], "sparra")
        return 1
    if is_applied:
        reflection.apply(home, found)
    if as_json:
        listed = [{"target": each.target, "rule": each.rule, "why": each.why} for each in found.proposals]
        terminal.print_json({"run": run.id, "proposals": listed, "applied": is_applied})
        return 0
    for each in found.proposals:
        say((f"{each.target}: ", "bold"), each.rule)
        say((f"  {each.why}", "dim"))
    advice = "They are in .sparra/prompts/ now." if is_applied else "To adopt them: sparra reflect --apply"
    say(advice if found.proposals else "The run taught nothing new.")
    return 0
