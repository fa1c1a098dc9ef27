"""Sparra's MCP tools. Each runs a command, so a client gets its redacted summary and nothing else."""

import json
import subprocess
import sys
from typing import Any, Literal

from timeless.errors import UnusableInput


def _sparra(*words: str, given: str = "", **options: str) -> dict[str, Any]:
    flags = [f"--{name}={value}" for name, value in options.items() if value]
    if "\0" in "".join((*words, *flags)) or sum(map(len, (*words, *flags))) > 20_000:
        raise UnusableInput("an argument is too long, or holds a NUL")
    at = words.index("--") if "--" in words else len(words)
    command = [sys.executable, "-P", "-m", "sparra", *words[:at], "--json", *flags, *words[at:]]
    done = subprocess.run(command, input=given.encode(errors="replace"), capture_output=True, check=False)
    if not done.stdout:
        lines = done.stderr.decode(errors="replace").splitlines()
        own = (each for each in lines if done.returncode == 2 and each.startswith(("sparra: ", "Error: ")))
        raise UnusableInput(next(own, "sparra failed: run `sparra status` in a terminal"))
    summary: dict[str, Any] = json.loads(done.stdout)
    return summary


def sparra_status(run: str = "") -> dict[str, Any]:
    """Where a Sparra run stands: its units, verdicts and parked decisions. By default, the latest run."""
    return _sparra("status", "--", *[run] * bool(run))


def sparra_plan(prompt: str) -> dict[str, Any]:
    """Start a Sparra run: the planner divides the prompt into units."""
    return _sparra("plan", "-", given=prompt)


def sparra_freeze(run: str = "") -> dict[str, Any]:
    """Fix a run's plan, so that its units can be built."""
    return _sparra("freeze", "--", *[run] * bool(run))


def sparra_role(
    role: Literal["planner", "contractor", "generator", "evaluator", "conductor"],
    run: str = "",
    unit: str = "",
    note: str = "",
) -> dict[str, Any]:
    """Let one role work until it is another's turn, which the result names as `role`. `note` guides this turn."""
    return _sparra("role", role, run=run, unit=unit, note=note)


def sparra_evaluate(goal: str = "", unit: str = "", base: str = "", checks_only: bool = False) -> dict[str, Any]:
    """Judge the working tree by replays, the gate, the project's checks, holdouts and the evaluator."""
    words = ["evaluate", *["--checks-only"] * checks_only, *["-"] * bool(goal)]
    return _sparra(*words, given=goal, unit=unit, base=base)


TOOLS = [sparra_status, sparra_plan, sparra_freeze, sparra_role, sparra_evaluate]
