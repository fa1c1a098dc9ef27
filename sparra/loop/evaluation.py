"""Judges one commit: the harness's checks, the holdouts and the evaluator's review. The verdict is computed."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from sparra import state
from sparra.assertions import Assertion, Command, Judgement
from sparra.checks import edits, graph, holdouts
from sparra.checks.bench import Seen, Version
from sparra.loop.site import Site
from sparra.records import Built, Checked, Contract, Result, Review, Tally, Unit, Verdict
from sparra.roles import desks, messages
from sparra.state import Journal

MARGIN = 10  # a score that passes by less is borderline
_MAX_PICTURES = 6


class Terms(NamedTuple):
    unit: Unit
    contract: Contract | None
    holdouts: list[Assertion]
    earlier: dict[str, Contract]  # of the units on the branch, which must still hold
    is_last: bool  # the user's holdouts are about the whole request


def _tally(results: list[Result]) -> Tally:
    return Tally(sum(each.passed for each in results), sum(not each.passed for each in results))


def _numbered(contract: Contract | None, prefix: str = "") -> dict[str, Assertion]:
    return {f"{prefix}a{at}": each for at, each in enumerate(contract.assertions if contract else (), start=1)}


def verdict(checked: Checked, held: Tally | None, review: Review | None, pass_score: int) -> Verdict:
    failed = [each.id for each in checked.results if not each.passed]
    against = [f"the check {each} failed" for each in failed]
    against += [f"{held.failed} of {held.failed + held.passed} holdouts failed"] if held and held.failed else []
    doubts = ["tests, or the way that they are run, were changed"] * bool(checked.concerns)
    doubts += ["a weak input made the app fail"] * any(
        "a weak input" in line for e in checked.results for line in e.notes
    )
    if review:
        severities = {each.severity for each in review.findings}
        against += [
            f"the evaluator's judgement {name} failed" for name, holds in review.judgements.items() if not holds
        ]
        against += ["the evaluator refused it"] * (review.verdict == "fail" or "blocker" in severities)
        against += [f"its score of {review.score} is below {pass_score}"] * (review.score < pass_score)
        doubts += [f"its score of {review.score} is close to {pass_score}"] * (
            review.score < min(pass_score + MARGIN, 100)
        )
        doubts += ["the evaluator has a major finding"] * ("major" in severities)
    return Verdict(
        "fail" if against else "borderline" if doubts else "pass",
        failed,
        _tally(checked.results),
        held,
        review.verdict if review else None,
        review.score if review else None,
        against or doubts,
    )


class Evaluation:
    def __init__(self, site: Site, terms: Terms, built: Built, place: Journal) -> None:
        self._site, self._terms, self._built, self._place = site, terms, built, place
        self._version = Version(built.commit, built.parent)
        self._intended = {route for each in (terms.contract, *terms.earlier.values()) if each for route in each.changes}

    def _result(self, name: str, kind: str, seen: Seen) -> Result:
        files = [self._place.folder / f"{name}-{at}.png" for at, _ in enumerate(seen.pictures, start=1)]
        for file, data in zip(files, seen.pictures, strict=True):
            state.write(file, data)
        evidence, notes = (
            [line.encode(errors="replace").decode() for line in lines]
            for lines in ([*seen.problems, *seen.evidence], seen.notes)
        )
        return Result(name, kind, not seen.problems, evidence, notes, [each.name for each in files])

    def _defaults(self) -> Iterator[Result]:
        site, (commit, parent, *_) = self._site, self._version
        yield self._result("edits", "edits", edits.protected(site.history, commit, parent))
        if site.ground.has_graph:
            yield self._result("gate", "graph", graph.judged(site.history.repository, commit, parent, site.order.base))
        if site.ground.flights:
            site.budget.check_time()
            seen = site.checker.flights.compare(site.ground.flights, commit, self._intended)
            seen.notes += site.ground.left_out
            yield self._result("replays", "replay", seen)

    def _checked(self) -> Checked:
        site, terms = self._site, self._terms
        site.tell("Running the checks")
        results = list(self._defaults())
        planned = _numbered(terms.contract)
        planned |= {
            f"check{at}": Command(says="the project's own check", run=each)
            for at, each in enumerate(site.settings.checks, start=1)
        }
        for name, contract in terms.earlier.items():
            planned |= {key: replace(each, claim="preserves") for key, each in _numbered(contract, f"{name}.").items()}
        results += (
            self._result(name, each.kind, site.checker.of_a_change(each, self._version, self._intended))
            for name, each in planned.items()
            if not isinstance(each, Judgement)
        )
        return Checked(results, edits.concerns(site.history, self._built.commit, self._built.parent))

    def _withheld(self) -> Checked:
        users = holdouts.of_the_user(self._site.home.holdouts) if self._terms.is_last else holdouts.Withheld([], {})
        planned = [(each, self._version) for each in self._terms.holdouts]
        # They were written for the project as the run found it.
        whole = Version(self._built.commit, self._site.order.base, withheld=users.files)
        planned += [(each, whole) for each in users.assertions]
        return Checked(
            [
                self._result(f"holdout{at}", each.kind, self._site.checker.of_a_change(each, version, self._intended))
                for at, (each, version) in enumerate(planned, start=1)
            ]
        )

    def _reviewed(self, checked: Checked, held: Tally | None) -> Review:
        site, terms = self._site, self._terms
        wanted = [name for name, each in _numbered(terms.contract).items() if isinstance(each, Judgement)]

        def fault(review: Review) -> str:
            return f"`judgements` has exactly these ids: {', '.join(wanted)}" * (
                not {*wanted} <= review.judgements.keys()
            )

        count = f"Of the holdouts, {held.passed} passed and {held.failed} failed." if held and held != Tally() else ""
        change = messages.diff("The diff", site.history.diff(self._built.parent, self._built.commit))
        message = messages.to_review(site.order.prompt, terms.unit, terms.contract, self._built, checked, count, change)
        names = [name for each in checked.results for name in each.pictures][:_MAX_PICTURES]
        pictures = [(self._place.folder / name).read_bytes() for name in names]
        with desks.reviewing(site.checker, self._version, pictures) as desk:
            review = site.team.ask("evaluator", message, Review, desk, fault)
        review.judgements = {name: review.judgements[name] for name in wanted}
        return review

    def judged(self, has_evaluator: bool = True) -> tuple[Verdict, str]:
        """With the feedback for another round. Each run of the holdouts tells a little, so failing work gets none."""
        place, held, review = self._place, None, None
        checked = place.step("checks", Checked, self._checked)
        if all(each.passed for each in checked.results):
            held = _tally(place.step("holdouts", Checked, self._withheld).results)
        if has_evaluator:
            review = place.step("review", Review, functools.partial(self._reviewed, checked, held))
        found = place.step("verdict", Verdict, lambda: verdict(checked, held, review, self._site.settings.pass_score))
        return found, messages.feedback(checked, held, review, found.reasons)
