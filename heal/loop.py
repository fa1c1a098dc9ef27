"""Hands a failure to a fixer in a worktree of its own, round after round, until a fix is accepted."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from heal import branch, brief, jail, proof
from heal.builtin import BuiltIn, FixerStopped
from heal.case import Case
from heal.evidence import CLOSED
from timeless import git
from timeless.git import Repository
from timeless.replay import runner

ROUND_SECONDS = 1800
_NO_HOOKS = ("-c", "core.hooksPath=/dev/null")


class Fixer(NamedTuple):
    agent: str | None
    provider: str | None
    model: str | None
    rounds: int
    tokens: int
    is_sandboxed: bool
    allowed: tuple[Path, ...]


@contextmanager
def _worktree(repository: Repository, commit: str) -> Iterator[Repository]:
    with tempfile.TemporaryDirectory(prefix="sparda-heal-") as name:
        folder = Path(name).resolve() / repository.root.name
        repository.run(*_NO_HOOKS, "worktree", "add", "--quiet", "--detach", str(folder), commit)
        try:
            yield git.needed(folder, "sparda heal")
        finally:
            repository.ask("worktree", "remove", "--force", "--force", str(folder))


class _Agent:
    """Any command. It has no memory, so each round it gets the whole brief."""

    spent = None

    def __init__(self, case: Case, fixer: Fixer, worktree: Path) -> None:
        self._folder, self._scratch, self._told = worktree / case.sides.below, worktree.with_name(".scratch"), ""
        self._scratch.mkdir()
        walls = jail.for_an_agent(case, worktree, self._scratch, fixer.allowed) if fixer.is_sandboxed else []
        self._command = [*walls, "/bin/sh", "-c", fixer.agent or ""]
        self._environment = (jail.environment() if fixer.is_sandboxed else dict(os.environ)) | {
            "TMPDIR": str(self._scratch),
            "XDG_CACHE_HOME": str(self._scratch),
            "SPARDA_BRIEF": str(self._scratch.with_name(".brief.md")),
        }

    def attempt(self, message: str) -> None:
        self._told = self._told or message
        file = Path(self._environment["SPARDA_BRIEF"])
        file.write_text(message if message == self._told else f"{self._told}\n{message}", encoding="utf-8")
        with (
            file.open("rb") as given,
            subprocess.Popen(
                self._command, cwd=self._folder, env=self._environment, stdin=given, stdout=sys.stderr, process_group=0
            ) as process,
        ):
            try:
                code = process.wait(ROUND_SECONDS)
            except subprocess.TimeoutExpired:
                raise FixerStopped(f"the agent didn't end within {ROUND_SECONDS // 60} minutes") from None
            finally:
                with suppress(ProcessLookupError):  # what it left running could edit on while the tree is judged
                    os.killpg(process.pid, signal.SIGKILL)
        if code:
            raise FixerStopped(f"the agent's command exited with {code}")


def _round(case: Case, working: Repository) -> dict[str, Any]:
    trial = proof.judged(case, working)
    if (report := proof.report(trial))["verdict"] != CLOSED:
        try:
            return report | {"branch": branch.commit(case, branch.regression_test(trial), report)}
        except branch.NoTest as problem:
            trial.evidence.behaviour.refuse("no regression test", str(problem))
    return proof.report(trial) | {"branch": None}


def heal(case: Case, fixer: Fixer, tell: Callable[[str], None]) -> dict[str, Any]:
    case.study(jail.for_replays(case, fixer.allowed) if fixer.is_sandboxed else runner.HERE)
    rounds: list[dict[str, Any]] = []
    with _worktree(case.options.repository, case.options.base) as working:
        if case.not_reproduced():
            return _round(case, working) | {"rounds": rounds, "tokens": None}
        worker = (
            BuiltIn(fixer.provider, fixer.model, working.root, fixer.tokens)
            if fixer.provider
            else _Agent(case, fixer, working.root)
        )
        message, stopped = brief.written(case), ""
        while True:
            tell(f"Round {len(rounds) + 1} of at most {fixer.rounds}, for {case.task.id[:12]}")
            try:
                worker.attempt(message)
            except FixerStopped as problem:
                stopped = str(problem)
            report = _round(case, working)  # what a fixer left when it stopped may still be a fix
            rounds.append({"verdict": report["verdict"], "reasons": report["reasons"]})
            if report["branch"] or stopped or len(rounds) == fixer.rounds:
                break
            tell(f"Refused: {report['reasons'][0]}")
            message = brief.refusal(report)
    if not report["branch"]:
        why = stopped or f"it has had its {fixer.rounds} round{'s' * (fixer.rounds != 1)}"
        report["reasons"] = [*report["reasons"], case.scrubbed(f"the fixer stopped: {why}")]
    return report | {"rounds": rounds, "tokens": worker.spent}
