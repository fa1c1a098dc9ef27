"""Decides which requests are kept."""

import hashlib
import itertools
import math
import time

from timeless.flights.model import trace_id

_BURST = 10


class Sampler:
    def __init__(self, share: float) -> None:
        self.share = share
        self._counter = itertools.count()

    def samples(self, traceparent: str, request_id: str) -> bool:
        """A pure function of the request's ids, so that every service of a trace keeps the same requests."""
        if identity := trace_id(traceparent) or request_id.strip():
            digest = hashlib.sha256(identity.encode(errors="replace")).digest()
            return int.from_bytes(digest[:8]) < self.share * 2**64
        count = next(self._counter)
        return math.ceil((count + 1) * self.share) > math.ceil(count * self.share)


class Allowance:
    """A token bucket. Threads may race for its last token, which costs one flight too many."""

    def __init__(self, per_second: float) -> None:
        self._rate = per_second
        self._tokens = self._capacity = max(1.0, per_second * _BURST)
        self._time = time.monotonic()

    def take(self, now: float) -> bool:
        self._tokens = min(self._capacity, self._tokens + max(0.0, now - self._time) * self._rate)
        self._time = max(self._time, now)
        if self._tokens < 1:
            return False
        self._tokens -= 1
        return True
