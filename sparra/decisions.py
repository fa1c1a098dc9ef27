"""Questions that wait for a person, and the answers to them."""

from typing import NamedTuple

from sparra import state
from sparra.records import Answer, Question
from sparra.state import Journal, Run
from timeless.errors import UnusableInput

PARKED = "parked"  # the marker of a question that is for a person
QUESTIONS = {
    "borderline": "Every check passed, but there is doubt. Accept the work?",
    "contract": "The contractor and the evaluator haven't agreed on a contract. How to go on?",
    "changes": "May this unit change what these recorded routes do?",
    "rounds": "The unit has had all its rounds. How to go on?",
}


class Pending(NamedTuple):
    id: str  # which no later question has, so that a late answer can't settle another
    unit: str
    question: Question
    folder: Journal


def _parked(run: Run) -> list[Pending]:
    folders = [Journal(each.parent) for each in sorted(run.folder.glob(f"units/*/*/decision-*/{PARKED}"))]
    return [
        Pending(".".join([*parts[:2], question.kind]), parts[0], question, each)
        for each in folders
        if (question := each.get("question", Question)) and (parts := each.folder.parts[-3:])
    ]


def pending(run: Run) -> list[Pending]:
    return [each for each in _parked(run) if not each.folder.file("answer").exists()]


def answer(run: Run, name: str, choice: str) -> None:
    """`name` is a decision's id, or its unit's."""
    if not (found := next((each for each in pending(run) if name.lower() in (each.id, each.unit)), None)):
        raise UnusableInput(f"the run {run.id} has no such decision waiting")
    if (choice := choice.lower()) not in found.question.options:
        raise UnusableInput(f"the options are: {', '.join(found.question.options)}")
    try:
        state.write(found.folder.file("answer"), state.encoded(Answer(choice, "person")), is_new=True)
    except FileExistsError:
        raise UnusableInput("that decision has just been answered") from None
