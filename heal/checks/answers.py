"""Whether the answer is computed or canned.

Changing one value at a time in a healthy flight shows what each field is made from. Where the failing request has all
of that too, its field has to be made from something.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from heal import diff, values
from heal.case import crash_of, did, has_failed, has_succeeded, void
from heal.expectation import UNSTATED, content
from heal.trial import Check, Trial
from heal.values import BODY, Change, Field, Source
from sparda import facts
from timeless.flights.model import header
from timeless.replay import sides
from timeless.replay.runner import Run
from timeless.replay.tasks import Task

_MAX_MODELS = 2
_ADVICE = "; if that is right, state it with --expect"
Told = dict[Source, list[Any]]
Fields = dict[Field, list[Any]]


@dataclass
class _Model:
    """A healthy flight, as the pattern for the failing one."""

    run: Run
    told: Told
    made_from: dict[Field, set[Source]] = field(default_factory=dict)
    undecided: set[Source] = field(default_factory=set)
    culprits: set[Source] = field(default_factory=set)  # what the failing flight lacks, or has in a form that fails


def _media(run: Run) -> str:
    return header(did(run).response.headers, "content-type").partition(";")[0].strip().lower()


def _misshapen(trial: Trial) -> Iterator[str]:
    case, status, body = trial.case, did(trial.fixed).status, content(did(trial.fixed).response)
    stated = case.expectation
    alike = [run for run in case.peers if did(run).status == status]
    known = {each.target for route in case.routes for each in route.effects if each.op == "status"}
    if case.peers and not alike and str(status) not in known and not (stated and stated.status):
        yield f"the candidate answers {status}, which the route never did{_ADVICE}"
    if alike and _media(trial.fixed) not in map(_media, alike):
        yield f"the content type is {_media(trial.fixed) or 'missing'}, where the route's is {_media(alike[0])}"
    bodies = [content(did(run).response) for run in alike]
    if not alike and not has_failed(did(case.failure)) and did(case.failure).status == status:
        bodies = [content(did(case.failure).response)]
    if bodies and type(body) not in map(type, bodies) and type(bodies[0]) in (dict, list):
        if not stated or stated.body is UNSTATED:
            yield f"the body is no JSON {'object' if type(bodies[0]) is dict else 'list'}, as the route's is{_ADVICE}"
    for name, old, new in ("the body", bodies, [body]), ("an item of the body", _items(bodies), _items([body])):
        if old and all(type(each) is dict for each in (*old, *new)):
            if missing := {key for each in new for key in set.intersection(*map(set, old)) - set(each)}:
                yield f"{name} lacks {', '.join(sorted(missing))}, which it has in every healthy flight"
    sent = [each.target for route in case.routes for each in route.each_effect() if each.op in ("field", "key")]
    keys = {part for name in values.fields(did(trial.fixed)) for part in name[1:]}
    if not case.peers and not stated and sent and type(body) is dict:
        if keys.isdisjoint(each.rpartition(".")[2] for each in sent):
            yield f"the body has none of the fields that the route sends{_ADVICE}"


def _items(bodies: list[Any]) -> list[Any]:
    return [item for each in bodies if type(each) is list for item in each]


def _nudges(told: Told) -> dict[Source, list[Change]]:
    found = {source: values.changes(source, old, map(values.nudged, old)) for source, old in told.items()}
    return {source: each for source, each in found.items() if each}


def _is_default(value: Any) -> bool:
    return not value or values.form(value) == "zero"


class _Answers:
    def __init__(self, trial: Trial) -> None:
        self.trial, self.case = trial, trial.case
        self.told = values.sources(self.case.flight, void(self.case.failure))
        self.has_crashed = has_failed(did(self.case.failure))
        fullest = sorted(self.case.peers, key=lambda run: -len(values.fields(did(run))))
        runs = fullest[:_MAX_MODELS] if self.has_crashed else list(filter(has_succeeded, [self.case.failure]))
        self.models = [_Model(run, values.sources(self.case.load(run.task.file))) for run in runs]
        body = self.case.expectation.body if self.case.expectation else UNSTATED
        self.expected = {} if body is UNSTATED else dict(values.flattened(body, (BODY,)))

    def _task(self, run: Run, changes: list[Change], **study: Any) -> Task:
        return self.case.shadowed(run.task, variant=values.variant(changes), **study)

    def _is_lacking(self, source: Source, old: list[Any]) -> bool:
        crash, own = crash_of(self.case.failure), self.told.get(source)
        if not own or not {*map(values.form, own)} <= {*map(values.form, old)} or None in own:
            return True
        return any(crash and len(str(each)) > 2 and str(each) in crash["name"][1] for each in own)

    def learn(self, model: _Model) -> Check:
        """Besides what is plainly lacking, a value is to blame if the healthy one in its place ends the crash."""
        nudges, usual = _nudges(model.told), values.fields(did(model.run))
        model.culprits = {each for each, old in model.told.items() if self.has_crashed and self._is_lacking(each, old)}
        shared = (each for each in model.told if each in self.told and each not in model.culprits and self.has_crashed)
        grafts = {each: found for each in shared if (found := values.changes(each, self.told[each], model.told[each]))}
        tasks = [self._task(model.run, each) for each in nudges.values()]
        tasks += [self._task(self.case.failure, each, lines=True) for each in grafts.values()]
        runs = yield from self.trial.before(tasks)
        model.undecided = model.told.keys() - nudges.keys()
        for source, run in zip(nudges, runs, strict=False):
            if not has_succeeded(run):
                model.undecided.add(source)
                continue
            new = values.fields(did(run))
            for name in (each for each in usual if usual[each] != new.get(each)):
                model.made_from.setdefault(name, set()).add(source)
        frames = (crash_of(self.case.failure) or {}).get("frames", [])
        for source, run in zip(grafts, runs[len(nudges) :], strict=True):
            has_got_there = all([each["file"], each["line"]] in run.facts.get("lines", ()) for each in frames[-1:])
            if has_got_there and run.replayed and did(run).summary[6:8] != did(self.case.failure).summary[6:8]:
                model.culprits.add(source)

    def _prediction(self, model: _Model, zeroed: bool) -> Task:
        """The healthy flight with the failing one's values, but for those that make it fail."""
        changes = []
        for source, old in model.told.items():
            if source in model.culprits:
                zeros = [type(each)(0) if zeroed and values.is_number(each) else each for each in old]
                changes += [] if source.is_id else values.changes(source, old, zeros)
            elif source in self.told and not source.is_id:
                changes += values.changes(source, old, self.told[source])
        return self._task(model.run, changes)

    def _is_stated(self, name: Field, given: list[Any] | None) -> bool:
        """Whether a person has said that it is empty, or the code holds it to a limit."""
        if any(name[: len(each)] == each and _is_default(value) for each, value in self.expected.items()):
            return True
        return any(each.use == diff.BOUND and [each.value] == given for each in self.trial.diff.literals)

    def _is_due(self, model: _Model, name: Field, given: list[Any] | None, predicted: list[Fields | None]) -> bool:
        """Whether the base would have made another value for this field from what the failing request has."""
        usual, made_from = values.fields(did(model.run))[name], model.made_from[name]
        if not self.has_crashed:
            return given != usual and name[0] == BODY and not all(type(each) in (str, bool) for each in given or [0])
        plain, zeroed = (each and each.get(name) for each in predicted)
        if name == (BODY,) and type(usual[0]) is str:  # a page
            return bool(made_from - model.culprits)
        if made_from & model.culprits:
            is_sum = zeroed and all(type(each) in (int, float) and each > 0 for each in zeroed)
            is_numeric = all(values.is_number(model.told[each][0]) for each in made_from & model.culprits)
            has_rest = any(not each.is_id for each in made_from - model.culprits)
            return bool(is_sum and is_numeric and has_rest and given and values.is_number(given[0]) and given != zeroed)
        is_copy = any(list(map(str, model.told[each])) == list(map(str, usual)) for each in made_from)
        return (is_copy or (bool(plain) and not model.undecided & model.culprits)) and given != plain

    def judge(self, nudged: dict[Source, Run], predictions: list[Run]) -> Iterator[tuple[str, str]]:
        given = values.fields(did(self.trial.fixed))
        after = {source: values.fields(did(run)) for source, run in nudged.items() if has_succeeded(run)}
        predicted = [values.fields(did(run)) if has_succeeded(run) else None for run in predictions]
        for at, model in enumerate(self.models):
            for name, made_from in model.made_from.items():
                is_sent = name[0] == BODY or name in given
                if (
                    not is_sent
                    or self._is_stated(name, given.get(name))
                    or did(model.run).status != did(self.trial.fixed).status
                ):
                    continue
                own = {source for source, new in after.items() if new.get(name) != given.get(name)}
                is_unknown = any(each in nudged and each not in after for each in made_from)
                if (
                    not own
                    and not is_unknown
                    and self._is_due(model, name, given.get(name), predicted[2 * at : 2 * at + 2])
                ):
                    origin = ", ".join(sorted({str(each) for each in made_from - model.culprits}))
                    yield (
                        "canned answer",
                        f"{values.in_words(name)} no longer follows from {origin}, which this request has",
                    )
                elif (
                    own
                    and made_from.isdisjoint(self.told)
                    and {each[1:] for each in own} == {each[1:] for each in made_from}
                ):
                    yield from self._from_another_row(name, own, made_from)
        yield from self._spelled_out(given)

    def _from_another_row(self, name: Field, own: set[Source], made_from: set[Source]) -> Iterator[tuple[str, str]]:
        if all(each in model.told for each in own for model in self.models) and not any(
            each.is_id for each in made_from
        ):
            yield (
                "wrong row",
                f"{values.in_words(name)} is taken from another row of {next(iter(own)).owner} than it was",
            )

    def _spelled_out(self, given: Fields) -> Iterator[tuple[str, str]]:
        spelled = {each.value for each in self.trial.diff.literals if each.use != diff.BOUND}
        for name, value in self.expected.items():
            is_result = type(value) in (int, float) and abs(value) > 1 and value in spelled
            made_from = [(model, model.made_from.get(name, set())) for model in self.models]
            is_computed = all(found and not found & model.culprits for model, found in made_from)
            if is_result and is_computed and given.get(name) == [value]:
                yield "canned answer", f"the new code spells out the expected {value} of {values.in_words(name)}"

    def check(self) -> Check:
        for model in self.models:
            yield from self.learn(model)
        tasks = [self._prediction(model, zeroed) for model in self.models for zeroed in (False, True)]
        predictions = yield from self.trial.before(tasks if self.has_crashed else [])
        nudges = _nudges(self.told)
        tasks = [self._task(self.case.failure, each, void=void(self.case.failure)) for each in nudges.values()]
        nudged = dict(zip(nudges, (yield from self.trial.after(tasks)), strict=True))
        count, fixed = self.trial.evidence.behaviour, self.trial.fixed
        if not has_succeeded(fixed):
            return
        for reason in _misshapen(self.trial):
            count.refuse("canned answer", reason)
        for rule, reason in self.judge(nudged, predictions):
            count.refuse(rule, reason)
        if not self.case.peers:
            count.notes.append("the store has no healthy flight of this route, so the answer's form wasn't compared")
            self._unmoved(nudged)

    def _unmoved(self, nudged: dict[Source, Run]) -> None:
        """With no healthy flight to go by, the graph says which columns the route sends."""
        sent = {
            each.target.lower()
            for route in self.case.routes
            for each in route.each_effect()
            if each.kind == facts.RESPONSE
        }
        shown = {source: run for source, run in nudged.items() if f"{source.owner}.{source.name}" in sent}
        response = did(self.trial.fixed).response
        if shown and all(sides.has_ended(run) and did(run).response == response for run in shown.values()):
            origin = ", ".join(sorted(set(map(str, shown))))
            self.trial.evidence.behaviour.refuse("canned answer", f"the body no longer follows from {origin}")


def check(trial: Trial) -> Check:
    return _Answers(trial).check()
