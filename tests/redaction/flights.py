"""Flights made by hand, for the tests that need no app."""

from timeless.flights import model
from timeless.flights.model import Event, Flight, Process, Redaction, Request, Response
from timeless.redaction.redactor import Redactor

REDACTOR = Redactor()


def query(sql, parameters, rows, columns):
    answer = {"columns": [[name] for name in columns], "rows": rows}
    return Event(model.DATABASE, "execute", "", {"sql": sql, "parameters": parameters}, answer, None, None, 0, 0)


def flight(body=b"", media="application/json", response=b"", headers=(), events=()):
    request = Request("asgi", "POST", "/", "", (("content-type", media), *headers), body, (), True, {})
    return Flight(
        id="",
        time_ns=1_800_000_000 * 10**9,
        monotonic=0.0,
        duration=0,
        service="",
        release="",
        route="/",
        request=request,
        response=Response(200, (("content-type", "text/html"), *headers), response, True),
        exception=None,
        events=tuple(events),
        gaps=(),
        unfinished=(),
        facts={},
        redaction=Redaction(),
        process=Process(),
    )


def redacted(flight):
    return REDACTOR.redact(flight, {})


def texts_of(value):
    """All that a flight says, as one text."""
    if isinstance(value, dict):
        return texts_of(list(value.items()))
    if isinstance(value, list | tuple):
        return "\0".join(map(texts_of, value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
