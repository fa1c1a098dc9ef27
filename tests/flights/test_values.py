"""The app's values into a flight, and out again."""

import collections
import dataclasses
import datetime as dt
import enum
import sys
from decimal import Decimal
from typing import Any, NamedTuple

import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.flights.plain import exactly, plain_values
from timeless.flights import codec
from timeless.flights.values import MAX_DEPTH, Copier, Dropped, Instance, Unrecordable, thaw


class Colour(enum.Enum):
    RED = "GREEN"
    GREEN = "RED"


class Level(enum.IntEnum):
    LOW = 1


class Access(enum.Flag):
    READ = 1
    WRITE = 2


class Point(NamedTuple):
    x: Any
    y: Any


@dataclasses.dataclass(frozen=True, slots=True)
class Box:
    content: Any


@dataclasses.dataclass
class Price:
    net: int

    def __post_init__(self):
        self.gross = self.net * 2


@dataclasses.dataclass(eq=False)
class Ticket:
    seat: int


class Order(pydantic.BaseModel, extra="allow"):
    content: Any
    order_id: int = pydantic.Field(0, alias="orderId")


class Numbers(pydantic.RootModel[list[int]]):
    pass


class Guarded(pydantic.BaseModel):
    _state: int = 1


class Slug(str):
    pass


class Stamp(dt.datetime):
    pass


class Lazy:
    """Like a query that runs when it is looked at."""

    def __repr__(self):
        raise AssertionError("the recorder acted")

    __iter__ = __len__ = __str__ = __repr__


def through_a_flight(value):
    return thaw(codec.decode(codec.encode(Copier().copy(value))))


@given(plain_values)
def test_plain_values_come_back(value):
    assert exactly(through_a_flight(value)) == exactly(value)


@given(plain_values, st.sampled_from([*Colour, *Level, *Access]))
def test_objects_come_back_with_whatever_they_hold(value, member):
    back = through_a_flight(Order(content=Box(Point(value, member))))
    assert (type(back), type(back.content), type(back.content.content)) == (Order, Box, Point)
    assert exactly(back.content.content.x) == exactly(value)
    assert back.content.content.y is member


@pytest.mark.parametrize(
    "value",
    [
        Access.READ | Access.WRITE,
        Access(0),
        Slug("a-b"),
        Stamp(2024, 1, 2, tzinfo=dt.UTC),
        bytearray(b"\xff"),
        collections.OrderedDict(b=1, a=2),
        collections.Counter("aab"),
        collections.deque([1, 2], maxlen=3),
        Order(content=Decimal("1.10"), orderId=7, note="extra"),
        Numbers([1, 2]),
        {Colour.RED: 1},
        {Point(1, 2): "a", Point(2, 1): "b"},
        {Box((1, Box(2)))},
    ],
    ids=repr,
)
def test_objects_come_back_as_their_own_class(value):
    back = through_a_flight(value)
    assert (type(back), back, repr(back)) == (type(value), value, repr(value))


def test_a_model_remembers_which_fields_were_set():
    assert through_a_flight(Order(content=1)).model_dump(exclude_unset=True) == {"content": 1}


def test_a_dataclass_keeps_attributes_that_are_no_fields():
    assert through_a_flight(Price(3)).gross == 6


def test_a_named_tuple_is_rebuilt_by_name():
    assert thaw(Instance("tuple", f"{__name__}:Point", {"y": 2, "x": 1})) == Point(x=1, y=2)


def test_the_app_can_change_neither_the_copy_nor_the_flight():
    value = {"rows": [[1]], "price": Price(1)}
    copy = Copier().copy(value)
    value["rows"][0].append(2)
    value["price"].net = 2
    thaw(copy)["rows"][0].append(3)
    assert thaw(copy) == {"rows": [[1]], "price": Price(1)}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (Lazy, "Lazy can't be recorded"),
        (Guarded, "Guarded can't be recorded"),
        (lambda: (n for n in [1]), "generator can't be recorded"),
        (lambda: {Ticket(1), Ticket(1)}, "only by identity"),
        (lambda: {Ticket(1): "a", Ticket(1): "b"}, "only by identity"),
    ],
)
def test_what_can_not_be_given_back_is_refused_by_name(make, message):
    with pytest.raises(Unrecordable, match=message):
        Copier().copy([make()])


@pytest.mark.parametrize("wrap", [lambda v: [v], lambda v: {1: v}, lambda v: (v,), Box])
def test_whatever_depth_is_recorded_can_be_read(wrap):
    value, deepest = 1, None
    with pytest.raises(Unrecordable, match="nested more than 64 deep"):  # noqa: PT012
        for _ in range(MAX_DEPTH + 2):
            Copier().copy(value := wrap(value))
            deepest = value
    assert through_a_flight(deepest) == deepest


def test_a_copy_stops_when_its_room_is_used_up():
    copier = Copier(1000)
    with pytest.raises(Unrecordable, match="too large"):
        copier.copy([["x" * 100]] * 1000)
    assert copier.size < 2000


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (Instance("dataclass", "this:Zen", {}), "has not imported"),
        (Instance("adapted", "builtins:print", "x"), "has not imported"),
        (Instance("adapted", "tests.flights.test_values:Lazy", []), "can't be rebuilt"),
        (Instance("enum", f"{__name__}:Colour", "BLUE"), "no longer fits"),
        (Instance("tuple", f"{__name__}:Point", {"x": 1}), "no longer fits"),
        (Dropped("an image", 10, b""), "lacks an image"),
    ],
)
def test_thawing_imports_nothing_and_guesses_nothing(value, message):
    with pytest.raises(Unrecordable, match=message):
        thaw([value])
    assert "this" not in sys.modules
