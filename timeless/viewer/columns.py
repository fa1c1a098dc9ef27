"""A unified diff as two columns."""

import itertools
from typing import NamedTuple

from timeless.cli import verdicts

Cell = tuple[str, str, str] | None  # the text before, in and after the stretch that differs


class Pair(NamedTuple):
    left: Cell
    right: Cell
    kind: str  # same, changed or gap


def marked(one: str | None, other: str | None) -> Pair:
    if one is None or other is None:
        return Pair(None if one is None else ("", one, ""), None if other is None else ("", other, ""), "changed")
    return Pair(verdicts.differing(one, other), verdicts.differing(other, one), "changed")


def of(diff: list[str]) -> list[Pair]:
    rows, lines = list[Pair](), diff[2:] if diff[:1] and diff[0].startswith("--- ") else diff
    for is_change, group in itertools.groupby(lines, key=lambda line: line[:1] in ("-", "+")):
        run = list(group)
        if is_change:
            sides = ([each[1:] for each in run if each[0] == sign] for sign in "-+")
            rows += itertools.starmap(marked, itertools.zip_longest(*sides))
        else:
            rows += (
                Pair((each[1:], "", ""), (each[1:], "", ""), "same")
                if each[:1] == " "
                else Pair((each, "", ""), None, "gap")
                for each in run
            )
    return rows
