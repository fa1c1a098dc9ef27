"""Makes stand-ins: values of the same shape and UTF-8 length, from a salt that never leaves memory."""

import base64
import datetime as dt
import functools
import hashlib
import itertools
import os
import re
import string
import unicodedata
from collections.abc import Callable, Iterator, Sequence

from timeless.redaction import forms, spellings
from timeless.redaction.words import fold, pour, unaccented

_SALT = os.urandom(32)
_TRIES = 64
UUID = re.compile(r"[0-9a-f]{8}(-?)[0-9a-f]{4}\1[1-8][0-9a-f]{3}\1[89ab][0-9a-f]{3}\1[0-9a-f]{12}", re.I)
_HEX = re.compile("[0-9a-f]{6,}")
_BASE32 = re.compile("[a-z2-7]{16,}")
_DECIMAL = re.compile(r"(-?)[0-9]+(\.[0-9]+)?")
_SYMBOLS = "!#*.?^_~"


def noise(seed: str | bytes, size: int, attempt: int = 0) -> bytes:
    data = seed.encode(errors="surrogatepass") if isinstance(seed, str) else seed
    return hashlib.shake_128(b"%b%d:%b" % (_SALT, attempt, data)).digest(size)


def number(seed: str, below: int, attempt: int = 0) -> int:
    return int.from_bytes(noise(seed, below.bit_length() // 8 + 8, attempt)) % below


def _traits(char: str) -> tuple[object, ...]:
    """What a validator, a change of case or a slug can tell about a character."""
    plain, upper = unaccented(char), char.upper()
    script = unicodedata.name(char, "").partition(" ")[0]
    regular = len(upper) == 1 and fold(upper) == char and len(upper.encode()) == len(char.encode())
    return script, unicodedata.category(char), len(char.encode()), regular, upper == char, len(plain), plain.isascii()


@functools.lru_cache(maxsize=8192)
def _alphabet(char: str) -> str:
    """The characters that may stand in for a non-ASCII one: its like, among its neighbours."""
    category = unicodedata.category(char)
    if not (category[0] == "L" or category in ("Nd", "So", "Mc", "Mn")) or len(char.upper()) > 1:
        return char
    start, traits = ord(char) & ~0x7F, _traits(char)
    nearby = (chr(code) for code in range(start, start + 0x80))
    return "".join(other for other in nearby if fold(other) == other and _traits(other) == traits) or char


def _scrambled(text: str, attempt: int, letters: str, digits: str) -> str:
    picks = noise(text, len(text), attempt)
    alphabets = (
        letters if "a" <= char <= "z" else digits if "0" <= char <= "9" else char if char < "\x80" else _alphabet(char)
        for char in text
    )
    return "".join(alphabet[pick % len(alphabet)] for alphabet, pick in zip(alphabets, picks, strict=True))


def _first(candidates: Iterator[str], good: Callable[[str], bool]) -> str:
    for candidate in itertools.islice(candidates, _TRIES):
        if good(candidate):
            break
    return candidate


def word(text: str, taken: Callable[[str], bool] = lambda _: False) -> str:
    """For folded text: letters for letters, digits for digits, and everything else as it is."""
    new = _usual_word(text) if len(text) <= 256 else _word(text)
    return _word(text, taken) if taken(new) else new


def _word(text: str, taken: Callable[[str], bool] = lambda _: False) -> str:
    letters = "abcdef" if _HEX.fullmatch(text) and not text.isalpha() else string.ascii_lowercase
    digits = "234567" if _BASE32.fullmatch(text) and not text.isdigit() else string.digits
    decimal = _DECIMAL.fullmatch(text)

    def candidates() -> Iterator[str]:
        for attempt in itertools.count():
            new = _scrambled(text, attempt, letters, digits)
            if decimal:  # a number must survive `int` or `float` and back
                for at in (decimal.end(1), len(text) - 1)[: 2 if decimal[2] else 1]:
                    new = new[:at] + ("0" if text[at] == "0" else new[at].replace("0", "1")) + new[at + 1 :]
            yield new

    return _first(candidates(), lambda new: new != text and not taken(new))


_usual_word = functools.lru_cache(maxsize=4096)(_word)  # the same people and tokens come again and again


def symbols(text: str) -> str:
    """For a secret of punctuation alone, which would otherwise stand in for itself."""
    picks = noise(text, len(text))
    others = (_SYMBOLS.replace(char, "") if char in string.punctuation else char for char in text)
    return "".join(alphabet[pick % len(alphabet)] for alphabet, pick in zip(others, picks, strict=True))


def from_alphabets(text: str, alphabets: Sequence[str]) -> str:
    """For characters that were each drawn from an alphabet."""

    def like(char: str, alphabet: str) -> list[str]:
        alike = (c for c in alphabet if (c.isdigit(), c.isupper()) == (char.isdigit(), char.isupper()))
        return [other for other in alike if other.isalnum() and other.isascii()] if char.isalnum() else []

    choices = [like(char, alphabet) or [char] for char, alphabet in zip(text, alphabets, strict=True)]
    candidates = (
        "".join(each[pick % len(each)] for each, pick in zip(choices, noise(text, len(text), n), strict=True))
        for n in itertools.count()
    )
    return _first(candidates, text.__ne__)


def binary(real: bytes, as_hex: bool) -> bytes:
    """Bytes whose hex, or else whose base64, has capitals, digits and signs where that of the real ones has.

    With no sign in it, base64 doesn't say which of its two alphabets the app will write the stand-in in.
    """
    text = real.hex() if as_hex else base64.b64encode(real).decode()
    letters = "abcdef" if as_hex else string.ascii_lowercase

    def has_signs(data: bytes) -> bool:
        return base64.b64encode(data) != base64.urlsafe_b64encode(data)

    for attempt in range(_TRIES):
        spelt = pour(_scrambled(text.lower(), attempt, letters, string.digits), text)
        new = bytes.fromhex(spelt) if as_hex else base64.b64decode(spelt)
        if new != real and (has_signs(real) or not has_signs(new)):
            break
    return new


def _into(mould: str, characters: str) -> str:
    """Lays characters out among another text's punctuation."""
    if mould.isalnum():
        return characters
    supply = iter(characters)
    return "".join(next(supply) if char.isalnum() else char for char in mould)


def bare(text: str) -> str:
    return text if text.isalnum() else "".join(filter(str.isalnum, text))


def uuid(text: str) -> str:
    """Keeps the version and the variant."""
    old = bare(text).lower()
    new = noise(old, 16).hex()
    return pour(_into(text, new[:12] + old[12] + new[13:16] + old[16] + new[17:]), text)


def identifier(text: str) -> str:
    """The same characters however the number is spaced."""
    return pour(_into(text, word(fold(bare(text)))), text)


def phone(text: str) -> str:
    """Keeps the country and the area, which validators check, and the last two digits, which apps show."""
    old = bare(text)
    candidates = (f"{20_000 + number(old[-7:], 80_000, n)}{old[-2:]}" for n in itertools.count())
    return _into(text, old[:-7] + _first(candidates, lambda new: new != old[-7:] and new[1:3] != "11"))


@functools.lru_cache(maxsize=64)
def _card(old: str) -> str:
    kept = 4 if old[0] in "26" else 2

    def candidates() -> Iterator[str]:
        for attempt in itertools.count():
            middle = "".join(str(pick % 10) for pick in noise(old, len(old) - kept - 5, attempt))
            completions = (f"{old[:kept]}{middle}{digit}{old[-4:]}" for digit in string.digits)
            yield next(new for new in completions if not forms.luhn(new))

    return _first(candidates(), old.__ne__)


def card(text: str) -> str:
    """Keeps the brand, the checksum and the last four digits."""
    return _into(text, _card(bare(text)))


def iban(text: str) -> str:
    old = bare(text).lower()
    account = word(old[4:])
    return pour(_into(text, f"{old[:2]}{98 - forms.iban_remainder(f'{old[:2]}00{account}'):02}{account}"), text)


def ip(text: str) -> str:
    """An address that is as public or as private as the real one."""
    old = forms.address(text)
    assert old is not None
    if old.version == 6:
        head, _, tail = text.lower().partition(":")
        picks = noise(old.packed, len(tail))
        new = "".join(
            char if char in ":.0%" else "123456789abcdef"[pick % 15] for char, pick in zip(tail, picks, strict=True)
        )
        return pour(f"{head}:{new}", text) if "." not in tail else re.sub(r"[\d.]+$", lambda v4: ip(v4[0]), text)
    octets, ranges = text.split("."), {1: (1, 9), 2: (10, 90), 3: (100, 155)}
    network = re.match(r"10\.|(?:172|100)\.\d+\.|192\.168\.|169\.254\.|(?:\d+\.){3}", text)
    kept = network[0].count(".") if network and not old.is_global else 0

    def candidates() -> Iterator[str]:
        for attempt in itertools.count():
            spans = (ranges[len(octet)] for octet in octets)
            new = [str(low + pick % size) for (low, size), pick in zip(spans, noise(text, 4, attempt), strict=True)]
            yield ".".join(octets[:kept] + new[kept:])

    def good(candidate: str) -> bool:
        new = forms.address(candidate)
        return new is not None and new != old and new.is_global == old.is_global and not new.is_multicast

    return _first(candidates(), good)


def coordinate(text: str) -> str:
    """Keeps the whole degrees, and a spelling that survives `float` and back."""
    degrees, _, fraction = text.partition(".")
    significant = fraction.rstrip("0")
    if not significant:
        return text

    def candidates() -> Iterator[str]:
        for attempt in itertools.count():
            picks = noise(f"{degrees}.{significant}", len(significant), attempt)
            yield f"{degrees}." + "".join(str(1 + pick % 9) for pick in picks)

    new = _first(candidates(), lambda new: new != f"{degrees}.{significant}" and repr(float(new)) == new)
    return new + fraction[len(significant) :]


def birth_date(old: dt.date, today: dt.date) -> dt.date:
    """Another day that gives the same age, in the same year if there is one."""

    def age(day: dt.date) -> int:
        return today.year - day.year - ((today.month, today.day) < (day.month, day.day))

    def fit(day: dt.date) -> tuple[bool, ...]:
        # A day up to 12 can be read as a month, so that must stay so.
        is_written_alike = spellings.coinciding(day) >= ways
        return age(day) == age(old), day.year == old.year, (day.day <= 12) == (old.day <= 12), is_written_alike

    ways = spellings.coinciding(old)
    ordinals = range(max(1, old.toordinal() - 366), min(dt.date.max.toordinal(), old.toordinal() + 366))
    start = number(old.isoformat(), len(ordinals))
    best = None
    for step in range(len(ordinals)):
        day = dt.date.fromordinal(ordinals[(start + step * 37) % len(ordinals)])
        if day != old and (best is None or fit(day) > fit(best)):
            best = day
            if all(fit(day)):
                break
    return best or old
