"""`timeless ls`."""

import json
import os
import sys
from collections.abc import Iterator
from typing import Any

import click

from timeless.cli import output, terminal
from timeless.flights import describe, selection
from timeless.flights.index import Listed
from timeless.flights.model import Summary
from timeless.flights.store import Store

_SHOWN = 1000


_OPTIONS = [
    click.option("--service", metavar="NAME", help="Only this service's flights."),
    click.option("--release", metavar="START", help="Only those of a release that starts so."),
    click.option("--route", metavar="PATTERN", help="Only those of a route or a path; * is a wildcard."),
    click.option(
        "--status",
        metavar="404,5xx",
        callback=output.read_with(selection.statuses),
        help="Only those with these statuses.",
    ),
    click.option(
        "--since",
        metavar="WHEN",
        callback=output.read_with(selection.moment),
        help="Only newer ones: 2h, 7d, 2026-12-24T18:00.",
    ),
    click.option("--until", metavar="WHEN", callback=output.read_with(selection.moment), help="Only older ones."),
]


def filter_options(command: Any) -> Any:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def _when(summary: Summary) -> str:
    return f"{describe.moment(summary.time_ns).astimezone():%Y-%m-%d %H:%M:%S}"


def _line(flight: Listed) -> None:
    summary = flight.summary
    terminal.say(
        (flight.id[:12], "cyan"),
        (f"  {_when(summary)}  ", "dim"),
        (str(summary.status), output.status_style(summary.status)),
        (f" {summary.duration / 1000:7.1f} ms  ", "dim"),
        terminal.clipped(f"{summary.method} {summary.path}", 100),
        (f"  {summary.exception} at {summary.place}" if summary.exception else "", "red"),
        ("  slow" * summary.is_slow + "  incomplete" * summary.incomplete, "yellow"),
    )


def _rows(place: Store, flights: list[Listed]) -> Iterator[dict[str, Any]]:
    folder = os.path.join(place.place, "")
    for flight_id, name, summary in flights:
        row = describe.summary(flight_id, summary)
        row["exception"], row["file"] = summary.exception or None, folder + name
        yield row


@click.command()
@filter_options
@click.option("--failures", is_flag=True, help="Only failures, grouped by exception and place.")
@click.option(
    "--all", "everything", is_flag=True, help=f"Print more than the latest {_SHOWN:,}, as --json always does."
)
@output.store_option
@terminal.json_option
def ls(failures: bool, everything: bool, store: str | None, as_json: bool, **filters: Any) -> None:
    """List the flights in the store, oldest first.

    \b
      timeless ls --failures --since 2h
      timeless ls --route "/orders/*" --status 5xx
    """
    place = output.existing_store(store)
    with terminal.working("Reading the store"):
        every, problems = place.listing()
    flights = selection.chosen(every, failures, filters)
    if as_json:
        sys.stdout.write(json.dumps(selection.groups(flights) if failures else list(_rows(place, flights))) + "\n")
    elif not flights:
        terminal.say(f"There are no {'such ' * bool(every)}flights in {place.place}.")
    elif failures:
        for group in selection.groups(flights):
            latest = (f"  latest {group['id'][:12]}, {group['time'][:19].replace('T', ' ')} UTC", "dim")
            terminal.say(
                (f"{group['count']:>6}  ", "bold"), (group["exception"], "red"), f" at {group['place']}", latest
            )
    else:
        if not everything and len(flights) > _SHOWN:
            terminal.say((f"{len(flights) - _SHOWN:,} older flights are not shown; --all shows them.", "dim"))
        for flight in flights if everything else flights[-_SHOWN:]:
            _line(flight)
    for problem in problems:
        terminal.problem(problem)
