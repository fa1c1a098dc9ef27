"""Follows the app's own code through one request: the lines that it runs, and the exceptions that pass through it."""

import asyncio
import dis
import re
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

from timeless import sites, tape
from timeless.flights import describe, failures, model
from timeless.flights.model import Event
from timeless.flights.values import Copier, Unrecordable
from timeless.redaction import configuration

OF_CONTROL = (StopIteration, StopAsyncIteration, GeneratorExit, asyncio.CancelledError)
_MAX_RAISED, _MAX_LOCALS, _MAX_ITEMS, _MAX_TEXT, _MAX_DEPTH = 200, 30, 20, 300, 3


class Foreign(Exception):
    """No app knows of this, so only a catch-all catches it."""


def steady(message: str) -> str:
    return re.sub(r"\b0x[0-9a-f]{6,}\b", "0x", message)


def shown(name: object, value: Any, secrets: list[str], depth: int = 0) -> Any:
    """Only stored state is read: a `repr` or a property could run a query."""
    cls = type(value)
    if cls in (str, bytes) and configuration.is_secret(str(name), "value"):
        return "<hidden>"
    if cls in (list, tuple, set) and depth < _MAX_DEPTH:
        items = [shown(name, each, secrets, depth + 1) for each in list(value)[:_MAX_ITEMS]]
        return items + [f"… {len(value) - _MAX_ITEMS:,} more"] * (len(value) > _MAX_ITEMS)
    is_record = sites.is_app(cls.__module__, getattr(sys.modules.get(cls.__module__), "__file__", None) or "<")
    stored = value if cls is dict else configuration.attributes(value) if is_record else None
    if stored and depth < _MAX_DEPTH and not re.search("Settings|Config", cls.__name__):
        public = [(key, item) for key, item in stored.items() if type(key) in (str, int) and str(key)[:1] != "_"]
        return {str(key): shown(key, item, secrets, depth + 1) for key, item in public[:_MAX_ITEMS]}
    try:
        text = f"<{cls.__name__}>" if stored else describe.plain(Copier(4096).copy(value))
    except Unrecordable:
        return f"<{cls.__name__}>"
    if type(text) is not str:
        return shown(name, text, secrets, depth + 1) if type(text) in (dict, list) and text else text
    for secret in secrets:  # before it is cut, which could leave half of one
        text = text.replace(secret, configuration.CONFIGURED)
    return text[:_MAX_TEXT]


def ending(frame: FrameType) -> str:
    """Python reports all three as a return."""
    name = dis.opname[frame.f_code.co_code[frame.f_lasti]]
    return "return" if name.startswith("RETURN") else "pause" if name in ("YIELD_VALUE", "RESUME") else "unwind"


def in_words(call: Event) -> str:
    ask = call.ask | {"secrets": {}} if call.source == model.KEY and type(call.ask) is dict else call.ask
    said = describe.question(call.source, call.call, ask), describe.answer(call)
    return " → ".join(each[:_MAX_TEXT] for each in said if each)


class OwnCode:
    def __init__(self) -> None:
        self._files: dict[str, bool] = {}

    def has(self, frame: FrameType) -> bool:
        if (found := self._files.get(file := frame.f_code.co_filename)) is None:
            module = frame.f_globals.get("__name__") or ""
            found = self._files[file] = not file.startswith("<") and sites.is_app(module, file)
        return found


class Tracer:
    def __init__(self, study: dict[str, Any], is_on: Callable[[], bool], calls: list[Any]) -> None:
        """`study["swap"]` is the number of a new exception, one not in `study["known"]`, that becomes a foreign one."""
        self._study, self._is_on, self._calls = study, is_on, calls
        self.lines: set[tuple[str, int]] = set()
        self.raised: list[dict[str, Any]] = []
        self.has_swapped = False
        self._errors: list[BaseException] = []
        self._own = OwnCode()
        self._new = 0

    def start(self) -> None:
        threading.settrace(self._called)
        sys.settrace(self._called)

    def _called(self, frame: FrameType, event: str, arg: Any) -> Any:
        return self._stepped if self._own.has(frame) and self._is_on() else None

    def _stepped(self, frame: FrameType, event: str, arg: Any) -> Any:
        if event == "line":
            self.lines.add((frame.f_code.co_filename, frame.f_lineno))
        elif event == "exception" and not isinstance(arg[1], (*OF_CONTROL, Foreign)):
            with tape.Muted():
                self._passes(frame, failures.innermost(arg[1]))
        return self._stepped

    def index(self, error: BaseException) -> int | None:
        return next((at for at, each in enumerate(self._errors) if each is error), None)

    def _passes(self, frame: FrameType, error: BaseException) -> None:
        if (at := self.index(error)) is None:
            if (at := len(self._errors)) >= _MAX_RAISED:
                return
            name = [type(error).__qualname__, steady(failures.capture(error, causes=0).message)]
            self._errors.append(error)
            self.raised.append({"name": name, "calls": len(self._calls), "frames": [], "lines": self._lines_now()})
            if "swap" in self._study and name not in self._study["known"]:
                self._new += 1
                if self._new == self._study["swap"]:
                    self.has_swapped = True
                    raise Foreign
        if self._study.get("locals"):
            secrets = sorted(configuration.read().secrets.values(), key=len, reverse=True)
            names = list(frame.f_locals.items())[:_MAX_LOCALS]
            place = {"file": frame.f_code.co_filename, "line": frame.f_lineno, "function": frame.f_code.co_qualname}
            values = {name: shown(name, value, secrets) for name, value in names if name.isidentifier()}
            self.raised[at]["frames"].insert(0, place | {"locals": values})

    def _lines_now(self) -> list[tuple[str, int]]:
        return list(self.lines) if self._study.get("locals") else []
