"""What a conversation and a provider's backend say to each other."""

import enum
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from heal.models.tools import Tool

PATIENCE = 300.0  # seconds of silence after which a stream counts as cut


class Ending(enum.Enum):
    WHOLE = enum.auto()
    OUTPUT_LIMIT = enum.auto()
    CONTEXT_FULL = enum.auto()
    REFUSAL = enum.auto()


class Call(NamedTuple):
    id: str
    tool: str
    arguments: str  # as the model wrote them, so perhaps not JSON


class Reply(NamedTuple):
    ending: Ending
    text: str
    calls: list[Call]
    native: list[Any]  # what the provider wants back in later requests, its reasoning included


class Result(NamedTuple):
    call: str
    text: str
    failed: bool


class Picture(NamedTuple):
    png: str  # in base64


Turn = str | Picture | Reply | Result  # a string or a picture is the user's


class Request(NamedTuple):
    system: str
    tools: Sequence[Tool]
    turns: Sequence[Turn]
    max_output: int
    beat: Callable[[], None]  # which may raise, to end a reply that runs on

    def watched(self, events: Iterable[Any]) -> Iterator[Any]:
        for event in events:
            self.beat()
            yield event


@dataclass
class Usage:
    """Filled in as a stream arrives, since one that is cut short costs tokens too."""

    began: bool = False
    input: int = 0  # these two stay 0 until the provider reports them
    output: int = 0
    characters: int = 0


class Fault(Exception):
    """A request that gave no whole reply. `status` is 0 if the connection or the stream failed."""

    def __init__(self, message: str, status: int = 0, code: str = "", headers: Mapping[str, str] | None = None) -> None:
        super().__init__(" ".join(message.split())[:300])
        self.status, self.code, self.headers = status, code, headers or {}


class Stopped(Exception):
    """The conversation can't go on. The message names the cause."""


class Limited(Stopped):
    """By the provider, for that many seconds, or with None until someone pays."""

    def __init__(self, message: str, seconds: float | None) -> None:
        super().__init__(message)
        self.seconds = seconds


class OutOfTokens(Stopped):
    """By the user's own limit."""


class Derailed(Stopped):
    """By the model: it refused, or ran on."""


class Watch:
    """What a conversation tells its owner, who may end it by raising."""

    def asking(self) -> None:
        """Before each request."""

    def receiving(self) -> None:
        """At each part of its reply."""

    def spent(self, tokens: int) -> None:
        """After each."""

    def limited(self, limit: Limited) -> None:
        """If this returns, the request is made again."""
        raise limit


class Backend(Protocol):
    def reply(self, request: Request, usage: Usage) -> Reply:
        """Sends one request, with no retry. Anything but a stream that reached its end raises `Fault`."""
