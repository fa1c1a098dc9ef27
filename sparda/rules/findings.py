"""What a rule reports."""

import hashlib
from typing import Any, NamedTuple

from sparda import facts
from sparda.facts import Effect, Route, Step

CRITICAL, HIGH, MEDIUM, INFO = SEVERITIES = ("critical", "high", "medium", "info")
RULES = {
    "UNGUARDED_MUTATION": (CRITICAL, "A route writes on a path that passes no guard."),
    "NON_ATOMIC_AGGREGATE_WRITE": (HIGH, "A route writes two tables of one aggregate outside one transaction."),
    "IRREVERSIBLE_OBSERVABLE": (HIGH, "A route causes an outside effect that stands if its own write then fails."),
    "UNVALIDATED_CONSTRAINED_WRITE": (MEDIUM, "A route writes unvalidated input to a constrained column."),
    "AGGREGATE_MEMBER_BYPASS": (INFO, "A route writes an aggregate's member without going through its root."),
    "GUARD_REMOVED": (CRITICAL, "A protection of a route is gone."),
    "GUARD_WEAKENED": (CRITICAL, "A protection of a route lets more through than it did."),
    "SCOPE_REMOVED": (CRITICAL, "A query is no longer scoped to the caller."),
    "INVARIANT_REMOVED": (HIGH, "A table, or a field of a request, has lost a constraint."),
    "ENTRYPOINT_REMOVED": (HIGH, "A route is gone."),
    "FIELD_EXPOSED": (HIGH, "A response has gained a secret or personal field."),
    "BLAST_RADIUS_GREW": (MEDIUM, "A route writes a table that it didn't."),
}


class Finding(NamedTuple):
    rule: str
    route: str  # empty for one about a table
    subject: str  # what it is about, in terms that survive a move of the code
    message: str
    fix: str
    file: str
    line: int
    path: tuple[Step, ...] = ()

    @property
    def severity(self) -> str:
        return RULES[self.rule][0]

    @property
    def blocks(self) -> bool:
        return self.severity in (CRITICAL, HIGH)

    @property
    def id(self) -> str:
        return hashlib.sha256(ascii(self[:3]).encode()).hexdigest()[:12]

    def as_json(self) -> dict[str, Any]:
        shown = {name: getattr(self, name) for name in ("id", "rule", "severity", "message", "fix", "file", "line")}
        return shown | {"route": self.route or None, "path": [step._asdict() for step in self.path]}


class Doubt(NamedTuple):
    """A change that couldn't be judged."""

    message: str
    file: str
    line: int
    subject: str = ""

    @property
    def id(self) -> str:
        return hashlib.sha256(ascii((self.message, self.subject)).encode()).hexdigest()[:12]


def about(route: Route, effect: Effect, rule: str, subject: str, message: str, fix: str) -> Finding:
    return Finding(rule, route.label, subject, message, fix, effect.file, effect.line, effect.path or (route.handler,))


def in_order(findings: list[Finding]) -> list[Finding]:
    unique = {each.id: each for each in reversed(findings)}
    return sorted(unique.values(), key=lambda each: (SEVERITIES.index(each.severity), each.file, each.line, each[:3]))


def words(effect: Effect) -> str:
    if effect.kind == facts.RESPONSE:
        named = {
            "rows": f"sending rows of {effect.target}",
            "page": f"the page {effect.target}",
            "session": "signing in",
            facts.GRANT: f"setting `{effect.target}`",
        }
        return named.get(effect.op) or (
            f"sending `{effect.target}`" if effect.op in ("field", "key") else "the response"
        )
    if effect.kind == facts.HTTP_CALL:
        return (
            "sending mail"
            if effect.op == "mail"
            else f"the outbound {effect.op} {effect.target and 'to ' + effect.target}".strip()
        )
    if effect.kind in (facts.DB_READ, facts.DB_WRITE):
        return f"the {'read' if effect.kind == facts.DB_READ else effect.op} of {effect.target}"
    return "the write of a file" if effect.kind == facts.FS_WRITE else "the read of a file"
