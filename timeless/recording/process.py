"""What a replay needs to know about the process that recorded a flight."""

import os
import platform
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from timeless.flights.model import Process
from timeless.redaction import configuration


def module_name(scope: dict[str, Any]) -> str:
    if spec := scope.get("__spec__"):
        return str(spec.name)
    return Path(scope.get("__file__") or "").stem


def app_name(app: object, scope: dict[str, Any], function: str) -> str:
    """`module:attribute` for an app, given the globals and the function that called `record`."""
    for place in [scope, *map(vars, configuration.app_modules())]:
        names = [name for name, value in place.copy().items() if value is app]
        if names and (module := module_name(place)):
            return f"{module}:{names[0]}"
    return f"{module_name(scope)}:{function}()" if function in scope else ""


def _time_zone() -> str:
    if zone := os.environ.get("TZ"):
        return zone
    _, found, name = os.path.realpath("/etc/localtime").partition("zoneinfo/")
    if found:
        return name
    hours, seconds = divmod(abs(offset := time.localtime().tm_gmtoff), 3600)
    return f"<{time.strftime('%Z')}>{'-' if offset > 0 else '+'}{hours}:{seconds // 60:02}"


def describe(app: str) -> Process:
    seed = "" if sys.flags.ignore_environment else os.environ.get("PYTHONHASHSEED", "")
    seed = seed if seed.isdigit() else ""
    return Process(app, "", False, _time_zone(), seed, platform.python_version(), os.urandom(4).hex())


def libraries() -> dict[str, str]:
    """Installed versions, from the names of folders: reading each one's metadata would take seconds."""
    found: dict[str, str] = {}
    for folder in filter(os.path.isdir, reversed(sys.path)):
        with suppress(OSError):
            entries = (name.removesuffix(".dist-info") for name in os.listdir(folder) if name.endswith(".dist-info"))
            found |= {name.lower(): version for name, _, version in (entry.partition("-") for entry in entries)}
    return dict(sorted(found.items()))


def commit() -> str:
    """The checkout's commit, read from its files: production has no business starting git."""
    with suppress(OSError, StopIteration, ValueError):
        here = Path.cwd()
        git = next(folder / ".git" for folder in (here, *here.parents) if (folder / ".git").exists())
        if git.is_file():  # a worktree or a submodule
            git = git.parent / git.read_text().removeprefix("gitdir:").strip()
        head = (git / "HEAD").read_text().strip()
        if not head.startswith("ref: "):
            return head
        if (git / "commondir").exists():
            git /= (git / "commondir").read_text().strip()
        if (git / head[5:]).exists():
            return (git / head[5:]).read_text().strip()
        lines = (git / "packed-refs").read_text().splitlines()
        return next(line.split()[0] for line in lines if line.endswith(head[4:]))
    return ""
