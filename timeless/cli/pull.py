"""`timeless pull`."""

from pathlib import Path
from typing import Any

import click

from timeless.cli import ls, output, terminal
from timeless.errors import UnusableInput
from timeless.flights import accepted, container, selection
from timeless.flights.store import FLIGHT, STARTUP, Store


def copy(source: Store, file: Path, target: Store) -> str:
    """A flight, after the start-up recording that it needs and the response that was accepted for it."""
    flight = container.load(file)
    startup = source.startup(flight.process.startup, file)
    if startup and not target.has(startup.name):
        target.write(container.load(startup).id + STARTUP, startup.read_bytes())
    if accepted.beside(file).exists():
        target.write(flight.id + accepted.SUFFIX, accepted.beside(file).read_bytes())
    target.write(flight.id + FLIGHT, file.read_bytes())
    if flight.process.startup and not startup:
        terminal.problem(f"the start-up recording of {flight.id} is not in {source.place}")
    return flight.id


@click.command()
@click.argument("names", metavar="[FLIGHT]...", nargs=-1, shell_complete=output.flight_ids)
@click.option(
    "--to", "folder", type=click.Path(file_okay=False, path_type=Path), default=".timeless", show_default=True
)
@ls.filter_options
@click.option("--failures", is_flag=True, help="Only failures.")
@output.store_option
@terminal.json_option
def pull(names: tuple[str, ...], folder: Path, failures: bool, store: str | None, as_json: bool, **filters: Any) -> int:
    """Copy flights from the store into a folder, with the start-up recordings that they need.

    \b
      timeless pull --store s3://flights/prod --failures --since 1d

    With no FLIGHT, all that pass the filters are copied.
    """
    source, target, pulled = output.store(store), Store(folder.absolute()), []
    if not source.is_remote and source.folder.resolve() == folder.resolve():
        raise UnusableInput(f"{folder} is the store itself: name the one to pull from with --store")
    listed, problems = ([], []) if names else source.listing()
    files = [file for name in names for file in source.find(name)]
    files += (source.folder / flight.name for flight in selection.chosen(listed, failures, filters))
    source.fetch(files)
    for file in dict.fromkeys(files):
        try:
            pulled.append(copy(source, file, target))
        except UnusableInput as problem:
            problems.append(problem)
        except OSError as error:
            raise UnusableInput(f"{folder} can't be written: {error.strerror}") from None
    if as_json:
        terminal.print_json({"pulled": pulled, "to": target.place})
    else:
        terminal.say(f"Pulled {output.flights(len(pulled))} into {folder}.")
    for each in problems:
        terminal.problem(each)
    return 2 if problems else 0
