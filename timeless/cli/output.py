"""What the commands that read flights share."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from timeless import settings
from timeless.errors import UnusableInput
from timeless.flights import store as stores
from timeless.flights.store import Store

store_option = click.option("--store", metavar="PLACE", help="A folder, or s3://bucket/prefix. Default: .timeless")


def store(given: str | None) -> Store:
    """A flag wins over the environment and the project's settings."""
    return stores.at(settings.folder(given, "--store") if given else settings.read().store)


def existing_store(given: str | None) -> Store:
    """For a command that succeeds on an empty store, and so would on a mistyped one."""
    if (found := store(given)).is_remote or not given or found.folder.exists():
        return found
    raise UnusableInput(f"--store names {found.place}, which doesn't exist")


def flights(count: int) -> str:
    return f"{count:,} flight{'s' * (count != 1)}"


def status_style(status: int) -> str:
    return "red" if status >= 500 or not status else "yellow" if status >= 400 else "green"


def read_with(parse: Callable[[str], Any]) -> Callable[[object, object, str | None], Any]:
    def read(context: object, parameter: object, text: str | None) -> Any:
        try:
            return None if text is None else parse(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return read


def flight_ids(context: click.Context, parameter: object, start: str) -> list[str]:
    """For a shell's completion."""
    with suppress(UnusableInput):
        if not (place := store(context.params.get("store"))).is_remote:
            names = (Path(each).stem for each in place.versions())
            return sorted(each[:12] for each in names if each.startswith(start))[:200]
    return []
