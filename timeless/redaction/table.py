"""The replacements of one flight, and how they spread through a text."""

import re
import sys
from collections.abc import Iterator

from timeless.redaction import documents, words
from timeless.redaction.words import fold

_MAX_GLUED = 64
_NUMERIC_LINK = re.compile(r"\d[-:./]|[-:./]\d")


class Table:
    """Looks replacements up by their first word, so that a thousand cost no more than one."""

    def __init__(self, inherited: "Table | None" = None) -> None:
        self._exact: dict[str, str] = {}
        self._folded: dict[str, str] = {}
        self._anchors: dict[str, set[tuple[int, int]]] = {}  # word: offsets and lengths of values that it begins
        self._glued: list[str] = []
        self._shortest = sys.maxsize  # of those
        self._tables: list[Table] = [self, inherited] if inherited else [self]

    def __bool__(self) -> bool:
        return any(table._exact for table in self._tables)

    def add(self, real: str, stand_in: str, *, any_case: bool = True, glued: bool = False) -> None:
        """`glued` also finds the value where no word begins or ends, which suits long secrets."""
        if real == stand_in or real in self._exact:
            return
        folded = fold(real)
        self._exact[real] = stand_in
        if any_case:
            self._folded.setdefault(folded, fold(stand_in))
        first = words.pattern(folded).search(folded)
        if first:
            self._anchors.setdefault(first[0], set()).add((first.start(), len(real)))
        if (glued or not first) and len(self._glued) < _MAX_GLUED:
            self._glued.append(real)
            self._shortest = min(self._shortest, len(real))

    def get(self, text: str) -> str | None:
        """The stand-in for exactly this value."""
        for table in self._tables:
            if text in table._exact:
                return table._exact[text]
            if (stand_in := table._folded.get(fold(text))) is not None:
                return words.pour(stand_in, text)
        return None

    def may_match(self, text: str) -> bool:
        found = words.words(fold(text)) if len(text) < 4096 else words.word_set(fold(text))
        for table in self._tables:
            if not table._anchors.keys().isdisjoint(found) or (
                len(text) >= table._shortest and any(map(text.__contains__, table._glued))
            ):
                return True
        return False

    def _candidates(self, text: str) -> Iterator[tuple[int, int]]:
        folded = fold(text)
        pattern = words.pattern(folded)
        for table in self._tables:
            for real in table._glued:
                if real in text:
                    yield from (match.span() for match in re.finditer(re.escape(real), text))
            for match in pattern.finditer(folded):
                for offset, length in table._anchors.get(match[0], ()):
                    start = match.start() - offset
                    if 0 <= start <= len(text) - length and _stands_alone(text, start, start + length):
                        yield start, start + length

    def matches(self, text: str) -> list[tuple[int, int, str]]:
        """Where known values stand in a text, with their stand-ins. The longest wins."""
        found, position = [], 0
        for start, end in sorted(self._candidates(text), key=lambda span: (span[0], -span[1])):
            if start >= position and (stand_in := self.get(text[start:end])) is not None:
                found.append((start, end, stand_in))
                position = end
        return found

    def spread(self, text: str) -> str:
        if text in self._exact:
            return self._exact[text]
        return documents.spliced(text, self.matches(text)) if self.may_match(text) else text


def _stands_alone(text: str, start: int, end: int) -> bool:
    edge = text[end - 1 : end + 1]
    if len(edge) == 2 and words.words(edge) == [edge] and not (edge[0].isdigit() and edge[1] == "T"):
        return False
    if end - start < 6 and text[start:end].isdigit():  # it may be a piece of a date, a time or a UUID
        sides = text[max(0, start - 2) : start], text[end : end + 2]
        return not any(_NUMERIC_LINK.fullmatch(side) for side in sides)
    return True
