"""The right answer, as `--expect` states it."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from timeless.cli import terminal
from timeless.errors import UnusableInput
from timeless.flights import describe, model
from timeless.flights.model import Response
from timeless.redaction import encodings

_MAX_LENGTH, _MAX_DEPTH, _MAX_SHOWN = 2**20, 100, 200
UNSTATED: Any = ...
ADVICE = "; if that is right, state it with --expect"


def content(response: Response) -> Any:
    """A body as JSON, or else as text."""
    is_packed = type(response.body) is bytes and model.header(response.headers, "content-encoding")
    unpacked = encodings.inflated(response.body) if is_packed else None  # type: ignore[arg-type]
    text = describe.text(unpacked[0] if unpacked else response.body)
    try:
        return json.loads(text)
    except (RecursionError, ValueError):
        return text


def _shown(value: Any) -> str:
    return terminal.clipped(json.dumps(value, ensure_ascii=False), _MAX_SHOWN)


def misses(wanted: Any, given: Any, where: str) -> Iterator[str]:
    if type(wanted) is type(given) is dict:
        for key, item in wanted.items():
            yield from misses(item, given[key], f"{where}.{key}") if key in given else [f"{where} has no `{key}`"]
    elif type(wanted) is type(given) is list and len(wanted) == len(given):
        for at, (one, other) in enumerate(zip(wanted, given, strict=True)):
            yield from misses(one, other, f"{where}[{at}]")
    elif type(wanted) is type(given) is list:
        yield f"{where} has {len(given)} items, and not {len(wanted)}"
    elif wanted != given or (type(wanted) is bool) != (type(given) is bool):
        yield f"{where} is {_shown(given)}, and not {_shown(wanted)}"


class Expectation(NamedTuple):
    text: str
    status: int | None
    body: Any  # an object states only the keys that it has
    headers: dict[str, str]

    def misses(self, response: Response) -> list[str]:
        found = list(misses(self.status or response.status, response.status, "the status"))
        for name, value in self.headers.items():
            found += misses(value, model.header(response.headers, name.lower()), f"the header {name}")
        return found + ([] if self.body is UNSTATED else list(misses(self.body, content(response), "the body")))


def _depth(value: Any) -> int:
    level, depth = [value], 0
    while level := [item for each in level if type(each) in (dict, list) for item in _items(each)]:
        depth += 1
    return depth


def _items(value: Any) -> Any:
    return value.values() if type(value) is dict else value


def _is_status(value: Any) -> bool:
    return type(value) is int and 100 <= value < 600


def parsed(text: str) -> Expectation:
    """An object with only `status`, `body` and `headers` is those. Anything else is the body."""
    try:
        if len(text) > _MAX_LENGTH or _depth(given := json.loads(text.removeprefix("\ufeff"))) > _MAX_DEPTH:
            raise ValueError(f"it is past the limit of {_MAX_LENGTH:,} characters or {_MAX_DEPTH} levels")
    except (RecursionError, ValueError) as error:
        raise UnusableInput(
            f'--expect takes JSON, such as {{"status": 200, "body": {{"total": 0}}}}: {error}'
        ) from None
    if type(given) is not dict:
        return Expectation(text, None, given, {})
    if not given:
        raise UnusableInput("--expect states nothing: give a status, a body or both")
    status = given.pop("status") if _is_status(given.get("status")) else None
    parts = {"json" if "json" in given else "body", "headers"}
    if "status" in given and (given.keys() & {"body", "json"} or re.fullmatch(r"\d{3}", str(given["status"]))):
        raise UnusableInput("the status in --expect is a number from 100 to 599")
    if not given.keys() <= parts:
        return Expectation(text, status, given, {})
    headers = given.get("headers", {})
    if type(headers) is not dict or not all(type(each) is str for each in headers.values()):
        raise UnusableInput("the headers in --expect are an object of texts")
    return Expectation(text, status, given.get("json", given.get("body", UNSTATED)), headers)
