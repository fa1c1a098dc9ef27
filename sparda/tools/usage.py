"""Sums up the journal of calls."""

import html
from collections import Counter, deque
from collections.abc import Iterable
from typing import Any

import msgspec

from sparda.tools.journal import Line

COUNTS = ("calls", "reads", "writes", "read_backs", "failures", "refused_writes", "awaiting_confirmation")
_LATEST = 20
_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; padding: .3rem .6rem; border-bottom: 1px solid #8884; overflow-wrap: anywhere }
"""


def _counted(line: Line) -> list[str]:
    """A call is a request that the app answered."""
    is_failure = line.outcome == "unanswered" or (line.outcome == "failed" and line.kind != "read_back")
    return [
        *(["calls", f"{line.kind}s"] if line.status and line.detail != "simulated" else []),
        *["failures"] * is_failure,
        *["refused_writes"] * (line.outcome == "refused" and line.kind == "write"),
        *["awaiting_confirmation"] * (line.outcome == "awaiting_confirmation"),
    ]


def summary(lines: Iterable[Line | None]) -> dict[str, Any]:
    tools: dict[str, Counter[str]] = {}
    proofs, refusals, others, latest = Counter[str](), Counter[str](), Counter[str](), deque[Line](maxlen=_LATEST)
    for line in lines:
        others.update(["damaged_lines"] if not line else ["simulated"] * (line.detail == "simulated"))
        if line:
            tools.setdefault(line.tool, Counter()).update(counted := _counted(line))
            proofs.update([line.detail] * ("writes" in counted and bool(line.detail)))
            refusals.update([line.detail] * ("refused_writes" in counted))
            latest.extend([line] * ("failures" in counted))
    return {
        "totals": {name: sum(each[name] for each in tools.values()) for name in COUNTS} | others,
        "proofs": dict(proofs.most_common()),
        "refusals": dict(refusals.most_common()),
        "tools": [{"tool": tool} | {name: each[name] for name in COUNTS} for tool, each in sorted(tools.items())],
        "latest_failures": msgspec.to_builtins(list(latest)),
    }


def tables(found: dict[str, Any]) -> dict[str, list[list[str]]]:
    """By title, each with its heads first."""

    def table(rows: list[dict[str, Any]], names: Iterable[str]) -> list[list[str]]:
        names = list(names)
        return [
            [name.replace("_", " ") for name in names],
            *([str(each.get(name, "")) for name in names] for each in rows),
        ]

    every = {
        "Totals": table([found["totals"]], found["totals"]),
        "Read-backs after writes": table([found["proofs"]], found["proofs"]),
        "Refused writes": table([found["refusals"]], found["refusals"]),
        "Tools": table(found["tools"], ("tool", *COUNTS)),
        "Latest failures": table(found["latest_failures"], ("time", "tool", "outcome", "status")),
    }
    return {title: rows for title, rows in every.items() if rows[0] and rows[1:]}


def page(found: dict[str, Any]) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(each)}</{tag}>" for each in cells) + "</tr>\n"

    body = "".join(
        f"<h2>{title}</h2>\n<table>\n{row(heads, 'th')}{''.join(row(each, 'td') for each in rows)}</table>\n"
        for title, (heads, *rows) in tables(found).items()
    )
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>sparda report</title>'
    return f'<!doctype html>\n<html lang="en">{head}<style>{_STYLE}</style>\n<h1>Tool calls</h1>\n{body}</html>\n'
