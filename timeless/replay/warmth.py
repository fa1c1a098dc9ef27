"""What one flight's process had to load, which the host then loads once for all that follow. None of it is state."""

import importlib
import json
import re
import sys
from contextlib import suppress
from pathlib import Path

from timeless import sites


def _is_the_apps(module: str) -> bool:
    return sites.is_app(module, getattr(sys.modules.get(module), "__file__", None) or "<built in>")


def _patterns() -> set[tuple[str, int]]:
    return {key[1:] for key in list(getattr(re, "_cache", ())) if key[0] is str}


class Warmth:
    def __init__(self) -> None:
        self._module_count, self._known = len(sys.modules), _patterns()

    def save(self, file: Path) -> None:
        libraries = [name for name in list(sys.modules)[self._module_count :] if not _is_the_apps(name)]
        file.write_text(json.dumps([libraries, list(_patterns() - self._known)]))


def load(file: Path) -> None:
    with suppress(FileNotFoundError, ValueError):  # the process was ended before it wrote that
        libraries, patterns = json.loads(file.read_text())
        for module in libraries:
            with suppress(Exception):  # then each flight meets that itself
                importlib.import_module(module)
        for pattern, flags in patterns:
            re.compile(pattern, flags)
