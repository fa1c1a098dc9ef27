"""Other spellings of a value: encodings, digests, and the ways to write a date."""

import base64
import datetime as dt
import functools
import hashlib
import re
from collections.abc import Iterator

from timeless import hooks

Pair = tuple[str, str]  # a real spelling, and its stand-in
DIGESTS = ("md5", "sha1", "sha256", "sha512", "sha384", "sha224")
_MAKERS = [hooks.unhooked(getattr(hashlib, name)) for name in DIGESTS]
_MONTHS = "January February March April May June July August September October November December".split()
_DATE_FORMS = (
    *("{y}-{m:02}-{d:02}", "{y}/{m:02}/{d:02}", "{y}.{m:02}.{d:02}", "{y}{m:02}{d:02}", "{y}, {m}, {d}"),
    *(f"{{d:02}}{s}{{m:02}}{s}{{y}}" for s in "/.-"),
    *(f"{{m:02}}{s}{{d:02}}{s}{{y}}" for s in "/-"),
    *("{d}/{m}/{y}", "{m}/{d}/{y}", "{d}.{m}.{y}"),
    *(f"{{{month}}} {day}, {{y}}" for month in "Bb" for day in ("{d:02}", "{d}")),
    *(f"{day} {{{month}}} {{y}}" for month in "Bb" for day in ("{d:02}", "{d}")),
)


def of_bytes(data: bytes) -> list[str]:
    digits, standard = data.hex(), base64.b64encode(data).decode().rstrip("=")
    spellings = [
        digits,
        standard,
        standard.replace("+", "-").replace("/", "_"),
        base64.b32encode(data).decode().rstrip("="),
    ]
    if len(data) == 16:
        spellings.append(f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}")
    return spellings


def encoded(real: bytes, stand_in: bytes) -> Iterator[Pair]:
    return zip(of_bytes(real), of_bytes(stand_in), strict=False)


@functools.lru_cache(maxsize=256)
def _remembered(data: bytes) -> list[bytes]:
    return [make(data, usedforsecurity=False).digest() for make in _MAKERS]


def digests(data: bytes) -> list[bytes]:
    return _remembered(data) if len(data) <= 256 else _remembered.__wrapped__(data)


def _written(day: dt.date) -> list[str]:
    month = _MONTHS[day.month - 1]
    return [form.format(y=day.year, m=day.month, d=day.day, B=month, b=month[:3]) for form in _DATE_FORMS]


def of_date(real: dt.date, stand_in: dt.date) -> Iterator[Pair]:
    return zip(_written(real), _written(stand_in), strict=True)


def dates_in(text: str) -> list[dt.date]:
    """The day that a text spells, or the two that it may spell."""
    numbers = [int(number) for number in re.findall(r"\d{1,8}", text[:40], re.ASCII)]
    named = [index + 1 for index, month in enumerate(_MONTHS) if month[:3].lower() in text[:40].lower()]
    if named and len(numbers) >= 2:
        readings = [(numbers[1], named[0], numbers[0])]
    elif len(numbers) >= 3:
        first, second, third = numbers[:3]
        readings = [(first, second, third)] if first > 31 else [(third, second, first), (third, first, second)]
    else:
        readings = [(number // 10000, number // 100 % 100, number % 100) for number in numbers[:1]]
    days = []
    for year, month, day in readings:
        try:
            days.append(dt.date(year, month, day))
        except ValueError:
            continue
    return [day for day in days if day.year >= 1000]
