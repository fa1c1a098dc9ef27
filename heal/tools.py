"""The MCP tools for healing."""

import json
from typing import Any

from timeless.cli import calling


def sparda_heal_brief(flight: str, base: str = "") -> dict[str, Any]:
    """Replay a failed request, and give what is needed to fix it."""
    brief: dict[str, Any] = calling.run("sparda heal", flight, base=base)
    return brief


def sparda_heal_check(flight: str, base: str = "", expect: dict[str, Any] | None = None) -> dict[str, Any]:
    """Judge the working tree as a fix: proven, simulated or closed. `expect` may hold the right `status` and `body`."""
    stated = "" if expect is None else json.dumps(expect)
    verdict: dict[str, Any] = calling.run("sparda heal", flight, flags=["--check"], base=base, expect=stated)
    return verdict


TOOLS = [sparda_heal_brief, sparda_heal_check]
