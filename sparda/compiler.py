"""Compiles sources into a graph."""

import gc
import hashlib
import importlib
import pickle
import threading
from contextlib import closing
from typing import NamedTuple

from sparda import sharing
from sparda.cache import Contents
from sparda.facts import BlindSpot, Graph, Pieces, Table
from sparda.sources import SCRIPTS, Sources
from timeless.cli import terminal

# The modules that compile, each with the endings of its own files and of the others that it reads.
_PARTS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "python.frontend": ((".py",), ()),
    "node.frontend": (SCRIPTS, (".json", ".prisma")),
    "python.history": ((".py",), ()),
    "sql_files": ((".sql",), ()),
}
_one_at_a_time = threading.Lock()  # terms and formulas are interned for the whole process


class Compiled(NamedTuple):
    """A graph in pickled pieces, so that the gate can skip those that an edit left alone."""

    routes: list[bytes]
    tables: list[bytes]  # and the blind spots of no one route
    source_hash: str

    def graph(self, without: "Compiled | None" = None) -> Graph:
        """`without` leaves out the routes that are the same there."""
        same = set(without.routes) if without else set()
        routes = [route for packed in self.routes if packed not in same for route in pickle.loads(packed)]
        routes.sort(key=lambda route: (route.app, route.path, route.method, route.rank))
        rest = [each for packed in self.tables for each in pickle.loads(packed)]
        tables = sorted({each for each in rest if type(each) is Table})
        spots = sorted({each for each in rest if type(each) is BlindSpot})
        return Graph(tuple(routes), tuple(tables), tuple(spots), self.source_hash)


def _keys(sources: Sources) -> dict[str, str]:
    """Of each part that has files, a digest of all that it may read."""
    found = {}
    for part, (own, others) in _PARTS.items():
        if any(path.lower().endswith(own) for path in sources.digests):
            read = [each for each in sources.digests.items() if each[0].lower().endswith(own + others)]
            found[part] = hashlib.sha256(ascii(read).encode()).hexdigest()
    return found


def _compile(sources: Sources, is_draft: bool) -> Compiled:
    cache, keys = sources.cache, _keys(sources)

    def pieces(part: str) -> Pieces:
        key, found = cache.parts.get(part, ("", ([], [])))
        if key != keys[part]:
            found = importlib.import_module(f"sparda.{part}").compiled(sources, is_draft)
            cache.parts |= {} if is_draft else {part: (keys[part], found)}
        return found

    def later() -> Contents:
        for part in rest:
            pieces(part)
        return cache.contents()

    first, rest = [*keys][:1], [*keys][1:]
    with closing(sharing.Aside(later if rest and not cache.parts else None)) as aside:
        found = list(map(pieces, first))
        cache.merge(aside.result())
    found += map(pieces, rest)
    routes, tables = ([each for part in found for each in part[at]] for at in (0, 1))
    if not routes:
        from sparda import openapi

        routes, unread = openapi.compile_specs(sources)
        tables.append(pickle.dumps(unread))
    return Compiled(routes, list(dict.fromkeys(tables)), sources.hash)


# CPython maps and unmaps 16 KB whenever calls nest across the end of its stack of frames, which the resolver's do all
# the time. A frame this large makes it take 2 MB at once.
_compile.__code__ = _compile.__code__.replace(co_stacksize=1 << 17)


def compiled(sources: Sources, is_draft: bool = False) -> Compiled:
    """In a draft, a route whose code has only moved since the last full compile keeps its old line numbers."""
    cache = sources.cache
    if not (found := cache.graphs.pop(sources.hash, None)):
        # A compile makes millions of objects and frees none, so the collector would only search in vain.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            with _one_at_a_time, terminal.working("Compiling the graph"):
                found = tuple(_compile(sources, is_draft))
        finally:
            if was_collecting:
                gc.enable()
        if is_draft:
            return Compiled(*found)
        cache.is_changed = True
    cache.graphs[sources.hash] = found
    return Compiled(*found)
