"""Routes as a client meets them: one method each, and a path to match or fill."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote

from sparda import facts
from sparda.facts import Effect, Route
from sparda.rules import reading

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
UNKNOWN = "{?}"
_PART = re.compile(r"\{([^{}:/]+)(?::([^{}]*))?\}|<(?:([^<>]*):)?(\w*)>|(\*)\w*")
_KINDS = {"int": "[0-9]+", "float": "[0-9.]+", "uuid": "[0-9a-fA-F-]{32,36}", "path": ".*"}
# The graph doesn't see a change of what the app keeps in memory.
_VERBS = re.compile(r"(?i)(?:^|/)(reset|delete|remove|purge|clear|wipe|flush|log-?out|sign-?out|shutdown)(?:/?$|/[{<])")
_PICK_THE_CLOSEST = ("flask", "next", "medusa", "openapi")  # the others take the first route that fits


def key(label: str) -> str:
    """What a route is known by while its parameters are renamed."""
    method, _, path = label.strip().partition(" ")
    return f"{method.upper()} {_PART.sub(lambda match: UNKNOWN if match[0] == UNKNOWN else '{}', path.strip())}"


class Endpoint:
    def __init__(self, route: Route) -> None:
        # A prefix that only a setting knows is left to the base URL.
        self.route, self.method, self.path = route, route.method, re.sub(r"^/\{\?\}(?=/)", "", route.path)
        self.label = f"{self.method} {self.path}"
        self.key = key(self.label)
        parts = list(_PART.finditer(self.path))
        self.parameters = {
            each[1] or each[4] or f"part{at}": "path" if each[5] else each[2] or each[3] or ""
            for at, each in enumerate(parts)
        }
        self.can_be_called = UNKNOWN not in self.path and len(parts) == len(self.parameters)
        self._texts = _PART.sub("\0", self.path).split("\0")
        self._kinds = ["path" if each[5] or each[0] == UNKNOWN else each[2] or each[3] or "" for each in parts]

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        holes = (f"({_KINDS.get(kind, '[^/]+')})" for kind in self._kinds)
        return re.compile("".join(re.escape(text) + next(holes, "") for text in self._texts).rstrip("/") + "/?", re.I)

    @property
    def generality(self) -> tuple[int, ...]:
        """Of two that fit a path, frameworks take the one that spells more of its start."""
        holes = ("\1" if kind == "path" else "\0" for kind in self._kinds)
        segments = "".join(text + next(holes, "") for text in self._texts).split("/")
        return tuple(3 if "\1" in each else 2 if each == "\0" else int("\0" in each) for each in segments)

    def values(self, path: str) -> dict[str, str]:
        match = self.pattern.fullmatch(path)
        return dict(zip(self.parameters, match.groups(), strict=False)) if match else {}

    def filled(self, values: Mapping[str, str]) -> str:
        holes = (quote(values[name], safe="/" * (kind == "path")) for name, kind in self.parameters.items())
        return "".join(quote(text, safe="/:@$,;=+!") + next(holes, "") for text in self._texts)

    @cached_property
    def is_guarded(self) -> bool:
        return bool(self.route.guards) and reading.is_guarded(self.route)

    @cached_property
    def writes(self) -> str:
        """Why a call may change something. It is empty for a read."""
        done = dict.fromkeys(filter(None, map(_change, self.route.effects)))
        if any(spot.kind in facts.UNFINISHED or spot[:2] == ("sql", "a statement") for spot in self.route.blind_spots):
            done["does what the graph couldn't follow"] = None
        if not done and self.method == "GET" and (verb := _VERBS.search(self.path)):
            done[f"is named {verb[1]}"] = None
        return ", ".join(list(done)[:6]) or f"is a {self.method}" * (self.method != "GET")

    def tables(self, kind: str) -> list[str]:
        return list(dict.fromkeys(each.target for each in self.route.effects if each.kind == kind))


def _change(effect: Effect) -> str:
    if effect.kind == facts.DB_WRITE:
        return "writes " + ("data" if effect.target == facts.UNKNOWN_TABLE else effect.target)
    if effect.kind == facts.FS_WRITE:
        return "writes a file"
    return "" if not effect.observable else "sends mail" if effect.op == "mail" else "calls another service"


def _by_method(route: Route) -> Iterator[Route]:
    read = reading.Reading(route)
    for method in METHODS:
        left = (each for each in route.effects if read.for_method(read.load(route, each.condition), method))
        yield route._replace(method=method, effects=tuple(left))


def _is_offered(endpoint: Endpoint) -> bool:
    """A handler that takes any method is worth a GET, the methods that it names, and a POST if it has a use for one."""
    inputs, tests = endpoint.route.inputs, endpoint.route.tests
    named = {each.value for each in tests if each.kind == facts.METHOD}
    named.update(endpoint.route.methods)
    takes_a_post = endpoint.writes != "is a POST" or any(each["in"] == "body" for each in inputs)
    return endpoint.method in {"GET", *named} or (endpoint.method == "POST" and takes_a_post)


class Table:
    def __init__(self, routes: Iterable[Route]) -> None:
        listed = [route for route in routes if route.path.startswith("/")]
        own = [Endpoint(route) for route in listed if route.method.upper() in (*METHODS, "HEAD", "OPTIONS")]
        others = [Endpoint(each) for route in listed if route.method == facts.ANY for each in _by_method(route)]
        self._every = sorted(own + others, key=lambda each: each.generality)
        self.offered: dict[str, Endpoint] = {}  # by key
        for each in (*own, *filter(_is_offered, others)):
            first = self.offered.setdefault(each.key, each) if each.method in METHODS else each
            if each.writes and not first.writes:  # the same path may lead to either
                first.writes = each.writes

    def fitting(self, path: str) -> list[Endpoint]:
        """Of any method, the likeliest first. As with Express, letter case and a last slash don't count."""
        found = [each for each in self._every if each.pattern.fullmatch(path)]
        return sorted(found, key=lambda each: (each.generality[: path.rstrip("/").count("/") + 1], each.path != path))

    def find(self, method: str, path: str) -> Endpoint | None:
        return next((each for each in self.fitting(path) if each.method == method), None)

    def hidden_write(self, read: Endpoint, path: str) -> Endpoint | None:
        """One that the app may take for this path instead. Only within a file is their order known."""
        own = read.route.handler
        rivals = (each for each in self.fitting(path) if each.method == read.method and each.writes)
        earlier = (each for each in rivals if each.route.handler.file != own.file or each.route.handler.line < own.line)
        return None if read.route.framework in _PICK_THE_CLOSEST else next(earlier, None)

    def listing(self) -> list[dict[str, Any]]:
        return [
            {"method": each.method, "path": each.path, "guarded": each.is_guarded} for each in self.offered.values()
        ]
