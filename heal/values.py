"""The values that a request was told, those that it gave out, and replays in which the first are changed."""

import datetime as dt
import functools
import itertools
import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from heal.expectation import content
from timeless.flights import codec, model
from timeless.flights.model import Flight
from timeless.redaction import sql as outlines
from timeless.replay.aliases import scrambled
from virtualizers.shadow import effects, leaves, replies

BODY = "the body"
_MAX_SOURCES = 60
_NUMBER, _DATE = re.compile(r"-?\d{1,15}(\.\d+)?"), re.compile(r"(\d{4}-\d\d-\d\d)(.*)", re.S)
_CATEGORY = re.compile(
    "(?i)currency|kind|type|status|state|category|plan|tier|level|role|unit|country|region|zone|locale|lang|format"
    "|mode|method|event|action|sort|order|period|interval|frequency|size|grade|class|channel|provider|scheme|priority"
)
Field = tuple[str, ...]  # where a value went, and the keys that lead to it there
Change = tuple[str, str, Any, Any]


class Source(NamedTuple):
    question: tuple[Any, ...]  # the kind of call that first gave it, and how many of that kind came before
    owner: str
    name: str

    @property
    def is_id(self) -> bool:
        return leaves.Leaf(self.owner, self.name, None).is_id

    def __str__(self) -> str:
        is_column = not self.owner.startswith("(")
        return f"{self.owner}.{self.name}".strip(".") if is_column else f"the {self.owner[1:-1]}'s {self.name}"


def sources(flight: Flight, void: Iterable[int] = ()) -> dict[Source, list[Any]]:
    """A value that is read again is the same source."""
    told: list[tuple[tuple[Any, ...], list[leaves.Leaf]]] = [((), leaves.given(flight, ()))]
    asked, skipped = Counter[tuple[Any, ...]](), set(void)
    for index, event in enumerate(flight.events):
        if index not in skipped and event.source != model.KEY and event.source not in model.READS:
            asked[kind := replies.kind(event)] += 1
            told.append(((*kind, asked[kind]), leaves.listed(functools.partial(leaves.answer, event))))
    found: dict[Source, list[Any]] = defaultdict(list)
    first: dict[tuple[str, str, str], Source] = {}
    for question, given in told:
        for leaf in given:
            source = Source(question, leaf.owner, leaf.name)
            if first.setdefault((leaf.owner, leaf.name, repr(leaf.value)), source) == source or source in found:
                found[source].append(leaf.value)
    return dict(list(found.items())[-_MAX_SOURCES:])


def is_number(value: Any) -> bool:
    return type(value) in (int, float, Decimal) or (type(value) is str and bool(_NUMBER.fullmatch(value)))


def is_a_category(leaf: leaves.Leaf) -> bool:
    """One of a few words that many rows share."""
    is_word = type(leaf.value) is str and not leaf.is_id and not re.search(r"\d{3}", leaf.value)
    return is_word and bool(_CATEGORY.search(leaf.name))


def form(value: Any) -> str:
    if is_number(value):
        return "number" if float(value) else "zero"
    is_date = isinstance(value, dt.date) or (type(value) is str and _DATE.match(value))
    return "date" if is_date else "nothing" if value in (None, "") else type(value).__name__


def _nudged(value: Any) -> Any:
    """Another value of the same form."""
    if type(value) is bool:
        return not value
    if is_number(value):
        number = Decimal(str(value))
        return type(value)(number + number // 2 + 1) if number.is_finite() and abs(number) < 10**18 else value
    if isinstance(value, dt.date):
        return value + dt.timedelta(days=3) if value.year < 9999 else value
    if isinstance(value, uuid.UUID):
        return uuid.UUID(int=value.int ^ 1)
    if type(value) is str and (match := _DATE.match(value)):
        return f"{match[1][:8]}{(int(match[1][8:]) + 2) % 28 + 1:02}{match[2]}"
    return scrambled(value)


def changes(source: Source, old: list[Any], new: Iterable[Any]) -> list[Change]:
    pairs = zip(old, itertools.cycle(new), strict=False)
    return [(source.owner, source.name, one, other) for one, other in pairs if repr(one) != repr(other)]


def nudges(told: dict[Source, list[Any]]) -> dict[Source, list[Change]]:
    found = {source: changes(source, old, map(_nudged, old)) for source, old in told.items()}
    return {source: each for source, each in found.items() if each}


def variant(changed: list[Change]) -> dict[str, str]:
    return {"kind": "substituted", "values": codec.encode(changed).hex()}


def flattened(value: Any, path: Field) -> Iterator[tuple[Field, Any]]:
    """A list's items share a field."""
    waiting = [(path, value)]
    for path, value in waiting:
        if type(value) is dict and value:
            waiting += (((*path, key), item) for key, item in value.items())
        elif type(value) is list and value:
            waiting += ((path, item) for item in value)
        else:
            yield path, value


def _sent(flight: Flight) -> Iterator[tuple[Field, Any]]:
    yield from flattened(content(flight.response), (BODY,))
    made = Counter[effects.Write]()
    for write, event in effects.standing(list(flight.events)):
        made[write] += 1
        where = str(write) + f" (number {made[write]})" * (made[write] > 1)
        if text := effects.sql_of(event):
            columns, given = outlines.read(text).parameters, event.ask["parameters"] or ()
            for each in given if event.call == "executemany" else [given]:
                pairs = each.items() if type(each) is dict else enumerate(each)
                yield from (((where, columns[key].name), value) for key, value in pairs if key in columns)
        elif write.source == model.HTTP:
            yield from (((where, each.name), each.value) for each in leaves.within(event.ask["body"]))


def fields(flight: Flight) -> dict[Field, list[Any]]:
    """Those of the response, and of each write that stands."""
    found = defaultdict(list)
    for field, value in _sent(flight):
        found[field].append(value)
    return dict(found)


def in_words(field: Field) -> str:
    return f"`{'.'.join(field[1:])}` in {field[0]}" if any(field[1:]) else field[0]
