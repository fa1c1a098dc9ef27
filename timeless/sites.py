"""Whose code is whose, and where in it a call was made."""

import functools
import linecache
import os
import sys
import sysconfig
import zlib
from collections.abc import Iterator
from contextvars import ContextVar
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
    fastapi.telemetry time_machine aiosqlite pymysql redis.connection redis.asyncio.connection urllib3.util
    urllib3.connectionpool requests.sessions aiohttp.client aiohttp.connector aiohttp.cookiejar botocore
    django.db.backends asgiref statsd datadog debugpy pydevd _pydevd_bundle _pydev_bundle
    """.split()
)
_OURS = ("timeless.", "recorders.", "virtualizers.")
_WRAPPERS = ("sentry_sdk.integrations", "opentelemetry.instrumentation", "ddtrace.contrib")
# These only pass a read on, so it belongs to whoever called them.
_GO_BETWEENS = (
    *(*_OURS, "random.", "secrets.", "uuid."),
    *("django.utils.timezone.", "arrow.", "pendulum.", "freezegun."),
)
# No response depends on the I/O of these: they report on the app, or look at the machine.
BYSTANDERS = tuple(
    f"{name}."
    for name in """
    logging sentry_sdk opentelemetry ddtrace datadog statsd newrelic elasticapm prometheus_client structlog
    loguru platform ctypes uuid distro
    """.split()
)
CALLER: ContextVar[Spot | None] = ContextVar("timeless.caller", default=None)  # of a call on a driver's thread
HOOK_FILE = "<timeless>"  # the file name of the code that stands in for a hooked function's own
_SCRIPTS = os.path.join(sysconfig.get_path("scripts"), "")  # a server's command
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
    if not os.path.isabs(file) and not file.startswith("<"):  # Cython names the source as it was when built
        file = getattr(sys.modules.get(module), "__file__", None) or file
    library = file.startswith((_STDLIB, _SCRIPTS, "<")) or "site-packages" in file or "dist-packages" in file
    return not library and not _is_go_between(module)


installed_apps: set[str] = set()
_app_files: dict[str, bool] = {}


def adopt(module: str) -> None:
    """Count a package as the app's, even where it is installed among the libraries."""
    installed_apps.add(module.partition(".")[0])
    is_app.cache_clear()
    _app_files.clear()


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


def _library_modules(past_the_app: bool = False) -> list[str]:
    """The modules on the stack, from here out to the app's own code, without ours and tracers' wrappers."""
    modules = []
    for frame in frames():
        if is_app(module := frame.f_globals.get("__name__") or "", frame.f_code.co_filename):
            if not past_the_app:
                break
        elif not f"{module}.".startswith((*_OURS, *_WRAPPERS)):
            modules.append(f"{module}.")
    return modules


def is_bystander(muted: bool = False) -> bool:
    """Whether the running I/O is that of a log, a tracer or the like. A muted one may be the app's own exporter."""
    return any(module.startswith(BYSTANDERS) for module in _library_modules(muted))


def library() -> str:
    """The library through which the app makes the running call."""
    return next((module.partition(".")[0] for module in reversed(_library_modules())), "")


def frames() -> Iterator[FrameType]:
    """The stack, from here outwards."""
    greenlets: Any = sys.modules.get("greenlet")
    frame: FrameType | None = sys._getframe(1)
    for _ in range(2):
        while frame:
            yield frame
            frame = frame.f_back
        # Async SQLAlchemy runs in a greenlet, whose stack stops short of the caller.
        parent = greenlets and greenlets.getcurrent().parent
        frame = parent.gr_frame if parent is not None and greenlets else None


def app_frames() -> Iterator[FrameType]:
    return (frame for frame in frames() if is_app(frame.f_globals.get("__name__") or "", frame.f_code.co_filename))


def asker() -> Spot | None:
    """The nearest line of the app's own code on the stack."""
    # The same as the first of `app_frames`, without the cost of generators on the request's path.
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if (found := _app_files.get(file := frame.f_code.co_filename)) is None:
            found = is_app(frame.f_globals.get("__name__") or "", file)
            if not file.startswith("<"):
                _app_files[file] = found
        if found:
            return spot(frame)
        frame = frame.f_back
    return next(map(spot, app_frames()), CALLER.get())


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
    namesakes = (code for code in codes(sys.modules.get(recorded.module)) if code.co_qualname == recorded.function)
    return any(recorded.mark in marks(code) for code in namesakes)
