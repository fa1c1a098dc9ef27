"""Locates the values in JSON, forms and multipart bodies, so that nothing around them is touched."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from email.message import Message
from typing import NamedTuple, TypeVar

from timeless.redaction import names
from timeless.redaction.names import Kind
from timeless.redaction.rules import Rules

Text = TypeVar("Text", str, bytes)
STRING, NUMBER, KEY = "string", "number", "key"
_TOKEN = re.compile(r'"((?:[^"\\]++|\\.)*+)"(\s*:)?|(-?\d[\d.eE+-]*)|([{\[])|[}\]]', re.S)


class Span(NamedTuple):
    start: int
    end: int
    role: str
    name: str
    kind: Kind | None


class _Level:
    """An object or an array that is still open."""

    def __init__(self, name: str, kind: Kind | None, is_object: bool) -> None:
        self.name, self.kind, self.is_object = name, kind, is_object
        self.keys: list[str] = []
        self.bare_names: list[int] = []


def is_json(text: str) -> bool:
    stripped = text.lstrip("\ufeff \t\r\n")
    if stripped[:1] not in ("{", "["):
        return False
    try:
        json.loads(stripped, parse_int=len, parse_float=len)
    except (ValueError, RecursionError):
        return False
    return True


def json_spans(text: str, name: str, kind: Kind | None, rules: Rules) -> list[Span]:
    """Every key, string and number of a valid document, each with the kind that its name gives it."""
    spans: list[Span] = []
    levels: list[_Level] = []
    for match in _TOKEN.finditer(text):
        if match[2]:
            level = levels[-1]
            name = json.loads(f'"{match[1]}"') if "\\" in match[1] else match[1]
            kind = names.inherited(level.kind, rules.kind(name, (level.name,)))
            level.keys.append(name)
            spans.append(Span(*match.span(1), KEY, "", None))
        elif match[4]:
            levels.append(_Level(name, kind, match[4] == "{"))
        elif match.lastindex:
            if kind is None and name.lower() == "name":
                levels[-1].bare_names.append(len(spans))
            spans.append(Span(*match.span(match.lastindex), NUMBER if match[3] else STRING, name, kind))
        else:
            closed = levels.pop()
            name, kind = closed.name, closed.kind
            if closed.bare_names and names.describes_a_person(closed.keys):
                for index in closed.bare_names:
                    spans[index] = spans[index]._replace(kind=Kind.NAME)
    return spans


def spliced(text: Text, edits: Iterable[tuple[int, int, Text]]) -> Text:
    """Applies edits that are in order and don't overlap."""
    parts: list[Text] = []
    position = 0
    for start, end, new in edits:
        parts += (text[position:start], new)
        position = end
    parts.append(text[position:])
    return text[:0].join(parts)


def pairs(text: str, separator: str, rewrite: Callable[[str, str], tuple[str, str]]) -> str:
    """Rewrites each `name=value` of a query, a form or a cookie header."""
    parts = []
    for part in text.split(separator):
        name, equals, value = part.partition("=")
        name, value = rewrite(name, value)
        parts.append(name + equals + value)
    return separator.join(parts)


def media_type(header: str) -> Message:
    message = Message()
    message["content-type"] = header
    return message


class Part(NamedTuple):
    head: tuple[int, int]
    content: tuple[int, int]
    name: str
    media: str
    is_file: bool


def multipart(body: bytes, boundary: str) -> Iterator[Part]:
    """The parts of a multipart body. What stands before or after them is given as a part with no head."""
    delimiter = re.compile(rb"(?:\A|\r?\n)--%b(?:--)?[ \t]*(?:\r?\n)?" % re.escape(boundary.encode(errors="replace")))
    edges = [0, *(edge for match in delimiter.finditer(body) for edge in match.span()), len(body)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        blank = re.compile(rb"\r?\n\r?\n").search(body, start, end)
        head_end, content_start = blank.span() if blank else (start, start)
        head = body[start:head_end].decode("latin-1")
        name = re.search(r'[; ]name="?([^";\r\n]*)', head, re.I)
        media = re.search(r"content-type: *([^\r\n]*)", head, re.I)
        is_file = "filename" in head.lower()
        yield Part(
            (start, head_end),
            (content_start, end),
            name[1] if name else "",
            media[1] if media else "",
            is_file,
        )
