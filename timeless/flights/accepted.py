"""A response that a person has accepted in place of a flight's own. It is a JSON file beside it, open to review."""

import base64
import json
from pathlib import Path

from timeless.errors import UnusableInput
from timeless.flights.model import Failure, Flight, Response
from timeless.redaction.configuration import CONFIGURED

SUFFIX = ".accepted.json"
_VERSION = 1


def beside(flight: Path) -> Path:
    return flight.with_suffix(SUFFIX)


def encoded(replayed: Flight) -> bytes:
    status, headers, body, _ = replayed.response
    assert isinstance(body, bytes)
    try:
        content: dict[str, object] = {"body": body.decode().splitlines(keepends=True)}
    except UnicodeDecodeError:
        content = {"base64": base64.b64encode(body).decode()}
    crash = replayed.exception
    document = {"version": _VERSION, "status": status, "headers": [": ".join(pair) for pair in headers], **content}
    document["exception"] = crash and {"type": crash.type, "message": crash.message}
    return json.dumps(document, indent=2).encode() + b"\n"


def applied(flight: Flight, file: Path) -> Flight:
    """The flight, with the response in this file if there is one."""
    if not file.exists():
        return flight
    try:
        given = json.loads(file.read_bytes())
        if given["version"] != _VERSION:
            raise ValueError(f"it has the version {given['version']}, and this Timeless reads {_VERSION}")
        body = base64.b64decode(given["base64"]) if "base64" in given else "".join(given["body"]).encode()
        headers = tuple((name, value) for name, _, value in (line.partition(": ") for line in given["headers"]))
        response = Response(int(given["status"]), headers, body, flight.response.whole or not given["exception"])
        crash = given["exception"] and Failure("", str(given["exception"]["type"]), str(given["exception"]["message"]))
    except (AttributeError, LookupError, OSError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise UnusableInput(f"{file} can't be read: {'it lacks ' * isinstance(error, KeyError)}{error}") from None
    redaction = flight.redaction._replace(masks=(*flight.redaction.masks, CONFIGURED))
    return flight._replace(response=response, exception=crash or None, redaction=redaction)
