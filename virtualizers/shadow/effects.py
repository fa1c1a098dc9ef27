"""Which calls change the world, and which of those stand."""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from timeless.flights import model
from timeless.flights.model import Event

_NAME = r"(?:[\w\"`]+\.)?[\"`\[]?(\w+)"
_WRITE = re.compile(
    rf"(?is)\b(?:(insert|replace)\s+(?:or\s+\w+\s+|ignore\s+)?into"
    rf"|(?<!for )(?<!do )(?<!key )(update)(?:\s+or\s+\w+)?|(delete)\s+from)\s+(?:only\s+)?{_NAME}"
)
_NOISE = re.compile(r"(?s)'(?:[^']|'')*'|--[^\n]*|/\*.*?\*/")
_QUERY = re.compile(r"(?i)\W*(?:select|with|show|values|explain)\b")
_CONTROL = re.compile(
    r"(?i)\W*(begin|start|commit|end|savepoint|release|rollback)\b(?:\s+(?:transaction|work)\b)?(\s+to\b)?"
    r"\W*(?:savepoint\W+)?(\w*)[^;]*[;\s]*"
)
_TOKEN = re.compile(r"""(?:"[^"]*"|`[^`]*`|[\w.])+|[(),;]""")
_AFTER_TABLES = set("where group order having limit set select values returning union except intersect for ;".split())
_ABORTS = re.compile(r"psycopg2?\.errors|asyncpg\.exceptions|sqlalchemy\.dialects\.postgresql")
_CACHE_READ = re.compile(
    r"(?i)(?:\w+\.)?(?:[hm]?get(?!del|set|ex)\w*|has\w*|\w*exists|p?ttl|type|ping|\w*(?:range\w*|members|card|len|scan|keys|score|ismember))"
)
_VIOLATIONS = {
    "unique": r"UNIQUE constraint failed: ([\w., ]+)|(?s:duplicate key.*?Key \((.*?)\)=)"
    r"|Duplicate entry .* for key '(.*)'",
    "not_null": r"NOT NULL constraint failed: ([\w.]+)|null value in column \"(\w+)\"|Column '(\w+)' cannot be null",
    "foreign_key": r"FOREIGN KEY constraint failed()|(?s:foreign key constraint.*?(?:Key|KEY) \((.*?)\))",
    "check": r"CHECK constraint failed: (.*)|(?i:check constraint) [\"'](\w+)",
}


class Write(NamedTuple):
    op: str
    target: str  # a table, an endpoint, or a cache's key with its numbers left out
    source: str = model.DATABASE

    def __str__(self) -> str:
        return (
            f"the {self.op} of {self.target}" if self.source == model.DATABASE else f"{self.op} {self.target}".strip()
        )


def sql_of(event: Event) -> str:
    return str(event.ask.get("sql", "")) if event.source == model.DATABASE and type(event.ask) is dict else ""


@functools.lru_cache(maxsize=1024)
def _tables(sql: str) -> frozenset[str]:
    found, is_next, last = set[str](), False, ""
    listing = [False]  # for each open bracket, whether a comma there comes before a table
    for word in _TOKEN.findall(_NOISE.sub(" ", sql).lower()):
        if word == "(":
            listing.append(is_next)
        elif word == ")":
            listing, is_next = listing[:-1] or [False], False
        elif word == ",":
            is_next = listing[-1]
        elif word in _AFTER_TABLES:
            listing[-1] = is_next = False
        elif word in ("from", "join", "into", "table", "using", "update"):
            is_next = last not in ("for", "do", "key", "distinct") and (word != "using" or "delete" in sql.lower())
            listing[-1] |= is_next and word != "into"
        elif is_next and word not in ("only", "lateral", "or") and last != "or":
            found.add(word.rpartition(".")[2].strip('"`'))
            is_next = False
        last = word
    return frozenset(found)


def tables(event: Event) -> set[str]:
    return set(_tables(sql_of(event)))


def shape(text: str) -> str:
    """A path or a key, without the parts that name one thing."""
    return re.sub(r"(?<![^/:])(?!v\d+(?![^/:]))[^/:]*[\d@%][^/:]*", "*", text)


def control(event: Event) -> tuple[str, str]:
    """What a call does to the transaction, if anything, and the savepoint that it names."""
    if event.source != model.DATABASE:
        return "", ""
    if event.call in ("commit", "rollback", "end"):
        return event.ask["by"] if event.call == "end" else event.call, ""
    if not (match := _CONTROL.fullmatch(sql_of(event))):
        return "", ""
    word = match[1].lower() + " to" * bool(match[2])
    return {"start": "begin", "end": "commit"}.get(word, word), match[3].lower()


def _controls(events: Iterable[Event]) -> Iterator[tuple[str, str]]:
    """A `with` block of psycopg's is a savepoint if a transaction is open."""
    blocks, is_open = list[str](), False
    for index, event in enumerate(events):
        action, name = control(event)
        if event.source == model.DATABASE and event.call == "begin":
            blocks.append(name := str(index) * is_open)
            action = "savepoint" if name else "begin"
        elif action and event.call == "end" and blocks and (name := blocks.pop()):
            action = "release" if action == "commit" else "rollback to"
        is_open = action not in ("commit", "rollback") and bool(is_open or action or sql_of(event))
        yield action, name


def _aborts(event: Event) -> bool:
    return bool(event.error and sql_of(event) and _ABORTS.match(event.error.module))


def is_aborted(events: list[Event], autocommits: bool) -> bool:
    """Whether a statement has failed in PostgreSQL's transaction, which then takes no other until it is rolled back."""
    has_begun = has_failed = False
    for event, (action, _) in zip(events, _controls(events), strict=True):
        has_begun = action not in ("commit", "rollback") and (has_begun or bool(action))
        if event.error and _aborts(event):
            has_failed = has_begun or not (autocommits or event.error.module.startswith("asyncpg"))
        elif action or sql_of(event):
            has_failed = False
    return has_failed


@functools.lru_cache(maxsize=1024)
def _written(sql: str) -> Write | None:
    text = _NOISE.sub(" ", sql)
    if match := _WRITE.search(text):
        return Write("update" if match[2] else "delete" if match[3] else "insert", match[4].lower())
    is_harmless = not text.strip() or _QUERY.match(text) or re.match(r"(?i)\W*(?:set|pragma)\b", text)
    return None if is_harmless else Write("statement", " ".join(text.split()[:3]))


def write(event: Event) -> Write | None:
    if sql := sql_of(event):
        return None if control(event)[0] else _written(sql)
    match event.source, event.ask:
        case model.HTTP, {"method": method, "path": path} if method not in ("GET", "HEAD", "OPTIONS"):
            return Write(method, shape(path), model.HTTP)
        case model.MAIL, dict():
            return Write("sending mail", "", model.MAIL)
        case model.CACHE, {"arguments": arguments} if not _CACHE_READ.fullmatch(event.call):
            key = next(iter(arguments), "")
            return Write(event.call, shape(key) if type(key) is str else "", model.CACHE)
    return None


def has_worked(event: Event) -> bool:
    if event.error or event.source != model.HTTP or type(event.answer) is not dict:
        return not event.error
    return bool(event.answer["status"] < 400)


def undone(events: list[Event]) -> set[int]:
    """The writes that were rolled back, and the reads that may have seen them."""
    gone, pending, points = set[int](), list[int](), list[tuple[str, int]]()
    has_failed = False  # PostgreSQL then takes a commit as a rollback
    for index, (event, (action, name)) in enumerate(zip(events, _controls(events), strict=True)):
        marks = [at for at, (each, _) in enumerate(points) if each == name]
        if action == "savepoint":
            points.append((name, len(pending)))
        elif action == "release" and marks:
            del points[marks[-1] :]
        elif action == "rollback to" and marks:
            gone.update(pending[points[marks[-1]][1] :])
            del pending[points[marks[-1]][1] :], points[marks[-1] + 1 :]
        elif action in ("commit", "rollback"):
            gone.update(pending if action == "rollback" or event.error or has_failed else ())
            pending, points = [], []
        elif not action and sql_of(event) and not event.error and (pending or write(event)):
            pending += [index] * (not event.answer.get("committed"))
        has_failed = _aborts(event) if action or sql_of(event) else has_failed
    return gone


def standing(events: list[Event]) -> list[tuple[Write, Event]]:
    gone = undone(events)
    found = ((write(each), each) for index, each in enumerate(events) if index not in gone and has_worked(each))
    return [(each, event) for each, event in found if each]


def is_uncommitted(events: Iterable[Event]) -> bool:
    """Whether the last write to the database is followed by neither a commit nor a rollback."""
    is_open = False
    for event in events:
        if control(event)[0] in ("commit", "rollback"):
            is_open = False
        elif sql_of(event) and write(event) and not event.error:
            is_open = is_open or not event.answer.get("committed")
    return is_open


def violation(event: Event) -> tuple[str, list[str]]:
    """The kind of constraint that a failed write broke, and the names in the database's message."""
    for kind, pattern in _VIOLATIONS.items():
        if event.error and (match := re.search(pattern, event.error.message)):
            named = next(filter(None, match.groups()), "")
            return kind, [name.lower() for name in re.findall(r"(\w+)\b(?!\.)", named)]
    return "", []
