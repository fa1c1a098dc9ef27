"""Keeps formulas small, by letting one variable stand for a large one. And answers them under the default settings."""

import functools
from collections.abc import Callable, Iterable, Iterator

from sparda import facts
from sparda.logic import FALSE, TRUE, Formula
from sparda.resolver import roles, terms
from sparda.resolver.conditions import FOLDED, LINK, Atom, atom, atoms, is_some_text
from sparda.resolver.terms import CALLER, NONE, Term, logic, plain

_MAX_ORDINARY, _MAX_MARKED, _MAX_OF_A_CHECK = 5, 9, 12  # variables in a formula
_MAX_INSIDE, _MAX_JOINED, _MAX_ALIKE = 20, 32, 6
_NESTING = frozenset({"choice", "list", "dict"})
_PRIME = 2**61 - 1

definitions: dict[int, Formula] = {}
forgotten: dict[int, Formula] = {}  # the meanings of the folds that don't name the caller
_by_default: dict[str, bool] = {}  # of the folded tests that settings decide
_signatures: dict[Formula, int] = {}


def forget() -> None:
    for known in (definitions, forgotten, _by_default, _signatures):
        known.clear()


@terms.memo
def _point(variable: int) -> int:
    return int(terms.checksum(atoms[variable].text), 16)


def signature(formula: Formula) -> int:
    """The formula as a polynomial, at a point that its tests' texts give. It doesn't depend on their order."""
    if formula <= TRUE:
        return formula
    if (found := _signatures.get(formula)) is None:
        variable, low, high = logic.nodes[formula]
        point = _point(variable)
        found = _signatures[formula] = ((1 - point) * signature(low) + point * signature(high)) % _PRIME
    return found


@terms.memo
def links(formula: Formula) -> bool:
    return any(atoms[each].kind == LINK for each in logic.support(formula))


@terms.memo
def _hiding(marked: bool) -> Callable[[Formula], Formula]:
    return logic.hiding(lambda each: logic.is_marked(each) == marked)


def for_whom(formula: Formula) -> Formula:
    return _hiding(False)(formula)


def _whether(formula: Formula) -> Formula:
    return _hiding(True)(formula)


def outcome(formula: Formula, is_guarded: bool) -> Formula:
    """The condition on which a call returns. Its callers carry it along, so it is kept shorter than others."""
    if not logic.marked[formula]:
        return folded(formula, _MAX_ORDINARY if is_guarded else 2)
    who, rest = for_whom(formula), _whether(formula)
    return logic.both(folded(who), folded(rest)) if logic.cover(who, rest, formula) else folded(formula, most_marked=4)


def _about(formulas: Iterable[Formula]) -> str:
    """A fold that forgets its tests still says if they tie one row to another, which may be a scope."""
    tests = [atoms[each] for formula in formulas for each in logic.support(formula)]
    return facts.ON_ROWS * any(each.kind == LINK or each.text.endswith(facts.ON_ROWS) for each in tests)


@terms.memo
def folded(formula: Formula, most: int = _MAX_ORDINARY, most_marked: int = _MAX_MARKED) -> Formula:
    """A large formula becomes one variable, which keeps the rest small. If it may protect, its meaning is kept."""
    is_marked = logic.marked[formula]
    if len(logic.support(formula)) <= (most_marked if is_marked else most):
        return formula
    if is_marked:
        # What says who may go on stays apart from what doesn't, and so stays the same when only that changes.
        who, rest = for_whom(formula), _whether(formula)
        if rest != TRUE and logic.cover(who, rest, formula):
            return logic.both(folded(who), folded(rest))
        return _named(formula, "", facts.DEFINED, definitions)
    literal = _named(formula, _about([formula]), facts.ORDINARY, forgotten)
    if (usual := by_default(formula)) <= TRUE:
        variable, _, is_positive = logic.nodes[literal]
        _by_default[atoms[variable].text] = usual == is_positive
    return literal


def _named(formula: Formula, about: str, kind: str, meanings: dict[int, Formula]) -> Formula:
    """A formula and its negation share one variable."""
    own = signature(formula)
    opposite = (1 - own) % _PRIME
    variable = atom(f"condition #{min(own, opposite):x}{about}", kind, FOLDED)
    meanings[logic.nodes[variable][0]] = formula if own < opposite else logic.negate(formula)
    return variable if own < opposite else logic.negate(variable)


def defined(formula: Formula) -> Formula:
    """One variable for a check that doesn't name the caller, whose meaning goes into the graph all the same."""
    return _named(formula, " of checks", facts.DEFINED, definitions)


@terms.memo
def as_a_test(formula: Formula) -> Formula:
    """One of another's role, of a plan or of a row's parent may turn out to protect, and so may be longer."""
    may_protect = links(formula) or bool(roles.tested_in(formula))
    return folded(formula, _MAX_OF_A_CHECK if may_protect else _MAX_ORDINARY)


def forced_by(formula: Formula, meanings: dict[int, Formula]) -> Iterator[Formula]:
    """What must hold, for each of these folds that has one value wherever the formula holds."""
    for variable, holds in logic.forced(formula):
        if meaning := meanings.get(variable):
            yield meaning if holds else logic.negate(meaning)


@terms.memo
def implied(formula: Formula) -> frozenset[tuple[int, bool]]:
    """What its folds say of the request. What they say of a row may no longer hold after a write."""
    found = frozenset[tuple[int, bool]]()
    for meaning in forced_by(formula, forgotten):
        found |= implied(meaning) | {each for each in logic.forced(meaning) if _is_of_the_request(each[0])}
    return found


@terms.memo
def _is_of_the_request(variable: int) -> bool:
    operands = [each for each in atoms[variable].operands if each.kind != "const"]
    return bool(operands) and all(each.taint & terms.INPUT and not each.taint & terms.ROW for each in operands)


def any_of(formulas: Iterable[Formula]) -> Formula:
    """Of the paths that meet after a long function's many branches."""
    found = FALSE
    for each in formulas:
        found = logic.either(found if len(logic.support(found)) <= _MAX_JOINED else folded(found), each)
    return found


def _count(choice: Term) -> int:
    """The last arm is all that the others leave."""
    if len(choice.parts) == 4:
        return len(logic.support(choice.parts[0]))
    return len(logic.variables(choice.parts[:-2:2]))


def _arms(choice: Term) -> list[tuple[Formula, Term]]:
    """Many messages are one arm, and so are many results, as of a sum that each round of a loop may add to."""
    arms = list(terms.arms(choice))
    for is_alike in (is_some_text, _is_a_result):
        alike = {value: held for held, value in arms if is_alike(value) and not value.taint & CALLER}
        if len(alike) > _MAX_ALIKE:
            merged = functools.reduce(logic.either, alike.values()), terms.computed("one of", *sorted(alike, key=repr))
            arms = [*(arm for arm in arms if arm[1] not in alike), merged]
    return arms


def _is_a_result(value: Term) -> bool:
    return value.kind in ("call", "op") and len(value.parts) > 1 and not is_some_text(value)


@terms.memo
def choices_in(term: Term) -> int:
    """Among the fields of a record, and of those that it holds."""
    if term.kind not in ("choice", "dict"):
        return 0
    return (term.kind == "choice") + sum(map(choices_in, term.parts[1::2]))


def _with_bounded_arms(choice: Term) -> Term:
    if not any(each.kind in ("list", "dict") for each in choice.parts[1::2]):
        return choice
    parts = [bounded_inside(each) if type(each) is Term else each for each in choice.parts]
    return terms.make("choice", *parts) if len(set(parts[1::2])) == len(parts) // 2 else choice


@terms.memo
def bounded_inside(term: Term) -> Term:
    """The parts of a collection may be larger than a value on its own, since they are seldom all tested."""
    if term.kind == "choice":
        return bounded(term) if _count(term) > _MAX_INSIDE else _with_bounded_arms(term)
    if term.kind not in ("list", "dict"):
        return term
    parts = [bounded_inside(each) if each.kind in _NESTING else each for each in term.parts]
    if term.kind == "dict":
        parts[::2] = term.parts[::2]
    return terms.make(term.kind, *parts)


@terms.memo
def bounded(term: Term) -> Term:
    """A choice that many tests decide keeps its values, and forgets how they were chosen."""
    if term.kind != "choice":
        return bounded_inside(term) if term.kind in ("list", "dict") else term
    term = _with_bounded_arms(term)
    formulas, values = term.parts[::2], term.parts[1::2]
    count = _count(term)
    if any(logic.marked[each] for each in formulas):
        if count <= _MAX_MARKED:
            return term
        arms = _arms(term)
        if len(frozenset().union(*(logic.support(folded(held)) for held, _ in arms[:-1]))) <= _MAX_INSIDE:
            return terms.among([(folded(held), value) for held, value in arms])
        return terms.among([(folded(held, 1, 1), value) for held, value in arms])
    if count <= max(_MAX_ORDINARY, len(values) - 1):
        return term
    if {*values} == {terms.YES, terms.NO} and count <= _MAX_OF_A_CHECK and as_a_test(formulas[0]) == formulas[0]:
        return term
    groups: dict[object, list[Term]] = {}
    for value in values:
        is_data = (
            value.kind in ("const", "attr", "call", "op")
            and not value.taint & CALLER
            and value not in (NONE, terms.ABSENT, terms.YES, terms.NO)
        )
        groups.setdefault(
            "data" if is_data else value.parts[0] if value.kind == "row" and not value.taint & CALLER else value, []
        ).append(value)
    name, about = terms.checksum(repr([signature(each) for each in formulas])), _about(formulas)
    merged = [
        each[0] if len(each) == 1 or each[0].kind == "row" else terms.computed("one of", *sorted(each, key=repr))
        for each in groups.values()
    ]
    return terms.among(
        [(atom(f"choice #{name}.{index}{about}", facts.ORDINARY, FOLDED), value) for index, value in enumerate(merged)]
    )


@terms.memo
def tests_in(formula: Formula) -> frozenset[int]:
    """Its variables, with those of their definitions."""
    own = logic.support(formula)
    return own.union(*map(tests_in, inner)) if (inner := [definitions[at] for at in own if at in definitions]) else own


@terms.memo
def buried(formula: Formula) -> tuple[Formula, ...]:
    """What the ordinary folds mean that its definitions force."""
    found = list[Formula]()
    for definition in forced_by(formula, definitions):
        found += (*forced_by(definition, forgotten), *buried(definition))
    return tuple(dict.fromkeys(found))


@terms.memo
def forgotten_in(formula: Formula) -> frozenset[int]:
    """The tests that its ordinary folds stand for."""
    meanings = [forgotten[each] for each in logic.support(formula) if each in forgotten]
    return frozenset().union(*map(logic.support, meanings), *map(forgotten_in, meanings))


def default_of(term: Term) -> Term:
    """A setting's value where nobody sets it."""
    if term.kind == "choice":
        left = [value for formula, value in terms.arms(term) if by_default(formula)]
        return default_of(left[0]) if len(left) == 1 else terms.UNKNOWN
    return default_of(term.parts[1]) if term.kind == "config" else term


def default_answer(test: Atom) -> bool | None:
    """Of a test of one setting. One that has no default must be set."""
    if test.relation == FOLDED and test.text in _by_default:
        return _by_default[test.text]
    if test.kind != facts.CONFIG or not test.operands or test.operands[0].kind != "config":
        return None
    default = default_of(test.operands[0])
    if test.relation == "truth":
        return bool(plain(default, True)) and str(plain(default)).lower() not in ("false", "0")
    is_known = test.relation == "==" and default.kind == test.operands[1].kind == "const"
    return str(plain(default)).lower() == str(plain(test.operands[1])).lower() if is_known else None


def by_default(formula: Formula) -> Formula:
    answers = {each: default_answer(atoms[each]) for each in logic.support(formula)}
    return logic.given(formula, {each: answer for each, answer in answers.items() if answer is not None})
