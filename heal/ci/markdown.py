"""Markdown in which foreign text stays text.

Backslashes would not do: GitHub still makes links of addresses, and acts on `@name` and `fixes #1`. In code it doesn't.
"""

import re
from collections.abc import Iterable

from timeless.cli import terminal

_MAX_LINE, _MAX_LINES, _MAX_ITEMS = 500, 60, 50
_CUT = "The rest is too long to show."


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _line(text: object) -> str:
    return terminal.clipped(terminal.safe(str(text)), _MAX_LINE)


def code(text: object) -> str:
    """Not for a table's cell, which a `|` would end."""
    line = _line(text) or " "
    fence, padding = _fence(line, 1), " " * ("`" in line)
    return f"{fence}{padding}{line}{padding}{fence}"


def block(lines: list[str], language: str = "text") -> str:
    text = "\n".join([*map(_line, lines[:_MAX_LINES]), *["…"] * (len(lines) > _MAX_LINES)])
    return f"{_fence(text, 3)}{language}\n{text}\n{_fence(text, 3)}" if lines else ""


def items(written: Iterable[str]) -> str:
    """A list, of lines that are Markdown already."""
    lines = list(written)
    more = [f"and {len(lines) - _MAX_ITEMS:,} more"] * (len(lines) > _MAX_ITEMS)
    return "\n".join(f"- {line}" for line in (*lines[:_MAX_ITEMS], *more))


def document(blocks: Iterable[str], limit: int) -> str:
    """Of at most so many bytes. It is cut between blocks, since a cut inside one would leave its code open."""
    taken, room = [], limit - len(_CUT) - 1
    for each in filter(None, blocks):
        if (room := room - len(each.encode()) - 2) < 0:
            taken.append(_CUT)
            break
        taken.append(each)
    return "\n\n".join(taken) + "\n"
