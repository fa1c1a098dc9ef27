"""The bridge's routes. Of a run, they give only the redacted summary."""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from heal import sandbox
from sparra import decisions, orders, queue, summary
from sparra.bridge.door import PAGE
from sparra.bridge.roots import Outside, Roots
from sparra.bridge.workers import Workers
from sparra.state import Home, Run
from timeless import git
from timeless.errors import UnusableInput

MAX_BODY, MAX_RUNS = 2**20, 20
T = TypeVar("T")


class _Where(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    project: str = ""


class _Trigger(_Where):
    prompt: str
    auto: bool = False


class _Answer(_Where):
    choice: str


def _decoded(body: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(body.decode("utf-8-sig"), type=kind)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise UnusableInput(f"the body is invalid: {error}") from None


def _endpoint(handle: Callable[[Request, bytes], Any], status: int = 200) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        body = bytearray()
        async for part in request.stream():
            body += part
            if len(body) > MAX_BODY:
                raise HTTPException(413, f"a body has at most {MAX_BODY >> 20} MB")
        try:
            return JSONResponse(await run_in_threadpool(handle, request, bytes(body)), status)
        except Outside:
            raise HTTPException(403, "that is outside the bridge's roots") from None
        except UnusableInput as problem:
            raise HTTPException(400, str(problem)) from None

    return endpoint


def _refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return JSONResponse({"error": error.detail.encode(errors="replace").decode()}, error.status_code, error.headers)


class Bridge:
    def __init__(self, roots: Roots, workers: Workers) -> None:
        self._roots, self._workers = roots, workers

    def _home(self, request: Request, named: str = "") -> Home:
        if len(names := {named, *request.query_params.getlist("project")} - {""}) > 1:
            raise UnusableInput("the request names two projects")
        if not os.path.isdir(project := self._roots.project("".join(names))):
            raise HTTPException(404, "there is no such project")
        return Home(project)

    def _named(self, request: Request, project: str = "") -> tuple[Home, Run]:
        home = self._home(request, project)
        try:
            return home, home.run(request.path_params["run"])
        except UnusableInput:
            raise HTTPException(404, "there is no such run") from None

    def _may_work(self, home: Home) -> None:
        """A run writes to the repository, which may begin above the project."""
        repository = git.needed(home.project, "sparra")
        for each in (repository.root, repository.common):
            self._roots.inside(each)
        if not self._workers.no_sandbox:
            sandbox.require()
        self._workers.environment()

    def _started(self, home: Home, run: Run) -> Any:
        queue.add(run)
        self._workers.wake(home.project)
        return summary.of(run)

    def _listed(self, project: Path) -> dict[str, Any]:
        try:
            runs = [summary.of(each) for each in Home(project).runs()[: -MAX_RUNS - 1 : -1]]
            return {"project": str(project), "runs": runs, "error": None}
        except UnusableInput as problem:
            return {"project": str(project), "runs": [], "error": str(problem)}

    def runs(self, request: Request, body: bytes) -> Any:
        name = request.query_params.get("project")
        return list(map(self._listed, self._roots.projects() if name is None else [self._home(request).project]))

    def trigger(self, request: Request, body: bytes) -> Any:
        asked = _decoded(body, _Trigger)
        self._may_work(home := self._home(request, asked.project))
        queue.require_room(home)
        return self._started(home, orders.place(home, asked.prompt, "HEAD", {}, is_auto=asked.auto, is_conducted=True))

    def run(self, request: Request, body: bytes) -> Any:
        return summary.of(self._named(request)[1])

    def resume(self, request: Request, body: bytes) -> Any:
        home, run = self._named(request, _decoded(body or b"{}", _Where).project)
        self._may_work(home)
        if run.order.is_evaluation:
            raise UnusableInput("an evaluation can't be resumed")
        return self._started(home, run)

    def answer(self, request: Request, body: bytes) -> Any:
        home, run = self._named(request, (asked := _decoded(body, _Answer)).project)
        self._may_work(home)
        decisions.answer(run, request.path_params["decision"], asked.choice)
        return self._started(home, run)

    def catch_up(self) -> None:
        """After a restart, queued work goes on."""
        for project in self._roots.projects():
            with suppress(Outside, UnusableInput):
                if queue.waiting(home := Home(project)):
                    self._may_work(home)
                    self._workers.wake(project)

    def app(self) -> Starlette:
        routes = [
            Route("/health", lambda request: JSONResponse({"ok": True})),
            Route("/", lambda request: HTMLResponse(PAGE)),
            Route("/runs", _endpoint(self.runs)),
            Route("/runs", _endpoint(self.trigger, 202), methods=["POST"]),
            Route("/runs/{run}", _endpoint(self.run)),
            Route("/runs/{run}/resume", _endpoint(self.resume, 202), methods=["POST"]),
            Route("/runs/{run}/decisions/{decision}", _endpoint(self.answer, 202), methods=["POST"]),
        ]
        return Starlette(routes=routes, exception_handlers={HTTPException: _refusal})
