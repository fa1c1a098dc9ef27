"""Finds names by a search of the text, which costs far less than running every file."""

import re

from sparda.python import world
from sparda.resolver.machine import Machine

METHOD, RELATION, KEY = "method", "relation", "key"
_PATTERNS = {
    METHOD: re.compile(rb"def +(\w+)\s*\(\s*(?:self|cls)\b"),
    RELATION: re.compile(rb"(?:related_name|backref)\s*=\s*(?:[\w.]+\(\s*)?[\"'](\w+)"),
    KEY: re.compile(rb"[\"']([A-Za-z][\w.:/-]*[_.:/-])(?:[\"']|\{|%s)"),
}


def files(m: Machine, kind: str, name: str) -> list[str]:
    """Those that define a method, or the far side of a relation, of this name. Or that start a key so."""
    sources = world.of(m).modules.sources

    def index() -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in sorted(filter(sources.is_product, world.of(m).modules.files)):
            for each in sources.found(path, _PATTERNS[kind]):
                found.setdefault(each, []).append(path)
        return found

    m.frame.reads.add((kind, "", name))
    return m.derived(kind, index).get(name, [])
