"""One unit, round after round, until it is on the branch or given up."""

import functools
import itertools

from msgspec.structs import replace

from sparra import state
from sparra.loop import judgement
from sparra.loop.evaluation import Evaluation, Terms
from sparra.loop.negotiation import Negotiation
from sparra.loop.site import Site
from sparra.records import Built, Contract, Holdouts, Outcome, Question, Unit, Verdict
from sparra.roles import desks, messages
from sparra.state import Journal

_ABANDONED = Outcome("abandoned")


class Rounds:
    def __init__(self, site: Site, unit: Unit, contract: Contract) -> None:
        self._site, self._unit, self._contract, self._history = site, unit, contract, site.history

    def _committed(self, tree: str, parent: str) -> str:
        run, unit = self._site.run, self._unit
        message = f"{unit.title}\n\nSparra-Run: {run.id}\nSparra-Unit: {unit.id}\n"
        commit = self._history.commit(tree, parent, message, run.order.created)
        self._history.keep(f"{run.id}/{unit.id}", commit)
        return commit

    def _built(self, place: Journal, number: int, last: Built | None, feedback: str | None) -> Built:
        """With no feedback, `last` was accepted, and only other units have moved the tip since."""
        site, tip, conflict = self._site, self._site.run.tip, ""
        start = last.commit if last else tip
        if last and last.parent != tip:
            tree = self._history.carried(last.parent, last.commit, tip)
            start = self._committed(tree, tip) if tree else tip
            if tree and feedback is None:
                return Built(start, tip, last.report, is_carried=True)
            title = "Your work conflicts with another unit's, and was taken out: make it again"
            conflict = "" if tree else messages.diff(title, self._history.diff(last.parent, last.commit))
        brief = site.order.prompt, self._unit, site.about(start), self._contract
        with self._history.worktree(site.run.folder / "worktree", start) as worktree:
            message = messages.to_build(*brief, number, feedback or "", conflict)
            report = site.team.work("generator", message, desks.building(site.checker, worktree, start))
            commit = self._committed(self._history.tree_of(worktree, start), tip)
        state.write(place.folder / "change.diff", self._history.diff(tip, commit).encode())
        return Built(commit, tip, report)

    def _is_accepted(self, place: Journal, verdict: Verdict) -> bool | None:
        """None if the unit is given up."""
        if verdict.outcome != "borderline":
            return verdict.outcome == "pass"
        question = Question("borderline", ["accept", "retry", "abandon"], verdict.reasons)
        choice = judgement.decided(self._site, place, question, question.options)
        return None if choice == "abandon" else choice == "accept"

    def outcome(self, terms: Terms) -> Outcome:
        site, run = self._site, self._site.run
        last, feedback, used, allowed = None, None, 0, run.order.rounds
        for number in itertools.count(1):
            place = run.unit(self._unit.id) / f"round-{number}"
            is_new = not place.file("verdict").exists()
            last = place.step("build", Built, functools.partial(self._built, place, number, last, feedback))
            if is_new and last.parent != run.tip:  # another unit was steered past it
                feedback = None
                continue
            verdict, feedback = Evaluation(site, terms, last, place).judged()
            if is_new:
                site.tell(f"Round {number} of {self._unit.id}: {'; '.join([verdict.outcome, *verdict.reasons])}")
            used += not last.is_carried
            if (is_accepted := self._is_accepted(place, verdict)) is None:
                break
            if is_accepted and last.parent == run.tip:
                return Outcome("accepted", last.commit, len(run.accepted()) + 1)
            if is_accepted:
                feedback = None
            elif used >= allowed:
                question = Question("rounds", ["retry", "abandon"], verdict.reasons)
                if judgement.decided(site, place, question, ["abandon"]) == "abandon":
                    break
                allowed = used + run.order.rounds
        return _ABANDONED


def outcome(site: Site, unit: Unit, is_last: bool) -> Outcome:
    run = site.run
    negotiation = Negotiation(site, unit, run.unit(unit.id).step("start", str, lambda: run.tip))
    if not (contract := negotiation.contract()):
        return _ABANDONED
    earlier = {name: state.read(run.unit(name).file("contract"), Contract) for name in run.accepted()}
    kept = [each for name in earlier for each in state.read(run.unit(name).file("holdouts"), Holdouts).assertions]
    withheld = [*negotiation.holdouts(contract).assertions, *(replace(each, claim="preserves") for each in kept)]
    terms = Terms(unit, contract, withheld, earlier, is_last)
    return Rounds(site, unit, contract).outcome(terms)
