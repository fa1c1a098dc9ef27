"""A replay that notes each line of the app's own code, with the locals that have changed."""

import linecache
import os
import sys
import threading
import time
from types import FrameType
from typing import Any

from timeless import tape
from timeless.flights import byproducts, failures
from timeless.flights.model import Flight, Response
from timeless.redaction import configuration
from timeless.replay import playback, tracing
from timeless.replay.results import Result, without_parts
from timeless.replay.runner import Run
from timeless.replay.watching import Watched

MAX_STEPS, MAX_SECONDS, MAX_HITS = 100_000, 20, 20
_MAX_LOCALS, _MAX_SIZE = 100, 32 * 2**20
_UNCHANGING = (str, bytes, int, float, bool, type(None))
_NOTHING = object()


def study(at: list[tuple[str, int]] | None = None) -> dict[str, Any]:
    """With `at`, only the locals at those lines are kept."""
    return {"by": f"{__name__}:Stepped", "accepted": True, "at": at}


def keep(run: Run) -> dict[str, Any] | None:
    """Gives a replay's trace, which the viewer then has too."""
    if not isinstance(run.result, Result) or "stepped" not in run.facts:
        return None
    trace: dict[str, Any] = run.facts["stepped"] | {"verdict": run.result.verdict}
    byproducts.keep(run.task.id, byproducts.TRACE, trace)
    return trace


class _Call:
    """One run of a function. A generator or a coroutine comes back to the same one."""

    def __init__(self, index: int) -> None:
        self.index = index
        self.values: dict[str, Any] = {}  # those that can't change in place, which needn't be read again
        self.shown: dict[str, Any] = {}


def _relative(file: str) -> str:
    return file.removeprefix(os.path.join(os.getcwd(), ""))


class Stepped(Watched):
    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self.turns.patience += MAX_SECONDS
        self._wanted = None if self.study["at"] is None else {(file, line) for file, line in self.study["at"]}
        self._own = tracing.OwnCode()
        self._frames: list[dict[str, Any]] = []
        self._steps: list[dict[str, Any]] = []
        self._reached: dict[tuple[str, int], int] = {}
        self._secrets: tuple[object, list[str]] = None, []
        self._size, self._deadline, self._is_cut = 0, time.monotonic() + MAX_SECONDS, False
        self._noting = threading.Lock()
        threading.settrace(self._called)
        sys.settrace(self._called)

    def _known_secrets(self) -> list[str]:
        if self._secrets[0] != (version := len(sys.modules)):
            self._secrets = version, sorted(configuration.read().secrets.values(), key=len, reverse=True)
        return self._secrets[1]

    def _called(self, frame: FrameType, event: str, arg: Any) -> Any:
        if self._is_cut or playback.active is not self or not self._own.has(frame):
            return None
        if frame.f_trace:
            return frame.f_trace
        code, outer = frame.f_code, frame.f_back
        while outer and not hasattr(outer.f_trace, "call"):
            outer = outer.f_back
        lane = tape.current()
        with self._noting:
            call = _Call(len(self._frames))
            caller = outer and outer.f_trace.call.index  # type: ignore[union-attr]
            place = {"function": code.co_qualname, "file": code.co_filename, "caller": caller}
            self._frames.append(place | {"lane": lane.name if lane else ""})
        real = os.path.realpath(code.co_filename) if self._wanted is not None else ""

        def stepped(frame: FrameType, event: str, arg: Any) -> Any:
            if not self._is_cut:
                with tape.Muted():
                    self._note(call, frame, event, arg) if self._wanted is None else self._look(
                        call, frame, event, real
                    )
            return stepped

        vars(stepped)["call"] = call
        return stepped

    def _changes(self, call: _Call, frame: FrameType) -> dict[str, Any]:
        now = [pair for pair in frame.f_locals.items() if pair[0].isidentifier()][:_MAX_LOCALS]
        changed, secrets = {}, self._known_secrets()
        for name, value in now:
            if call.values.get(name, _NOTHING) is not value:
                call.values[name] = value if type(value) in _UNCHANGING else _NOTHING
                shown = tracing.shown(name, value, secrets)
                if repr(call.shown.get(name, _NOTHING)) != (text := repr(shown)):
                    call.shown[name] = changed[name] = shown
                    self._size += len(text)
        gone = sorted(call.shown.keys() - dict(now).keys())
        for name in gone:
            del call.shown[name], call.values[name]
        return ({"changed": changed} if changed else {}) | ({"gone": gone} if gone else {})

    def _note(self, call: _Call, frame: FrameType, event: str, arg: Any) -> None:
        step = {"frame": call.index, "line": frame.f_lineno, "event": event, "calls": len(self.calls)}
        if event == "exception":
            if isinstance(arg[1], tracing.OF_CONTROL):
                return
            step["value"] = str(failures.capture(failures.innermost(arg[1]), causes=0))[:1000]
        elif event == "return":
            step["event"] = tracing.ending(frame)
            if step["event"] == "return":
                step["value"] = tracing.shown(frame.f_code.co_name, arg, self._known_secrets())
        self._steps.append(step | self._changes(call, frame))
        self._is_cut = len(self._steps) >= MAX_STEPS or self._size > _MAX_SIZE or time.monotonic() > self._deadline

    def _look(self, call: _Call, frame: FrameType, event: str, file: str) -> None:
        if event == "line":
            place = file, frame.f_lineno
            count = self._reached[place] = self._reached.get(place, 0) + 1
            if self._wanted and place in self._wanted and count <= MAX_HITS:
                self._changes(call, frame)
                self._steps.append({"frame": call.index, "line": frame.f_lineno, "locals": dict(call.shown)})

    def account(self, response: Response | None) -> tuple[Flight, dict[str, Any]]:
        was_cut, self._is_cut = self._is_cut, True
        flight, facts = super().account(response)
        steps, frames = list(self._steps), [each | {"file": _relative(each["file"])} for each in list(self._frames)]
        if self._wanted is None:
            sources = {
                each: "".join(linecache.getlines(os.path.abspath(each))) for each in {each["file"] for each in frames}
            }
            found = {"frames": frames, "steps": steps, "sources": sources, "is_cut": was_cut}
            found["calls"] = [tracing.in_words(each) for each in self.calls]
        else:
            hits = [
                {name: frames[each["frame"]][name] for name in ("file", "function")}
                | {"line": each["line"], "locals": each["locals"]}
                for each in steps
            ]
            found = {"hits": hits, "reached": [[*place, count] for place, count in self._reached.items()]}
        return flight, facts | {"stepped": without_parts(found, self._known_secrets())}
