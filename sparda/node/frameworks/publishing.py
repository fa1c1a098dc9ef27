"""Tells the exports of a `"use server"` file that only server code calls. Next.js 15 gives no browser their ids."""

import functools
import posixpath
import re

from sparda import facts
from sparda.facts import BlindSpot, Route
from sparda.node import syntax
from sparda.node.packages import Packages
from sparda.node.syntax import Tree
from sparda.sources import Sources
from sparda.summary import Unreadable

READ = "publishing"  # the kind of a job's read of who uses an export
UNPUBLISHED = "unpublished-action"
_FIRST_VERSION = 15
_IMPORTED = re.compile(rb"""(?:from|import|require)(?:[\s(]|/\*[^*]*\*/){0,200}["'`]([^"'`\n]+)""")
_OF_ACTIONS = re.compile(rb"""\A(?:\xef\xbb\xbf)?(?:\s|//[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*["'](use server)["']""")
_FOR_BROWSERS = re.compile(rb"""(use client)["']""")
_PAGE = re.compile(r"(?:^|/)pages/(?!api/)")
_NAMED_IMPORT = re.compile(r"import[^*(]*$")
_NAMES = ("identifier", "shorthand_property_identifier")


@functools.lru_cache(1 << 14)
def _stem(path: str) -> str:
    """The last word of a file's path, and of an import of it."""
    return posixpath.basename(re.sub(r"(?:/index)?(?:\.[cm]?[jt]sx?)?$", "", path, count=1)).strip(".")


def _at(root: Tree, pattern: re.Pattern[bytes]) -> list[Tree]:
    starts = (root.start_byte + match.start(1) for match in pattern.finditer(root.text))
    return [root.named_descendant_for_byte_range(start, start + 1) for start in starts]


def _declares(name: Tree) -> bool:
    """Or imports it under that name."""
    around = name.parent
    is_named = around.type in ("function_declaration", "variable_declarator", "import_specifier")
    return is_named and around.child_by_field_name("name") == name and not around.child_by_field_name("alias")


class Publishing:
    """Whatever isn't plainly a call on the server counts as handing the action out."""

    def __init__(self, sources: Sources, packages: Packages) -> None:
        self._sources, self._packages = sources, packages

    def is_of_actions(self, file: str) -> bool:
        return bool(self._sources.found(file, _OF_ACTIONS))

    @functools.cached_property
    def _imports(self) -> dict[str, list[tuple[str, str]]]:
        """By their last word, each with the file that has it."""
        found: dict[str, list[tuple[str, str]]] = {}
        for path in self._packages.files:
            for name in self._sources.found(path, _IMPORTED):
                found.setdefault(_stem(name), []).append((path, name))
        return found

    def _importers(self, file: str) -> set[str]:
        stems = {_stem(file), "", *map(_stem, self._packages.other_names(file))}
        found = (each for stem in stems for each in self._imports.get(stem, ()))
        return {path for path, name in found if self._packages.find(posixpath.dirname(path), name) == file}

    def _stay_on_the_server(self, files: list[str]) -> bool:
        seen = set(files)
        for file in files:
            if self._sources.found(file, _FOR_BROWSERS) or _PAGE.search(file):
                return False
            if not self.is_of_actions(file):
                files += (new := self._importers(file) - seen)
                seen |= new
        return True

    def _calls(self, file: str, name: str, source: str) -> int | None:
        """How often a file calls the export. None if it may do anything else with it."""
        try:
            root = syntax.tree(self._sources.read(file), not file.endswith("ts"))
        except Unreadable:
            return None
        for each in _at(root, _IMPORTED):
            if self._packages.find(posixpath.dirname(file), syntax.text(each)) == source:
                if not _NAMED_IMPORT.match(syntax.text(each.parent.parent)):
                    return None  # it takes the whole file, or passes some of it on
        uses = [each for each in _at(root, re.compile(b"(%s)" % re.escape(name.encode()))) if each.type in _NAMES]
        uses = [each for each in uses if syntax.text(each) == name and not _declares(each)]
        return len(uses) if all(each.parent.child_by_field_name("function") == each for each in uses) else None

    def is_unpublished(self, file: str, name: str) -> bool:
        if self._packages.major(posixpath.dirname(file), "next") < _FIRST_VERSION or name == "default":
            return False
        calls = {each: self._calls(each, name, file) for each in (file, *self._importers(file))}
        callers = [each for each, count in calls.items() if count]
        return bool(callers) and None not in calls.values() and self._stay_on_the_server(callers)


def is_unguarded(route: Route) -> bool:
    return any(each.kind in facts.WRITES and not each.excuse for each in route.effects) and not any(
        each.kind in (facts.CALLER, facts.CREDENTIAL) for each in route.guards
    )


def unpublished(route: Route) -> Route:
    """Only the secrecy of its id protects it, which is neither a guard nor an open door."""
    why = 'it writes with no guard, and only server code calls it: move it out of the "use server" file'
    effects = (
        each._replace(excuse=each.excuse or UNPUBLISHED) if each.kind in facts.WRITES else each
        for each in route.effects
    )
    spot = BlindSpot(UNPUBLISHED, route.label, *route.handler[1:], "", why)
    return route._replace(effects=tuple(effects), blind_spots=tuple(sorted((*route.blind_spots, spot))))
