"""What a route keeps in a cache for later requests. The key says who gets it back."""

import functools
import re
from collections.abc import Callable, Iterable

from sparda import facts
from sparda.logic import FALSE, Formula
from sparda.resolver import conditions, folding, notes, rows, terms
from sparda.resolver.machine import EFFECT, Frame, Happening, Machine
from sparda.resolver.terms import CALLER, Term, logic

SETS = ("set", "aset", "add", "aadd", "setex", "psetex", "setnx")
_GETS = ("get", "aget")
_OF_ONE_CALLER = re.compile(r"(user_?)?(id|uid|uuid)|sub|identity|email|username|login")
_HOLD_THE_CALLER = ("attr", "row", "caller")


def _operands(variables: Iterable[int]) -> list[Term]:
    tests = (conditions.atoms[each] for each in variables if logic.is_marked(each))
    return [each for test in tests if test.relation != "exists" for each in test.operands]


def _of_the_caller(term: Term) -> set[Term]:
    """What it takes from the caller, such as an id or a role."""
    waiting, seen, found = [term], {term}, set()
    for each in waiting:
        if each.kind in _HOLD_THE_CALLER and each.taint & CALLER:
            found.add(each)
            continue
        parts = [part for part in each.parts if type(part) is Term]
        for formula in each.parts[::2] if each.kind == "choice" else each.parts[1:2] * (each.kind == "query"):
            parts += _operands(folding.tests_in(formula))
        waiting += (new := set(parts) - seen)
        seen |= new
    return found


def _is_the_caller(term: Term) -> bool:
    return term.kind == "caller" or (term.kind == "row" and term.parts[2])


def _names_one_caller(key: Term) -> bool:
    def names(each: Term) -> bool:
        if each.kind == "attr":
            return _is_the_caller(each.parts[0]) and bool(_OF_ONE_CALLER.fullmatch(each.parts[1]))
        return _is_the_caller(each)

    return all(any(map(names, _of_the_caller(each))) for each in terms.present(key))


def is_private(key: Term) -> bool:
    """Whether it names the caller, or holds the caller's credential."""
    return _names_one_caller(key) or any(
        each.kind == "attr" and each.taint & terms.HEADER and conditions.is_secret_name(each.parts[1])
        for each in terms.inside(key, terms.HEADER)
    )


def file(m: Machine, key: Term, value: Term, is_served: bool = False, since: Formula = FALSE) -> None:
    """`is_served` if a later request is known to get the value. It then passes none of the tests `since` that path."""
    if m.is_setting_up:
        return
    notes.add(m, notes.Note(notes.FILED, key))
    shared = [{*map(repr, _of_the_caller(each))} for each in terms.present(key) if not is_private(each)]
    if not shared:
        return
    passed = folding.tests_in(m.path) - folding.tests_in(since) if since else ()
    about = terms.listing([m.narrowed(value), *_operands(passed)])
    if any({*map(repr, _of_the_caller(about))} - each for each in shared):
        tables = sorted({model.table for model in map(rows.model_of, terms.inside(value)) if model})
        m.emit(EFFECT, Happening(facts.RESPONSE, facts.CACHED, ", ".join(tables), None if is_served else key))


def _key_of(term: Term) -> Term | None:
    """Of what may be a look into a cache."""
    if term.kind == "call" and str(term.parts[0].parts[-1]).rpartition(".")[2] in _GETS:
        key: Term | None = next(iter(term.parts[1].parts), None)
        return key
    if term.kind == "call" and str(term.parts[0].parts[-1]).endswith("hget"):
        return terms.listing(term.parts[1].parts)
    if term.kind == "attr" and term.parts[0].kind == "config":
        return terms.const(term.parts[1])
    return term.parts[2] if term.kind == "op" and term.parts[0] == "item" and len(term.parts) == 3 else None


def served(frames: list[Frame]) -> set[str]:
    """The keys of what a route may send from a cache."""
    sent = (each for note in notes.within(frames, notes.SENT) for each in terms.inside(note.subject))
    return {repr(key) for key in map(_key_of, sent) if key}


@terms.memo
def sought(variable: int) -> Term | None:
    """The key of a test that asks for the caller's own entry."""
    test = conditions.atoms[variable]
    key = _key_of(test.operands[0]) if test.relation == "truth" else test.operands[0] if test.relation == "in" else None
    is_stored = test.relation == "in" and test.operands[1].taint & (terms.ROW | CALLER | terms.INPUT)
    return key if key and not is_stored and _names_one_caller(key) else None


def remembered(frames: list[Frame], refusals: Iterable[Formula]) -> Callable[[int], bool]:
    """Tells the tests for an entry that the route itself files for the caller. It holds what a miss would work out."""

    @functools.cache
    def known() -> tuple[set[str], set[int]]:
        # An entry for which a request is refused, such as a block or a second factor, is a guard.
        guards = {at for each in refusals for at, holds in logic.forced(each) if holds or logic.support(each) == {at}}
        return {repr(each.subject) for each in notes.within(frames, notes.FILED)}, guards

    return lambda variable: repr(sought(variable)) in known()[0] and variable not in known()[1]
