"""Finds recorders and virtualizers, and installs each when the app imports its library."""

import functools
from importlib.metadata import EntryPoint, entry_points
from types import ModuleType

from timeless import counters, hooks, imports, tape

RECORDERS, VIRTUALIZERS = "timeless.recorders", "timeless.virtualizers"

broken: list[str] = []  # a source that failed to install leaves every flight incomplete
_installed = False


def install(*groups: str) -> None:
    """Hook every library, once per process. For one library, a later group replaces an earlier one."""
    global _installed
    if _installed:
        return
    _installed = True
    chosen: dict[str, list[EntryPoint]] = {}
    every = entry_points()
    for group in groups:
        named: dict[str, list[EntryPoint]] = {}
        for entry in every.select(group=group):
            named.setdefault(entry.name, []).append(entry)
        chosen |= named
    if not chosen:
        broken.append("no recorder was found: the timeless-replay distribution is not installed")
    for name in sorted(chosen):
        for entry in chosen[name]:
            imports.after(name, functools.partial(_install, entry))
    try:
        hooks.rebind_aliases()  # a library that is imported later has no aliases yet
    except Exception as error:
        broken.append(counters.fault("the hooks for imported names", error))


def _install(entry: EntryPoint, module: ModuleType) -> None:
    with tape.Muted():
        try:
            entry.load()(module)
        except Exception as error:
            broken.append(counters.fault(f"the hooks for {entry.name}", error))
