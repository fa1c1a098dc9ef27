"""A flight's events as rows on one time axis, by lane."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from timeless.flights import describe, model
from timeless.flights.model import Body, Event, Flight, Headers

MAX_ROWS = 2000
_MAX_TEXT = 10_000


class Row(NamedTuple):
    event: Event
    question: str
    answer: str
    start: float  # these two in percent of the axis
    width: float


def body(headers: Headers, content: Body) -> str:
    text = describe.body(headers, content)
    with suppress(ValueError, RecursionError):
        return json.dumps(json.loads(text), indent=2, ensure_ascii=False) if len(text) < 100_000 else text
    return text


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}… (`timeless show --full` has the rest)"


def of(flight: Flight) -> dict[str, Any]:
    events = sorted(filter(describe.is_shown, flight.events), key=lambda each: each.began)
    span = max([flight.duration, 1, *(each.began + each.took for each in events)])
    # In a long flight, calls matter more than reads of the clock.
    kept = sorted(sorted(events, key=lambda each: each.source in model.READS)[:MAX_ROWS], key=lambda each: each.began)
    lanes: dict[str, list[Row]] = {}
    for event in kept:
        question, answer = describe.question(event.source, event.call, event.ask), describe.answer(event)
        start, width = min(100 * event.began / span, 99.4), max(100 * event.took / span, 0.6)
        lanes.setdefault(event.lane, []).append(
            Row(event, _cut(question), _cut(answer), round(start, 2), round(width, 2))
        )
    return {"lanes": lanes, "span": span, "left_out": len(events) - len(kept)}
