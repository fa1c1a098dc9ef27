"""Runs one of our local servers."""

import ipaddress
import socket
import sys
from collections.abc import Callable
from typing import Any

import click

from timeless.cli.terminal import say
from timeless.errors import UnusableInput

LOOPBACK = "127.0.0.1"
port_type = click.IntRange(0, 65535)


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def is_local(host_header: str) -> bool:
    """A page elsewhere can have its own name resolve to loopback, but its requests still carry that name."""
    name, colon, port = host_header.rpartition(":")
    return is_loopback(name if colon and port.isdigit() else host_header)


def serve(app: Any, host: str, port: int, what: str, started: Callable[[str], object] = str) -> None:
    """Until it is interrupted. `started` gets its URL."""
    import uvicorn

    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise UnusableInput(f"{host}:{port} can't be listened on: {cause}. Choose another with --port") from None
    with listener:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        say(f"{what} is at {url}", file=sys.stderr)
        started(url)
        options = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", proxy_headers=False, workers=1)
        uvicorn.Server(options).run([listener])
