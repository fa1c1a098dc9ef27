"""The gate, and assertions about the behaviour graph. Neither runs any of the project's code."""

from sparda import compiler, facts, gate
from sparda.cache import Cache
from sparda.rules import reading
from sparda.sources import Sources
from sparra.assertions import Graph
from sparra.checks.bench import Seen
from timeless.git import Repository


def _sources(repository: Repository, commit: str) -> Sources:
    return Sources({}, {}, Cache(repository.root)).at(repository, commit)


def routes(repository: Repository, commit: str) -> list[facts.Route]:
    sources = _sources(repository, commit)
    found = list(compiler.compiled(sources).graph().routes)
    sources.cache.save(sources.digests.values())
    return found


def judged(repository: Repository, commit: str, parent: str, base: str) -> Seen:
    """Only the run's base can accept a finding."""
    judgement = gate.judge(repository, _sources(repository, commit), parent, [base])
    lines = {each: f"{each.rule} at {each.file}:{each.line}: {each.message}" for each in judgement.findings}
    seen = Seen(notes=[line for each, line in lines.items() if not each.blocks])
    seen.problems += [f"{line} {each.fix}" for each, line in lines.items() if each.blocks]
    seen.problems += [f"the gate can't judge {each.file}:{each.line}: {each.message}" for each in judgement.doubts]
    seen.problems += ["the gate finds no routes"] * (not judgement.has_routes)
    seen.evidence += ["the gate passes"] * (not seen.problems)
    return seen


def check(assertion: Graph, repository: Repository, commit: str) -> Seen:
    method, path = assertion.route.split()
    found = [
        each
        for each in routes(repository, commit)
        if each.method in (method, facts.ANY) and reading.shape(each.path) == reading.shape(path)
    ]
    seen = Seen([f"the graph has no route {assertion.route}"] * (not found))
    for route in found:
        written = sorted({each.target.lower() for each in route.effects if each.kind == facts.DB_WRITE})
        seen.evidence.append(f"{route.label} needs {'; '.join(reading.protections(route)) or 'nothing'}")
        if assertion.guarded not in (None, reading.is_guarded(route)):
            seen.problems.append(f"{route.label} {'answers' if assertion.guarded else 'refuses'} anonymous callers")
        if assertion.writes is not None and written != sorted({*map(str.lower, assertion.writes)}):
            seen.problems.append(f"{route.label} writes {', '.join(written) or 'nothing'}")
        if route.blind_spots and (assertion.writes is not None or assertion.guarded is not None):
            seen.notes.append(f"the graph can't follow {route.blind_spots[0].file}:{route.blind_spots[0].line}")
    return seen
