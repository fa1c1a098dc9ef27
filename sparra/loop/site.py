"""All that the steps of one run share, and how a run is opened and closed."""

import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from heal import sandbox
from sparra import settings, state
from sparra.checks import graph
from sparra.checks.checker import Checker
from sparra.executor import Executor
from sparra.halts import Halt
from sparra.records import Ground, Order
from sparra.roles import messages
from sparra.roles.budget import Budget
from sparra.roles.team import Team
from sparra.state import Home, Run
from sparra.trees import Trees
from timeless import git
from timeless.errors import UnusableInput

Tell = Callable[[str], None]


class Site:
    def __init__(self, home: Home, run: Run, budget: Budget, executor: Executor, history: Trees, tell: Tell) -> None:
        self.home, self.run, self.order, self.budget, self.tell = home, run, run.order, budget, tell
        self.executor, self.settings, self.history = executor, executor.settings, history
        self.checker = Checker(executor, history, run.order.base, budget.check_time)
        self.team = Team(home, {**self.settings.roles, **run.order.roles}, executor, budget, tell)

    @functools.cached_property
    def ground(self) -> Ground:
        def study() -> Ground:
            self.tell("Looking at the project's checks, graph and flights")
            self.checker.require_sound(self.order.base)
            return Ground(bool(graph.routes(self.history.repository, self.order.base)), *self.checker.flights.chosen())

        return self.run.step("ground", Ground, study)

    def about(self, commit: str) -> str:
        return messages.project(self.executor, self.ground, self.history.names(commit))


@contextmanager
def _held(run: Run, patience: float) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(state.locked(run.lock, patience))
        except BlockingIOError:
            raise UnusableInput(f"the run {run.id} is going on in another process") from None
        yield


@contextmanager
def _site(home: Home, run: Run, budget: Budget, is_sandboxed: bool, tell: Tell) -> Iterator[Site]:
    if is_sandboxed:
        sandbox.require()
    repository, chosen = git.needed(home.project, "sparra"), settings.read(home.project)
    budget.may_wait = chosen.on_limit == "wait"
    site = Site(home, run, budget, Executor(repository, home.project, chosen, is_sandboxed), Trees(repository), tell)
    with closing(site.checker.flights):
        yield site


def work_on(
    home: Home,
    run: Run,
    work: Callable[[Site], None],
    is_sandboxed: bool,
    tell: Tell,
    order: Order | None = None,
    patience: float = 1,
) -> None:
    """However it ends, the run's status says so. Only unusable input and our own faults are raised."""
    with _held(run, patience):
        if order not in (None, run.order):
            run.order = run.put("run", order)
        budget = Budget(run, tell)
        try:
            was_sandboxed = budget.status.is_sandboxed and is_sandboxed
            budget.note(state="running", cause="", detail="", role="", unit="", until=0, is_sandboxed=was_sandboxed)
            with _site(home, run, budget, is_sandboxed, tell) as site:
                work(site)
            budget.note(state="idle", role="", unit="")
        except Halt as halt:
            budget.note(state=halt.state, cause=halt.cause, detail=str(halt).encode(errors="replace").decode())
        except Exception as error:
            cause = "setup" if isinstance(error, UnusableInput) else "internal"
            budget.note(state="failed", cause=cause, detail=str(error).encode(errors="replace").decode())
            raise


@contextmanager
def aside(home: Home, run: Run, is_sandboxed: bool, tell: Tell) -> Iterator[Site]:
    """For work about a run, which may have spent its budget. It has one of the same size, and its own status."""
    with _held(run, 1):
        budget = Budget(run, tell, run / "aside")
        with _site(home, run, budget, is_sandboxed, tell) as site:
            yield site
