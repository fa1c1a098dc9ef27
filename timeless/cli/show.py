"""`timeless show`."""

from collections import defaultdict
from typing import Any

import click

from timeless.cli import output
from timeless.cli.output import clipped, say
from timeless.errors import UnusableInput
from timeless.flights import container, describe, model
from timeless.flights.model import Body, Event, Failure, Flight, Headers
from timeless.redaction import encodings

_INDENT = " " * 21


def _body(headers: Headers, body: Body) -> str:
    stream = (
        isinstance(body, bytes) and model.header(headers, "content-encoding") and encodings.inflated(body)
    )
    return describe.text(stream[0] if stream else body)


def _message(headers: Headers, body: Body, width: int) -> None:
    for name, value in headers:
        say((clipped(f"{_INDENT}{name}: {value}", width), "dim"))
    if body:
        say(_INDENT, clipped(_body(headers, body), 3 * width))


def _step(microseconds: int, source: str, *parts: output.Part) -> None:
    say((f"{microseconds / 1000:8.1f} ms  ", "dim"), (f"{source:<8}", "cyan"), *parts)


def _event(event: Event, width: int) -> None:
    lane = f"[lane {event.lane}] " if event.lane else ""
    asked = describe.question(event.source, event.call, event.ask)
    answer = clipped(describe.answer(event), width)
    at = (f"  {event.site}" if event.site else "", "dim")
    if event.source in model.READS:
        _step(event.began, event.source, (lane, "magenta"), f"{asked} → {answer}", at)
        return
    _step(event.began, event.source, (lane, "magenta"), clipped(asked, 2 * width), at)
    if answer:
        say(_INDENT, (f"→ {answer}", "red" if event.error else ""), (f"  {event.took / 1000:.1f} ms", "dim"))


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


def _is_shown(event: Event) -> bool:
    return (
        not (event.source == model.HTTP and event.call == "read" and not event.error)
        and event.call != "responded"
    )


def timeline(flight: Flight, width: int = 160) -> None:
    request, response = flight.request, flight.response
    status = (str(flight.status), output.status_style(flight.status))
    say((f"{request.method} {request.path}", "bold"), " → ", status, f" in {flight.duration / 1000:.1f} ms")
    when = f"{describe.moment(flight.time_ns).astimezone():%Y-%m-%d %H:%M:%S %Z}"
    say(
        ("  ".join(filter(None, [flight.id, when, flight.service, flight.release[:12], flight.route])), "dim")
    )
    say()
    _step(0, "request", f"{request.method} {request.path}{'?' * bool(request.query)}{request.query}")
    _message(request.headers, request.body, width)
    for event in sorted(filter(_is_shown, flight.events), key=lambda event: event.began):
        _event(event, width)
    _step(flight.duration, "response", " ", status)
    _message(response.headers, response.body, width)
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
    return output.summary_json(flight.id, flight.summary) | {
        "request": {
            "query": request.query,
            "headers": request.headers,
            "body": _body(request.headers, request.body),
        },
        "events": events,
        "response": {"headers": response.headers, "body": _body(response.headers, response.body)},
        "exception": _failure_json(flight.exception),
        "redacted": [{"kind": kind, "where": where} for kind, where in flight.redaction.replaced],
        "gaps": flight.gaps,
    }


@click.command()
@click.argument("name", metavar="FLIGHT")
@click.option("--full", is_flag=True, help="Don't shorten long values.")
@output.store_option
@output.json_option
def show(name: str, full: bool, store: str | None, as_json: bool) -> None:
    """Show one flight as a timeline.

    FLIGHT is an id, a unique prefix of one, a request or trace id, or a path.
    """
    files = output.store(store).find(name)
    if len(files) != 1:
        raise UnusableInput(
            f"{name} stands for {len(files)} flights: {', '.join(file.stem[:12] for file in files[:10])}"
        )
    flight = container.load(files[0])
    if as_json:
        output.print_json(_json(flight))
    else:
        timeline(flight, 2**30 if full else 160)
