"""Lays a route's slice of the graph out in three columns: the route, its protections, its effects."""

import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

from sparda import facts
from sparda.facts import Effect, Route
from sparda.rules import reading
from sparda.viewer import exercise
from timeless.cli import output
from timeless.flights.model import Flight

_LEFTS, _WIDTHS = (2, 290, 790), (230, 420, 400)
_LINE, _PADDING, _GAP, _TOP, _BYPASS, _LETTER = 16, 9, 12, 24, 36, 7.3
MAX_BOXES = 60  # in a column


class Box(NamedTuple):
    lines: list[str]
    place: str
    state: str
    tone: str  # good if flights have exercised it, and warn for a blind spot
    text: str
    after: int | None = None  # of an effect: the last guard that stands before it
    x: int = 0
    y: int = 0
    width: int = 0

    @property
    def height(self) -> int:
        return (len(self.lines) + 2) * _LINE + 2 * _PADDING - 2


def _box(column: int, text: str, place: str, state: str, tone: str) -> Box:
    letters = int((_WIDTHS[column] - 2 * _PADDING) / _LETTER)
    place = place if len(place) <= letters else f"…{place[1 - letters :]}"
    return Box(textwrap.wrap(text, letters, max_lines=5, placeholder="…") or [""], place, state, tone, text)


def _in_words(effect: Effect) -> str:
    if effect.kind == facts.RESPONSE:
        return "answer with success" if effect.op == "success" else f"answer {effect.target}"
    verb = "read" if effect.kind == facts.DB_READ else "send mail" if effect.op == "mail" else effect.op
    noun = {facts.HTTP_CALL: "call: ", facts.FS_READ: "file: ", facts.FS_WRITE: "file: "}.get(effect.kind, "")
    return verb if effect.op == "mail" else f"{noun}{verb} {effect.target}".strip()


def _counted(verb: str, count: int | None) -> tuple[str, str]:
    if count is None:
        return "flights don't record this", ""
    return (f"{verb} in {output.flights(count)}", "good") if count else (f"no flight shows it {verb}", "")


def _columns(route: Route, flights: list[Flight], total: int) -> list[list[Box]]:
    groups: dict[str, list[Effect]] = {}
    for each in route.effects:
        if each.kind != facts.ENTROPY and (each.kind != facts.RESPONSE or reading.is_answer(each)):
            groups.setdefault(_in_words(each), []).append(each)
    read, effects, passed = reading.Reading(route), [], [0] * len(route.guards)
    for text, group in groups.items():
        count = exercise.of_effects(group, flights) if group[0].kind in exercise.SEEN_IN_FLIGHTS else None
        for at in (before := exercise.guards_before(route, read, group)):
            passed[at] = max(passed[at], count or 0)
        box = _box(2, text, f"{group[0].file}:{group[0].line}", *_counted("done", count))
        effects.append(box._replace(after=max(before, default=None)))
    effects.sort(key=lambda each: -1 if each.after is None else each.after)
    guards = [
        _box(1, read.describe(read.load(route, condition)), f"{at.file}:{at.line}", *_counted("passed", count))
        for (at, condition, _), count in zip(route.guards, passed, strict=True)
    ]
    spots = [
        _box(1, f"{each.name}: {each.why}", f"{each.file}:{each.line}", "a blind spot", "warn")
        for each in route.blind_spots
    ]
    entry = _box(0, route.label, f"{route.handler.file}:{route.handler.line}", output.flights(total), "db")
    return [[entry], guards + spots, effects]


def _curve(start: tuple[float, float], to: Box) -> str:
    middle, level = (start[0] + to.x) / 2, to.y + to.height / 2
    return f"M{start[0]} {start[1]}C{middle} {start[1]} {middle} {level} {to.x} {level}"


def _lines(entry: Box, guards: list[Box], effects: list[Box]) -> Iterator[str]:
    """The way to an effect that no guard stands before runs above them all."""
    right, level = _LEFTS[1] + _WIDTHS[1], _TOP + _BYPASS / 2
    yield from (_curve((entry.x + entry.width, level), each) for each in guards[:1])
    yield from (f"M{each.x + each.width / 2} {each.y - _GAP}v{_GAP}" for each in guards[1:])
    if any(each.after is None for each in effects):
        yield f"M{entry.x + entry.width} {level}H{right}"
    for each in effects:
        guard = None if each.after is None else guards[min(each.after, len(guards) - 1)]
        yield _curve((right, guard.y + guard.height / 2 if guard else level), each)


def of(route: Route, flights: list[Flight], total: int) -> dict[str, Any]:
    every, placed = _columns(route, flights, total), list[list[Box]]()
    for boxes, left, width, top in zip(every, _LEFTS, _WIDTHS, (_TOP, _TOP + _BYPASS, _TOP), strict=True):
        placed.append([])
        for box in boxes[:MAX_BOXES]:
            placed[-1].append(box._replace(x=left, y=top, width=width))
            top += box.height + _GAP
    (entry,), middle, effects = placed
    boxes, titles = [entry, *middle, *effects], ("route", "protections" if route.guards else "no protection", "effects")
    return {
        "boxes": boxes,
        "paths": list(_lines(entry, middle[: len(route.guards)], effects)),
        "titles": list(zip(_LEFTS, titles, strict=True)),
        "size": (_LEFTS[2] + _WIDTHS[2] + 2, max(each.y + each.height for each in boxes) + 2),
        "left_out": sum(map(len, every)) - len(boxes),
    }
