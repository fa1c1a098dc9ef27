"""What the commands that start or continue a run share."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from heal import sandbox
from sparra import orders, settings, state
from sparra.cli.report import tell
from sparra.settings import ROLES
from sparra.state import Home, Run
from timeless import git
from timeless.cli import terminal

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

run_argument = click.argument("name", metavar="[RUN]", required=False)
run_option = click.option("--run", "name", metavar="RUN", help="Its number or id. Default: the latest.")
auto_option = click.option("--auto", "is_auto", is_flag=True, help="Let the conductor decide all, and park nothing.")


def _all(*options: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for each in reversed(options):
            function = each(function)
        return function

    return decorate


working = _all(
    click.option("--no-sandbox", is_flag=True, help="Run models' commands and code with all your rights."),
    terminal.json_option,
)
budgets = _all(
    click.option(
        "--role",
        "roles",
        metavar="ROLE=BACKEND[:MODEL]",
        multiple=True,
        help="Who plays a role: anthropic, openai, claude or codex.",
    ),
    click.option("--tokens", type=click.IntRange(1, 2**53), metavar="N", help="The run's budget of tokens."),
    click.option("--minutes", type=click.IntRange(1, 10**6), metavar="N", help="The run's budget of time."),
)
ordering = _all(
    click.option("--base", metavar="REF", default="HEAD", show_default=True, help="The commit to build on."),
    click.option("--rounds", type=click.IntRange(1, 1000), metavar="N", help="Attempts at each unit."),
    budgets,
)


def home() -> Home:
    """Commands work in the project's folder, as replays and settings expect."""
    found = state.around(Path.cwd().resolve())
    os.chdir(found.project)
    return found


def cast(given: tuple[str, ...]) -> dict[settings.Role, settings.Model]:
    pairs = {role.strip().lower(): model for role, _, model in (each.partition("=") for each in given)}
    if not pairs.keys() <= {*ROLES}:
        raise click.UsageError(f"--role takes ROLE=BACKEND, and the roles are {', '.join(ROLES)}")
    return {role: settings.model(pairs[role]) for role in ROLES if role in pairs}


def is_sandboxed(no_sandbox: bool, is_attended: bool = True) -> bool:
    """Where there is none, only a person at a terminal is asked."""
    if not no_sandbox and (why := sandbox.lack()):
        if not (is_attended and sys.stdin.isatty() and sys.stderr.isatty()):
            sandbox.require()
        click.confirm(f"There is no sandbox: {why}. Run models' code with all your rights?", abort=True, err=True)
        return False
    return not no_sandbox


def ordered(home: Home, prompt: str, base: str, roles: tuple[str, ...], **given: Any) -> Run:
    text = sys.stdin.buffer.read(4 * orders.MAX_PROMPT + 4).decode("utf-8-sig", "replace") if prompt == "-" else prompt
    run = orders.place(home, text, base, cast(roles), **given)
    if not run.order.is_evaluation and git.needed(home.project, "sparra").ask("status", "--porcelain", "-uno"):
        tell(f"The run builds on the commit {run.order.base[:12]}, without your uncommitted changes")
    return run
