"""`timeless show`."""

import shutil
import textwrap
from collections import defaultdict
from typing import Any

import click

from timeless.cli import output, terminal
from timeless.cli.terminal import clipped, say
from timeless.flights import container, describe, model
from timeless.flights.model import Body, Event, Failure, Flight, Headers

_INDENT = " " * 22


def _lines(text: str, most: int, full: bool) -> list[str]:
    """Fits a text to the terminal. It loses its middle, since a query's conditions come last."""
    if full:
        return [text]
    width = max(40, shutil.get_terminal_size((120, 0)).columns - len(_INDENT))
    text, room = terminal.safe(text), width + (most - 1) * (width - 16)
    if len(text) > room:
        text = f"{text[: room // 2]}…{text[-(room // 2 - 1) :]}"
    return textwrap.wrap(text, width, break_on_hyphens=False) or [""]


def _detail(text: str, style: str, most: int, full: bool) -> None:
    for line in _lines(text, most, full):
        say(_INDENT, (line, style))


def _step(microseconds: int, source: str, text: str, style: str, full: bool) -> None:
    first, *rest = _lines(text, 3, full)
    say((f"{microseconds / 1000:8.1f} ms  ", "dim"), (f"{source:<8} ", "cyan"), (first, style))
    for line in rest:
        say(_INDENT, (line, style))


def _message(headers: Headers, body: Body, full: bool) -> None:
    for name, value in headers:
        _detail(f"{name}: {value}", "dim", 1, full)
    if body:
        _detail(describe.body(headers, body), "", 4, full)


def _event(event: Event, full: bool) -> None:
    asked, answer = describe.question(event.source, event.call, event.ask), describe.answer(event)
    is_read = event.source in model.READS
    _step(event.began, event.source, f"{asked} → {answer}" if is_read else asked, "", full)
    if answer and not is_read:
        _detail(f"→ {answer}", "red" if event.error else "", 2, full)
    facts = [
        "" if is_read else f"{event.took / 1000:.1f} ms",
        f"on lane {event.lane}" if event.lane else "",
        f"at {event.site}" if event.site else "",
    ]
    _detail(" ".join(filter(None, facts)), "dim", 2, full)


def show_crash(crash: Failure) -> None:
    for frame in [frame for frame in crash.frames if frame.in_app] or crash.frames[-3:]:
        say((f"  {frame}", "dim"))
    for line in str(crash).splitlines():
        say((f"  {line}", "bold red"))


def show_redaction(flight: Flight) -> None:
    places = defaultdict(list)
    for kind, where in flight.redaction.replaced:
        places[kind].append(where)
    for kind, wheres in places.items():
        say(f"  {kind}: ", (", ".join(wheres), "dim"))


def timeline(flight: Flight, full: bool = False) -> None:
    request, response = flight.request, flight.response
    style = output.status_style(flight.status)
    if request.interface:
        title = (clipped(f"{request.method} {request.path}"), "bold")
        say(title, " → ", (str(flight.status), style), f" in {flight.duration / 1000:.1f} ms")
    else:
        say(("Start-up", "bold"))
    when = f"{describe.moment(flight.time_ns).astimezone():%Y-%m-%d %H:%M:%S %Z}"
    say(("  ".join(filter(None, [flight.id, when, flight.service, flight.release[:12], flight.route])), "dim"))
    say()
    if request.interface:
        _step(
            0,
            "request",
            f"{request.method} {request.path}{'?' * bool(request.query)}{request.query}",
            "",
            full,
        )
        _message(request.headers, request.body, full)
    for event in sorted(filter(describe.is_shown, flight.events), key=lambda event: event.began):
        _event(event, full)
    if request.interface:
        _step(flight.duration, "response", str(flight.status), style, full)
        _message(response.headers, response.body, full)
    if flight.exception:
        say()
        say(("Crash", "bold"))
        show_crash(flight.exception)
    if flight.redaction.replaced:
        say()
        say(("Redacted", "bold"))
        show_redaction(flight)
    for gap in flight.gaps:
        say(("incomplete: ", "yellow"), gap)


def _failure_json(failure: Failure | None) -> Any:
    return failure and {
        "type": failure.type,
        "message": failure.message,
        "frames": list(map(str, failure.frames)),
    }


def _json(flight: Flight) -> dict[str, Any]:
    request, response = flight.request, flight.response
    events = [
        {
            "source": event.source,
            "call": event.call,
            "lane": event.lane,
            "site": event.site and str(event.site),
        }
        | {"at_ms": event.began / 1000, "took_ms": event.took / 1000, "error": _failure_json(event.error)}
        | {"ask": describe.plain(event.ask), "answer": describe.plain(event.answer)}
        for event in flight.events
    ]
    return describe.summary(flight.id, flight.summary) | {
        "request": {
            "query": request.query,
            "headers": request.headers,
            "body": describe.body(request.headers, request.body),
        },
        "events": events,
        "response": {"headers": response.headers, "body": describe.body(response.headers, response.body)},
        "exception": _failure_json(flight.exception),
        "redacted": [{"kind": kind, "where": where} for kind, where in flight.redaction.replaced],
        "gaps": flight.gaps,
    }


@click.command()
@click.argument("name", metavar="FLIGHT", shell_complete=output.flight_ids)
@click.option("--full", is_flag=True, help="Don't shorten long values.")
@output.store_option
@terminal.json_option
def show(name: str, full: bool, store: str | None, as_json: bool) -> None:
    """Show one flight as a timeline.

    \b
      timeless show 8be04d77

    FLIGHT is an id, a unique prefix of one, a request or trace id, or a path.
    """
    place = output.store(store)  # a bucket's copies last only as long as it does
    flight = container.load(place.one(name))
    if as_json:
        terminal.print_json(_json(flight))
    else:
        timeline(flight, full)
