"""`timeless mcp`: one server for the tools that the installed packages register."""

import functools
import importlib.util
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Any

import click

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


@click.command()
def mcp() -> None:
    """Serve Timeless's tools for this folder to an MCP client, over standard input and output.

    \b
      claude mcp add timeless -- timeless mcp
    """
    if not importlib.util.find_spec("mcp"):
        raise UnusableInput("this needs the mcp extra: install Timeless again with [mcp] after its name or path")
    from mcp.server.mcpserver import MCPServer

    server: MCPServer[Any] = MCPServer("timeless", log_level="WARNING")
    for entry in sorted(entry_points(group="timeless.tools"), key=lambda each: each.name):
        for tool in entry.load():
            server.add_tool(_telling(tool))
    server.run("stdio")
