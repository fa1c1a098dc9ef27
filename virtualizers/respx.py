"""A flight's outbound HTTP for a unit test, through respx. The verdict is kept here, where the code can't catch it."""

import asyncio
import difflib
import importlib.util
import re
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, ClassVar, NoReturn
from unittest import mock

import httpx
import respx
from respx.mocks import HTTPCoreMocker

from recorders.httpx import question
from timeless.errors import UnusableInput
from timeless.flights import describe, failures, model, values
from timeless.flights.model import HTTP, Event, Failure, Flight
from timeless.redaction import configuration
from timeless.redaction.configuration import CONFIGURED
from timeless.replay import aliases, divergence
from timeless.replay.matching import Matcher

_PATIENCE = 2.0  # seconds, beyond the time that the request took in production
_MAX_COMPARED = 500
# respx doesn't see these clients, so they would reach the network. Other sockets, such as a test's database, stay open.
_UNSERVED = {
    "requests or urllib3": "urllib3.connectionpool.HTTPConnectionPool.urlopen",
    "urllib or http.client": "http.client.HTTPConnection.putrequest",
    "aiohttp": "aiohttp.ClientSession._request",
}


def _words(ask: Any) -> str:
    return describe.question(HTTP, "request", ask)


def _boundary(ask: dict[str, Any]) -> str:
    found = re.match(r"multipart/.*boundary=(\w{16,})", model.header(ask["headers"], "content-type"))
    return found[1] if found else ""


def _spelled_like(recorded: dict[str, Any], ask: dict[str, Any]) -> dict[str, Any]:
    """Evens out what a replay would have repeated: a random boundary, and a body that was never sent."""
    if (old := _boundary(recorded)) and (new := _boundary(ask)):
        headers = [[name, value.replace(new, old)] for name, value in ask["headers"]]
        ask = ask | {"headers": headers, "body": ask["body"].replace(new.encode(), old.encode())}
    return ask | {"body": None} if recorded["body"] is None else ask


class _Calls:
    """The recorded calls that are still to be made, and what has gone wrong so far."""

    def __init__(self, flight: Flight, all_called: bool) -> None:
        local = configuration.read()
        self._secrets, self._all_called = local.secrets.values(), all_called
        self._flight = flight = aliases.with_local_settings(flight, local)
        self._matcher, self._lock = Matcher(flight), threading.Lock()
        requests = (event for event in flight.events if (event.source, event.call) == (HTTP, "request"))
        self._recorded = sorted(requests, key=lambda event: event.began)
        self._left = list(self._recorded)
        self._problems: list[str] = []

    def _failure(self, problems: list[str]) -> AssertionError:
        report = f"flight {self._flight.id[:12]}: " + "\n".join(problems)
        for secret in self._secrets:  # a test's output ends up in CI's logs
            report = report.replace(secret, CONFIGURED)
        return AssertionError(report)

    def fail(self, problem: str) -> NoReturn:
        self._problems.append(problem)
        raise self._failure([problem])

    def verify(self) -> None:
        missing = [f"a recorded call was not made: {_words(event.ask)}" for event in self._left if self._all_called]
        if self._problems or missing:
            raise self._failure(self._problems or missing)

    def _fits(self, event: Event, ask: dict[str, Any]) -> bool:
        return self._matcher.asks(event, HTTP, "request", _spelled_like(event.ask, ask))

    def take(self, ask: dict[str, Any]) -> Event:
        """Order counts within a lane, as in a replay: concurrent tasks may overtake each other."""
        with self._lock:
            fitting = [event for event in self._left if self._fits(event, ask)]
            if not fitting:
                self.fail(self._miss(ask))
            event = next((each for each in fitting if not self._before(each)), fitting[0])
            if (skipped := self._before(event)) and self._all_called:
                self.fail(f"a call came out of order\n  asked: {_words(ask)}\n  due:   {_words(skipped[0].ask)}")
            self._left = [each for each in self._left if each is not event and each not in skipped]
            return event

    def _before(self, event: Event) -> list[Event]:
        return [each for each in self._left[: self._left.index(event)] if each.lane == event.lane]

    def _miss(self, ask: dict[str, Any]) -> str:
        def likeness(event: Event) -> tuple[bool, float]:
            one, other = (_words(each | {"origin": ""})[:_MAX_COMPARED] for each in (ask, event.ask))
            return ask["path"] == event.ask["path"], difflib.SequenceMatcher(None, one, other, autojunk=False).ratio()

        if any(self._fits(event, ask) for event in self._recorded):
            return f"a call was made more often or later than recorded: {_words(ask)}"
        sides = divergence.between("", (HTTP, "request", ask), max(self._recorded, key=likeness, default=None), [])
        return f"a call wasn't recorded\n  asked:   {sides.asked}\n  nearest: {sides.recorded or 'the flight has none'}"

    def converted(self, convert: Callable[[Any], Any], value: Any) -> Any:
        try:
            return convert(value)
        except values.Unrecordable as error:
            self.fail(str(error))

    def until_cancelled(self) -> Any:
        """What to await for a call that the app gave up on. It is a problem until the code gives up too."""
        self._problems.append(problem := "a call that was cancelled when recorded is still awaited")

        async def wait() -> NoReturn:
            try:
                await asyncio.sleep(self._flight.duration / 1e6 + _PATIENCE)
            except asyncio.CancelledError:
                self._problems.remove(problem)
                raise
            raise self._failure([problem])

        return wait()

    def _ending(self, answer: dict[str, Any]) -> Failure | bool:
        """The error that ended a reply's body, or else whether production read it to its end."""
        if answer["stream"] is None:
            return Failure(*answer["error"]) if "error" in answer else bool(answer.get("all", True))
        stream = (HTTP, "read", answer["stream"])
        reads = [event for event in self._flight.events if (event.source, event.call, event.ask) == stream]
        return bool(reads) and (reads[-1].error or reads[-1].answer is None)

    def answer(self, request: httpx.Request) -> Any:
        event = self.take(question(request, request.content))
        if event.error and event.error.is_cancellation:
            return self.until_cancelled()
        if event.error:
            raise self.converted(failures.rebuild, event.error)
        answer = event.answer
        body, ending = self.converted(values.thaw, answer["body"]), self._ending(answer)
        return httpx.Response(
            answer["status"],
            headers=[(name.encode("latin-1"), value.encode("latin-1")) for name, value in answer["headers"]],
            stream=httpx.ByteStream(body) if ending is True else _PartialBody(self, body, ending or None),
            extensions={
                key: answer[key].encode("latin-1") for key in ("http_version", "reason_phrase") if key in answer
            },
        )


class _PartialBody(httpx.SyncByteStream, httpx.AsyncByteStream):
    """As much as production read, and then what stopped it."""

    def __init__(self, calls: _Calls, body: bytes, error: Failure | None) -> None:
        self._calls, self._body, self._error = calls, body, error

    def _stop(self) -> NoReturn:
        if self._error and not self._error.is_cancellation:
            raise self._calls.converted(failures.rebuild, self._error)
        self._calls.fail("the code reads more of a reply's body than it did when recorded")

    def __iter__(self) -> Iterator[bytes]:
        yield self._body
        self._stop()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        yield self._body
        if self._error and self._error.is_cancellation:
            await self._calls.until_cancelled()
        self._stop()


class _Router(respx.MockRouter):
    def add(self, route: respx.Route, *, name: str | None = None) -> respx.Route:
        """The flight's route takes every request, so it stays behind those that a test adds."""
        last = self.pop("flight", None)
        route = super().add(route, name=name)
        if last:
            self.routes.add(last, name="flight")
        return route


class _Httpx2Mocker(HTTPCoreMocker):
    """httpx2 sits on a copy of httpcore, which takes the same patches."""

    name = "timeless-httpcore2"
    targets: ClassVar[list[str]] = [target.replace("httpcore", "httpcore2") for target in HTTPCoreMocker.targets]


def _refusal(calls: _Calls, client: str) -> Callable[..., NoReturn]:
    return lambda *args, **kwargs: calls.fail(f"a call went through {client}, and only httpx and httpx2 are served")


@contextmanager
def http(flight: Flight, all_called: bool) -> Iterator[respx.MockRouter]:
    if flight.gaps:  # a body may be cut short, or a call missing
        raise UnusableInput(f"the flight {flight.id[:12]} is incomplete: {'; '.join(flight.gaps)}")
    calls, router = _Calls(flight, all_called), _Router(assert_all_called=False)
    router.route(path__regex="^", name="flight").mock(side_effect=calls.answer)
    with ExitStack() as stack:
        router.start()
        stack.callback(router.stop, clear=False, reset=False)  # so that `router.calls` outlives the block
        if importlib.util.find_spec("httpcore2"):
            stack.callback(_Httpx2Mocker.stop)
            stack.callback(_Httpx2Mocker.unregister, router)
            _Httpx2Mocker.register(router)
            _Httpx2Mocker.start()
        for client, target in _UNSERVED.items():
            if importlib.util.find_spec(target.partition(".")[0]):
                stack.enter_context(mock.patch(target, _refusal(calls, client)))
        try:
            yield router
        except Exception:
            calls.verify()  # a `pytest.raises` around the block may be waiting for just this exception
            raise
        calls.verify()
