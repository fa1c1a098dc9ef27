"""Gives parts of a long compile to other processes."""

import marshal
import mmap
import os
import select
import signal
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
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


class Aside:
    """Work in a second process. If that gives no result, the caller does the work, and so meets any error in person.

    The result comes in a file, so that the process can end at once. A pipe only tells when it has.
    """

    def __init__(self, work: Callable[[], Any] | None) -> None:
        self.is_running, self._held = False, ExitStack()
        # The warning is of the thread that shows progress, which the work never touches.
        with suppress(OSError), warnings.catch_warnings(action="ignore"):
            if work and _can_fork():
                import tempfile  # most runs of the gate never fork

                self._file = self._held.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                self._pipe, writing = os.pipe()
                self._held.callback(os.close, self._pipe)
                with open(writing, "wb"):
                    self._child = os.fork() or _deliver(work, self._file)
                self.is_running = True

    def fileno(self) -> int:
        return self._pipe

    def result(self) -> Any:
        with closing(self), suppress(EOFError, ValueError):  # it failed, or was killed
            if self.is_running:
                os.read(self._pipe, 1)
                self._file.seek(0)
                return marshal.loads(self._file.read())
        return None

    def close(self) -> None:
        if self.is_running:
            self.is_running = False
            with suppress(OSError):
                os.kill(self._child, signal.SIGKILL)
                os.waitpid(self._child, 0)
        self._held.close()


def share(
    count: int,
    do: Callable[[int], object],
    gathering: Callable[[], Callable[[], Any]],
    take: Callable[[Any], None],
    is_full: Callable[[], bool] | None = None,
) -> None:
    """Does the indexes in two processes, which start at either end. The caller must do any that are then left.

    `gathering` is called before a fork, and what it gives is called in the new process, to make the value for `take`.
    With `is_full`, this process only waits. Each of the two ends once it is full, and a fresh one takes its place:
    that frees its memory in no time, where Python takes a fifth as long as it took to fill.
    """
    began, start, parent = time.monotonic(), 0, os.getpid()
    while start < count and time.monotonic() - began < ALONE:
        do(start)
        start += 1
    if count - start < 2 or not _can_fork():
        return
    forwards = range(start, count)

    def work(indexes: range) -> None:
        for index in (each for each in indexes if not taken[each]):
            taken[index] = True
            do(index)
            if (is_full and is_full()) or parent not in (os.getpid(), os.getppid()):
                break

    def begin(indexes: range) -> None:
        gather = gathering()

        def deliver() -> Any:
            work(indexes)
            return gather()

        aside = stack.enter_context(closing(Aside(deliver)))
        running.update({aside: indexes} if aside.is_running else {})

    with mmap.mmap(-1, count) as taken, ExitStack() as stack:
        running: dict[Aside, range] = {}
        begin(forwards[::-1])
        begin(forwards) if is_full else work(forwards)
        while running:
            indexes = running.pop(ended := select.select(running, [], [])[0][0])
            if result := ended.result():
                take(result)
                begin(indexes) if taken.find(b"\0", start) >= 0 else None
