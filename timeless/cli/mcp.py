"""`timeless mcp`: one server for the tools that the installed packages register."""

import functools
from collections.abc import Callable, Iterable
from importlib.metadata import entry_points
from typing import Any

import click

from timeless import extras
from timeless.errors import UnusableInput


def _telling(tool: Callable[..., Any]) -> Callable[..., Any]:
    """The SDK shows a client the message of a ToolError, and of no other exception."""
    from mcp.server.mcpserver.exceptions import ToolError

    @functools.wraps(tool)
    def called(**arguments: Any) -> Any:
        try:
            return tool(**arguments)
        except UnusableInput as problem:
            raise ToolError(str(problem)) from None

    return called


def registered(without: str = "") -> list[Callable[..., Any]]:
    entries = sorted(entry_points(group="timeless.tools"), key=lambda each: each.name)
    return [tool for entry in entries if entry.name != without for tool in entry.load()]


def register(server: Any, tools: Iterable[Callable[..., Any]]) -> None:
    for tool in tools:
        server.add_tool(_telling(tool))


@click.command()
def mcp() -> None:
    """Serve Timeless's tools for this folder to an MCP client, over standard input and output.

    \b
      claude mcp add timeless -- timeless mcp
    """
    extras.require("mcp")
    from mcp.server.mcpserver import MCPServer

    server: MCPServer[Any] = MCPServer("timeless", log_level="WARNING")
    register(server, registered())
    server.run("stdio")
