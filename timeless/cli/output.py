"""What the commands share: their options, and a terminal in which a flight's text stays text."""

import json
import os
import re
import sys
from typing import Any

import click

from timeless import settings
from timeless.flights import describe
from timeless.flights import store as stores
from timeless.flights.model import Summary
from timeless.flights.store import Store

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
store_option = click.option("--store", metavar="PLACE", help="A folder, or s3://bucket/prefix. Default: .timeless")

Part = str | tuple[str, str]  # text, with a style or without


def store(given: str | None) -> Store:
    """A flag wins over the environment and the project's settings."""
    return stores.at(settings.folder(given, "--store") if given else settings.read().store)


def safe(text: str) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def clipped(text: str, width: int = 160) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def flights(count: int) -> str:
    return f"{count:,} flight{'s' * (count != 1)}"


def _styled(text: str, style: str) -> str:
    words = style.split()
    color = next((word for word in words if word not in ("bold", "dim")), None)
    return (
        click.style(text, color, bold="bold" in words or None, dim="dim" in words or None) if text and words else text
    )


def say(*parts: Part) -> None:
    in_color = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    pairs = ((part, "") if isinstance(part, str) else part for part in parts)
    print("".join(_styled(safe(text), style * in_color) for text, style in pairs))


def problem(message: object) -> None:
    click.echo("timeless: " + "\n".join(map(safe, str(message).split("\n"))), err=True)


def print_json(value: Any) -> None:
    json.dump(value, sys.stdout, indent=2)
    print()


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
