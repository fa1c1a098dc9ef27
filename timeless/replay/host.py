"""The process that imports the app once, and replays each flight in a fork of itself.

It reads a job from the file that it is given, and writes one line of JSON for each flight. An open job goes on with
the lists of tasks that arrive on standard input.
"""

import dataclasses
import functools
import gc
import json
import os
import pkgutil
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from timeless import plugins, sites, tape
from timeless.errors import UnusableInput
from timeless.flights import accepted, container, failures, model
from timeless.flights.model import Flight, Response
from timeless.recording import entry
from timeless.redaction import configuration
from timeless.replay import (
    aliases,
    apps,
    asgi,
    confinement,
    debuggers,
    jobs,
    playback,
    sandbox,
    surroundings,
    warmth,
    wsgi,
)
from timeless.replay.borrowing import Lender
from timeless.replay.judge import judge
from timeless.replay.matching import Matcher
from timeless.replay.playback import Playback
from timeless.replay.results import INCOMPLETE, Result, scrubbed
from timeless.replay.startup import Startup
from timeless.replay.watching import Watched

TIME_LIMIT = 60  # seconds for one flight, beyond twice what it took in production
_THINKING = 3600  # seconds for which other lanes wait on one that is stopped in a debugger
_MAX_LISTED = 3
_load_once = functools.cache(container.load)  # forks inherit the start-up recording that the host read
_load_next = functools.lru_cache(1)(container.load)  # and their flight


@functools.lru_cache(1)
def _secrets(version: object) -> list[str]:
    return list(configuration.read().secrets.values())


def _watcher(study: dict[str, Any] | None) -> type[Watched]:
    found: type[Watched] = pkgutil.resolve_name(study["by"]) if study and "by" in study else Watched
    return found


def _line(message: dict[str, Any]) -> str:
    is_bare = "result" in message and not any(value for name, value in message["result"].items() if name != "verdict")
    # Read anew, since the request may have imported more settings.
    secrets = () if is_bare else _secrets(configuration.version())
    return json.dumps(scrubbed(message, secrets))


def _startup_of(flight: Flight, file: str | None) -> Flight:
    recording = _load_once(file) if file else flight._replace(events=())
    return recording._replace(facts={**flight.facts, **recording.facts})


def _denied(what: str) -> None:
    # What a start-up's poller tries is no fault of the request.
    lane = tape.current()
    answering = lane.tape if lane else playback.active
    assert answering is not None
    answering.lacks(what)


class _Replay:
    """One flight, in a process that ends with it."""

    def __init__(self, task: dict[str, Any], imported: Startup, result_file: Path, debugger: str) -> None:
        self._result_file, self._debugger, self._imported = result_file, debugger, imported
        self._ending, self._warmth = threading.RLock(), warmth.Warmth()
        flight, study = _load_next(task["file"]), task["study"]
        if study is None or study.get("accepted"):
            flight = accepted.applied(flight, accepted.beside(Path(task["file"])))
        flight = aliases.with_local_settings(flight, surroundings.local_settings())
        given = flight, self.stop, Lender(flight, Path(task["store"]))
        self._playback: Playback = Playback(*given) if study is None else _watcher(study)(*given, study)
        self._response: Response | None = None
        self._startup = Startup(_startup_of(flight, task["startup"]), self.stop)

    def run(self, app: Any) -> NoReturn:
        flight = self._playback.flight
        if (gaps := [*flight.gaps, *plugins.broken]) and not self._debugger:
            self.stop(Result(INCOMPLETE, "; ".join(gaps)))
        if hasattr(signal, "alarm") and not self._debugger:
            signal.signal(signal.SIGALRM, self._time_is_up)
            signal.alarm(TIME_LIMIT + min(3600, 2 * flight.duration // 10**6))
        self._imported.over, playback.active = True, self._startup
        tape.LANE.set(None)
        if self._debugger:
            self._playback.turns.patience += _THINKING
            debuggers.attach(self._debugger)
        play: Any = {"asgi": asgi.play, "wsgi": wsgi.play, model.JOB: jobs.play}[flight.request.interface]
        self._response = play(app, self._playback, self._startup)
        result = judge(self._playback, self._response)
        if self._debugger and self._playback.error:
            debuggers.at_crash(self._debugger, failures.innermost(self._playback.error))
        self._debugger = ""
        self.stop(result)

    def _time_is_up(self, *_: object) -> NoReturn:
        spot = sites.asker()
        self.stop(
            Result(
                INCOMPLETE,
                "the replay didn't end in time" + (f": it was at {sites.site(spot)}" if spot else ""),
            )
        )

    def _notes(self, result: Result) -> list[str]:
        flight, notes = self._playback.flight, list(self._playback.matcher.notes)
        if inert := list(dict.fromkeys(self._imported.unanswered + self._startup.unanswered)):
            more = f"; and {len(inert) - _MAX_LISTED} more" if len(inert) > _MAX_LISTED else ""
            notes.append(f"unrecorded start-up work got inert answers: {'; '.join(inert[:_MAX_LISTED])}{more}")
        if flight.unfinished:
            notes.append("a task outlived the recording, and what it did afterwards is not checked")
        if not result.passed and not isinstance(self._playback, Watched):
            notes += surroundings.differences(flight, self._startup.flight.process)
        return notes

    def stop(self, result: Result) -> NoReturn:
        """Ends the process, so that the app gets no exception to catch."""
        self._ending.acquire()
        tape.LANE.set(None)
        if gaps := [*self._playback.flight.gaps, *plugins.broken]:  # a hook may have failed during the request
            result = Result(INCOMPLETE, "; ".join(gaps))
        result.notes = list(dict.fromkeys(result.notes + self._notes(result)))
        message = {"result": dataclasses.asdict(result)}
        try:
            if isinstance(self._playback, Watched):
                flight, facts = self._playback.account(None if gaps else self._response)
                facts["has_ended"] = not gaps and self._response is not None
                self._result_file.with_suffix(".flight").write_bytes(container.pack(flight)[1])
                self._result_file.with_suffix(".facts").write_text(json.dumps(facts))
            self._result_file.write_text(_line(message))
        except Exception:  # which the app would catch
            self._result_file.write_text(_line({"internal": traceback.format_exc()}))
        self._warmth.save(self._result_file.with_suffix(".warmth"))
        debugger, self._debugger = self._debugger, ""  # what is tried in it may stop the replay again
        if debugger:
            debuggers.at_stop(debugger, result)
        sys.stdout.flush()
        os._exit(0)


class _Host:
    def __init__(self, job: dict[str, Any]) -> None:
        self._job, self._scratch = job, Path(job["scratch"])
        # The app's output must not mix with ours.
        self._channel = os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(2, 1)
        self._more: Iterable[str] = os.fdopen(os.dup(0)) if job["is_open"] else []
        if job["is_open"]:
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._children: dict[int, int] = {}

    def _refuse(self, result: Result) -> NoReturn:
        self._channel.write(_line({"unusable": f"the app can't be started: {result.reason}"}) + "\n")
        os._exit(0)

    def _import(self) -> tuple[Any, Startup]:
        first = self._job["tasks"][0]
        recording, tree = _startup_of(container.load(first["file"]), first["startup"]), self._job["tree"]
        playback.active = startup = Startup(recording, self._refuse, is_seeded=bool(tree))
        if tree:
            confinement.enter(*map(Path, tree))
        entry.replaying = True
        surroundings.fill_environment(startup.flight.process.environment)
        sandbox.enter(self._scratch, _denied)
        plugins.install(plugins.RECORDERS, plugins.VIRTUALIZERS)
        with tape.On(startup.lane):
            return apps.load(self._job["app"], self._job["module"]), startup

    def _result_file(self, index: int) -> Path:
        return self._scratch / f"result-{index}.json"

    def _replay(self, index: int, app: Any, startup: Startup) -> NoReturn:
        file, task = self._result_file(index), self._job["tasks"][index]
        try:
            sandbox.forking = False
            _Replay(task, startup, file, self._job["debugger"]).run(app)
        except UnusableInput as problem:
            file.write_text(_line({"unusable": str(problem)}))
        except Exception:
            file.write_text(_line({"internal": traceback.format_exc()}))
        finally:
            os._exit(0)

    def _collect(self, startup: Startup | None = None) -> None:
        pid, status = os.wait()
        if (index := self._children.pop(pid, None)) is not None:
            if startup:
                with tape.On(startup.lane):
                    warmth.load(self._result_file(index).with_suffix(".warmth"))
            self._channel.write(json.dumps({"ended": index, "status": status}) + "\n")

    def _fork(self, index: int, app: Any, startup: Startup) -> None:
        with warnings.catch_warnings(action="ignore"):  # about threads, which a replay has no use for
            pid = os.fork()
        if pid == 0:
            self._replay(index, app, startup)
        self._children[pid] = index

    def _batch(self, first: int, app: Any, startup: Startup) -> None:
        self._prepare(self._job["tasks"][first:])
        gc.freeze()  # or each fork's collector would touch, and so copy, the whole heap
        for index in range(first, len(self._job["tasks"])):
            with tape.Muted(), suppress(UnusableInput):  # here its code is warm
                _load_next(self._job["tasks"][index]["file"])
            while len(self._children) >= self._job["jobs"]:
                self._collect(startup)
            self._fork(index, app, startup)
        while self._children:
            self._collect(startup if self._job["is_open"] else None)

    def _prepare(self, tasks: list[dict[str, Any]]) -> None:
        """What every fork would otherwise work out for itself."""
        with tape.Muted(), suppress(UnusableInput):  # which that flight's own replay reports
            for watcher, study in {_watcher(each["study"]): each["study"] for each in tasks}.items():
                watcher.prepare(study)
            Matcher(container.load(tasks[0]["file"])).is_from_flight("")

    def run(self) -> None:
        gc.disable()  # nearly all that an import makes stays
        try:
            app, startup = self._import()
        except UnusableInput as problem:
            self._channel.write(_line({"unusable": str(problem)}) + "\n")
            return
        gc.freeze()
        gc.enable()
        if not hasattr(os, "fork"):
            self._replay(0, app, startup)
        sandbox.forking = True
        surroundings.local_settings()
        self._batch(0, app, startup)
        for line in self._more:
            first = len(self._job["tasks"])
            self._job["tasks"] += json.loads(line)
            self._batch(first, app, startup)


def main() -> NoReturn:
    try:
        _Host(json.loads(Path(sys.argv[1]).read_text())).run()
    except Exception:
        traceback.print_exc()
        os._exit(70)
    os._exit(0)  # without the app's exit handlers, and without waiting for its threads
