"""Puts this machine's own values where a flight has stand-ins for them."""

from collections.abc import Iterable
from typing import Any

from timeless.flights.model import Flight
from timeless.redaction import configuration
from timeless.redaction.find import Finder
from timeless.redaction.rewrite import Substitution
from timeless.redaction.rules import Rules
from timeless.redaction.spellings import Pair
from timeless.redaction.table import Table
from timeless.redaction.words import words

_ROTATED = str.maketrans(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789",
    "bcdefahijklmnopqrstuvwxyzgBCDEFAHIJKLMNOPQRSTUVWXYZG0234567891",
)


def scrambled(value: Any) -> Any:
    """Other letters and digits, in the same shape."""
    if type(value) is bytes:
        return value.decode().translate(_ROTATED).encode() if value.isascii() else bytes(each ^ 1 for each in value)
    return value.translate(_ROTATED) if type(value) is str else value


def applied(flight: Flight, replacements: Iterable[Pair]) -> Flight:
    table = Table()
    for stand_in, value in replacements:
        table.add(stand_in, value, glued=len(stand_in) >= 12)
    return Substitution(table).flight(flight) if table else flight


def _texts(value: object) -> list[str]:
    finder = Finder(Rules())
    finder.value(value)
    return finder.given


def pairs(stand_in: object, value: object) -> list[Pair]:
    """The parts of two values, and their words, side by side. There are none if the shapes differ."""
    old, new = _texts(stand_in), _texts(value)
    if [len(text) for text in old] != [len(text) for text in new]:
        return []
    wholes = list(zip(old, new, strict=True))
    parts = [pair for one, other in wholes for pair in zip(words(one), words(other), strict=False) if len(pair[0]) >= 4]
    return [pair for pair in wholes + parts if pair[0] != pair[1]]


def with_local_settings(flight: Flight, local: configuration.Configuration) -> Flight:
    """So that `header == settings.API_KEY` holds here as it did there."""
    if not flight.redaction.settings:
        return flight
    known = local.secrets | local.personal
    return applied(
        flight,
        [(stand_in, known[name]) for name, stand_in in flight.redaction.settings.items() if name in known],
    )
