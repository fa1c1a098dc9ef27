"""Runs a module once, when one of its exports is first needed."""

import posixpath

from sparda.facts import BlindSpot
from sparda.logic import TooComplex
from sparda.node import catalog, lower
from sparda.node.packages import Packages
from sparda.node.values import EXPORTS
from sparda.resolver import expressions, libraries, objects, statements, terms
from sparda.resolver.machine import Frame, Machine
from sparda.resolver.program import Deferred, Module, Scope
from sparda.resolver.terms import NONE, UNKNOWN, Term, const
from sparda.sources import Sources
from sparda.summary import Summary, Unreadable

_EXPORT, _NOTHING_YET = "export ", terms.lasting(terms.table({terms.lasting(const("%exports")): NONE}))


def forced(m: Machine, term: Term | None) -> Term | None:
    """The value of what was left until it is used."""
    if term is None or term.kind != "member" or term.parts[0].kind != "lazy":
        return term
    deferred: Deferred = term.parts[0].parts[0]

    def compute() -> Term:
        m.frame.scope, deferred.is_running = Scope(deferred.scope.module, deferred.scope, {}), True
        m.frame.scope.is_done = True  # so that calls of what is defined here are summarised once
        m.frame.reads.add(deferred.scope.module.whole)
        try:
            return expressions.value(m, deferred.node)
        finally:
            deferred.is_running = False

    return UNKNOWN if deferred.is_running else m.derived(deferred, compute)


def missing(name: str) -> Term:
    return terms.computed("missing", const(name))


class Modules:
    def __init__(self, sources: Sources) -> None:
        self.sources, self.packages = sources, Packages(sources)
        self._loaded: dict[str, tuple[Module, Frame]] = {}
        self.unreadable: dict[str, BlindSpot] = {}

    def forget(self) -> None:
        self._loaded.clear()

    def summary(self, path: str) -> Summary:
        return self.sources.summary(path, lower.parser(path))

    def check(self, path: str) -> list[BlindSpot]:
        try:
            self.summary(path).body()
        except (Unreadable, RecursionError) as problem:
            return [self.sources.unreadable(path, problem)]
        return []

    def reference(self, m: Machine, importer: str, name: str) -> Term:
        m.frame.reads.add(("import", folder := posixpath.dirname(importer), name))
        if path := self.packages.find(folder, name):
            return terms.make("file", path)
        if self.packages.is_own(folder, name):
            return catalog.generated(name) or missing(name)
        return libraries.library(catalog.package_of(name).replace(".", "_"))

    def module(self, m: Machine, path: str) -> Module:
        if path not in self._loaded:
            self.unreadable.update((path, each) for each in self.check(path))
            module = Module(path, None if path in self.unreadable else self.summary(path), self.sources.digests[path])
            frame = Frame(module.scope)
            frame.may_cycle, self._loaded[path] = True, (module, frame)
            module.whole = frame  # since a name may hold what loading took from other files
            frame.reads.add(("name", path, ""))
            module.scope.names[EXPORTS[1]] = _NOTHING_YET
            try:
                m.apart(frame, lambda: statements.run_module(m, module.summary.body() if module.summary else ()))
            except (TooComplex, RecursionError) as problem:
                self.unreadable[path] = self.sources.unreadable(path, problem)
        module, frame = self._loaded[path]
        m.frame.reads.add(frame)
        return module

    def whole(self, m: Machine, path: str) -> Term:
        """What `require` gives."""
        found = forced(m, self.module(m, path).scope.names[EXPORTS[1]]) or NONE
        return terms.make("file", path) if found is _NOTHING_YET else found

    def names(self, m: Machine, path: str) -> dict[str, str]:
        """Each export, with the file that has it."""

        def compute() -> dict[str, str]:
            found, waiting, seen = dict[str, str](), [path], {path}
            for each in waiting:
                module = self.module(m, each)
                own = [name.removeprefix(_EXPORT) for name in module.scope.names if name.startswith(_EXPORT)]
                own += (name for name in terms.named(module.scope.names[EXPORTS[1]]) if name[:1] != "%")
                found |= {name: each for name in own if name not in found and (each == path or name != "default")}
                waiting += (star.parts[0] for star in module.stars if star.kind == "file" and star.parts[0] not in seen)
                seen.update(waiting)
            return found

        return m.derived(("exports", path), compute)

    def export(self, m: Machine, path: str, name: str) -> Term:
        module, whole = self.module(m, path), self.whole(m, path)
        if (own := _EXPORT + name) in module.scope.names:
            return objects.defined(m, module, own) or UNKNOWN
        if name == "%all" or (name == "default" and whole.kind != "file"):
            return terms.named(whole).get("default", whole) if name == "default" else whole
        if whole.kind != "file":
            return objects.attribute(m, whole, name)
        if holder := module.stars and self.names(m, path).get(name):
            return self.export(m, holder, name)
        outside = (each for each in module.stars if each.kind == "library")
        return objects.attribute(m, found, name) if (found := next(outside, None)) else missing(name)
