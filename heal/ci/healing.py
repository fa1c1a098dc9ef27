"""Runs `sparda heal --failures`, and keeps what came of it for the step that opens the pull requests."""

import json
from typing import Any

from heal.ci import job, markdown
from heal.ci.markdown import code

OUTCOMES = "outcomes.json"
Outcome = dict[str, Any]  # of one failure, as `sparda heal --failures --json` prints it


def _described(outcome: Outcome) -> list[str]:
    if not outcome["branch"]:
        ending = "**not healed**"
    elif outcome["is_new"]:
        ending = f"**{outcome['verdict']}**, on {code(outcome['branch'])}"
    else:
        ending = f"not tried, since {code(outcome['branch'])} exists"
    listed = [*map(code, outcome["reasons"]), *(f"assumed: {code(each)}" for each in outcome["assumptions"])]
    return [f"{code(outcome['failure'])} on {code(outcome['route'])}: {ending}.", markdown.items(listed)]


def run() -> int:
    job.kept(OUTCOMES).write_text("[]")
    given = job.options("since", "agent", "fixer", "model", "rounds", "tokens", "require", "app", "store")
    given += (f"--allow={line.strip()}" for line in job.given("allow").splitlines() if line.strip())
    answer = job.ask("sparda", "heal", "--failures", *given)
    job.kept(OUTCOMES).write_text(json.dumps(outcomes := answer.report or []))
    blocks = [block for outcome in outcomes for block in _described(outcome)]
    if answer.code and all(outcome["branch"] for outcome in outcomes):  # then only its own words say why
        blocks += "`sparda heal` failed:", markdown.block(answer.errors.splitlines()[-20:])
    job.summarize(["## Heal", *(blocks or ["There is no failure in this period."])])
    return answer.code
