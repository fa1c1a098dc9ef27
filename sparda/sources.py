"""The files that a graph is compiled from: a folder's, or a commit's."""

import functools
import hashlib
import os
import re
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from sparda.cache import Cache
from sparda.facts import BlindSpot, why_unread
from sparda.summary import Block, Span, Summary, Unreadable
from timeless import git
from timeless.errors import UnusableInput

MAX_FILE = 2 * 2**20
MAX_DATA_FILE = 32 * 2**20  # of SQL, or an OpenAPI spec
Content = bytes | str | Callable[[], bytes | str]  # a file's, or the reason why there is none, or how to get either
_UNREADABLE = "unreadable"
_SETTLING = 2 * 10**9  # nanoseconds, within which a second change may leave a file's times as they were
_MAX_NEW_STAMPS = 100  # to read fewer files again is quicker than to save the cache
SCRIPTS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs")
_MANIFEST = re.compile(r"(?:^|/)(?:package|[jt]sconfig[^/]*)\.json$")
# Below a folder of sources, `build` or `public` is only a name.
_BUILT = re.compile(
    r"^(?:(?!(?:src|app|pages|lib|routes)/)[^/]+/)*(?:dist|build|out|public|static|coverage)/|\.(?:d|min)\.\w+$"
)
_FOREIGN = re.compile(r"(^|/)(node_modules|site-packages|dist-packages|__pycache__|\.(?!well-known/)[^/]+)/")
_WANTED = re.compile(
    r"\.py$|(?i:\.sql)$|(^|/)pyproject\.toml$|(?i:(^[^/]*|(api|swagger|spec)[^/]*(/[^/]*)?)\.(ya?ml|json))$"
)
_BESIDE_THE_PRODUCT = re.compile(
    r"(^|/)(tests?|testing|e2e|fixtures)/|(^|/)(test_[^/]*|[^/]*_tests?|tests|conftest)\.py$"
    r"|(^|/)(__\w+__|integration-tests)/.*\.[cm]?[jt]sx?$|[.-](test|spec|stories)\.[cm]?[jt]sx?$"
)


@functools.lru_cache(1 << 16)  # the gate asks of the working tree, and again of its base
def is_source(path: str) -> bool:
    if path.endswith((*SCRIPTS, ".prisma")) or _MANIFEST.search(path):
        return not _FOREIGN.search(path) and not _BUILT.search(path)
    if not path.lower().endswith((".py", ".sql", ".toml", ".yaml", ".yml", ".json")):
        return False
    return (
        bool(_WANTED.search(path))
        and not _FOREIGN.search(path)
        and not re.search(r"(^|/)sparda(\.seed)?\.json$", path)
        and "lock" not in path.rpartition("/")[2].split(".")[0].split("-")
    )


def _limit(path: str) -> int:
    return MAX_FILE if path.endswith((".py", *SCRIPTS)) else MAX_DATA_FILE


class Sources:
    def __init__(self, digests: dict[str, str], contents: dict[str, Content], cache: Cache) -> None:
        named = ((path.encode(errors="backslashreplace").decode(), digest) for path, digest in digests.items())
        self.digests, self._contents, self.cache = dict(sorted(named)), contents, cache

    @functools.cached_property
    def hash(self) -> str:
        return hashlib.sha256(ascii(self.digests).encode()).hexdigest()

    def _content(self, path: str) -> bytes | str:
        if callable(data := self._contents[digest := self.digests[path]]):
            data = self._contents[digest] = data()
        return data

    def read(self, path: str) -> bytes:
        data = self._content(path)
        if isinstance(data, str) or len(data) > _limit(path):
            raise Unreadable(data if isinstance(data, str) else f"it is past the limit of {_limit(path) >> 20} MB")
        return data

    def summary(self, path: str, parse: Callable[[bytes], Callable[[Span], Block]]) -> Summary:
        return self.cache.summary(self.digests[path], lambda: parse(self.read(path)))

    def unreadable(self, path: str, problem: Exception) -> BlindSpot:
        return BlindSpot("unreadable-file", path, path, 1, self.digests[path][:16], why_unread(problem))

    def found(self, path: str, pattern: re.Pattern[bytes]) -> tuple[str, ...]:
        """What a pattern's one group finds in a file."""
        known = self.cache.searches.setdefault(self.digests[path], {})
        if pattern.pattern not in known:
            data = self._content(path)
            matches = pattern.findall(data) if isinstance(data, bytes) else ()
            known[pattern.pattern] = tuple(dict.fromkeys(match.decode("latin-1") for match in matches))
        return known[pattern.pattern]

    @staticmethod
    @functools.lru_cache(1 << 16)
    def is_product(path: str) -> bool:
        """Tests can be imported, but nothing is looked for in them."""
        return not _BESIDE_THE_PRODUCT.search(path)

    def uncached(self) -> "Sources":
        return Sources(self.digests, self._contents, Cache())

    def restoring(self, earlier: "Sources", paths: Iterable[str]) -> "Sources":
        """With these files as they were."""
        digests = self.digests | {path: earlier.digests[path] for path in paths if path in earlier.digests}
        return Sources(digests, earlier._contents | self._contents, self.cache)

    def at(self, repository: git.Repository, commit: str) -> "Sources":
        """The same repository's, as they were. Only what has changed since is fetched."""
        files = repository.files(commit)
        digests = {path: files[path] for path in _outside_environments(files)}
        fetched = repository.contents(digest for digest in digests.values() if digest not in self._contents)
        return Sources(digests, self._contents | fetched, self.cache)


def _outside_environments(paths: Iterable[str]) -> list[str]:
    listed = list(paths)
    environments = tuple(path.removesuffix("pyvenv.cfg") for path in listed if path.endswith("/pyvenv.cfg"))
    return [path for path in listed if is_source(path) and not path.startswith(environments)]


def _walk(root: Path) -> Iterator[str]:
    for folder, inner, names in os.walk(root):
        start = "" if folder == str(root) else os.path.relpath(folder, root).replace(os.sep, "/") + "/"
        inner[:] = (
            [] if start and "pyvenv.cfg" in names else [name for name in inner if not _FOREIGN.search(f"{name}/")]
        )
        yield from (start + name for name in names)


def _load(file: str, limit: int) -> tuple[str, bytes | str]:
    """The digest is git's, so that a commit's unchanged files needn't be read."""
    try:
        with open(file, "rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            digest = hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
            if size > limit:
                return hashlib.file_digest(
                    stream, lambda: digest
                ).hexdigest(), f"it is past the limit of {limit >> 20} MB"
            digest.update(data := stream.read())
            return digest.hexdigest(), data
    except OSError as error:
        return f"{_UNREADABLE} {error.errno}", f"it can't be opened ({error.strerror})"


def _stamp(file: str) -> tuple[int, ...] | None:
    """It differs once a file has changed, since `st_ctime` can't be set back."""
    try:
        found = os.stat(file)
    except OSError:
        return None
    return (found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino) if stat.S_ISREG(found.st_mode) else None


def _load_again(file: str, limit: int, digest: str) -> bytes | str:
    found, data = _load(file, limit)
    if found != digest:
        raise UnusableInput(f"{file} changed while the graph was compiled: run this again")
    return data


def _listed(root: Path, repository: git.Repository | None) -> list[str]:
    """In a repository, what git ignores is left out, unless that is the whole folder."""
    paths: list[str] = []
    if repository:
        start = "" if root == repository.root else root.relative_to(repository.root).as_posix() + "/"
        paths = [path.removeprefix(start) for path in repository.working_files() if path.startswith(start)]
    return _outside_environments(paths or _walk(root))


def in_folder(root: Path, cache: Cache, repository: git.Repository | None = None) -> Sources:
    digests, contents = {}, dict[str, Content]()
    for path in _listed(root, repository):
        if os.path.isfile(file := f"{root}/{path}"):
            digests[path], contents[digests[path]] = _load(file, _limit(path))
    return Sources(digests, contents, cache)


def at_a_glance(repository: git.Repository, cache: Cache) -> Sources:
    """For use at once: a file that is as it was at the last glance is read only if it is needed."""
    digests, contents, stamps = {}, dict[str, Content](), {}
    settled = time.time_ns() - _SETTLING
    for path in _listed(repository.root, repository):
        if not (stamp := _stamp(file := f"{repository.root}/{path}")):
            continue
        known, digest = cache.stamps.get(path, ((), ""))
        if known == stamp:
            contents.setdefault(digest, functools.partial(_load_again, file, _limit(path), digest))
        else:
            digest, contents[digest] = _load(file, _limit(path))
        digests[path] = digest
        if max(stamp[:2]) < settled and not digest.startswith(_UNREADABLE):
            stamps[path] = stamp, digest
    cache.is_changed |= len(stamps.items() - cache.stamps.items()) > _MAX_NEW_STAMPS
    cache.stamps = stamps
    return Sources(digests, contents, cache)


def of_spec(file: Path) -> Sources:
    digest, data = _load(str(file), MAX_DATA_FILE)
    return Sources({file.name: digest}, {digest: data}, Cache())
