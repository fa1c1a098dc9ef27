"""Plain data to msgpack and back."""

import datetime as dt
import ipaddress
import uuid
from decimal import Decimal
from zoneinfo import ZoneInfo

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.flights.plain import exactly, plain_values
from timeless.flights import codec
from timeless.flights.values import Dropped, Instance

PARIS = ZoneInfo("Europe/Paris")


def tagged(tag, *fields):
    return msgpack.packb([msgpack.ExtType(tag, b""), *fields])


@given(plain_values)
def test_any_plain_value_comes_back_with_its_types(value):
    assert exactly(codec.decode(codec.encode(value))) == exactly(value)


@pytest.mark.parametrize(
    "value",
    [
        [2**63, 2**64 - 1, 2**64, -(2**63), -(2**63) - 1, 10**5000, -(10**5000)],
        [Decimal("1.10"), Decimal("-0"), Decimal("1E+400"), Decimal("NaN"), Decimal("sNaN")],
        [float("nan"), float("-inf"), -0.0, 1.0, 1, True],
        [b"", b"\xff\x00", "", "\ud800", "\0"],
        ["2024-01-02", "2024-01-02T03:04:05+00:00", "1.10", str(uuid.UUID(int=1))],
        dt.datetime(2024, 10, 27, 2, 30, tzinfo=PARIS, fold=1),
        dt.datetime(2024, 3, 31, 2, 30, tzinfo=PARIS),
        dt.datetime(2024, 1, 2, tzinfo=dt.timezone(dt.timedelta(hours=1), "CET")),
        dt.time(9, tzinfo=PARIS),
        {1: "int", "1": "text", b"1": "bytes", None: "none", (1, 2): "tuple", 1.5: {2: 3}},
        [[], (), set(), frozenset(), {}, [()], ((),), [[0, 1]]],
        {Instance("tuple", "app:Point", {"x": {1: 2}})},
    ],
    ids=lambda value: type(value).__name__,
)
def test_awkward_values_come_back(value):
    assert exactly(codec.decode(codec.encode(value))) == exactly(value)


@pytest.mark.parametrize(
    ("tag", "fields", "value"),
    [
        (0, [1, 2], (1, 2)),
        (1, [1], {1}),
        (2, [1], frozenset({1})),
        (3, [[1, "a"]], {1: "a"}),
        (4, [b"\x01" + bytes(8)], 2**64),
        (5, ["1.10"], Decimal("1.10")),
        (6, [bytes(16)], uuid.UUID(int=0)),
        (7, ["2024-01-02T00:00:00+01:00", 0, "Europe/Paris"], dt.datetime(2024, 1, 2, tzinfo=PARIS)),
        (8, ["03:04:00", 0, None], dt.time(3, 4)),
        (9, ["2024-01-02"], dt.date(2024, 1, 2)),
        (10, [1, 2, 3], dt.timedelta(1, 2, 3)),
        (11, ["enum", "app:Colour", "RED"], Instance("enum", "app:Colour", "RED")),
        (12, ["a body", 3, b"x"], Dropped("a body", 3, b"x")),
        (13, ["192.0.2.1"], ipaddress.ip_address("192.0.2.1")),
        (14, ["2001:db8::1"], ipaddress.ip_address("2001:db8::1")),
        (15, ["192.0.2.1/24"], ipaddress.ip_interface("192.0.2.1/24")),
        (16, ["2001:db8::1/64"], ipaddress.ip_interface("2001:db8::1/64")),
        (17, ["192.0.2.0/24"], ipaddress.ip_network("192.0.2.0/24")),
        (18, ["2001:db8::/64"], ipaddress.ip_network("2001:db8::/64")),
    ],
)
def test_tags_are_as_documented(tag, fields, value):
    assert codec.encode(value) == tagged(tag, *fields)
    assert exactly(codec.decode(tagged(tag, *fields))) == exactly(value)


@pytest.mark.parametrize("zone", ["Mars/Olympus", "America/Chicago"])
def test_the_instant_survives_where_the_zone_is_unknown_or_has_other_rules(zone):
    value = codec.decode(tagged(7, "2024-01-02T03:00:00+02:00", 0, zone))
    assert value.isoformat() == "2024-01-02T03:00:00+02:00"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (tagged(99), "unknown type"),
        (msgpack.packb([1, msgpack.ExtType(0, b"")]), "unknown type"),
        (msgpack.packb(msgpack.Timestamp(1)), "unknown type"),
        (tagged(1, []), "malformed set"),
        (tagged(5, "one"), "malformed Decimal"),
        (tagged(7, "2024-01-02", 0, "../zone"), "malformed datetime"),
        (tagged(10, 10**12), "malformed timedelta"),
        (tagged(11, 1, 2, 3), "malformed Instance"),
        (b"\xdd\xff\xff\xff\xff", "doesn't hold msgpack"),
        (b"\x01\x02", "one msgpack value"),
    ],
)
def test_malformed_data_is_refused(data, message):
    with pytest.raises(ValueError, match=message):
        codec.decode(data)


@given(st.integers(0, 20), st.lists(plain_values, max_size=4))
def test_any_fields_under_any_tag_give_a_value_or_a_refusal(tag, fields):
    data = bytes([0x91 + len(fields), 0xC7, 0, tag]) + b"".join(map(codec.encode, fields))
    try:
        value = codec.decode(data)
    except ValueError:
        return
    assert exactly(codec.decode(codec.encode(value))) == exactly(value)
