"""Plain data to msgpack and back. A type that msgpack lacks is an array that starts with a tag."""

import datetime as dt
import uuid
import zoneinfo
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from types import MappingProxyType
from typing import Any

import msgpack

from timeless.flights.values import ADDRESSES, Dropped, Instance

MAX_DEPTH = 3 * 64 + 16  # a value at its own limit, where each level may take three here
MAX_VALUES = 2**20  # a byte of msgpack can become a list, so a limit on bytes doesn't bound memory
_TOO_DEEP, _UNKNOWN = "its values are nested too deep", "it holds a value of an unknown type"
_TOO_MANY = f"it holds more than the limit of {MAX_VALUES:,} values"


def _moment(value: dt.datetime | dt.time) -> list[Any]:
    zone, offset = getattr(value.tzinfo, "key", None), value.utcoffset()
    fields = [value.isoformat(), value.fold, zone]
    if zone is None and offset is not None:
        with suppress(NotImplementedError):
            if (name := value.tzname()) not in (None, dt.timezone(offset).tzname(None)):
                fields.append(name)
    return fields


def _from_moment(cls: Any) -> Callable[..., Any]:
    def decode(text: str, fold: int, zone: str | None, name: str | None = None) -> Any:
        value = cls.fromisoformat(text).replace(fold=fold)
        if name is not None:
            return value.replace(tzinfo=dt.timezone(value.utcoffset(), name))
        # Where this machine lacks the zone, or has other rules for it, the offset still gives the instant.
        with suppress(zoneinfo.ZoneInfoNotFoundError):
            if zone and (zoned := value.replace(tzinfo=zoneinfo.ZoneInfo(zone))).utcoffset() == value.utcoffset():
                return zoned
        return value

    return decode


class _Pairs(list[Any]):
    """A map with keys other than text, which many msgpack readers refuse."""


def _text(value: Any) -> list[Any]:
    return [str(value)]


def _whole(value: int) -> list[Any]:
    return [value.to_bytes(value.bit_length() // 8 + 1, signed=True)]


def _exactly(cls: type, *kinds: type) -> Callable[..., Any]:
    def decode(*fields: Any) -> Any:
        if tuple(map(type, fields[: len(kinds)])) != kinds:
            raise TypeError
        return cls(*fields)

    return decode


# The position in this table is the tag, so new rows go at the end.
_TYPES: list[tuple[type, Callable[[Any], list[Any]], Callable[..., Any]]] = [
    (tuple, list, lambda *items: items),
    (set, list, lambda *items: set(items)),
    (frozenset, list, lambda *items: frozenset(items)),
    (_Pairs, list, lambda *items: dict(items)),
    (int, _whole, lambda data: int.from_bytes(data, signed=True)),
    (Decimal, _text, _exactly(Decimal, str)),
    (uuid.UUID, lambda value: [value.bytes], lambda data: uuid.UUID(data.hex())),
    (dt.datetime, _moment, _from_moment(dt.datetime)),
    (dt.time, _moment, _from_moment(dt.time)),
    (dt.date, _text, dt.date.fromisoformat),
    (dt.timedelta, lambda value: [value.days, value.seconds, value.microseconds], dt.timedelta),
    (Instance, lambda value: [value.form, value.type, value.state], _exactly(Instance, str, str)),
    (Dropped, lambda value: [value.reason, value.size, value.digest], _exactly(Dropped, str, int, bytes)),
    *((cls, _text, _exactly(cls, str)) for cls in ADDRESSES),
]
_ENCODERS = {cls: (msgpack.ExtType(tag, b""), encode) for tag, (cls, encode, _) in enumerate(_TYPES)}
_NESTED = frozenset({list, tuple, set, frozenset, dict, MappingProxyType, Instance})


def _tagged(value: Any) -> Any:
    if type(value) is MappingProxyType:
        return dict(value)
    tag, encode = _ENCODERS[type(value)]
    return [tag, *encode(value)]


def prepared(value: Any) -> Any:
    """Tags the maps that need it. msgpack offers no hook for those, as it does for other types."""
    cls = type(value)
    if cls not in _NESTED:
        return value
    if cls is dict or cls is MappingProxyType:
        if all(type(key) is str for key in value):
            return {key: prepared(item) for key, item in value.items()}
        return _Pairs([prepared(key), prepared(item)] for key, item in value.items())
    if cls is Instance:
        return Instance(value.form, value.type, prepared(value.state))
    if not _NESTED.isdisjoint(map(type, value)):
        return cls(map(prepared, value))
    return value


def encode_prepared(value: Any) -> bytes:
    data: bytes = msgpack.packb(
        value, default=_tagged, strict_types=True, unicode_errors="surrogatepass", buf_size=8192
    )
    return data


def encode(value: Any) -> bytes:
    return encode_prepared(prepared(value))


def _untagged(items: list[Any]) -> Any:
    if not items or type(items[0]) is not msgpack.ExtType:
        return items
    if items[0].code >= len(_TYPES):
        raise ValueError(_UNKNOWN)
    cls, _, decode = _TYPES[items[0].code]
    try:
        return decode(*items[1:])
    except (ArithmeticError, AttributeError, OSError, TypeError, ValueError):
        raise ValueError(f"it holds a malformed {cls.__name__}") from None


def _check(value: Any, depth: int = 0) -> None:
    cls = type(value)
    if depth > MAX_DEPTH:
        raise ValueError(_TOO_DEEP)
    if cls in (msgpack.ExtType, msgpack.Timestamp):
        raise ValueError(_UNKNOWN)
    if cls is Instance:
        value = [value.state]
    elif cls is dict:
        value = [*value, *value.values()]
    elif cls not in _NESTED:
        return
    for item in value:
        _check(item, depth + 1)


def _reader(data: bytes) -> Any:
    room = MAX_VALUES

    def counted(items: Any) -> Any:
        nonlocal room
        room -= len(items) + 6
        if room < 0:
            raise ValueError(_TOO_MANY)
        return items

    reader = msgpack.Unpacker(
        list_hook=lambda items: _untagged(counted(items)),
        object_hook=counted,
        unicode_errors="surrogatepass",
        strict_map_key=False,
        max_array_len=MAX_VALUES,
        max_buffer_size=len(data),
    )
    reader.feed(data)
    return reader


def _whole_reader(data: bytes) -> Any:
    """Skims first: unpacking reserves room for whatever lengths the arrays claim."""
    skimmer = _reader(data)
    try:
        skimmer.skip()
    except msgpack.StackError:
        raise ValueError(_TOO_DEEP) from None
    except (msgpack.UnpackException, ValueError):
        raise ValueError("it doesn't hold msgpack") from None
    if skimmer.tell() != len(data):
        raise ValueError("it doesn't hold one msgpack value")
    return _reader(data)


def decode(data: bytes) -> Any:
    value = _whole_reader(data).unpack()
    _check(value)
    return value


def decode_first(data: bytes, key: str) -> Any:
    """The first entry of a map, without the cost of the rest."""
    reader = _whole_reader(data)
    with suppress(ValueError):  # not a map
        if reader.read_map_header() and reader.unpack() == key:
            return reader.unpack()
    raise ValueError(f"it doesn't begin with a {key}")
