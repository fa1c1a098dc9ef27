"""Whether a failed request is worth another try, and after how long."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from heal.models.vocabulary import Fault, Limited, Stopped

MAX_TRIES = 6
MAX_WAIT = 120.0  # seconds
_NO_QUOTA = re.compile("insufficient_quota|billing|spend_limit")  # some come as a 429, which no wait will cure


def _asked(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0.0, float(headers[name]) * unit)
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def pause(fault: Fault, tries: int) -> float:
    """The seconds to wait after this many tries have failed. Raises `Stopped` if waiting is of no use."""
    cause = f"HTTP {fault.status}: {fault}" if fault.status else str(fault)
    if fault.status == 402 or _NO_QUOTA.search(fault.code):
        raise Limited(f"the provider's account has no quota left ({cause})", None)
    if fault.status == 401:
        raise Stopped("the provider refused the key (HTTP 401)")  # its own message may quote the key
    if 0 < fault.status < 500 and fault.status not in (408, 409, 429):
        raise Stopped(f"the provider refused the request ({cause})")
    asked = _asked(fault.headers)
    if tries >= MAX_TRIES:
        message = f"the provider gave no whole reply in {tries} tries ({cause})"
        raise Limited(message, max(asked or 0, MAX_WAIT)) if fault.status == 429 else Stopped(message)
    if asked is not None and asked > MAX_WAIT:
        raise Limited(f"the provider asks for a wait of {asked:.0f} s, which is past {MAX_WAIT:.0f} s ({cause})", asked)
    if asked is None and fault.status == 429:
        return min(5.0 * 2 ** (tries - 1), MAX_WAIT)  # most rate limits are counted by the minute
    return 0.25 * 3.0 ** (tries - 1) if asked is None else asked
