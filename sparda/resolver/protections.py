"""Decides which of a route's tests protect it, and cuts its conditions down to those."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

from sparda import facts
from sparda.facts import Step, Test
from sparda.logic import Formula
from sparda.resolver import conditions, terms
from sparda.resolver.conditions import HINT, LINK, Atom
from sparda.resolver.machine import CALL, DENIALS, GUARD, REDIRECT, Frame
from sparda.resolver.terms import Term, logic, plain

_HIDING = (0, 404, REDIRECT, *DENIALS)  # how an app turns a caller away


class Refusal(NamedTuple):
    test: Formula
    codes: tuple[int, ...]
    at: Step


def _refusals(frame: Frame, at: Step, seen: set[Frame]) -> Iterator[Refusal]:
    for event in frame.events:
        if event.kind == GUARD:
            yield Refusal(*event.data, event.at or at)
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
            if root.parts[0].partition(".")[0] not in (*sys.stdlib_module_names, "fastapi", "starlette", "django", "werkzeug"):
                return repr(term.parts[0])
    return ""


class Protections:
    def __init__(self, frame: Frame, handler: Step) -> None:
        self.refusals = list(_refusals(frame, handler, set()))
        self.trusted: dict[int, tuple[str, bool, Step]] = {}  # libraries' verdicts, with the value that refuses
        self._kinds: dict[int, str] = {}
        self._short: dict[Formula, Formula] = {}
        self._anchors: set[Term] = set()  # what was checked against the caller
        tested = [conditions.atoms[variable] for variable in {v for each in self.refusals for v in logic.support(each.test)}]
        signing_in = {atom.operands[0] for atom in tested if atom.relation == "password"}
        self.checks_password = bool(signing_in)
        self.signing_in = signing_in
        for atom in tested:
            if atom.kind == facts.CALLER:
                self._anchors.update(each for operand in atom.operands for each in terms.inside(operand))
        for refusal in self.refusals:
            for variable in logic.support(refusal.test):
                if kind := self._refusing(variable, refusal):
                    self._kinds[variable] = kind

    def _refusing(self, variable: int, refusal: Refusal) -> str:
        """A test that says nothing of the caller by itself may protect by how it refuses."""
        atom = conditions.atoms[variable]
        if atom.kind == HINT:
            return facts.CALLER * any(code in _HIDING for code in refusal.codes)
        if atom.kind not in (facts.ORDINARY, facts.CONFIG, LINK) or atom.relation == "exists":
            return ""
        if any(each.kind == "attr" and each.parts[0] in self.signing_in for each in atom.operands):
            return facts.CHECK
        taint = terms.listing(atom.operands).taint
        if any(code in DENIALS for code in refusal.codes):
            if name := _library_call(atom):
                self.trusted[variable] = (name, logic.given(refusal.test, {variable: False}) == 0, refusal.at)
                return facts.CREDENTIAL
            is_setting = atom.kind == facts.CONFIG and atom.relation and not taint & terms.SECRET
            is_pure = len(logic.support(refusal.test)) == 1
            return facts.CHECK * bool(atom.relation != "raises" and (taint & terms.ROW or (is_setting and is_pure)))
        return facts.CHECK * bool(REDIRECT in refusal.codes and logic.marked[refusal.test] and taint & terms.ROW and self._names_caller(refusal.test))

    @staticmethod
    def _names_caller(test: Formula) -> bool:
        return any(conditions.atoms[each].kind == facts.CALLER for each in logic.support(test))

    def kind(self, variable: int) -> str:
        if variable not in self._kinds:
            atom = conditions.atoms[variable]
            is_scope = atom.kind == LINK and any(self._is_anchor(each) for each in atom.operands)
            self._kinds[variable] = facts.SCOPE if is_scope else facts.ORDINARY if atom.kind in (HINT, LINK) else atom.kind
        return self._kinds[variable]

    def _is_anchor(self, term: Term) -> bool:
        return term in self._anchors or (term.kind == "attr" and term.parts[0].kind == "row" and bool(term.parts[0].parts[1].parts) and term.parts[0] in self._anchors)

    def short(self, formula: Formula) -> Formula:
        """Without the ordinary tests that decide only whether something happens, and not for whom."""
        if formula not in self._short:
            self._short[formula] = self._shorten(formula)
        return self._short[formula]

    def _shorten(self, formula: Formula) -> Formula:
        kept = {each for each in logic.support(formula) if self.kind(each) not in (facts.ORDINARY, facts.CONFIG)}
        if not kept:
            return int(formula > 0)
        formula = logic.given(formula, {at: value for at, value in logic.forced(formula) if at not in kept})
        others = logic.support(formula) - kept
        alone = logic.exists(formula, others)
        if formula == logic.both(alone, logic.exists(formula, kept)):
            return alone
        for variable in sorted(others, key=lambda each: conditions.atoms[each].text):
            low, high = (logic.given(formula, {variable: value}) for value in (False, True))
            if logic.both(low, logic.exists(high, kept)) == logic.both(high, logic.exists(low, kept)):
                formula = logic.either(low, high)
        return formula

    def test(self, variable: int) -> Test:
        atom, kind = conditions.atoms[variable], self.kind(variable)
        test = Test(atom.text, kind, anonymous=self._anonymous(variable, atom, kind))
        if atom.relation == "truth":
            return test._replace(subject=repr(atom.operands[0]))
        if atom.relation in ("==", "<", "<=") and type(value := plain(atom.operands[1])) in (str, int, float):
            return test._replace(subject=repr(atom.operands[0]), relation=atom.relation, value=value)
        return test

    def _anonymous(self, variable: int, atom: Atom, kind: str) -> bool | None:
        if variable in self.trusted:
            return self.trusted[variable][1]
        if kind == facts.CREDENTIAL or atom.kind == facts.CALLER:
            return False
        if kind == facts.CONFIG and atom.operands and atom.operands[0].kind == "config":
            default = conditions.default_of(atom.operands[0])
            if atom.relation == "truth":
                return bool(plain(default, True)) and str(plain(default)).lower() not in ("false", "0")
            if atom.relation == "==" and default.kind == atom.operands[1].kind == "const":
                return default is atom.operands[1]
        return None
