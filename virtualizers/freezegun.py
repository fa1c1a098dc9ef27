"""A flight's time for a unit test, through freezegun."""

from contextlib import AbstractContextManager
from typing import Any

import freezegun

from timeless.flights import describe
from timeless.flights.model import CLOCK, Flight


def clock(flight: Flight) -> AbstractContextManager[Any]:
    # The app's own read is the one that shows in its calls and its response.
    reads = (event for event in flight.events if (event.source, event.call) == (CLOCK, "time"))
    time_ns = next((event.answer for event in reads if event.site and event.site.in_app), flight.time_ns)
    # No `tz_offset`: freezegun adds it to `now(UTC)` too. A frozen event loop would never wake from a sleep.
    return freezegun.freeze_time(describe.moment(time_ns), real_asyncio=True)
