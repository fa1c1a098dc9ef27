"""Tries assertions on a version of the project."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from sparra.assertions import NEW, Apple, Assertion, Browser, Cli, Command, Graph, Http, Recipe, Replay
from sparra.checks import apple, commands, graph, layout, web
from sparra.checks.bench import Bench, Failed, Seen, Version, bench
from sparra.checks.flights import Flights
from sparra.executor import Executor
from sparra.policy import rules
from sparra.trees import Trees
from timeless.errors import UnusableInput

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

    def _doubts(self, assertion: Command, version: Version, seen: Seen) -> Iterator[str]:
        """Of a command that passed: whether it could have failed."""
        changed, runner = self.history.changed(version.parent, version.commit), rules.decide(assertion.run).runner

        def passes(**how: Any) -> bool:
            return not self.tried(assertion, version._replace(**how)).problems

        is_steered = bool(layout.steering(self.history.repository, version.parent, version.commit, changed))
        if assertion.files or version.withheld:
            # Withheld files may all be another holdout's.
            is_given = assertion.files or is_steered or any(each in assertion.run for each in version.withheld)
            if is_given and runner not in commands.RUNNERS_OF_PYTHON and passes(is_broken=True):
                yield "it also passes with a fault in the tests that it was given, so they aren't run to their end"
            return
        if assertion.claim == NEW and {*map(layout.is_test, changed)} == {True, False} and passes(is_undone=True):
            yield "the new tests also pass on the code as it was, so they don't test the change"
        if assertion.claim == NEW and all(map(layout.is_test, changed)) and passes(is_spoilt=True):
            yield "the new tests also pass with garbage in place of the code"
        if not is_steered:
            return
        if passes(is_spoilt=True) and not passes(commit=version.parent, is_spoilt=True):
            yield "it can no longer fail: it also passes with garbage in place of the code"
        edited = tuple(each.removesuffix(".py").rpartition("/")[2] for each in changed if layout.is_test(each))
        before = self.tried(assertion, version._replace(commit=version.parent)).tests if seen.tests else set()
        lost = sorted(each for each in before - seen.tests if {*re.split("[.:]", each)}.isdisjoint(edited))
        yield from (f"{each} passed before, and is no longer run" for each in lost[:10])

    def of_a_change(self, assertion: Assertion, version: Version, intended: Collection[str]) -> Seen:
        seen = self.tried(assertion, version, intended)
        if isinstance(assertion, Command) and not seen.problems:
            seen.problems += self._doubts(assertion, version, seen)
        return seen

    def require_sound(self, commit: str) -> None:
        """A check of the user's that can't run would spend every round, and one that can't fail would pass them."""
        has_code = any(map(layout.is_product, self.history.names(commit)))
        for command in self.executor.settings.checks:
            seen = self.tried(Command(says="a check", run=command), Version(commit, commit, is_spoilt=True))
            if seen.is_unrunnable:
                raise UnusableInput(f"a check of [tool.sparra] can't be run: {seen.problems[0]}")
            if has_code and "test" in command and not seen.problems:
                raise UnusableInput(
                    f"the check `{command}` can't fail: it also passes with garbage in place of the code. "
                    "If it tests an installed copy of the project, install that as editable"
                )
