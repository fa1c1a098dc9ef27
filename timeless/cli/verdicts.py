"""How the results of replays are shown."""

import dataclasses
from collections import Counter
from typing import Any

from timeless.cli import terminal
from timeless.cli.terminal import clipped, say
from timeless.flights import describe
from timeless.replay import results
from timeless.replay.results import Divergence, Result
from timeless.replay.tasks import Task

_STYLES = {results.MATCH: "green", results.MASKED: "cyan", results.INCOMPLETE: "yellow"}
_WIDTH = 600


def _shared(one: str, other: str) -> int:
    """The length of the start that two texts have in common."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def _around_difference(one: str, other: str) -> tuple[str, str]:
    """Two long texts, cut so that the place where they part is in view."""
    common = _shared(one, other)
    start = max(0, common - _WIDTH // 2) if max(len(one), len(other)) > _WIDTH else 0
    cut = "…" * bool(start)
    return clipped(cut + one[start:], _WIDTH), clipped(cut + other[start:], _WIDTH)


def differing(text: str, other: str) -> tuple[str, str, str]:
    """A text before, in and after the stretch in which it differs from the other."""
    start = _shared(text, other)
    end = len(text) - _shared(text[start:][::-1], other[start:][::-1])
    return text[:start], text[start:end], text[end:]


def _divergence(divergence: Divergence) -> None:
    recorded, asked = _around_difference(divergence.recorded or "", divergence.asked or "")
    for label, text, other, site, style in (
        ("recorded", recorded, asked, divergence.recorded_site, "red"),
        ("asked", asked, recorded, divergence.site, "green"),
    ):
        start, middle, end = differing(text, other)
        say((f"    {label:<9}", "bold"), start, (middle, f"bold {style}") if text else ("nothing more", "dim"), end)
        if site:
            say((f"{'':13}at {site}", "dim"))
    if divergence.nearest:
        say((f"    {'nearest':<9}", "bold"), clipped(divergence.nearest, _WIDTH))


def diff(lines: list[str]) -> None:
    removed = [line[1:] for line in lines[2:] if line.startswith("-")]
    added = [line[1:] for line in lines[2:] if line.startswith("+")]
    for line in lines:
        others = added if line.startswith("-") else removed
        if len(line) > _WIDTH and line[0] in "+-" and others:
            other = max(others, key=lambda other: _shared(line[1:], other))
            line = line[0] + _around_difference(line[1:], other)[0]
        say((f"    {clipped(line, _WIDTH + 1)}", {"-": "red", "+": "green", "@": "dim"}.get(line[:1], "")))


def heading(task: Task, start: terminal.Part = "") -> None:
    summary = task.summary
    say(start, (task.id[:12], "cyan"), f"  {summary.status}  ", clipped(f"{summary.method} {summary.path}"))


def report(outcomes: list[tuple[Task, Result]], unusable: int = 0) -> None:
    noted = set()
    for task, result in outcomes:
        heading(task, (f"{result.verdict:<11}", f"bold {_STYLES.get(result.verdict, 'red')}"))
        if result.reason:
            say(f"    {result.reason}")
        if result.divergence:
            _divergence(result.divergence)
        diff(result.diff)
        if (crash := result.exception) and not result.diff:
            same = "crashed as recorded" if result.passed else "raised"
            say(f"    {same}: ", (clipped(f"{crash.type}: {crash.message}".removesuffix(": ")), "red"))
            if crash.place:
                say((f"    at {crash.place}", "dim"))
        for span in result.masked:
            say((f"    not compared: {span}", "dim"))
        for note in result.notes:
            if note not in noted:
                say((f"    note: {note}", "dim"))
                noted.add(note)
    counts = Counter(result.verdict for _, result in outcomes)
    totals = [f"{counts[verdict]} {verdict}" for verdict in results.VERDICTS if counts[verdict]]
    say()
    say((", ".join(totals + [f"{unusable} not replayed"] * bool(unusable)), "bold"))


def results_json(outcomes: list[tuple[Task, Result]]) -> list[dict[str, Any]]:
    return [describe.summary(task.id, task.summary) | dataclasses.asdict(result) for task, result in outcomes]
