"""A run's tokens and time, saved as they are spent so that a kill gives none back."""

import time
from collections.abc import Callable
from typing import Any

import msgspec

from heal.models.vocabulary import Limited, Watch
from sparra.halts import Halt
from sparra.records import Status
from sparra.state import Journal, Run

MAX_WAIT = 6 * 3600


class Budget(Watch):
    def __init__(self, run: Run, tell: Callable[[str], None], ledger: Journal | None = None) -> None:
        self._run, self.may_wait, self._tell = run, False, tell
        self._ledger, self.status = (ledger, Status()) if ledger else (run, run.status)
        self._since, self._waited = time.monotonic(), 0.0

    def note(self, **changes: Any) -> None:
        now = time.monotonic()
        seconds, self._since = round(self.status.seconds + now - self._since, 3), now
        self.status = self._ledger.put("status", msgspec.structs.replace(self.status, seconds=seconds, **changes))

    @property
    def tokens(self) -> int:
        """Those that are left."""
        return self._run.order.tokens - sum(self.status.tokens.values())

    @property
    def seconds(self) -> float:
        return self._run.order.minutes * 60 - self.status.seconds - (time.monotonic() - self._since)

    def check_time(self) -> None:
        if self.seconds <= 0:
            raise Halt("time")

    receiving = check_time

    def asking(self) -> None:
        self.check_time()
        if self.tokens <= 0:
            raise Halt("tokens")

    def spent(self, tokens: int) -> None:
        role, so_far = self.status.role, self.status.tokens
        self.note(tokens=so_far | {role: so_far.get(role, 0) + tokens})

    def limited(self, limit: Limited) -> None:
        """A wait isn't charged to the run's time."""
        if not self.may_wait or limit.seconds is None or not self._waited + limit.seconds <= MAX_WAIT:
            raise Halt("limit", str(limit))
        self.note(state="waiting", until=int(time.time() + limit.seconds))
        self._tell(f"A provider's limit: waiting {limit.seconds:.0f} s. All is saved, so it is safe to stop and resume")
        time.sleep(limit.seconds)
        self._since, self._waited = time.monotonic(), self._waited + limit.seconds
        self.note(state="running", until=0)
