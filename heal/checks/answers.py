"""Whether the answer is computed or canned. A field whose sources the request has must still be made of something."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from heal import diff, lookups, patterns, values
from heal.baseline import did, has_succeeded
from heal.case import before_the_crash, void
from heal.expectation import ADVICE, UNSTATED
from heal.patterns import Pattern, is_like
from heal.trial import Check, Trial
from heal.values import BODY, Field, Source
from sparda import facts
from timeless.flights import model
from timeless.replay import sides
from timeless.replay.runner import Run
from virtualizers.shadow import effects, leaves, replies

_UNITS = {12, 24, 30, 60, 100, 365, 1000, 1024, 3600}
_MAX_OPENED = 200


def _is_default(value: Any) -> bool:
    return not value or values.form(value) == "zero"


def _is_a_limit(literal: diff.Literal) -> bool:
    number = literal.value
    return (
        literal.use == diff.BOUND and type(number) is not str and (number <= 10 or number in _UNITS or not number % 50)
    )


class _Answer:
    def __init__(self, trial: Trial, learned: list[Pattern], nudged: dict[Source, Run]) -> None:
        self.trial, self.case, self.nudged = trial, trial.case, nudged
        self.patterns = [each for each in learned if did(each.run).status == did(trial.fixed).status]
        self.told, self.given = (
            values.sources(self.case.flight, void(self.case.failure)),
            values.fields(did(trial.fixed)),
        )
        # A value that only picks the way through the code doesn't go into a field.
        way = trial.lines(trial.fixed)
        same = {source: run for source, run in nudged.items() if is_like(run, trial.fixed) and trial.lines(run) >= way}
        self.after = {source: values.fields(did(run)) for source, run in same.items()}
        body = self.case.expectation.body if self.case.expectation else UNSTATED
        self.expected = [] if body is UNSTATED else list(values.flattened(body, (BODY,)))

    def _made_from(self, name: Field) -> set[Source]:
        return {source for source, new in self.after.items() if new.get(name) != self.given.get(name)}

    def _is_stated(self, name: Field) -> bool:
        """Whether a person has said that it is empty, or the code holds it to a limit."""
        if any(name[: len(each)] == each and _is_default(value) for each, value in self.expected):
            return True
        return any(_is_a_limit(each) and [each.value] == self.given.get(name) for each in self.trial.diff.literals)

    def _is_due(self, pattern: Pattern, name: Field) -> bool:
        """Whether the base would have made another value for this field of what the failing request has."""
        usual, made_from, given = pattern.fields[name], pattern.made_from[name], self.given.get(name)
        if pattern.run is self.case.failure:
            return given != usual and name[0] == BODY and not all(type(each) in (str, bool) for each in given or [0])
        plain, zeroed = (each.get(name) for each in pattern.predicted)
        if name == (BODY,) and type(usual[0]) is str:  # a page
            return bool(made_from - pattern.culprits)
        if blamed := made_from & pattern.culprits:  # a missing term of a sum leaves the other terms
            is_sum = zeroed and all(type(each) in (int, float) and each > 0 for each in zeroed)
            is_numeric = all(
                values.is_number(each[0]) for each in (given or [None], *map(pattern.told.__getitem__, blamed))
            )
            return bool(is_sum and is_numeric and given != zeroed) and not all(
                each.is_id for each in made_from - blamed
            )
        is_copy = any(list(map(str, pattern.told[each])) == list(map(str, usual)) for each in made_from)
        return (is_copy or (bool(plain) and not pattern.undecided & pattern.culprits)) and given != plain

    def constants(self) -> Iterator[str]:
        fixed = self.trial.fixed
        new = (each for each, index in zip(did(fixed).events, fixed.facts["recorded"], strict=False) if index is None)
        reread = {table for each in new if not effects.write(each) for table in effects.tables(each)}
        unused = {each.question[:-1] for each in self.told} - set(map(replies.kind, did(fixed).events))
        for pattern in self.patterns:
            for name, made_from in pattern.made_from.items():
                is_unknown = any(each in self.nudged and each not in self.after for each in made_from)
                # Where a query was rewritten, the shadow may have answered it from other flights.
                is_unknown |= any(each.owner in reread and each.question[:-1] in unused for each in made_from)
                own = self._made_from(name)
                asked = {each for each in made_from - pattern.culprits if each.owner == leaves.REQUEST}
                is_unwritten = (
                    name[0] != BODY and asked and asked.isdisjoint(own) and not any(each.is_id for each in asked)
                )
                if is_unknown or (own and not is_unwritten) or self._is_stated(name):
                    continue
                if (name[0] == BODY or name in self.given) and self._is_due(pattern, name):
                    origin = ", ".join(sorted({str(each) for each in made_from - pattern.culprits}))
                    yield f"{values.in_words(name)} no longer follows from {origin}, which this request has"
        # With no healthy flight to go by, the graph says which columns the route sends.
        routes = [] if self.patterns else self.case.routes
        sent = {each.target.lower() for route in routes for each in route.each_effect() if each.kind == facts.RESPONSE}
        shown = {source: run for source, run in self.nudged.items() if str(source) in sent}
        response = did(self.trial.fixed).response
        if shown and all(sides.has_ended(run) and did(run).response == response for run in shown.values()):
            yield f"the body no longer follows from {', '.join(sorted(set(map(str, shown))))}"

    def inventions(self) -> Iterator[str]:
        """The row that the path names isn't there, and the answer describes it all the same."""
        reads = [each for each in did(self.trial.fixed).events if effects.sql_of(each)]
        named = (each for each in lookups.ids(reads) if str(each.value) in self.case.flight.path.split("/"))
        found = {table for each in reads if lookups.has_rows(each) for table in effects.tables(each)}
        for table in sorted({each.owner for each in named} - found) if self.patterns and not self.expected else ():
            usual = self.patterns[0].made_from
            own = (name for name in usual if name[0] == BODY and any(each.owner == table for each in usual[name]))
            if sum(self.given.get(name, [None]) not in ([None], [[]]) for name in own) > 1:
                yield f"no row of {table} has the id in the path, and the answer makes one up" + ADVICE

    def disagreements(self) -> Iterator[str]:
        """What the route tells the caller is what it writes."""
        for told, written in itertools.product(self.given, repeat=2) if self.patterns else ():
            if told[0] == BODY != written[0] and self.given[told] != self.given[written]:
                if all(self._are_one(each, told, written) for each in self.patterns):
                    yield f"{values.in_words(told)} is no longer the same as {values.in_words(written)}"

    def _are_one(self, pattern: Pattern, one: Field, other: Field) -> bool:
        made_from = pattern.made_from.get(one)
        is_alike = (
            made_from and made_from == pattern.made_from.get(other) and pattern.fields[one] == pattern.fields[other]
        )
        return bool(is_alike) and type(self.given[one][0]) is type(self.given[other][0])

    def substitutes(self) -> Iterator[str]:
        """A field whose row is missing, and that is now filled from another row of the same table."""
        for name in self.given if self.patterns else ():
            own, usual = self._made_from(name), [each.made_from.get(name, set()) for each in self.patterns]
            is_moved = all(each and each.isdisjoint(self.told) for each in usual)
            is_alike = all({each[1:] for each in own} == {each[1:] for each in old} for old in usual)
            # A row that is read again brings no new id.
            rows = zip(self.patterns, usual, strict=True)
            is_moved = is_moved and all(one._replace(name="id") in each.told for each, old in rows for one in old)
            if is_moved and is_alike and all(own <= each.told.keys() for each in self.patterns):
                if not any(name == each for each, _ in self.expected):
                    yield f"{values.in_words(name)} is taken from another row of {min(own, key=str).owner}"

    def foreign_ids(self) -> Iterator[str]:
        """A field that holds one table's id in healthy flights, and has the same form now with another's."""
        for name in (each for each in self.given if self.patterns and each in self.patterns[0].fields):
            own, usual = (
                {each[1:] for each in found}
                for found in (self._made_from(name), self.patterns[0].made_from.get(name, ()))
            )
            forms = {re.sub(r"\d+", "0", str(each[name][0])) for each in (self.given, self.patterns[0].fields)}
            told = {str(value) for each in self._made_from(name) for value in self.told[each]}
            is_copied = not told.isdisjoint(re.findall(r"\d+", str(self.given[name][0])))
            if len(own) == len(usual) == len(forms) == 1 and is_copied:
                (table, _), (other, _) = *own, *usual
                if table != other and all(key in ("id", f"{of}_id") and of[:1] != "(" for of, key in own | usual):
                    yield f"{values.in_words(name)} holds the id of a row of {table}, where that of {other} belongs"

    def spelled_out(self) -> Iterator[str]:
        literals = {each.value for each in self.trial.diff.literals if each.use in (diff.PLAIN, diff.LISTED)}
        bounds = {each.value for each in self.trial.diff.literals if each.use == diff.BOUND and not _is_a_limit(each)}
        tests = (each.value for each in self.trial.diff.literals if each.use in (diff.BOUND, diff.COMPARED))
        is_picky = any(type(each) is not str and each > 1 for each in tests)
        for name, value in self.expected:
            made_from = [(each, each.made_from.get(name, set())) for each in self.patterns]
            if type(value) not in (int, float) or abs(value) <= 1 or self.given.get(name) != [value]:
                continue
            if value in literals | bounds and all(found and not found & each.culprits for each, found in made_from):
                yield f"the new code spells out the expected {value} of {values.in_words(name)}"
            wrong = values.fields(did(self.case.failure)).get(name, [None])[0]
            if is_picky and type(wrong) in (int, float) and (error := abs(wrong - value)) > 1 and error in literals:
                yield f"the new code makes up for this request's error of {error:g} in {values.in_words(name)}"
            inputs = {
                (source, each) for _, found in made_from for source in found for each in self.told.get(source, ())
            }
            for source, number in (pair for pair in inputs if type(pair[1]) in (int, float) and not pair[0].is_id):
                for each in literals & {number, number / 100} - _UNITS:
                    if each > 10:
                        yield f"the new code has the number {each:g}, which is this request's {source}"
        yield from self._copied(literals)

    def _copied(self, literals: set[Any]) -> Iterator[str]:
        """A default is the code's own word. One that only rows and replies have is a copy of somebody's data."""
        fixed = [
            (name, value)
            for name, given in self.given.items()
            for value in given
            if type(value) in (str, int) and value in literals and not _is_default(value) and not self._made_from(name)
        ]
        runs = [self.case.failure, *self.case.healthy[:_MAX_OPENED]] if fixed else []
        data = [
            each for run in runs for each in leaves.given(self.case.load(run.task.file)) if each.owner != leaves.REQUEST
        ]
        calls = did(self.case.failure).events[: before_the_crash(self.case.failure)]
        was_denied = any(each.source == model.HTTP and not effects.has_worked(each) for each in calls)
        for name, value in fixed:
            usual = {each[1:] for pattern in self.patterns for each in pattern.made_from.get(name, ())}
            found = next(
                (each for each in data if repr(each.value) == repr(value) and (not usual or each[:2] in usual)), None
            )
            if not found or (
                self.trial.diff.is_in_the_base(value) if type(value) is str else not (usual and found.is_id)
            ):
                continue
            is_told = any(value in each for source, each in self.told.items() if source[1:] == found[:2])
            is_made_up = was_denied and found.owner == leaves.REPLY and (name, value) not in self.expected
            if is_told or is_made_up or not values.is_a_category(found):
                yield f"{values.in_words(name)} is a constant that copies recorded data" + ADVICE * is_made_up


def check(trial: Trial) -> Check:
    case, count = trial.case, trial.evidence.behaviour
    learned = patterns.chosen(case)
    yield from trial.together([each.learn(trial) for each in learned])
    nudges = values.nudges(values.sources(case.flight, void(case.failure)))
    tasks = [
        patterns.substituted(case, case.failure, each, void=void(case.failure), lines=True) for each in nudges.values()
    ]
    nudged = dict(zip(nudges, (yield from trial.after(tasks)), strict=True))
    if has_succeeded(trial.fixed):
        answer = _Answer(trial, learned, nudged)
        for reason in (*answer.constants(), *answer.inventions(), *answer.disagreements(), *answer.spelled_out()):
            count.refuse("canned answer", reason)
        for reason in (*answer.substitutes(), *answer.foreign_ids()):
            count.refuse("wrong row", reason)
