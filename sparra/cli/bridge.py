"""`sparra bridge`."""

import hashlib
import os
import re
import secrets
import sys
from pathlib import Path

import click

from sparra.bridge import addresses, service
from timeless import extras
from timeless.cli import terminal
from timeless.cli.terminal import say
from timeless.errors import UnusableInput

_VARIABLE = "SPARRA_BRIDGE_TOKEN"
_KEYS = b"# The variables of the bridge's runs, one NAME=VALUE a line.\n# ANTHROPIC_API_KEY=\n# OPENAI_API_KEY=\n"
_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)

_host = click.option(
    "--host", default="127.0.0.1", show_default=True, help="Loopback, a Tailscale address, or `tailscale`."
)
_port = click.option("--port", type=click.IntRange(1, 65535), metavar="N", default=8787, show_default=True)
_roots = click.option(
    "--root",
    "roots",
    metavar="DIR",
    multiple=True,
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder whose projects it may use. Repeat it for more.",
)
_no_sandbox = click.option("--no-sandbox", is_flag=True, help="Run models' commands and code with all your rights.")


def _digest(file: Path | None) -> bytes:
    if token := os.environ.pop(_VARIABLE, "").strip():
        if len(token) < 16:
            terminal.problem(f"{_VARIABLE} is short enough to guess: use 32 random characters", "sparra")
        return hashlib.sha256(os.fsencode(token)).digest()
    if not file:
        raise UnusableInput(f"the bridge needs a token: set {_VARIABLE}, or run `sparra bridge install`")
    if not re.fullmatch(rb"[0-9a-f]{64}", stored := file.read_bytes().strip()):
        raise UnusableInput(f"{file} holds no token's digest: run `sparra bridge install` again")
    return bytes.fromhex(stored.decode())


@click.group()
def bridge() -> None:
    """Trigger and watch runs from another device.

    \b
      sparra bridge install --host 127.0.0.1 --root ~/code
    """


@bridge.command()
@_host
@_port
@_roots
@click.option("--token-digest", type=_FILE, metavar="FILE", help="The token's SHA-256, in place of the variable.")
@click.option("--keys", type=_FILE, metavar="FILE", help="Lines of NAME=VALUE for the runs, such as models' keys.")
@click.option("--path", metavar="PATH", help="Where git and the runners are, if the environment doesn't say.")
@_no_sandbox
def serve(
    host: str,
    port: int,
    roots: tuple[Path, ...],
    token_digest: Path | None,
    keys: Path | None,
    path: str | None,
    no_sandbox: bool,
) -> None:
    """Serve the dashboard and its routes. The token is in SPARRA_BRIDGE_TOKEN.

    \b
      sparra bridge serve --host 127.0.0.1 --root ~/code
    """
    os.environ["PATH"] = path or os.environ.get("PATH") or os.defpath
    address, digest = addresses.allowed(host), _digest(token_digest)
    extras.require("ui")
    import uvicorn

    from sparra.bridge.door import Door
    from sparra.bridge.roots import Roots
    from sparra.bridge.routes import Bridge
    from sparra.bridge.workers import Workers

    served = Bridge(Roots(roots), Workers(keys, no_sandbox))
    with addresses.listening(address, port) as listener:
        say(f"The bridge is at {addresses.url(address, port)}", file=sys.stderr)
        served.catch_up()
        options = uvicorn.Config(
            Door(served.app(), digest), log_level="warning", lifespan="off", ws="none", proxy_headers=False, workers=1
        )
        uvicorn.Server(options).run([listener])


@bridge.command()
@_host
@_port
@_roots
@click.option(
    "--system",
    type=click.Choice(["systemd", "launchd"], case_sensitive=False),
    default="launchd" if sys.platform == "darwin" else "systemd",
    help="Default: this machine's.",
)
@click.option("--no-start", is_flag=True, help="Only write the files.")
@_no_sandbox
@terminal.json_option
def install(
    host: str, port: int, roots: tuple[Path, ...], system: str, no_start: bool, no_sandbox: bool, as_json: bool
) -> None:
    """Install the bridge as a service of yours, with a new token. That is shown once, and stored nowhere.

    \b
      sparra bridge install --host 127.0.0.1 --root ~/code
    """
    address = addresses.allowed(host)
    extras.require("ui")
    from sparra import state

    digest, keys = (service.configuration() / "sparra" / each for each in ("bridge-token.sha256", "keys"))
    words = [sys.executable, "-P", "-m", "sparra", "bridge", "serve", f"--host={address}", f"--port={port}"]
    words += [*(f"--root={each.resolve()}" for each in roots), f"--token-digest={digest}", f"--keys={keys}"]
    words += [f"--path={os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))}", *["--no-sandbox"] * no_sandbox]
    made, token = service.described(system, words), secrets.token_urlsafe(32)
    try:
        if not keys.exists():
            state.write(keys, _KEYS)
        state.write(made.file, made.content)
        state.write(digest, hashlib.sha256(token.encode()).hexdigest().encode() + b"\n")
    except OSError as error:
        raise UnusableInput(f"the service can't be written: {error}") from None
    is_started, url = not no_start and service.started(made), addresses.url(address, port)
    if as_json:
        terminal.print_json(
            {"token": token, "url": url, "service": str(made.file), "keys": str(keys), "started": is_started}
        )
        return
    say("The token, which won't be shown again: ", (token, "bold"))
    say(f"The service is {made.file}. Put the models' keys in {keys}.")
    say(f"It is started: open {url}" if is_started else f"It isn't started. Run: {service.to_start(made)}")
