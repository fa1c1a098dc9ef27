"""A response that a person has accepted in place of a flight's own. It is a JSON file beside it, open to review."""

import base64
import json
from pathlib import Path
from typing import Any, TypeVar

from timeless.errors import UnusableInput
from timeless.flights import model
from timeless.flights.model import Body, Failure, Flight, Response
from timeless.flights.values import Dropped
from timeless.redaction import encodings
from timeless.redaction.configuration import CONFIGURED

SUFFIX = ".accepted.json"
_VERSION = 1
_COMPRESSIONS = {"gzip": 31, "zlib": 15, "deflate": -15}  # zlib's `wbits`
_KINDS = {int: "a whole number", str: "text", bool: "true or false", list: "a list", dict: "an object"}
T = TypeVar("T")


def beside(flight: Path) -> Path:
    return flight.with_suffix(SUFFIX)


def _content(response: Response) -> dict[str, object]:
    body, content = response.body, dict[str, object]()
    if isinstance(body, Dropped):
        return {"sha256": body.digest.hex(), "size": body.size}
    if model.header(response.headers, "content-encoding") and (stream := encodings.inflated(body)) and stream[2]:
        body, content["compression"] = (
            stream[0],
            next(name for name, bits in _COMPRESSIONS.items() if bits == stream[1]),
        )
    try:
        return content | {"body": body.decode().splitlines(keepends=True)}
    except UnicodeDecodeError:
        return content | {"base64": base64.b64encode(body).decode()}


def encoded(replayed: Flight) -> bytes:
    response, crash, content = replayed.response, replayed.exception, _content(replayed.response)
    # Another build of zlib gives another length.
    varying = {"content-length": CONFIGURED} if "compression" in content else {}
    headers = [f"{name}: {varying.get(name.lower(), value)}" for name, value in response.headers]
    document = {"version": _VERSION, "status": response.status, "headers": headers, **content}
    document |= {"finished": response.whole, "exception": crash and {"type": crash.type, "message": crash.message}}
    return json.dumps(document, indent=2).encode() + b"\n"


def _field(given: dict[str, Any], name: str, kind: type[T]) -> T:
    if name not in given:
        raise ValueError(f"it lacks `{name}`")
    if type(value := given[name]) is not kind:
        raise ValueError(f"`{name}` is not {_KINDS[kind]}")
    return value


def _lines(given: dict[str, Any], name: str) -> list[str]:
    if not all(type(line) is str for line in _field(given, name, list)):
        raise ValueError(f"`{name}` is not a list of texts")
    return list(given[name])


def _body(given: dict[str, Any]) -> Body:
    if "sha256" in given:
        return Dropped("the accepted body", _field(given, "size", int), bytes.fromhex(_field(given, "sha256", str)))
    if "base64" in given:
        body = base64.b64decode(_field(given, "base64", str), validate=True)
    else:
        body = "".join(_lines(given, "body")).encode()
    if "compression" not in given:
        return body
    if (name := _field(given, "compression", str)) not in _COMPRESSIONS:
        raise ValueError(f"`compression` is none of {', '.join(_COMPRESSIONS)}")
    return encodings.deflated(body, _COMPRESSIONS[name], True)


def _crash(given: dict[str, Any], recorded: Failure | None) -> Failure | None:
    if given.get("exception") is None:
        return None
    name, message = (_field(_field(given, "exception", dict), part, str) for part in ("type", "message"))
    return Failure(recorded.module if recorded and recorded.type == name else "", name, message)


def _read(flight: Flight, given: Any) -> Flight:
    if type(given) is not dict:
        raise ValueError("it is not a JSON object")
    if (version := _field(given, "version", int)) != _VERSION:
        raise ValueError(f"it has the version {version}, and this Timeless reads {_VERSION}")
    headers = tuple((name, value) for name, _, value in (line.partition(": ") for line in _lines(given, "headers")))
    # A replay compares what is inside a compressed body only if the flight says that it was rewritten.
    replaced = flight.redaction.replaced + (("compression", "accepted body"),) * ("compression" in given)
    return flight._replace(
        response=Response(_field(given, "status", int), headers, _body(given), _field(given, "finished", bool)),
        exception=_crash(given, flight.exception),
        redaction=flight.redaction._replace(replaced=replaced, masks=(*flight.redaction.masks, CONFIGURED)),
    )


def applied(flight: Flight, file: Path) -> Flight:
    """The flight, with the response in this file if there is one."""
    if not file.exists():
        return flight
    try:
        return _read(flight, json.loads(file.read_bytes()))  # given bytes, json passes over a byte order mark
    except (OSError, RecursionError, ValueError) as error:
        raise UnusableInput(f"{file} can't be read: {getattr(error, 'strerror', None) or error}") from None
