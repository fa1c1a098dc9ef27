"""Keeps unrecorded start-up work away from a cache's backend."""

from types import ModuleType
from typing import Any

from recorders import caches as recorder
from timeless.hooks import Function
from timeless.replay.playback import running


def _empty(original: Function) -> Function:
    def answer(self: Any, key: Any = None, default: Any = None, *args: Any, **kwargs: Any) -> Any:
        return running() and {"get": default, "get_many": {}}.get(original.__name__)

    return answer


def install(module: ModuleType) -> None:
    recorder.install(module, _empty)
