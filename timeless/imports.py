"""Calls a function once a module has been imported.

wrapt does this too, but importing it loads asyncio and ssl, which must wait until gevent has patched them.
"""

import importlib.util
import sys
import threading
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_waiting: dict[str, list[Callable[[ModuleType], None]]] = {}
_searches: set[tuple[int, str]] = set()


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        name = module.__spec__.name
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for callback in _waiting.pop(name, ()):
            callback(sys.modules.get(name, module))


class _Finder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in _waiting or (search := (threading.get_ident(), name)) in _searches:
            return None
        _searches.add(search)
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            _searches.discard(search)
        if spec is None or not hasattr(spec.loader, "exec_module"):
            return None
        spec.loader = _Loader(spec.loader)
        return spec  # type: ignore[no-any-return]


def after(name: str, callback: Callable[[ModuleType], None]) -> None:
    if module := sys.modules.get(name):
        callback(module)
        return
    _waiting.setdefault(name, []).append(callback)
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
