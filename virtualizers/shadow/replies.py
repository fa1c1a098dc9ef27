"""Answers borrowed from other flights, for calls that this one didn't record."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl

from timeless.flights import model
from timeless.flights.model import Event, Flight
from timeless.replay.matching import Matcher
from virtualizers.shadow import effects, leaves
from virtualizers.shadow.leaves import Leaf
from virtualizers.shadow.others import Others

_MISSES: tuple[Any, ...] = (None, [], {}, 0)


def whole(event: Event) -> Event:
    """A reply's body in one piece: the events that timed its parts are used up, or another flight's."""
    return (
        event._replace(answer=event.answer | {"stream": None})
        if event.source == model.HTTP and not event.error
        else event
    )


def kind(event: Event) -> tuple[Any, ...]:
    """Calls of one kind differ only in the values that they carry."""
    match event.source, event.ask:
        case model.HTTP, {"method": method, "path": path, "query": query}:
            return method, effects.shape(path), *sorted({name for name, _ in parse_qsl(query)})
        case model.CACHE, {"arguments": [str(key), *_]}:
            return event.call, effects.shape(key)
        case model.DATABASE, {"sql": sql}:
            return event.call, re.sub(r"\s+", " ", sql)
    return event[:2]


def _echoed(asked: Event, lent: Event) -> Event:
    """A service tends to repeat what it was sent."""
    old, new = ({each.name: each.value for each in leaves.within(event.ask["body"])} for event in (lent, asked))

    def echo(leaf: Leaf) -> Any:
        return new.get(leaf.name, leaf.value) if leaf.name in old and old[leaf.name] == leaf.value else leaf.value

    return leaves.answer(lent, echo)


def _usable(flights: Iterable[Flight]) -> Iterable[tuple[Flight, Event]]:
    return ((flight, each) for flight in flights for each in flight.events if not each.error)


def same(asked: Event, others: Others) -> tuple[Event, str] | None:
    """From the nearest flight that asked just this."""
    for flight, event in _usable(others.touching(effects.tables(asked) or {asked.source})):
        if event[:2] == asked[:2] and Matcher(flight).asks(event, *asked[:2], asked.ask):
            return whole(event), flight.id
    return None


def alike(asked: Event, others: Others) -> tuple[Event, str] | None:
    """From a healthy flight of the route. A value that was stored under another key is never lent."""
    for flight, event in _usable(others.healthy()):
        if kind(event) == kind(asked) and effects.has_worked(event):
            if asked.source == model.HTTP:
                return whole(_echoed(asked, event)), flight.id
            is_write = asked.source == model.MAIL or (
                effects.write(asked) and not (effects.sql_of(event) and event.answer["rows"])
            )
            if is_write or (asked.source == model.CACHE and event.answer in _MISSES):
                return event, flight.id
    return None
