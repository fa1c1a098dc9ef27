"""The named values in a request or an answer. One walk both lists and replaces them."""

import json
import re
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, urlencode

from timeless.flights import model
from timeless.flights.model import Event, Flight, Request
from timeless.redaction import sql as outlines
from virtualizers.shadow import effects

REQUEST, REPLY, CLAIM = "(request)", "(reply)", "(claim)"
_ID = re.compile(r"(?:^|[_.-])(?i:ids?|pk|uuid|sub|uid)$|[a-z]Ids?$")
_VERIFYING = re.compile("verify|check|decode|unsign|loads|decrypt|signing_key")
_PARAMETER = re.compile(r"\{(\w+)[^}]*\}|\(\?P<(\w+)>.*|<(?:[^<>]*:)?(\w+)>")


class Leaf(NamedTuple):
    owner: str  # a table, or one of the three above
    name: str
    value: Any

    @property
    def is_id(self) -> bool:
        return bool(_ID.search(self.name))


Rewrite = Callable[[Leaf], Any]


def text(value: Any) -> str:
    """One spelling for an id as a number, as text, and as a UUID with dashes or without."""
    shown = value.decode(errors="replace") if type(value) is bytes else str(value)
    return uuid.UUID(shown).hex if re.fullmatch(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", shown) else shown


def is_verifying(event: Event) -> bool:
    return event.source == model.KEY and bool(_VERIFYING.search(event.call))


def walk(value: Any, rewrite: Rewrite, owner: str = "", name: str = "") -> Any:
    if type(value) is dict:
        return {key: walk(item, rewrite, owner, str(key)) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(walk(item, rewrite, owner, name) for item in value)
    if type(value) in (bytes, str) and value[:1] in (b"{", b"[", "{", "["):
        with suppress(ValueError, RecursionError):
            new = walk(old := json.loads(value), rewrite, owner, name)
            written = json.dumps(new, separators=(",", ":"), default=str)
            return value if new == old else written.encode() if type(value) is bytes else written
    return rewrite(Leaf(owner, name, value))


def _form(encoded: str, rewrite: Rewrite) -> str:
    old = parse_qsl(encoded, keep_blank_values=True)
    new = [(name, rewrite(Leaf(REQUEST, name, value))) for name, value in old]
    return encoded if new == old else urlencode(new)


def _sized(headers: Any, body: Any) -> Any:
    size = str(len(body)) if type(body) is bytes else None
    return type(headers)(
        type(each)((each[0], size)) if size and each[0].lower() == "content-length" else each for each in headers
    )


def _path(flight: Flight, rewrite: Rewrite) -> str:
    parts, template = flight.path.split("/"), re.split(r"/(?![^\[(]*[\])])", flight.route)
    for at, part in enumerate(parts):
        named = _PARAMETER.search(template[at]) if len(template) == len(parts) else None
        name = next(filter(None, named.groups())) if named else "id" if effects.shape(part) == "*" else ""
        if name:  # a bare `id` is of what the path names before it
            parts[at] = str(rewrite(Leaf(REQUEST, f"{parts[at - 1]}.id" if name in ("id", "pk") else name, part)))
    return "/".join(parts)


def request(flight: Flight, rewrite: Rewrite) -> Request:
    old = flight.request
    if old.interface == model.JOB:
        return old._replace(server={**old.server, "inputs": walk(old.server["inputs"], rewrite, REQUEST)})
    is_form = "urlencoded" in model.header(old.headers, "content-type") and isinstance(old.body, bytes)
    body = _form(old.body.decode("latin-1"), rewrite).encode("latin-1") if is_form else walk(old.body, rewrite, REQUEST)  # type: ignore[union-attr]
    path = _path(flight, rewrite)
    raw = {"raw_path": quote(path).encode()} if "raw_path" in old.server and path != old.path else {}
    headers = old.headers if body == old.body else _sized(old.headers, body)
    return old._replace(
        path=path, query=_form(old.query, rewrite), body=body, headers=headers, server={**old.server, **raw}
    )


def _rows(event: Event, rewrite: Rewrite) -> Any:
    answer, outline = event.answer, outlines.read(effects.sql_of(event))
    names = [column[0] for column in answer["columns"] or ()]
    first = outline.tables[0].lower() if outline.tables else ""
    places = [(first, name) for name in names]
    for at, made_of in enumerate(outline.results if len(outline.results) == len(names) else ()):
        # A label such as `users_id` stands for its column. Others, such as `count_1`, are of no table.
        if len(made_of) == 1 and re.search(rf"(?i)(?:^|_){re.escape(made_of[0].name)}(?:__?\d+)?$", names[at]):
            places[at] = (made_of[0].tables[0].lower() if len(made_of[0].tables) == 1 else "", made_of[0].name)
    if answer.get("made") == "value":
        return answer
    rows = [[walk(cell, rewrite, *place) for cell, place in zip(row, places, strict=False)] for row in answer["rows"]]
    made = {"last_id": rewrite(Leaf(first, "id", answer["last_id"]))} if answer.get("last_id") else {}
    return answer | {"rows": rows} | made


def answer(event: Event, rewrite: Rewrite) -> Event:
    given = event.answer
    if event.error or (event.source == model.KEY and not is_verifying(event)) or event.source in model.READS:
        return event
    if effects.sql_of(event):
        return event._replace(answer=_rows(event, rewrite))
    if (event.source, event.call) == (model.HTTP, "request"):
        body = walk(given["body"], rewrite, REPLY)
        return (
            event
            if body == given["body"]
            else event._replace(answer=given | {"body": body, "headers": _sized(given["headers"], body)})
        )
    if event.source in (model.KEY, model.CACHE, model.OWN):
        return event._replace(answer=walk(given, rewrite, CLAIM if event.source == model.KEY else REPLY))
    return event


def listed(visit: Callable[[Rewrite], object]) -> list[Leaf]:
    found: list[Leaf] = []

    def note(leaf: Leaf) -> Any:
        found.append(leaf)
        return leaf.value

    visit(note)
    return found


def within(value: Any) -> list[Leaf]:
    return listed(lambda note: walk(value, note))


def given(flight: Flight, events: Any = None) -> list[Leaf]:
    """All that the code was told."""
    told = flight.events if events is None else events
    return listed(lambda note: [request(flight, note), *(answer(each, note) for each in told)])
