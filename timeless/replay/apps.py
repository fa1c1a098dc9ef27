"""Imports the app that is to be replayed."""

import importlib
import importlib.machinery
import importlib.util
import inspect
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from timeless import hooks, sites
from timeless.errors import UnusableInput
from timeless.flights import values
from timeless.hooks import Function

_NAME = re.compile(r"([\w.-]+):([\w.]+)(\(\))?")
after_import: list[Callable[[], None]] = []  # what virtualizers do once, before the first flight


def _roots() -> list[Path]:
    return [folder for folder in (Path.cwd(), Path.cwd() / "src") if folder.is_dir()]


def is_local(name: str) -> bool:
    """Whether an app is a global of this project's files. A flight is foreign data, and may name no other."""
    match = _NAME.fullmatch(name)
    if match is None or "." in match[2]:
        return False
    parts = match[1].split(".")
    if not all(parts) or parts[0] in sys.stdlib_module_names:
        return False
    # An installed package wins over a plain folder of its name, such as `alembic/`.
    top = importlib.machinery.PathFinder.find_spec(parts[0], [*map(str, _roots()), *sys.path])
    if top and top.origin and not set(Path(top.origin).parents[:2]) & set(_roots()):
        return False
    paths = (root.joinpath(*parts) for root in _roots())
    return any(os.path.isfile(f"{path}.py") or os.path.isfile(path / "__init__.py") for path in paths)


def _get_code(original: Function) -> Function:
    """Bytecode is dated to the second, so after a quick edit of the same size it would run the old code."""

    def get_code(self: Any, name: str) -> Any:
        with suppress(OSError):
            if sites.is_app(name, self.path):
                age = os.stat(importlib.util.cache_from_source(self.path)).st_mtime - os.stat(self.path).st_mtime
                if age < 2:
                    return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)
        return original(self, name)

    return get_code


def _is_factory(app: Any) -> bool:
    parameters = inspect.signature(app).parameters.values() if inspect.isfunction(app) else None
    return parameters is not None and all(parameter.default is not parameter.empty for parameter in parameters)


@contextmanager
def _importing(what: str, module: str) -> Iterator[None]:
    sites.adopt(module)
    try:
        yield
    except BaseException as error:
        frames = [sites.site(sites.spot(*place)) for place in traceback.walk_tb(error.__traceback__)]
        place = next((f" at {frame}" for frame in reversed(frames) if frame.in_app), "")
        problem = f"{type(error).__name__}{place}: {error}".removesuffix(": ")
        raise UnusableInput(f"{what} can't be imported: {problem}") from None


def _app(name: str) -> Any:
    match = _NAME.fullmatch(name.strip())
    if match is None:
        raise UnusableInput(f"the app is named as MODULE:ATTRIBUTE, such as main:app, and {name!r} is not")
    module, attribute, call = match.groups()
    with _importing(f"the app {name}", module):
        app: Any = importlib.import_module(module)
        for part in attribute.split("."):
            app = getattr(app, part)
        app = app() if call or _is_factory(app) else app
    if not callable(app):
        raise UnusableInput(f"{name} is a {type(app).__name__}, and not an ASGI or WSGI app")
    return app


def load(name: str, job_module: str = "") -> Any:
    """Imports an app, the module of a job, or both. Gives the app."""
    sys.path[:0] = map(str, _roots())
    hooks.wrap_method(importlib.machinery.SourceFileLoader, "get_code", _get_code)
    values.script = job_module or name.partition(":")[0]
    app = _app(name) if name and name.partition(":")[0] != job_module else None
    if job_module:
        with _importing(f"the job's module {job_module}", job_module):
            if not name and os.environ.get("DJANGO_SETTINGS_MODULE"):
                importlib.import_module("django").setup()
            found = getattr(importlib.import_module(job_module), name.partition(":")[2], None)
        app = app or found
    for act in after_import:
        act()
    return app
