"""Follows the recording for as long as the code does, and goes on with the shadow where it doesn't."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from timeless import sites
from timeless.flights import describe, model
from timeless.flights.model import Event, Flight, Response
from timeless.replay import caches
from timeless.replay.aliases import scrambled
from timeless.replay.borrowing import Lender
from timeless.replay.playback import Miss, Stop
from timeless.replay.results import INCOMPLETE, Result
from timeless.replay.watching import Watched
from timeless.tape import Lane, Muted
from virtualizers.shadow import effects, leaves, others, replies, statements, variants
from virtualizers.shadow.changes import Violation
from virtualizers.shadow.database import Database
from virtualizers.shadow.others import Others
from virtualizers.shadow.statements import Unsettled

_DONE: dict[str, Any] = {"columns": None, "rows": [], "all": True, "count": -1}
_MAX_UNRECORDED = 1000
_MAX_SHOWN = 300


class Shadowed(Watched):
    """`study` also has `others` (the index), `void` (the events that followed the crash) and `variant`."""

    def __init__(self, flight: Flight, stop: Stop, lender: Lender | None, study: dict[str, Any]) -> None:
        options = study.get("variant", {})
        self._variant = variants.KINDS[options.get("kind", "")](flight, options)
        varied = flight._replace(request=self._variant.request(), events=self._variant.events())
        super().__init__(varied, stop, lender, study)
        self._others = Others(study["others"], flight)
        self._void = {at for at in study.get("void", ()) if flight.events[at].source != model.KEY}
        for queue in self._queues.values():
            for index in self._void.intersection(queue):
                queue.remove(index)
        self.turns.taken(*self._void)
        self._log: list[tuple[Event, int | None]] = []  # in the recording's own terms, with the event that answered
        self._has_left = False
        self._assumed: dict[str, None] = {}

    @staticmethod
    def prepare(study: dict[str, Any]) -> None:
        flights = others.first(study["others"])
        for event in {effects.sql_of(each): each for flight in flights for each in flight.events}.values():
            with suppress(Unsettled):
                if effects.tables(event) and (effects.write(event) or not effects.control(event)[0]):
                    statements.read_all(event.call, event.ask)

    def _undecided(self, asked: Event, why: object) -> NoReturn:
        shown = asked.ask | {"secrets": {}} if asked.source == model.KEY else asked.ask
        question = describe.question(*asked[:2], shown)[:_MAX_SHOWN]
        self.stop(Result(INCOMPLETE, f"{why}: {question}{self._at()}"))

    def _valid(self) -> list[tuple[int, Event]]:
        return [(at, each) for at, each in enumerate(self.flight.events) if at not in self._void]

    def _is_current(self, index: int, asked: Event) -> bool:
        """Whether the code has written what production had by then, so that the recorded answer still holds."""
        if asked.source not in (model.DATABASE, model.CACHE):
            return True
        tables = effects.tables(asked)

        def written(log: list[tuple[Event, int | None]]) -> list[int | None]:
            gone = effects.undone([each for each, _ in log])
            writes = (
                (effects.write(each), source)
                for at, (each, source) in enumerate(log)
                if at not in gone and not each.error
            )
            own = ((write, source) for write, source in writes if write and write.source == asked.source)
            return [source for write, source in own if not tables or write.target in tables]

        return written(self._log) == written([(each, at) for at, each in self._valid() if at < index])

    def _recorded(self, asked: Event) -> int | None:
        waiting = sorted((at, name) for name, queue in self._queues.items() for at in queue)
        for index, name in waiting:
            if self.matcher.asks(self.flight.events[index], *asked[:2], asked.ask) and self._is_current(index, asked):
                self._queues[name].remove(index)
                return index
        for index, name in waiting if self._variant.is_loose else ():
            event = self.flight.events[index]
            if not event.error and event.source == asked.source and replies.kind(event) == replies.kind(asked):
                self._queues[name].remove(index)
                return index
        return None

    def _again(self, asked: Event) -> Event | None:
        """What the flight itself answered to this, if asking twice changes nothing."""
        for index, event in reversed(self._valid()):
            if self.matcher.asks(event, *asked[:2], asked.ask) and self._is_current(index, asked):
                if not effects.has_worked(event) or not effects.write(asked):
                    return replies.whole(event)
        return None

    def _borrowed(self, asked: Event, found: tuple[Event, str] | None, why: object) -> Event:
        if not found:
            self._undecided(asked, why)
        name = effects.write(asked) or (
            " ".join(replies.kind(asked)[:2]) if asked.source != model.DATABASE else "a query"
        )
        self._assumed[f"{name} is answered as it was in the flight {found[1][:12]}"] = None
        return found[0]

    def _from_database(self, asked: Event) -> Event:
        log = [each for each, _ in self._log]
        database = Database(self.flight, [each for _, each in self._valid()], self._others, self._variant.is_fresh)
        try:
            answer, assumed = database.answer(asked, log)
        except Violation as problem:
            self._undecided(asked, f"the database would refuse this, since {problem}")
        except Unsettled as problem:
            if any(each.error and effects.write(each) for _, each in self._valid()) or any(
                write.target in effects.tables(asked) for write, _ in effects.standing(log) if not effects.write(asked)
            ):
                self._undecided(asked, problem)
            lend = replies.alike if effects.write(asked) else replies.same
            is_theirs = not any(self._variant.is_fresh(each.value) for each in leaves.within(asked.ask["parameters"]))
            return self._borrowed(asked, lend(asked, self._others) if is_theirs else None, problem)
        self._assumed |= dict.fromkeys(sorted(assumed))
        like = next(
            (each for _, each in self._valid() if effects.sql_of(each) and not each.error and each.answer["rows"]), None
        )
        # A row factory may be the connection's, which the question doesn't name.
        form = (
            {"made": like.answer["made"]}
            if like
            and like.answer.get("made") in ("dict", "Row", "DictRow")
            and like.ask.get("rows") == asked.ask.get("rows")
            else {}
        )
        return asked._replace(answer=answer | form)

    def _from_outside(self, asked: Event) -> Event:
        namesakes = [
            (at, each)
            for at, each in self._valid()
            if each.source == asked.source and replies.kind(each) == replies.kind(asked)
        ]
        waiting = {at for queue in self._queues.values() for at in queue}
        # Production was told something about this. Only a request that it was told is malformed may be put another way.
        is_replaced = asked.source == model.HTTP and any(
            (at in waiting or not effects.has_worked(each)) and (each.error or each.answer["status"] not in (400, 422))
            for at, each in namesakes
        )
        found = None if effects.write(asked) else replies.same(asked, self._others)
        if not found and is_replaced:
            self._undecided(asked, "the code sends another request than production did, and no flight saw its reply")
        return self._borrowed(
            asked, found or replies.alike(asked, self._others), "no healthy flight of the route made this call"
        )

    def _unrecorded(self, asked: Event) -> Event | Miss:
        if sum(index is None for _, index in self._log) > _MAX_UNRECORDED:
            self._undecided(asked, f"the code makes more than {_MAX_UNRECORDED} calls that weren't recorded")
        if action := effects.control(asked)[0]:
            if action == "commit" and effects.is_uncommitted(each for each, _ in self._log):
                self._assumed["the commit succeeds"] = None
            return asked._replace(answer=_DONE if asked.ask and "sql" in asked.ask else None)
        has_raced = any(effects.violation(each)[0] == "unique" for each, _ in self._log)  # so a row has come since
        if not (has_raced and effects.sql_of(asked) and not effects.write(asked)) and (again := self._again(asked)):
            if asked.source != model.KEY:
                self._assumed["a call that is made again gets the answer that it got before"] = None
            return again
        if asked.source == model.KEY:
            if not leaves.is_verifying(asked):
                return Miss.INERT
            return self._variant.unrecorded_check(asked) or self._undecided(
                asked, "a check that production didn't make needs its key"
            )
        if effects.sql_of(asked):
            return self._from_database(asked)
        return self._from_outside(asked)

    def _find(self, lane: Lane, asked: Event) -> int | Event | Miss:
        if not self._has_left:
            if (found := self._in_order(lane, *asked[:2], asked.ask)) is not None:
                return found
            self._has_left = True
            self.turns.give_up()
        if (index := self._recorded(asked)) is not None:
            return index
        return self._warm(caches.running_cache(), *asked[:2], asked.ask, None) or self._unrecorded(asked)

    def _answer(self, lane: Lane, source: str, call: str, ask: Any) -> int | Event | Miss:
        try:
            asked = Event(source, call, lane.name, ask, None, None, None, 0, 0)
            restored = self._variant.question(asked)
            if isinstance(found := self._find(lane, restored), Miss):
                return found
            index, event = (
                (found, self.flight.events[found])
                if isinstance(found, int)
                else (None, found._replace(began=0, took=0))
            )
            committed = {"committed": True} if self.autocommits and type(event.answer) is dict else None
            self._log.append(
                (
                    event._replace(ask=restored.ask, answer=event.answer | committed if committed else event.answer),
                    index,
                )
            )
            if (varied := self._variant.answer(asked, event, index)) == event:
                return found if index is not None else event
            self.turns.taken(*[index] if index is not None else [])
            return varied
        except Exception as error:  # the app must not get a fault of ours to catch
            self.stop(Result(INCOMPLETE, f"the shadow failed with {type(error).__name__}: {error}{self._at()}"))

    def call(self, lane: Lane, source: str, call: str, ask: Any, run: Callable[[], Any]) -> Any:
        if source != model.KEY or caches.is_importing():
            return super().call(lane, source, call, ask, run)
        event = self.ask(lane, source, call, ask)
        with Muted():
            if event:
                return self.thaw(event.answer)
            result = run()
            if caches.running_cache():
                return result
            if call != "compare_digest" and "cipher" not in call:  # what this machine's key made must not be kept
                result = scrambled(result)
            self._assumed[f"{call} works with production's key as it does with this machine's"] = None
            self.calls.append(
                self._event(lane, source, call, self.copy(ask), sites.asker())._replace(answer=self.copy(result))
            )
            self.recorded.append(None)
            return result

    def account(self, response: Response | None) -> tuple[Flight, dict[str, Any]]:
        flight, facts = super().account(response)
        return flight, facts | {"assumptions": list(self._assumed), "back": self._variant.back}
