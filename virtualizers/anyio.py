"""Tells the replay's event loop when a worker thread of anyio is at work, so that it doesn't skip ahead."""

from types import ModuleType
from typing import Any

from timeless.hooks import Function
from timeless.replay.loop import threads


def _run_sync(original: Function) -> Function:
    async def run_sync(*args: Any, **kwargs: Any) -> Any:
        threads.add(job := object())
        try:
            return await original(*args, **kwargs)
        finally:
            threads.discard(job)

    return run_sync


def install(backend: ModuleType) -> None:
    if cls := getattr(backend, "AsyncIOBackend", None):
        cls.run_sync_in_worker_thread = staticmethod(_run_sync(cls.run_sync_in_worker_thread))
    else:  # anyio 3
        vars(backend)["run_sync_in_worker_thread"] = _run_sync(backend.run_sync_in_worker_thread)
