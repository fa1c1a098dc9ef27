"""What has been learned about an app. A seed is the same document. It goes by routes, since tools can be renamed."""

import re
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from sparda import documents, endpoints, state
from sparda.documents import Record
from timeless.redaction import forms, names

MAX_TEXT = 500
Text = Annotated[str, Meta(max_length=MAX_TEXT)]
Label = Annotated[str, Meta(pattern=r"^[A-Za-z]+ /", max_length=1000)]
Name = Annotated[str, Meta(pattern=r"\A[\w.\[\]$@-]{1,200}\Z")]
_RANDOM = re.compile(r"(?<![\w+/=-])(?=[\w+/=-]{0,200}\d)(?=[\w+/=-]{0,200}[^\W\d_])[\w+=-]{20,}")
_SAID = re.compile(
    r"(?i)\b(?:pass(?:word|phrase)(?: is |: ?)|(?:password|secret|token|key|pin)(?: is |: ?| )(?=\S*[\d!@#$%^&*]))"
    r"[`'\"]?([^\s`'\"]{4,})"
)


class Meaning(Record, kw_only=True):
    route: Label
    text: Text


class Feed(Struct, forbid_unknown_fields=True, frozen=True):
    input: Name
    step: Annotated[int, Meta(ge=1)]
    output: Name


class Step(Struct, forbid_unknown_fields=True, frozen=True):
    route: Label
    feeds: Annotated[tuple[Feed, ...], Meta(max_length=20)] = ()


class Workflow(Record, kw_only=True):
    steps: Annotated[tuple[Step, ...], Meta(min_length=2, max_length=10)]
    tried_on: Literal["samples", "schemas"]


class Antibody(Record, kw_only=True):
    route: Label
    status: Annotated[int, Meta(ge=400, lt=600)]
    remedy: Text
    is_learned: bool = False  # or else the remedy is only the usual one for its status


class Memory(Record, kw_only=True):
    version: int
    meanings: list[Meaning] = field(default_factory=list)
    workflows: list[Workflow] = field(default_factory=list)
    antibodies: list[Antibody] = field(default_factory=list)

    def meaning(self, key: str) -> str:
        return next((each.text for each in self.meanings if endpoints.key(each.route) == key), "")

    def antibody(self, key: str, status: int) -> Antibody | None:
        return next(
            (each for each in self.antibodies if (each.status, endpoints.key(each.route)) == (status, key)), None
        )

    def __len__(self) -> int:
        return len(self.meanings) + len(self.workflows) + len(self.antibodies)


def empty() -> Memory:
    return Memory(version=documents.VERSION)


def scrubbed(text: str, secrets: Iterable[str] = ()) -> str:
    """A note is a model's or a stranger's text, and may quote a response or a credential."""
    text = " ".join("".join(each if each.isprintable() else " " for each in text[: 4 * MAX_TEXT]).split())
    found = {*secrets, *(value for value, _ in forms.scan(text)), *_RANDOM.findall(text), *_SAID.findall(text)}
    found |= {value for name, value in forms.labelled(text) if names.kind_of(name)}
    for value in sorted(found, key=len, reverse=True):
        text = text.replace(value, "…")
    return text[:MAX_TEXT]


def merged(*memories: Memory, secrets: Iterable[str] = ()) -> Memory:
    """Where two say something of the same thing, the later wins, unless it is only a usual remedy."""
    secrets = list(secrets)
    meanings = {endpoints.key(each.route): each for one in memories for each in one.meanings}
    workflows = {each.steps: each for one in memories for each in one.workflows}
    by_worth = sorted((each for one in memories for each in one.antibodies), key=lambda each: each.is_learned)
    antibodies = {(endpoints.key(each.route), each.status): each for each in by_worth}
    return Memory(
        version=documents.VERSION,
        meanings=[replace(each, text=scrubbed(each.text, secrets)) for _, each in sorted(meanings.items())],
        workflows=list(workflows.values()),
        antibodies=[replace(each, remedy=scrubbed(each.remedy, secrets)) for _, each in sorted(antibodies.items())],
    )


def about(memory: Memory, keys: Container[str]) -> Memory:
    """Without what concerns other routes."""
    return Memory(
        version=memory.version,
        meanings=[each for each in memory.meanings if endpoints.key(each.route) in keys],
        workflows=[each for each in memory.workflows if all(endpoints.key(one.route) in keys for one in each.steps)],
        antibodies=[each for each in memory.antibodies if endpoints.key(each.route) in keys],
    )


def load(root: Path) -> Memory:
    return documents.read(root / state.MEMORY, Memory) if (root / state.MEMORY).exists() else empty()


def save(root: Path, memory: Memory) -> None:
    state.save(root, state.MEMORY, documents.encoded(memory))
