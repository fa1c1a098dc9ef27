"""The cache interfaces of Django and cachelib, above any backend: a replay's own cache would be cold."""

import inspect
from collections.abc import KeysView
from types import ModuleType
from typing import Any

from timeless import hooks
from timeless.flights.model import CACHE
from timeless.hooks import Function, Hook
from timeless.sources import source

CALLS = "add clear dec decr delete delete_many get get_dict get_many has has_key inc incr set set_many touch"


def _default(self: Any, key: Any, default: Any = None, *args: Any, **kwargs: Any) -> Any:
    return default


def _hook(original: Function) -> Function:
    call, signature = original.__name__, inspect.signature(original)

    def question(*args: Any, **kwargs: Any) -> dict[str, Any]:
        given = list(signature.bind(*args, **kwargs).arguments.items())[1:]
        # Defaults and time-outs may be sentinels, and keys may come as a view of a dict.
        kept = (value for name, value in given if name != "default" and type(value) is not object)
        return {
            "arguments": [list(value) if isinstance(value, KeysView) else value for value in kept if value is not None]
        }

    if call != "get":
        return source(CACHE, call, question)(original)
    return source(
        CACHE,
        call,
        question,
        keep=lambda value, *args, **kwargs: [] if value is _default(*args, **kwargs) else [value],
        restore=lambda found, *args, **kwargs: found[0] if found else _default(*args, **kwargs),
    )(original)


def install(module: ModuleType, stub: Hook | None = None) -> None:
    def hook_backend(cls: type) -> None:
        for name in filter(lambda name: inspect.isfunction(vars(cls).get(name)), CALLS.split()):
            if stub and cls is not module.BaseCache:
                hooks.wrap_method(cls, name, stub)
            hooks.wrap_method(cls, name, _hook)

    hooks.on_subclasses(module.BaseCache, hook_backend)
