"""Compares what the code produced with what was recorded: exactly, but for the flight's masks."""

import functools
import hashlib
import re
from decimal import Decimal
from typing import Any

from timeless.flights import model
from timeless.flights.model import Event, Flight
from timeless.flights.values import Dropped, Instance
from timeless.redaction import encodings
from timeless.redaction.configuration import CONFIGURED
from timeless.redaction.find import Finder
from timeless.redaction.rules import Rules
from timeless.redaction.words import fold

_DELIMITERS = re.compile(r'["&\r\n]')


class Matcher:
    def __init__(self, flight: Flight) -> None:
        self._flight = flight
        self.masked: list[str] = []
        self.notes: list[str] = []
        self._used: list[str] = []

    @functools.cached_property
    def _masks(self) -> re.Pattern[str] | None:
        masks = sorted(filter(None, self._flight.redaction.masks), key=len, reverse=True)
        edged = (rf"(?<![^\W_]){re.escape(mask)}(?![^\W_])" if len(mask) < 8 else re.escape(mask) for mask in masks)
        return re.compile(f"({'|'.join(edged)})", re.I) if masks else None

    @functools.cached_property
    def _given(self) -> Finder:
        finder = Finder(Rules())
        finder.flight(self._flight)
        return finder

    def is_from_flight(self, text: str, whole: bool = False) -> bool:
        """Whether this is one of the flight's own values, which can't hide under a mask or a marker."""
        finder = self._given
        if len(text) >= 8 and text in finder.given_text:
            return whole or re.search(rf"(?<!\w){re.escape(text)}(?!\w)", finder.given_text) is not None
        return len(text) >= 3 and (text in finder.given or (not whole and fold(text) in finder.given_words))

    def _text(self, recorded: str, actual: str) -> bool:
        if self._masks is None:
            return False
        first, *rest = self._masks.split(recorded)
        if not actual.startswith(first):
            return False
        position = len(first)
        for index, (mask, literal) in enumerate(zip(rest[::2], rest[1::2], strict=True), start=1):
            if mask != CONFIGURED:
                end = position + len(mask)
            else:
                end = len(actual) - len(literal) if 2 * index == len(rest) else actual.find(literal, position)
            span = actual[position:end]
            if end < position or end > len(actual) or not actual.startswith(literal, end):
                return False
            if span != mask:
                escapes = _DELIMITERS.search(span) and not _DELIMITERS.search(mask) and (first or literal)
                if escapes or self.is_from_flight(span, mask == CONFIGURED) or span in self._flight.redaction.masks:
                    return False
                self._used.append(mask)
            position = end + len(literal)
        return position == len(actual)

    def _same(self, recorded: Any, actual: Any) -> bool:
        cls = type(recorded)
        if cls is Dropped:
            return type(actual) is bytes and hashlib.sha256(actual).digest() == recorded.digest
        if cls is not type(actual):
            return False
        if cls is dict:
            return recorded.keys() == actual.keys() and all(self._same(recorded[key], actual[key]) for key in recorded)
        if cls in (list, tuple):
            return len(recorded) == len(actual) and all(map(self._same, recorded, actual))
        if cls is Instance:
            # The class may have moved to another module.
            names = {each.type.partition(":")[2] for each in (recorded, actual)}
            return len(names) == 1 and self._same(recorded.state, actual.state)
        if cls in (float, Decimal):
            return str(recorded) == str(actual) or self._text(str(recorded), str(actual))
        if recorded == actual:
            return True
        if cls is bytes:
            return self._text(recorded.decode(errors="surrogateescape"), actual.decode(errors="surrogateescape"))
        return self._masks is not None and self._text(str(recorded), str(actual))

    def same(self, recorded: Any, actual: Any, where: str = "") -> bool:
        """With `where`, the masks that it took to agree are kept for the verdict."""
        self._used = []
        agreed = self._same(recorded, actual)
        if agreed and where:
            self.masked += (f"{mask} in {where}" for mask in self._used if mask != CONFIGURED)
        return agreed

    def _operand(self, recorded: Any, actual: Any) -> bool:
        if recorded != CONFIGURED or actual == CONFIGURED:
            return self._same(recorded, actual)
        text = actual.decode("latin-1") if type(actual) is bytes else actual
        return type(text) is str and not self.is_from_flight(text, whole=True)

    def _key_call(self, event: Event, ask: dict[str, Any], where: str) -> bool:
        recorded, actual = event.ask["secrets"], ask["secrets"]
        orders = [actual, {"a": actual["b"], "b": actual["a"]}] if event.call == "compare_digest" else [actual]
        if not any(all(self._operand(recorded[name], each.get(name)) for name in recorded) for each in orders):
            return False
        return self.same(event.ask | {"secrets": None}, ask | {"secrets": None}, where)

    def _request(self, recorded: dict[str, Any], actual: dict[str, Any], where: str) -> bool:
        headers, notes = recorded["headers"], []
        if CONFIGURED in model.header(headers, "cookie") and not model.header(actual["headers"], "cookie"):
            headers = [header for header in headers if header[0] != "cookie"]
            notes.append("the recorded HTTP client held cookies from earlier requests")
        if not self.same(recorded["origin"], actual["origin"]):
            notes.append(f"a call recorded for {recorded['origin']} went to {actual['origin']}")
        old, new = comparable(recorded["body"], actual["body"], headers)
        ours = recorded | {"origin": "", "headers": sorted(headers), "body": old}
        agreed = self.same(ours, actual | {"origin": "", "headers": sorted(actual["headers"]), "body": new}, where)
        if agreed and where:
            self.notes += notes + ["a credential from configuration was not compared"] * (CONFIGURED in self._used)
        return agreed

    def asks(self, event: Event, source: str, call: str, ask: Any, where: str = "") -> bool:
        """Whether the code asks what this event did."""
        if (event.source, event.call) != (source, call):
            return False
        if type(ask) is dict and type(event.ask) is dict:
            if source == model.KEY:
                return self._key_call(event, ask, where)
            if source == model.HTTP:
                return self._request(event.ask, ask, where)
        return self.same(event.ask, ask, where)


def comparable(recorded: Any, actual: Any, headers: Any) -> tuple[Any, Any]:
    """Two bodies without their compression, which redaction has redone in its own way."""
    if recorded != actual and type(recorded) is type(actual) is bytes:
        if model.header(headers, "content-encoding") or recorded.startswith(b"\x1f\x8b"):
            old, new = encodings.inflated(recorded), encodings.inflated(actual)
            if old and new and old[1:] == new[1:]:
                return old[0], new[0]
    return recorded, actual
