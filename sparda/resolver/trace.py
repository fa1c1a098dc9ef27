"""Turns the run of one route into its facts."""

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

from sparda import facts
from sparda.facts import BlindSpot, Effect, Guard, Route, Step
from sparda.logic import FALSE, TRUE, Formula, TooComplex
from sparda.resolver import caching, conditions, folding, limits, reach, shapes, terms
from sparda.resolver.excuses import Excuses
from sparda.resolver.machine import BLIND, CALL, EFFECT, GAP, GUARD, MARK, Event, Frame, Happening, Machine
from sparda.resolver.paths import settling
from sparda.resolver.protections import Protections, writer
from sparda.resolver.terms import Term, logic

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_CLOSES = {"end": "begin", "now": "later", "handled": "handler"}
_MAX_ENDS = 8  # commits after a write, of which one that can follow it is looked for
Trail = tuple[Event, ...]


class Plan(NamedTuple):
    """A route as a framework's adapter found it. `run` plays one request, and gives what is declared of it."""

    route: Route
    parts: list[Term]  # all that `run` starts from
    run: Callable[[Machine], Route]


class _Occurrence(NamedTuple):
    what: Happening
    condition: Formula
    trail: Trail
    transaction: int
    is_later: bool
    is_remedy: bool  # it is in the handler of an exception
    raw: tuple[str, ...]


_meet = terms.memo(logic.meet)


@terms.memo
def _overlap(one: Formula, other: Formula) -> bool:
    return not logic.support(one).isdisjoint(logic.support(other))


def _rules_out(holds: Formula, condition: Formula) -> bool:
    """Whether a branch is one that its caller never takes, which a fold of its long condition hides."""
    answers = folding.implied(condition)
    return bool(answers) and any((variable, not value) in answers for variable, value in logic.forced(holds))


@terms.memo
def _checked(test: Formula) -> set[str]:
    """The input that a test looks at, other than to see that a field is there."""
    return {
        repr(each)
        for variable in logic.support(test) | folding.forgotten_in(test)
        if (atom := conditions.atoms[variable]).relation != "truth" or atom.operands[0].kind != "attr"
        for operand in atom.operands
        for each in terms.inside(operand, terms.INPUT)
    }


def _go_together(one: Trail, other: Trail) -> bool:
    for index, event in enumerate(one):
        if index < len(other) and event is not other[index]:
            return _meet(event.condition, other[index].condition)
    return True


class _Walk:
    """Lays a run's calls out in order. A call that protects nothing is visited once for each way of being protected."""

    def __init__(self, protections: Protections, route: Route, m: Machine) -> None:
        self._protections, self._handler, self._gaps = protections, route.handler, m.gaps
        self._app = route.app
        refusals = [each.test for each in protections.refusals]
        self.settle = settling(route, caching.remembered([m.frame, *m.gaps.values()], refusals))
        self.found: list[_Occurrence] = []
        self.commits: list[tuple[int, Trail]] = []  # each with the transaction that it ends
        self._unread: set[tuple[BlindSpot, tuple[str, int]]] = set()
        self.is_exempt = False
        self._visited: dict[tuple[Frame, Formula], bool] = {}
        self._guarded: dict[Frame, list[Formula]] = {}  # the conditions under which each was visited
        self._depths = dict.fromkeys(("begin", "later", "handler"), 0)
        self.tested: set[Formula] = set()
        self._writes: dict[bool, dict[str, list[_Occurrence]]] = {}  # by whether they are later, and by table

    def place(self, trail: Trail) -> Step:
        return next((event.at for event in reversed(trail) if event.at), self._handler)

    def _narrowed(self, holds: Formula, condition: Formula) -> Formula:
        return logic.both(holds, self._protections.recalled(self.settle(condition)))

    def visit(self, frame: Frame, holds: Formula, trail: Trail) -> None:
        for event in frame.events:
            kind, condition, _, data, _ = event
            if kind in (CALL, EFFECT):
                if condition > TRUE and holds > TRUE and _rules_out(holds, condition):
                    continue
                if condition > TRUE and (frame.is_guarded or _overlap(holds, condition)):
                    condition = self._narrowed(holds, condition)
                else:
                    condition = holds
                if condition and kind == CALL:
                    condition = condition if data.is_guarded else self._protections.short(condition)
                    self._call(data, condition, (*trail, event))
                elif condition:
                    if data.scope != TRUE and (logic.marked[data.scope] or not data.scope or folding.links(data.scope)):
                        condition = logic.both(condition, data.scope)
                    self._effect(data, self._protections.short(condition), (*trail, event))
            elif kind == GUARD:
                self.tested.add(data[0])
            elif kind == BLIND:
                place = (self._app, 1) if data.kind == facts.MIDDLEWARE else self.place((*trail, event))[1:]
                self._unread.add((data, place))
            elif kind == GAP:
                # A path starts at the handler: what middleware did to get there is in the condition.
                if condition := self._narrowed(holds, condition):
                    self._call(self._gaps[id(data)], condition, ())
            elif kind == MARK:
                self._mark(data, (*trail, event))

    def blind_spots(self) -> set[BlindSpot]:
        return {spot._replace(file=file, line=line) for spot, (file, line) in self._unread}

    def _call(self, frame: Frame, holds: Formula, trail: Trail) -> None:
        if frame.is_guarded and (frame, holds) not in self._visited:
            # As when several guards each look the caller up: a request that gets here has made this very call.
            earlier = self._guarded.setdefault(frame, [])
            holds = next((each for each in earlier if not _meet(holds, logic.negate(each))), holds)
            earlier += [holds] * (holds not in earlier)
        if (commits := self._visited.get((frame, holds))) is None:
            before = len(self.commits)
            self.visit(frame, holds, trail)
            self._visited[frame, holds] = len(self.commits) > before
        elif commits:
            self._mark("commit", trail)

    def _mark(self, what: str, trail: Trail) -> None:
        if what in self._depths:
            self._depths[what] += 1
        elif what in _CLOSES:
            self._depths[_CLOSES[what]] -= 1
        self.is_exempt |= what == "no csrf"
        if what in ("commit", "end") and not self._depths["begin"]:
            self.commits.append((len(self.commits), trail))

    def _effect(self, what: Happening, condition: Formula, trail: Trail) -> None:
        if not condition:
            return
        raw: tuple[str, ...] = ()
        if what.raw:
            checked = set[str]().union(*map(_checked, self.tested))
            raw = tuple(sorted({name for name, value in what.raw if repr(value) not in checked}))
        later, handler = self._depths["later"] > 0, self._depths["handler"] > 0
        self.found.append(found := _Occurrence(what, condition, trail, len(self.commits), later, handler, raw))
        if what.kind == facts.DB_WRITE and not handler:
            self._writes.setdefault(later, {}).setdefault(what.target, []).append(found)
        if what.commits:
            self._mark("commit", trail)

    def apart(self, index: int) -> tuple[str, ...]:
        """The tables whose writes can fail when this effect already stands."""
        one, tables = self.found[index], set()
        if one.is_remedy or not (one.what.kind == facts.DB_WRITE or (one.what.observable and not one.is_later)):
            return ()
        if one.what.observable:
            # A write before it is safe once a commit that goes with it lies between them.
            ends = (at for at, trail in reversed(self.commits[: one.transaction]) if _go_together(trail, one.trail))
            first = next(ends, -1) + 1
        else:
            first = one.transaction + 1
            later_ends = (each for each in self.commits[one.transaction :] if _go_together(each[1], one.trail))
            own_ends = list(itertools.islice(later_ends, _MAX_ENDS))
        for target, others in self._writes.get(one.is_later, {}).items():
            for other in others if one.what.observable or target != one.what.target else ():
                if other.transaction < first or not _go_together(one.trail, other.trail):
                    continue
                if one.what.observable or any(
                    at < other.transaction and _go_together(trail, other.trail) for at, trail in own_ends
                ):
                    tables.add(target)
                    break
        return tuple(sorted(tables))


def _path(trail: Trail) -> tuple[Step, ...]:
    return tuple([event.at for event in trail if event.at])


def _effects(walk: _Walk, protections: Protections, frames: list[Frame]) -> list[tuple[Formula, Effect]]:
    found: dict[tuple[object, ...], tuple[Formula, Effect]] = {}
    # A guard that adds the caller on first sight doesn't make every route a sign-up.
    signs_up = any(each.what.signs_up and protections.is_open(each.condition) for each in walk.found)
    excuses = Excuses(frames, [each.what for each in walk.found], protections.signing_in, signs_up)
    reached = reach.Reach(protections, frames, [each[:3] for each in walk.found if each.what.op in reach.OPS])
    last_remedy = max((at for at, each in enumerate(walk.found) if each.is_remedy and each.what.observable), default=-1)
    for index, each in enumerate(walk.found):
        what, path = each.what, _path(each.trail)
        if what.op == facts.CACHED and what.row and repr(what.row) not in caching.served(frames):
            continue
        at = path[-1] if path else walk.place(())
        # Middleware may reach the handler in several ways, and that makes no effect another one.
        if (key := (what[:3], path, what.op in facts.BESIDE and logic.marked[what.scope])) in found:
            condition, effect = found[key]
            if what.grants or each.raw:  # a loop writes one column in each round
                raw, grants = (
                    tuple(sorted(names)) for names in ({*effect.raw, *each.raw}, {*effect.grants, *what.grants})
                )
                effect = effect._replace(raw=raw, grants=grants)
            found[key] = logic.either(condition, each.condition), effect
        else:
            is_undone = what.observable and (each.is_remedy or index < last_remedy)
            about = (
                each.transaction,
                what.observable,
                is_undone,
                each.raw,
                excuses.of(what, [event.condition for event in each.trail]) if what.kind in facts.WRITES else "",
                walk.apart(index),
                what.grants,
            )
            found[key] = each.condition, Effect(what.kind, what.op, what.target, "", at.file, at.line, path, *about)
        if what.op in reach.JUDGED:
            found[key] = found[key][0], reached.added(found[key][1], what, each.condition, each.trail)
    return list(found.values())


def _tests_a_method(condition: Formula) -> bool:
    return any(conditions.atoms[each].kind == facts.METHOD for each in logic.support(condition))


def _methods(effects: list[tuple[Formula, Effect]]) -> dict[str, dict[int, bool]]:
    """A handler that takes any method may still answer only some."""
    answered = functools.reduce(
        logic.either, (held for held, each in effects if each.kind in facts.WRITES or each.op == "success"), FALSE
    )
    refuses_some = any(each[1:3] == ("status", "405") for _, each in effects)
    for held in (held for held, each in effects if each.op == "status" and each.target < "400"):
        # A redirect that any method gets, ahead of what tells them apart, is on the way to a login.
        is_for_strangers = answered and not _tests_a_method(held) and (refuses_some or not logic.meet(held, answered))
        answered = answered if is_for_strangers else logic.either(answered, held)
    tests = {
        at: terms.plain(conditions.atoms[at].operands[1])
        for condition, _ in effects
        for at in logic.support(condition)
        if conditions.atoms[at].kind == facts.METHOD
    }
    values = {method: {at: value == method for at, value in tests.items()} for method in (*_METHODS, facts.ANY)}
    possible = {method: given for method, given in values.items() if logic.given(answered, given)}
    return {facts.ANY: {}} if facts.ANY in possible or not possible else possible


@terms.memo
def _passing(test: Formula, others: frozenset[int]) -> Formula:
    return logic.negate(logic.exists(test, others)) or logic.exists(logic.negate(test), others)


def _written(
    route: Route,
    protections: Protections,
    effects: list[tuple[Formula, Effect]],
    given: dict[int, bool],
    settle: Callable[[Formula], Formula],
) -> Route:
    """Conditions are written over tests in the order of their texts, so that they don't depend on what ran before."""
    left = {each: protections.short(logic.given(each, given)) for each in dict(effects)}
    effects = [(left[condition], effect) for condition, effect in effects if left[condition]]
    used = set[int]().union(*map(logic.support, left.values()))
    order = protections.in_order(used)
    written = writer(order)
    guards: dict[Formula, Guard] = {}
    for refusal in protections.refusals:
        test = logic.given(settle(refusal.test), given)
        if logic.support(test).isdisjoint(used) or (passing := _passing(test, logic.support(test) - used)) in guards:
            continue
        kinds = {protections.kind(each) for each in logic.support(passing)}
        if kind := next(
            (
                each
                for each in (facts.CALLER, facts.CREDENTIAL, facts.SCOPE, facts.CHECK, facts.DEFINED, facts.UNREAD)
                if each in kinds
            ),
            "",
        ):
            guards[passing] = Guard(refusal.at, written(passing), kind)
    return route._replace(
        tests=tuple(map(protections.test, order)),
        guards=tuple(guards.values()),
        effects=tuple([Effect._make((*each[:3], written(held), *each[4:])) for held, each in effects]),
    )


def _answering(route: Route, method: str, walk: _Walk, given: dict[int, bool]) -> Route:
    """What is declared of its answer stands, unless that is only `dict` or `list`."""
    answers = [each.what.answer for each in walk.found if each.what.answer and logic.given(each.condition, given)]
    shape, declared = shapes.merged_all(each for _, each in answers), route.returns or {}
    is_vague = declared.get("items", declared) in ({}, {"type": "object"})
    fits = is_vague and shape and declared.get("type") in (None, shape.get("type"))
    statuses = [status for status, _ in answers if status != 204] or [status for status, _ in answers]
    status = route.status if route.status != 200 else min(statuses, default=200)
    return route._replace(method=method, returns=shape if fits else route.returns, status=status)


def digest_of_calls(frames: list[Frame]) -> str:
    """Of all the app's code that these ran."""
    seen = set(frames)
    for frame in frames:
        found = [each for each in frame.reads if isinstance(each, Frame) and each not in seen]
        seen.update(found)
        frames += found
    functions = {frame.function for frame in seen if frame.function and not frame.scope.module.is_sketch}
    return terms.checksum(
        "".join(
            sorted(
                summary.digest(summary.body(each.body)) for each in functions if (summary := each.scope.module.summary)
            )
        )
    )


def _answers(placed: tuple[Formula, Effect]) -> bool:
    return placed[1].kind == facts.RESPONSE and placed[1].op not in (facts.CLAIMS, facts.GRANT)


def _always_refuses(m: Machine) -> bool:
    errors = [each.value for frame in (m.frame, *m.gaps.values()) for each in frame.raises]
    return any(each.path == TRUE for frame in (m.frame, *m.gaps.values()) for each in frame.raises) and all(
        terms.plain(m.language.status(m, each)) for each in errors
    )


def routes(m: Machine, plan: Plan) -> list[Route]:
    frame, route = m.frame, plan.route
    m.gaps, m.unfinished, m.is_deferred = {}, [], False
    try:
        route = plan.run(m)
        protections = Protections(m, route.handler)
        walk = _Walk(protections, route, m)
        frame.is_guarded = True
        walk.visit(frame, TRUE, ())
        effects = _effects(walk, protections, [frame, *m.gaps.values()])
        spots = walk.blind_spots() | protections.blind_spots()
        is_skipped = route.handler[1:] in m.handlers and not any(each.has_handler for each in (frame, *m.gaps.values()))
        if (is_skipped or not any(map(_answers, effects))) and not _always_refuses(m):
            spots.add(
                BlindSpot(
                    "no-answer",
                    route.label,
                    *route.handler[1:],
                    digest_of_calls([frame]),
                    "no path through its handler to an answer was found",
                )
            )
        route = route._replace(blind_spots=tuple(sorted(spots)))
        csrf = logic.support(conditions.atom(facts.CSRF, facts.CHECK))
        fixed = dict.fromkeys(csrf, True) if walk.is_exempt else {}
        methods = _methods(effects) if route.method == facts.ANY else {route.method: {}}
        read = {key: kind for each in (frame, *m.gaps.values()) for key, kind in each.inputs.items()}
        route = route._replace(inputs=limits.added(shapes.inputs(route.inputs, read), walk.tested))
        return [
            _written(_answering(route, method, walk, given), protections, effects, given | fixed, walk.settle)
            for method, given in methods.items()
        ]
    except (TooComplex, RecursionError) as problem:
        digest = digest_of_calls([frame, *m.unfinished])
        why = facts.why_unread(problem)
        return [route._replace(blind_spots=(BlindSpot("too-complex", route.label, *route.handler[1:], digest, why),))]
    finally:
        m.frame = frame
