"""Gives part of a long compile to a second process."""

import marshal
import mmap
import os
import signal
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, NoReturn

ALONE = 0.1  # seconds, within which a second process would cost more than it saves
is_allowed = False  # a fork is safe only where the program says so: a server's other threads may hold locks


def _can_fork() -> bool:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return is_allowed and hasattr(os, "fork") and cores > 1


def _deliver(work: Callable[[], Any], file: IO[bytes]) -> NoReturn:
    try:
        file.write(marshal.dumps(work()))
        file.flush()
    finally:
        os._exit(0)


@contextmanager
def aside(work: Callable[[], Any] | None) -> Iterator[Callable[[], Any]]:
    """Gives a way to wait for the work's result, which is None if no second process gave one.

    The caller then does that work itself, and so meets any error in person.
    """
    running: list[int] = []

    def result() -> Any:
        with suppress(EOFError, ValueError, ChildProcessError):  # it failed, or was killed
            if running:
                os.waitpid(running[0], 0)
                running.clear()
                file.seek(0)
                return marshal.loads(file.read())
        return None

    with ExitStack() as stack:
        # The warning is of the thread that shows progress, which the work never touches.
        with suppress(OSError), warnings.catch_warnings(action="ignore"):
            if work and _can_fork():
                import tempfile  # most runs of the gate never fork

                file = stack.enter_context(tempfile.TemporaryFile())
                running.append(os.fork() or _deliver(work, file))
        try:
            yield result
        finally:
            for child in running:
                with suppress(OSError):
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


def share(count: int, do: Callable[[int], object], gathering: Callable[[], Callable[[], Any]]) -> Any:
    """Does a first part of the indexes here, while a second process takes them from the other end.

    `gathering` is called before the fork. What it gives is called in the second process when that has ended its part,
    and the result of that is the result. The caller must do the indexes that neither this nor the result covers.
    """
    began, start = time.monotonic(), 0
    while start < count and time.monotonic() - began < ALONE:
        do(start)
        start += 1
    if count - start < 2 or not _can_fork():
        return None
    gather, parent = gathering(), os.getpid()

    def help_out() -> Any:
        for index in range(count - 1, start, -1):
            if taken[index] or os.getppid() != parent:
                break
            taken[index] = True
            do(index)
        return gather()

    with mmap.mmap(-1, count) as taken, aside(help_out) as result:
        for index in range(start, count):
            if taken[index]:
                break
            taken[index] = True
            do(index)
        return result()
