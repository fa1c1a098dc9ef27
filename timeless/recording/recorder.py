"""One recorded app: opens a tape for each request, and decides what becomes of it."""

import fnmatch
import os
import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from timeless import counters, plugins, tape
from timeless.flights import model, store
from timeless.flights.model import Flight, Process
from timeless.recording import process
from timeless.recording.exchange import Exchange
from timeless.recording.output import Output, Packed
from timeless.recording.sampling import Allowance, Sampler
from timeless.recording.writer import writer
from timeless.settings import Settings

if TYPE_CHECKING:
    from timeless.redaction.redactor import Redactor


class Recorder:
    def __init__(self, settings: Settings, app_name: Callable[[], str]) -> None:
        self._settings, self._app_name = settings, app_name
        self._output = Output(store.at(settings.store), settings.max_size)
        # Read now, since a deploy may move the checkout on while this process still serves.
        self._release = settings.release or process.commit()
        self._sampler = Sampler(settings.sample)
        self._ordinary, self._failures = (
            Allowance(settings.max_per_second),
            Allowance(settings.max_per_second),
        )
        self._ignored = re.compile("|".join(map(fnmatch.translate, settings.ignore))) if settings.ignore else None
        self.ran_lifespan = False
        self._packed: tuple[dict[str, str], Packed] | None = None
        # An app and one that it mounts share the start-up of their process.
        lane = tape.current()
        self.startup: Exchange = lane.tape if lane and lane.tape.is_startup else Exchange(is_startup=True)
        if lane is None:
            tape.LANE.set(self.startup.lane)

    # On the request's path

    def end_startup(self) -> None:
        if not self.startup.sealed:
            self.startup.date()
            self.startup.end()
            self.startup.seal()

    def begin(self, root: str, path: str, ids: Callable[[], tuple[str, str]]) -> Exchange | None:
        """A tape for a request, unless nothing could make it worth keeping. `path` is below `root`."""
        if not self.startup.sealed:
            self.end_startup()
        if self._ignored and (self._ignored.match(path) or self._ignored.match(root + path)):
            return None
        counters.counts["requests"] += 1
        share = self._sampler.share
        sampled = share == 1 or (share > 0 and self._sampler.samples(*ids()))
        if sampled or self._settings.errors:
            return Exchange(sampled)
        counters.counts["sampled_out"] += 1
        return None

    def finish(
        self, exchange: Exchange, scope: Any = None, complete: Callable[[Exchange, Any], None] | None = None
    ) -> None:
        outcome = "dropped"
        try:
            exchange.end()
            slow = exchange.is_slow = exchange.ended - exchange.began > self._settings.slow
            failed = exchange.crash is not None or exchange.status >= 500 or slow
            if not exchange.sampled and not failed:
                outcome = "sampled_out"
            elif not (self._failures if failed else self._ordinary).take(exchange.ended):
                outcome = "rate_limited"
            else:
                exchange.date()
                if complete:
                    complete(exchange, scope)
                if not exchange.open_lanes:
                    exchange.seal()
                if writer().submit(exchange, self._save):
                    return
                counters.warn("flights are being dropped: the writer can't keep up")
        except Exception as error:
            counters.fault("the end of a request", error)
        counters.counts[outcome] += 1
        exchange.seal()
        exchange.release()

    # On the writer's thread

    @cached_property
    def _redactor(self) -> "Redactor":
        from timeless.redaction.redactor import Redactor  # not needed until a flight is kept

        return Redactor(
            self._settings.redact, os.environ.get("TIMELESS_ERASURE_KEY", "").strip(), self._settings.strict
        )

    @cached_property
    def _identity(self) -> tuple[str, str, Process]:
        app = self._app_name()
        service = self._settings.service or app.partition(":")[0].partition(".")[0] or "app"
        return service, self._release, process.describe(app)

    @cached_property
    def _startup_flight(self) -> Flight:
        flight = self._redactor.redact(self.startup.flight(*self._identity), {}, is_startup=True)
        return flight._replace(process=flight.process._replace(libraries=process.libraries()))

    def _startup_file(self) -> Packed:
        """Packed anew when a module that was imported later reads more of the environment."""
        flight, environment = self._startup_flight, self._redactor.environment()
        if self._packed is None or self._packed[0] != environment:
            flight = flight._replace(process=flight.process._replace(environment=environment))
            self._packed = environment, Packed.of(flight)
        return self._packed[1]

    def _pack(self, exchange: Exchange, described: Process) -> Packed:
        exchange.seal()
        try:
            flight = exchange.flight(*self._identity[:2], described)
        finally:
            exchange.release()
        if plugins.broken:
            flight = flight._replace(gaps=(*flight.gaps, *plugins.broken))
        return Packed.of(self._redactor.redact(flight, exchange.parameters))

    def _save(self, exchanges: list[Exchange]) -> None:
        startup, packed = self._startup_file(), []
        has_calls = any(event.source != model.CLOCK for event in self._startup_flight.events)
        described = self._identity[2]._replace(startup=startup.id, lifespan=self.ran_lifespan, startup_calls=has_calls)
        for exchange in exchanges:
            try:
                packed.append(self._pack(exchange, described))
            except Exception as error:
                counters.counts["dropped"] += 1
                counters.fault("the writer", error)
        self._output.write(startup, packed)
