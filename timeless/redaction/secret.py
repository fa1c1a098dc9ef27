"""Chooses stand-ins for secrets, which are replaced whole."""

import bisect
import functools
import re

from timeless.redaction import documents, encodings, forms, standins, words
from timeless.redaction.configuration import CONFIGURED
from timeless.redaction.find import Finding
from timeless.redaction.ledger import Ledger
from timeless.redaction.names import Kind
from timeless.redaction.personal import Personal
from timeless.redaction.vocabulary import Vocabulary
from timeless.redaction.walk.values import Side
from timeless.redaction.words import fold, pour

_MIN_START = 6
_NEEDS_A_STAND_IN = Side.GIVEN | Side.MADE | Side.MARKED


class Secrets:
    def __init__(self, ledger: Ledger, vocabulary: Vocabulary, personal: Personal) -> None:
        self._ledger, self._finder = ledger, ledger.finder
        self._vocabulary, self._personal = vocabulary, personal
        self._begun: set[str] = set()

    def add(self, finding: Finding, setting: str | None) -> None:
        ledger, text = self._ledger, finding.text
        if ledger.table.get(text) is not None or (setting is None and self._is_the_apps(finding)):
            return
        if setting is None and finding.sides is Side.MADE and encodings.within(text, text, ledger.table.spread) != text:
            return  # the app has encoded a known value, which is replaced inside
        if setting is None and finding.kind is not Kind.PASSWORD:
            self._add_beginnings(text)
        parts = [] if setting else self._parts(finding)
        stand_in, invented = self._stand_in(finding, parts)
        given = Side.GIVEN in finding.sides or (setting is None and self._is_given(text))
        ledger.note(Kind.SECRET if finding.kind is Kind.OPERAND else finding.kind, finding.where)
        if parts and not invented:
            ledger.derived.add(text)
        elif not given and not finding.sides & _NEEDS_A_STAND_IN and not parts:
            stand_in = CONFIGURED
            ledger.masks.add(CONFIGURED)
        elif not given and finding.kind is not Kind.MARKED:
            ledger.masks.update(invented if parts else [stand_in])
        if setting and stand_in != CONFIGURED and Side.OPERAND not in finding.sides:
            ledger.settings[setting] = stand_in
        self._enter(finding, stand_in)

    @functools.cached_property
    def _long_words(self) -> list[tuple[str, str]]:
        """The words of the generated secrets, in order, each with its secret."""
        kinds = (Kind.SECRET, Kind.OPERAND)
        texts = (text for text, finding in self._finder.found.items() if finding.kind in kinds)
        return sorted((word, text) for text in texts for word in words.words(fold(text)) if len(word) > _MIN_START)

    def _add_beginnings(self, text: str) -> None:
        """An API key is looked up by its first characters, which take their stand-in from the whole key."""
        ledger = self._ledger
        for word in (word for word in words.words(fold(text)) if _MIN_START <= len(word) <= 2 * _MIN_START):
            index = bisect.bisect_right(self._long_words, (word, "\U0010ffff"))
            for longer, secret in self._long_words[index : index + 1]:
                if longer.startswith(word) and secret not in self._begun and len(longer) > 2 * _MIN_START:
                    self._begun.add(secret)
                    self.add(self._finder.found[secret], None)
            for whole, stand_in in ledger.secret_words.items() if ledger.may_search() else ():
                if whole.startswith(word) and whole != word:
                    ledger.table.add(word, stand_in[: len(word)])

    def _parts(self, finding: Finding) -> list[tuple[int, int, str]]:
        """The values that a token is made of: known ones, and those that the app has cut out of it."""
        text, table = finding.text, self._ledger.table
        if finding.kind is not Kind.PASSWORD and not standins.UUID.fullmatch(text):
            for word in words.words(text[self._prefix(text) :]):
                is_shown = 4 <= len(word) < len(text) and fold(word) in self._finder.loose_words
                if is_shown and not self._is_plain(word) and table.get(word) is None:
                    self._ledger.add(word, pour(standins.word(fold(word)), word))
        return [part for part in table.matches(text) if part[1] - part[0] >= 4]

    def _is_given(self, text: str) -> bool:
        # A short key such as `secret` occurs in a request by chance.
        return (len(text) >= 8 or text in self._finder.given) and self._personal.is_given(text)

    def _is_the_apps(self, finding: Finding) -> bool:
        """`{"password": "is too short"}` holds no password, and a comparison with `admin` no secret."""
        parts = words.words(fold(finding.text))
        if finding.kind is Kind.OPERAND and Side.GIVEN not in finding.sides:
            return len(parts) == 1 and self._personal.is_own(fold(finding.text)) and finding.text in self._finder.given
        if finding.where.startswith("URL") and finding.kind is Kind.SECRET and len(parts) > 1:
            if all(map(self._personal.says, parts)):
                return True  # a placeholder, such as Django's `set-password`
        if finding.kind is Kind.PASSWORD and not finding.where.startswith("request "):
            if finding.text.isdigit() and finding.text in self._finder.quantities:
                return True  # the claim `reset_password: 7` names a user
        is_wording = finding.guessed or (finding.sides is Side.MADE and " " in finding.text)
        return is_wording and all(map(self._personal.says, parts)) and finding.text not in self._finder.given

    def _prefix(self, text: str) -> int:
        """The length of what names an algorithm or a kind of key, which the app may test for."""
        if match := forms.HASH_PREFIX.match(text) or (len(text) >= 16 and forms.KEY_PREFIX.match(text)):
            return match.end()
        ends = (match.end() for match in re.finditer("[-_.:$]", text[: min(24, len(text) - 8)]))
        return max((end for end in ends if fold(text[:end]) in self._vocabulary.constants), default=0)

    def _stand_in(self, finding: Finding, parts: list[tuple[int, int, str]]) -> tuple[str, list[str]]:
        """The stand-in, and those of its words that don't follow from other values."""
        text, chosen = (
            finding.text,
            finding.kind is Kind.PASSWORD and not forms.HASH_PREFIX.match(finding.text),
        )
        if standins.UUID.fullmatch(text):
            return (new := standins.uuid(text)), [new]
        start = 0 if chosen else self._prefix(text)
        rest = text[start:]
        # A password's words are scrambled together, so that none can be recognised in another place.
        whole = text[:start] + pour(standins.word(fold(rest), self._finder.all_words.__contains__), rest)
        if whole == text:
            return (new := standins.symbols(text)), [new]
        if not parts:
            return whole, [whole]
        covered = {position for first, end, _ in parts for position in range(first, end)}
        uncovered = "".join(" " if position in covered else char for position, char in enumerate(text))
        edits, invented = list(parts), []
        for match in words.pattern(uncovered).finditer(uncovered, start):
            if chosen or not self._is_plain(match[0]):
                edits.append((*match.span(), whole[match.start() : match.end()]))
                invented.append(edits[-1][2])
        return documents.spliced(text, sorted(edits)), invented

    def _is_plain(self, word: str) -> bool:
        """Whether a part of a composed token is one that the app reads: an id, a time, a signed payload."""
        is_number = word.isdigit() and len(word) <= 13
        return len(word) < 3 or is_number or self._personal.says(fold(word)) or encodings.is_document(word)

    def _enter(self, finding: Finding, stand_in: str) -> None:
        ledger, text = self._ledger, finding.text
        parts = words.words(fold(text))
        is_own = len(parts) == 1 and self._personal.is_own(fold(text)) and self._personal.says(parts[0])
        is_own = is_own and finding.kind is not Kind.MARKED and (text.isalpha() or len(text) < 8)
        if finding.kind is Kind.PASSWORD and fold(text) in self._vocabulary.constants:
            is_own = is_own and text.isalpha() and len(text) <= 8  # a role is a word; a seeded password is not
        is_small = len(text) < (8 if stand_in == CONFIGURED else 4)
        if is_own or is_small or (len(text) < 8 and text in self._finder.quantities):
            ledger.placed[text] = stand_in
            return
        ledger.add(text, stand_in, glued=len(text) >= 12)
        if standins.UUID.fullmatch(text) and stand_in != CONFIGURED:
            ledger.add_bytes(bytes.fromhex(standins.bare(text)), bytes.fromhex(standins.bare(stand_in)))
        if finding.kind is not Kind.PASSWORD or forms.HASH_PREFIX.match(text):
            ledger.add_secret_words(text, stand_in)
