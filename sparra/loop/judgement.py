"""The points at which the loop asks the conductor or a person. No option at any of them passes a failed check."""

from sparra import state, summary
from sparra.decisions import PARKED, QUESTIONS
from sparra.loop.site import Site
from sparra.records import Answer, Choice, Question
from sparra.roles import desks
from sparra.state import Journal

PARK = "park"


class Parked(Exception):
    """A unit waits for a person."""


def _consulted(site: Site, question: Question, offered: list[str]) -> Choice:
    shown = {"question": QUESTIONS[question.kind], "unit": site.budget.status.unit, "facts": question.facts}
    shown_run = state.encoded(shown | {"options": offered, "run": summary.of(site.run)}).decode()

    def fault(answer: Choice) -> str:
        return f"choose one of {', '.join(offered)}" * (answer.choice not in offered)

    with desks.empty(site.checker) as desk:
        return site.team.ask("conductor", f"# Decide\n\n{shown_run}", Choice, desk, fault)


def decided(site: Site, place: Journal, asked: Question, delegated: list[str]) -> str:
    """`delegated` are the options that the conductor may take. With none, it is for a person."""
    folder = place / f"decision-{asked.kind}"
    question = folder.step("question", Question, lambda: asked)
    if answer := folder.get("answer", Answer):
        return answer.choice
    if offered := [*delegated, *[PARK] * bool(delegated and not site.order.is_auto)]:
        only = Choice(offered[0]) if len(offered) == 1 else None
        choice = only or _consulted(site, question, offered)
        if choice.choice != PARK:
            return folder.step("answer", Answer, lambda: Answer(choice.choice, "rule" if only else "conductor")).choice
    state.write(folder.folder / PARKED, b"")
    raise Parked
