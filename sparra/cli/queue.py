"""`sparra queue`."""

import math
from typing import Any

import click

from sparra import queue as waiting
from sparra import summary
from sparra.cli import options
from sparra.cli.report import UNFINISHED, code, report, tell
from sparra.cli.status import listed
from sparra.loop import driving
from sparra.loop.site import work_on
from sparra.state import Run
from timeless.cli import terminal
from timeless.errors import UnusableInput


@click.group()
def queue() -> None:
    """Line prompts up, and have them conducted while you are away.

    \b
      sparra queue add "Add GET /orders" && sparra queue run
    """


@queue.command()
@click.argument("prompt")
@options.auto_option
@options.ordering
@terminal.json_option
def add(prompt: str, as_json: bool, **given: Any) -> None:
    """Put PROMPT at the end of the queue. It gets a run and a branch of its own.

    \b
      sparra queue add "Add GET /orders" --auto
    """
    waiting.require_room(home := options.home())
    waiting.add(run := options.ordered(home, prompt, is_conducted=True, **given))
    report(run, as_json)


@queue.command("list")
@terminal.json_option
def list_(as_json: bool) -> None:
    """Show the runs that wait.

    \b
      sparra queue list
    """
    listed(waiting.waiting(options.home()), as_json, "The queue is empty.")


@queue.command()
@click.argument("name", metavar="RUN")
@terminal.json_option
def remove(name: str, as_json: bool) -> None:
    """Take a run out of the queue. `resume` can still start it.

    \b
      sparra queue remove 2
    """
    waiting.remove((home := options.home()).run(name))
    listed(waiting.waiting(home), as_json, "The queue is empty.")


@queue.command()
@options.working
def run(no_sandbox: bool, as_json: bool) -> int:
    """Conduct each waiting run, the oldest first. A provider's limit stops the queue, and leaves the rest in it.

    \b
      sparra queue run
    """
    home, is_sandboxed, worked = options.home(), options.is_sandboxed(no_sandbox, False), dict[str, Run]()
    for each in waiting.taken(home) if home.exists else ():
        tell(f"The run {each.id}")
        worked[each.id] = each
        try:
            work_on(home, each, driving.resume, is_sandboxed, tell, patience=math.inf)
        except UnusableInput as problem:
            terminal.problem(f"{each.id}: {problem}", "sparra")
        if each.status.cause == "limit":
            break
    listed(list(worked.values()), as_json, "The queue is empty.")
    codes = {code(summary.of(each)) for each in worked.values()}
    return next((each for each in (1, UNFINISHED) if each in codes), 0)
