"""The contractor proposes, the harness screens and the evaluator objects, until a unit has its contract."""

import itertools
from collections.abc import Iterator

from msgspec.structs import replace

from sparra.assertions import NEW, PRESERVES, Assertion, Judgement
from sparra.checks import screening
from sparra.loop import judgement
from sparra.loop.site import Site
from sparra.records import Contract, Holdouts, Opinion, Question, Screening, Unit
from sparra.roles import desks, messages
from sparra.state import Journal

PROPOSALS = 3  # before someone is asked how to go on


class Negotiation:
    def __init__(self, site: Site, unit: Unit, start: str) -> None:
        self._site, self._unit, self._start, self._journal = site, unit, start, site.run.unit(unit.id)

    def _brief(self) -> tuple[str, Unit, str]:
        about = f"{self._site.about(self._start)}\n\n{self._site.team.rules('contracts')}".strip()
        return self._site.order.prompt, self._unit, about

    def _proposed(self, last: Contract | None, objections: list[str]) -> Contract:
        with desks.reading(self._site.checker, self._start) as desk:
            return self._site.team.ask(
                "contractor", messages.to_propose(*self._brief(), last, objections), Contract, desk
            )

    def _screened(self, contract: Contract) -> Screening:
        self._site.tell("Trying the proposed assertions on the code as it stands")
        problems = [
            f"a{number}: {problem}"
            for number, each in enumerate(contract.assertions, start=1)
            for problem in screening.problems(self._site.checker, each, self._start)
        ]
        checked = [each for each in contract.assertions if not isinstance(each, Judgement)]
        if not any(each.claim == NEW or self._unit.is_refactor for each in checked):
            problems.append("no assertion that the harness can run shows that the unit was built")
        unknown = [each for each in contract.changes if each not in self._site.ground.routes]
        return Screening(problems + [f"`changes` has {each}, which is none of the recorded routes" for each in unknown])

    def _reviewed(self, contract: Contract) -> Opinion:
        def fault(opinion: Opinion) -> str:
            return "say what you object to" * (not opinion.agrees and not opinion.objections)

        with desks.reading(self._site.checker, self._start) as desk:
            return self._site.team.ask("evaluator", messages.to_agree(*self._brief(), contract), Opinion, desk, fault)

    def _permitted(self, place: Journal, contract: Contract) -> Contract:
        """To change what production does is a person's decision, unless the run is to decide everything."""
        if not contract.changes:
            return contract
        question = Question("changes", ["grant", "deny"], contract.changes)
        choice = judgement.decided(self._site, place, question, question.options * self._site.order.is_auto)
        return contract if choice == "grant" else replace(contract, changes=[])

    def _attempt(
        self, place: Journal, last: Contract | None, objections: list[str]
    ) -> tuple[Contract, list[str], bool]:
        """With what is said against it, and whether the harness can use it."""
        contract = place.step("contract", Contract, lambda: self._proposed(last, objections))
        if problems := place.step("screening", Screening, lambda: self._screened(contract)).problems:
            return contract, problems, False
        opinion = place.step("opinion", Opinion, lambda: self._reviewed(contract))
        return contract, [] if opinion.agrees else opinion.objections, True

    def contract(self) -> Contract | None:
        """None if the unit is given up."""
        if agreed := self._journal.get("contract", Contract):
            return agreed
        last, usable, objections = None, None, list[str]()
        for number in itertools.count(1):
            last, objections, is_usable = self._attempt(place := self._journal / f"proposal-{number}", last, objections)
            usable = last if is_usable else usable
            if objections and not number % PROPOSALS:
                options = [*["accept"] * bool(usable), "retry", "abandon"]
                facts = [f"{number} proposals were made, and the harness could use {'one' if usable else 'none'}"]
                delegated = [each for each in options if each != "retry" or number == PROPOSALS]
                choice = judgement.decided(self._site, place, Question("contract", options, facts), delegated)
                if choice == "abandon":
                    break
                objections = objections * (choice == "retry")
            if usable and not objections:
                return self._journal.put("contract", self._permitted(place, usable))
        return None

    def holdouts(self, contract: Contract) -> Holdouts:
        """They are written in a conversation of their own, so that no review can repeat them."""

        def written() -> Holdouts:
            with desks.reading(self._site.checker, self._start) as desk:
                return self._site.team.ask("evaluator", messages.to_withhold(*self._brief(), contract), Holdouts, desk)

        def usable(assertion: Assertion) -> Iterator[Assertion]:
            """Nobody is there to send it back to, so a wrong claim is put right."""
            for claim in dict.fromkeys([assertion.claim, NEW, PRESERVES]):
                if not screening.problems(self._site.checker, each := replace(assertion, claim=claim), self._start):
                    yield each
                    return

        def screened() -> Holdouts:
            proposed = self._journal.step("holdouts-proposed", Holdouts, written).assertions
            return Holdouts([one for each in proposed if not isinstance(each, Judgement) for one in usable(each)])

        return self._journal.step("holdouts", Holdouts, screened)
