"""Tells at the speed of C that a text needs no closer look. Most of a flight is such text."""

import re
from typing import NamedTuple

from timeless.redaction import encodings, forms

# What begins an escape, a document, or a label with its value.
_SIGNS = re.compile("[\\\\%&{\\[\ufeff\xc2-\xf4]")
_BETWEEN = re.compile(r"(?:[ \t\r\n0-9{}\[\]:,.eE+-]++|true|false|null)*+")
_SPACES = str.maketrans("{}[]:,", "      ")
_LABELS = "\"'=<"


def is_flat(text: str) -> bool:
    """Whether nothing is wrapped in a text: no escapes, JSON, base64 or hex."""
    has_signs = any(map(text.__contains__, "\\%&{[")) if len(text) > 100 and text.isascii() else _SIGNS.search(text)
    return not has_signs and not encodings.may_wrap(text)


def is_quiet(text: str) -> bool:
    """Whether a flat text holds nothing that its form or a label would give away."""
    return not any(map(text.__contains__, _LABELS)) and not any(forms.scan(text))


class Outline(NamedTuple):
    """A JSON document without escapes, split at its quotes: every other part is a key or a string."""

    parts: list[str]
    keys: set[str]
    numbers: list[str]

    @property
    def strings(self) -> set[str]:
        return set(self.parts[1::2])

    def strings_under(self, keys: set[str]) -> list[tuple[str, str]] | None:
        """None if one of these keys holds anything but a string."""
        parts = self.parts
        places = [at for at in range(1, len(parts) - 1, 2) if parts[at] in keys and parts[at + 1].lstrip()[:1] == ":"]
        return (
            [(parts[at], parts[at + 2]) for at in places]
            if all(parts[at + 1].strip() == ":" for at in places)
            else None
        )


def outline(text: str) -> Outline | None:
    if "\\" in text or not len(parts := text.split('"')) % 2 or not _BETWEEN.fullmatch(between := " ".join(parts[::2])):
        return None
    keys = {string for string, after in zip(parts[1::2], parts[2::2], strict=True) if after.lstrip()[:1] == ":"}
    return None if parts[-1].strip() == ":" else Outline(parts, keys, between.translate(_SPACES).split())
