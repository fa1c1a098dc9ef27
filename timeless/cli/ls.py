"""`timeless ls`."""

import datetime as dt
import fnmatch
import json
import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import click

from timeless import settings
from timeless.cli import output, terminal
from timeless.flights import describe
from timeless.flights.index import Listed
from timeless.flights.model import Summary
from timeless.flights.store import Store

_SHOWN = 1000


def _moment(context: object, parameter: object, text: str | None) -> float | None:
    """In nanoseconds."""
    try:
        if text is None:
            return None
        is_age = re.fullmatch(r"[\d.]+ ?[a-zA-Z]", text.strip())
        return 1e9 * (time.time() - settings.age(text) if is_age else dt.datetime.fromisoformat(text).timestamp())
    except (OverflowError, ValueError):
        raise click.BadParameter("expected an age such as 2h, or a time such as 2026-12-24T18:00") from None


def _status(context: object, parameter: object, text: str | None) -> str | None:
    if text is not None and not re.fullmatch(r"[0-9x]{3}(,[0-9x]{3})*", text := text.lower().replace(" ", "")):
        raise click.BadParameter("expected statuses such as 404 or 5xx, separated by commas")
    return text and text.replace("x", ".").replace(",", "|")


_TESTS: dict[str, Callable[[Summary, Any], Any]] = {
    "service": lambda summary, name: summary.service == name,
    "release": lambda summary, start: summary.release.startswith(start),
    "route": lambda summary, pattern: any(
        fnmatch.fnmatchcase(each, pattern) or each == pattern for each in summary[3:5]
    ),
    "status": lambda summary, pattern: re.fullmatch(pattern, str(summary.status)),
    "since": lambda summary, moment: summary.time_ns >= moment,
    "until": lambda summary, moment: summary.time_ns <= moment,
}
FILTERS = tuple(_TESTS)
_OPTIONS = [
    click.option("--service", metavar="NAME", help="Only this service's flights."),
    click.option("--release", metavar="START", help="Only those of a release that starts so."),
    click.option("--route", metavar="PATTERN", help="Only those of a route or a path; * is a wildcard."),
    click.option("--status", metavar="404,5xx", callback=_status, help="Only those with these statuses."),
    click.option("--since", metavar="WHEN", callback=_moment, help="Only newer ones: 2h, 7d, 2026-12-24T18:00."),
    click.option("--until", metavar="WHEN", callback=_moment, help="Only older ones."),
]


def filter_options(command: Any) -> Any:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def chosen(flights: list[Listed], failures: bool, filters: dict[str, Any]) -> list[Listed]:
    for name, wanted in filters.items():
        if wanted is not None:
            flights = [flight for flight in flights if _TESTS[name](flight.summary, wanted)]
    return [flight for flight in flights if flight.summary.failed] if failures else flights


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


def groups(flights: list[Listed]) -> list[dict[str, Any]]:
    """By exception and place. Without an exception, the status and the route take their parts."""
    found = defaultdict(list)
    for flight in flights:
        summary = flight.summary
        cause = summary.exception or (f"status {summary.status}" if summary.status >= 500 else "slow")
        found[cause, summary.place or f"{summary.method} {summary.route or summary.path}"].append(flight)
    return [
        output.summary_json(group[-1].id, group[-1].summary)
        | {"exception": cause, "place": place, "count": len(group), "ids": [flight.id for flight in group]}
        | {"first_time": describe.moment(group[0].summary.time_ns).isoformat()}
        for (cause, place), group in sorted(found.items(), key=lambda pair: -len(pair[1]))
    ]


def _rows(place: Store, flights: list[Listed]) -> Iterator[dict[str, Any]]:
    folder = os.path.join(place.place, "")
    for flight_id, name, summary in flights:
        row = output.summary_json(flight_id, summary)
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
    """List the flights in the store, oldest first."""
    place = output.store(store)
    every, problems = place.listing()
    flights = chosen(every, failures, filters)
    if as_json:
        sys.stdout.write(json.dumps(groups(flights) if failures else list(_rows(place, flights))) + "\n")
    elif not flights:
        terminal.say(f"There are no {'such ' * bool(every)}flights in {place.place}.")
    elif failures:
        for group in groups(flights):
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
