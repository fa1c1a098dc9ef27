"""Judges a working tree against the base, and gives the verdict with its evidence."""

from collections.abc import Collection
from typing import Any

from heal.baseline import route_of
from heal.case import Case
from heal.checks import answers, counterfactuals, edits, failure, graph, healthy, reach, shape, twins, writes
from heal.trial import Trial
from timeless.flights.model import Summary
from timeless.flights.store import FLIGHT, STARTUP
from timeless.git import Repository
from timeless.replay.results import scrubbed

_CHECKS = (failure, writes, shape, answers, reach, twins, edits, healthy, counterfactuals)


def judged(case: Case, working: Repository, intended: Collection[str] = ()) -> Trial:
    trial = Trial(case, working, intended)
    if why := case.not_reproduced():
        trial.evidence.behaviour.refuse("not reproduced", why)
    elif all(name.lower().endswith((FLIGHT, STARTUP)) for name in case.snapshots.changed):
        trial.evidence.behaviour.refuse(
            "no change", f"the code is that of the base, which {failure.ending(case.failure)}"
        )
    else:
        trial.judge(each.check(trial) for each in _CHECKS)
        graph.check(trial)
    return trial


def about(flight_id: str, summary: Summary) -> dict[str, Any]:
    cause = f"{summary.exception} at {summary.place}" if summary.exception else f"status {summary.status}"
    return {"flight": flight_id, "route": route_of(summary), "failure": cause}


def heading(case: Case) -> dict[str, Any]:
    return about(case.task.id, case.task.summary) | {"base": case.options.base}


def report(trial: Trial) -> dict[str, Any]:
    case = trial.case
    found = trial.evidence.as_json(case.options.requires_proof)
    secrets = trial.fixed.facts.get("secrets", {}).values() if trial.runs else ()
    found["changed"] = [name for name in case.snapshots.changed if not name.lower().endswith((FLIGHT, STARTUP))]
    expected = {"expect": case.expectation.text} if case.expectation else {}
    document: dict[str, Any] = case.scrubbed(
        scrubbed({"verdict": found["verdict"]} | heading(case) | expected | found, secrets)
    )
    return document
