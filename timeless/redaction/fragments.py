"""Gives stand-ins to the pieces of values that an app shows, and to the words that it builds from them."""

import bisect
import re
from collections.abc import Callable

from timeless.redaction.ledger import Ledger

_MAX_WHOLES = 64
_MAX_JOINED = 64


class _Starts:
    """Finds the word that a fragment begins."""

    def __init__(self, stand_ins: dict[str, str]) -> None:
        self._stand_ins, self._words = stand_ins, sorted(stand_ins)

    def get(self, fragment: str) -> str | None:
        index = bisect.bisect_right(self._words, fragment)
        if index < len(self._words) and self._words[index].startswith(fragment):
            return self._stand_ins[self._words[index]][: len(fragment)]
        return None


def _piece_of(stand_ins: dict[str, str]) -> Callable[[str, int], str | None]:
    starts, ends = _Starts(stand_ins), _Starts({real[::-1]: new[::-1] for real, new in stand_ins.items()})

    def piece(word: str, shortest_end: int) -> str | None:
        end = ends.get(word[::-1]) if len(word) >= shortest_end else None
        # Of a number, apps show the last digits.
        return (end and end[::-1]) or (None if word.isdigit() and len(word) < 6 else starts.get(word))

    return piece


def joined(word: str, ledger: Ledger, unknown: Callable[[str], str] = str) -> str | None:
    """`alicesmith`, `alice42` and `asmithson`, from their parts. `unknown` replaces any other part."""
    known = ledger.personal_words

    def part(text: str) -> str:
        return known.get(text) or ledger.initials.get(text) or unknown(text)

    for cut in range(1, len(word) if len(word) <= _MAX_JOINED else 0):
        head, tail = word[:cut], word[cut:]
        for name, rest in ((head, tail), (tail, head)):
            if name in known and len(name) >= 4 and not name.isdigit():
                if rest in known or rest.isdigit() or len(name) >= 6:
                    return part(head) + part(tail)
    return None


def add_pieces(ledger: Ledger, is_own: Callable[[str], bool]) -> None:
    finder, table = ledger.finder, ledger.table
    if not ledger.secret_words and not ledger.personal_words:
        return
    secret, personal = _piece_of(ledger.secret_words), _piece_of(ledger.personal_words)
    # A piece shares its first three or its last three characters with a value's word. Few words do.
    known = [*ledger.secret_words, *ledger.personal_words]
    starts, ends = {word[:3] for word in known}, {word[-3:] for word in known}
    for word in [word for word in finder.all_words - finder.quantities if word[:3] in starts or word[-3:] in ends]:
        if len(word) < 3 or word in ledger.personal_words or is_own(word) or table.get(word) is not None:
            continue
        made = word not in finder.given_words
        new = secret(word, 4) if len(word) >= (4 if made else 6) else None
        if new is None and made and (len(word) >= 4 or not word.isdigit()):
            new = personal(word, 4)
        if new is None and len(word) >= 5:
            new = joined(word, ledger)
        if new is not None:
            table.add(word, new)
            ledger.pieces.add(word)


def add_elided(ledger: Ledger) -> None:
    """Error messages cut a long value to `its begin...its end`, wherever that falls."""
    text = ledger.finder.text_of_all
    if "..." not in text and "…" not in text:
        return
    wholes = [pair for pair in ledger.wholes if len(pair[0]) == len(pair[1]) >= 8][-_MAX_WHOLES:]
    for dots in list(re.finditer(r" ?(?:\.\.\.|…) ?", text))[:_MAX_WHOLES]:
        before, after = text[max(0, dots.start() - 200) : dots.start()], text[dots.end() : dots.end() + 200]
        for real, stand_in in wholes:
            sizes = range(min(len(real) - 1, 200), 4, -1)
            if real[:5] in before and (size := next((n for n in sizes if before.endswith(real[:n])), 0)):
                ledger.table.add(real[:size] + dots[0], stand_in[:size] + dots[0], glued=True)
            if real[-5:] in after and (size := next((n for n in sizes if after.startswith(real[-n:])), 0)):
                ledger.table.add(real[-size:], stand_in[-size:], any_case=False)


def add_starred(ledger: Ledger) -> None:
    """Django's admin shows how each part of a password hash begins, and stars for the rest."""
    text = ledger.finder.text_of_all
    hashes = [pair for pair in ledger.wholes if "$" in pair[0]][-_MAX_WHOLES:] if "***" in text else []
    for real, stand_in in hashes:
        for old, new in zip(real.split("$"), stand_in.split("$"), strict=False):
            for size in range(2, min(len(old), 9)):
                if f"{old[:size]}***" in text:
                    ledger.table.add(f"{old[:size]}***", f"{new[:size]}***", any_case=False, glued=size > 5)
