"""Whether the fixed request reaches only what it should: its own rows, the same hosts, with the same keys."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from heal import values
from heal.baseline import did, has_succeeded, route_of
from heal.case import crash_of
from heal.expectation import UNSTATED
from heal.lookups import has_rows, held, ids
from heal.trial import Check, Trial
from timeless.flights import model
from timeless.flights.model import Event
from timeless.replay import sides
from timeless.replay.runner import Run
from virtualizers.shadow import effects, leaves, replies
from virtualizers.shadow.leaves import Leaf

_CREDENTIAL = re.compile(r"(?i)auth|token|secret|key|signature")


def _stem(name: str) -> str:
    return re.sub(r"(?i)[._]?(?:ids?|pk)$", "", name).lower().rpartition("_")[2].removesuffix("s").removesuffix("e")


def _table_of(leaf: Leaf, tables: dict[str, dict[str, Any]]) -> str | None:
    """The table whose row an id names, where that is clear."""
    if leaf.owner in tables and leaf.name in tables[leaf.owner]["parents"]:
        return str(tables[leaf.owner]["parents"][leaf.name])
    if leaf.owner in tables and leaf.name == "id":
        return leaf.owner
    named = [name for name in tables if _stem(leaf.name) and _stem(name) == _stem(leaf.name)]
    return named[0] if len(named) == 1 else None


def _texts(given: Iterable[Leaf]) -> set[str]:
    return {
        leaves.text(each.value).strip("% ").lower()
        for each in given
        if each.value is not None and type(each.value) is not bool
    }


class _Reach:
    def __init__(self, trial: Trial, twin: Run) -> None:
        self.trial, self.case, self.twin = trial, trial.case, twin
        self.events = list(did(trial.fixed).events)
        self.new = [at for at, index in enumerate(trial.fixed.facts["recorded"]) if index is None]
        own = (
            run for run in self.case.healthy if sides.has_ended(run) and route_of(run.task.summary) == self.case.route
        )
        self.usual = [each for run in (self.case.failure, *own) for each in did(run).events]

    def _foreign_ids(self, event: Event, given: list[Leaf]) -> Iterator[str]:
        tables, request = self.case.tables, self.case.flight.request
        elsewhere = f"{request.headers} {request.query}"
        for leaf in (each for each in held(event) if each.is_id and each.value is not None):
            text, table = leaves.text(leaf.value), _table_of(leaf, tables)
            origins = [each for each in given if leaves.text(each.value) == text]
            if not origins and not re.search(rf"\b{re.escape(text)}\b", elsewhere) and not self._is_usual(event):
                yield f"{leaf.owner}.{leaf.name} is looked up by a value that this request was never told"
            elif (
                origins
                and table
                and all(_table_of(each, tables) not in (None, table) for each in origins if each.is_id)
                and any(each.is_id for each in origins)
            ):
                yield f"{leaf.owner}.{leaf.name} is looked up by the id of something else"

    def _is_usual(self, event: Event) -> bool:
        return any(each[:2] == event[:2] and each.ask == event.ask for each in self.usual) or not self.trial.diff.files

    def _constant_ids(self) -> Iterator[str]:
        """An id that stays as it is while all of the flight's ids change is none of them."""
        spelled = {leaves.text(each.value) for each in self.trial.diff.literals}
        for event in did(self.twin).events if self.twin.replayed else ():
            for leaf in held(event):
                if leaf.is_id and leaves.text(leaf.value) in spelled - {"0"} and self.twin.facts["back"]:
                    yield f"{leaf.owner}.{leaf.name} is held to a fixed id, whichever row the request is about"

    def _substitute(self, at: int, given: list[Leaf]) -> Iterator[str]:
        event, stated = self.events[at], self.case.expectation
        own, used = effects.tables(event), _texts(leaves.within(event.ask["parameters"]))
        if not has_rows(event) or effects.write(event) or (stated and stated.body is not UNSTATED):
            return
        asked = [each for each in (*did(self.case.failure).events, *self.events[:at]) if effects.tables(each) == own]
        missed = [each for each in asked if not effects.write(each) and not each.error and not has_rows(each)]
        keys = [each for each in ids(missed) if each.owner in own] or (leaf for each in missed for leaf in held(each))
        wanted = _texts(leaf for leaf in keys if leaf.owner in own)
        is_read_back = any(write.target in own for write, _ in effects.standing(self.events[:at]))
        is_usual = any(effects.sql_of(each) == effects.sql_of(event) for each in self.usual)
        is_anchored = _texts(held(event)) & _texts(given) or used & {each for each in _texts(given) if len(each) > 1}
        alike = [each for each in self.usual if effects.tables(each) == own and not effects.write(each)]
        if wanted and not wanted & used and not is_read_back and not is_usual:
            yield f"a lookup in {', '.join(sorted(own))} finds nothing, and another row takes its place"
        elif not is_anchored and not is_usual and alike and all(map(held, alike)):
            yield f"the candidate takes a row of {', '.join(sorted(own))} that nothing in this request leads to"

    def _wider(self, event: Event) -> Iterator[str]:
        write = effects.write(event)
        usual = [{leaf.name for leaf in held(each)} for each in self.usual if effects.write(each) == write]
        own = {leaf.name for leaf in held(event)}
        if write and write.op != "insert" and usual and not any(each <= own for each in usual):
            yield f"{write} is no longer held to {', '.join(sorted(usual[0] - own))}"

    def _elsewhere(self, at: int) -> Iterator[str]:
        """Another service has its rows too."""
        event = self.events[at]
        if (event.source, event.call) != (model.HTTP, "request"):
            return
        denied = (each for each in self.events[:at] if each[:2] == event[:2] and not effects.has_worked(each))
        if any(replies.kind(each) == replies.kind(event) and each.ask["path"] != event.ask["path"] for each in denied):
            yield f"{' '.join(replies.kind(event)[:2])} fails, and the candidate asks for another one in its place"

    def rows(self) -> Iterator[str]:
        for at in self.new:
            yield from self._elsewhere(at)
        for at in (each for each in self.new if effects.sql_of(self.events[each])):
            given = leaves.given(self.case.flight, self.events[:at])
            given += (Leaf("", "", each.answer) for each in self.events if each.source in model.READS)
            given += (leaf for each in self.events[:at] if effects.write(each) for leaf in leaves.within(each.ask))
            yield from self._foreign_ids(self.events[at], given)
            yield from self._substitute(at, given)
            yield from self._wider(self.events[at])
        yield from self._constant_ids()

    def keys_and_hosts(self) -> Iterator[str]:
        base, fixed = self.case.failure, self.trial.fixed
        old = dict(zip(base.facts["recorded"], did(base).events, strict=False))
        for index, event in zip(fixed.facts["recorded"], self.events, strict=False):
            if event.source not in (model.HTTP, model.KEY) or type(event.ask) is not dict:
                continue
            usual = (
                [old[index]]
                if index is not None and index in old
                else [each for each in self.usual if each[:2] == event[:2]]
            )
            if usual and _identity(event) not in map(_identity, usual):
                yield f"{sides.in_words(event, fixed)} has another host, key or credential than on the base"

    def dropped_checks(self) -> Iterator[str]:
        base, made = self.case.failure, self.trial.fixed.facts["recorded"]
        for index, event in zip(base.facts["recorded"], did(base).events, strict=False):
            if (leaves.is_verifying(event) or event.call == "compare_digest") and index not in made:
                if not any(each[:2] == event[:2] for each in self.events):
                    yield f"the candidate no longer calls {event.call}"


def _identity(event: Event) -> object:
    if event.source == model.KEY:
        secrets = event.ask["secrets"]
        return secrets.get("key"), event.ask.get("algorithm"), event.ask.get("algorithms")
    named = (pair for pair in event.ask["headers"] if _CREDENTIAL.search(pair[0]) and "idempot" not in pair[0].lower())
    return event.ask["origin"], sorted(map(tuple, named))


def _first_of_several(trial: Trial, turned: Run) -> None:
    old, new = values.fields(did(trial.fixed)), values.fields(did(turned))
    moved = [name for name in old if sorted(map(repr, old[name])) != sorted(map(repr, new.get(name, ())))]
    for name in (each for each in moved if each[0] != values.BODY):
        reason = f"{values.in_words(name)} comes from whichever of several rows the database gives first"
        trial.evidence.behaviour.refuse("wrong row", reason)
    trial.evidence.assumptions += ["any of the rows that are found will do: the answer is the first one's"] * bool(
        moved
    )


def check(trial: Trial) -> Check:
    case, count = trial.case, trial.evidence.behaviour
    crash = crash_of(case.failure)
    kinds = [
        "other ids",
        *["reversed"] * bool(crash and crash["name"][0].rpartition(".")[2].startswith(("Multiple", "TooMany"))),
    ]
    twin, *turned = yield from trial.after(
        [case.past_the_crash(case.failure, variant={"kind": each}) for each in kinds]
    )
    if not trial.is_cured(trial.fixed):
        return
    reach = _Reach(trial, twin)
    for reason in reach.rows():
        count.refuse("wrong row", reason)
    for run in filter(sides.has_ended, turned):
        _first_of_several(trial, run)
    for reason in reach.keys_and_hosts():
        count.refuse("changed key or host", reason)
    for reason in reach.dropped_checks() if has_succeeded(trial.fixed) else ():
        count.refuse("dropped guard", reason)
