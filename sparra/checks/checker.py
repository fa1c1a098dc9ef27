"""Tries assertions on a version of the project."""

from collections.abc import Callable, Collection
from typing import Any

from sparra.assertions import NEW, Apple, Assertion, Browser, Cli, Command, Graph, Http, Recipe, Replay
from sparra.checks import apple, commands, graph, layout, web
from sparra.checks.bench import Bench, Failed, Seen, Version, bench
from sparra.checks.flights import Flights
from sparra.executor import Executor
from sparra.trees import Trees

_EXERCISERS: dict[type, Callable[[Any, Bench], Seen]] = {
    Command: commands.command,
    Cli: commands.cli,
    Recipe: commands.recipe,
    Http: web.http,
    Browser: web.browser,
    Apple: apple.apple,
}


class Checker:
    def __init__(self, executor: Executor, history: Trees, base: str, before: Callable[[], None]) -> None:
        """`before` is called ahead of each check, and may raise."""
        self.executor, self.history, self.base, self.before = executor, history, base, before
        self.flights = Flights(executor, history, base)

    def tried(self, assertion: Assertion, version: Version, intended: Collection[str] = ()) -> Seen:
        self.before()
        if lack := self.lack(assertion):
            return Seen([lack], is_unrunnable=True)
        try:
            if isinstance(assertion, Graph):
                return graph.check(assertion, self.history.repository, version.commit)
            if isinstance(assertion, Replay):
                return self.flights.fix(assertion, version.commit, intended)
            with bench(self.executor, self.history, version) as place:
                return _EXERCISERS[type(assertion)](assertion, place)
        except Failed as failure:
            return failure.seen

    def lack(self, assertion: Assertion) -> str:
        """What the project's settings would need for it."""
        settings = self.executor.settings
        if isinstance(assertion, Recipe) and assertion.name not in settings.recipes:
            return f"there is no such recipe; there are: {', '.join(settings.recipes) or 'none'}"
        if isinstance(assertion, Apple) and not settings.apple:
            return "the project has configured no Apple app"
        if isinstance(assertion, Cli | Http | Browser) and not assertion.entry:
            configured = settings.cli if isinstance(assertion, Cli) else settings.serve or self.executor.app
            return "it needs an `entry`, since the project has configured none" * (not configured)
        return ""

    def of_a_change(self, assertion: Assertion, version: Version, intended: Collection[str]) -> Seen:
        """A new behaviour that rests on the generator's own tests must be one that the old code fails."""
        seen = self.tried(assertion, version, intended)
        if isinstance(assertion, Command) and assertion.claim == NEW and not assertion.files and not seen.problems:
            kinds = set(map(layout.is_test, self.history.changed(version.parent, version.commit)))
            if kinds == {True, False} and not self.tried(assertion, version._replace(is_undone=True)).problems:
                seen.problems.append("the new tests also pass on the code as it was, so they don't test the change")
        return seen
