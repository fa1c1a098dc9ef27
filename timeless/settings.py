"""Settings: the environment wins over `record`'s arguments, and those over `pyproject.toml`.

Redaction rules add up instead, since one that was overridden would leak what it was there to hide.
"""

import math
import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timeless.errors import UnusableInput


@dataclass(frozen=True)
class Settings:
    store: Path | str = Path(".timeless")  # text for a URL
    sample: float = 1.0
    errors: bool = True
    max_per_second: float = 100.0
    ignore: tuple[str, ...] = ()
    redact: tuple[str, ...] = ()
    strict: bool = False
    slow: float = 30.0
    max_size: int = 10**9
    service: str = ""
    release: str = ""
    app: str = ""


def _switch(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError("expected on or off")
    return word in ("1", "true", "yes", "on")


def _number(value: Any) -> float:
    """NaN, which is in no range, for what is no number."""
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (OverflowError, TypeError, ValueError):
        return math.nan


def _share(value: Any) -> float:
    if not 0 <= _number(value) <= 1:
        raise ValueError("expected a number from 0 to 1, such as 0.25")
    return float(value)


def _positive(value: Any) -> float:
    if not 0 < _number(value) < math.inf:
        raise ValueError("expected a number above 0")
    return float(value)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("expected text")
    return value.strip()


def _patterns(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping) or not isinstance(value, Iterable):
        raise ValueError("expected a list of texts")
    # A comma inside braces belongs to a regular expression's repeat count.
    items = re.split(r"\n|,(?![^{}]*\})", value) if isinstance(value, str) else value
    return tuple(filter(None, map(_text, items)))


def _rules(value: Any) -> tuple[str, ...]:
    rules = _patterns(value)
    for rule in rules:
        if pattern := re.fullmatch(r"!?(?:/[^:]*:)?re:(.*)", rule, re.S):
            re.compile(pattern[1])
    return rules


def _amount(value: Any, units: Mapping[str, float], example: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]*)", str(value).strip().lower())
    if match is None or match[2] not in units:
        raise ValueError(f"expected an amount such as {example}")
    return float(match[1]) * units[match[2]]


def size(value: Any) -> int:
    """In bytes."""
    units = {"": 1, "b": 1}
    for power, letter in enumerate("kmgt", start=1):
        units |= {letter: 1000**power, f"{letter}b": 1000**power, f"{letter}ib": 1024**power}
    return int(_amount(value, units, "500MB or 2GB"))


def age(value: Any) -> float:
    """In seconds."""
    return _amount(value, {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}, "90m, 12h or 30d")


def _store(value: Any) -> Path | str:
    place = _text(os.fspath(value) if isinstance(value, os.PathLike) else value)
    if not place or "\0" in place:
        raise ValueError("expected a folder")
    if url := re.fullmatch(r"(?i)s3://([\w.-]+(?:/[^?#]*)?)", place):
        return f"s3://{url[1].rstrip('/')}"
    if "://" in place:
        raise ValueError("expected a folder, or a URL such as s3://bucket/prefix")
    return Path(os.path.expanduser(place))


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "store": _store,
    "sample": _share,
    "errors": _switch,
    "max_per_second": _positive,
    "ignore": _patterns,
    "redact": _rules,
    "strict": _switch,
    "slow": _positive,
    "max_size": size,
    "service": _text,
    "release": _text,
    "app": _text,
}


def _parsed(parse: Callable[[Any], Any], value: Any, origin: str) -> Any:
    try:
        return parse(value)
    except (OverflowError, TypeError, ValueError, re.error) as error:
        raise UnusableInput(f"{origin} is invalid: {error}") from None


def _checked(values: Mapping[str, Any], origin: Callable[[str], str]) -> dict[str, Any]:
    for name in values:
        if name not in _PARSERS:
            raise UnusableInput(f"{origin(name)} is not a setting; there are: {', '.join(_PARSERS)}")
    return {name: _parsed(_PARSERS[name], value, origin(name)) for name, value in values.items()}


def folder(given: str, origin: str) -> Path | str:
    """A store that is named somewhere else than in the settings."""
    store: Path | str = _parsed(_store, given, origin)
    return store


def _project_file() -> Path | None:
    """The nearest `pyproject.toml`, from the working directory upwards."""
    here = Path.cwd()
    return next(filter(Path.is_file, (folder / "pyproject.toml" for folder in (here, *here.parents))), None)


def _folded(table: Any, tool: str, known: Collection[str]) -> dict[str, Any]:
    """A table that was passed over for its spelling would take its redaction rules with it."""
    if not isinstance(table, dict):
        raise ValueError(f"[tool.{tool}] is not a table")
    folded = {}
    for spelling, value in table.items():
        name = spelling.lower().replace("-", "_")
        if name in folded and name in known:
            raise ValueError(f"{name} is given twice, once as {spelling}")
        folded[name] = value
    return folded


def table(file: Path, tool: str, names: Collection[str]) -> dict[str, Any]:
    """A tool's part of a `pyproject.toml`, with its names in lower case."""
    try:
        found = tomllib.loads(file.read_text("utf-8-sig"))
        for name in ("tool", tool):
            found = _folded(found, tool, [name]).get(name, {})
        return _folded(found, tool, names)
    except UnicodeDecodeError:
        raise UnusableInput(f"{file} can't be read: save it as UTF-8") from None
    except (OSError, RecursionError, ValueError) as error:
        raise UnusableInput(f"{file} can't be read: {error}") from None


def _from_project() -> dict[str, Any]:
    file = _project_file()
    if file is None:
        return {}
    values = _checked(table(file, "timeless", _PARSERS), lambda name: f"{name} in [tool.timeless] of {file}")
    if isinstance(values.get("store"), Path):
        values["store"] = file.parent / values["store"]
    return values


def _variable(name: str) -> str:
    return f"TIMELESS_{name.upper()}"


def enabled() -> bool:
    return bool(_parsed(_switch, os.environ.get("TIMELESS_ENABLED", "").strip() or "on", "TIMELESS_ENABLED"))


def read(**given: Any) -> Settings:
    """Merge the three places. An argument that is None counts as not given."""
    arguments = {name: value for name, value in given.items() if value is not None}
    environment = {name: value for name in _PARSERS if (value := os.environ.get(_variable(name), "").strip())}
    places = _from_project(), _checked(arguments, "the option {}".format), _checked(environment, _variable)
    values = {name: value for place in places for name, value in place.items()}
    values["redact"] = tuple(dict.fromkeys(rule for place in places for rule in place.get("redact", ())))
    # The app may change its working directory later.
    if isinstance(store := values.get("store", Settings.store), Path):
        values["store"] = store.absolute()
    return Settings(**values)
