"""Runs a piece of a compile again only if something that it read has changed."""

import gc
import hashlib
import pickle
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from sparda import sharing
from sparda.cache import Cache, Contents
from sparda.facts import BlindSpot, why_unread
from sparda.logic import TooComplex
from sparda.resolver import conditions, folding, terms
from sparda.resolver.machine import PLACE, Frame, Machine
from sparda.resolver.program import Class, Function, Model, Module, Reading, Scope
from sparda.resolver.terms import Term, checksum, logic

_OUTSIDE = 1 << 30
_ROOM = 200_000  # in nodes, of about 200 bytes. A term, with what is known of it, counts as ten
Done = dict[str, tuple[int, bytes]]  # by a job's key: what it read, and its result


def _forget() -> None:
    conditions.forget()
    folding.forget()


def _is_full() -> bool:
    return len(logic.nodes) + 10 * terms.count() > _ROOM


@contextmanager
def fresh() -> Iterator[None]:
    """Leaves no term or formula behind for the next compile."""
    try:
        yield
    finally:
        _forget()


class Digests:
    """Of values, such that two compiles can compare them. Code is known by its text, wherever in its file it stands."""

    def __init__(self, m: Machine) -> None:
        self._m = m
        self._done: dict[Any, str] = {}
        self._open: dict[Any, int] = {}
        self._reached = _OUTSIDE  # the outermost open value that a cycle came back to

    def of(self, value: Any) -> str:
        if not isinstance(value, Term | Scope):
            return self._of_part(value)
        if value in self._done:
            return self._done[value]
        if value in self._open:
            self._reached = min(self._reached, self._open[value])
            return "cycle"
        self._open[value] = depth = len(self._open)
        outer, self._reached = self._reached, _OUTSIDE
        text = self._text(value)
        digest = text if len(text) < 200 else hashlib.blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()
        del self._open[value]
        if self._reached >= depth:
            self._done[value], self._reached = digest, _OUTSIDE
        self._reached = min(outer, self._reached)
        return digest

    def _of_part(self, value: Any) -> str:
        if type(value) is Function:
            return f"{value.scope.module.path} {value.body[2]!r} {self.of(value.scope)} {self.of(value.owner)}"
        if type(value) is Class:
            bases = [self.of(each) for each in (*value.bases, *value.keywords.values())]
            return f"{value.scope.module.path} {value.body[2]!r} {self.of(value.scope)} {bases}"
        if type(value) is Model:
            return f"{value.table} {self.of(value.cls)}"
        if type(value) is Module:
            return value.path
        return repr(value[:1] if type(value) is tuple else "native" if callable(value) else value)

    def _text(self, value: Term | Scope) -> str:
        if isinstance(value, Scope):  # a module's names are read one by one, and noted then
            return (
                repr([(name, self.of(each)) for name, each in value.names.items()]) + self.of(value.parent)
                if value.parent
                else ""
            )
        formulas = range(0, len(value.parts), 2) if value.kind == "choice" else (1,) * (value.kind == "query")
        parts = [
            str(folding.signature(part)) if at in formulas else self.of(part) for at, part in enumerate(value.parts)
        ]
        parts += [f"{name}={self.of(each)}" for name, each in self._m.fields.get(value, {}).items()]
        return f"{value.kind}({','.join(parts)})"


class Job(NamedTuple):
    key: str
    file: str
    compute: Callable[[], list[Any]]
    is_standalone: bool = False  # it depends on its key alone


class Jobs:
    """What a job read is a set of places in the ledger, kept as the bits of one number."""

    def __init__(
        self, m: Machine, cache: Cache, language: str, digest_of: Callable[[Any], str], is_draft: bool
    ) -> None:
        """A draft also keeps the results of code that has only moved, whose lines are then wrong. It isn't cached."""
        self._is_draft = is_draft
        self._m, self._cache, self._digest_of = m, cache, digest_of
        self._language, (self._known, ledger) = language, cache.jobs.get(language, ({}, []))
        digests = {key: digest_of(key) for key in dict(ledger)}  # two processes may have noted the same
        self._ledger = [(key, digests[key]) for key, _ in ledger]
        pairs = enumerate(zip(ledger, self._ledger, strict=True))
        self._stale = sum(
            1 << index for index, (old, new) in pairs if old != new and not (is_draft and old[0][0] == PLACE)
        )
        self._bits: dict[Hashable, int] = {key: 1 << index for index, (key, _) in enumerate(self._ledger)}

    def run(self, jobs: list[Job], renew: Callable[[], Machine] | None = None) -> list[bytes]:
        """Gives the results pickled, since most are only ever compared.

        If the jobs need no set-up, `renew` makes a new machine, so that memory doesn't grow with their number.
        """
        known = self._known
        done = {job.key: known[job.key] for job in jobs if job.key in known and not known[job.key][0] & self._stale}
        waiting = [each for each in jobs if each.key not in done]

        def do(index: int) -> None:
            if renew and _is_full():
                _forget()
                self._bits = {key: bits for key, bits in self._bits.items() if not isinstance(key, Reading)}
                self._m = renew()
                gc.collect()
            done[waiting[index].key] = self._compute(waiting[index])

        def take(result: Any) -> None:
            done.update(self._taken_over(*result))

        sharing.share(len(waiting), do, lambda: self._gathering(done), take, _is_full if renew else None)
        for index, job in enumerate(waiting):
            if job.key not in done:
                do(index)
        if not self._is_draft:
            self._cache.jobs[self._language] = done, self._ledger
        return [done[job.key][1] for job in jobs]

    def _gathering(self, done: Done) -> Callable[[], Any]:
        size, earlier, read = len(self._ledger), set(done), self._cache.read_from_now()
        return lambda: (size, self._ledger[size:], {key: done[key] for key in done.keys() - earlier}, read())

    def _taken_over(self, size: int, ledger: list[tuple[Any, str]], done: Done, read: Contents) -> Done:
        """From a second process, whose ledger was the same up to `size`. The rest of that goes after this one's."""
        shift = len(self._ledger)
        self._ledger += ledger
        self._bits = {key: 1 << index for index, (key, _) in enumerate(ledger, shift)} | self._bits
        self._cache.add(read)
        return {key: (bits % (1 << size) | bits >> size << shift, result) for key, (bits, result) in done.items()}

    def _compute(self, job: Job) -> tuple[int, bytes]:
        frame = Frame(self._m.frame.scope)
        logic.begin_job()
        try:
            result = self._m.apart(frame, job.compute, is_setting_up=False)
        except (TooComplex, RecursionError) as problem:
            why = why_unread(problem)
            result = [BlindSpot("too-complex", job.file, job.file, 1, checksum(job.key), why)]
        logic.begin_job()  # the digests of what it read may import a module
        frame.reads.add((PLACE, job.file, ""))
        return 0 if job.is_standalone or self._is_draft else self._read(frame), pickle.dumps(result)

    def _read(self, start: Hashable) -> int:
        if (bits := self._bits.get(start)) is not None:
            return bits
        if not isinstance(start, Reading):
            bits = 1 << len(self._ledger)
            self._ledger.append((start, self._digest_of(start)))
        else:
            # Class bodies and modules can read each other, so below one the search keeps no partial results.
            bits, waiting, seen, known = 0, [start], {start}, self._bits
            for reading in waiting:
                for each in list(reading.reads):
                    if each in known:
                        bits |= known[each]
                    elif not start.may_cycle or not isinstance(each, Reading):
                        bits |= self._read(each)
                    elif each not in seen:
                        seen.add(each)
                        waiting.append(each)
        self._bits[start] = bits
        return bits
