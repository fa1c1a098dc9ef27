"""A run's summary on a terminal, and the exit code that goes with it."""

import os
import sys
import time
from typing import Any

from sparra import summary
from sparra.records import Checked, Review
from sparra.state import Journal, Run
from timeless.cli import terminal
from timeless.cli.terminal import say

UNFINISHED = 3
_CODES = {summary.DONE: 0, summary.PLANNED: 0, "failed": 1}
_STYLES = dict.fromkeys(("done", "accepted", "pass"), "green") | dict.fromkeys(("failed", "abandoned", "fail"), "red")
_NEXT = {
    "planned": "Read and edit {folder}/plan.json, then: sparra freeze {number}",
    "ready": "To go on: sparra build {number}",
    "paused": "To go on: sparra role {role} --run {number}, or sparra resume {number}",
    "queued": "To start the queue: sparra queue run",
    "parked": "To go on: sparra answer UNIT CHOICE --run {number}, then sparra resume {number}",
    **dict.fromkeys(("new", "stopped", "interrupted"), "To go on: sparra resume {number}"),
}


def tell(text: str) -> None:
    say((text, "dim"), file=sys.stderr)


def styled(word: str) -> tuple[str, str]:
    return word, _STYLES.get(word, "yellow")


def _verdict(label: str, verdict: dict[str, Any]) -> None:
    held, checks = verdict["holdouts"], verdict["checks"]
    parts = [f"{checks['passed']} of {sum(checks.values())} checks passed"]
    parts += [f"{held['passed']} of {sum(held.values())} holdouts"] if held and sum(held.values()) else []
    parts += [f"the evaluator says {verdict['evaluator']} ({verdict['score']})"] * bool(verdict["evaluator"])
    say(f"    {label}  ", styled(verdict["outcome"]), (f"  {', '.join(parts)}", "dim"))
    for reason in verdict["reasons"]:
        say(f"      {reason}")


def _show(run: Run, shown: dict[str, Any]) -> None:
    say((shown["run"], "bold"), "  ", styled(shown["state"]), f": {shown['reason']}" * bool(shown["reason"]))
    if shown["reason"] and (detail := run.status.detail):
        say(f"  {terminal.clipped(detail, 600)}")
    if shown["state"] in ("running", "waiting") and shown["role"]:
        until = time.strftime(", until %H:%M", time.localtime(shown["until"])) if shown["until"] else ""
        say(f"  the {shown['role']}{until}")
    for unit in shown["units"]:
        say(f"  {unit['id']}  ", styled(unit["state"]), (f"  {(unit['commit'] or '')[:12]}".rstrip(), "dim"))
        for number, verdict in enumerate(unit["rounds"], start=1):
            _verdict(f"round {number}", verdict)
    if shown["verdict"]:
        _verdict("the working tree", shown["verdict"])
    for each in shown["decisions"]:
        say((f"  {each['unit']}: {each['question']}", "bold"), f" ({', '.join(each['options'])})")
        for fact in each["facts"]:
            say(f"      {fact}")
    for note in shown["notes"]:
        say(("Note: ", "yellow"), note)
    folder = os.path.relpath(run.folder)
    say((f"{shown['tokens']['spent']:,} tokens, {shown['minutes']['spent']:g} minutes. Reports: {folder}", "dim"))
    if shown["branch"]:
        say("Accepted work is on the branch ", (shown["branch"], "bold"))
    if advice := _NEXT.get("stopped" if shown["reason"] and shown["state"] == "failed" else shown["state"]):
        if not run.order.is_evaluation:
            say(advice.format(folder=folder, number=run.id.partition("-")[0], role=shown["role"]))


def code(shown: dict[str, Any]) -> int:
    return _CODES.get(shown["state"], UNFINISHED)


def report(run: Run, as_json: bool) -> int:
    shown = summary.of(run)
    terminal.print_json(shown) if as_json else _show(run, shown)
    return code(shown)


def findings(place: Journal) -> None:
    """What spoke against a change, for a person. It isn't redacted."""
    checked, review = place.get("checks", Checked) or Checked([]), place.get("review", Review)
    for result in (each for each in checked.results if not each.passed):
        say((f"{result.id} failed", "bold red"))
        for line in result.evidence[:40]:
            say(f"  {terminal.clipped(line, 400)}")
    for line in checked.concerns:
        say((line, "yellow"))
    for each in review.findings if review else ():
        say((f"{each.severity}: ", "yellow"), each.text, (f"  {terminal.clipped(each.evidence, 400)}", "dim"))
