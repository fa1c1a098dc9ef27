"""Which calls change the world, and which of those stand."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from timeless.flights import model
from timeless.flights.model import Event
from timeless.redaction import sql as outlines

_NAME = r"(?:[\w\"`]+\.)?[\"`\[]?(\w+)"
_WRITE = re.compile(
    rf"(?is)\b(?:(insert|replace)\s+(?:or\s+\w+\s+|ignore\s+)?into"
    rf"|(?<!for )(?<!do )(?<!key )(update)|(delete)\s+from)\s+{_NAME}"
)
_NOISE = re.compile(r"(?s)'(?:[^']|'')*'|--[^\n]*|/\*.*?\*/")
_QUERY = re.compile(r"(?i)\W*(?:select|with|show|values|explain)\b")
_CONTROL = re.compile(
    r"(?i)\W*(begin|start|commit|end|savepoint|release|rollback(?:\s+to)?)\b\W*(?:savepoint\W+)?(\w*)"
)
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


def tables(event: Event) -> set[str]:
    return {name.lower() for name in outlines.read(sql_of(event)).tables}


def shape(text: str) -> str:
    """A path or a key, without the parts that name one thing."""
    return re.sub(r"(?<![^/:])(?!v\d+(?![^/:]))[^/:]*[\d@%][^/:]*", "*", text)


def control(event: Event) -> tuple[str, str]:
    """What a call does to the transaction, if anything, and the savepoint that it names."""
    if event.source != model.DATABASE:
        return "", ""
    if event.call in ("commit", "rollback", "end"):
        return event.ask["by"] if event.call == "end" else event.call, ""
    match = _CONTROL.match(sql_of(event))
    word = " ".join(match[1].lower().split()) if match else ""
    return {"start": "begin", "end": "commit"}.get(word, word), match[2] if match else ""


def write(event: Event) -> Write | None:
    if text := _NOISE.sub("", sql_of(event)):
        if control(event)[0]:
            return None
        if match := _WRITE.search(text):
            return Write("update" if match[2] else "delete" if match[3] else "insert", match[4].lower())
        is_harmless = _QUERY.match(text) or re.match(r"(?i)\W*(?:set|pragma)\b", text)
        return None if is_harmless else Write("statement", " ".join(text.split()[:3]))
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
    for index, event in enumerate(events):
        action, name = control(event)
        marks = [at for at, (each, _) in enumerate(points) if each == name]
        if action == "savepoint":
            points.append((name, len(pending)))
        elif action == "release" and marks:
            del points[marks[-1] :]
        elif action == "rollback to" and marks:
            gone.update(pending[points[marks[-1]][1] :])
            del pending[points[marks[-1]][1] :], points[marks[-1] + 1 :]
        elif action in ("commit", "rollback"):
            gone.update(pending if action == "rollback" or event.error else ())
            pending, points = [], []
        elif not action and sql_of(event) and not event.error and (pending or write(event)):
            pending += [index] * (not event.answer.get("committed"))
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
