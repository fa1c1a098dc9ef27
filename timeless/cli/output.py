"""What the commands that read flights share."""

from typing import Any

import click

from timeless import settings
from timeless.flights import describe
from timeless.flights import store as stores
from timeless.flights.model import Summary
from timeless.flights.store import Store

store_option = click.option("--store", metavar="PLACE", help="A folder, or s3://bucket/prefix. Default: .timeless")


def store(given: str | None) -> Store:
    """A flag wins over the environment and the project's settings."""
    return stores.at(settings.folder(given, "--store") if given else settings.read().store)


def flights(count: int) -> str:
    return f"{count:,} flight{'s' * (count != 1)}"


def status_style(status: int) -> str:
    return "red" if status >= 500 or not status else "yellow" if status >= 400 else "green"


def summary_json(flight_id: str, summary: Summary) -> dict[str, Any]:
    return {
        "id": flight_id,
        "time": describe.moment(summary.time_ns).isoformat(),
        "method": summary.method,
        "path": summary.path,
        "route": summary.route or None,
        "status": summary.status,
        "duration_ms": summary.duration / 1000,
        "incomplete": summary.incomplete,
        "service": summary.service,
        "release": summary.release or None,
        "request_id": summary.request_id or None,
        "trace_id": summary.trace_id or None,
    }
