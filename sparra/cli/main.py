"""The entry point of `sparra`."""

import signal
import sys

import click

from timeless import extras
from timeless.cli import running

_OWN = {
    **{name: f"sparra.cli.runs:{name}" for name in ("plan", "freeze", "build", "conduct", "resume")},
    **{name: f"sparra.cli.status:{name}" for name in ("status", "answer")},
    **{name: f"sparra.cli.steering:{name}" for name in ("role", "evaluate", "reflect")},
    **{name: f"sparra.cli.{name}:{name}" for name in ("init", "queue", "policy", "bridge")},
}


class _Commands(running.Commands):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in ("policy", "bridge"):
            extras.require("graph")
        return super().get_command(ctx, cmd_name)


@click.group(cls=_Commands, group="sparra.commands", own=_OWN)
@click.version_option(package_name="timeless-replay")
def sparra() -> None:
    """Have models build a feature, and accept it only when the harness's own checks pass.

    \b
      sparra conduct "Add GET /orders"    from a prompt to a sparra/ branch
      sparra demo                         see it work, with no key
    """


def main() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that copies and commands are removed
    running.run("sparra", lambda: sparra.main(prog_name="sparra", standalone_mode=False))
