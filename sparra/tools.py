"""Sparra's MCP tools. Each runs a command, so a client gets its redacted summary and nothing else."""

from typing import Any, Literal

from timeless.cli import calling


def _sparra(
    command: str, *operands: str, is_checks_only: bool = False, given: str = "", **options: str
) -> dict[str, Any]:
    flags = ["--checks-only"] * is_checks_only
    summary: dict[str, Any] = calling.run(
        f"sparra {command}", *filter(None, operands), flags=flags, given=given, **options
    )
    return summary


def sparra_status(run: str = "") -> dict[str, Any]:
    """Where a Sparra run stands: its units, verdicts and parked decisions. By default, the latest run."""
    return _sparra("status", run)


def sparra_plan(prompt: str) -> dict[str, Any]:
    """Start a Sparra run: the planner divides the prompt into units."""
    return _sparra("plan", "-", given=prompt)


def sparra_freeze(run: str = "") -> dict[str, Any]:
    """Fix a run's plan, so that its units can be built."""
    return _sparra("freeze", run)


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
    return _sparra("evaluate", "-" * bool(goal), is_checks_only=checks_only, given=goal, unit=unit, base=base)


TOOLS = [sparra_status, sparra_plan, sparra_freeze, sparra_role, sparra_evaluate]
