"""The vocabulary of a flight. Everything here is read-only data."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from timeless.flights.values import Dropped

DATABASE, HTTP, CACHE, MAIL, KEY, OWN = "db", "http", "cache", "mail", "key", "recorded"
JOB = "job"  # the interface of a flight that no request started
CLOCK, RANDOM, UUID, MARK, WAIT = "clock", "random", "uuid", "mark", "wait"
DIGEST = "digest"  # what the app hashed, which redaction reads and then drops
SYSTEM = "system"  # the generator of `secrets` and `SystemRandom`
SERVER = "server"  # the end of the response and the client's leaving, which take part in the order of events
READS = frozenset({CLOCK, RANDOM, UUID, MARK, WAIT})  # sources that a replay may read more or less often

Headers = tuple[tuple[str, str], ...]
Body = bytes | Dropped
EMPTY: Mapping[str, Any] = MappingProxyType({})


class Site(NamedTuple):
    module: str
    function: str
    file: str
    line: int
    mark: int  # a checksum of the line's text, which finds it again after an edit has moved it
    in_app: bool

    def __str__(self) -> str:
        return f"{self.file}:{self.line} in {self.function}"


class Failure(NamedTuple):
    """An exception. One that a source raised has what rebuilds it, and a crash has its frames."""

    module: str
    type: str
    message: str
    args: tuple[Any, ...] = ()
    state: Mapping[str, Any] = EMPTY
    cause: Any = None  # another Failure
    frames: tuple[Site, ...] = ()

    def __str__(self) -> str:
        return f"{self.type}: {self.message}" if self.message else self.type

    @property
    def place(self) -> Site | None:
        """The innermost line of the app's own code."""
        frames = [frame for frame in self.frames if frame.in_app] or self.frames
        return frames[-1] if frames else None

    @property
    def is_cancellation(self) -> bool:
        return (self.module, self.type) == ("asyncio.exceptions", "CancelledError")


class Event(NamedTuple):
    source: str
    call: str
    lane: str
    ask: Any
    answer: Any
    error: Failure | None
    site: Site | None
    began: int  # microseconds from the start of the flight
    took: int


class Request(NamedTuple):
    interface: str  # asgi, wsgi or job
    method: str
    path: str
    query: str
    headers: Headers
    body: Body
    chunks: tuple[int, ...]  # the sizes in which the app received the body
    whole: bool  # whether the app read the body to its end
    server: Mapping[str, Any]  # what else the server told the app, under the interface's own names


class Response(NamedTuple):
    status: int  # 0 if none was sent
    headers: Headers
    body: Body
    whole: bool


class Redaction(NamedTuple):
    replaced: tuple[tuple[str, str], ...] = ()  # the kind of each value, and where it was found
    masks: tuple[str, ...] = ()  # stand-ins that nothing in the flight leads to
    settings: Mapping[str, str] = EMPTY  # stand-ins for secret settings, by the setting's name
    erasure_key: str = ""
    erasure_tags: tuple[bytes, ...] = ()
    kept: tuple[str, ...] = ()  # where a sensitive value keeps a word, since that is also the app's own


class Process(NamedTuple):
    app: str = ""
    startup: str = ""
    lifespan: bool = False
    time_zone: str = ""
    hash_seed: str = ""
    python: str = ""
    id: str = ""
    startup_calls: bool = True  # whether the start-up recording holds answers, and not only what follows
    environment: Mapping[str, str] = EMPTY  # these two stand only in the start-up recording
    libraries: Mapping[str, str] = EMPTY


class Summary(NamedTuple):
    time_ns: int
    duration: int  # microseconds
    method: str
    path: str
    route: str
    status: int
    exception: str
    place: str
    incomplete: bool
    service: str
    release: str
    request_id: str
    trace_id: str
    startup: str = ""
    is_slow: bool = False

    @property
    def is_error(self) -> bool:
        return self.status >= 500 or bool(self.exception)

    @property
    def failed(self) -> bool:
        return self.is_error or self.is_slow


class Flight(NamedTuple):
    """One request, and all that it learned from outside. A start-up recording has an empty request."""

    id: str
    time_ns: int
    monotonic: float
    duration: int
    service: str
    release: str
    route: str
    request: Request
    response: Response
    exception: Failure | None
    events: tuple[Event, ...]  # in the order in which they ended
    gaps: tuple[str, ...]  # what the flight lacks
    unfinished: tuple[str, ...]  # lanes that outlived the recording
    facts: Mapping[str, Any]  # what a source needs to know before its first event
    redaction: Redaction
    process: Process
    is_slow: bool = False

    @property
    def method(self) -> str:
        return self.request.method

    @property
    def path(self) -> str:
        return self.request.path

    @property
    def status(self) -> int:
        """What the client saw: a server answers 500 for an app that crashed before it responded."""
        return self.response.status or (500 if self.exception else 0)

    @property
    def summary(self) -> Summary:
        crash, headers = self.exception, self.request.headers
        return Summary(
            self.time_ns,
            self.duration,
            self.method,
            self.path,
            self.route,
            self.status,
            crash.type if crash else "",
            str(crash.place or "") if crash else "",
            bool(self.gaps),
            self.service,
            self.release,
            header(headers, "x-request-id"),
            trace_id(header(headers, "traceparent")),
            self.process.startup,
            self.is_slow,
        )


NO_REQUEST = Request("", "", "", "", (), b"", (), True, EMPTY)
NO_RESPONSE = Response(0, (), b"", False)


def header(headers: Any, name: str) -> str:
    for key, value in headers:
        if key.lower() == name:
            return value  # type: ignore[no-any-return]
    return ""


def trace_id(traceparent: str) -> str:
    parts = traceparent.strip().lower().split("-")
    return parts[1] if len(parts) >= 4 and len(parts[1]) == 32 and parts[1].strip("0") else ""
