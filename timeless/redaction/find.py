"""The first walk: notes each sensitive value, and what else the flight says."""

import csv
import functools
import operator
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from timeless.flights.model import CLOCK, Event
from timeless.flights.values import Dropped
from timeless.redaction import forms, names, screen
from timeless.redaction.names import Kind
from timeless.redaction.rules import Rules
from timeless.redaction.table import Table
from timeless.redaction.walk.flight import Walk
from timeless.redaction.walk.values import Side, TooMuch, is_text
from timeless.redaction.words import fold, word_set

MAX_FINDINGS = 10_000
_NO_VALUE = frozenset({"", "true", "false", "null", "none", "undefined"})
_ROW_ID = re.compile(r"[\d.-]+|[0-9a-f]{8}(?:-?[0-9a-f]{4}){4}[0-9a-f]{8}", re.I)
# Digits, a long token, or letters and digits in no order. `E11000` and `SAVE20` are none of these, and nor is a path.
_CODE = re.compile(
    r"\d{5,10}|(?!(?:/[a-z_-]+|/\d{1,9})+/?$)(?=.*\d)(?=.*[a-z])[\w./~-]{20,}|[A-Z2-7]{24,}"
    r"|(?=.{0,20}\d[A-Z])(?=.{0,20}[A-Z]\d)[A-Z\d-]{6,}"
)
_MOMENT = re.compile(r"(?:19|20)\d\d-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.+Z-]*)?")
_OF_DATES = (Kind.BIRTH, Kind.PERSONAL, Kind.MARKED)
_NUMBERED = re.compile(r'"([^"]*)": ?\[?"?([\d.-]+)')
_NAMELESS, _UNNAMED = (None, Kind.PLAIN), (None, Kind.PLAIN, Kind.CODE, Kind.COOKIE)
_is_quiet = functools.lru_cache(maxsize=2048)(screen.is_quiet)
_may_be_sensitive = functools.lru_cache(maxsize=4096)(
    lambda key: key[:4].lower() == "name" or names.kind_of(key) not in _NAMELESS
)
_RANK = {kind: rank for rank, kind in enumerate(Kind)}


@dataclass
class Finding:
    text: str
    kind: Kind
    where: str
    sides: Side
    guessed: bool  # from a label in running text, which may as well be the app's own markup
    first: Side = Side.GIVEN  # where it was met first
    given_before: int = 0  # how many texts the app had been given by then


def _confirmed(text: str, kind: Kind | None) -> Kind | None:
    """Some names count only for values that look the part."""
    if kind in names.HARMLESS or text.strip().lower() in _NO_VALUE:
        return None
    # `last_login` and `password_changed` hold a time, whatever their names suggest.
    if kind not in _OF_DATES and _MOMENT.fullmatch(text) and (kind is not Kind.PASSWORD or ":" in text):
        return None
    if kind is Kind.CODE:
        return Kind.SECRET if _CODE.fullmatch(text.strip()) else None
    if kind is Kind.COOKIE:
        if len(text) < 4 or re.fullmatch(r"[\d.:+TZ -]{1,32}|[a-z]{2}[-_][A-Z]{2}", text):
            return None
        return Kind.SECRET if re.search(r"[\w+/-]{12}", text) else Kind.COOKIE
    if kind is Kind.IP and not forms.is_someones_address(text):
        return None
    if kind is Kind.NAME and _ROW_ID.fullmatch(text):
        return None  # `owner: 17`
    return kind


class Finder(Walk):
    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self.found: dict[str, Finding] = {}
        self.blobs: dict[bytes, Side] = {}  # secrets that aren't text
        self.binaries: set[bytes] = set()
        self.identifiers: set[str] = set()
        self.quantities: set[str] = set()
        self.given: list[str] = []
        self.made: list[str] = []
        self.met_uninspectable = False
        self.codes: set[str] = set()  # what stands under the name `code`, whatever it looks like
        self._is_usual = not rules.strict and not rules.patterns
        self._documents: list[str] = []
        self._allowed: set[str] = set()
        self._unnamed: set[str] = set()
        self._scanned: set[tuple[str, Side]] = set()

    def note(self, text: str, kind: Kind | None, name: str = "", guessed: bool = False) -> None:
        kind = _confirmed(text, kind)
        if kind is not None and any(pattern.fullmatch(text) for pattern in self.rules.exceptions):
            return
        if kind is None or (kind is Kind.PROSE and (self.side is not Side.GIVEN or " " not in text)):
            return
        known = self.found.get(text)
        if known is None:
            if len(self.found) >= MAX_FINDINGS:
                raise TooMuch(f"the request passed the limit of {MAX_FINDINGS:,} sensitive values")
            where = f"{self.place} {name[:64]}".strip()
            self.found[text] = Finding(text, kind, where, self.side, guessed, self.side, len(self.given))
        else:
            known.kind = min(known.kind, kind, key=_RANK.__getitem__)
            known.sides |= self.side
            known.guessed &= guessed

    def event(self, event: Event) -> Event:
        if event.source == CLOCK and type(event.answer) is int:
            self._allowed.add(str(event.answer))  # nanoseconds can pass for a card, and the tape keeps them anyway
        return super().event(event)

    def _heard(self, text: str, name: str, kind: Kind | None) -> bool:
        """Notes a value, and says whether it is still to be scanned."""
        (self.given if self.side is Side.GIVEN else self.made).append(text)
        if kind in names.HARMLESS or kind in (Kind.CODE, Kind.COOKIE):
            self._unnamed.add(text)
        if kind in (Kind.CODE, Kind.ALLOWED):
            (self.codes if kind is Kind.CODE else self._allowed).add(text)
        if kind is not None:
            self.note(text, kind, name)
        if kind in (Kind.ALLOWED, Kind.PASSWORD) or (text, self.side) in self._scanned:
            return False
        self._scanned.add((text, self.side))
        return True

    def _is_unknown_text(self, text: str) -> bool:
        is_data = self.side is Side.GIVEN and self.place != "connection" and not self.place.startswith("error")
        return is_data and not _ROW_ID.fullmatch(text) and any(map(str.isalpha, text))

    def _took(self, texts: list[str], joined: str) -> bool:
        if not (self._is_usual and screen.is_flat(joined) and screen.is_quiet(joined)):
            return False
        (self.given if self.side is Side.GIVEN else self.made).extend(texts)
        self._unnamed.update(texts)
        return True

    def passes(self, texts: list[str], name: str = "") -> bool:
        taken = self._took(texts, "\0".join(texts))
        if taken and names.is_quantity(name):
            self.quantities.update(texts)
        return taken

    def document(self, text: str, outline: screen.Outline) -> str | None:
        named = set(filter(_may_be_sensitive, outline.keys))
        pairs = outline.strings_under(named) if named else []
        if self.rules.has_names or pairs is None or any(key[:4].lower() == "name" for key in named):
            return None
        # A value that stands under a harmless name as well is taken for the sensitive one only.
        texts = [*outline.strings.difference(value for _, value in pairs), *outline.numbers]
        if not self._took(texts, "\0".join(texts)):
            return None
        for key, value in pairs:
            self.text(value, key, names.kind_of(key))
        self._documents.append(text)
        return text

    def count_quantities(self) -> None:
        """Those of the documents that were taken whole. Only a flight with something to replace needs them."""
        for text in self._documents:
            self.quantities.update(value for key, value in _NUMBERED.findall(text) if names.is_quantity(key))

    def leaf(self, text: str, name: str, kind: Kind | None) -> str:
        if text.isdigit():
            return self.exact(text, name, kind)
        if kind in names.HARMLESS and len(text) <= 128 and self._is_usual and _is_quiet(text):
            (self.given if self.side is Side.GIVEN else self.made).append(text)
            self._unnamed.add(text)
            if kind is Kind.ALLOWED:
                self._allowed.add(text)
        elif self._heard(text, name, kind):
            if self.rules.strict and kind in _UNNAMED and name != "x-request-id" and self._is_unknown_text(text):
                self.note(text, Kind.TEXT, name)
            self._scan(text, name)
            for label, value in forms.labelled(text):
                self.note(value, self.rules.kind(label), label, guessed=True)
        return text

    def exact(self, text: str, name: str, kind: Kind | None) -> str:
        if kind in names.HARMLESS and names.is_quantity(name):
            self.quantities.add(text)
            kind = Kind.ALLOWED  # a long order id can pass for a card
        elif kind is Kind.SECRET and (len(text) < 3 or name.lower().endswith(("tokens", "id"))) and len(text) < 12:
            kind = None  # `max_tokens: 4096` and `session_id: 7`
        elif kind is Kind.SECRET and "." in text and text.replace(".", "").isdigit():
            kind = None  # what is left of a rate limit's `tokens`
        if self._heard(text, name, kind) and (len(text) >= 6 or self.rules.patterns):
            self._scan(text, name)
        return text

    def _scan(self, text: str, name: str) -> None:
        for value, kind in forms.scan(text):
            if value not in self._allowed:
                self.note(value, kind, name)
        for pattern in self.rules.patterns:
            for match in pattern.finditer(text):
                self.note(match[0], Kind.MARKED, name)

    def key(self, text: str) -> str:
        if self.rules.strict and re.fullmatch(r"[\w.\[\]-]{1,40}", text):
            self._unnamed.add(text)  # in strict mode too, a field's name is structure
            return text
        return self.leaf(text, "", None)

    def binary(self, data: bytes, kind: Kind | None) -> bytes | None:
        if data.isascii() and is_text(data):
            return None
        if len(data) <= 64:
            self.binaries.add(data)
        if (kind in names.SECRETS or kind is Kind.MARKED) and not _is_utf8(data):
            self.blobs[data] = self.blobs.get(data, self.side) | self.side
            return data
        return None

    def structure(self, identifiers: Iterable[str]) -> None:
        self.identifiers.update(identifiers)

    def table(self, text: str) -> None:
        lines = text.removeprefix("\ufeff").splitlines()
        delimiter = max(",;\t", key=text[:2000].count)
        rows = csv.reader(lines, delimiter=delimiter)
        with suppress(csv.Error):  # then it is only text
            labels = next(rows, [])
            of_people = names.describes_a_person(labels)
            kinds = [self.rules.kind(label, (), of_people) for label in labels]
            for row in rows:
                for label, kind, cell in zip(labels, kinds, row, strict=False):
                    self.note(cell, kind, label)

    def _drop(self, data: bytes, reason: str) -> Dropped:
        self.met_uninspectable = True
        return Dropped(reason, len(data), b"")

    def sides_with(self, value: str) -> Side:
        sides = [side for text, side in self._scanned if value in text]
        sides += [Side.GIVEN] * (not sides and value in self.given_text)
        return functools.reduce(operator.or_, sides or [Side.MADE])

    # What the flight says, for the decisions that follow

    @functools.cached_property
    def given_text(self) -> str:
        return "\0".join(self.given)

    @functools.cached_property
    def text_of_all(self) -> str:
        return "\0".join([self.given_text, *self.made])

    @functools.cached_property
    def folded_text(self) -> str:
        return fold(self.text_of_all)

    @functools.cached_property
    def given_words(self) -> set[str]:
        return word_set(fold(self.given_text))

    @functools.cached_property
    def all_words(self) -> set[str]:
        return self.given_words | word_set(fold("\0".join(self.made)))

    @functools.cached_property
    def loose_words(self) -> set[str]:
        """Words that occur outside the values that were found."""
        # A token that is quoted whole doesn't thereby show its words.
        tokens = Table()
        for text, finding in self.found.items():
            if finding.kind is Kind.SECRET and not finding.guessed and len(text) >= 12:
                tokens.add(text, "\0", any_case=False)
        return word_set(fold(tokens.spread("\0".join(self._unnamed - self.found.keys()))))


def _is_utf8(data: bytes) -> bool:
    return is_text(data) and data.decode(errors="replace").encode() == data
