"""The walk through Python values, and through the JSON, escapes and encodings inside them."""

import abc
import datetime as dt
import enum
import functools
import hashlib
import json
import re
import uuid
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

from timeless.flights.model import Body
from timeless.flights.values import ADDRESSES, SEQUENCES, Dropped, Instance
from timeless.redaction import documents, encodings, escapes, names, screen
from timeless.redaction.names import Kind
from timeless.redaction.rules import Rules

MAX_BINARY = 1024
MAX_JSON_VALUES = 100_000
_MAX_WRAPPING = 8
_NUMBERS = (int, float, Decimal)
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_CONTAINERS = re.compile(
    rb"PK\x03\x04|%PDF|\x89PNG|\xff\xd8\xff|GIF8|\x28\xb5\x2f\xfd|BZh\d1AY|\xfd7zXZ|\xff\xfe.\x00|\xfe\xff\x00"
    rb"|\x80[\x02-\x05][\x95}\]c]|\x1f\x8b\x08|x[\x01\x5e\x9c\xda]",
    re.S,
)
_WIDE = re.compile(rb"(?:[ -~]\x00){6}")  # UTF-16
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_is_flat = functools.lru_cache(maxsize=2048)(screen.is_flat)


class TooMuch(Exception):
    """Redacting this flight would take more time and memory than the app can spare."""


class Side(enum.Flag):
    """Where a value stands, which says whether a replay is given it or must produce it."""

    GIVEN = enum.auto()  # the request, and every answer
    MADE = enum.auto()  # the response, a crash, and questions
    SENT = enum.auto()  # an outbound request, which may carry credentials from configuration
    OPERAND = enum.auto()
    MARKED = enum.auto()
    __hash__ = object.__hash__  # an enum's own is written in Python


class ValueWalk(abc.ABC):
    """A subclass says what becomes of each piece of text, each number and each binary value."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.side = Side.GIVEN
        self.place = ""
        self.dropped: list[str] = []
        self.keep_digests = True
        self._wrapping = 0

    @abc.abstractmethod
    def leaf(self, text: str, name: str, kind: Kind | None) -> str: ...

    def exact(self, text: str, name: str, kind: Kind | None) -> str:
        """For a value that can only be replaced whole: a number, a date, a UUID."""
        return self.leaf(text, name, kind)

    def key(self, text: str) -> str:
        return self.leaf(text, "", None)

    def binary(self, data: bytes, kind: Kind | None) -> bytes | None:
        """A replacement for bytes that aren't text, if they have one as a whole."""
        return None

    def passes(self, texts: list[str], name: str = "") -> bool:
        """Takes many values under a harmless name at once. False has them visited one by one."""
        return False

    def document(self, text: str, outline: screen.Outline) -> str | None:
        """Takes a simple JSON document at once. None has it visited value by value."""
        return None

    def structure(self, identifiers: Iterable[str]) -> None:
        """Hears of the names of columns and headers, which are never replaced."""

    def table(self, text: str) -> None:
        """Hears of a CSV body, whose values are then visited as running text."""

    def value(self, value: Any, name: str = "", kind: Kind | None = None) -> Any:
        cls = type(value)
        if cls is str:
            return self.text(value, name, kind)
        if cls is bytes:
            return self.blob(value, name, kind)
        if cls in SEQUENCES:
            return cls([self.value(item, name, kind) for item in value])
        if cls is dict:
            return self.fields(value, name, kind)
        if cls is Instance:
            state = value.state if value.form == "enum" else self.value(value.state, name or value.type, kind)
            return Instance(value.form, value.type, state)
        if cls is dt.datetime:
            day = self.value(value.date(), name, kind)
            return value.replace(day.year, day.month, day.day) if type(day) is dt.date else day
        if cls in _NUMBERS or cls in (uuid.UUID, dt.date) or cls in ADDRESSES:
            return self._scalar(value, name, kind)
        return value

    def _scalar(self, value: Any, name: str, kind: Kind | None) -> Any:
        cls = type(value)
        if cls is int and value.bit_length() > 4096:
            return value
        old, slash, prefix = str(value).partition("/")
        new = self.exact(old, name, kind)
        if new == old:
            return value
        try:
            return dt.date.fromisoformat(new) if cls is dt.date else cls(new + slash + prefix)
        except (ValueError, ArithmeticError):
            return new

    def field(self, key: Any) -> Any:
        """A field's name, which a cache gives as bytes."""
        return self.key(key) if type(key) is str else self.key(label(key)).encode(errors="surrogateescape")

    def fields(self, fields: dict[Any, Any], parent: str = "", kind: Kind | None = None) -> dict[Any, Any]:
        labels = {key: label(key) for key in fields}
        of_people = "name" in labels.values() and names.describes_a_person(labels.values())
        result = {}
        for key, value in fields.items():
            if name := labels[key]:
                own = names.inherited(kind, self.rules.kind(name, (parent,), of_people))
                result[self.field(key)] = self.value(value, name, own)
            else:
                result[self.value(key)] = self.value(value, parent, kind)
        return result

    def text(self, text: str, name: str = "", kind: Kind | None = None) -> str:
        if not text or self._wrapping > _MAX_WRAPPING:
            return text and self.leaf(text, name, kind)
        if text[0] in "{[":
            if len(text) > MAX_JSON_VALUES and text.count(",") > MAX_JSON_VALUES:
                raise TooMuch(f"the {self.place} passed the limit of {MAX_JSON_VALUES:,} values in one JSON document")
            if kind in (None, Kind.PLAIN) and (outline := screen.outline(text)):
                if (new := self.document(text, outline)) is not None:
                    return new
        elif _is_flat(text) if len(text) <= 128 else screen.is_flat(text):
            return self.leaf(text, name, kind)
        self._wrapping += 1
        try:
            if kind is not Kind.PASSWORD and documents.is_json(text):
                return self._json(text, name, None if kind is Kind.COOKIE else kind)
            return self._escaped(text, name, kind)
        finally:
            self._wrapping -= 1

    def _escaped(self, text: str, name: str, kind: Kind | None) -> str:
        def decoded(plain: str) -> str:
            if plain is not text:
                return self.text(plain, name, kind)
            new = self.leaf(text, name, kind)
            return new if kind is Kind.PASSWORD else encodings.within(new, text, self.text)

        return escapes.through(text, escapes.ANY, decoded)

    def _json(self, text: str, name: str, kind: Kind | None) -> str:
        def edit(span: documents.Span) -> str:
            old = text[span.start : span.end]
            if span.role == documents.NUMBER:
                new = self.exact(old, span.name, span.kind)
                return new if _JSON_NUMBER.fullmatch(new) else json.dumps(new)
            if span.role == documents.KEY:
                return escapes.through(old, escapes.JSON, self.key) if "\\" in old else self.key(old)
            return escapes.rewritten(old, escapes.JSON, lambda plain: self.text(plain, span.name, span.kind))

        spans = documents.json_spans(text, name, kind, self.rules)
        return documents.spliced(text, [(span.start, span.end, edit(span)) for span in spans])

    def blob(self, data: bytes, name: str = "", kind: Kind | None = None) -> Body:
        whole = self.binary(data, kind)
        if whole is not None:
            return whole
        if data.startswith((b"\x1f\x8b", b"x")) and (stream := encodings.inflated(data)) and stream[2]:
            return self._compressed(data, stream, lambda contents: self.blob(contents, name, kind))
        if not is_text(data) and (len(data) > MAX_BINARY or _CONTAINERS.match(data) or _WIDE.search(data)):
            return self._drop(data, "binary data that can't be inspected")
        return self.text(data.decode(errors="surrogateescape"), name, kind).encode(errors="surrogateescape")

    def _drop(self, data: bytes, reason: str) -> Dropped:
        checkable = self.side is not Side.GIVEN and self.keep_digests
        if not checkable:
            self.dropped.append(f"the {self.place} holds {reason}, which was dropped")
        return Dropped(f"{reason} in the {self.place}", len(data), hashlib.sha256(data).digest() * checkable)

    def _compressed(self, data: bytes, stream: tuple[bytes, int, bool], inspect: Callable[[bytes], Body]) -> Body:
        contents, bits, whole = stream
        if encodings.inflated(contents) and contents.startswith((b"\x1f\x8b", b"x\x9c")):
            return self._drop(data, "data that is compressed twice")
        new = inspect(contents)
        if isinstance(new, Dropped):
            return Dropped(new.reason, len(data), new.digest and hashlib.sha256(data).digest())
        return data if new == contents else encodings.deflated(new, bits, whole)


def label(key: Any) -> str:
    return key if type(key) is str else key.decode(errors="surrogateescape") if type(key) is bytes else ""


def is_text(data: bytes) -> bool:
    """Whether words can be read in these bytes. Latin-1 passes; compressed data and UTF-16 don't."""
    return not _NOT_TEXT.search(data) and not data.startswith(b"%PDF")
