"""A replay that keeps an account of what the code did, so that two versions of it can be compared."""

import functools
import os
import sys
from collections.abc import Awaitable, Callable
from typing import Any

from timeless import sites
from timeless.flights import failures, model
from timeless.flights.model import Event, Flight, Response
from timeless.redaction import configuration
from timeless.replay import playback, surroundings
from timeless.replay.borrowing import Lender
from timeless.replay.playback import Miss, Playback, Stop
from timeless.replay.tracing import Tracer
from timeless.tape import Lane, Muted


class Watched(Playback):
    """`study` says what to look at: `lines`, an exception's `locals`, the app's `settings`."""

    def __init__(self, flight: Flight, stop: Stop, lender: Lender | None, study: dict[str, Any]) -> None:
        super().__init__(flight, stop, lender)
        self.study = study
        self.calls: list[Event] = []  # as the code asked them
        self.recorded: list[int | None] = []  # for each of those, the flight's event that answered it
        self._drawn: list[Event] = []
        self._tracer = Tracer(study, lambda: playback.active is self, self.calls)
        self._crashed_after: int | None = None
        if study.get("lines"):
            self._tracer.start()

    @staticmethod
    def prepare(study: dict[str, Any]) -> None:
        """Does once, before the first fork, what each replay would do."""

    def _event(self, lane: Lane, source: str, call: str, ask: Any, spot: sites.Spot | None) -> Event:
        return Event(source, call, lane.name, ask, None, None, spot and sites.site(spot), 0, 0)

    def _answer(self, lane: Lane, source: str, call: str, ask: Any) -> int | Event | Miss:
        return super()._match(lane, source, call, ask)

    def _match(self, lane: Lane, source: str, call: str, ask: Any) -> int | Event | Miss:
        ask = self.copy(ask)
        with self._lock:
            found = self._answer(lane, source, call, ask)
            if not isinstance(found, Miss):
                given = self.flight.events[found] if isinstance(found, int) else found
                asked = self._event(lane, source, call, ask, sites.asker())
                if source == model.DATABASE and self.autocommits and type(given.answer) is dict:
                    given = given._replace(answer=given.answer | {"committed": True})
                self.calls.append(given._replace(lane=lane.name, ask=ask, site=asked.site))
                self.recorded.append(found if isinstance(found, int) else None)
        return found

    def read(self, lane: Lane, source: str, call: str, ask: Any, draw: Callable[[], Any]) -> Any:
        value, spot = super().read(lane, source, call, ask, draw), sites.reader()
        if spot and source != model.MARK and self.study.get("reads"):
            with Muted():
                self._drawn.append(
                    self._event(lane, source, call, self.copy(ask), spot)._replace(answer=self.copy(value))
                )
        return value

    def _connects(self, run: Callable[[], Any]) -> None:
        if isinstance(run, functools.partial):
            named = [run.keywords.get(name) for name in ("host", "port", "dsn", "conninfo", "database", "dbname")]
            self.places.update(str(each) for each in (*run.args[:1], *named) if isinstance(each, str | os.PathLike))

    def attempt(self, lane: Lane, source: str, run: Callable[[], Any]) -> Any:
        self._connects(run)
        return super().attempt(lane, source, run)

    def aattempt(self, lane: Lane, source: str, run: Callable[[], Awaitable[Any]]) -> Any:
        self._connects(run)
        return super().aattempt(lane, source, run)

    def crashed(self, error: BaseException) -> None:
        super().crashed(error)
        if self._crashed_after is None:
            self._crashed_after = len(self.calls)

    def account(self, response: Response | None) -> tuple[Flight, dict[str, Any]]:
        """What happened as a flight, and what a flight has no place for. A replay that was stopped has no response."""
        sys.settrace(None)
        tracer, error = self._tracer, self.error and failures.innermost(self.error)
        crash = failures.capture_crash(error) if error else None
        events = (*self.calls, *self._drawn)
        local = configuration.read() if self.study.get("settings") else surroundings.local_settings()
        facts = {
            "recorded": self.recorded,
            "lines": list(tracer.lines),
            "raised": tracer.raised,
            "crash": error and tracer.index(error),
            "crashed_after": self._crashed_after,
            "has_swapped": tracer.has_swapped,
            "places": sorted(self.places),
            "lenders": sorted(self.lenders),
            "secrets": local.secrets,
            "personal": local.personal,
        }
        if self.study.get("settings"):
            files = [module.__file__ for module in configuration.app_modules()]
            facts |= {"hosts": sorted(local.hosts), "settings": surroundings.declared_settings(), "files": files}
        return self.flight._replace(events=events, response=response or model.NO_RESPONSE, exception=crash), facts
