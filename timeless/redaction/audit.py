"""Reads stored flights as a reviewer would: which fields were replaced, which were kept, and what looks personal."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from timeless.flights.model import Flight
from timeless.redaction import forms, names
from timeless.redaction.find import Finder
from timeless.redaction.names import Kind
from timeless.redaction.rules import Rules
from timeless.redaction.table import Table
from timeless.redaction.walk.flight import Walk
from timeless.redaction.words import fold, words

_LOOKS = {
    "looks like a person's name": re.compile(r"\b[A-ZÀ-ÞА-Я][a-zß-ÿа-я']{2,} [A-ZÀ-ÞА-Я][a-zß-ÿа-я']{2,}\b"),
    "looks like an address": re.compile(r"(?i)\b\d{1,5} \w+ (?:street|st|road|rd|avenue|ave|lane|drive|way)\b"),
    "looks like a phone or account number": re.compile(r"(?<![\w.:-])\d(?:[ -]?\d){8,11}(?![\w.:-])"),
    "is free text, which can hide anything": re.compile(r"(?:[^\W\d_]{2,20}[ ,.!?]{1,2}){4}"),
}
_SAMPLE = 60


class Field(NamedTuple):
    where: str
    flights: int
    detail: str  # the kind of what was replaced, a sample of what was kept, or the reason for a flag


class _Values(Walk):
    def __init__(self) -> None:
        super().__init__(Rules())
        self.seen: dict[str, list[tuple[str, Kind | None]]] = defaultdict(list)

    def leaf(self, text: str, name: str, kind: Kind | None) -> str:
        self.seen[f"{self.place} {name[:64]}".strip()].append((text, kind))
        return text

    def key(self, text: str) -> str:
        return text


def _stand_ins(flight: Flight, values: _Values) -> tuple[Table, set[str]]:
    """A stand-in looks like the real thing, so only the flight's own list of places tells them apart."""
    places, finder, table = {where for _, where in flight.redaction.replaced}, Finder(Rules()), Table()
    finder.flight(flight)
    texts = [text for text, finding in finder.found.items() if finding.where in places]
    whole = {where for kind, where in flight.redaction.replaced if kind in (Kind.MARKED.value, Kind.TEXT.value)}
    texts += (text for where in whole for text, _ in values.seen.get(where, ()))
    for text in (*texts, *flight.redaction.masks):
        table.add(text, "\0")
    return table, {word for text in texts for word in words(fold(text))}


def _flag(text: str, kind: Kind | None, where: str) -> str:
    if found := next(forms.scan(text), None):
        return f"holds what looks like a real {found[1].value}"
    if kind in (Kind.NAME, Kind.PERSONAL, Kind.BIRTH, Kind.PASSWORD) and any(map(str.isalpha, text)):
        return f"is named like a {kind.value} field"
    if where.startswith(("error", "exception", "connection")) or names.is_quantity(where):
        return ""
    return next((reason for reason, pattern in _LOOKS.items() if pattern.search(text)), "")


class Audit:
    def __init__(self) -> None:
        self._replaced, self._kept, self._flagged = (
            Counter[tuple[str, str]](),
            Counter[str](),
            Counter[tuple[str, str]](),
        )
        self._samples: dict[str, str] = {}

    def add(self, flight: Flight) -> None:
        values = _Values()
        values.flight(flight)
        table, stand_in_words = _stand_ins(flight, values)
        replaced = {where: kind for kind, where in flight.redaction.replaced}
        flags = {(where, "keeps a word that is also one of the app's own") for where in flight.redaction.kept}
        for where, texts in values.seen.items():
            kept = []
            for text, kind in texts:
                rest = table.spread(text)
                if rest != text or (len(text) > 3 and stand_in_words.issuperset(words(fold(text)) or [""])):
                    replaced.setdefault(where, "copy of a replaced value")
                    kind = None
                else:
                    kept.append(text)
                if not stand_in_words.issuperset(words(fold(rest))) and (reason := _flag(rest, kind, where)):
                    flags.add((where, reason))
            if kept:
                self._kept[where] += 1
                self._samples.setdefault(where, kept[0][:_SAMPLE])
        self._replaced.update(replaced.items())
        self._flagged.update(flags)

    def fields(self) -> dict[str, list[Field]]:
        return {
            "replaced": [Field(where, count, kind) for (where, kind), count in sorted(self._replaced.items())],
            "kept": [Field(where, count, self._samples[where]) for where, count in sorted(self._kept.items())],
            "flagged": [Field(where, count, reason) for (where, reason), count in sorted(self._flagged.items())],
        }
