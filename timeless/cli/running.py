"""How each of the product's commands finds its subcommands, and ends."""

import io
import os
import pkgutil
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

import click

from timeless.cli import terminal
from timeless.errors import UnusableInput

UNUSABLE, INTERNAL, INTERRUPTED = 2, 70, 130


class Commands(click.Group):
    """Each loads only when it is used. Those in `own` are found without a search of the installed packages."""

    def __init__(self, *args: Any, group: str, own: Mapping[str, str] | None = None, **kwargs: Any) -> None:
        super().__init__(*args, context_settings={"help_option_names": ["-h", "--help"]}, **kwargs)
        self._group, self._own = group, {"completion": "timeless.cli.completion:completion", **(own or {})}

    def _all(self) -> dict[str, str]:
        from importlib.metadata import entry_points

        return {entry.name: entry.value for entry in entry_points(group=self._group)} | dict(self._own)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._all())

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each with the whole of its first sentence, which click would cut at the line's end."""
        found = {name: self.get_command(ctx, name) for name in self.list_commands(ctx)}
        with formatter.section("Commands"):
            formatter.write_dl([(name, each.get_short_help_str(200)) for name, each in found.items() if each])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        place = self._own.get(cmd_name) or self._all().get(cmd_name)
        return pkgutil.resolve_name(place) if place else None


def run(name: str, command: Callable[[], int | None], unusable: int = UNUSABLE) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a user's text may not fit this terminal's encoding
    try:
        sys.exit(command() or 0)
    except click.ClickException as error:
        error.show()
        sys.exit(unusable)
    except UnusableInput as problem:
        terminal.problem(problem, name)
        sys.exit(unusable)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        os._exit(1)
    except Exception:
        terminal.problem("an internal error, which is a bug in Timeless:", name)
        traceback.print_exc()
        sys.exit(INTERNAL)
