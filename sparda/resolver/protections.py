"""Decides which of a route's tests protect it, and cuts its conditions down to those."""

import functools
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sparda import facts
from sparda.facts import BlindSpot, Step, Test
from sparda.logic import TRUE, Formula, Logic
from sparda.resolver import conditions, folding, notes, roles, shortening, signs, terms
from sparda.resolver.conditions import HINT, LINK, Atom
from sparda.resolver.machine import CALL, DENIALS, GUARD, REDIRECT, Frame, Machine
from sparda.resolver.terms import Term, logic, plain

_HIDING = (0, 402, 404, REDIRECT, *DENIALS)  # how an app turns a caller away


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
        root = terms.root(term)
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


@terms.memo
def _written() -> dict[tuple[int, ...], list[tuple[int, str]]]:
    """The entries of each formula, by it and the order of its variables."""
    return {}


def writer(order: list[int]) -> Callable[[Formula], str]:
    """Writes formulas over these variables, by their positions."""
    own, places, written = Logic(), {variable: index for index, variable in enumerate(order)}, _written()
    variables = {variable: own.variable() for variable in order}
    reordered = logic.folding(lambda at, low, high: own.pick(variables[at], high, low))

    @functools.cache
    def write(formula: Formula) -> str:
        if (key := (formula, *sorted(logic.support(formula), key=places.__getitem__))) not in written:
            written[key] = own.entries(reordered(formula), order)
        return ";".join([f"{places[variable]},{branches}" for variable, branches in written[key]]) or str(formula)

    return write


def _is_of_the_caller(atom: Atom) -> bool:
    """Or of the key that the caller holds."""
    return atom.kind == facts.CALLER or (
        atom.relation == "secret" and bool(terms.listing(atom.operands).taint & terms.HEADER)
    )


def _names_caller(test: Formula) -> bool:
    return any(conditions.atoms[each].kind == facts.CALLER for each in logic.support(test))


def _refusing(variable: int, test: Formula, codes: tuple[int, ...], signing_in: frozenset[str]) -> str:
    """A test that says nothing of the caller by itself may protect by how it refuses."""
    atom = conditions.atoms[variable]
    if atom.kind == HINT and signs.lists_addresses(atom.relation, *atom.operands):
        return facts.UNREAD * any(code in DENIALS for code in codes)
    if atom.kind == HINT and atom.relation == "==" and signs.is_echoed(*atom.operands):
        return facts.CHECK
    if atom.kind == HINT:
        return facts.CALLER * (conditions.is_deadline(atom) or any(code in _HIDING for code in codes))
    if atom.kind not in (facts.ORDINARY, facts.CONFIG, LINK) or atom.relation == "exists":
        return ""
    if any(each.kind == "attr" and repr(each.parts[0]) in signing_in for each in atom.operands):
        return facts.CHECK
    taint = terms.listing(atom.operands).taint
    if any(code in DENIALS for code in codes):
        if atom.relation == conditions.FOLDED:
            return facts.CHECK * (folding.default_answer(atom) is None)
        if _library_call(atom):
            return facts.CREDENTIAL
        is_setting = atom.kind == facts.CONFIG and atom.relation and not taint & terms.SECRET
        is_pure = logic.support(test) == {variable}
        is_unexplained = not taint & (terms.INPUT | terms.CONFIG) and atom.operands  # no mere check of the input
        is_listed = atom.relation == "in" and not atom.operands[1].taint & terms.INPUT  # by a list from elsewhere
        return facts.CHECK * bool(
            atom.relation != "raises" and (taint & terms.ROW or is_unexplained or is_listed or (is_setting and is_pure))
        )
    return facts.CHECK * bool(REDIRECT in codes and logic.marked[test] and taint & terms.ROW and _names_caller(test))


@terms.memo
def _protecting(test: Formula, codes: tuple[int, ...], signing_in: frozenset[str]) -> dict[int, str]:
    variables = logic.support(test) if codes == (0,) else folding.tests_in(test)
    return {each: kind for each in variables if (kind := _refusing(each, test, codes, signing_in))}


@terms.memo
def _of_roles(test: Formula, codes: tuple[int, ...]) -> frozenset[int]:
    """The tests of others' roles in a refusal, or in the large conditions that it has."""
    inner = [folding.definitions[each] for each in folding.tests_in(test) if each in folding.definitions and any(codes)]
    return roles.refused_for(test, codes).union(*[roles.refused_for(each, codes) for each in inner])


@terms.memo
def anchors(variable: int) -> frozenset[str]:
    """Values are known by their texts: a test keeps the operands of whichever route first made it."""
    operands = conditions.atoms[variable].operands
    return frozenset(repr(each) for operand in operands for each in terms.inside(operand, closed=terms.QUERIES))


@terms.memo
def _test(variable: int, kind: str, verdict: bool | None) -> Test:
    """`verdict` is a library's on someone with no credential."""
    atom = conditions.atoms[variable]
    if verdict is None and (kind == facts.CREDENTIAL or atom.kind == facts.CALLER):
        verdict = False
    elif verdict is None and kind != facts.CHECK:
        verdict = folding.default_answer(atom)
    if atom.relation == "truth":
        return Test(atom.text, kind, repr(atom.operands[0]), anonymous=verdict)
    if atom.relation in ("==", "<", "<=") and type(value := plain(atom.operands[1])) in (str, int, float):
        return Test(atom.text, kind, repr(atom.operands[0]), atom.relation, value, verdict)
    return Test(atom.text, kind, anonymous=verdict)


class Protections:
    def __init__(self, m: Machine, handler: Step) -> None:
        self._definitions: dict[object, Test] = m.derived("definitions", dict)  # kept from route to route
        self.refusals = [each for frame in (m.frame, *m.gaps.values()) for each in _refusals(frame, handler, set())]
        self.trusted: dict[int, tuple[str, bool, Step]] = {}  # libraries' verdicts, with the value that refuses
        self._address_lists: set[Step] = set()  # where they refuse
        self._kinds: dict[int, str] = {}
        self._short: dict[Formula, Formula] = {}
        self._tests: dict[int, Test] = {}
        self._entangled: set[int] = set()
        self._seen: set[int] = set()  # the variables of which it is known whether they are kept
        self._kept: set[int] = set()
        variables = set[int]().union(*{folding.tests_in(each.test) for each in self.refusals})
        tested = {each: conditions.atoms[each] for each in variables}
        passwords = {atom.text for atom in tested.values() if atom.relation == "password"}
        compared = notes.within([m.frame, *m.gaps.values()], notes.PASSWORD) if passwords else ()
        self.signing_in = frozenset(repr(note.subject) for note in compared if note.name in passwords)
        # What was checked against the caller.
        self._anchors = set[str]().union(*(anchors(at) for at, atom in tested.items() if _is_of_the_caller(atom)))
        self._add_linked([atom for atom in tested.values() if atom.kind == LINK])
        self._of_roles = set[int]().union(*[_of_roles(test, codes) for test, codes, _ in self.refusals])
        if self._of_roles:
            # "They are an admin already" only spares a write that would change nothing.
            stored = list(notes.within([m.frame, *m.gaps.values()], notes.STORED))
            spared = {each for each in self._of_roles if any(roles.is_given(each, *note[1:]) for note in stored)}
            unnamed = (each for each in self._of_roles - spared if conditions.atoms[each].kind != facts.CALLER)
            self._kinds |= dict.fromkeys(unnamed, facts.CHECK)
        for test, codes, at in self.refusals:
            self._kinds |= (kinds := _protecting(test, codes, self.signing_in))
            self._address_lists.update([at] * (facts.UNREAD in kinds.values()))
            for variable in (each for each, kind in kinds.items() if kind == facts.CREDENTIAL) if kinds else ():
                self.trusted[variable] = (_library_call(tested[variable]), not logic.given(test, {variable: False}), at)

    def _add_linked(self, links: list[Atom]) -> None:
        """A row that must belong to one that was checked is checked too, and so is the id that it was found by."""
        while tied := [each for each in links if any(map(self._is_anchor, each.operands))]:
            links = [each for each in links if each not in tied]
            for row in (one.parts[0] for each in tied for one in each.operands if one.kind == "attr"):
                if row.kind == "row" and (keys := row.parts[1].parts[1::2]):
                    self._anchors.update(map(repr, (row, *keys)))

    def blind_spots(self) -> set[BlindSpot]:
        """Of the guards that are taken on trust."""
        trusted = "the route refuses on its word, but it isn't modelled"
        listed = "it protects only if the proxy in front reports the true address"
        return {BlindSpot("unread-verifier", name, *at[1:], "", trusted) for name, _, at in self.trusted.values()} | {
            BlindSpot("unread-guard", "a list of addresses", *at[1:], "", listed) for at in self._address_lists
        }

    @functools.cached_property
    def _checks(self) -> frozenset[int]:
        """The tests that protect only by how they refuse, which wasn't known when they were folded."""
        denials = (each for each in self.refusals if any(code in DENIALS for code in each.codes))
        found = {at for each in denials for at in _protecting(each.test, each.codes, self.signing_in)}
        linking = (each.test for each in self.refusals if folding.links(each.test))
        found.update(at for each in linking for at in logic.support(each) if self.kind(at) == facts.SCOPE)
        found.update(at for at in self._of_roles if self.kind(at) == facts.CHECK)
        return frozenset(each for each in found if not logic.is_marked(each))

    def recalled(self, formula: Formula) -> Formula:
        """With what its folds say of those."""
        return shortening.recalled(formula, self._checks) if self._checks and formula > TRUE else formula

    def kind(self, variable: int) -> str:
        if variable not in self._kinds:
            atom = conditions.atoms[variable]
            if atom.kind == facts.DEFINED:
                self._kinds[variable] = atom.kind if self._kept_in(folding.definitions[variable]) else facts.ORDINARY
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
        """Or a field of one. A row that has no one key, as it is found by its id or its slug, is known by its id."""
        row = term.parts[0] if term.kind == "attr" else term
        own = row.kind == "row" and (repr(row) if row.parts[1].parts else f"{row}.id")
        key = terms.named(row.parts[1]).get("id") if own and term is not row else None
        return repr(term) in self._anchors or own in self._anchors or (bool(key) and repr(key) in self._anchors)

    def _kept_in(self, formula: Formula) -> frozenset[int]:
        if new := (variables := logic.support(formula)) - self._seen:
            self._kept.update([each for each in new if self.kind(each) not in (facts.ORDINARY, facts.CONFIG)])
            self._seen |= new
        return variables & self._kept

    def short(self, formula: Formula) -> Formula:
        """Without the ordinary tests that decide only whether something happens, and not for whom."""
        if (found := self._short.get(formula)) is None:
            found = int(formula > 0)
            if kept := self._kept_in(formula):
                found, entangled = shortening.shortened(formula, kept, logic.support(formula) & self._entangled)
                self._entangled.update(entangled)
                found = shortening.in_context(found, formula)
            self._short[formula] = found
        return found

    def test(self, variable: int) -> Test:
        if (found := self._tests.get(variable)) is None:
            verdict = self.trusted[variable][1] if variable in self.trusted else None
            kind = self.kind(variable)
            found = self._defined(variable) if kind == facts.DEFINED else _test(variable, kind, verdict)
            self._tests[variable] = found
        return found

    def is_open(self, formula: Formula) -> bool:
        """Whether someone with no credential may get through."""
        answers = {each: self.test(each).anonymous for each in logic.support(formula)}
        return bool(logic.given(formula, {each: answer for each, answer in answers.items() if answer is not None}))

    def in_order(self, variables: Iterable[int]) -> list[int]:
        """An order that doesn't depend on what ran before."""

        def rank(variable: int) -> tuple[object, ...]:
            text, kind, _, operands = conditions.atoms[variable]
            return facts.rank(text, self.kind(variable)), kind, conditions.is_by_hearsay(operands)

        return sorted(variables, key=rank)

    def _defined(self, variable: int) -> Test:
        formula = folding.definitions[variable]
        key = (variable, *map(self.kind, sorted(folding.tests_in(formula))))
        if key not in self._definitions:
            order = self.in_order(logic.support(formula))
            parts = facts.Parts(map(self.test, order))
            left = logic.given(
                formula,
                {at: part.anonymous for at, part in zip(order, parts, strict=True) if part.anonymous is not None},
            )
            test = Test(conditions.atoms[variable].text, facts.DEFINED, anonymous=bool(left) if left <= TRUE else None)
            self._definitions[key] = test._replace(definition=writer(order)(formula), parts=parts)
        return self._definitions[key]
