"""Reads routes' conditions back as formulas, with what is known of their tests."""

import functools
import itertools
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import reduce

from sparda import facts
from sparda.facts import Effect, Route, Step, Test
from sparda.logic import FALSE, TRUE, Formula, Logic, TooComplex

_MAX_SHOWN = 6
_UNNAMED = "some other condition"
_ROLE = re.compile("role|admin|superuser|staff|perm|level|group")
_LOOKUP = re.compile(r"(\w+)\[(\w+)=([^,]*)\] exists")
_JOINED = re.compile(r"(\w+)\[id=\w+\.\w+_id\](\.\w+ == caller\.\w+)")
_OWN_IDS = re.compile(r"\w+\.\w+ == (\w+)\[(\w+)=(caller\.\w+)\]\.\w+")
PARAMETER = re.compile(r"\{(\w+)[^}]*\}|<(?:[^<>]*:)?(\w*)>")


def parameters(path: str) -> list[str]:
    return [one or other for one, other in PARAMETER.findall(path)]


def spelling(path: str) -> str:
    """A path without the names of its parameters."""
    return re.sub(r"(?<=\{)\w+|\w+(?=>)", "", path)


def shape(path: str) -> str:
    """A path without the names and types of its parameters."""
    return PARAMETER.sub("{}", path)


class Reading:
    """One test of several routes is one variable, and the first route says what kind it is."""

    def __init__(self, *routes: Route, opened: Collection[str] = ()) -> None:
        """Unless it is opened, a test that stands for a large condition is read as if nothing were known of it."""
        self.logic = Logic()
        self._path = routes[-1].path
        self._names = parameters(self._path)
        known: dict[str, Test] = {}
        for route in routes:
            waiting = list(route.tests)
            for test in waiting:
                if test.text not in known:
                    known[test.text] = test
                    waiting += test.parts if test.text in opened else ()
        kept = (test for test in known.values() if not (test.parts and test.text in opened))
        self.tests = sorted(kept, key=lambda test: facts.rank(test.text, test.kind))
        self._variables = {test.text: self.logic.variable() for test in self.tests}
        self._loaded: dict[tuple[int, str], Formula] = {}

    def _variable(self, test: Test) -> Formula:
        if test.text not in self._variables:
            self._variables[test.text] = self.logic.load(
                test.definition, lambda index: self._variable(test.parts[index])
            )
        return self._variables[test.text]

    @functools.cached_property
    def possible(self) -> Formula:
        return reduce(self.logic.both, self._facts(), TRUE)

    def _facts(self) -> Iterable[Formula]:
        logic, variables = self.logic, self._variables
        compared = sorted((test for test in self.tests if test.subject), key=lambda test: test.subject)
        for _, group in itertools.groupby(compared, key=lambda test: test.subject):
            for one, other in itertools.permutations(group, 2):
                if (follows := _follows(one, other)) is not None:
                    yield logic.negate(
                        (logic.without if follows else logic.both)(variables[one.text], variables[other.text])
                    )
        for test in self.tests:  # a row that a loop has found is one that a lookup would find
            if (match := _LOOKUP.fullmatch(test.text)) and (
                listed := "{}.{} == {}".format(*match.groups())
            ) in variables:
                yield logic.negate(logic.without(variables[listed], variables[test.text]))
        for test in self.tests:  # a filter on a parent's owner is the same through a join and through the parents' ids
            if (match := _JOINED.fullmatch(test.text)) and (plain := "".join(match.groups())) in variables:
                yield logic.pick(variables[plain], variables[test.text], logic.negate(variables[test.text]))
            if (match := _OWN_IDS.fullmatch(test.text)) and (
                plain := "{}.{} == {}".format(*match.groups())
            ) in variables:
                yield logic.negate(logic.without(variables[plain], variables[test.text]))
        for test in self.tests:  # an id that is found to be the caller's may stand for it in the other tests
            given = test.text.removesuffix(" == caller.id")
            for other in self.tests if given != test.text and given.startswith("request.") else ():
                sides = other.text.split(" == ")
                if len(sides) == 2 and given in sides and other is not test:
                    if (same := variables.get(f"{sides[sides[0] == given]} == caller.id")) is not None:
                        differ = logic.pick(same, logic.negate(variables[other.text]), variables[other.text])
                        yield logic.negate(logic.both(variables[test.text], differ))
        for test in self.tests:
            if looser := variables.get(test.text + facts.OR_WRITTEN):
                yield logic.negate(logic.without(variables[test.text], looser))
            # What has an item or a field is there.
            for whole in (
                test.text.rpartition(" in ")[2],
                test.subject.rpartition(".")[0] * (test.relation in ("", "==")),
            ):
                if whole != test.text and whole in variables and test.kind == facts.CALLER:
                    yield logic.negate(logic.without(variables[test.text], variables[whole]))
        for test in self.tests if facts.ACTIVE in variables else ():
            if test.kind == facts.CHECK and test.text.endswith("].is_active"):
                yield logic.pick(variables[facts.ACTIVE], variables[test.text], logic.negate(variables[test.text]))
        # Only someone who is signed in has a role.
        for test in compared if "authenticated" in variables else ():
            if test.kind == facts.CALLER and test.subject.startswith("caller.") and test.relation in ("", "=="):
                yield logic.negate(logic.without(variables[test.text], variables["authenticated"]))
            if test.text == "caller.id":  # which everyone has who is signed in
                yield logic.negate(logic.without(variables["authenticated"], variables[test.text]))

    def load(self, route: Route, condition: str) -> Formula:
        if (key := (id(route), condition)) not in self._loaded:
            self._loaded[key] = self.logic.load(condition, lambda index: self._variable(route.tests[index]))
        return self._loaded[key]

    def of_kind(self, *kinds: str) -> set[int]:
        return {index for index, test in enumerate(self.tests) if test.kind in kinds}

    def for_method(self, formula: Formula, method: str) -> Formula:
        tests = self.of_kind(facts.METHOD) if method != facts.ANY else set()
        return self.logic.given(formula, {index: self.tests[index].value == method for index in tests})

    def is_open(self, formula: Formula, unread_refuse: bool = False) -> bool:
        """Whether someone with no credential gets through, under the default settings."""
        logic, settings = self.logic, self.of_kind(facts.CONFIG)
        # A setting that only switches the whole route on or off says nothing of who may call it.
        formula = logic.given(formula, {at: value for at, value in logic.forced(formula) if at in settings})
        values = {index: test.anonymous for index, test in enumerate(self.tests) if test.anonymous is not None}
        values |= dict.fromkeys(self.of_kind(facts.UNREAD) if unread_refuse else (), False)
        return logic.given(formula, values) != FALSE

    def name(self, index: int, value: bool = True) -> str:
        text = re.sub(
            r"request\.path\.(\d+)",
            lambda match: f"{{{dict(enumerate(self._names)).get(int(match[1]), match[1])}}}",
            self.tests[index].text,
        )
        return (
            text
            if value
            else text.replace(" == ", " != ", 1)
            if text.count(" == ") == 1
            else f"not {text}"
            if " " not in text
            else f"not ({text})"
        )

    def _way(self, index: int, value: bool) -> str:
        is_unnamed = self.tests[index].kind == facts.ORDINARY and self.tests[index].text.startswith(facts.FOLDS)
        return _UNNAMED if is_unnamed else self.name(index, value)

    def clauses(self, formula: Formula) -> list[str]:
        """What must all hold, in words."""
        logic, protective = self.logic, self.of_kind(*facts.PROTECTIVE)
        forced = dict(
            sorted(logic.forced(formula), key=lambda pair: (self.tests[pair[0]].kind != facts.CREDENTIAL, pair[0]))
        )
        found = [
            clause
            for index, value in forced.items()
            if index in protective
            for clause in (
                _clauses_of(self.tests[index], value, self._path)
                if self.tests[index].parts
                else [self.name(index, value)]
            )
        ]
        refusals = itertools.islice(logic.cubes(logic.negate(logic.given(formula, forced))), 4 * _MAX_SHOWN)
        choices = [sorted(cube) for cube in refusals if any(index in protective for index, _ in cube)]
        ways = (dict.fromkeys(self._way(index, not value) for index, value in cube) for cube in choices)
        found += sorted(map(" or ".join, ways))[:_MAX_SHOWN]
        return list(dict.fromkeys(found)) + ["…"] * (len(choices) > _MAX_SHOWN)

    def describe(self, formula: Formula) -> str:
        clauses = self.clauses(formula)
        return (
            " and ".join(f"({each})" if " or " in each and len(clauses) > 1 else each for each in clauses) or "nothing"
        )


@functools.lru_cache(maxsize=1024)
def _clauses_of(test: Test, value: bool, path: str) -> list[str]:
    """What a large condition asks for in every case, or else what it turns on."""
    own = Route("", path, "", "", Step("", "", 0), tests=test.parts)
    reading = Reading(own)
    formula = reading.load(own, test.definition)
    formula = reading.logic.exists(
        formula if value else reading.logic.negate(formula), reading.of_kind(facts.ORDINARY, facts.CONFIG)
    )
    inner = sorted({each.text for each in inside(test.parts) if each.kind in (facts.CREDENTIAL, facts.CALLER)})
    found = [each for each in reading.clauses(formula) if not re.search(f"condition #|{_UNNAMED}|^…$", each)]
    return found or [f"a condition on {', '.join(inner[:_MAX_SHOWN])}{', …' * (len(inner) > _MAX_SHOWN)}"] * bool(inner)


def inside(tests: Iterable[Test]) -> Collection[Test]:
    """With all their parts, at any depth."""
    waiting, found = list(tests), dict[str, Test]()
    for each in waiting:
        if each.text not in found:
            found[each.text] = each
            waiting += each.parts
    return found.values()


def large_conditions(route: Route) -> set[str]:
    return {each.text for each in inside(route.tests) if each.parts}


def is_open(route: Route, conditions: Iterable[str], unread_refuse: bool = False) -> dict[str, bool]:
    """For each condition, whether someone with no credential gets through."""
    reading = Reading(route)
    found = {each: reading.is_open(reading.load(route, each), unread_refuse) for each in set(conditions)}
    if any(found.values()) and (large := large_conditions(route)):
        with suppress(TooComplex):
            reading = Reading(route, opened=large)
            found = {
                each: was and reading.is_open(reading.load(route, each), unread_refuse) for each, was in found.items()
            }
    return found


def _follows(one: Test, other: Test) -> bool | None:
    """What one test of a subject says of another, if it holds."""
    if not one.relation:
        return None
    if not other.relation:
        return bool(one.value) if one.relation == "==" else None
    if other.relation == "==":
        return False if one.relation == "==" else None
    if isinstance(one.value, str) or isinstance(other.value, str):
        return None
    is_inside = one.value < other.value or (
        one.value == other.value and (one.relation == "<" or other.relation == "<=")
    )
    return True if is_inside else False if one.relation == "==" else None


def is_answer(effect: Effect) -> bool:
    return effect.kind == facts.RESPONSE and (
        effect.op == "success" or (effect.op == "status" and effect.target < "400")
    )


def protections(route: Route) -> list[str]:
    """What it takes to get what a route is for: its last write, or else its answer."""
    reading, own = Reading(route), route.handler.name.rpartition(".")[2]
    writes = [
        each for each in route.effects if each.kind == facts.DB_WRITE and any(step.name == own for step in each.path)
    ][-1:]
    main = writes or [each for each in route.effects if each.op == "success"] or list(filter(is_answer, route.effects))
    found = reading.clauses(
        reduce(reading.logic.either, (reading.load(route, each.condition) for each in main), FALSE) or TRUE
    )
    for each in route.effects:
        if each.kind == facts.RESPONSE and each.op == "rows" and not writes:
            found += reading.clauses(reading.load(route, each.condition))
    return list(dict.fromkeys(found))


def is_guarded(route: Route) -> bool:
    """Whether it answers only those who have a credential."""
    opened = is_open(
        route, (each.condition for each in route.effects if each.op == "success"), unread_refuse=True
    ) or is_open(route, (each.condition for each in route.effects if is_answer(each)), unread_refuse=True)
    return not any(opened.values())


def takes_a_role(route: Route, condition: str) -> bool:
    reading = Reading(route)
    roles = {
        index: False
        for index, test in enumerate(reading.tests)
        if test.parts or (test.kind == facts.CALLER and _ROLE.search(test.subject))
    }
    return reading.logic.given(reading.load(route, condition), roles) == FALSE
