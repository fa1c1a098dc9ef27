"""`sparda.json`."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from msgspec import Meta

from sparda import documents, endpoints
from sparda.documents import Record
from timeless.errors import UnusableInput

NAME = "sparda.json"
OURS = ("sparda_", "sparra_", "timeless_")  # the start of each of the product's own tools


class Entry(Record, kw_only=True):
    route: Annotated[str, Meta(pattern=r"^\s*[A-Za-z]+\s+/")]
    enabled: bool = False
    writes: bool = False  # as it was when `enabled` was chosen
    description: str = ""
    schema: str = ""  # digests of its inputs and its result, and whether it is guarded

    @property
    def key(self) -> str:
        return endpoints.key(" ".join(self.route.split(None, 1)))


class Manifest(Record, kw_only=True):
    version: int = documents.VERSION
    url: str
    backend: str = ""  # the file that creates the app
    spec: str = ""  # or an OpenAPI spec that was named
    router: Literal["", "/mcp", "/api/mcp"] = ""
    confirm_seconds: Annotated[int, Meta(ge=1, le=3600)] = 300
    tools: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies it). Each is an `Entry`, checked apart for its name's sake


def checked_url(url: str, place: str) -> str:
    try:
        parts = urlsplit(url := url.strip())
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or re.search(r"[^!-~]|[?#@\\]", url):
        raise UnusableInput(f"{place}: expected a base URL such as http://127.0.0.1:8000, with no credentials or query")
    return url.rstrip("/")


def load(root: Path) -> Manifest:
    found, names = documents.read(file := root / NAME, Manifest), dict[str, str]()
    found.url = checked_url(found.url, f"{file}: url")
    for name, given in found.tools.items():
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) or name.startswith(OURS):
            rule = f"up to 64 letters, digits, _ and -, and starts with none of {', '.join(OURS)}"
            raise UnusableInput(f"{file}: tools.{name:.80}: a tool's name has {rule}")
        entry = found.tools[name] = documents.checked(given, Entry, file, f"tools.{name}")
        if (other := names.setdefault(entry.key, name)) != name:
            raise UnusableInput(f"{file}: tools.{name}: tools.{other} has this route too")
    return found


def root_around(folder: Path) -> Path | None:
    for each in (folder, *folder.parents):
        if (each / NAME).exists():
            return each
        if (each / ".git").exists():
            break
    return None
