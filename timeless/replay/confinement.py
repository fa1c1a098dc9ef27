"""Has an app import from a copy of its repository, even where the checkout itself is installed."""

import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any


class _Finder:
    """An editable install has a finder of its own, or a line in `sys.path`."""

    def __init__(self, originals: list[Path], copy: Path) -> None:
        self._originals, self._copy = {each.resolve() for each in originals}, copy

    def moved(self, place: str) -> str:
        real = Path(place).resolve()
        if not (original := next((each for each in (real, *real.parents) if each in self._originals), None)):
            return place
        prefixes = (Path(each).resolve() for each in (sys.prefix, sys.base_prefix))
        is_library = any(real.is_relative_to(each) and each.is_relative_to(original) for each in prefixes)
        if is_library or "site-packages" in real.parts:
            return place
        return str(self._copy / real.relative_to(original))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if path is not None:
            return None
        others = (each for each in sys.meta_path if each is not self and hasattr(each, "find_spec"))
        spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        place = spec and next(iter(spec.submodule_search_locations or ()), spec.has_location and spec.origin)
        if place and "site-packages" in place and os.path.isfile(os.path.join("src", name, "__init__.py")):
            return PathFinder.find_spec(name, [os.path.abspath("src")])  # the project, installed as it once was
        if not place or place.startswith(f"{self._copy}{os.sep}") or self.moved(place) == place:
            return spec
        if found := PathFinder.find_spec(name, [os.path.dirname(self.moved(place))]):
            return found
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def enter(copy: Path, *originals: Path) -> None:
    """Before the hooks go in, whose finder has to come first."""
    for package in ("recorders", "virtualizers"):  # so that neither side can bring its own
        importlib.import_module(package)
    finder = _Finder(list(originals), copy)
    sys.path[:] = map(finder.moved, sys.path)
    sys.meta_path.insert(0, finder)
