"""`timeless prune` and `timeless forget`."""

from pathlib import Path

import click

from timeless import retention, settings
from timeless.cli import output, terminal
from timeless.errors import UnusableInput
from timeless.flights import byproducts
from timeless.flights.store import FLIGHT, Store

_LISTED = 20
_dry_run = click.option("--dry-run", is_flag=True, help="Only say what would be deleted.")


def _delete(store: Store, names: list[str]) -> None:
    try:
        store.delete(names)
    except OSError as error:
        raise UnusableInput(f"{error.filename} can't be deleted: {error.strerror}") from None
    byproducts.erase(Path(each).stem for each in names)
    store.listing()  # which takes their summaries out of the index


@click.command()
@click.option("--max-age", "age", metavar="30d", callback=output.read_with(settings.age), help="Delete older flights.")
@click.option(
    "--max-size",
    "size",
    metavar="1GB",
    callback=output.read_with(settings.size),
    help="Then the oldest, until the rest fit.",
)
@_dry_run
@output.store_option
@terminal.json_option
def prune(age: float | None, size: int | None, dry_run: bool, store: str | None, as_json: bool) -> None:
    """Keep the store within an age and a size. With neither, a folder is brought down to the max_size setting.

    \b
      timeless prune --max-age 30d --max-size 500MB
    """
    place = output.existing_store(store)
    if age is None and size is None:
        if place.is_remote:
            raise UnusableInput("give --max-age, --max-size or both")
        size = settings.read().max_size or None
    gone = retention.to_prune(place, age, size)
    if not dry_run:
        _delete(place, [entry.name for entry in gone])
    flights, freed = [Path(entry.name).stem for entry in gone if entry.name.endswith(FLIGHT)], sum(e.size for e in gone)
    if as_json:
        terminal.print_json({"deleted": flights, "bytes": freed, "dry_run": dry_run})
    else:
        terminal.say(f"{'Would delete' if dry_run else 'Deleted'} {output.flights(len(flights))}, {freed:,} bytes.")


@click.command()
@click.argument("identifier")
@_dry_run
@output.store_option
@terminal.json_option
def forget(identifier: str, dry_run: bool, store: str | None, as_json: bool) -> int:
    """Erase the flights that hold a person's email, phone number, name, IP address or signed-in id.

    \b
      timeless forget someone@example.org --dry-run

    It needs TIMELESS_ERASURE_KEY. Exits 1 if some flights could not be searched.
    """
    place = output.existing_store(store)
    found, unsearched, searched = retention.search(place, identifier)
    if not dry_run:
        _delete(place, found)
    if as_json:
        missed = [{"id": Path(name).stem, "reason": reason} for name, reason in unsearched.items()]
        ids = [Path(name).stem for name in found]
        terminal.print_json({"deleted": ids, "searched": searched, "unsearched": missed, "dry_run": dry_run})
        return 1 if unsearched else 0
    for name in found:
        terminal.say((name, "cyan"))
    terminal.say(f"{'Would erase' if dry_run else 'Erased'} {len(found)} of the {searched} files that were searched.")
    if unsearched:
        terminal.say((f"{len(unsearched)} could not be searched, and may still hold this person:", "bold yellow"))
    for name, reason in list(unsearched.items())[:_LISTED]:
        terminal.say(f"  {name} {reason}")
    if len(unsearched) > _LISTED:
        terminal.say(f"  and {len(unsearched) - _LISTED} more, which --json lists")
    return 1 if unsearched else 0
