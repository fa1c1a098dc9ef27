"""Compiles sources into a graph."""

import gc
import hashlib
import importlib
import pickle
import re
import threading
from typing import NamedTuple

from sparda.facts import BlindSpot, Graph, Table
from sparda.sources import SCRIPTS, Sources
from sparda.summary import Unreadable
from timeless.cli import terminal

_LANGUAGES = {"python": (".py",), "node": SCRIPTS}
_NAMED_QUERY = re.compile(r"(?m)^(?:--|/\*) ?(?:name:|:name|@name) ")  # as aiosql, PugSQL and PgTyped mark one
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


def _sql_files(sources: Sources) -> list[Table | BlindSpot]:
    from sparda import sql
    from sparda.schema import Schema

    schema, spots = Schema("sql"), []
    for path in _sql_paths(sources):
        schema.file = path
        try:
            text = sql.upwards(sources.read(path).decode("utf-8-sig", "replace"))
            if _NAMED_QUERY.search(text):
                why = "a library runs these queries by name, and which route runs which isn't followed"
                spots.append(
                    BlindSpot(
                        "sql", path, path, 1, hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:10], why
                    )
                )
            spots += [
                BlindSpot("sql", path, path, line, "", "a statement that declares a table doesn't parse")
                for line in sql.declare(schema, text)[:1]
            ]
        except Unreadable as problem:
            spots.append(sources.unreadable(path, problem))
    return [*schema.tables(), *spots]


def _sql_paths(sources: Sources) -> list[str]:
    found = (path for path in sources.digests if path.lower().endswith(".sql") and sources.is_product(path))
    return [path for path in found if not path.lower().endswith(("down.sql", "rollback.sql"))]


def _compile(sources: Sources, is_draft: bool) -> Compiled:
    routes, tables, spots = list[bytes](), list[bytes](), list[BlindSpot]()
    for language, endings in _LANGUAGES.items():
        if any(path.endswith(endings) for path in sources.digests):
            found = importlib.import_module(f"sparda.{language}.frontend").compiled(sources, is_draft)
            routes, tables, spots = routes + found[0], tables + found[1], spots + found[2]
    if not routes:
        from sparda import openapi

        routes, unread = openapi.compile_specs(sources)
        spots += unread
    if paths := _sql_paths(sources):
        key, known = repr([(path, sources.digests[path]) for path in paths]), sources.cache.sql
        sources.cache.sql = {key: known.get(key) or pickle.dumps(_sql_files(sources))}
        tables += sources.cache.sql.values()
    return Compiled(routes, list(dict.fromkeys([*tables, pickle.dumps(spots)])), sources.hash)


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
