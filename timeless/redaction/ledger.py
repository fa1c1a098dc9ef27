"""The decisions made for one flight. A value enters here with all the spellings that the flight has of it."""

import functools
import re

from timeless.redaction import encodings, spellings, standins
from timeless.redaction.find import Finder
from timeless.redaction.names import Kind
from timeless.redaction.table import Table
from timeless.redaction.words import fold, unaccented, words

_HEX = re.compile("[0-9a-f]{8,128}")
_MAX_SEARCHES = 256


class Ledger:
    def __init__(self, finder: Finder, inherited: "Ledger | None" = None) -> None:
        self.finder = finder
        self.table: Table = Table(inherited.table if inherited else None)
        self.blobs: dict[bytes, bytes] = dict(inherited.blobs) if inherited else {}
        self.placed: dict[str, str] = {}  # replaced where a name marks them, and nowhere else
        self.masks: set[str] = set(inherited.masks) if inherited else set()
        self.settings: dict[str, str] = dict(inherited.settings) if inherited else {}
        self.derived: set[str] = set()  # values that the app can make from others in the flight
        self.pieces: set[str] = set()  # words that are a piece of a value, such as a card's last four
        self.wholes: list[spellings.Pair] = []
        self.secret_words: dict[str, str] = {}
        self.personal_words: dict[str, str] = {}
        self.initials: dict[str, str] = {}  # the first letters of personal words, and of their stand-ins
        self.replaced: dict[tuple[str, str], None] = {}
        self._searches = 0

    def note(self, kind: Kind, where: str) -> None:
        self.replaced[kind.value, where] = None

    def may_search(self) -> bool:
        """A search of the whole flight for each of thousands of values would be quadratic."""
        self._searches += 1
        return self._searches <= _MAX_SEARCHES

    def add(self, real: str, stand_in: str, *, glued: bool = False) -> None:
        """A whole value."""
        self.table.add(real, stand_in, glued=glued)
        self.wholes.append((real, stand_in))
        if not real.isascii():
            self.add_respelt(real, stand_in)
        data, new = real.encode(errors="replace"), stand_in.encode(errors="replace")
        if 3 <= len(data) < 8:  # longer ones are found by decoding
            self._add_spellings(data, new)
        for variant, other in {data: new, data.strip().lower(): new.strip().lower()}.items():
            for index, digest in enumerate(self._digests(variant)):
                if self._occurs(digest):
                    self.add_bytes(digest, spellings.digests(other)[index])

    def add_respelt(self, real: str, stand_in: str) -> None:
        """Capitals and slugs can have another length, or other letters: `STRAUSS`, `jose`."""
        for respell in (str.upper, str.lower, str.casefold, unaccented):
            if self.table.get(respell(real)) != respell(stand_in):
                self.table.add(respell(real), respell(stand_in))

    def add_secret(self, real: str, stand_in: str) -> None:
        """A generated secret, whose long words are each a secret too."""
        self.add(real, stand_in, glued=len(real) >= 12)
        self.derived.add(real)
        self.add_secret_words(real, stand_in)

    def add_secret_words(self, real: str, stand_in: str) -> None:
        if len(real) != len(stand_in):
            return
        # A payload that also stands alone is redacted from the inside, since the app reads it.
        opaque = re.sub(
            "eyJ[\\w+/-]+", lambda run: " " * len(run[0]) if encodings.is_document(run[0]) else run[0], real
        )
        for match in re.finditer("[0-9A-Za-z]{8,}|^[0-9A-Za-z]{4,}|[0-9A-Za-z]{4,}$", opaque):
            new = stand_in[match.start() : match.end()]
            if new != match[0] and len(real) >= 12:
                self.secret_words.setdefault(fold(match[0]), fold(new))
                if len(new) >= 12:
                    self.table.add(match[0], new)

    def add_bytes(self, real: bytes, stand_in: bytes | None = None) -> bytes:
        if real not in self.blobs:
            as_hex = real[:4].hex() in self._word_starts
            self.blobs[real] = stand_in or standins.binary(real, as_hex)
            pairs = list(spellings.encoded(real, self.blobs[real]))
            # Where base64 reads the same in both alphabets, padding is the best hint of which one it is.
            standard = pairs[1][0]
            if standard == pairs[2][0] and len(real) % 3 and standard not in self._padded:
                del pairs[1]
            for spelling, new in pairs:
                if len(spelling) >= 4:
                    self.add_secret(spelling, new)
            for index, digest in enumerate(self._digests(real)):
                if self._occurs(digest):
                    self.add_bytes(digest, spellings.digests(self.blobs[real])[index])
        return self.blobs[real]

    @functools.cached_property
    def _word_starts(self) -> set[str]:
        return {word[:8] for word in self.finder.all_words}

    @functools.cached_property
    def _padded(self) -> set[str]:
        return set(re.findall("(?<![0-9A-Za-z])([0-9A-Za-z]++)=", self.finder.text_of_all))

    def _add_spellings(self, real: bytes, stand_in: bytes) -> None:
        for spelling, new in spellings.encoded(real, stand_in):
            self.table.add(spelling, new, any_case=False)

    def _digests(self, data: bytes) -> list[bytes]:
        return spellings.digests(data) if self._digest_starts else []

    @functools.cached_property
    def _digest_starts(self) -> set[str]:
        """How each value that could be a digest begins, in hex or in base64."""
        starts = {word[:8] for word in self.finder.all_words if _HEX.fullmatch(word)}
        starts.update(data[:4].hex() for data in self.finder.binaries if len(data) >= 16)
        for run in re.findall(r"[\w+/-]{22,}", self.finder.text_of_all, re.ASCII):
            starts.update(part[:6] for part in (run, *re.findall(r"(?<=[-_/]).{6}", run[:24])))
        return starts

    def _occurs(self, digest: bytes) -> bool:
        hexadecimal, standard, url_safe, _ = spellings.of_bytes(digest[:6])
        return not self._digest_starts.isdisjoint((hexadecimal[:8], standard[:6], url_safe[:6]))

    def digests_of(self, texts: list[str]) -> set[str]:
        """The first words of those digests of these values that the flight holds."""
        variants = {
            data for text in texts for data in (text.encode(errors="replace"), text.lower().encode(errors="replace"))
        }
        present = [digest for data in variants for digest in self._digests(data) if self._occurs(digest)]
        return {word[:8] for digest in present for text in spellings.of_bytes(digest) for word in words(fold(text))[:1]}
