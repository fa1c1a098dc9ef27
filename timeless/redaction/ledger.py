"""The decisions made for one flight. A value enters here with all the spellings that the flight has of it."""

import base64
import functools
import re

from timeless.redaction import encodings, spellings, standins
from timeless.redaction.find import Finder
from timeless.redaction.names import Kind
from timeless.redaction.table import Table
from timeless.redaction.words import fold, unaccented, words

_HEX = re.compile("[0-9a-f]{8,128}")
_BASE64 = re.compile(r"[A-Za-z0-9_+/-]{22,}")
_MAX_SEARCHES = 256


class Ledger:
    def __init__(self, finder: Finder, inherited: "Ledger | None" = None, is_inherited: bool = False) -> None:
        self.finder, self.is_inherited = finder, is_inherited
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
        self.kept: dict[str, None] = {}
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
        if 3 <= len(data) < encodings.MIN_DECODED:
            self._add_spellings(data, new)
        for variant, other in {data: new, data.strip().lower(): new.strip().lower()}.items():
            self._add_digests(variant, other)

    def _add_digests(self, real: bytes, stand_in: bytes) -> None:
        for index, digest in self.present_digests(real):
            self.add_bytes(digest, spellings.digests(stand_in)[index])

    def _may_show(self, spelling: str) -> bool:
        """Whether the flight, or a later one that inherits this ledger, may hold a spelling or a piece of it."""
        text = self.finder.folded_text
        return self.is_inherited or fold(spelling[:4]) in text or fold(spelling[-4:]) in text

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
        opaque = (
            real
            if "eyJ" not in real
            else re.sub(
                "eyJ[\\w+/-]+", lambda run: " " * len(run[0]) if encodings.is_document(run[0]) else run[0], real
            )
        )
        for match in re.finditer("[0-9A-Za-z]{8,}|^[0-9A-Za-z]{4,}|[0-9A-Za-z]{4,}$", opaque):
            new = stand_in[match.start() : match.end()]
            if new != match[0] and len(real) >= 12:
                self.secret_words.setdefault(fold(match[0]), fold(new))
                if len(new) >= 12:
                    self.table.add(match[0], new)

    def add_bytes(self, real: bytes, stand_in: bytes | None = None) -> bytes:
        if real not in self.blobs:
            as_hex = real[:4].hex() in self.finder.folded_text
            self.blobs[real] = stand_in or standins.binary(real, as_hex)
            pairs = list(spellings.encoded(real, self.blobs[real]))
            # Where base64 reads the same in both alphabets, padding is the best hint of which one it is.
            standard = pairs[1][0]
            if standard == pairs[2][0] and len(real) % 3 and standard not in self._padded:
                del pairs[1]
            for spelling, new in pairs:
                if len(spelling) >= 4 and self._may_show(spelling):
                    self.add_secret(spelling, new)
                else:
                    self._add_digests(spelling.encode(), new.encode())
            self._add_digests(real, self.blobs[real])
        return self.blobs[real]

    @functools.cached_property
    def _padded(self) -> set[str]:
        return set(re.findall("(?<![0-9A-Za-z])([0-9A-Za-z]++)=", self.finder.text_of_all))

    def _add_spellings(self, real: bytes, stand_in: bytes) -> None:
        for spelling, new in spellings.encoded(real, stand_in):
            if self._may_show(spelling):
                self.table.add(spelling, new, any_case=False)

    @functools.cached_property
    def _digest_starts(self) -> set[bytes]:
        """The first four bytes of each value that could be a digest, in hex or in base64."""
        text = self.finder.text_of_all
        starts = {bytes.fromhex(word[:8]) for word in filter(_HEX.fullmatch, self.finder.all_words)}
        starts.update(data[:4] for data in self.finder.binaries if len(data) >= 16)
        for run in _BASE64.findall(text):
            if not run.islower():
                parts = (run, *re.findall(r"(?<=[-_/]).{6}", run[:24]))
                starts.update(base64.urlsafe_b64decode(part[:6] + "==") for part in parts)
        return starts

    def present_digests(self, data: bytes) -> list[tuple[int, bytes]]:
        """Those digests of a value that the flight holds, each with its place among all."""
        starts = self._digest_starts
        return [pair for pair in enumerate(spellings.digests(data) if starts else ()) if pair[1][:4] in starts]

    def digests_of(self, texts: list[str]) -> set[str]:
        """The first words of those digests of these values that the flight holds."""
        variants = {spelt.encode(errors="replace") for text in texts for spelt in (text, text.lower())}
        present = [digest for data in variants for _, digest in self.present_digests(data)]
        return {word[:8] for digest in present for text in spellings.of_bytes(digest) for word in words(fold(text))[:1]}
