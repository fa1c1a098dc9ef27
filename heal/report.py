"""A verdict, for a terminal."""

from typing import Any

from heal.evidence import CLOSED, PROVEN
from timeless.cli import verdicts
from timeless.cli.terminal import clipped, say

TITLES = {"behaviour": "Behaviour", "laws": "Laws", "regressions": "No regressions"}
_STATES = {True: ("holds", "green"), False: ("fails", "red"), None: ("not judged", "dim")}
_WIDTH = 600


def show(report: dict[str, Any]) -> None:
    say((report["flight"][:12], "cyan"), f"  {clipped(report['route'])}  ", (report["failure"], "dim"))
    if report["changed"]:
        say((f"  {'Changed':<16}", "bold"), clipped(", ".join(report["changed"]), _WIDTH))
    listed = set()
    for name, count in report["evidence"].items():
        say((f"  {TITLES[name]:<16}", "bold"), _STATES[count["holds"]])
        for line in count["shown"]:
            say(f"    {clipped(line, _WIDTH)}")
        for each in count["refusals"]:
            say((f"    {each['rule']}: ", "red"), clipped(each["reason"], _WIDTH))
            verdicts.diff(each["details"])
            listed.add(f"{each['rule']}: {each['reason']}")
        for line in count["notes"]:
            say((f"    {clipped(line, _WIDTH)}", "dim"))
    if report["assumptions"] and not listed:
        say(("  Assumptions", "bold"))
        for line in report["assumptions"]:
            say((f"    {clipped(line, _WIDTH)}", "yellow"))
    for line in (each for each in report["reasons"] if each not in listed):
        say((f"  {clipped(line, _WIDTH)}", "red"))
    style = {PROVEN: "green", CLOSED: "red"}.get(report["verdict"], "yellow")
    where = f", on the branch {report['branch']}" if report.get("branch") else ""
    say((report["verdict"], f"bold {style}"), f" against {report['base'][:12]}{where}")
