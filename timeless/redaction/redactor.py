"""Redacts a flight: find, replace, spread."""

import datetime as dt
import hashlib
import re
from collections.abc import Mapping
from typing import Any

from timeless.flights import model
from timeless.flights.model import Event, Flight, Redaction, Response
from timeless.redaction import (
    configuration,
    draws,
    environment,
    erasure,
    escapes,
    fragments,
    names,
    spellings,
    standins,
    words,
)
from timeless.redaction.digests import KEYED_BY, Digests
from timeless.redaction.find import Finder, Finding
from timeless.redaction.ledger import Ledger
from timeless.redaction.names import Kind
from timeless.redaction.personal import Personal
from timeless.redaction.rewrite import Rewriter
from timeless.redaction.rules import Rules
from timeless.redaction.secret import Secrets
from timeless.redaction.vocabulary import Vocabulary
from timeless.redaction.walk.values import Side, TooMuch

COMPUTED = "computed"  # the question of a `sensitive` call whose value nothing in the flight leads to
_MAX_LISTED = 200


class Redactor:
    """One per process. It runs on the writer's thread."""

    def __init__(self, rules: tuple[str, ...] = (), erasure_key: str = "", strict: bool = False) -> None:
        self._rules, self._erasure_key = Rules(rules, strict), erasure_key
        self._vocabulary = Vocabulary()
        self._configuration = configuration.Configuration({}, {}, frozenset())
        self._environment: dict[str, str] = {}
        self._secrets: dict[str, str] = {}
        self._version: tuple[int, ...] = ()
        self._startup: Ledger | None = None
        self._nothing = Redaction(erasure_key=erasure.key_id(erasure_key))

    def _refresh(self) -> None:
        if self._version != (version := configuration.version()):
            self._configuration = configuration.read()
            self._secrets = {name: escapes.plain(value) for name, value in self._configuration.secrets.items()}
            self._vocabulary.refresh()
            self._environment = environment.read(self._vocabulary, self._rules)
            self._version = version

    def environment(self) -> dict[str, str]:
        self._refresh()
        return self._environment

    def redact(self, flight: Flight, parameters: dict[str, str], is_startup: bool = False) -> Flight:
        """`parameters` are those of the route, whose names say what the path's segments are."""
        self._refresh()
        try:
            return self._redact(flight, parameters, is_startup)
        except TooMuch as limit:
            bare = flight._replace(
                request=flight.request._replace(body=b"", chunks=(), server=_without_inputs(flight.request.server)),
                response=flight.response._replace(body=b""),
                exception=flight.exception and flight.exception._replace(message=""),
                events=(),
                gaps=(*flight.gaps, str(limit)),
            )
        return self._redact(bare, parameters, is_startup)

    def _redact(self, flight: Flight, parameters: dict[str, str], is_startup: bool) -> Flight:
        sources, hashed = {event.source for event in flight.events}, []
        if model.DIGEST in sources:
            hashed = [event for event in flight.events if event.source == model.DIGEST]
            flight = flight._replace(events=tuple(event for event in flight.events if event.source != model.DIGEST))
        finder = self._find(flight, parameters)
        computed = Digests(hashed, self._configuration.secrets, finder)
        if computed.keys:
            flight = flight._replace(facts={**flight.facts, KEYED_BY: sorted(computed.keys)})
        settings = self._find_settings(finder)
        has_findings = finder.found or finder.blobs or finder.met_uninspectable or computed.keys
        if not (has_findings or is_startup or self._startup or sources & {model.RANDOM, model.MARK, model.KEY}):
            return flight._replace(redaction=self._nothing) if self._erasure_key else flight
        finder.count_quantities()
        ledger = Ledger(finder, self._startup, is_startup)
        real_events = flight.events
        flight = flight._replace(events=draws.replace(real_events, ledger))
        personal = self._decide(flight, ledger, settings, computed)
        flight = flight._replace(events=draws.rederive(flight.events, ledger))
        if is_startup and (ledger.table or ledger.blobs):
            self._startup = ledger
        rewriter = Rewriter(ledger, finder.rules, set(self._configuration.secrets.values()))
        if model.MARK in sources:
            flight = flight._replace(events=tuple(_with_origin(event, personal, ledger) for event in flight.events))
        # The first walk has reached every value, so with nothing to change the second would be for nothing.
        needed = ledger.table or ledger.placed or finder.blobs or finder.met_uninspectable
        redacted = rewriter.flight(flight) if needed else flight
        response = _with_etag(flight.response, redacted.response, ledger)
        replaced = tuple((kind, ledger.table.spread(where)) for kind, where in list(ledger.replaced)[:_MAX_LISTED])
        return redacted._replace(
            response=response,
            route=flight.route,
            gaps=flight.gaps + tuple(dict.fromkeys(rewriter.dropped)),
            redaction=Redaction(
                replaced,
                tuple(sorted(ledger.masks)),
                ledger.settings,
                self._nothing.erasure_key,
                erasure.tags(self._erasure_key, finder, real_events),
                tuple(ledger.kept)[:_MAX_LISTED],
            ),
        )

    def _find(self, flight: Flight, parameters: dict[str, str]) -> Finder:
        rules = self._rules.at(flight.path)
        finder = Finder(rules)
        finder.structure([flight.route])
        finder.place = "URL"
        for segment in self._rules.segments(flight.path):
            finder.note(escapes.plain(segment), Kind.MARKED)
        for name, value in parameters.items():
            parent = flight.route.partition(name)[0]
            finder.note(escapes.plain(value), rules.kind(name, (parent,)), name)
            if names.is_quantity(name):
                finder.quantities.add(value)
        finder.flight(flight)
        return finder

    def _find_settings(self, finder: Finder) -> dict[str, str]:
        """Secret settings are found wherever they stand. Returns their names, by value."""
        settings = {}
        for name, value in self._secrets.items():
            if value in finder.text_of_all:
                settings[value] = name
                if value not in finder.found:
                    sides = finder.sides_with(value)
                    finder.found[value] = Finding(value, Kind.SECRET, f"setting {name}", sides, False)
        return settings

    def _decide(self, flight: Flight, ledger: Ledger, settings: dict[str, str], computed: Digests) -> Personal:
        finder = ledger.finder
        hosts = {
            *self._configuration.hosts,
            model.header(flight.request.headers, "host").partition(":")[0].lower(),
        }
        today = dt.datetime.fromtimestamp(flight.time_ns // 10**9, dt.UTC).date()
        personal = Personal(ledger, self._vocabulary, hosts, today)
        secrets = Secrets(ledger, self._vocabulary, personal)
        digests = ledger.digests_of(list(finder.found)) | computed.starts

        def order(finding: Finding) -> tuple[bool, bool, bool, int]:
            # A value takes its stand-in from what it is made of: digests last, and parts before wholes.
            is_digest = bool(digests) and any(word[:8] in digests for word in words.words(words.fold(finding.text)))
            return (
                is_digest or finding.kind in (Kind.PROSE, Kind.TEXT),
                not (Side.GIVEN in finding.sides or finding.kind in names.SECRETS),
                finding.kind is not Kind.NAME or finding.text.islower(),  # logins are made of names
                len(finding.text),
            )

        def add_blobs(late: bool) -> None:
            for data, sides in finder.blobs.items():
                if sides is not Side.OPERAND and (data[:4].hex() in digests) == late:
                    ledger.note(Kind.SECRET, "binary value")
                    ledger.add_bytes(data)

        add_blobs(late=False)
        pieces_added = False
        for rank, finding in sorted(((order(each), each) for each in finder.found.values()), key=lambda pair: pair[0]):
            if rank[1] and not pieces_added:
                # What the app made of a given value isn't a value of its own.
                fragments.add_pieces(ledger, personal.says)
                pieces_added = True
            if rank[0] and computed.starts:
                fragments.add_pieces(ledger, personal.says)
                computed.add(ledger)
            is_token = finding.kind is Kind.MARKED and re.fullmatch(r"(?=.*\d)[^\s@]{12,}", finding.text)
            if finding.kind in names.SECRETS or finding.text in settings or (is_token and finding.text.isalnum()):
                secrets.add(finding, settings.get(finding.text))
            elif ledger.table.get(finding.text) is None:
                personal.add(finding)
        if computed.starts:
            fragments.add_pieces(ledger, personal.says)
            computed.add(ledger)
        add_blobs(late=True)
        fragments.add_pieces(ledger, personal.says)
        fragments.add_elided(ledger)
        fragments.add_starred(ledger)
        for name, value in self._configuration.personal.items():
            finding = finder.found.get(value)  # type: ignore[assignment]
            if finding and Side.GIVEN not in finding.sides and (stand_in := ledger.table.get(value)):
                ledger.settings[name] = stand_in
        return personal


def _without_inputs(told: Mapping[str, Any]) -> dict[str, Any]:
    return {name: {} if name == "inputs" else value for name, value in told.items()}


def _with_origin(event: Event, personal: Personal, ledger: Ledger) -> Event:
    if event.source != model.MARK:
        return event
    finder = Finder(Rules())
    finder.value(event.answer)
    follows = all(text in ledger.derived or personal.is_given(text) for text in finder.given) and not finder.binaries
    return event if follows else event._replace(ask=COMPUTED)


def _with_etag(real: Response, redacted: Response, ledger: Ledger) -> Response:
    """An entity tag is a digest of the real body, which would confirm a guess at what that said."""
    etag = model.header(redacted.headers, "etag")
    if not etag or real.body == redacted.body or not isinstance(real.body, bytes):
        return redacted
    if not isinstance(redacted.body, bytes):
        return redacted
    tag = etag.removeprefix("W/").strip('"')
    for name in spellings.DIGESTS:
        old, new = (hashlib.new(name, body, usedforsecurity=False).hexdigest() for body in (real.body, redacted.body))
        if tag and old.startswith(tag):
            stand_in = new[: len(tag)]
            break
    else:
        if not re.search(r"[\w+/]{16}", tag):
            return redacted
        stand_in = words.pour(standins.word(words.fold(tag)), tag)
        ledger.masks.add(stand_in)
    headers = ((name, value.replace(tag, stand_in) if value == etag else value) for name, value in redacted.headers)
    return redacted._replace(headers=tuple(headers))
