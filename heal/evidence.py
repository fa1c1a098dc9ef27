"""What the checks found, and the verdict that follows from it."""

from dataclasses import dataclass, field
from typing import Any

PROVEN, SIMULATED, CLOSED = "proven", "simulated", "closed"
BEHAVIOUR, LAWS, REGRESSIONS = "behaviour", "laws", "regressions"
_MAX_DETAILS = 40


@dataclass
class Count:
    """One of the three that a fix is judged on."""

    is_judged: bool = False
    shown: list[str] = field(default_factory=list)
    refusals: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)

    def refuse(self, rule: str, reason: str, details: list[str] | None = None) -> None:
        if all((each["rule"], each["reason"]) != (rule, reason) for each in self.refusals):
            self.refusals.append({"rule": rule, "reason": reason, "details": (details or [])[:_MAX_DETAILS]})

    def as_json(self) -> dict[str, Any]:
        holds = False if self.refusals else self.is_judged or None
        return {"holds": holds, "shown": self.shown, "refusals": self.refusals, "notes": self.notes, **self.figures}


class Evidence:
    def __init__(self) -> None:
        self.behaviour, self.laws, self.regressions = Count(), Count(), Count()
        self.assumptions: list[str] = []

    def as_json(self, requires_proof: bool) -> dict[str, Any]:
        counts = {BEHAVIOUR: self.behaviour, LAWS: self.laws, REGRESSIONS: self.regressions}
        reasons = [f"{each['rule']}: {each['reason']}" for count in counts.values() for each in count.refusals]
        assumptions = list(dict.fromkeys(self.assumptions))
        if not reasons and not all(count.is_judged for count in counts.values()):
            reasons = ["can't tell: not every count could be judged"]
        if not reasons and assumptions and requires_proof:
            reasons = ["not proven: the fix holds only under assumptions, and --require proven allows none"]
        return {
            "verdict": CLOSED if reasons else SIMULATED if assumptions else PROVEN,
            "reasons": reasons,
            "assumptions": assumptions,
            "evidence": {name: count.as_json() for name, count in counts.items()},
        }
