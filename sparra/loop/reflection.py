"""What a run taught, as proposed rules. They reach builders' prompts, so of holdouts only counts go in."""

from collections.abc import Iterator

from sparra import state
from sparra.loop.site import Site
from sparra.records import Answer, Checked, Opinion, Outcome, Reflection, Review, Screening, Verdict
from sparra.roles import desks, messages
from sparra.state import Home, Journal
from timeless.errors import UnusableInput


def _record(unit: Journal) -> Iterator[str]:
    for place in (*unit.numbered("proposal"), *unit.numbered("round")):
        name = place.folder.name
        screening, opinion = place.get("screening", Screening), place.get("opinion", Opinion)
        yield from (f"{name}, sent back by the harness: {each}" for each in (screening.problems if screening else ()))
        yield from (f"{name}, the evaluator objected: {each}" for each in (opinion.objections if opinion else ()))
        if verdict := place.get("verdict", Verdict):
            yield f"{name}: {'; '.join([verdict.outcome, *verdict.reasons])}. The evaluator said {verdict.evaluator}."
            for result in state.read(place.file("checks"), Checked).results:
                yield from (
                    f"  {result.id} ({result.kind}): {each}" for each in result.evidence[:3] if not result.passed
                )
            yield from (f"  {each.severity}: {each.text}" for each in state.read(place.file("review"), Review).findings)
        for file in sorted(place.folder.glob("decision-*/answer.json")):
            answer = state.read(file, Answer)
            yield f"{name}, {file.parent.name}: {answer.choice}, by the {answer.by}"
    if outcome := unit.get("outcome", Outcome):
        yield f"It was {outcome.state}."


def reflect(site: Site) -> Reflection:
    run = site.run
    parts = [
        messages.fenced(f"The unit {each.id}: {each.title}", _record(run.unit(each.id)))
        for each in (run.frozen.units if run.frozen else ())
    ]
    if not any(parts):
        raise UnusableInput(f"the run {run.id} has built nothing to reflect on")
    record = "\n\n".join(["# Reflect on this run", site.order.prompt, *filter(None, parts)])
    # What a person has read is what gets applied, until the run has more to tell.
    if run.get("record", str) == record and (known := run.get("reflection", Reflection)):
        return known
    site.team.check(["reflector"])
    with desks.empty(site.checker) as desk:
        found = run.put("reflection", site.team.ask("reflector", record, Reflection, desk))
    run.put("record", record)
    return found


def apply(home: Home, reflection: Reflection) -> None:
    for each in reflection.proposals:
        file, line = home.prompts / f"{each.target}.md", f"- {' '.join(each.rule.split())}"
        lines = state.text(file).splitlines() if file.exists() else []
        state.write(file, "\n".join([*lines, *[line] * (line not in lines), ""]).encode())
