"""What the virtualizers of HTTP clients have in common."""

from typing import Any, NoReturn

from timeless.flights.model import HTTP, Event, Failure
from timeless.replay.playback import Playback
from timeless.tape import Lane

_INERT = {"status": 200, "headers": [["content-type", "application/json"]], "body": b"{}", "stream": None}


def answer(event: Event | None) -> dict[str, Any]:
    found: dict[str, Any] = event.answer if event else _INERT
    return found


def was_sent(playback: Playback, lane: Lane) -> bool:
    """A streamed body isn't read when the connection fails."""
    event = playback.peek(lane)
    return not (event and event.source == HTTP and type(event.ask) is dict and event.ask["body"] is None)


def pieces(body: bytes, sizes: list[int]) -> list[bytes]:
    """Redaction can change a body's length, so the last piece takes what is left."""
    parts, position = [], 0
    for size in [size for size in sizes if size][:-1]:
        parts.append(body[position : (position := position + size)])
    return [part for part in (*parts, body[position:]) if part]


def past_the_end(playback: Playback, reply: dict[str, Any]) -> NoReturn:
    """For a read past what production read of a reply."""
    if "error" in reply:
        raise playback.rebuild(Failure(*reply["error"]))
    playback.diverge("the code reads more of a reply's body than it did when recorded")
