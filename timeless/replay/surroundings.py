"""Gives the app production's settings where this machine has none, and says how else the two differ."""

import datetime
import functools
import hashlib
import importlib.util
import json
import os
import platform
import sys
from collections.abc import Mapping
from contextlib import suppress

from timeless.flights.model import Flight, Process
from timeless.recording import process
from timeless.redaction import configuration, environment
from timeless.replay import aliases, apps

_MAX_LISTED = 5


def _dotenv() -> Mapping[str, str | None]:
    if importlib.util.find_spec("dotenv") is None:
        return {}
    import dotenv

    with suppress(AttributeError, OSError, UnicodeError):  # another distribution has a module of this name
        return dotenv.dotenv_values(dotenv.find_dotenv(usecwd=True), encoding="utf-8-sig")
    return {}


def fill_environment(recorded: Mapping[str, str]) -> None:
    present, own = {name.lower() for name in os.environ}, _dotenv()
    for name, value in recorded.items():
        if environment.is_portable(name) and name.lower() not in present and "\0" not in value:
            # A flight is foreign data, and may name no module outside this project.
            if name != "DJANGO_SETTINGS_MODULE" or apps.is_local(f"{value}:settings"):
                # A key of this machine's is sure to be well-formed, and a stand-in for a PEM file is not.
                # The stand-in itself won't do: a request may hold it too, and the two must be told apart.
                is_secret = configuration.is_secret(name, value)
                made_up = aliases.scrambled(value) if len(value) >= configuration.MIN_SECRET else value
                os.environ[name] = own.get(name) or made_up if is_secret else value


@functools.cache
def local_settings() -> configuration.Configuration:
    """Read once, before the first fork."""
    return configuration.read()


def _stated(value: object) -> str:
    return str(value) if isinstance(value, os.PathLike | datetime.timedelta) else type(value).__name__


def declared_settings() -> dict[str, str]:
    """A digest of each value in the app's settings objects, and in Django's."""
    holders = [value for module in configuration.app_modules() for value in list(vars(module).values())]
    if django := sys.modules.get("django.conf"):
        holders.append(configuration.attributes(django.settings).get("_wrapped"))
    found: dict[str, str] = {}
    for holder in holders:
        is_lazy = type(holder).__name__ == "LazySettings"  # which holds only what has been read so far
        for name, value in ({} if is_lazy else configuration.held(holder)).items():
            if type(name) is str and not name.startswith("_"):
                with suppress(TypeError, ValueError):
                    found[name] = hashlib.sha256(json.dumps(value, default=_stated).encode()).hexdigest()
    return found


def differences(flight: Flight, recorded: Process) -> list[str]:
    notes = []
    if flight.release and (commit := process.commit()) and not commit.startswith(flight.release):
        notes.append(f"recorded on the release {flight.release[:12]}, and this checkout is at {commit[:12]}")
    if flight.process.python.split(".")[:2] != list(platform.python_version_tuple()[:2]):
        notes.append(f"recorded on Python {flight.process.python}, and replayed on {platform.python_version()}")
    local, loaded = process.libraries(), {name.lower() for name in sys.modules}
    changed = [name for name, version in recorded.libraries.items() if local.get(name, version) != version]
    changed.sort(key=lambda name: name.removeprefix("py") not in loaded and name not in loaded)
    if changed:
        listed = (f"{name} {recorded.libraries[name]} (here {local[name]})" for name in changed[:_MAX_LISTED])
        more = f", and {len(changed) - _MAX_LISTED} more" * (len(changed) > _MAX_LISTED)
        notes.append(f"recorded with {', '.join(listed)}{more}")
    return notes
