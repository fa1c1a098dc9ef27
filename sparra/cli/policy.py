"""`sparra policy`."""

import click

from sparra.policy import rules
from timeless.cli import terminal
from timeless.cli.terminal import say


@click.group()
def policy() -> None:
    """Which commands a model may ask for.

    \b
      sparra policy check "pytest -q"
    """


@policy.command(context_settings={"ignore_unknown_options": True})
@click.argument("command")
@terminal.json_option
def check(command: str, as_json: bool) -> int:
    """Explain the executor's decision on COMMAND, from its shape alone. Exits 0 if it is allowed, and 1 if not.

    \b
      sparra policy check "pytest -q tests/test_orders.py"
    """
    decision = rules.decide(command)
    if as_json:
        terminal.print_json({"allowed": decision.allowed, "rule": decision.rule, "reason": decision.reason})
    else:
        word = ("allowed", "green") if decision.allowed else ("refused", "red")
        say(word, f"  {decision.rule}: {terminal.clipped(decision.reason, 400)}")
    return int(not decision.allowed)
