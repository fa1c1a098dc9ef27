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
_IN_NEWS = "Jan. Feb. March April May June July Aug. Sept. Oct. Nov. Dec.".split()  # Django's default
_NAMED, _DAYS = ("{B}", "{b}", "{N}", "{b}."), ("{d:02}", "{d}", "{d}{th}")
_DATE_FORMS = (
    *("{y}-{m:02}-{d:02}", "{y}/{m:02}/{d:02}", "{y}.{m:02}.{d:02}", "{y}{m:02}{d:02}", "{y}, {m}, {d}"),
    *(f"{{d:02}}{s}{{m:02}}{s}{{y}}" for s in "/.-"),
    *(f"{{m:02}}{s}{{d:02}}{s}{{y}}" for s in "/-"),
    *("{d}/{m}/{y}", "{m}/{d}/{y}", "{d}.{m}.{y}"),
    *(f"{month} {day}{comma} {{y}}" for month in _NAMED for day in _DAYS for comma in (",", "")),
    *(f"{day} {month}{comma} {{y}}" for month in _NAMED for day in (*_DAYS, "{d}.") for comma in ("", ",")),
    *(f"{day}{s}{{b}}{s}{{y}}" for s in "-/" for day in _DAYS[:2]),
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
    ordinal = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    parts = {"y": day.year, "m": day.month, "d": day.day, "th": ordinal}
    parts |= {"B": month, "b": month[:3], "N": _IN_NEWS[day.month - 1]}
    return [form.format_map(parts) for form in _DATE_FORMS]


def coinciding(day: dt.date) -> set[str]:
    """Which ways to write a part of this day give the same text. A stand-in needs them all, or it can't tell them."""
    name, short = _MONTHS[day.month - 1], _IN_NEWS[day.month - 1]
    found = {"day": day.day > 9, "month": day.month > 9, "short": len(name) == 3}
    found |= {"whole": short == name, "dotted": short == f"{name[:3]}."}
    return {way for way, is_same in found.items() if is_same}


def of_date(real: dt.date, stand_in: dt.date) -> Iterator[Pair]:
    return iter(dict.fromkeys(zip(_written(real), _written(stand_in), strict=True)))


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
