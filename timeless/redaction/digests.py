"""Digests that the app computed: each takes its stand-in from the redacted input, so a replay makes the same."""

import hashlib
from collections.abc import Iterable, Mapping

from timeless.flights.model import Event
from timeless.redaction.configuration import CONFIGURED
from timeless.redaction.find import Finder
from timeless.redaction.ledger import Ledger
from timeless.redaction.names import Kind

KEYED_BY = "digest keys"  # the fact that names the secret settings which went into a digest


def without_keys(data: bytes, keys: Iterable[str]) -> bytes:
    """`sha1(email + SECRET_KEY)` must give one result under every key, in redaction and in a replay."""
    for key in sorted(keys, key=len, reverse=True):
        data = data.replace(key.encode(errors="replace"), CONFIGURED.encode())
    return data


def _digest(algorithm: str, data: bytes) -> bytes:
    return hashlib.new(algorithm, data, usedforsecurity=False).digest()


class Digests:
    def __init__(self, events: Iterable[Event], secrets: Mapping[str, str], finder: Finder) -> None:
        self.keys: dict[str, str] = {}
        self._waiting: list[tuple[str, bytes, str]] = []
        for event in events:
            used = {name: key for name, key in secrets.items() if key.encode(errors="replace") in event.answer}
            self.keys |= used
            text = without_keys(event.answer, used.values()).decode(errors="surrogateescape")
            self._waiting.append((event.call, _digest(event.call, event.answer), text))
            finder.made.append(text)  # so that the pieces and joins of values in it get stand-ins

    @property
    def starts(self) -> set[str]:
        return {digest[:4].hex() for _, digest, _ in self._waiting}

    def add(self, ledger: Ledger) -> None:
        while self._waiting:
            algorithm, real, text = self._waiting.pop(0)
            data = text.encode(errors="surrogateescape")
            redacted = ledger.blobs.get(data) or ledger.table.spread(text).encode(errors="surrogateescape")
            new = _digest(algorithm, redacted)
            if new != real:
                ledger.note(Kind.SECRET, "digest")
                ledger.add_bytes(real, new)
