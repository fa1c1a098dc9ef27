"""`timeless doctor`."""

from pathlib import Path

import click

from timeless import libraries, settings
from timeless.cli import terminal
from timeless.cli.terminal import say

_STYLES = {libraries.RECORDED: "green", libraries.UNRECORDED: "red"}


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".")
@click.option("--app", metavar="MODULE:ATTRIBUTE", help="Only the code that this app's module leads to.")
@terminal.json_option
def doctor(folder: Path, app: str | None, as_json: bool) -> None:
    """Say which of the app's libraries are recorded, and what to do about the others.

    \b
      timeless doctor
      timeless doctor --app shop.main:app

    It reads the code in FOLDER, and runs none of it.
    """
    settings.read()  # an invalid one would stop recording
    found = libraries.survey(folder, (app or "").partition(":")[0])
    if as_json:
        terminal.print_json([library._asdict() for library in found])
        return
    for library in found:
        status = (f"{library.status:<14}", f"bold {_STYLES.get(library.status, 'yellow')}")
        say(status, f"{library.name} {library.version or ''}".strip(), (f"  {library.imported_at}", "dim"))
        if library.advice:
            say(f"{'':14}{library.advice}")
    if not found:
        say(f"The code in {folder.absolute()} imports no library that does I/O or depends on a key.")
