"""Compares one route's protections, before and after."""

import textwrap
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import reduce

from sparda import facts
from sparda.facts import Effect, Route, Test
from sparda.logic import Formula, TooComplex
from sparda.rules.findings import Finding, about, words
from sparda.rules.reading import Reading, inside, large_conditions
from sparda.rules.strictness import Strictness

Placed = tuple[Formula, Effect]
_FIRST = (facts.DB_WRITE, facts.HTTP_CALL, facts.FS_WRITE, facts.DB_READ, facts.RESPONSE, facts.FS_READ)


def _is_compared(effect: Effect) -> bool:
    """A row that is only fetched gives nothing away, and an app may well fetch it in order to check it."""
    return (
        effect.kind != facts.ENTROPY
        and not (effect.kind == facts.DB_READ and effect.op == "get")
        and effect.op not in ("status", facts.CACHED, facts.CLAIMS)
    )


def _listed(clauses: list[str]) -> str:
    shown = [f"`{textwrap.shorten(each, 240, placeholder=' …')}`" for each in clauses[:3]]
    return " and ".join(shown + [f"{len(clauses) - 3} more"] * (len(clauses) > 3))


class _Comparison:
    def __init__(self, before: Route, after: Route, opened: Collection[str]) -> None:
        self._before, self._after = before, after
        self._reading = reading = Reading(before, after, opened=opened)
        self._logic = reading.logic
        self._strictness = Strictness(reading, before, after)
        self._protective = self._strictness.protective
        self._method = after.method if before.method == facts.ANY else before.method
        self._kept = {each.text for each in inside(after.tests)}
        self.in_doubt: list[str] = []  # guards that weren't understood, and have changed

    def _grouped(self, route: Route) -> dict[tuple[str, ...], list[Placed]]:
        groups: dict[tuple[str, ...], list[Placed]] = {}
        for effect in sorted(filter(_is_compared, route.each_effect()), key=lambda each: _FIRST.index(each.kind)):
            if formula := self._reading.for_method(self._reading.load(route, effect.condition), self._method):
                groups.setdefault(effect[:3], []).append((formula, effect))
        return groups

    def _weakened(self, old: list[Placed], new: list[Placed]) -> Iterator[tuple[Formula, Placed]]:
        """Effects that didn't change pair off first, so that a loose one can't cover for a strict one beside it."""
        waiting, changed = [formula for formula, _ in old], []
        for formula, effect in new:
            waiting.remove(formula) if formula in waiting else changed.append((formula, effect))
        unpaired = []
        for formula, effect in changed:
            fitting = [each for each in waiting if not self._strictness.is_weaker(each, formula, effect)]
            # Of those that cover it, it takes the strictest.
            best = next(
                (one for one in fitting if all(not self._strictness.excess(other, one) for other in fitting)),
                next(iter(fitting), None),
            )
            waiting.remove(best) if best else unpaired.append((formula, effect))
        rest = reduce(self._logic.either, waiting or [formula for formula, _ in old])
        for formula, effect in unpaired:
            if effect.kind == facts.DB_READ and not waiting:
                continue  # a further read gives nothing away unless its rows are sent, which is another effect
            earlier = [rest] if waiting else [rest, *(each for each, _ in old)]
            if all(self._strictness.is_weaker(each, formula, effect) for each in earlier):
                yield rest, (formula, effect)

    def findings(self) -> Iterator[Finding]:
        old, new = self._grouped(self._before), self._grouped(self._after)
        reported: set[frozenset[int]] = set()
        for key, effects in new.items():
            # An effect that has changed its kind, as a delete that became an update, has the old one's protections.
            kin = [
                each
                for other, group in old.items()
                if other not in new
                and other[0] == key[0] != facts.RESPONSE
                and (other[2] == key[2] or other[1] == key[1] not in facts.BESIDE)
                for each in group
            ]
            for before, (after, effect) in self._weakened(known, effects) if (known := old.get(key) or kin) else ():
                lost = self._lost(before, after)
                if all(self._reading.tests[each].kind == facts.UNREAD for each in lost) and lost:
                    self.in_doubt += (self._reading.name(each) for each in lost)
                elif not any(lost <= each for each in reported):
                    reported.add(lost)
                    yield self._finding(before, after, effect, lost)

    def _lost(self, before: Formula, after: Formula) -> frozenset[int]:
        """The tests that would have refused the first few of the requests that now get through."""
        logic, lost = self._logic, set()
        excess = self._strictness.excess(before, after)
        for variable in logic.support(before) & self._protective:
            low, high = (logic.given(before, {variable: value}) for value in (False, True))
            if logic.both(excess, logic.pick(logic.literal(variable), low, high)):
                lost.add(variable)
        gone = (logic.support(before) & self._protective) - logic.support(after)
        return frozenset(lost | gone or logic.support(before) & self._protective)

    def _finding(self, before: Formula, after: Formula, effect: Effect, lost: frozenset[int]) -> Finding:
        reading, logic = self._reading, self._logic
        old, new = reading.clauses(before), reading.clauses(after)
        dropped = [each for each in old if each not in new]
        # A test that is only folded into a large condition now isn't what has gone.
        kept = {reading.name(at) for at, each in enumerate(reading.tests) if each.text in self._kept}
        needed = _listed([each for each in dropped if each not in kept] or dropped or old)
        gained = _listed([each for each in new if each not in old])
        refusing = [
            each for each in self._before.guards if lost & logic.support(reading.load(self._before, each.condition))
        ]
        is_filter = not refusing and all(reading.tests[each].kind in (facts.CALLER, facts.SCOPE) for each in lost)
        is_gone = (
            lost.isdisjoint(logic.support(after))
            and not gained
            and facts.CHECK not in {reading.tests[each].kind for each in lost}
        )
        rule = "SCOPE_REMOVED" if is_filter else "GUARD_REMOVED" if is_gone else "GUARD_WEAKENED"
        message = f"{words(effect)} needed {needed}, and " + (f"now needs {gained}." if gained else "no longer does.")
        where = f" that was at {refusing[0].at.file}:{refusing[0].at.line}" if refusing else ""
        fix = (
            "Scope the query to the caller again."
            if is_filter
            else f"Restore the check{where}, ahead of {words(effect)}."
        )
        subject = f"{reading.describe(before)} -> {reading.describe(after)}"
        return about(self._after, effect, rule, subject, message[0].upper() + message[1:], fix)


def vanished(before: Route, after: Route) -> Iterator[Finding]:
    """A check that long conditions hide from the effects still shows as a guard, which nothing has replaced."""
    old, new = ({each.text for each in inside(route.tests) if _is_named(each)} for route in (before, after))
    is_whole = {each[:3] for each in before.effects if _is_compared(each)} <= {each[:3] for each in after.effects}
    if new < old and is_whole and len(after.guards) < len(before.guards):
        reading = Reading(before)
        for guard in (each for each in before.guards if each.kind in (facts.CHECK, facts.SCOPE)):
            formula = reading.load(before, guard.condition)
            own = {reading.tests[at].text for at in reading.logic.support(formula) if _is_named(reading.tests[at])}
            if own and own.isdisjoint(new):
                message = f"The route needed {_listed(reading.clauses(formula))}, and no longer does."
                fix = f"Restore the check that was at {guard.at.file}:{guard.at.line}."
                yield Finding("GUARD_REMOVED", after.label, min(own), message, fix, *after.handler[1:])


def _is_named(test: Test) -> bool:
    return test.kind in facts.PROTECTIVE and not test.text.startswith(facts.FOLDS)


def compare(before: Route, after: Route, is_thorough: bool) -> tuple[list[Finding], list[str]]:
    """The weakenings, and the guards that weren't understood and have changed.

    A thorough comparison opens large conditions up before it reports one as weaker, which can take seconds.
    """
    comparison = _Comparison(before, after, ())
    found, in_doubt = list(comparison.findings()), comparison.in_doubt
    old, new = map(large_conditions, (before, after)) if is_thorough and (found or in_doubt) else (set(), set())
    # Those that have changed come first, since all together may be too many.
    for opened in filter(None, dict.fromkeys(map(frozenset, (old ^ new, old | new)))):
        # If they can't be opened up, the protections can't be shown to be as strict.
        with suppress(TooComplex):
            if found or in_doubt:
                comparison = _Comparison(before, after, opened)
                found, in_doubt = list(comparison.findings()), comparison.in_doubt
    return found, in_doubt
