"""Whose code is whose, and where in it a call was made."""

import functools
import linecache
import os
import sys
import sysconfig
import zlib
from collections.abc import Iterator
from types import CodeType, FrameType, ModuleType
from typing import Any

from timeless.flights.model import Site

Spot = tuple[str, CodeType, int]  # a site as it is caught on the request's path: module, code, line

# These read the clock or draw random numbers for their own ends, which no response depends on.
_OFF_TAPE = tuple(
    f"{name}."
    for name in """
    timeless recorders virtualizers logging asyncio concurrent threading queue selectors socket ssl
    subprocess multiprocessing importlib tempfile sched pdb bdb anyio uvloop uvicorn gunicorn hypercorn
    waitress gevent eventlet httpcore httpcore2 httpx._client httpx2._client sqlalchemy.pool
    sqlalchemy.engine sqlalchemy.sql.compiler sqlalchemy.util psycopg psycopg2 psycopg_pool asyncpg
    sentry_sdk http.cookiejar opentelemetry ddtrace newrelic prometheus_client structlog loguru
    fastapi.telemetry time_machine freezegun
    """.split()
)
# These only pass a read on, so it belongs to whoever called them.
_GO_BETWEENS = ("timeless.", "recorders.", "virtualizers.", "random.", "secrets.", "uuid.")
HOOK_FILE = "<timeless>"  # the file name of the code that stands in for a hooked function's own
_STDLIB = os.path.join(sysconfig.get_path("stdlib"), "")


@functools.cache
def is_off_tape(module: str) -> bool:
    return f"{module}.".startswith(_OFF_TAPE)


@functools.cache
def _is_go_between(module: str) -> bool:
    return f"{module}.".startswith(_GO_BETWEENS)


@functools.cache
def is_app(module: str, file: str) -> bool:
    """Whether this is the app's own code, and not a library's or ours."""
    if module.partition(".")[0] in installed_apps:
        return True
    library = file.startswith((_STDLIB, "<")) or "site-packages" in file or "dist-packages" in file
    return not library and not _is_go_between(module)


installed_apps: set[str] = set()


def adopt(module: str) -> None:
    """Count a package as the app's, even where it is installed among the libraries."""
    installed_apps.add(module.partition(".")[0])
    is_app.cache_clear()


def spot(frame: FrameType, line: int | None = None) -> Spot:
    return frame.f_globals.get("__name__") or "", frame.f_code, line or frame.f_lineno or 0


def reader() -> Spot | None:
    """The function that is reading the clock or drawing entropy, or None if that stays off the tape."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        module = frame.f_globals.get("__name__") or ""
        if not _is_go_between(module) and frame.f_code.co_filename != HOOK_FILE:
            return None if is_off_tape(module) else (module, frame.f_code, frame.f_lineno or 0)
        frame = frame.f_back
    return None


def asker() -> Spot | None:
    """The nearest line of the app's own code on the stack."""
    greenlets: Any = sys.modules.get("greenlet")
    frame: FrameType | None = sys._getframe(1)
    for _ in range(2):
        while frame:
            if is_app(frame.f_globals.get("__name__") or "", frame.f_code.co_filename):
                return spot(frame)
            frame = frame.f_back
        # Async SQLAlchemy runs in a greenlet, whose stack stops short of the caller.
        parent = greenlets and greenlets.getcurrent().parent
        frame = parent.gr_frame if parent is not None and greenlets else None
    return None


def _mark(file: str, line: int) -> int:
    text = linecache.getline(file, line).strip()
    return zlib.crc32(text.encode(errors="replace")) & 0xFFFF if text else 0


@functools.lru_cache(maxsize=4096)
def _site(module: str, function: str, file: str, line: int) -> Site:
    shown = file.rpartition("site-packages" + os.sep)[2].removeprefix(_STDLIB)
    shown = shown.removeprefix(os.path.join(os.getcwd(), ""))
    return Site(module, function, shown, line, _mark(file, line), is_app(module, file))


def site(place: Spot) -> Site:
    module, code, line = place
    return _site(module, code.co_qualname, code.co_filename, line)


def codes(module: ModuleType | None) -> Iterator[CodeType]:
    """Every function, class body and module body of a loaded module."""
    try:
        loader: Any = module.__loader__  # type: ignore[union-attr]
        waiting = [loader.get_code(loader.name)]
    except (AttributeError, ImportError, OSError, SyntaxError):
        return
    while waiting:
        if code := waiting.pop():
            yield code
            waiting += (constant for constant in code.co_consts if isinstance(constant, CodeType))


def marks(code: CodeType) -> set[int]:
    return {_mark(code.co_filename, line) for _, _, line in code.co_lines() if line}


@functools.cache
def survives(recorded: Site) -> bool:
    """Whether today's code still has that line in that function, wherever it has moved to."""
    namesakes = (
        code for code in codes(sys.modules.get(recorded.module)) if code.co_qualname == recorded.function
    )
    return any(recorded.mark in marks(code) for code in namesakes)
