"""What a replay comes to. Plain data, since it crosses from the replaying process to the one that reports."""

from dataclasses import dataclass, field

MATCH, MASKED, DIFFERS, DIVERGED, INCOMPLETE = "match", "masked", "differs", "diverged", "incomplete"
VERDICTS = (MATCH, MASKED, DIFFERS, DIVERGED, INCOMPLETE)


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
