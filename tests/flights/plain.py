"""Values that a flight holds as they are, and a comparison that is stricter than `==`."""

import datetime as dt
from zoneinfo import ZoneInfo

from hypothesis import strategies as st

from timeless.flights.values import SEQUENCES, Instance

_offsets = st.integers(-86399, 86399).map(lambda seconds: dt.timezone(dt.timedelta(seconds=seconds)))
_named = st.sampled_from(["UTC", "Europe/Dublin", "America/St_Johns", "Australia/Lord_Howe"]).map(ZoneInfo)
_zones = st.none() | _offsets | _named
_keys = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.integers(-(2**300), 2**300),
    st.floats(allow_nan=False),
    st.decimals(allow_nan=False),
    st.text(st.characters(exclude_categories=())),
    st.binary(),
    st.uuids(),
    st.dates(),
    st.dates().map(str),
    st.datetimes(timezones=_zones),
    st.times(timezones=_zones),
    st.timedeltas(),
    st.ip_addresses(),
)
_hashable = _keys | st.tuples(_keys, _keys) | st.frozensets(_keys, max_size=2)
plain_values = st.recursive(
    _keys | st.floats() | st.decimals() | st.sets(_hashable, max_size=3),
    lambda inner: st.one_of(
        st.lists(inner, max_size=4),
        st.lists(inner, max_size=4).map(tuple),
        st.dictionaries(st.text(), inner, max_size=4),
        st.dictionaries(_hashable, inner, max_size=4),
    ),
    max_leaves=10,
)


def exactly(value):
    """Tells 1 from 1.0, 1.1 from 1.10, one zone from another and one order of keys from another."""
    cls = type(value)
    if cls is dict:
        return "dict", [(exactly(key), exactly(item)) for key, item in value.items()]
    if cls in SEQUENCES:
        items = list(map(exactly, value))
        return cls.__name__, items if cls in (list, tuple) else sorted(items, key=repr)
    if cls is Instance:
        return value.form, value.type, exactly(value.state)
    return cls.__name__, hex(value) if cls is int else repr(value)
