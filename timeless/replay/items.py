"""A flight as one of pytest's tests. Each worker imports the app once, in a process of its own."""

import io
import os
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout, suppress
from pathlib import Path

import pytest

from timeless import settings
from timeless.cli import terminal, verdicts
from timeless.errors import UnusableInput
from timeless.flights import container
from timeless.flights.store import Store
from timeless.replay import apps
from timeless.replay.runner import Hosts
from timeless.replay.tasks import Planner, Task

_HOSTS = pytest.StashKey[Hosts]()


class FlightItem(pytest.Item):
    def _planned(self) -> tuple[Task, Path]:
        """With the folder that the app runs in: the nearest above the flight that has it, or else pytest's own."""
        given, started_in = self.config.getoption("timeless_app"), self.config.invocation_params.dir
        process = container.load(self.path).process
        above = [each for each in self.path.parents if each.is_relative_to(self.config.rootpath) or started_in == each]
        for folder in (*above, started_in):
            with chdir(folder):
                app = given or settings.read().app
                if apps.is_local(app or process.app):
                    break
        with chdir(folder):
            return Planner(Store(self.path.parent), app).task(self.path), folder

    def runtest(self) -> None:
        if _HOSTS not in self.config.stash:
            self.config.stash[_HOSTS] = Hosts()
            self.config.add_cleanup(self.config.stash[_HOSTS].close)
        try:
            task, folder = self._planned()
            result = self.config.stash[_HOSTS].replay(task, folder).result
        except UnusableInput as problem:
            result = problem
        if isinstance(result, UnusableInput):
            pytest.fail(terminal.safe(str(result).replace("--app", "--timeless-app")), pytrace=False)
        if not result.passed:
            with redirect_stdout(io.StringIO()) as shown:
                verdicts.report([(task, result)])
            advice = f"\nIf that is meant: timeless accept {os.path.relpath(self.path)}" * bool(result.diff)
            pytest.fail(shown.getvalue().rpartition("\n\n")[0] + advice, pytrace=False)

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, self.name


class FlightFile(pytest.File):
    def collect(self) -> Iterator[FlightItem]:
        name = "flight"
        with suppress(UnusableInput):  # then its test says what is wrong, and the others still run
            summary = container.load_summary(self.path)[1]
            name = terminal.safe(f"{summary.method} {summary.route or summary.path}").replace("::", ":")
        yield FlightItem.from_parent(self, name=terminal.clipped(name, 100))
