"""The user's own rules, which come before the built-in names."""

import fnmatch
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from timeless.redaction.names import Kind, about_people, kind_of

T = TypeVar("T")
_MAX_REMEMBERED, _MAX_KEY = 512, 8192


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name).lower()


def _path(pattern: str) -> re.Pattern[str]:
    """`*` stands for anything, and `{name}` for one segment, which is redacted."""
    parts = re.split(r"(\{[^{}/]*\}|\*)", pattern)
    return re.compile("".join(".*" if p == "*" else "([^/]+)" if p[:1] == "{" else re.escape(p) for p in parts), re.S)


class Rules:
    """`nickname`, `users.bio`, `re:ACC-\\d+`, `/invite/{code}`, `/clinic/*`, `/clinic/*:notes`, or `!` before one."""

    def __init__(self, rules: Iterable[str] = (), strict: bool = False) -> None:
        self.strict = strict
        self.patterns: list[re.Pattern[str]] = []
        self.exceptions: list[re.Pattern[str]] = []
        self._names: list[tuple[str, Kind]] = []
        self._general: list[str] = []
        self._by_path: list[tuple[re.Pattern[str], str]] = []  # each with the rule that holds there, or a bare sign
        self._memory: dict[Any, Any] = {}
        for rule in rules:
            sign, body = "!" * rule.startswith("!"), rule.removeprefix("!")
            if body.startswith("/"):
                path, _, inner = body.partition(":")
                self._by_path.append((_path(path), sign + inner))
                continue
            self._general.append(rule)
            if body.startswith("re:"):
                (self.exceptions if sign else self.patterns).append(re.compile(body[3:]))
            else:
                name = _plain(".".join(body.split(".")[-2:]))
                self._names.insert(0 if sign else len(self._names), (name, Kind.ALLOWED if sign else Kind.MARKED))
        self.has_names = bool(self._names)

    def remembered(self, key: Any, size: int, compute: Callable[[], T]) -> T:
        """For what follows from these rules and a statement or a path."""
        if size > _MAX_KEY:
            return compute()
        if key not in self._memory:
            if len(self._memory) >= _MAX_REMEMBERED:
                self._memory.clear()
            self._memory[key] = compute()
        return self._memory[key]  # type: ignore[no-any-return]

    def at(self, path: str) -> "Rules":
        """The rules for one request. A bare path turns strict mode on there, and its exception off."""
        if not self._by_path:
            return self
        held = tuple(
            rule for pattern, rule in self._by_path if (rule or not pattern.groups) and pattern.fullmatch(path)
        )
        strict = (self.strict or "" in held) and "!" not in held
        return self.remembered(held, 0, lambda: Rules([*self._general, *(r for r in held if r.strip("!"))], strict))

    def segments(self, path: str) -> list[str]:
        """The parts of a path that a rule names."""
        matches = (pattern.fullmatch(path) for pattern, rule in self._by_path if not rule)
        return [segment for match in matches if match for segment in match.groups()]

    def kind(self, name: str, within: Iterable[str] = (), of_people: bool = False) -> Kind | None:
        """The kind of a field, given the tables or the parent field that it is in."""
        if self._names:
            spellings = [_plain(name), *(_plain(f"{parent}.{name}") for parent in within)]
            for pattern, kind in self._names:
                if any(fnmatch.fnmatchcase(spelling, pattern) for spelling in spellings):
                    return kind
        if name[:4].lower() == "name":
            return kind_of(name, of_people or any(map(about_people, within)))
        return kind_of(name)
