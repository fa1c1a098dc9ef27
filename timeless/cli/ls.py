"""`timeless ls`."""

import click

from timeless.cli import output
from timeless.flights import describe
from timeless.flights.store import Listed


def _line(flight: Listed) -> None:
    summary = flight.summary
    output.say(
        (flight.id[:12], "cyan"),
        (f"  {describe.moment(summary.time_ns).astimezone():%Y-%m-%d %H:%M:%S}  ", "dim"),
        (str(summary.status), output.status_style(summary.status)),
        (f" {summary.duration / 1000:7.1f} ms  ", "dim"),
        output.clipped(f"{summary.method} {summary.path}", 100),
        (f"  {summary.exception} at {summary.place}" if summary.exception else "", "red"),
        ("  incomplete" * summary.incomplete, "yellow"),
    )


@click.command()
@output.store_option
@output.json_option
def ls(store: str | None, as_json: bool) -> None:
    """List the flights in the store, oldest first."""
    place = output.store(store)
    flights, problems = place.listing()
    if as_json:
        output.print_json(
            [
                output.summary_json(flight.id, flight.summary)
                | {"exception": flight.summary.exception or None, "file": str(flight.file)}
                for flight in flights
            ]
        )
    elif not flights:
        output.say(f"There are no flights in {place.folder}.")
    else:
        for flight in flights:
            _line(flight)
    for problem in problems:
        output.problem(problem)
