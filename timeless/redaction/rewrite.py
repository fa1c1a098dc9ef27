"""The second walk: puts the stand-ins in."""

import re
from typing import Any

from timeless.flights.model import Event
from timeless.redaction import names, screen
from timeless.redaction.configuration import CONFIGURED
from timeless.redaction.ledger import Ledger
from timeless.redaction.names import Kind
from timeless.redaction.rules import Rules
from timeless.redaction.table import Table
from timeless.redaction.walk.flight import Walk
from timeless.redaction.walk.values import Side
from timeless.redaction.words import words

_FIELD = re.compile(r"[A-Za-z_.\[\]-]*+\d{0,3}[A-Za-z_.\[\]-]*+")


class Substitution(Walk):
    """Applies a table of replacements, and nothing else."""

    def __init__(self, table: Table, rules: Rules | None = None) -> None:
        super().__init__(rules or Rules())
        self._table = table
        self._spread: dict[str, str] = {}

    def leaf(self, text: str, name: str, kind: Kind | None) -> str:
        if text not in self._spread:
            self._spread[text] = self._table.spread(text)
        return self._spread[text]

    def exact(self, text: str, name: str, kind: Kind | None) -> str:
        return self._table.get(text) or text

    def passes(self, texts: list[str], name: str = "") -> bool:
        joined = "\0".join(texts)
        return not self._table.may_match(joined) and screen.is_flat(joined)

    def document(self, text: str, outline: screen.Outline) -> str | None:
        strings = outline.strings - outline.keys
        if not self.passes([*outline.keys, *outline.numbers]) or not screen.is_flat(joined := "\0".join(strings)):
            return None
        if not self._table.may_match(joined):
            return text
        new = {old: self.leaf(old, "", None) for old in strings}
        if any(len(stand_in) != len(old) for old, stand_in in new.items()):
            return None  # that may need escapes
        parts = list(outline.parts)
        parts[1::2] = [new.get(old, old) for old in parts[1::2]]
        return '"'.join(parts)

    def key(self, text: str) -> str:
        """A field's name is structure, unless it is itself a value, as in a map of emails."""
        new = self.leaf(text, "", None)
        if new != text and _FIELD.fullmatch(text) and not set(words(text)).isdisjoint(words(new)):
            return text
        return new


class Rewriter(Substitution):
    def __init__(self, ledger: Ledger, rules: Rules, settings: set[str]) -> None:
        super().__init__(ledger.table, rules)
        self._ledger, self._settings = ledger, settings

    def passes(self, texts: list[str], name: str = "") -> bool:
        return self._ledger.placed.keys().isdisjoint(texts) and super().passes(texts)

    def document(self, text: str, outline: screen.Outline) -> str | None:
        return super().document(text, outline) if self._ledger.placed.keys().isdisjoint(outline.parts) else None

    def _placed(self, text: str, kind: Kind | None) -> str | None:
        finding = self._ledger.finder.found.get(text)
        if finding is None or (kind in names.HARMLESS and finding.kind is not Kind.TEXT):
            return None
        # The user `admin` with the password `admin` keeps the name and loses the password.
        if (finding.kind in names.SECRETS) != (kind in names.SECRETS) and kind is not Kind.COOKIE:
            return None
        return self._ledger.placed.get(text)

    def leaf(self, text: str, name: str, kind: Kind | None) -> str:
        return self._placed(text, kind) or super().leaf(text, name, kind)

    def exact(self, text: str, name: str, kind: Kind | None) -> str:
        if kind in names.HARMLESS and len(text) < 6 and names.is_quantity(name):
            return text
        return self._placed(text, kind) or super().exact(text, name, kind)

    def binary(self, data: bytes, kind: Kind | None) -> bytes | None:
        blobs = self._ledger.blobs
        if data in blobs:
            return blobs[data]
        if data in self._ledger.finder.blobs:
            return CONFIGURED.encode()
        inside = [real for real in blobs if len(real) >= 8 and real in data] if len(blobs) <= 256 else []
        for real in inside:
            data = data.replace(real, blobs[real])
        return self.blob(data) if inside else None  # type: ignore[return-value]

    def operands(self, event: Event) -> dict[str, Any]:
        result, real = super().operands(event), event.ask["secrets"]
        texts = {name: value.decode("latin-1") if type(value) is bytes else value for name, value in real.items()}
        if texts.get("key") in self._settings:
            result["key"] = CONFIGURED
        if event.call == "compare_digest" and real["a"] == real["b"] and not event.ask.get("same"):
            # Two equal operands, and the flight has the value only once: the other was configured.
            text, ledger = texts["b"], self._ledger
            is_derived = text in ledger.derived or real["b"] in ledger.blobs
            if text in self._settings or not (is_derived or ledger.finder.given_text.count(text) > 1):
                result["b"] = CONFIGURED
        return {name: CONFIGURED if value == CONFIGURED.encode() else value for name, value in result.items()}

    def _drop(self, data: bytes, reason: str) -> Any:
        # The digest of a QR code would give away the short code that it shows.
        short = (len(real) < 10 and real in self._ledger.derived for real, _ in self._ledger.wholes)
        self.keep_digests = self.side is not Side.GIVEN and not any(short)
        return super()._drop(data, reason)
