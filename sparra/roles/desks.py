"""The tools of each role. The docstrings of the inner functions are written for the model."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from heal.files import Files
from heal.models.tools import Tool, ToolError
from sparra import trees
from sparra.assertions import Probe
from sparra.checks import screening
from sparra.checks.bench import Version
from sparra.checks.checker import Checker
from sparra.policy import rules
from sparra.roles import answers
from sparra.roles.team import Desk, Show
from sparra.state import FOLDER


def _project(checker: Checker, tree: Path) -> Path:
    """A real folder, even where an earlier round has left a link in its place."""
    return trees.cleared(tree, (checker.executor.below / FOLDER).as_posix()).parent


def _runner(checker: Checker, current: Callable[[], str]) -> Tool:
    def run(command: str) -> str:
        """Run one build or test command, such as `python -m pytest -q`, with no shell and no network. It works on a
        copy of the project, so what it writes isn't kept."""
        if not (decision := rules.decide(command)).allowed:
            raise ToolError(f"refused ({decision.rule}): {decision.reason}")
        checker.before()
        with checker.history.copy(current()) as tree:
            ran = checker.executor.run(decision.words, tree)
        return "\n".join([f"It {ran.ending}.", *ran.shown()])

    return Tool(run)


def _prober(checker: Checker, version: Version, show: Show) -> Tool:
    def probe(assertion: str) -> str:
        try:
            given: Probe = answers.parsed(assertion, cast(Any, Probe))
        except ValueError as error:
            raise ToolError(str(error)) from None
        if fault := next(screening.faults(given), None):
            raise ToolError(fault)
        seen = checker.tried(given, version)
        for picture in seen.pictures:
            show(picture)
        return "\n".join(["It fails." if seen.problems else "It holds.", *seen.problems, *seen.evidence, *seen.notes])

    probe.__doc__ = f"Try an assertion of your own on the work. It is JSON, by this schema: {answers.schema(Probe)}"
    return Tool(probe)


@contextmanager
def empty(checker: Checker) -> Iterator[Desk]:
    with tempfile.TemporaryDirectory(prefix="sparra-") as name:
        _project(checker, tree := Path(name).resolve())
        yield Desk(tree)


@contextmanager
def reading(checker: Checker, commit: str) -> Iterator[Desk]:
    with checker.history.copy(commit) as tree:
        folder = _project(checker, tree)
        yield Desk(tree, lambda show: Files(folder).readers())


@contextmanager
def reviewing(checker: Checker, version: Version, pictures: Sequence[bytes]) -> Iterator[Desk]:
    with reading(checker, version.commit) as desk:

        def tools(show: Show) -> list[Tool]:
            return [*desk.tools(show), _runner(checker, lambda: version.commit), _prober(checker, version, show)]

        yield Desk(desk.tree, tools, pictures)


def building(checker: Checker, worktree: Path, start: str) -> Desk:
    folder = _project(checker, worktree)
    runner = _runner(checker, lambda: checker.history.tree_of(worktree, start))
    return Desk(worktree, lambda show: [*Files(folder).tools(), runner])
