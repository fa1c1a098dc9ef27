"""The environment variables that the app reads, with stand-ins for what may be secret or personal."""

import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from timeless.redaction import configuration, forms, names, standins, words
from timeless.redaction.names import Kind
from timeless.redaction.rules import Rules
from timeless.redaction.vocabulary import Vocabulary

MAX_VALUE = 16384
# These say how a machine runs programs. They are neither stored, nor taken from a flight.
_MACHINES = re.compile(
    r"(?i)(?:PYTHON|LD_|DYLD_|TIMELESS_|OPENSSL|SSL_|XDG_|LC_|GCONV|VIRTUAL_ENV|CONDA).*|.*_PROXY|.*CA_BUNDLE"
    r"|PATH|HOME|USER|LOGNAME|SHELL|TERM|LANG|LANGUAGE|PWD|TZ|TMP|TEMP|TMPDIR|HOSTNAME|EDITOR|PAGER|BROWSER|_"
)
_READ_BY = {  # what a library reads without the app's code naming it
    "anthropic": "ANTHROPIC_.*",
    "botocore": "AWS_(?:DEFAULT_)?REGION|AWS_ENDPOINT_URL.*",
    "django": "DJANGO_.*|DATABASE_URL|CACHE_URL|EMAIL_URL",
    "flask": "FLASK_.*",
    "openai": "(?:AZURE_)?OPENAI_.*",
}
_SECRET_NAME = re.compile(
    r"(?i)secret|token|pass|pwd|salt|pepper|cred|priv|cert|seed|licen[cs]e|(?:^|_)(?:keys?|auth|pin|code|user)(?:_|$)"
)
_PUBLIC_NAME = re.compile(r"(?i)_(?:module|backend|engine|class|model|algorithm|region|zone|host|hosts|port|version)$")
_URL = re.compile(r"(\w[\w+.-]*://)(?:([^/@\s]*)@)?([^/?#\s]*)([^?#\s]*)(.*)", re.S)
_WORD = re.compile(r"[0-9A-Za-z]+")


def is_portable(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_][\w.-]{0,127}", name)) and not _MACHINES.fullmatch(name)


def _scrambled(text: str) -> str:
    """Keeps the shape, so that a key of a fixed length or alphabet is still accepted."""
    prefix = match[0] if (match := forms.KEY_PREFIX.match(text)) else ""
    rest = text[len(prefix) :]
    return prefix + words.pour(standins.word(words.fold(rest)), rest)


def _is_random(word: str) -> bool:
    changes = len(re.findall(r"[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]", word))
    return len(word) >= 20 or (len(word) >= 8 and (changes >= 3 or word.isdigit()))


def _without_tokens(text: str) -> str:
    for found, kind in set(forms.scan(text)):
        if kind is Kind.EMAIL:
            name, dot, ending = found.rpartition(".")
            text = text.replace(found, "@".join(map(_scrambled, name.split("@"))) + dot + ending)
        elif kind is not Kind.IP:
            text = text.replace(found, _scrambled(found))
    for label, value in set(forms.labelled(text)):
        if _SECRET_NAME.search(label):
            text = text.replace(value, _scrambled(value))
    return _WORD.sub(lambda word: _scrambled(word[0]) if _is_random(word[0]) else word[0], text)


def stand_in(name: str, value: str, kind: Kind | None) -> str:
    if url := _URL.fullmatch(value) if kind is not Kind.MARKED else None:
        scheme, user, host, path, rest = url.groups()
        if "@" in path + rest:  # a password with a slash in it
            return scheme + _scrambled(value[len(scheme) : value.rindex("@")]) + value[value.rindex("@") :]
        path = _scrambled(path) if "hook" in name.lower() else _without_tokens(path)
        return scheme + (f"{_scrambled(user)}@" if user else "") + host + path + _without_tokens(rest)
    if kind is Kind.ALLOWED or value.lower() in ("true", "false", "on", "off", "yes", "no"):
        return value
    is_amount = value.isdigit() and len(value) < 8 and kind in names.HARMLESS and not re.search("(?i)code|pin", name)
    if is_amount or (_PUBLIC_NAME.search(name) and kind is not Kind.MARKED and re.fullmatch(r"[\w.,:/* -]*", value)):
        return value
    if forms.EMAIL.fullmatch(value):
        return _without_tokens(value)
    return _scrambled(value) if kind not in names.HARMLESS or _SECRET_NAME.search(name) else _without_tokens(value)


def _settings_classes() -> Iterator[tuple[Any, list[str]]]:
    """For each settings class of pydantic 2 or 1: its `.env` files, and the names of its variables."""
    homes = ("pydantic_settings", "pydantic.env_settings", "pydantic.v1.env_settings")
    waiting = [vars(sys.modules[home]).get("BaseSettings") for home in homes if home in sys.modules]
    while waiting:
        cls: Any = waiting.pop()
        if hasattr(cls, "model_config"):
            prefix = cls.model_config.get("env_prefix", "")
            yield cls.model_config.get("env_file"), [prefix + field for field in cls.model_fields]
        elif cls:
            fields = cls.__fields__.values()
            yield cls.__config__.env_file, [name for field in fields for name in field.field_info.extra["env_names"]]
        waiting += cls.__subclasses__() if cls else []


def _from_files() -> dict[str, Any]:
    """Files that stand in for the environment without being loaded into it."""
    found: dict[str, Any] = {}
    for files, _ in _settings_classes():
        for file in filter(os.path.isfile, files if isinstance(files, list | tuple) else [files or ""]):
            found |= sys.modules["dotenv"].dotenv_values(file)
    for module in configuration.app_modules():
        for value in list(vars(module).values()):
            if type(value).__module__ == "starlette.config":
                found |= getattr(value, "file_values", {})
    decouple = getattr(getattr(sys.modules.get("decouple"), "config", None), "config", None)
    return found | getattr(getattr(decouple, "repository", None), "data", {})


def _without_marked(value: str) -> str:
    for marked in configuration.marked():
        value = value.replace(marked, _scrambled(marked))
    return value


def read(vocabulary: Vocabulary, rules: Rules) -> dict[str, str]:
    patterns = [pattern for library, pattern in _READ_BY.items() if library in sys.modules]
    patterns += (f"{re.escape(name)}(?:__.*)?" for _, variables in _settings_classes() for name in variables)
    wanted = re.compile("|".join(patterns), re.I)
    return {
        name: stand_in(name, _without_marked(value), rules.kind(name))
        for name, value in sorted((_from_files() | dict(os.environ)).items())
        if is_portable(name) and (name in vocabulary.variables or wanted.fullmatch(name))
        if isinstance(value, str) and len(value) <= MAX_VALUE
    }
