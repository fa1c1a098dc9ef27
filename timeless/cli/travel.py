"""`timeless replay --trace` and `--at`."""

import json
import os
from pathlib import Path
from typing import Any

import click

from timeless.cli import terminal, verdicts
from timeless.cli.terminal import clipped, say
from timeless.replay.runner import Run

Place = tuple[str, int]
_SHOWN_STEPS = 200


def places(context: object, parameter: object, given: tuple[str, ...]) -> list[Place]:
    found = []
    for file, _, line in (each.rpartition(":") for each in given):
        if not file or not line.strip().isdecimal() or not int(line[:20]) > 0:
            raise click.BadParameter("expected a file and a line, such as app/orders.py:42")
        if not os.path.isfile(file):
            raise click.BadParameter(f"there is no file {file} in {Path.cwd()}")
        found.append((os.path.realpath(file), int(line[:20])))
    return found


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def show_trace(trace: dict[str, Any]) -> None:
    """A step holds what the line before it changed."""
    lines, steps = {file: text.split("\n") for file, text in trace["sources"].items()}, trace["steps"]
    if len(steps) > _SHOWN_STEPS:
        say((f"{len(steps) - _SHOWN_STEPS:,} earlier steps are not shown.", "dim"))
    running = None
    for step in steps[-_SHOWN_STEPS:]:
        frame = trace["frames"][step["frame"]]
        if running != (running := step["frame"]):
            say((frame["function"], "bold"), (f"  {frame['file']}", "dim"))
        for name, value in step.get("changed", {}).items():
            say((clipped(f"{'':10}{name} = {_text(value)}"), "cyan"))
        if step["event"] == "line":
            source = lines[frame["file"]][step["line"] - 1 : step["line"]]
            say((f"{step['line']:6}  ", "dim"), clipped("".join(source).strip()))
        elif step["event"] == "exception":
            say((clipped(f"{'':10}raised {step['value']}"), "red"))
        elif step["event"] == "return":
            say((clipped(f"{'':10}returned {_text(step['value'])}"), "green"))
    if trace["is_cut"]:
        say(("The trace was cut at its limit, and the replay went on without it.", "yellow"))


def show_hits(run: Run) -> None:
    from timeless.replay import stepping

    seen = run.facts.get("stepped", {})
    for hit in seen.get("hits", ()):
        verdicts.heading(run.task, (f"{hit['file']}:{hit['line']} in {hit['function']}  ", "bold"))
        for name, value in hit["locals"].items():
            say((f"    {name}", "cyan"), f" = {clipped(_text(value), 2000)}")
    for file, line, count in seen.get("reached", ()):
        if count > stepping.MAX_HITS and [file, line] in map(list, (run.task.study or {})["at"]):
            say((f"Line {line} ran {count:,} times, and the first {stepping.MAX_HITS} are shown.", "dim"))


def are_reached(wanted: list[Place], done: list[Run]) -> bool:
    reached = {(file, line) for run in done for file, line, _ in run.facts.get("stepped", {}).get("reached", ())}
    for file, line in (each for each in wanted if each not in reached):
        near = sorted(sorted((at for name, at in reached if name == file), key=lambda at: abs(at - line))[:3])
        advice = f"The nearest that ran: {', '.join(map(str, near))}" if near else "Nothing in that file ran"
        terminal.problem(f"no replay reached {os.path.relpath(file)}:{line}. {advice}")
    return reached.issuperset(wanted)
