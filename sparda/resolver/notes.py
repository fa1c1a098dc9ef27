"""What a run learns that is neither a test nor an effect.

A test is shared by all routes that spell it alike, so what differs between them can't be kept in its operands.
"""

from typing import NamedTuple

from sparda.logic import TRUE
from sparda.resolver.machine import CALL, Event, Frame, Machine
from sparda.resolver.terms import NONE, Term

NOTE = "note"
PASSWORD = "password"  # this row's is compared, in the test that is named
STORED = "stored"  # this row's column is given this value
SENT = "sent"  # this is the response
SIGNED = "signed"  # this token is signed with the app's key
HANDED = "handed"  # the caller gets this in a cookie, or in the session
MAILED = "mailed"  # this address gets a mail
FILED = "filed"  # a cache gets an entry with this key
CACHED = "cached"  # a cache's key is this, after the prefix that is named


class Note(NamedTuple):
    kind: str
    subject: Term
    name: str = ""
    value: Term = NONE


def add(m: Machine, note: Note) -> None:
    if m.path:
        m.frame.events.append(Event(NOTE, TRUE, None, note))


def within(frames: list[Frame], kind: str) -> list[Note]:
    return [each.data for each in events(frames, NOTE) if each.data.kind == kind]


def events(frames: list[Frame], kind: str) -> list[Event]:
    """Those of these calls, and of all that they made."""
    found, seen = list(frames), set(frames)
    for frame in found:
        for event in frame.events:
            if event.kind == CALL and event.data not in seen:
                seen.add(event.data)
                found.append(event.data)
    return [event for frame in found for event in frame.events if event.kind == kind]
