"""What this process's configuration holds: secrets that no flight may store, and the app's own hosts."""

import os
import re
import sys
from collections.abc import Container, Iterator
from types import ModuleType
from typing import Any, NamedTuple

from timeless import sites

CONFIGURED = "<configured>"  # stands where a key or credential from configuration was
MIN_SECRET = 8
_TEST_MODULE = r"(?:^|\.)(?:tests?|conftest|test_\w*|\w*_test)(?:\.|$)"
_MAX_MARKED = 256
_marked: list[str] = []


class Configuration(NamedTuple):
    secrets: dict[str, str]  # each by the setting's name
    personal: dict[str, str]
    hosts: frozenset[str]


def mark(value: Any) -> None:
    """Remember a value that was marked as sensitive outside any request."""
    cls = type(value)
    if cls in (dict, list, tuple):
        for item in value.values() if cls is dict else value:
            mark(item)
        return
    text = str(value) if cls in (int, float) else _text(value)
    if len(text) >= 4 and text not in _marked and len(_marked) < _MAX_MARKED:
        _marked.append(text)


def marked() -> list[str]:
    return list(_marked)


def app_modules() -> list[ModuleType]:
    """The app's own modules. Its tests are left out, since their constants are sample users."""
    found = []
    for name, module in sys.modules.copy().items():  # `list` of the items would let other threads in
        file = vars(module).get("__file__") if type(module) is ModuleType else None
        if isinstance(file, str) and sites.is_app(name, file) and not re.search(_TEST_MODULE, name):
            found.append(module)
    return found


def attributes(holder: Any) -> dict[Any, Any]:
    """Stored attributes only: a property or a lazy proxy could run anything."""
    try:
        return dict(object.__getattribute__(holder, "__dict__"))
    except (AttributeError, TypeError):
        return {}


def held(value: Any) -> dict[Any, Any]:
    """The settings in a settings object or class, or in a Flask app."""
    cls = type(value)
    if re.search("Settings|Config", value.__name__ if cls is type else cls.__name__):
        return dict(vars(value)) if cls is type else attributes(value)
    if cls.__module__ == "flask.app" or "Flask" in cls.__name__:
        return dict(attributes(value).get("config") or {})
    return {}


def _settings() -> Iterator[tuple[Any, Any]]:
    yield from list(os.environ.items())
    for module in app_modules():
        for name, value in vars(module).copy().items():
            cls = type(value)
            if cls is str or cls is bytes:
                if name.isupper():
                    yield name, value
            else:
                yield from held(value).items()


def _text(value: Any) -> str:
    cls = type(value)
    if cls.__name__ in ("SecretStr", "SecretBytes"):
        return _text(attributes(value).get("_secret_value"))
    if cls.__module__ == "pydantic.networks":
        return str(value)
    return value if cls is str else value.decode("latin-1") if cls is bytes else ""


def values_of(wanted: Container[str]) -> set[str]:
    return {text for name, value in _settings() if type(name) is str and name in wanted and (text := _text(value))}


def is_secret(name: str, value: str) -> bool:
    from timeless.redaction import names  # `record` loads this module, and the patterns can wait for a flight

    if name in ("PWD", "OLDPWD") or value.startswith(("/", "./")) or "://" in value:
        return False
    by_name = names.kind_of(name) in names.SECRETS or re.search("(?i)(?:^|_)(?:key|pepper)$", name) is not None
    # `SESSION_COOKIE = "sessionid"` names a secret, and isn't one.
    is_label = re.search(
        "(?i)(?:name|cookie|claim|class|classes|backend|engine|param|column|view|handler|function)$", name
    )
    return by_name and not is_label


def read() -> Configuration:
    from timeless.redaction import forms, names

    secrets = {f"sensitive value {index + 1}": value for index, value in enumerate(_marked)}
    personal, hosts = {}, set()
    for name, setting in _settings():
        if type(name) is not str or not (value := _text(setting)) or len(value) > 16384:
            continue
        hosts.update(re.findall(r"://(?:[^/@\s]*@)?([\w.-]+)", value.lower()))
        if re.search("(?i)(?:host|domain)s?$", name):
            hosts.update(re.findall(r"[\w.-]+", value.lower()))
        hook = re.fullmatch(r"https?://[^/]+/.*?([\w-]{16,})/?", value) if "hook" in name.lower() else None
        parts = [found for found, kind in forms.scan(value) if kind is names.Kind.SECRET] + ([hook[1]] if hook else [])
        if secret := value if is_secret(name, value) else next(iter(parts), ""):
            if len(secret) >= MIN_SECRET:
                secrets[name] = secret
        elif any(found == value for found, _ in forms.scan(value)):
            personal[name] = value
    return Configuration(secrets, personal, frozenset(hosts))


def version() -> tuple[int, ...]:
    """Changes when it is worth reading the configuration again."""
    return len(sys.modules), len(os.environ), len(_marked)
