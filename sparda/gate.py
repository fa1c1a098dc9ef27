"""Judges a repository's working tree against a commit."""

from typing import NamedTuple

from sparda import acceptance, compiler, project, sources
from sparda.cache import Cache
from sparda.rules import changes
from sparda.rules.findings import Doubt, Finding
from sparda.sources import Sources
from timeless.git import Repository

PASS, COULD_NOT_JUDGE, BLOCKED = 0, 1, 2


class Judgement(NamedTuple):
    findings: list[Finding]
    doubts: list[Doubt]
    accepted: list[Finding]
    has_routes: bool

    @property
    def code(self) -> int:
        return (
            BLOCKED
            if any(each.blocks for each in self.findings)
            else COULD_NOT_JUDGE
            if self.doubts or not self.has_routes
            else PASS
        )


def working_tree(repository: Repository) -> Sources:
    return sources.in_folder(repository.root, Cache(repository.root), repository)


def judge(repository: Repository, now: Sources, base: str, trusted: list[str]) -> Judgement:
    """Settings come from the base, since an edit could change them too."""
    then = now.at(repository, base)
    before, after = compiler.compiled(then), compiler.compiled(now, is_draft=True)
    now.cache.save({*now.digests.values(), *then.digests.values()})
    findings, doubts = (
        changes.between(before.graph(without=after), after.graph(without=before), project.public(then).reason)
        if before != after
        else ([], [])
    )
    known = acceptance.accepted(repository, trusted) if findings or doubts else set()
    return Judgement(
        [each for each in findings if each.id not in known],
        [each for each in doubts if each.id not in known],
        [each for each in findings if each.id in known],
        bool(before.routes or after.routes),
    )
