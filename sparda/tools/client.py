"""Sends a call to the running app, with the user's credentials."""

import json
import os
import re
import time
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import httpx2

from sparda import state, writing
from sparda.tools.catalog import Call
from sparda.tools.manifest import Manifest
from timeless.errors import UnusableInput

HEADER = "SPARDA_HEADER_"
SECONDS, MAX_RESPONSE = 30, 4 * 2**20
_RESTART = "Restart the app after `sparda init`, and check that it is this one. `sparda doctor` looks at the set-up"


class Unanswered(Exception):
    def __init__(self, message: str, was_sent: bool = False) -> None:
        super().__init__(message)
        self.was_sent = was_sent


class Reply(NamedTuple):
    status: int
    type: str
    text: str
    location: str = ""
    is_cut: bool = False
    is_simulated: bool = False

    @property
    def is_ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def data(self) -> Any:
        """Its JSON, or else its text."""
        try:
            found = json.loads(self.text, parse_constant=str) if "json" in self.type else self.text
            # What can't be passed on as it is, such as half of a surrogate pair, stays text.
            json.dumps(found, ensure_ascii=False, allow_nan=False).encode()
        except (ValueError, RecursionError):
            return self.text
        return found if _depth(found) < 64 else self.text


def _depth(value: Any) -> int:
    level, depth = [value], 0
    while level := [
        each
        for one in level
        if isinstance(one, dict | list)
        for each in (one.values() if isinstance(one, dict) else one)
    ]:
        depth += 1
    return depth


def credentials() -> dict[str, str]:
    """SPARDA_HEADER_X_API_KEY gives the header x-api-key."""
    found = {}
    for variable in (each for each in os.environ if each.upper().startswith(HEADER)):
        name, value = variable[len(HEADER) :].lower().replace("_", "-"), os.environ[variable].strip()
        if not re.fullmatch("[a-z0-9-]+", name) or re.search("[^ -~]", value):
            raise UnusableInput(f"{variable} is no header: it takes only printable ASCII")
        found[name] = value
    return {name: value for name, value in found.items() if value}


def secret_parts(headers: dict[str, str]) -> list[str]:
    parts = {
        each for value in headers.values() for each in re.split(r"[\s;]+(?:[\w.-]+=(?=[^=]))?|^[\w.-]+=(?=[^=])", value)
    }
    return sorted((each for each in parts if len(each) >= 8), key=len, reverse=True)


class Client:
    def __init__(self, root: Path) -> None:
        self._root, self.credentials = root, credentials()
        self._http = httpx2.Client(trust_env=False)

    def close(self) -> None:
        self._http.close()

    def _exchange(self, method: str, url: str, headers: dict[str, str], body: bytes) -> tuple[httpx2.Headers, Reply]:
        # A request that is built apart from its client gets none of the cookies that earlier ones were given.
        own = {"accept": "application/json, */*;q=0.5", "connection": "close"} | headers
        deadline, data = time.monotonic() + SECONDS, bytearray()
        try:
            request = httpx2.Request(
                method, url, headers=own, content=body, extensions={"timeout": httpx2.Timeout(SECONDS).as_dict()}
            )
            with closing(self._http.send(request, stream=True)) as response:
                for chunk in response.iter_bytes():
                    data += chunk
                    if len(data) > MAX_RESPONSE or time.monotonic() > deadline:
                        break
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL) as error:
            where = "/".join(url.split("/")[:3])
            raise Unanswered(
                f"nothing answers at {where} ({error}): start the app, or correct `url` in sparda.json"
            ) from None
        except httpx2.HTTPError as error:
            raise Unanswered(f"the app gave no whole answer: {type(error).__name__}", was_sent=True) from None
        told, text = response.headers, data[:MAX_RESPONSE].decode(errors="replace")
        is_cut = len(data) > MAX_RESPONSE or time.monotonic() > deadline
        is_double = "x-sparda-twin" in told or "x-sparda-mirror" in told
        kind, location = told.get("content-type", "").lower(), told.get("location", "")
        return told, Reply(response.status_code, kind, text, location, is_cut, is_double)

    def _through_router(self, settings: Manifest, method: str, headers: dict[str, str], body: bytes = b"") -> Reply:
        secret = (writing.contents(self._root / state.SECRET) or b"").decode("ascii", "ignore").strip()
        if not secret.isalnum():
            raise Unanswered(f"{state.SECRET} is missing: run `sparda init`, and restart the app")
        url, headers = settings.url + settings.router, headers | {"x-sparda-secret": secret}
        told, reply = self._exchange(method, url, headers, body)
        if reply.status == 308 and "x-sparda-router" not in told:  # Next.js with `trailingSlash`
            told, reply = self._exchange(method, f"{url}/", headers, body)
        if told.get("x-sparda-router") == "refused":
            raise Unanswered(f"the app's router refused this call: {reply.text:.200}")
        if "x-sparda-router" not in told and not reply.is_simulated:
            raise Unanswered(f"{url} answered {reply.status}, but not as the router. {_RESTART}", reply.status >= 500)
        return reply

    def greet(self, settings: Manifest) -> None:
        self._through_router(settings, "GET", self.credentials)

    def send(self, settings: Manifest, call: Call) -> Reply:
        method, headers = call.tool.endpoint.method, call.headers | self.credentials
        if not settings.router:
            return self._exchange(method, settings.url + call.target, headers, call.body)[1]
        routing = {"x-sparda-tool": call.tool.name, "x-sparda-target": call.target}
        return self._through_router(settings, method, headers | routing, call.body)
