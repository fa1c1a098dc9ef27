"""The thread that redacts and writes flights, away from the request's path."""

import atexit
import itertools
import os
import queue
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from timeless import counters
from timeless.recording.exchange import LINGER_SECONDS as LINGER_SECONDS
from timeless.recording.exchange import Exchange
from timeless.tape import Muted

MAX_WAITING_BYTES = 16 * 2**20
FLUSH_SECONDS = 4.5
_GATHER_SECONDS, _BATCH = 0.05, 64  # waking for each flight would cost more than writing it
_BASE_BYTES = 4096
_POLL_SECONDS = 0.01

Save = Callable[[list[Exchange]], None]
Job = tuple[Exchange, Save, int]


class Writer:
    """Belongs to one process: a fork gets a new one, since threads and locks don't survive it."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Job | threading.Event] = queue.SimpleQueue()
        self._lingering: list[Job] = []
        self._flushes: list[tuple[threading.Event, float]] = []
        self._lock = threading.RLock()  # the collector may end an abandoned request at any point
        self._hurry = threading.Event()
        self._waiting = 0
        self.started = self.gave_up = False

    def submit(self, exchange: Exchange, save: Save) -> bool:
        size = exchange.weight + _BASE_BYTES
        with self._lock:
            # Starting a thread while Python exits would hang.
            if self._waiting + size > MAX_WAITING_BYTES or sys.is_finalizing():
                return False
            if not self.started:
                with Muted():
                    threading.Thread(target=self._run, name="timeless-writer", daemon=True).start()
                self.started = True
            self._waiting += size
        self._jobs.put((exchange, save, size))
        return True

    def flush(self, timeout: float) -> bool:
        if not self.started:
            return True
        self._jobs.put(done := threading.Event())
        self._hurry.set()
        return done.wait(timeout)

    def stop_lingering(self) -> None:
        for exchange, _, _ in list(self._lingering):
            exchange.seal()

    def _run(self) -> None:
        while True:
            with suppress(queue.Empty):
                self._take(self._jobs.get(timeout=_POLL_SECONDS if self._lingering else None))
                self._hurry.wait(_GATHER_SECONDS)
                self._hurry.clear()
                for _ in range(self._jobs.qsize()):
                    self._take(self._jobs.get())
            self._write_what_is_due()

    def _take(self, job: Job | threading.Event) -> None:
        if isinstance(job, threading.Event):
            self._flushes.append((job, time.monotonic()))
        else:
            self._lingering.append(job)

    def _write_what_is_due(self) -> None:
        now = time.monotonic()
        waiting: list[Job] = []
        due: list[Job] = []
        for job in self._lingering:
            exchange = job[0]
            is_due = exchange.sealed or not exchange.open_lanes or now > exchange.ended + LINGER_SECONDS
            (due if is_due else waiting).append(job)
        self._lingering = waiting
        for save, jobs in itertools.groupby(due, key=lambda job: job[1]):
            while batch := list(itertools.islice(jobs, _BATCH)):
                try:
                    save([exchange for exchange, _, _ in batch])
                except Exception as error:
                    counters.counts["dropped"] += len(batch)
                    counters.fault("the writer", error)
                with self._lock:
                    self._waiting -= sum(size for _, _, size in batch)
        oldest = min((exchange.ended for exchange, _, _ in waiting), default=float("inf"))
        while self._flushes and self._flushes[0][1] < oldest:
            self._flushes.pop(0)[0].set()


_writers: dict[int, Writer] = {}


def writer() -> Writer:
    """Goes by the pid, since uWSGI forks without running Python's fork hooks."""
    pid = os.getpid()
    if pid not in _writers:
        _writers.setdefault(pid, Writer())  # threads that race for the first flight must share one
        for ancestor in _writers.keys() - {pid}:
            _writers.pop(ancestor, None)
    return _writers[pid]


def flush(timeout: float = FLUSH_SECONDS) -> bool:
    """Wait until every flight kept so far is in the store. False if that took more than `timeout` seconds."""
    return writer().flush(timeout)


def shut_down() -> None:
    """Waits once: a store that hung at the end of the lifespan would hang at exit again."""
    ours = writer()
    ours.stop_lingering()
    ours.gave_up = ours.gave_up or not flush()


atexit.register(shut_down)
