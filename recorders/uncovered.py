"""Notices I/O that no recorder covers. A recorded call runs muted, so what arrives here on a lane is such I/O."""

from types import ModuleType
from typing import Any

from timeless import hooks, sites, tape
from timeless.hooks import Function, Hook
from timeless.sources import unsupported


def _noticing(what: str) -> Hook:
    def hook(original: Function) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            lane = tape.current()
            if lane and not lane.tape.is_startup and not sites.is_bystander():
                with lane.tape.contained("a call that isn't recorded"):
                    place = f", at {sites.site(spot)}" if (spot := sites.asker()) else ""
                    lane.tape.lacks(f"{sites.library()} {what}, which no recorder covers{place}")
            return original(*args, **kwargs)

        return call

    return hook


def install_socket(socket: ModuleType) -> None:
    hooks.wrap_methods(socket.socket, "connect connect_ex sendall", _noticing("used the network"))


def install_subprocess(subprocess: ModuleType) -> None:
    hooks.wrap_method(subprocess.Popen, "_execute_child", _noticing("started a process"))


def install_rq(queue: ModuleType) -> None:
    """Its jobs pass through Redis as pickles, which can't be redacted."""
    hooks.wrap_method(queue.Queue, "enqueue_job", unsupported("rq"))
