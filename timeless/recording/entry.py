"""`timeless.record`."""

import functools
import inspect
import os
import sys
import threading
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from timeless import counters, plugins, settings, sites
from timeless.errors import UnusableInput
from timeless.recording import asgi, process, wsgi
from timeless.recording.recorder import Recorder

App = TypeVar("App")

replaying = False  # set by the replayer, which brings its own hooks
_latest: Recorder | None = None
_starting = threading.Lock()
_KEPT_AS_THEY_ARE = {("starlette.applications", "Starlette"), ("flask.app", "Flask")}


def _is_async(app: Any) -> bool:
    if inspect.isclass(app):
        return hasattr(app, "__await__")
    return inspect.iscoroutinefunction(app) or inspect.iscoroutinefunction(type(app).__call__)


def _call(recorder: Recorder, is_async: bool, inner: Callable[[Any], Any]) -> Callable[..., Any]:
    """A `__call__` of the app's own kind, which is how servers tell ASGI from WSGI."""

    async def call_async(self: Any, scope: Any, receive: Any, send: Any) -> None:
        await asgi.serve(recorder, inner(self), scope, receive, send)

    def call_sync(self: Any, *args: Any, **kwargs: Any) -> Any:
        count = len(args) + len(kwargs)
        if count == 2:
            return wsgi.serve(recorder, inner(self), *args, **kwargs)
        if count == 3:
            return asgi.serve(recorder, inner(self), *args, **kwargs)
        return inner(self)(*args, **kwargs)

    return call_async if is_async else call_sync


class _Recorded:
    """Stands around any other app, and passes its attributes on."""

    def __init__(self, app: Any) -> None:
        vars(self)["__wrapped__"] = app

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "__wrapped__"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.__wrapped__, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self.__wrapped__, name)


def _around(app: Any, recorder: Recorder) -> Any:
    cls: Any = type(app)
    if _KEPT_AS_THEY_ARE.isdisjoint((base.__module__, base.__name__) for base in cls.__mro__):
        call = _call(recorder, _is_async(app), lambda self: app)
        return type("Recorded", (_Recorded,), {"__call__": call, "_timeless": recorder})(app)
    # A subclass puts us outside all middleware, also any that is added later.
    call = _call(recorder, _is_async(app), lambda self: functools.partial(cls.__call__, self))
    members = {"__call__": call, "_timeless": recorder, "__module__": cls.__module__, "__slots__": ()}
    app.__class__ = type(cls)(cls.__name__, (cls,), members)
    return app


def _recorder(options: dict[str, Any], scope: dict[str, Any], app_name: Callable[[], str]) -> Recorder:
    global _latest
    chosen = settings.read(**options)
    sites.adopt(scope.get("__name__") or "")
    plugins.install(plugins.RECORDERS)
    _latest = Recorder(chosen, app_name)
    return _latest


def for_jobs(scope: dict[str, Any]) -> Recorder | None:
    """The recorder of this process's app. A worker that has none gets one from the settings."""
    try:
        with _starting:
            return _latest or (_recorder({}, scope, str) if settings.enabled() else None)
    except UnusableInput as problem:
        counters.warn(f"not recording, because {problem}")
        return None


def record(
    app: App,
    *,
    store: str | os.PathLike[str] | None = None,
    sample: float | None = None,
    errors: bool | None = None,
    max_per_second: float | None = None,
    ignore: Iterable[str] | None = None,
    redact: Iterable[str] | None = None,
    strict: bool | None = None,
    slow: float | None = None,
    max_size: int | str | None = None,
    service: str | None = None,
    release: str | None = None,
) -> App:
    """Record the requests of an ASGI or WSGI app. Serve what this returns.

    A Starlette, FastAPI or Flask app comes back as the same object. If a setting is invalid,
    that is logged and the app comes back unrecorded.
    """
    options = {name: value for name, value in locals().items() if name != "app"}
    if replaying or hasattr(type(app), "_timeless"):
        return app
    try:
        if not settings.enabled():
            return app
        if not callable(app):
            raise UnusableInput(f"a {type(app).__name__} is not an ASGI or WSGI app")
        caller = sys._getframe(1)
        scope, function = caller.f_globals, caller.f_code.co_name
        recorder = _recorder(options, scope, lambda: process.app_name(recorded, scope, function))
        recorded: Any = _around(app, recorder)
    except UnusableInput as problem:
        counters.warn(f"not recording, because {problem}")
        return app
    except Exception as error:
        counters.fault("record", error)
        return app
    return cast(App, recorded)
