"""The MCP tools for the graph."""

from typing import Any

from timeless.cli import calling

_MAX_LISTED = 100


def sparda_routes(containing: str = "") -> dict[str, Any]:
    """The app's routes, with what protects each and what it does. `containing` narrows them by their path."""
    found = [each for each in calling.run("sparda routes") if containing in each["path"]]
    return {"total": len(found), "routes": found[:_MAX_LISTED]}


def sparda_gate(base: str = "") -> dict[str, Any]:
    """Whether the working tree weakens a protection that a commit has, by default HEAD."""
    verdict: dict[str, Any] = calling.run("sparda gate", base=base)
    return verdict


TOOLS = [sparda_routes, sparda_gate]
