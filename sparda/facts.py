"""What the compiler knows of an app. The rules, the gate and `ubg.json` are all made from this."""

import functools
import hashlib
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

# What a test is about. The first two say who the caller is.
CREDENTIAL, CALLER, SCOPE, CHECK, UNREAD = "credential", "caller", "scope", "check", "unread"
METHOD, CONFIG, ORDINARY = "method", "config", "ordinary"
DEFINED = "defined"  # it stands for a large condition over other tests
PROTECTIVE = frozenset({CREDENTIAL, CALLER, SCOPE, CHECK, UNREAD, DEFINED})
FOLDS = ("condition #", "choice #")  # how the text of a test that stands for others begins,
ON_ROWS = " on related rows"  # and how it may end

DB_READ, DB_WRITE, HTTP_CALL, RESPONSE = "db_read", "db_write", "http_call", "response"
FS_READ, FS_WRITE, ENTROPY = "fs_read", "fs_write", "entropy"
WRITES = (DB_WRITE, FS_WRITE)
CACHED = "cached"  # the op of a response that is made for the caller, and kept under a key that others have too
CLAIMS = "claims"  # and of a token that is signed, whether or not it is sent
GRANT = "grant"  # and of the request's setting a column such as a role
BESIDE = ("count", "include")  # the ops of reads that a route makes beside its main one
UNKNOWN_TABLE = "(unknown)"
ROWS = "*"  # an effect's own rows, in a list of its columns
ANY_COLUMN, ANY_VALUE = "*", "**"  # among its grants, where no schema picks the fields, or where there is none at all
SWEEPS = ("", "sometimes", "always")
ASKED = "?"  # before a column that a filter compares with the request
EVADED = "!"  # and before one whose test in a refusal is inverted, or has a way round
LISTED = "[]"  # after one that hides the rows of a list, where a single row of its table is looked up too
MIDDLEWARE = "middleware"  # the kind of a blind spot that all of an app's routes have
TOLD = "unread-scope"  # and of one where a library is given the caller's id
UNREACHED = "unreached"  # and of code in a handler that no path was found to
ANY = "ANY"  # the method of a route that takes them all
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
UNFINISHED = ("too-complex", "no-answer", "too-deep", "unreadable-file")  # blind spots that cut a route short
CHECKED = "x-sparda-checked"  # in the schema of an input: some values are refused, in a way that it doesn't state
FREE = "x-sparda-free"  # or a schema declares it, and refuses none of its type
TESTED = "x-sparda-tested"  # and a refusal in the route's own code turns on it
OR_WRITTEN = ", or else a key in the code"  # ends the text of a verification
TLS = "the peer's certificate is verified"
ACTIVE = "the account is active"  # that is being signed in to
CSRF = "the CSRF token is checked"
ROLE = re.compile("(role|permission|level)s?$", re.I)  # of a field or a column
HIGH_ROLE = re.compile(r"(super_?|site_?)?admin(istrator)?|super_?user|staff|owner|moderator|root", re.I)
Pieces = tuple[list[bytes], list[bytes]]  # pickled lists of routes, and of tables or blind spots


class Parts(tuple["Test", ...]):
    """Large conditions share their parts, so comparing them as trees would take exponential time."""

    @functools.cached_property
    def digest(self) -> bytes:
        told = [(*each[:-1], each.parts and each.parts.digest) for each in self]
        return hashlib.sha256(ascii(told).encode()).digest()

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return self.digest == other.digest if isinstance(other, Parts) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class Test(NamedTuple):
    """One variable of a route's conditions."""

    text: str
    kind: str
    subject: str = ""  # where it compares something with a constant: that thing,
    relation: str = ""  # `==`, `<` or `<=`,
    value: Any = None  # and the constant
    anonymous: bool | None = None  # its value for a caller with no credential, under the default settings
    definition: str = ""  # a condition over `parts`
    parts: Parts = Parts()


def rank(text: str, kind: str) -> tuple[bool, bool, str]:
    """A fold decides which other tests matter, and a diagram that asks it after them grows exponentially."""
    return not text.startswith(FOLDS), kind in PROTECTIVE, text


class Step(NamedTuple):
    name: str
    file: str
    line: int


class Guard(NamedTuple):
    """A place at which a request can be refused."""

    at: Step
    condition: str  # of going on, as `Logic.dump` writes it over the route's tests
    kind: str


class Effect(NamedTuple):
    kind: str
    op: str
    target: str  # a table, a host, or a part of the response
    condition: str
    file: str
    line: int
    path: tuple[Step, ...] = ()
    transaction: int = 0  # writes with the same number stand or fall together
    observable: bool = False
    compensable: bool = False
    raw: tuple[str, ...] = ()  # the columns that get unvalidated input
    excuse: str = ""  # why it may need no guard: such as login or sign-up
    apart: tuple[str, ...] = ()  # the tables whose writes can still fail once this stands
    grants: tuple[str, ...] = ()  # the columns that say who may do what, and that the request decides
    checked: tuple[str, ...] = ()  # what keeps to a row that was checked against the caller: `ROWS`, or a foreign key
    unchecked: tuple[str, ...] = ()  # and what is known not to
    filters: tuple[str, ...] = ()  # of a query, or of rows that anyone may be sent: `ROWS`, and all they are tested by,
    hides: tuple[str, ...] = ()  # and those of the columns that keep to a checked row, or keep some from the public
    sweeps: str = ""  # whether an update or a delete may have no filter at all: one of `SWEEPS`


class BlindSpot(NamedTuple):
    kind: str
    name: str
    file: str
    line: int
    hash: str  # of the code that wasn't followed
    why: str = ""


def why_unread(problem: Exception) -> str:
    return "it is nested too deep" if isinstance(problem, RecursionError) else str(problem)


class Route(NamedTuple):
    method: str
    path: str
    app: str  # the file that creates its app
    framework: str
    handler: Step
    inputs: tuple[dict[str, Any], ...] = ()
    returns: dict[str, Any] | None = None  # a JSON schema
    validated: bool = False
    tests: tuple[Test, ...] = ()
    guards: tuple[Guard, ...] = ()
    effects: tuple[Effect, ...] = ()
    blind_spots: tuple[BlindSpot, ...] = ()
    rank: int = 0  # how many earlier routes of its app have the same method and path
    status: int = 200  # of a success
    summary: str = ""  # a spec's
    methods: tuple[str, ...] = ()  # those that it tests for, if it takes any

    def each_effect(self) -> Iterator[Effect]:
        """Fields that are sent together are kept as one effect, with a name on each line. Here each is its own."""
        for effect in self.effects:
            names = effect.target.split("\n") if effect.op == "fields" else ()
            yield from [effect._replace(op="field", target=name) for name in names] or [effect]

    @property
    def label(self) -> str:
        return f"{self.method} {self.path}"


class Invariant(NamedTuple):
    type: str  # primary_key, not_null, unique, check, default or foreign_key
    fields: tuple[str, ...]
    detail: str = ""  # a check's expression, or the table that a key refers to
    cascades: bool = False


class Table(NamedTuple):
    """A table as one source declares it."""

    name: str
    source: str  # model, migration or sql
    file: str
    line: int
    columns: tuple[str, ...] = ()
    invariants: tuple[Invariant, ...] = ()
    dropped: tuple[str, ...] = ()  # constraints that a migration drops, and that no file was seen to create


class Graph(NamedTuple):
    routes: tuple[Route, ...]
    tables: tuple[Table, ...]
    blind_spots: tuple[BlindSpot, ...]  # those that belong to no one route
    source_hash: str

    def all_blind_spots(self) -> list[BlindSpot]:
        return sorted({*self.blind_spots, *(spot for route in self.routes for spot in route.blind_spots)})
