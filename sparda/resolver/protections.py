"""Decides which of a route's tests protect it, and cuts its conditions down to those."""

import functools
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sparda import facts
from sparda.facts import Step, Test
from sparda.logic import TRUE, Formula, Logic
from sparda.resolver import conditions, folding, notes, terms
from sparda.resolver.conditions import HINT, LINK, Atom
from sparda.resolver.machine import CALL, DENIALS, GUARD, REDIRECT, Frame, Machine
from sparda.resolver.terms import Term, logic, plain

_HIDING = (0, 404, REDIRECT, *DENIALS)  # how an app turns a caller away


class Refusal(NamedTuple):
    test: Formula
    codes: tuple[int, ...]
    at: Step


def _refusals(frame: Frame, at: Step, seen: set[Frame]) -> Iterator[Refusal]:
    for event in frame.events:
        if event.kind == GUARD:
            yield Refusal(event.data[0], event.data[1], event.at or at)
        elif event.kind == CALL and event.data.is_guarded and event.data not in seen:
            seen.add(event.data)
            yield from _refusals(event.data, event.at or at, seen)


def _library_call(atom: Atom) -> str:
    """The library's function that a test asks about the request, if any."""
    for term in (each for operand in atom.operands for each in terms.inside(operand, terms.INPUT)):
        root = term
        while root.kind in ("call", "attr", "object"):
            root = root.parts[0]
        if term.kind == "call" and term.taint & terms.INPUT and root.kind == "library":
            if root.parts[0].partition(".")[0] not in (
                *sys.stdlib_module_names,
                "globalThis",
                "zod",
                "fastapi",
                "starlette",
                "django",
                "werkzeug",
            ):
                return (
                    f"{root.parts[0]}.{term.parts[0].parts[1]}" if term.parts[0].kind == "attr" else str(root.parts[0])
                )
    return ""


def writer(order: list[int]) -> Callable[[Formula], str]:
    """Writes formulas over these variables, by their positions."""
    own = Logic()
    variables = {variable: own.variable() for variable in order}
    reordered = logic.folding(lambda at, low, high: own.pick(variables[at], high, low))
    return functools.cache(lambda formula: own.dump(reordered(formula)))


class Protections:
    def __init__(self, m: Machine, handler: Step) -> None:
        self._definitions: dict[object, Test] = m.derived("definitions", dict)  # kept from route to route
        self.refusals = [each for frame in (m.frame, *m.gaps.values()) for each in _refusals(frame, handler, set())]
        self.trusted: dict[int, tuple[str, bool, Step]] = {}  # libraries' verdicts, with the value that refuses
        self._kinds: dict[int, str] = {}
        self._short: dict[Formula, Formula] = {}
        self._entangled: set[int] = set()
        self._whether = logic.hiding(self._is_kept)
        self._alone = self._for_whom = logic.hiding(lambda each: not self._is_kept(each))
        # Values are known by their texts: a test keeps the operands of whichever route first made it.
        self._anchors: set[str] = set()  # what was checked against the caller
        tested = [
            conditions.atoms[variable]
            for variable in {v for each in self.refusals for v in folding.tests_in(each.test)}
        ]
        passwords = {atom.text for atom in tested if atom.relation == "password"}
        compared = notes.within([m.frame, *m.gaps.values()], notes.PASSWORD) if passwords else ()
        self.signing_in = {repr(note.subject) for note in compared if note.name in passwords}
        for atom in tested:
            if atom.kind == facts.CALLER:
                self._anchors.update(repr(each) for operand in atom.operands for each in terms.inside(operand))
        for refusal in self.refusals:
            for variable in logic.support(refusal.test) if refusal.codes == (0,) else folding.tests_in(refusal.test):
                if kind := self._refusing(variable, refusal):
                    self._kinds[variable] = kind

    def _refusing(self, variable: int, refusal: Refusal) -> str:
        """A test that says nothing of the caller by itself may protect by how it refuses."""
        atom = conditions.atoms[variable]
        if atom.kind == HINT:
            return facts.CALLER * (conditions.is_deadline(atom) or any(code in _HIDING for code in refusal.codes))
        if atom.kind not in (facts.ORDINARY, facts.CONFIG, LINK) or atom.relation == "exists":
            return ""
        if any(each.kind == "attr" and repr(each.parts[0]) in self.signing_in for each in atom.operands):
            return facts.CHECK
        taint = terms.listing(atom.operands).taint
        if any(code in DENIALS for code in refusal.codes):
            if atom.relation == folding.FOLDED:
                return facts.CHECK * (folding.default_answer(atom) is None)
            if name := _library_call(atom):
                self.trusted[variable] = (name, logic.given(refusal.test, {variable: False}) == 0, refusal.at)
                return facts.CREDENTIAL
            is_setting = atom.kind == facts.CONFIG and atom.relation and not taint & terms.SECRET
            is_pure = logic.support(refusal.test) == {variable}
            is_unexplained = (
                not taint & (terms.INPUT | terms.CONFIG) and atom.operands
            )  # no mere check of the request's form
            return facts.CHECK * bool(
                atom.relation != "raises" and (taint & terms.ROW or is_unexplained or (is_setting and is_pure))
            )
        return facts.CHECK * bool(
            REDIRECT in refusal.codes
            and logic.marked[refusal.test]
            and taint & terms.ROW
            and self._names_caller(refusal.test)
        )

    @staticmethod
    def _names_caller(test: Formula) -> bool:
        return any(conditions.atoms[each].kind == facts.CALLER for each in logic.support(test))

    def kind(self, variable: int) -> str:
        if variable not in self._kinds:
            atom = conditions.atoms[variable]
            if atom.kind == facts.DEFINED:
                protects = any(map(self._is_kept, logic.support(folding.definitions[variable])))
                self._kinds[variable] = atom.kind if protects else facts.ORDINARY
                return self._kinds[variable]
            is_scope = atom.kind == LINK and any(self._is_anchor(each) for each in atom.operands)
            self._kinds[variable] = (
                facts.SCOPE
                if is_scope
                else facts.ORDINARY
                if atom.kind in (HINT, LINK, conditions.OF_PATH)
                else atom.kind
            )
        return self._kinds[variable]

    def _is_anchor(self, term: Term) -> bool:
        return repr(term) in self._anchors or (
            term.kind == "attr"
            and term.parts[0].kind == "row"
            and bool(term.parts[0].parts[1].parts)
            and repr(term.parts[0]) in self._anchors
        )

    def short(self, formula: Formula) -> Formula:
        """Without the ordinary tests that decide only whether something happens, and not for whom."""
        if formula not in self._short:
            self._short[formula] = self._shorten(formula)
        return self._short[formula]

    def _is_kept(self, variable: int) -> bool:
        return self.kind(variable) not in (facts.ORDINARY, facts.CONFIG)

    def _shorten(self, formula: Formula) -> Formula:
        whether = self._whether(formula)
        if whether == formula:
            return int(formula > 0)
        for short in (self._alone(formula), self._for_whom(formula)):
            if logic.both(short, whether) == formula:
                return short
        # Some ordinary test decides which protection applies, as `item.is_public` may. Halving finds it.
        others = (each for each in logic.support(formula) - self._entangled if not self._is_kept(each))
        waiting = [sorted(others, key=lambda each: conditions.atoms[each].text)]
        while waiting:
            group = waiting.pop()
            if logic.both(short := logic.exists(formula, set(group)), whether) == formula:
                formula, whether = short, self._whether(short)
            elif len(group) > 1:
                waiting += (group[: len(group) // 2], group[len(group) // 2 :])
            else:
                self._entangled.update(group)
        self._for_whom = logic.hiding(lambda each: each not in self._entangled and not self._is_kept(each))
        return formula

    def test(self, variable: int) -> Test:
        atom, kind = conditions.atoms[variable], self.kind(variable)
        if kind == facts.DEFINED:
            return self._defined(variable)
        test = Test(atom.text, kind, anonymous=self._anonymous(variable, atom, kind))
        if atom.relation == "truth":
            return test._replace(subject=repr(atom.operands[0]))
        if atom.relation in ("==", "<", "<=") and type(value := plain(atom.operands[1])) in (str, int, float):
            return test._replace(subject=repr(atom.operands[0]), relation=atom.relation, value=value)
        return test

    def is_open(self, formula: Formula) -> bool:
        """Whether someone with no credential may get through."""
        answers = {each: self.test(each).anonymous for each in logic.support(formula)}
        return bool(logic.given(formula, {each: answer for each, answer in answers.items() if answer is not None}))

    def in_order(self, variables: Iterable[int]) -> list[int]:
        """An order that doesn't depend on what ran before."""
        return sorted(variables, key=lambda each: (self.kind(each) in facts.PROTECTIVE, *conditions.atoms[each][:2]))

    def _defined(self, variable: int) -> Test:
        formula = folding.definitions[variable]
        key = (variable, *(self.kind(each) for each in sorted(folding.tests_in(formula))))
        if key not in self._definitions:
            order = self.in_order(logic.support(formula))
            parts = tuple(map(self.test, order))
            left = logic.given(
                formula,
                {at: part.anonymous for at, part in zip(order, parts, strict=True) if part.anonymous is not None},
            )
            test = Test(conditions.atoms[variable].text, facts.DEFINED, anonymous=bool(left) if left <= TRUE else None)
            self._definitions[key] = test._replace(definition=writer(order)(formula), parts=parts)
        return self._definitions[key]

    def _anonymous(self, variable: int, atom: Atom, kind: str) -> bool | None:
        if variable in self.trusted:
            return self.trusted[variable][1]
        if kind == facts.CREDENTIAL or atom.kind == facts.CALLER:
            return False
        return folding.default_answer(atom) if kind != facts.CHECK else None
