"""The JSON files of the MCP runtime. A fault in one is reported with its place."""

import json
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from timeless.errors import UnusableInput

Kind = TypeVar("Kind")
VERSION = 1
MAX_SIZE = 4 * 2**20


class Record(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """A misspelt key is an error, and not a setting that silently does nothing."""


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise ValueError(f"`{name}` stands twice in one object")
        found[name] = value
    return found


def checked(value: Any, kind: type[Kind], file: Path, place: str = "") -> Kind:
    try:
        return msgspec.convert(value, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        what, _, within = str(error).partition(" - at `$")
        at = (place + within.rstrip("`")).lstrip(".")
        raise UnusableInput(f"{file}: {at + ': ' if at else ''}{what[:1].lower()}{what[1:]}") from None


def read(file: Path, kind: type[Kind], limit: int = MAX_SIZE) -> Kind:
    try:
        with file.open("rb") as stream:
            if len(data := stream.read(limit + 1)) > limit:
                raise ValueError(f"it is past the limit of {limit >> 20} MB")
        given = json.loads(data, object_pairs_hook=_once_each)
    except OSError as error:
        raise UnusableInput(f"{file} can't be read: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise UnusableInput(f"{file}:{error.lineno}:{error.colno}: it isn't JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise UnusableInput(f"{file}: {'it is nested too deep' if type(error) is RecursionError else error}") from None
    if isinstance(given, dict) and given.get("version", VERSION) != VERSION:
        raise UnusableInput(f"{file}: version: it is {given['version']!r:.20}, and this sparda reads {VERSION}")
    return checked(given, kind, file)


def encoded(document: Any) -> bytes:
    text = json.dumps(msgspec.to_builtins(document), indent=2, ensure_ascii=False)
    return re.sub("[\ud800-\udfff]", "\ufffd", text).encode() + b"\n"
