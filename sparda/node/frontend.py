"""Compiles the routes and tables of the JavaScript and TypeScript backends among some sources."""

import functools
import pickle
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator

from sparda.facts import BlindSpot, Pieces, Route, Table
from sparda.node import credentials, folders, standard, transforms  # noqa: F401 (for their hooks)
from sparda.node.frameworks import controllers, express, medusa, publishing, workflows
from sparda.node.frameworks import next as next_js
from sparda.node.language import Node
from sparda.node.modules import Modules, forced
from sparda.node.stores import builders, declaring, migrations, prisma, records, relations  # noqa: F401 (for their hooks)
from sparda.node.stores.tables import Declared
from sparda.resolver import calls, libraries, terms
from sparda.resolver.jobs import Job, Jobs, fresh
from sparda.resolver.machine import Frame, Machine
from sparda.sources import Sources

# A search for each of these is far quicker than one for them all, since each starts with a fixed text.
_DECLARING = (
    rb"@(Entity|Schema|Table)",
    rb"(Table)(?:(?<=pgTable)|(?<=mysqlTable)|(?<=sqliteTable))",
    rb"(model)(?<!\wmodel)(?:<[^(]*>)?",
    rb"(\.define)",
    rb"(\.init)",
)
_DECLARES = [re.compile(each + rb"\(\s*[\"'{)]") for each in _DECLARING]
_STARTS = re.compile(r"(?:^|/)(?:main|index|app|server|www|start)\.[cm]?[jt]s$")
_BESIDE = re.compile(r"(?:^|/)(?:__\w+__|tests?|e2e|fixtures|integration-tests)/")
Found = Iterable[Route | Table | BlindSpot]


class _Frontend:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._modules = sources, Modules(sources)
        self._packages, self._m = self._modules.packages, Machine(Node(self._modules))
        self._publishing = publishing.Publishing(sources, self._packages)
        self._product = sorted(filter(sources.is_product, self._packages.files))

    def _renewed(self) -> Machine:
        self._modules.forget()
        self._m = Machine(Node(self._modules))
        return self._m

    def _digest_of(self, key: tuple[str, str, str]) -> str:
        """Of something that a job read. A name stands for its whole file."""
        kind, path, name = key
        if kind == "import":
            return str(self._packages.find(path, name) or self._packages.is_own(path, name))
        if kind == folders.READ:
            return repr(folders.entries(self._packages.files, path))
        if kind == prisma.READ:
            return repr([(each, self._sources.digests[each]) for each in prisma.files(self._sources)])
        if kind == relations.SEARCH:
            return repr(relations.files(self._sources, path))
        if kind == publishing.READ:
            return str(path in self._packages.files and self._publishing.is_unpublished(path, name))
        if kind == workflows.MODULES:
            return repr(workflows.module_files(self._packages.files))
        return self._sources.digests.get(path, "")

    def _having(self, *patterns: re.Pattern[bytes]) -> list[str]:
        return sorted({path for each in patterns for path in self._product if self._sources.found(path, each)})

    def _unread(self) -> list[BlindSpot]:
        """The files that the running job needed, and that can't be read."""
        seen, waiting = set[object](), [self._m.frame]
        for reading in waiting if self._modules.unreadable else ():
            waiting += (each for each in reading.reads if isinstance(each, Frame) and each not in seen)
            seen |= reading.reads
        return [spot for path, spot in sorted(self._modules.unreadable.items()) if ("name", path, "") in seen]

    def _job(self, key: str, file: str, find: Callable[[Machine], Found]) -> Job:
        def compute() -> list[object]:
            self._m.handlers = set()  # or a call of another file's handler would turn on the order of the jobs
            found = [*find(self._m), *self._unread()]
            parts = [each for each in found if type(each) is Route], [each for each in found if type(each) is not Route]
            return [pickle.dumps(each) if each else b"" for each in parts]

        return Job(key, file, compute)

    def _by_file(self) -> Iterator[Job]:
        actions = set(self._having(next_js.ACTIONS))
        for path in sorted(self._packages.files):
            folder = posixpath.dirname(path)
            if "/route." in path and (match := medusa.HANDLERS.fullmatch(path)) and not _BESIDE.search(match["api"]):
                if any(
                    self._packages.depends(folder, each) for each in medusa.PACKAGES.split()
                ) or not next_js.HANDLERS.fullmatch(path):
                    yield self._job(f"medusa {path}", path, functools.partial(medusa.routes, file=path))
                    continue
            match = next_js.HANDLERS.fullmatch(path) or next_js.PAGES.fullmatch(path)
            is_test = re.search(r"\.(?:test|spec)\.", path) or (match and _BESIDE.search(match["root"]))
            if (match and not is_test) or path in actions:
                yield self._job(
                    f"next {path}", path, functools.partial(next_js.routes, file=path, uses=self._publishing)
                )

    def _of_nest(self, started: list[str], is_draft: bool) -> Iterator[Job]:
        """A job of its own lists an app's routes, so that set-up runs only if that or one of them must."""
        listings = [Job(path, path, functools.partial(controllers.keys, self._m, path)) for path in started]
        results = Jobs(self._m, self._sources.cache, "nest", self._digest_of, is_draft).run(listings)
        for path, result in zip(started, results, strict=True):
            yield self._job(f"nest {path}", path, functools.partial(controllers.blind_spots, file=path))
            for index, (key, file) in enumerate(each for each in pickle.loads(result) if type(each) is tuple):
                yield self._job(key, file, functools.partial(controllers.routes, file=path, index=index))

    def _by_app(self, is_draft: bool) -> Iterator[Job]:
        yield from self._of_nest(started := self._having(controllers.STARTS), is_draft)
        makers = [each for each in self._having(express.MAKES_AN_APP) if each not in started]
        roots = {self._packages.root_of(posixpath.dirname(each)) for each in makers}

        def near(paths: Iterable[str]) -> list[str]:
            return [each for each in paths if self._packages.root_of(posixpath.dirname(each)) in roots]

        if makers:
            starts = [
                *makers,
                *near(each for each in self._product if _STARTS.search(each) and each not in (*makers, *started)),
            ]
            routers = near(self._having(express.DECLARES))
            key = terms.checksum(repr([starts, [(each, self._sources.digests[each]) for each in routers]]))
            yield self._job(
                f"express {key}", makers[0], functools.partial(express.routes, starts=starts, routers=routers)
            )

    def _tables(self, m: Machine, path: str) -> Iterator[Table]:
        module = self._modules.module(m, path)
        own = [each for each in module.scope.names.values() if each.kind != "member" or each.parts[0].kind == "lazy"]
        own += terms.named(module.scope.names["%exports"]).values()
        if (maker := self._modules.export(m, path, "default")).kind == "function" and maker.parts[0].parameters:
            given = [
                libraries.library("sequelize"),
                libraries.library("sequelize.DataTypes"),
            ]  # as its CLI writes models
            own.append(m.derived(maker, lambda: calls.call(m, maker, given, {})))
        for value in (one for each in own for one in terms.present(forced(m, each) or each)):
            value = declaring.of_class(m, value) or value
            if value.kind == "model" and isinstance(model := value.parts[0], Declared) and model.file == path:
                yield model.facts()

    def compile(self, is_draft: bool) -> Pieces:
        if not (jobs := [*self._by_file(), *self._by_app(is_draft)]):
            return [], []
        jobs += (
            self._job(f"tables {path}", path, functools.partial(self._tables, path=path))
            for path in self._having(*_DECLARES)
        )
        jobs += (
            self._job(f"migrations {paths}", paths[0], functools.partial(migrations.tables, paths=paths))
            for paths in migrations.folders(self._sources, self._product)
        )
        jobs.append(
            Job(
                self._digest_of((prisma.READ, "", "")),
                "",
                lambda: [b"", pickle.dumps([each.facts() for each in prisma.declarations(self._sources)])],
                True,
            )
        )
        routes, rest = list[bytes](), list[bytes]()
        for result in Jobs(self._m, self._sources.cache, "node", self._digest_of, is_draft).run(jobs, self._renewed):
            found = pickle.loads(result)
            own, other = found if type(found[0]) is bytes else (b"", result)
            routes, rest = routes + [own] * bool(own), rest + [other] * bool(other)
        return routes, rest


def compiled(sources: Sources, is_draft: bool) -> Pieces:
    with fresh():
        return _Frontend(sources).compile(is_draft)
