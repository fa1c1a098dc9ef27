"""Replaces the draws that secrets were made from, so that a replay makes the stand-in by itself."""

import functools
import itertools
import string
import uuid
from collections.abc import Iterator
from typing import Any

from timeless.flights import model
from timeless.flights.model import SYSTEM, Event
from timeless.redaction import spellings, standins
from timeless.redaction.ledger import Ledger
from timeless.redaction.names import Kind
from timeless.redaction.words import fold, words

_MIN_LENGTH = 4  # less than this is a decision, such as which server to ask, and not a secret
_MIN_HEX = 2**32  # a smaller draw is taken to be written in decimal
_MIN_BITS, _MAX_BITS = 32, 4096  # fewer are for sampling or jitter, and would equal a year or a postcode by chance
_LONG, _BLOCK = 16, 8  # a long spelling counts inside a word too, where it covers a whole block
_WHERE = "random draw"


def _of_number(number: int, below: int) -> list[str]:
    width = len(str(below - 1))
    padded = str(number).zfill(width)
    # `100000 + randbelow(900000)` is the other usual way to get six digits.
    codes = [padded, str(number + 10 ** (width - 1))] if abs(below - 9 * 10 ** (width - 1)) <= 1 else [padded]
    halves = [f"{code[: width // 2]}{gap}{code[width // 2 :]}" for code in codes for gap in " -"]
    in_hex = [f"{number:0{len(f'{below - 1:x}')}x}", f"{number:x}"] if below >= _MIN_HEX else []
    return [*codes, str(number), *halves, *in_hex]


def _as_wide_as(number: int, below: int) -> tuple[int, int]:
    """The range of draws that are spelt with as many digits, since an app may pad them to a width."""
    widths = {10: len(str(number))} | ({16: len(f"{number:x}")} if below >= _MIN_HEX else {})
    low = max(base ** (width - 1) if width > 1 else 0 for base, width in widths.items())
    return low, min(below, *(base**width for base, width in widths.items()))


def _characters(event: Event) -> tuple[str, str] | None:
    """The text that a draw gave, and its alphabet."""
    if event.source != model.RANDOM or type(event.ask) is not list:
        return None
    if event.call == "choice" and type(event.answer) is str:
        return event.answer, event.ask[0]
    return (str(event.answer), string.digits) if (event.call, event.ask[0]) == ("below", 10) else None


class _Draws:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.found = fold("\0".join([*ledger.finder.found, *ledger.finder.codes]))
        self.found_words = set(words(self.found))

    def _is_found(self, spelling: str) -> bool:
        parts = words(fold(spelling))
        if len(spelling) < _MIN_LENGTH or not parts:
            return False
        return self.found_words.issuperset(parts) or (len(spelling) >= _LONG and self._is_within(spelling[:_LONG]))

    @functools.cached_property
    def _blocks(self) -> set[str]:
        return {self.found[start : start + _BLOCK] for start in range(0, len(self.found), _BLOCK)}

    def _is_within(self, spelling: str) -> bool:
        """The blocks spare thousands of draws a search each."""
        text = fold(spelling)
        return any(text[start : start + _BLOCK] in self._blocks for start in range(_BLOCK)) and text in self.found

    def _is_used(self, drawn: bytes) -> bool:
        spelt = [*spellings.of_bytes(drawn), *(digest.hex() for digest in spellings.digests(drawn))]
        return drawn in self.ledger.finder.blobs or any(map(self._is_found, spelt))

    def single(self, event: Event) -> Any:
        """The draw's stand-in, or the draw."""
        ledger, drawn = self.ledger, event.answer
        if type(drawn) is bytes and len(drawn) >= 2:
            if event.call == "token_bytes" or self._is_used(drawn):
                ledger.note(Kind.SECRET, _WHERE)
                return ledger.add_bytes(drawn)
        elif type(drawn) is uuid.UUID and event.call not in ("uuid3", "uuid5"):
            if self._is_found(str(drawn)) or self._is_found(drawn.hex):
                new = uuid.UUID(standins.uuid(str(drawn)))
                ledger.note(Kind.SECRET, _WHERE)
                ledger.add_bytes(drawn.bytes, new.bytes)
                for size in (size for size in range(16, 36) if str(drawn)[:size] in ledger.finder.found):
                    ledger.add_secret(str(drawn)[:size], str(new)[:size])  # cut to fit a column
                return new
        elif event.call == "below" and type(drawn) is int:
            # A size that is an enum is stored by its name, which leaves the draw to tell it.
            below = event.ask[0] if type(event.ask[0]) is int else drawn + 1
            if 1000 <= below < 2**_MAX_BITS:
                return self._number(drawn, below, event.ask[1] == SYSTEM)
        elif event.call == "getrandbits" and type(drawn) is int and (self.found_words or ledger.finder.blobs):
            count = event.ask[0] if type(event.ask[0]) is int else (drawn.bit_length() + 7) // 8 * 8
            if _MIN_BITS <= count < _MAX_BITS:
                return self._bits(drawn, count)
        return drawn

    def _bits(self, drawn: int, count: int) -> int:
        # `randbytes` is such a draw, with the low byte first.
        if count % 8 == 0 and self._is_used(data := drawn.to_bytes(count // 8, "little")):
            self.ledger.note(Kind.SECRET, _WHERE)
            return int.from_bytes(self.ledger.add_bytes(data), "little")
        return self._number(drawn, 1 << count, is_secret=False)

    def _is_only_a_small_number(self, spelt: list[str]) -> bool:
        """`127` is too short to be replaced wherever it stands, so its draw must stay. `000127` is a code."""
        finder = self.ledger.finder
        short = {text for text in spelt if len(text) < _MIN_LENGTH}
        if short.isdisjoint(finder.all_words) or any(text in finder.found for text in short):
            return False
        if spelt[0] in short:
            return True  # even padded, it is no code
        if not self.ledger.may_search() or any(text in self.found for text in short):
            return False
        codes = (each for text in set(spelt) - short for each in (text, *spellings.of_bytes(text.encode())))
        return not (any(fold(code) in finder.folded_text for code in codes) or self.ledger.digests_of(spelt))

    def _number(self, drawn: int, below: int, is_secret: bool) -> int:
        old = _of_number(drawn, below)
        if not (is_secret or any(map(self._is_found, old))) or self._is_only_a_small_number(old):
            return drawn
        low, high = _as_wide_as(drawn, below)
        size = high - low
        new = low + (drawn - low + 1 + standins.number(str(drawn), max(1, size - 1))) % size
        self.ledger.note(Kind.SECRET, _WHERE)
        for real, stand_in in zip(old, _of_number(new, below), strict=True):
            if len(real) >= _MIN_LENGTH or real in self.ledger.finder.found:
                self.ledger.add_secret(real, stand_in)
        return new

    def run(self, events: list[Event]) -> Iterator[Any]:
        """For draws that each gave a character or more, from one line of code."""
        drawn = [_characters(event) or ("", "") for event in events]
        text = "".join(characters for characters, _ in drawn)
        # One loop may have drawn several codes, or one that is written in groups.
        folded = fold(text)
        pieces = [word for word in self.ledger.finder.all_words if len(word) >= _MIN_LENGTH and word in folded]
        is_secret = events[0].ask[1] == SYSTEM or any(map(self._is_found, [text, *pieces]))
        if len(text) < _MIN_LENGTH or not is_secret:
            yield from (event.answer for event in events)
            return
        new = standins.from_alphabets(text, [alphabet for characters, alphabet in drawn for _ in characters])
        self.ledger.note(Kind.SECRET, _WHERE)
        self.ledger.add_secret(text, new)
        for piece in pieces:
            start = folded.index(piece)
            self.ledger.add_secret(text[start : start + len(piece)], new[start : start + len(piece)])
        supply = iter(new)
        for event, (characters, _) in zip(events, drawn, strict=True):
            yield type(event.answer)("".join(itertools.islice(supply, len(characters))))


def replace(events: tuple[Event, ...], ledger: Ledger) -> tuple[Event, ...]:
    drawn = [(index, event) for index, event in enumerate(events) if event.source in (model.RANDOM, model.UUID)]
    if not drawn:
        return events
    draws, result = _Draws(ledger), list(events)
    runs: dict[Any, list[tuple[int, Event]]] = {}
    for index, event in drawn:
        if _characters(event):
            runs.setdefault((event.lane, event.site), []).append((index, event))
        elif event.call in ("urandom", "token_bytes") or event.source == model.UUID or type(event.ask) is list:
            result[index] = event._replace(answer=draws.single(event))
    for run in runs.values():
        for (index, event), answer in zip(run, draws.run([event for _, event in run]), strict=True):
            result[index] = event._replace(answer=answer)
    return tuple(result)


def rederive(events: tuple[Event, ...], ledger: Ledger) -> tuple[Event, ...]:
    """A UUID of version 3 or 5 is a digest of its name, so it follows that name's stand-in."""

    def derived(event: Event) -> Event:
        if event.call not in ("uuid3", "uuid5") or event.source != model.UUID or type(event.ask) is not list:
            return event
        namespace, name = event.ask
        text = name.decode(errors="surrogateescape") if isinstance(name, bytes) else name
        if (new_name := ledger.table.spread(text)) == text:
            return event
        new = getattr(uuid, event.call)(namespace, new_name.encode(errors="replace").decode())
        ledger.add_bytes(event.answer.bytes, new.bytes)
        return event._replace(answer=new)

    return tuple(map(derived, events))
