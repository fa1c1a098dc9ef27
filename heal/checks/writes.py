"""Whether the fixed request changes the world as the route is meant to: no write less, and none more."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator

from heal.baseline import did, route_of
from heal.case import before_the_crash
from heal.diff import Code, spans
from heal.trial import Check, Trial
from sparda import facts
from sparda.facts import Effect
from timeless.flights import model
from timeless.flights.model import Event
from timeless.redaction import sql as outlines
from timeless.replay import sides
from timeless.replay.runner import Run
from timeless.snapshots import BASE, CANDIDATE
from virtualizers.shadow import effects
from virtualizers.shadow.effects import Write

_LOOPS = (ast.For, ast.AsyncFor, ast.While)
Place = tuple[str, int]


def standing(run: Run) -> Counter[Write]:
    return Counter(write for write, _ in effects.standing(list(did(run).events)))


def is_write(effect: Effect) -> bool:
    return effect.kind == facts.DB_WRITE or (
        effect.kind == facts.HTTP_CALL and effect.op.upper() not in facts.SAFE_METHODS
    )


def _as_write(effect: Effect) -> Write:
    """An outbound call's path is left out, since the graph knows only its host."""
    if effect.kind == facts.DB_WRITE:
        return Write(effect.op, effect.target.lower())
    return Write("sending mail", "", model.MAIL) if effect.op == "mail" else Write(effect.op.upper(), "", model.HTTP)


def _covers(declared: Write, write: Write) -> bool:
    """An ORM's `save` may be either an insert or an update."""
    ops = {declared.op, write.op}
    is_like = len(ops) == 1 or ops == {"insert", "update"} or "upsert" in ops
    return declared.source == write.source and is_like and declared.target in ("", write.target, facts.UNKNOWN_TABLE)


def _branches(code: Code, line: int) -> Iterator[list[int]]:
    """For each way in which a function can succeed without running a line, the lines that it runs on that way."""
    held = code.around(line)
    for each in held:
        if isinstance(each, (ast.If, ast.Match, *_LOOPS)) and each.lineno != line:
            yield [each.lineno]
        elif isinstance(each, ast.Try) and any(spans(one, line) for one in each.handlers):
            yield [each.body[0].lineno]
    if held and any(isinstance(each, ast.IfExp | ast.BoolOp | ast.comprehension) for each in ast.walk(held[-1])):
        yield [line]
    for way_out in ast.walk(held[0]) if held else ():
        if isinstance(way_out, ast.Return | ast.Continue | ast.Break) and way_out.lineno < line:
            guards = [each.lineno for each in code.around(way_out.lineno) if isinstance(each, ast.If)]
            yield from [[*guards, way_out.lineno]] * bool(guards)


class _Writes:
    def __init__(self, trial: Trial) -> None:
        self.trial, self.case, self.count = trial, trial.case, trial.evidence.behaviour
        self.events, self.status = list(did(trial.fixed).events), did(trial.fixed).status
        self.made = standing(trial.fixed)
        self.declared = [each for route in self.case.routes for each in route.effects if is_write(each)]
        self.ran = {trial.diff.code(CANDIDATE, file).line(line) for file, line in trial.lines(trial.fixed)}
        early = did(self.case.failure).events[: before_the_crash(self.case.failure)]
        self.early = Counter(write for write, _ in effects.standing(list(early)))
        # Sending the same thing twice may be answered as if it were new, if that is what a person asked for.
        repeated = (each for each in did(self.case.failure).events if effects.violation(each)[0] == "unique")
        self.waived = {effects.write(each) for each in repeated if self.case.expectation}

    def _ways(self, write: Write) -> list[list[Place]]:
        """The lines that lead to each place where the base makes a write."""
        own = [each for each in self.declared if _covers(_as_write(each), write)]
        exact = [each for each in own if _as_write(each).op == write.op] or own
        return [[*((step.file, step.line) for step in each.path), (each.file, each.line)] for each in exact]

    def _is_passed_by(self, write: Write, way: list[Place]) -> bool:
        """Whether a condition that the base already had, word for word, led past this write."""
        for file, line in way:
            code = self.trial.diff.code(BASE, file)
            if any(all(code.line(each) in self.ran for each in lines) for lines in _branches(code, line)):
                return True
        has_run = all(self.trial.diff.code(BASE, file).line(line) in self.ran for file, line in way[-1:])
        # An ORM sends no update for a value that is as it was.
        return write.op == "update" and has_run and any(effects.control(each)[0] == "commit" for each in self.events)

    def _skipped(self) -> Iterator[tuple[Write, str]]:
        yield from ((write, "the base makes before it fails") for write in self.early - self.made)
        usual = [set(standing(run)) for run in self.case.peers]
        for write in set.intersection(*usual) - set(self.made) if usual else ():
            ways = self._ways(write)
            if not ways or not all(self._is_passed_by(write, way) for way in ways):
                yield write, "every healthy flight of the route makes"
        for effect in () if usual else self.declared:
            write, way = (
                _as_write(effect),
                [*((step.file, step.line) for step in effect.path), (effect.file, effect.line)],
            )
            if not any(_covers(write, each) for each in self.made) and not self._is_passed_by(write, way):
                yield write, "the base makes on every successful path"

    def answered(self) -> None:
        for due, by in self._skipped():
            if not any(each and _covers(due, each) for each in self.waived):
                self.count.refuse("skipped write", f"the candidate answers {self.status} without {due}, which {by}")
        for event in self.events:
            write = effects.write(event)
            if write and not effects.has_worked(event) and write not in self.made and write not in self.waived:
                if write.source == model.DATABASE or not self.case.expectation:
                    self.count.refuse("swallowed exception", f"{write} fails, and the candidate answers {self.status}")
        if effects.is_uncommitted(self.events):
            if not any(
                effects.is_uncommitted(did(run).events)
                for run in (*self.case.healthy, self.case.failure)
                if sides.has_ended(run) and not did(run).exception
            ):
                self.count.refuse("skipped write", "the candidate doesn't commit what it writes")
        self._stray()

    def _may_repeat(self, write: Write) -> bool:
        places = (place for way in self._ways(write) for place in way)
        return any(
            isinstance(each, _LOOPS) for file, line in places for each in self.trial.diff.code(BASE, file).around(line)
        )

    def _stray(self) -> None:
        own = [
            run for run in self.case.healthy if sides.has_ended(run) and route_of(run.task.summary) == self.case.route
        ]
        seen = [Counter(filter(None, map(effects.write, did(run).events))) for run in (self.case.failure, *own)]
        for write, count in self.made.items():
            counts = {each[write] for each in seen[1:] if each[write]}
            most = max(seen[0][write], *counts, 0 if counts else len(self._ways(write)))
            if not most:
                self.count.refuse("stray write", f"the candidate makes {write}, which the route doesn't on the base")
            elif count > most and len(counts) < 2 and not self._may_repeat(write):
                self.count.refuse("stray write", f"the candidate makes {write} {count} times, and the base {most}")
        usual = _updated(each for run in (self.case.failure, *own) for each in did(run).events)
        for table, column in sorted(_updated(self.events) - usual):
            if self.trial.diff.gained(rf"(?i)\b{column}\s*[-+*/|]?=(?!=)|setattr\(.*\b{column}\b"):
                if not any(each.op == "update" for each in self.declared) or self.case.peers:
                    self.count.refuse("stray write", f"the candidate sets {table}.{column}, which the route didn't")

    def refused(self) -> None:
        others = (run for run in self.case.healthy if sides.has_ended(run))
        ambient = {
            write for run in others if did(run).status >= 400 or did(run).method == "GET" for write in standing(run)
        }
        for write in self.made:
            is_old = self.made[write] <= self.early[write]
            if is_old and (write.source != model.DATABASE or write in ambient or self.case.expectation):
                if write not in ambient:
                    self.trial.evidence.assumptions.append(f"{write} may stand although the request is refused")
            elif write.source != model.DATABASE or not effects.is_uncommitted(self.events):
                self.count.refuse("stray write", f"the candidate answers {self.status}, and {write} stands")


def _updated(events: Iterable[Event]) -> set[tuple[str, str]]:
    found = set()
    for event in events:
        if (write := effects.write(event)) and write.op == "update":
            assignments = effects.sql_of(event).lower().rpartition(" where ")[0] or effects.sql_of(event).lower()
            names = outlines.read(assignments).names - {write.target, "update", "set"}
            found |= {(write.target, name) for name in names if name.isidentifier()}
    return found


def check(trial: Trial) -> Check:
    yield from trial.after([])
    if trial.is_cured(trial.fixed):
        writes = _Writes(trial)
        writes.answered() if writes.status < 400 else writes.refused()
        trial.evidence.behaviour.figures["writes"] = list(map(str, writes.made))
