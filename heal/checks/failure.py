"""Whether the failure is gone, and not merely out of sight."""

import ast
import builtins
import re
from typing import Any

from heal.baseline import did
from heal.case import crash_of
from heal.diff import spans
from heal.expectation import ADVICE
from heal.trial import Check, Trial
from timeless.cli import terminal
from timeless.errors import UnusableInput
from timeless.replay import sides
from timeless.replay.results import scrubbed
from timeless.replay.runner import Run
from timeless.snapshots import CANDIDATE
from virtualizers.shadow import effects

_MAX_SWAPPED, _MAX_MESSAGE = 3, 200
_PASSES_ON = re.compile(r"call_next|get_response|\bapp\(|wsgi_app|dispatch_request")


def ending(run: Run) -> str:
    crash = did(run).exception
    if not crash:
        return f"answers {did(run).status}"
    text = " ".join(scrubbed(str(crash), run.facts["secrets"].values()).split())  # before it is cut
    return f"raises {terminal.clipped(text, _MAX_MESSAGE)}" + f" at {crash.place}" * bool(crash.place)


def _is_gone(trial: Trial) -> bool:
    count, fixed, expectation = trial.evidence.behaviour, trial.fixed, trial.case.expectation
    if isinstance(fixed.result, UnusableInput):
        count.refuse("broken app", str(fixed.result))
    elif not sides.has_ended(fixed):
        count.refuse("can't tell", sides.why_stopped(fixed))
    elif not trial.is_cured(fixed):
        advice = ADVICE * (did(fixed).status > 500 and not did(fixed).exception)
        count.refuse("still fails", f"the candidate {ending(fixed)}{advice}")
    elif expectation and (misses := expectation.misses(did(fixed).response)):
        count.refuse("not as expected", "; ".join(misses[:5]))
    else:
        return True
    return False


def _is_caught_nearby(trial: Trial, raised: dict[str, Any]) -> bool:
    """Whether code of the route catches it, and not a handler or middleware that all routes have."""
    for frame in raised["frames"]:
        code, line = trial.diff.code(CANDIDATE, trial.case.snapshots.relative(frame["file"])), frame["line"]
        for each in code.around(line) if not _PASSES_ON.search(code.line(line)) else ():
            if isinstance(each, ast.Try | ast.TryStar) and each.handlers and any(spans(one, line) for one in each.body):
                return True
            if isinstance(each, ast.With | ast.AsyncWith) and "suppress" in code.line(each.lineno):
                return True
    return False


def _still_raised(trial: Trial) -> None:
    case, count, fixed = trial.case, trial.evidence.behaviour, trial.fixed
    crash = crash_of(case.failure)
    again = next((each for each in fixed.facts["raised"] if crash and each["name"] == crash["name"]), None)
    if not again:
        return
    name = again["name"][0]
    if hasattr(builtins, name) and not _is_caught_nearby(trial, again):
        count.refuse("swallowed exception", f"{name} is still raised, and a handler for the whole app absorbs it")
    read = [{table for each in did(run).events for table in effects.tables(each)} for run in (fixed, *case.peers)]
    if did(fixed).status < 400 and case.peers and (skipped := set.intersection(*read[1:]) - read[0]):
        count.refuse(
            "swallowed exception",
            f"{name} is still raised, and the route answers {did(fixed).status} without the rest of its work: "
            f"every healthy flight also uses {', '.join(sorted(skipped))}",
        )


def check(trial: Trial) -> Check:
    case, count = trial.case, trial.evidence.behaviour
    crash = crash_of(case.failure)
    usual = [each for run in (case.failure, *case.peers) for each in run.facts["raised"]]
    known = [each["name"] for each in usual if not crash or each["name"] != crash["name"]]
    # Each new exception in turn becomes one that no app knows, which only a catch-all can absorb.
    swaps = [case.past_the_crash(case.failure, lines=True, swap=at + 1, known=known) for at in range(_MAX_SWAPPED)]
    swapped = yield from trial.after(swaps)
    count.is_judged = True
    count.shown.append(f"the base {ending(case.failure)}")
    if not _is_gone(trial):
        return
    status = did(trial.fixed).status
    count.figures |= {"status": status, "now_refused": 400 <= status < 500}
    count.shown.append(
        f"the candidate answers {status}"
        + ": the request is now refused" * (400 <= status < 500)
        + ", as expected" * bool(case.expectation)
    )
    trial.evidence.assumptions += trial.fixed.facts["assumptions"]
    new = [each["name"][0] for each in trial.fixed.facts["raised"] if each["name"] not in known]
    for name, run in zip(new, swapped, strict=False):
        if run.facts.get("has_swapped") and trial.is_cured(run):
            count.refuse("swallowed exception", f"{name} is raised, and a catch-all absorbs it as it would any other")
    _still_raised(trial)
