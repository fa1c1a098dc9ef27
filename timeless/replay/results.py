"""What a replay comes to. Plain data, since it crosses from the replaying process to the one that reports."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from timeless.redaction.configuration import CONFIGURED

MATCH, MASKED, DIFFERS, DIVERGED, INCOMPLETE = "match", "masked", "differs", "diverged", "incomplete"
VERDICTS = (MATCH, MASKED, DIFFERS, DIVERGED, INCOMPLETE)
_PART = 12  # characters. Fewer are often a word


@dataclass
class Divergence:
    asked: str | None  # None where the code left a call out
    recorded: str | None  # None where the lane had no call left
    nearest: str | None  # a later call that is more alike than the one that was due
    site: str | None
    recorded_site: str | None
    lane: str


@dataclass
class Crash:
    type: str
    message: str
    place: str


@dataclass
class Result:
    verdict: str
    reason: str = ""
    diff: list[str] = field(default_factory=list)
    divergence: Divergence | None = None
    exception: Crash | None = None  # what the replay raised
    masked: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return self.verdict in (MATCH, MASKED)


def scrubbed(value: Any, secrets: Iterable[str]) -> Any:
    """A report must not hold this machine's secrets either."""
    longest_first = sorted(secrets, key=len, reverse=True)

    def visit(value: Any) -> Any:
        if type(value) is dict:
            return {key: visit(item) for key, item in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(visit, value))
        for secret in longest_first if type(value) in (str, bytes) else ():
            old, new = (secret, CONFIGURED) if type(value) is str else (os.fsencode(secret), CONFIGURED.encode())
            value = value.replace(old, new)
        return value

    return visit(value) if longest_first else value


def without_parts(value: Any, secrets: Iterable[str]) -> Any:
    """Like `scrubbed`, for text that leaves this machine: code may have cut a secret up."""
    whole = list(secrets)
    parts = {each[at : at + _PART] for each in whole for at in range(len(each) - _PART + 1)}

    def visit(value: Any) -> Any:
        if type(value) is dict:
            return {key: visit(item) for key, item in value.items()}
        if type(value) is not str:
            return list(map(visit, value)) if type(value) in (list, tuple) else value
        starts = (at for at in range(len(value)) if value[at : at + _PART] in parts)
        hidden = {at + offset for at in starts for offset in range(_PART)}
        return "".join(CONFIGURED * (at - 1 not in hidden) if at in hidden else each for at, each in enumerate(value))

    return visit(scrubbed(value, whole))
