"""Puts a question that the flight can't answer beside the one that it could."""

import difflib
from typing import Any

from timeless import sites
from timeless.flights import describe, model
from timeless.flights.model import Event
from timeless.redaction.configuration import CONFIGURED
from timeless.replay.results import Divergence

_MAX_CANDIDATES = 100
_MAX_COMPARED = 2000
_ALIKE = 0.6


def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one[:_MAX_COMPARED].split(), other[:_MAX_COMPARED].split()).ratio()


def _changed_headers(recorded: Any, asked: Any) -> tuple[str, str]:
    configured = {name for name, value in recorded if CONFIGURED in value}
    old, new = (
        {f"{name}: {CONFIGURED if name in configured else value}" for name, value in headers}
        for headers in (recorded, asked)
    )
    return "".join(f"  [{line}]" for line in sorted(old - new)), "".join(f"  [{line}]" for line in sorted(new - old))


def _without_keys(ask: Any, due: Event | None) -> Any:
    """This machine's key is of no interest, and has no place in a report."""
    if type(ask) is not dict or "secrets" not in ask:
        return ask
    recorded = due.ask.get("secrets", {}) if due and type(due.ask) is dict else {}
    hidden = {"key": CONFIGURED} if "key" in ask["secrets"] and recorded.get("key", CONFIGURED) == CONFIGURED else {}
    return ask | {"secrets": ask["secrets"] | hidden}


def between(lane: str, question: tuple[str, str, Any], due: Event | None, later: list[Event]) -> Divergence:
    source, call, ask = question
    asked = describe.question(source, call, _without_keys(ask, due) if source == model.KEY else ask)
    recorded = describe.question(due.source, due.call, due.ask) if due else ""
    others = [describe.question(event.source, event.call, event.ask) for event in later[:_MAX_CANDIDATES]]
    nearest = max(others, key=lambda other: _likeness(asked, other), default="")
    is_nearer = nearest != recorded and _likeness(asked, nearest) > max(_ALIKE, _likeness(asked, recorded))
    if due and (due.source, due.call) == (source, call) == (model.HTTP, "request") and type(due.ask) is dict:
        old, new = _changed_headers(due.ask["headers"], ask["headers"])
        recorded, asked = recorded + old, asked + new
    if due and recorded == asked:  # the difference is in a type, or in white space
        recorded, asked = repr(due.ask), repr(_without_keys(ask, due))
    spot = sites.asker()
    return Divergence(
        asked=asked,
        recorded=recorded or None,
        nearest=nearest if is_nearer else None,
        site=spot and str(sites.site(spot)),
        recorded_site=str(due.site) if due and due.site else None,
        lane=lane,
    )


def left_out(event: Event) -> Divergence:
    recorded = describe.question(event.source, event.call, event.ask)
    return Divergence(None, recorded, None, None, event.site and str(event.site), event.lane)
