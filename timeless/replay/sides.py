"""Replays on two versions of an app, and says what differs. Nothing is masked: both have one configuration."""

import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

from timeless.flights import accepted, describe, model
from timeless.flights.model import Event, Flight
from timeless.redaction.configuration import Configuration
from timeless.replay import aliases, judge, runner
from timeless.replay.matching import Matcher, comparable
from timeless.replay.results import MATCH, Result, scrubbed
from timeless.replay.runner import Place, Run
from timeless.replay.tasks import Task
from timeless.replay.tracing import steady
from timeless.snapshots import BASE, Snapshots

_MAX_SHOWN = 400


class Change(NamedTuple):
    cause: str  # the same for flights that have changed in the same way
    details: list[str]
    is_of_a_key: bool = False


def has_ended(run: Run) -> bool:
    return bool(run.facts.get("has_ended"))


def why_stopped(run: Run) -> str:
    if not isinstance(run.result, Result):
        return str(run.result)
    sides = run.result.divergence
    where = f": {sides.asked[:_MAX_SHOWN]}" + f", at {sides.site}" * bool(sides.site) if sides and sides.asked else ""
    return run.result.reason + where


def calls(flight: Flight) -> list[Event]:
    """Without the reads of a reply's body, which only time its parts."""
    made = (each for each in flight.events if each.source not in (*model.READS, model.SERVER))
    return [each for each in made if (each.source, each.call) != (model.HTTP, "read")]


def in_words(event: Event, run: Run) -> str:
    ask = event.ask | {"secrets": {}} if event.source == model.KEY and type(event.ask) is dict else event.ask
    text: str = scrubbed(describe.question(event.source, event.call, ask), run.facts["secrets"].values())
    return text[:_MAX_SHOWN] + f"  at {event.site}" * bool(event.site)


def _ask(event: Event) -> Any:
    if type(event.ask) is dict and event.source == model.HTTP:
        return event.ask | {"headers": sorted(event.ask["headers"])}
    if type(event.ask) is dict and event.call == "compare_digest":
        return event.ask | {"secrets": sorted(event.ask["secrets"].values(), key=repr)}
    return event.ask


def is_same_call(one: Event, other: Event, flight: Flight) -> bool:
    exact = Matcher(flight._replace(redaction=model.Redaction()))
    return one[:2] == other[:2] and exact.same(_ask(one), _ask(other))


def _differing(old: Event, new: Event) -> str:
    if old[:2] != new[:2] or type(old.ask) is not dict or type(new.ask) is not dict:
        return "another call"
    parts = {name for name in old.ask.keys() | new.ask.keys() if _ask(old).get(name) != _ask(new).get(name)}
    if "secrets" in parts:
        return f"another key or secret in {new.call}"
    if "origin" in parts:
        return "another host"
    return "other headers or another credential in an outbound call" if parts == {"headers"} else "another call"


def changed_calls(old: list[Event], new: list[Event], base: Run, candidate: Run) -> Change | None:
    """The first difference. Lanes may interleave in other ways, so order counts only within one."""
    assert base.replayed
    left, extra, latest = list(enumerate(old)), [], dict[str, int]()
    for event in new:
        found = next((at for at, (_, each) in enumerate(left) if is_same_call(each, event, base.replayed)), None)
        if found is None:
            extra.append(event)
            continue
        position, before = left.pop(found)
        if position < latest.get(before.lane, 0) and before.source != model.KEY and not extra:
            return Change("calls in another order", [f"later than before: {in_words(event, candidate)}"])
        if before.source != model.KEY:
            latest[before.lane] = position
    gone = [each for _, each in left]
    details = [f"-{in_words(each, base)}" for each in gone[:1]] + [
        f"+{in_words(each, candidate)}" for each in extra[:1]
    ]
    if gone and extra:
        return Change(_differing(gone[0], extra[0]), details, gone[0].source in (model.KEY, model.HTTP))
    return Change("a call is no longer made" if gone else "a new call", details) if details else None


def _ending(flight: Flight) -> object:
    return flight.exception and (flight.exception.type, steady(flight.exception.message))


def _inflated(one: Flight, other: Flight) -> tuple[Flight, Flight]:
    old, new = comparable(one.response.body, other.response.body, one.response.headers)
    return one._replace(response=one.response._replace(body=old)), other._replace(
        response=other.response._replace(body=new)
    )


def changed_response(old: Flight, candidate: Run) -> Change | None:
    new = candidate.replayed
    assert new
    if (old.response, _ending(old)) == (new.response, _ending(new)):
        return None
    if _ending(old) != _ending(new):
        cause = f"now raises {new.exception.type}" if new.exception else "no longer raises an exception"
    elif old.status != new.status:
        cause = f"status {old.status} is now {new.status}"
    else:
        cause = "another body" if old.response.body != new.response.body else "other headers"
    lines = judge.diff(*_inflated(old, new), ("base", "candidate"))
    return Change(cause, scrubbed(lines, candidate.facts["secrets"].values()))


def is_accepted(file: Path, candidate: Run) -> bool:
    """Whether a person has accepted the candidate's response, in this file."""
    if not candidate.replayed or not file.exists():
        return False
    local = Configuration(candidate.facts["secrets"], candidate.facts["personal"], frozenset())
    wanted, actual = _inflated(
        aliases.with_local_settings(accepted.applied(candidate.replayed, file), local), candidate.replayed
    )
    return Matcher(wanted).same((*wanted.response, _ending(wanted)), (*actual.response, _ending(actual)))


def change(base: Run, candidate: Run, counts: Callable[[Event], bool] = lambda event: True) -> Change | None:
    """Of a flight that ran to its end on the base."""
    assert base.replayed
    if not has_ended(candidate) or not candidate.replayed:
        sides = candidate.result.divergence if isinstance(candidate.result, Result) else None
        if not sides or not sides.asked:
            return Change(why_stopped(candidate), [])
        details = [f"-{sides.recorded}"] * bool(sides.recorded) + [f"+{sides.asked}"]
        cause = f"{'another' if sides.recorded else 'a new'} call" + f" at {sides.site}" * bool(sides.site)
        return Change(cause, details)
    old, new = (list(filter(counts, calls(each))) for each in (base.replayed, candidate.replayed))
    found = changed_calls(old, new, base, candidate)
    if found and candidate.replayed.exception and not base.replayed.exception:
        return changed_response(base.replayed, candidate)
    return found or changed_response(base.replayed, candidate)


class Sides:
    def __init__(self, snapshots: Snapshots, folder: Path, jobs: int | None = None, place: Place = runner.HERE) -> None:
        """`folder` is where the app runs in the checkout."""
        self.snapshots, self._jobs, self._place = snapshots, jobs or os.cpu_count() or 1, place
        self.below = folder.resolve().relative_to(snapshots.repository.root)
        self._stack, self._checkouts = ExitStack(), list(map(str, snapshots.repository.checkouts()))
        self._hosts: runner.Hosts | None = None
        snapshots.before_closing(self.close)

    def run(self, side: str, tasks: list[Task]) -> list[Run]:
        """In the order of the tasks."""
        if not tasks:
            return []
        if side != BASE:
            self.close()
        if not self._hosts:
            self._stack.enter_context(self.snapshots.in_place(side))
            self._hosts = self._stack.enter_context(closing(runner.Hosts(self._jobs)))
        root = self.snapshots.running
        (root / self.below).mkdir(parents=True, exist_ok=True)
        place = self._place._replace(folder=root / self.below, tree=(str(root), *self._checkouts))
        try:
            done = {id(run.task): run for run in self._hosts.replay(tasks, place)}
        finally:
            if side != BASE:  # which never changes, so its import serves the next call too
                self.close()
        return [done[id(task)] for task in tasks]

    def close(self) -> None:
        self._hosts = None
        self._stack.close()

    def unsteady(self, changed: list[tuple[Run, Change]]) -> set[str]:
        """The ids of the flights that differ from one run of the base to the next, so that no change is to blame."""
        doubted = [
            run
            for run, found in changed
            if found.is_of_a_key or (isinstance(run.result, Result) and run.result.verdict != MATCH)
        ]
        self.close()  # what differs may be drawn at import
        again = self.run(BASE, [run.task for run in doubted])
        return {first.task.id for first, second in zip(doubted, again, strict=True) if change(first, second)}
