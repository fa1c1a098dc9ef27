"""The model as maps and arrays, and back again with every field's type checked."""

import functools
import types
import typing
from collections.abc import Mapping
from typing import Any

from timeless.flights import model, shapes
from timeless.flights.codec import prepared
from timeless.flights.model import Event, Failure, Flight, Site, Summary

_OURS = {model.DATABASE, model.HTTP, model.CLOCK, model.UUID}  # whose maps have text keys, as good as always
_POSITIONAL = (Event, Site)  # these are many, so their field names aren't repeated


def _is_record(cls: Any) -> bool:
    return isinstance(cls, type) and hasattr(cls, "_fields")


def _failure(failure: Failure) -> dict[str, Any]:
    return failure._asdict() | {
        "args": prepared(list(failure.args)),
        "state": prepared(failure.state),
        "cause": failure.cause and _failure(failure.cause),
        "frames": list(map(list, failure.frames)),
    }


def _event(event: Event) -> list[Any]:
    source, call, lane, ask, answer, error, site, began, took = event
    if source not in _OURS:
        ask, answer = prepared(ask), prepared(answer)
    return [source, call, lane, ask, answer, error and _failure(error), site and list(site), began, took]


def to_document(flight: Flight) -> dict[str, Any]:
    """Flattens the model's own records and tuples. The app's values inside them stay as they are."""
    request, response, redaction = flight.request._asdict(), flight.response._asdict(), flight.redaction._asdict()
    request["headers"], response["headers"] = list(map(list, request["headers"])), list(map(list, response["headers"]))
    request["chunks"], redaction["replaced"] = list(request["chunks"]), list(map(list, redaction["replaced"]))
    for name in ("masks", "erasure_tags", "kept"):
        redaction[name] = list(redaction[name])
    document: dict[str, Any] = {"summary": flight.summary._asdict()} | flight._asdict()
    del document["id"]
    return document | {
        "request": request,
        "response": response,
        "exception": flight.exception and _failure(flight.exception),
        "events": list(map(_event, flight.events)),
        "gaps": list(flight.gaps),
        "unfinished": list(flight.unfinished),
        "redaction": redaction,
        "process": flight.process._asdict(),
    }


@functools.cache
def _fields(cls: type) -> dict[str, Any]:
    return typing.get_type_hints(cls) | ({"cause": Failure | None} if cls is Failure else {})


def _typed(value: Any, expected: Any, name: str) -> Any:
    if expected is Any or shapes.is_a(value, expected):
        return value
    origin, arguments = typing.get_origin(expected), typing.get_args(expected)
    if origin in (types.UnionType, typing.Union):
        return value if type(value) in arguments else _typed(value, arguments[0], name)
    if origin is tuple and type(value) is list:
        kinds = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        if len(kinds) == len(value):
            return tuple(_typed(item, kind, name) for item, kind in zip(value, kinds, strict=True))
    if origin is Mapping and type(value) is dict:
        pairs = {_typed(key, str, name): _typed(item, arguments[1], name) for key, item in value.items()}
        return types.MappingProxyType(pairs)
    if _is_record(expected) and type(value) is (list if expected in _POSITIONAL else dict):
        fields = _fields(expected)
        given: Any = dict(zip(fields, value, strict=False)) if type(value) is list else value
        for key in fields:
            if key not in given and key not in expected._field_defaults:
                raise ValueError(f"its field {name} lacks {key}")
        # Fields that this version doesn't know are passed over, so that a later one can add some.
        return expected(**{key: _typed(given[key], fields[key], key) for key in fields if key in given})
    raise ValueError(f"its field {name} has the wrong type")


def to_summary(document: Any) -> Summary:
    if type(document) is dict and {name: type(value) for name, value in document.items()} == _fields(Summary):
        if max(abs(document[name]) for name in ("time_ns", "duration", "status")) < 2**64:
            return Summary(**document)  # the short way, for a listing of many
    summary: Summary = _typed(document, Summary, "summary")
    return summary


def to_flight(document: Any, flight_id: str) -> Flight:
    flight: Flight = _typed(document | {"id": flight_id}, Flight, "flight")
    shapes.check(flight)
    return flight
