"""Shares long work with a second process, which takes it from the other end."""

import marshal
import mmap
import os
import signal
import time
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

ALONE = 0.1  # seconds, within which a second process would cost more than it saves
is_allowed = False  # a fork is safe only where the program says so: a server's other threads may hold locks


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _help(taken: mmap.mmap, do: Callable[[int], object], gather: Callable[[], Any], pipe: int, parent: int) -> NoReturn:
    try:
        for index in reversed(range(len(taken))):
            if taken[index] or os.getppid() != parent:
                break
            taken[index] = True
            do(index)
        with open(pipe, "wb") as stream:
            stream.write(marshal.dumps(gather()))
        os._exit(0)
    finally:
        os._exit(1)  # the parent then does this share itself, and meets any error in person


def share(count: int, do: Callable[[int], object], gathering: Callable[[], Callable[[], Any]]) -> Any:
    """Does a first part of the indexes here. The caller must do those that neither this nor the result covers.

    `gathering` is called before the fork. What it gives is called in the second process when that has ended its part,
    and the result of that is the result. It is None if there was no such process, or if it failed.
    """
    began, start = time.monotonic(), 0
    while start < count and time.monotonic() - began < ALONE:
        do(start)
        start += 1
    if count - start < 2 or not is_allowed or not hasattr(os, "fork") or _cores() < 2:
        return None
    taken, gather, parent = mmap.mmap(-1, count), gathering(), os.getpid()
    taken[: start + 1] = b"\1" * (start + 1)
    reading, writing = os.pipe()
    with taken, open(reading, "rb") as stream:
        try:
            with warnings.catch_warnings(action="ignore"):  # of the thread that shows progress, which it never touches
                child = os.fork()
            if not child:
                stream.close()
                _help(taken, do, gather, writing, parent)
        except OSError:
            return None
        finally:
            os.close(writing)
        try:
            do(start)
            for index in range(start + 1, count):
                if taken[index]:
                    break
                taken[index] = True
                do(index)
            data = stream.read()
        except BaseException:
            os.kill(child, signal.SIGKILL)
            raise
        finally:
            _, status = os.waitpid(child, 0)
    return None if status else marshal.loads(data)
