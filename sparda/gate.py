"""Judges a repository's working tree against a commit."""

from typing import NamedTuple

from sparda import acceptance, compiler, project, sources
from sparda.cache import Cache
from sparda.rules import changes
from sparda.rules.changes import Changes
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
    return sources.at_a_glance(repository, Cache(repository.root))


def compare(then: Sources, now: Sources) -> tuple[Changes, bool]:
    """With whether either has routes. Settings come from the base, since an edit could change them too."""
    before, after = compiler.compiled(then), compiler.compiled(now, is_draft=True)
    has_routes = bool(before.routes or after.routes)
    if before == after:
        return Changes([], []), has_routes
    public = project.public(then).reason
    old, new = before.graph(without=after), after.graph(without=before)
    found = changes.between(old, new, public)
    # A file that can no longer be read seems to have lost all that it held. The rest is judged with it as it was.
    if broken := {spot.file for spot in {*new.blind_spots} - {*old.blind_spots} if spot.kind == "unreadable-file"}:
        after = compiler.compiled(now.restoring(then, broken), is_draft=True)
        rest = changes.between(before.graph(without=after), after.graph(without=before), public)
        found = Changes(rest.findings, sorted({*rest.doubts, *(each for each in found.doubts if each.file in broken)}))
    return found, has_routes


def judge(repository: Repository, now: Sources, base: str, trusted: list[str]) -> Judgement:
    then = now.at(repository, base)
    (findings, doubts), has_routes = compare(then, now)
    now.cache.save({*now.digests.values(), *then.digests.values()})
    known = acceptance.accepted(repository, trusted) if findings or doubts else set()
    return Judgement(
        [each for each in findings if each.id not in known],
        [each for each in doubts if each.id not in known],
        [each for each in findings if each.id in known],
        has_routes,
    )
