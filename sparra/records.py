"""What a run keeps, file by file. The first few are also what models answer, and they are shown the docstrings."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from sparra.assertions import Assertion, Line, Text
from sparra.settings import Model, Role

FORMAT = 1
Slug = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9]*(-[a-z0-9]+)*\Z", max_length=40)]


class Unit(Struct, forbid_unknown_fields=True):
    """`id` is in lower case, with hyphens. `title` is a commit's subject. `needs` are the ids of earlier units."""

    id: Slug
    title: Annotated[str, Meta(pattern=r"^\S[^\x00-\x1f\x7f-\x9f]*\Z", max_length=100)]
    goal: Text
    needs: list[Slug] = []
    is_refactor: bool = False


class Plan(Struct, forbid_unknown_fields=True):
    units: Annotated[list[Unit], Meta(min_length=1, max_length=30)]


class Contract(Struct, forbid_unknown_fields=True):
    """`changes` are recorded routes whose responses, writes or calls this unit is meant to change."""

    assertions: Annotated[list[Assertion], Meta(min_length=1, max_length=8)]
    changes: list[Line] = []


class Opinion(Struct):
    agrees: bool
    objections: list[Text] = []


class Holdouts(Struct):
    assertions: Annotated[list[Assertion], Meta(max_length=5)]


class Finding(Struct):
    severity: Literal["blocker", "major", "minor"]
    text: Text
    evidence: Text


class Review(Struct):
    """`judgements` has the id of each assertion of that kind, and whether it holds."""

    verdict: Literal["pass", "fail"]
    score: Annotated[int, Meta(ge=0, le=100)]
    evidence: Text
    findings: list[Finding] = []
    judgements: dict[str, bool] = {}


class Choice(Struct):
    choice: str


class Proposal(Struct):
    """`rule` is a sentence or two to add to a role's prompt, or to the rules for all contracts."""

    target: Literal["planner", "contractor", "generator", "evaluator", "conductor", "contracts"]
    rule: Annotated[str, Meta(pattern=r"\S", max_length=1000)]
    why: Text


class Reflection(Struct):
    proposals: Annotated[list[Proposal], Meta(max_length=10)]


class Order(Struct):
    """What a run was asked for."""

    prompt: str
    base: str
    created: int
    rounds: int
    tokens: int
    minutes: float
    is_auto: bool = False
    is_conducted: bool = False  # its plan is frozen as it comes
    roles: dict[Role, Model] = {}
    is_evaluation: bool = False
    format: int = FORMAT


class Status(Struct):
    """The only record that is rewritten as a run goes on."""

    state: str = "new"
    cause: str = ""  # one of `halts.CAUSES`
    detail: str = ""  # which may quote a model
    role: str = ""
    unit: str = ""
    until: int = 0
    tokens: dict[str, int] = {}
    seconds: float = 0
    backends: dict[str, str] = {}
    is_sandboxed: bool = True


class Ground(Struct):
    """What the base has to judge by."""

    has_graph: bool
    flights: list[str]  # the files of the healthy ones that replay
    routes: list[str]  # theirs
    failures: list[str] = []
    left_out: list[str] = []  # why other healthy flights give no evidence


class Result(Struct, omit_defaults=True):
    id: str
    kind: str
    passed: bool
    evidence: list[str]
    notes: list[str] = []
    pictures: list[str] = []  # files of the run


class Checked(Struct):
    results: list[Result]
    concerns: list[str] = []  # which make a pass borderline


class Screening(Struct):
    problems: list[str]


class Built(Struct):
    commit: str
    parent: str
    report: str
    is_carried: bool = False  # an accepted change, moved onto a newer tip


class Tally(Struct):
    passed: int = 0
    failed: int = 0


class Verdict(Struct):
    outcome: Literal["pass", "borderline", "fail"]
    failed: list[str]  # the ids of checks
    checks: Tally
    holdouts: Tally | None  # None if they weren't run
    evaluator: Literal["pass", "fail"] | None
    score: int | None
    reasons: list[str]  # in the harness's words


class Question(Struct):
    kind: Literal["borderline", "contract", "changes", "rounds"]
    options: list[str]
    facts: list[str]  # in the harness's words


class Answer(Struct):
    choice: str
    by: Literal["person", "conductor", "rule"]


class Outcome(Struct):
    state: Literal["accepted", "abandoned"]
    commit: str = ""
    place: int = 0  # among the accepted
