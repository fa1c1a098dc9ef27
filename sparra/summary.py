"""The redacted summary of a run: the user's prompt, ids, numbers and the harness's own words.

It is all that the conductor, MCP clients and the bridge get: no model's prose, command's output or holdout.
"""

from typing import Any

import msgspec

from sparra import decisions, halts, queue, state
from sparra.records import Outcome, Plan, Status, Unit, Verdict
from sparra.settings import FAMILIES
from sparra.state import Run
from timeless.cli.terminal import clipped

DONE, PARKED, PLANNED = "done", "parked", "planned"
_ONE_FAMILY = "one family of models both builds and judges"
_UNTRIED = "the plan isn't complete, so the branch hasn't met your own holdouts"
_NO_SANDBOX = "there is no sandbox, so nothing keeps the built code from holdouts, keys or the network"


def _unit(run: Run, unit: Unit, states: dict[str, str], parked: set[str]) -> dict[str, Any]:
    journal = run.unit(unit.id)
    outcome, verdicts = (
        journal.get("outcome", Outcome),
        [each.get("verdict", Verdict) for each in journal.numbered("round")],
    )
    if outcome or unit.id in parked:
        states[unit.id] = outcome.state if outcome else PARKED
    elif any(states.get(each) in ("abandoned", "blocked") for each in unit.needs):
        states[unit.id] = "blocked"
    else:
        has_begun = journal.folder.exists()
        states[unit.id] = "building" if journal.file("contract").exists() else "negotiating" if has_begun else "waiting"
    return {"id": unit.id, "state": states[unit.id], "needs": unit.needs} | {
        "proposals": len(list(journal.numbered("proposal"))),
        "rounds": msgspec.to_builtins(list(filter(None, verdicts))),
        "commit": outcome.commit or None if outcome else None,
    }


def _state(run: Run, status: Status, units: list[dict[str, Any]], verdict: Verdict | None) -> str:
    states = {each["id"]: each["state"] for each in units}
    if state.is_locked(run.lock):
        return "waiting" if status.until else "running"
    if queue.holds(run):
        return "queued"
    if status.state != "idle":
        return {"running": "interrupted", "waiting": "interrupted"}.get(status.state, status.state)
    if verdict:
        return DONE if verdict.outcome == "pass" else verdict.outcome.replace("fail", halts.FAILED)
    if not run.frozen:
        return PLANNED
    if any(
        each["state"] in ("waiting", "negotiating", "building")
        and all(states[one] == "accepted" for one in each["needs"])
        for each in units
    ):
        return "ready"
    return PARKED if PARKED in states.values() else DONE if {*states.values()} == {"accepted"} else halts.FAILED


def of(run: Run) -> dict[str, Any]:
    status, pending, states = run.status, decisions.pending(run), dict[str, str]()
    plan, verdict = run.frozen or run.get("plan", Plan), run.get("verdict", Verdict)
    units = [_unit(run, each, states, {one.unit for one in pending}) for each in (plan.units if plan else ())]
    families = {FAMILIES.get(status.backends.get(each, "")) for each in ("generator", "evaluator")}
    is_one_family = len(families) == 1 and None not in families and not run.order.is_evaluation
    is_partial = 0 < len(run.accepted()) < len(units)
    is_untried = is_partial and any((run.folder.parents[1] / "holdouts").glob("*"))
    return {
        "run": run.id,
        "prompt": clipped(run.order.prompt, 300),
        "state": _state(run, status, units, verdict),
        "reason": halts.CAUSES[status.cause][1] if status.cause in halts.CAUSES else None,
        "role": status.role or None,
        "unit": status.unit or None,
        "until": status.until or None,
        "base": run.order.base,
        "branch": run.branch if run.accepted() else None,
        "backends": status.backends,
        "notes": [_ONE_FAMILY] * is_one_family + [_UNTRIED] * is_untried + [_NO_SANDBOX] * (not status.is_sandboxed),
        "tokens": {"spent": sum(status.tokens.values()), "limit": run.order.tokens},
        "minutes": {"spent": round(status.seconds / 60, 1), "limit": run.order.minutes},
        "units": units,
        "verdict": msgspec.to_builtins(verdict),
        "decisions": [
            {"id": each.id, "unit": each.unit, "question": decisions.QUESTIONS[each.question.kind]}
            | {"facts": each.question.facts, "options": each.question.options}
            for each in pending
        ],
    }
