"""The entry point. Commands are found through entry points, and load only when they are used."""

import io
import os
import sys
import traceback
from importlib.metadata import entry_points

import click

from timeless.cli import output
from timeless.errors import UnusableInput

UNUSABLE, INTERNAL, INTERRUPTED = 2, 70, 130
_COMMANDS = "timeless.commands"


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(entry_points(group=_COMMANDS).names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return next((entry.load() for entry in entry_points(group=_COMMANDS, name=cmd_name)), None)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="timeless-replay")
def timeless() -> None:
    """Replay requests that were recorded with `timeless.record(app)`."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a flight's text may not fit this terminal's encoding
    try:
        sys.exit(timeless.main(standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        sys.exit(UNUSABLE)
    except UnusableInput as problem:
        output.problem(problem)
        sys.exit(UNUSABLE)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        os._exit(1)
    except Exception:
        output.problem("an internal error, which is a bug in Timeless:")
        traceback.print_exc()
        sys.exit(INTERNAL)
