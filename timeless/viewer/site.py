"""What the viewer's pages share."""

import importlib
import os
import threading
from collections.abc import Callable
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from timeless.cli import terminal
from timeless.errors import UnusableInput
from timeless.flights import container, describe
from timeless.flights.index import Listed
from timeless.flights.model import Flight
from timeless.flights.store import Store
from timeless.viewer.door import Door
from timeless.viewer.shelf import Shelf

MAX_TEXT = 100_000  # characters of one value


def _printable(value: Any) -> Any:
    """Control characters and those that turn the direction of writing are spelled out."""
    if type(value) is not str:
        return "" if value is None else value
    text = value if len(value) <= MAX_TEXT else f"{value[:MAX_TEXT]}… ({len(value) - MAX_TEXT:,} more characters)"
    return "\n".join("\t".join(map(terminal.safe, line.split("\t"))) for line in text.replace("\r\n", "\n").split("\n"))


def link(path: str, **query: Any) -> str:
    given = urlencode({name: each for name, each in query.items() if each}, errors="backslashreplace")
    return f"{path}?{given}" if given else path


class Site:
    def __init__(self, store: Store, app: str | None) -> None:
        self.store, self.app, self.shelf = store, app, Shelf(store)
        self.one_at_a_time = threading.Lock()  # for replays
        self.tabs: dict[str, tuple[int, str]] = {}  # by title: its place among them, and its path
        self.actions: list[Callable[[Listed], list[tuple[str, str, str]]]] = []  # on a flight: label, method, URL
        self._routes: list[BaseRoute] = [Mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))]
        self._folders: list[Path] = []
        for entry in entry_points(group="timeless.pages"):
            module = importlib.import_module(entry.value)
            self._folders.append(Path(str(module.__file__)).with_name("templates"))
            module.register(self)
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(self._folders),
            autoescape=True,
            finalize=_printable,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        tabs = [(title, path) for title, (_, path) in sorted(self.tabs.items(), key=lambda pair: pair[1])]
        self._templates.globals |= {
            "link": link,
            "tabs": tabs,
            "store": store.place.removeprefix(os.path.join(os.getcwd(), "")),
        }
        self._templates.filters |= {
            "when": lambda time_ns: f"{describe.moment(time_ns).astimezone():%Y-%m-%d %H:%M:%S}",
            "number": "{:,}".format,
            "clip": terminal.clipped,
        }

    def add(self, path: str, page: Callable[["Site", Request], Response], method: str = "GET") -> None:
        self._routes.append(Route(path, lambda request: page(self, request), methods=[method]))

    def render(self, template: str, **values: Any) -> Response:
        return HTMLResponse(self._templates.get_template(template).render(values), values.get("status", 200))

    def listed(self, request: Request) -> Listed:
        if not (found := self.shelf.listing().by_id.get(request.path_params["id"])):
            raise HTTPException(404, f"There is no such flight in {self.store.place}.")
        return found

    def file(self, listed: Listed) -> Path:
        self.store.fetch([file := self.store.folder / listed.name])
        return file

    def flight(self, listed: Listed) -> Flight:
        return container.load(self.file(listed))

    def application(self) -> ASGIApp:
        def failed(request: Request, error: Exception) -> Response:
            status, message = (error.status_code, error.detail) if isinstance(error, HTTPException) else (422, error)
            return self.render("problem.html", status=status, message=str(message))

        return Door(Starlette(routes=self._routes, exception_handlers={HTTPException: failed, UnusableInput: failed}))
