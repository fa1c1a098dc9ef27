"""What one flight's process had to load, which the host then loads once for all that follow. None of it is state."""

import importlib
import itertools
import json
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from timeless import sites


def _is_the_apps(module: str) -> bool:
    return sites.is_app(module, getattr(sys.modules.get(module), "__file__", None) or "<built in>")


_PATTERNS: dict[tuple[Any, ...], object] = getattr(re, "_cache", {})  # the latest come last


def _since(entries: dict[Any, Any], count: int) -> list[Any]:
    """Without a look at the earlier ones, since a fork copies each page that it counts a reference on."""
    return list(itertools.islice(reversed(entries), max(0, len(entries) - count)))[::-1]


class Warmth:
    def __init__(self) -> None:
        self._module_count, self._pattern_count = len(sys.modules), len(_PATTERNS)

    def save(self, file: Path) -> None:
        libraries = [name for name in _since(sys.modules, self._module_count) if not _is_the_apps(name)]
        patterns = [key[1:] for key in _since(_PATTERNS, self._pattern_count) if key[0] is str]
        if libraries or patterns:
            file.write_text(json.dumps([libraries, patterns]))


def load(file: Path) -> None:
    with suppress(FileNotFoundError, ValueError):  # there was nothing new, or the process was ended early
        libraries, patterns = json.loads(file.read_text())
        for module in libraries:
            with suppress(Exception):  # then each flight meets that itself
                importlib.import_module(module)
        for pattern, flags in patterns:
            re.compile(pattern, flags)
