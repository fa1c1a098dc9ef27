"""A flight as one of pytest's tests. Each worker imports the app once, in a process of its own."""

import io
import os
import shlex
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout, suppress
from pathlib import Path

import pytest

from timeless import settings
from timeless.cli import terminal, verdicts
from timeless.errors import UnusableInput
from timeless.flights import container, model
from timeless.flights.store import Store
from timeless.replay import apps
from timeless.replay.results import DIFFERS, Result
from timeless.replay.runner import Hosts, Place
from timeless.replay.tasks import Planner, Task

_HOSTS = pytest.StashKey[Hosts]()


@contextmanager
def _environment(config: pytest.Config) -> Iterator[None]:
    """The app gets pytest's `pythonpath`, and no sign that it is under test: production had none."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PYTEST_")]:
            patch.delenv(name)
        if folders := config.getini("pythonpath"):
            patch.setenv("PYTHONPATH", os.pathsep.join(map(str, folders)), prepend=os.pathsep)
        yield


class FlightItem(pytest.Item):
    def _folders(self) -> list[Path]:
        """Where the app may be: above the flight within its project, or where pytest looks for modules."""
        above = list(self.path.parents)
        top = next((each for each in above if (each / ".git").exists()), self.config.rootpath)
        inside = [each for each in above if each.is_relative_to(top)]
        return [*inside, self.config.rootpath, *self.config.getini("pythonpath"), self.config.invocation_params.dir]

    def _planned(self) -> tuple[Task, Path]:
        """With the folder that the app runs in: the first that has it, or else the one where pytest was started."""
        given, flight = self.config.getoption("timeless_app"), container.load(self.path)
        job = f"{flight.request.server['module']}:job" if flight.request.interface == model.JOB else ""
        for folder in filter(Path.is_dir, self._folders()):
            with chdir(folder):
                app = given or settings.read().app
                if apps.is_local(app or job or flight.process.app):
                    break
        with chdir(folder):
            return Planner(Store(self.path.parent), app).task(self.path), folder

    def _failure(self, task: Task, result: Result, folder: Path) -> str:
        with redirect_stdout(io.StringIO()) as shown:
            verdicts.report([(task, result)])
        report = shown.getvalue().rpartition("\n\n")[0]  # without the totals
        if result.verdict != DIFFERS:
            return report
        app, started_in = self.config.getoption("timeless_app"), self.config.invocation_params.dir
        command = shlex.join(["timeless", "accept", os.path.relpath(self.path, folder), *(["--app", app] * bool(app))])
        move = f"cd {shlex.quote(os.path.relpath(folder, started_in))} && " * (folder != started_in)
        return f"{report}\nIf that is meant: {terminal.safe(move + command)}"

    def runtest(self) -> None:
        if _HOSTS not in self.config.stash:
            self.config.stash[_HOSTS] = Hosts()
            self.config.add_cleanup(self.config.stash[_HOSTS].close)
        try:
            task, folder = self._planned()
            with _environment(self.config):
                result = self.config.stash[_HOSTS].replay([task], Place(folder))[0].result
        except UnusableInput as problem:
            result = problem
        if isinstance(result, UnusableInput):
            pytest.fail(terminal.safe(str(result).replace("pass --app", "pass --timeless-app")), pytrace=False)
        if not result.passed:
            pytest.fail(self._failure(task, result, folder), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name  # pytest can't skip an item that has no line


class FlightFile(pytest.File):
    def collect(self) -> Iterator[FlightItem]:
        name = "flight"
        with suppress(UnusableInput):  # then its test says what is wrong, and the others still run
            summary = container.load_summary(self.path)[1]
            name = terminal.safe(f"{summary.method} {summary.route or summary.path}").replace("::", ":")
        yield FlightItem.from_parent(self, name=terminal.clipped(name, 100))
