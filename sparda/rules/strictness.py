"""Decides whether one condition of a route lets through a caller whom another refused."""

import functools
import re

from sparda import facts
from sparda.facts import Effect, Route
from sparda.logic import FALSE, TRUE, Formula
from sparda.rules.reading import Reading, inside, is_answer

_UNREAD = re.compile(r"^(condition|choice) #| raises | fails in way |\w\(")
_SIGNED_IN = ("authenticated", "caller exists")


class Strictness:
    def __init__(self, reading: Reading, before: Route, after: Route) -> None:
        self._reading, self._logic, self._before, self._after = reading, reading.logic, before, after
        self.protective = reading.of_kind(*facts.PROTECTIVE)
        self._others = set(range(len(reading.tests))) - self.protective
        self._scopes = {at for at in reading.of_kind(facts.CALLER, facts.SCOPE) if " == " in reading.tests[at].text}

    def _guards(self, route: Route) -> list[Formula]:
        return [self._reading.load(route, each.condition) for each in route.guards]

    def _refuses_less(self) -> bool:
        passed = (functools.reduce(self._logic.both, self._guards(each), TRUE) for each in (self._before, self._after))
        return bool(self.excess(*passed))

    @functools.cached_property
    def _costless(self) -> set[int]:
        """What a stranger may do, a known caller may too. So may an owner, unless a guard refuses just the owner."""
        logic, tests, guards = self._logic, self._reading.tests, self._guards(self._before)
        return {
            at
            for at in self._reading.of_kind(facts.CALLER, facts.CREDENTIAL)
            if tests[at].text in _SIGNED_IN
            or (
                tests[at].text.endswith("_id == caller.id")
                and not any(
                    logic.without(*(logic.given(each, {at: is_own}) for is_own in (False, True))) for each in guards
                )
            )
        }

    def excess(self, old: Formula, new: Formula) -> Formula:
        """The requests that now get through, and that were refused for who made them."""
        logic, possible = self._logic, self._reading.possible
        old = logic.both(old, possible)
        # Where nobody got through before, it takes what it took elsewhere.
        elsewhere = logic.without(logic.exists(old, self._others), logic.exists(old, self.protective))
        return logic.without(logic.both(new, possible), logic.either(old, elsewhere))

    @functools.cached_property
    def _incidental(self) -> set[int]:
        """Tests that aren't read, such as a long validation or a library's answer, and on which no guard turns."""
        reading = self._reading
        guards = self._guards(self._before) + self._guards(self._after)
        texts = {at: reading.tests[at].text for at in reading.of_kind(facts.ORDINARY)}
        unread = {at for at, text in texts.items() if _UNREAD.search(text) and not text.endswith(facts.ON_ROWS)}
        return unread.difference(*map(self._logic.support, guards))

    @functools.cached_property
    def _demoted(self) -> set[int]:
        """Tests that were checks only by leading up to a refusal. Then their loss gets no further request an answer."""
        reading = self._reading
        kept = {facts.TLS, *(each.text for each in inside(self._after.tests) if each.kind == facts.CHECK)}
        if not (gone := {at for at in reading.of_kind(facts.CHECK) if reading.tests[at].text not in kept}):
            return gone
        old, new = (
            [reading.load(route, each.condition) for each in route.effects if is_answer(each)]
            for route in (self._before, self._after)
        )
        # A wrapper's folds may hide from the answer a check that refuses by itself.
        shown = set[int]().union(*map(self._logic.support, old))
        own = (self._logic.support(each) & self.protective for each in self._guards(self._before))
        gone = gone.difference(*[each for each in own if each <= gone and each.isdisjoint(shown)])
        if any(reading.tests[at].text.startswith(facts.FOLDS) for at in shown & self._others) and self._refuses_less():
            gone &= shown
        refused = self.excess(*(functools.reduce(self._logic.either, each, FALSE) for each in (old, new)))
        is_read = bool(old) and all(each.op == "success" for each in self._before.effects if is_answer(each))
        return gone if is_read and not refused else set()

    def _of_its_row(self, old: Formula, new: Formula, effect: Effect) -> Formula:
        """The old tests, of the row that an effect now keeps to, which may be found by another id."""
        logic, tests = self._logic, self._reading.tests
        if facts.ROWS in effect.unchecked:
            return old
        plain = functools.partial(re.compile(rf"\b{re.escape(effect.target)}\[id=[^][]*\]").sub, effect.target)
        added = {plain(tests[at].text): at for at in sorted(logic.support(new) - logic.support(old))}
        if facts.ROWS not in effect.checked:  # then only its own filter counts
            added = {text: at for text, at in added.items() if text == tests[at].text}
        return logic.fold(
            old, lambda at, low, high: logic.pick(logic.literal(added.get(plain(tests[at].text), at)), high, low)
        )

    def _for_known_callers_too(self, old: Formula) -> Formula:
        logic = self._logic
        for each in sorted(self._costless & logic.support(old)):
            stranger, known = (logic.given(old, {each: value}) for value in (False, True))
            # Signing in may be meant to narrow what is found, and an owner may be meant to be left out.
            if self._reading.tests[each].text in _SIGNED_IN:
                is_meant = not self._scopes.isdisjoint(logic.support(known) - logic.support(stranger))
            else:
                is_meant = not known
            old = old if is_meant else logic.either(old, stranger)
        return old

    def _exceeds(self, old: Formula, new: Formula) -> bool:
        """An edit renames incidental tests. At best and at worst, they must let no more callers through."""
        logic = self._logic
        if not self.excess(old, new):
            return False
        if not (renamed := (logic.support(old) ^ logic.support(new)) & self._incidental):
            return True
        at_worst = (logic.negate(logic.exists(logic.negate(each), renamed)) for each in (old, new))
        return bool(self.excess(logic.exists(old, renamed), logic.exists(new, renamed)) or self.excess(*at_worst))

    def is_weaker(self, old: Formula, new: Formula, effect: Effect) -> bool:
        return (
            self._exceeds(old, new)
            and self._exceeds(self._of_its_row(old, new, effect), new)
            and self._exceeds(self._for_known_callers_too(old), new)
            and (effect.kind == facts.RESPONSE or self._exceeds(self._logic.exists(old, self._demoted), new))
        )
