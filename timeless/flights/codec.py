"""Plain data to msgpack and back. A type that msgpack lacks is an array that starts with a tag."""

import datetime as dt
import uuid
import zoneinfo
from collections.abc import Callable
from decimal import Decimal
from types import MappingProxyType
from typing import Any

import msgpack

from timeless.flights.values import ADDRESSES, Dropped, Instance

MAX_DEPTH = 3 * 64 + 16  # a value at its own limit, where each level may take three here


def _moment(value: dt.datetime | dt.time) -> list[Any]:
    return [value.isoformat(), value.fold, getattr(value.tzinfo, "key", None)]


def _from_moment(cls: Any) -> Callable[..., Any]:
    def decode(text: str, fold: int, zone: str | None) -> Any:
        value = cls.fromisoformat(text).replace(fold=fold)
        try:
            return value.replace(tzinfo=zoneinfo.ZoneInfo(zone)) if zone else value
        except zoneinfo.ZoneInfoNotFoundError:
            return value  # the offset still gives the same instant

    return decode


class _Pairs(list[Any]):
    """A map with keys other than text, which many msgpack readers refuse."""


def _text(value: Any) -> list[Any]:
    return [str(value)]


def _whole(value: int) -> list[Any]:
    return [value.to_bytes(value.bit_length() // 8 + 1, signed=True)]


# The position in this table is the tag, so new rows go at the end.
_TYPES: list[tuple[type, Callable[[Any], list[Any]], Callable[..., Any]]] = [
    (tuple, list, lambda *items: items),
    (set, list, lambda *items: set(items)),
    (frozenset, list, lambda *items: frozenset(items)),
    (_Pairs, list, lambda *items: dict(items)),
    (int, _whole, lambda data: int.from_bytes(data, signed=True)),
    (Decimal, _text, Decimal),
    (uuid.UUID, lambda value: [value.bytes], lambda data: uuid.UUID(bytes=data)),
    (dt.datetime, _moment, _from_moment(dt.datetime)),
    (dt.time, _moment, _from_moment(dt.time)),
    (dt.date, _text, dt.date.fromisoformat),
    (dt.timedelta, lambda value: [value.days, value.seconds, value.microseconds], dt.timedelta),
    (Instance, lambda value: [value.form, value.type, value.state], Instance),
    (Dropped, lambda value: [value.reason, value.size, value.digest], Dropped),
    *((cls, _text, cls) for cls in ADDRESSES),
]
_ENCODERS = {cls: (msgpack.ExtType(tag, b""), encode) for tag, (cls, encode, _) in enumerate(_TYPES)}
_NESTED = frozenset({list, tuple, set, frozenset, dict, MappingProxyType, Instance})


def _tagged(value: Any) -> Any:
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
    if cls in (list, tuple) and not _NESTED.isdisjoint(map(type, value)):
        return cls(map(prepared, value))
    return value


def encode(value: Any) -> bytes:
    data: bytes = msgpack.packb(
        prepared(value), default=_tagged, strict_types=True, unicode_errors="surrogatepass"
    )
    return data


def _untagged(items: list[Any]) -> Any:
    if items and type(items[0]) is msgpack.ExtType:
        return _TYPES[items[0].code][2](*items[1:])
    return items


def unpacker(limit: int) -> Any:
    return msgpack.Unpacker(list_hook=_untagged, unicode_errors="surrogatepass", max_buffer_size=limit)


def _check(value: Any, depth: int = 0) -> None:
    cls = type(value)
    if depth > MAX_DEPTH:
        raise ValueError("its values are nested too deep")
    if cls in (msgpack.ExtType, msgpack.Timestamp):
        raise ValueError("it holds a value of an unknown type")
    if cls is Instance:
        value = [value.form + value.type + "", value.state]
    elif cls is Dropped:
        value = [value.reason + "", value.size + 0, value.digest + b""]
    elif cls is dict:
        value = [*value, *value.values()]
    elif cls not in _NESTED:
        return
    for item in value:
        _check(item, depth + 1)


def decode(data: bytes) -> Any:
    value = msgpack.unpackb(data, list_hook=_untagged, unicode_errors="surrogatepass")
    _check(value)
    return value
