"""Assertions about a web app, over HTTP and in Chromium."""

import base64
import importlib.util
import json
import shutil
import sys
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from heal import expectation
from sparra.assertions import NEW, Browser, Http, Request
from sparra.checks.bench import Bench, Failed, Seen
from sparra.checks.commands import texts
from sparra.executor import Executor
from timeless.cli.terminal import clipped

_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_WEAK: dict[str, Any] = {"empty": "", "null": None, "negative": -1, "huge": 10**30, "a list": []}
_MAX_WEAK = 30


class _Answer(Struct):
    status: int
    body: str


class _Report(Struct):
    has_started: bool
    log: str
    answers: list[_Answer] = []
    done: int = 0
    stopped: str = ""
    errors: list[str] = []
    picture: str = ""


def _ours(module: str) -> list[str]:
    """Isolated, so that no file of the project stands in for a module of ours."""
    return [sys.executable, "-I", "-c", f"from sparra.checks.{module} import main; main()"]


def chromium(executor: Executor) -> str | None:
    names = [executor.settings.browser] if executor.settings.browser else _BROWSERS
    found = filter(None, (shutil.which(each, path=executor.path) for each in names))
    return next(found, None) if importlib.util.find_spec("playwright") else None


def _start(assertion: Http | Browser, bench: Bench) -> list[str]:
    entry = assertion.entry or ("" if bench.settings.serve else bench.executor.app)
    if ":" in entry or entry.endswith(".html"):
        bench.program(msgspec.structs.replace(assertion, entry=""), "")
        if ":" in entry:
            return ["python", "-P", *_ours("serving")[2:], entry]
        folder = f"./{entry.rpartition('/')[0]}"
        return [sys.executable, "-I", "-m", "http.server", "--bind", "127.0.0.1", "--directory", folder, "{port}"]
    return bench.program(assertion, bench.settings.serve)


def _probed(assertion: Http | Browser, bench: Bench, **job: Any) -> _Report:
    given = msgspec.json.encode({"start": _start(assertion, bench), **job}).decode()
    ran = bench.run(_ours("prober"), given, bench.python_path(), is_first=True)
    try:
        report = msgspec.json.decode(ran.stdout if ran.code == 0 else "", type=_Report)
    except msgspec.DecodeError:
        raise Failed(f"the probe {ran.ending}, with no report", ran) from None
    if not report.has_started:
        raise Failed("the app didn't start", ran._replace(stdout=report.log))
    return report


def _weak(request: Request) -> Iterator[tuple[str, Request]]:
    """The same request, with one input at a time that its author didn't think of."""
    for name in request.json if isinstance(request.json, dict) else ():
        rest = {key: each for key, each in request.json.items() if key != name}
        yield f"without {name}", msgspec.structs.replace(request, json=rest)
        for word, value in _WEAK.items():
            yield f"with {name} {word}", msgspec.structs.replace(request, json=rest | {name: value})
    path, _, query = request.path.partition("?")
    for pair in filter(None, query.split("&")):
        for value in ("", "-1", "9" * 30, "x"):
            other = query.replace(pair, new := f"{pair.partition('=')[0]}={value}", 1)
            yield f"with {new}", msgspec.structs.replace(request, path=f"{path}?{other}")


def _misses(request: Request, answer: _Answer) -> Iterator[str]:
    yield from expectation.misses(request.status, answer.status, "the status")
    yield from texts(request.contains, request.lacks, answer.body, "the body")
    if request.expect is not UNSET:
        try:
            yield from expectation.misses(request.expect, json.loads(answer.body), "the body")
        except (RecursionError, ValueError):
            yield "the body is no JSON"


def http(assertion: Http, bench: Bench) -> Seen:
    weak = list(_weak(assertion.requests[-1]))[:_MAX_WEAK] if assertion.claim == NEW else []
    requests = [*assertion.requests, *(each for _, each in weak)]
    sent = [msgspec.structs.replace(each, status=0, expect=UNSET, contains=[], lacks=[]) for each in requests]
    report, seen = _probed(assertion, bench, requests=sent), Seen()
    if len(report.answers) != len(requests):
        raise Failed("the probe's report is incomplete")
    for request, answer in zip(assertion.requests, report.answers, strict=False):
        seen.evidence.append(f"{request.method} {request.path} gave {answer.status}: {clipped(answer.body, 500)}")
        seen.problems += (f"{request.method} {request.path}: {each}" for each in _misses(request, answer))
    for (how, request), answer in zip(weak, report.answers[len(assertion.requests) :], strict=True):
        if not 0 < answer.status < 500 and not seen.problems:
            seen.notes.append(f"a weak input: {request.method} {request.path} {how} gave {answer.status or 'nothing'}")
    seen.evidence += report.log.splitlines() * bool(seen.problems)
    return seen


def browser(assertion: Browser, bench: Bench) -> Seen:
    if not (program := chromium(bench.executor)):
        raise Failed("this machine lacks Chromium, or Timeless its `browser` extra", is_unrunnable=True)
    report = _probed(assertion, bench, actions=assertion.actions, phone=assertion.phone, browser=program)
    steps = [" ".join(filter(None, (each.do, each.target, each.text))) for each in assertion.actions]
    seen = Seen(evidence=[f"done: {each}" for each in steps[: report.done]])
    seen.problems += [f"failed: {each}" for each in steps[report.done : report.done + 1]]
    seen.problems += [f"the page threw {each}" for each in report.errors[:5]]
    seen.evidence += [*report.stopped.splitlines(), *report.log.splitlines()] * bool(seen.problems)
    seen.add_picture(base64.b64decode(report.picture))
    return seen
