"""What the built-in sources put into a flight, so that a replay never trips over anything else.

A shape is a type, a tuple of alternatives, a list of one shape for every item, a `Row` of one for each, or a
dict of keys that must be there. A source or a call that isn't listed may hold anything.
"""

import uuid
from types import NoneType
from typing import Any

from timeless.flights import model
from timeless.flights.model import Event, Flight
from timeless.flights.values import Dropped


class Row:
    """An array that starts with these."""

    def __init__(self, *shapes: Any) -> None:
        self.shapes = shapes


_BODY = (bytes, Dropped)
_HEADERS = [Row(str, str)]
_STATEMENT = (
    {"sql": str, "parameters": Any},
    {"columns": (NoneType, [Row(str, Any)]), "rows": [Any], "all": bool, "count": (int, NoneType)},
)
# The question and the answer, by source and call, or else by source.
_EVENTS: dict[tuple[str, ...], tuple[Any, Any]] = {
    (model.DATABASE, "execute"): _STATEMENT,
    (model.DATABASE, "executemany"): _STATEMENT,
    (model.HTTP, "request"): (
        dict.fromkeys(("method", "origin", "path", "query"), str) | {"headers": _HEADERS, "body": (*_BODY, NoneType)},
        {"status": int, "headers": _HEADERS, "body": _BODY, "stream": (int, NoneType)},
    ),
    (model.HTTP, "read"): (int, (int, NoneType)),
    (model.CACHE,): (({"arguments": list}, NoneType), Any),
    (model.KEY,): (({"secrets": dict}, NoneType), Any),
    (model.CLOCK, "time"): (Any, int),
    (model.CLOCK,): (Any, (int, float)),
    (model.RANDOM,): (Row(Any, Any), Any),
    (model.UUID,): (Any, uuid.UUID),
    (model.SERVER,): (int, Any),
}


def _fits(value: Any, shape: Any) -> bool:
    match shape:
        case tuple():
            return any(_fits(value, each) for each in shape)
        case list():
            return type(value) is list and all(_fits(item, shape[0]) for item in value)
        case dict():
            return type(value) is dict and all(key in value and _fits(value[key], shape[key]) for key in shape)
        case Row(shapes=shapes):
            return type(value) is list and len(value) >= len(shapes) and all(map(_fits, value, shapes))
    return shape is Any or is_a(value, shape)


def is_a(value: Any, cls: type) -> bool:
    """Our own numbers are times, sizes and counts, which 64 bits hold."""
    return type(value) is cls and not (isinstance(value, int) and value.bit_length() > 64)


def _is_sound(event: Event, has_gaps: bool) -> bool:
    ask, answer = _EVENTS.get((event.source, event.call)) or _EVENTS.get((event.source,)) or (Any, Any)
    lost = (NoneType, Dropped) if has_gaps else ()
    return _fits(event.ask, (ask, lost)) and (event.error is not None or _fits(event.answer, (answer, lost)))


def check(flight: Flight) -> None:
    for number, event in enumerate(flight.events, start=1):
        if not _is_sound(event, bool(flight.gaps)):
            raise ValueError(f"its event {number} has the wrong shape")
    job = {"module": str, "function": str, "inputs": dict}
    if flight.request.interface == model.JOB and not _fits(dict(flight.request.server), job):
        raise ValueError("it doesn't say which job it is of")
    if flight.request.interface not in ("asgi", "wsgi", model.JOB, ""):
        raise ValueError("its request came through an unknown interface")
