"""Copies the app's values into plain data, and makes such data into the app's values again."""

import collections
import dataclasses
import datetime as dt
import enum
import ipaddress
import sys
import uuid
from collections.abc import Callable
from decimal import Decimal
from itertools import chain
from operator import length_hint
from types import ModuleType
from typing import Any

MAX_DEPTH = 64
VALUE_BYTES = 48  # what holding one small value costs


class Unrecordable(Exception):
    """A value that a flight can't hold, or can't give back."""


@dataclasses.dataclass(frozen=True, slots=True)
class Instance:
    """An object of one of the app's or a library's classes, as data."""

    form: str
    type: str  # module:qualified.name
    state: Any

    def __hash__(self) -> int:
        """The object may have been a key or a set's member, though its state is a map."""
        return hash((self.type, _hashable(self.state)))


def _hashable(state: Any) -> Any:
    if isinstance(state, dict):
        return frozenset((key, _hashable(item)) for key, item in state.items())
    if isinstance(state, list | tuple):
        return tuple(map(_hashable, state))
    return frozenset(state) if isinstance(state, set) else state


@dataclasses.dataclass(frozen=True, slots=True)
class Dropped:
    """Stands where a value was left out. A digest, if there is one, lets a replay check what it produces."""

    reason: str
    size: int
    digest: bytes


ADDRESSES = (
    ipaddress.IPv4Address,
    ipaddress.IPv6Address,
    ipaddress.IPv4Interface,
    ipaddress.IPv6Interface,
    ipaddress.IPv4Network,
    ipaddress.IPv6Network,
)
IMMUTABLE = frozenset(
    {type(None), bool, int, float, str, bytes, Decimal, uuid.UUID, *ADDRESSES}
    | {dt.datetime, dt.date, dt.time, dt.timedelta}
)
SEQUENCES = frozenset({list, tuple, set, frozenset})
_BASES: dict[type, Callable[[Any], Any]] = {
    str: str.__str__,
    bytes: lambda value: bytes(memoryview(value)),
    int: int.__int__,
    float: float.__float__,
    Decimal: Decimal,
}

Adapter = tuple[Callable[[Any], Any], Callable[[Any, Any], Any]]  # object to state; class and state to object
_adapters: dict[type, Adapter] = {
    bytearray: (bytes, lambda cls, state: cls(state)),
    memoryview: (bytes, lambda cls, state: cls(state)),
    collections.OrderedDict: (dict, lambda cls, state: cls(state)),
    collections.Counter: (dict, lambda cls, state: cls(state)),
    collections.deque: (lambda value: [list(value), value.maxlen], lambda cls, state: cls(*state)),
}


def adapt(cls: type, to_state: Callable[[Any], Any], from_state: Callable[[Any, Any], Any]) -> None:
    """Teach flights a library's type and its subclasses."""
    _adapters[cls] = (to_state, from_state)


def _adapter(cls: type) -> Adapter | None:
    return next((_adapters[base] for base in cls.__mro__ if base in _adapters), None)


def _is_model(cls: type) -> bool:
    return hasattr(cls, "__pydantic_validator__") and hasattr(cls, "model_construct")


def _take_apart(value: Any, cls: type) -> tuple[str, Any]:
    """Reads only stored state: a property, `repr` or iteration could run a query."""
    if adapter := _adapter(cls):
        return "adapted", adapter[0](value)
    if issubclass(cls, enum.Enum):
        return "enum", value._value_ if issubclass(cls, enum.Flag) else value._name_
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return "tuple", dict(zip(cls._fields, value, strict=True))
    if hasattr(cls, "_sa_class_manager"):
        pass  # a mapped object belongs to a session, which a flight can't give back
    elif dataclasses.is_dataclass(cls):
        names = [field.name for field in dataclasses.fields(cls)]
        names += (name for name in getattr(value, "__dict__", ()) if not name.startswith("__"))
        return "dataclass", {name: object.__getattribute__(value, name) for name in names}
    elif _is_model(cls) and not value.__pydantic_private__:
        return "model", [
            vars(value) | (value.__pydantic_extra__ or {}),
            sorted(value.__pydantic_fields_set__),
        ]
    elif issubclass(cls, dt.datetime):
        return "datetime", dt.datetime.combine(dt.datetime.date(value), dt.datetime.timetz(value))
    for base, plain in _BASES.items():
        if issubclass(cls, base) and not getattr(value, "__dict__", None):
            return "subclass", plain(value)
    raise Unrecordable(f"a value of the type {cls.__module__}.{cls.__qualname__} can't be recorded")


class Copier:
    """Copies one value, and measures it on the way."""

    __slots__ = ("_room", "size")

    def __init__(self, room: int = sys.maxsize) -> None:
        self._room = room
        self.size = 0

    def copy(self, value: Any, depth: int = 0) -> Any:
        cls = type(value)
        self.size += VALUE_BYTES
        if cls in IMMUTABLE:
            self.size += length_hint(value)
            return value
        if cls is Dropped or cls is Instance:  # copied already
            return value
        if self.size > self._room:
            raise Unrecordable("a value is too large")
        if depth > MAX_DEPTH:
            raise Unrecordable(f"a value is nested more than {MAX_DEPTH} deep")
        depth += 1
        if cls is dict and IMMUTABLE.issuperset(map(type, chain(value, value.values()))):
            self.size += sum(map(length_hint, value.values()), 2 * VALUE_BYTES * len(value))
            return value.copy()
        if (cls is list or cls is tuple) and IMMUTABLE.issuperset(map(type, value)):
            self.size += sum(map(length_hint, value), VALUE_BYTES * len(value))
            return value[:] if self.size <= self._room else self.copy(value, depth)
        if cls is dict:
            copy = {self.copy(key, depth): self.copy(item, depth) for key, item in value.items()}
        elif cls in SEQUENCES:
            copy = cls([self.copy(item, depth) for item in value])
        else:
            form, state = _take_apart(value, cls)
            return Instance(form, f"{cls.__module__}:{cls.__qualname__}", self.copy(state, depth))
        if len(copy) != len(value):
            raise Unrecordable(f"a {cls.__name__} of objects that differ only by identity can't be recorded")
        return copy


def flat_size(rows: list[Any]) -> int | None:
    """The size of rows that need no copying, which is nearly all of them, at the speed of C."""
    if not IMMUTABLE.issuperset(map(type, chain.from_iterable(rows))):
        return None
    return sum(map(length_hint, chain.from_iterable(rows))) + VALUE_BYTES * sum(map(len, rows))


script = "__main__"  # the module as which a replay imports the file that production ran as a script


def loaded_class(module: str, name: str) -> type:
    """Finds a class without importing or running anything, since its name came from a file."""
    for cls in _adapters:  # a C class may not be where its name says
        if (cls.__module__, cls.__qualname__) == (module, name):
            return cls
    found: Any = sys.modules.get(script if module == "__main__" else module)
    for part in name.split("."):
        found = vars(found).get(part) if isinstance(found, ModuleType | type) else None
    if not isinstance(found, type):
        raise Unrecordable(f"the flight holds a {module}.{name}, which the app has not imported")
    return found


def _put_together(form: str, cls: Any, state: Any) -> Any:
    if form == "adapted" and (adapter := _adapter(cls)):
        return adapter[1](cls, state)
    if form == "enum" and issubclass(cls, enum.Enum):
        return cls[state] if isinstance(state, str) else cls(state)
    if form == "tuple" and issubclass(cls, tuple):
        return tuple.__new__(cls, [state[name] for name in cls._fields])
    if form == "dataclass" and dataclasses.is_dataclass(cls):
        value = object.__new__(cls)  # type: ignore[arg-type]
        for name, item in state.items():
            object.__setattr__(value, name, item)
        return value
    if form == "model" and _is_model(cls):
        return cls.model_construct(_fields_set=set(state[1]), **state[0])
    if form == "datetime" and issubclass(cls, dt.datetime):
        return cls.combine(state.date(), state.timetz())
    if form == "subclass" and type(state) in _BASES and issubclass(cls, type(state)):
        return type(state).__new__(cls, state)
    raise Unrecordable(f"a recorded {cls.__qualname__} can't be rebuilt")


def thaw(value: Any) -> Any:
    """A fresh value for the app, from a recorded one."""
    cls = type(value)
    if cls is dict:
        return {thaw(key): thaw(item) for key, item in value.items()}
    if cls in SEQUENCES:
        return cls(map(thaw, value))
    if cls is Dropped:
        raise Unrecordable(f"the flight lacks {value.reason}")
    if cls is Instance:
        module, _, name = value.type.partition(":")
        try:
            return _put_together(value.form, loaded_class(module, name), thaw(value.state))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise Unrecordable(f"a recorded {name} no longer fits its class: {error}") from None
    return value
