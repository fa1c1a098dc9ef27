"""Paths and the patterns that middleware is mounted on."""

import functools
import re

from sparda.node import builtins
from sparda.resolver import libraries, terms
from sparda.resolver.terms import Term, plain

UNKNOWN = "{?}"
VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_TOKEN = re.compile(r":(\w+)(\([^()]*\))?([*+?]?)|\{/\*\w+\}|\*\w*|\((?:[^()]|\([^()]*\))*\)|.", re.S)


def joined(*parts: str) -> str:
    return "/" + "/".join(each for part in parts for each in part.split("/") if each)


def stated(term: Term) -> list[str]:
    """A part that isn't known at compile time stays in sight."""
    if term.kind == "list":
        return [path for each in terms.items(term) for path in stated(each)]
    if (text := libraries.text_of(term)) is not None or term is terms.NONE:
        return [text or ""]
    if term.kind == "op" and term.parts[0] == "text":
        return ["".join(stated(each)[0] for each in term.parts[1:])]
    return [UNKNOWN]


def is_path(term: Term) -> bool:
    first = (*terms.items(term), *terms.present(term))[0]
    return (
        type(plain(first)) is str
        or first.kind == "config"
        or (first.kind == "op" and first.parts[0] in ("text", "regex"))
    )


def template(path: str) -> str:
    return re.sub(r":(\w+)(?:\([^()]*\))?\??", r"{\1}", path)


def of_folders(path: str) -> str:
    """Without route groups and slots."""
    parts = (each for each in path.split("/") if not re.fullmatch(r"\(.*\)|@.*", each))
    return re.sub(r"\[+(?:\.\.\.)?([^\]/]+)\]+", lambda match: "{" + re.sub(r"\W", "_", match[1]) + "}", joined(*parts))


@functools.lru_cache(2**16)
def _expression(pattern: str) -> str:
    def part(match: re.Match[str]) -> str:
        if match[1]:
            return (match[2] or "[^/]+") if not match[3] else "[^/]*" if match[3] == "?" else f".{match[3]}"
        if match[0].startswith("{/"):
            return "(?:/.*)?"
        return (
            ".*" if "*" in match[0] and match[0][0] != "(" else match[0] if len(match[0]) > 1 else re.escape(match[0])
        )

    return re.sub(
        r"/(\.\*|\[\^/\]\*)$",
        lambda match: f"(?:/{match[1]})?" if ":" in pattern else match[0],
        _TOKEN.sub(part, pattern.rstrip("/")),
    )


def covers(pattern: str, path: str, is_prefix: bool = False) -> bool | None:
    """Whether every request to a route fits a pattern. None if that can't be told."""
    return (
        None
        if UNKNOWN in pattern
        else builtins.matches(_expression(pattern) + ("(?:/.*)?" if is_prefix else "/?"), path)
    )
