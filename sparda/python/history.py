"""Compiles each folder of migrations, apart from the app, whose set-up they don't need."""

import functools
import posixpath

from sparda.facts import BlindSpot, Pieces, Table
from sparda.python import migrations
from sparda.python.language import Python
from sparda.python.modules import Modules
from sparda.resolver import objects, terms
from sparda.resolver.jobs import Job, Jobs, fresh
from sparda.resolver.machine import Machine
from sparda.resolver.program import Module
from sparda.resolver.terms import Term
from sparda.sources import Sources


class _Python(Python):
    """Runs one of the app's files only when a name is taken from it."""

    def load(self, m: Machine, importer: Module, name: str) -> Term:
        path = None if importer.is_sketch else self.modules.find(importer.path, name)
        return terms.make("file", path) if path else super().load(m, importer, name)

    def inherited(self, m: Machine, owner: Term, name: str) -> Term | None:
        if owner.kind == "file":
            return objects.attribute(m, self.modules.module(m, owner.parts[0], alone=True), name)
        return super().inherited(m, owner, name)


def _tables(m: Machine, modules: Modules, paths: list[str]) -> list[Table | BlindSpot]:
    return [*migrations.tables(m, paths), *(each for each in modules.blind_spots if each.file in paths)]


def compiled(sources: Sources, is_draft: bool) -> Pieces:
    folders: dict[str, list[str]] = {}
    for path in sources.digests:
        if path.endswith(".py") and sources.is_product(path) and sources.found(path, migrations.MARKER):
            folders.setdefault(posixpath.dirname(path), []).append(path)
    if not folders:
        return [], []
    with fresh():
        m = Machine(python := _Python(modules := Modules(sources)))
        python.finish_set_up(m)
        jobs = [
            Job(
                terms.checksum(repr([(path, sources.digests[path]) for path in paths])),
                paths[0],
                functools.partial(_tables, m, modules, paths),
                is_standalone=True,
            )
            for paths in folders.values()
        ]
        return [], Jobs(m, sources.cache, "migrations", repr, is_draft).run(jobs)
