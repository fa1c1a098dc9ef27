"""Keyed tags of whole identifiers, by which a person's flights can be found again."""

import hmac
import re

from timeless.flights import model
from timeless.flights.model import Event
from timeless.redaction.find import Finder
from timeless.redaction.names import Kind

_IDENTIFYING = (Kind.EMAIL, Kind.PHONE, Kind.NAME, Kind.NUMBER, Kind.IP, Kind.MARKED)
_CALLER = ("sub", "user_id", "uid", "_user_id", "_auth_user_id")
_IN_SESSION = re.compile(rb'"(?:%b)": ?"?([^",}]+)' % "|".join(_CALLER).encode())


def tag(key: str, identifier: str) -> bytes:
    """Letter case doesn't count, nor does the way in which a number is grouped."""
    text = identifier.strip().lower()
    text = re.sub(r"\D", "", text) if re.fullmatch(r"\+?[\d ()-]{7,}", text) else text
    return hmac.digest(key.encode(errors="surrogateescape"), text.encode(errors="replace"), "sha256")[:8]


def key_id(key: str) -> str:
    return key and tag(key, "").hex()


def _callers(answer: object) -> list[str]:
    """The ids in a token's claims or in a session."""
    if type(answer) is bytes:
        return [found.decode(errors="replace") for found in _IN_SESSION.findall(answer)]
    return (
        [str(answer[name]) for name in _CALLER if type(answer.get(name)) in (str, int)] if type(answer) is dict else []
    )


def tags(key: str, finder: Finder, events: tuple[Event, ...]) -> tuple[bytes, ...]:
    if not key:
        return ()
    identifiers = {finding.text for finding in finder.found.values() if finding.kind in _IDENTIFYING}
    for event in events:
        if event.source == model.KEY:
            identifiers.update(_callers(event.answer), _callers(type(event.ask) is dict and event.ask.get("payload")))
    return tuple(sorted({tag(key, identifier) for identifier in identifiers}))
