"""The entry point of `sparda`."""

import gc
import os
import sys

import click

from sparda import sharing
from timeless import extras
from timeless.cli import running

_SERVERS = {"mirror", "twin", "dev"}
_COMPILERS = {"gate", "ubg"}
_OWN = {
    "apocalypse": "sparda.cli.apocalypse:apocalypse",
    "gate": "sparda.cli.gate:gate",
    **{name: f"sparda.cli.graph:{name}" for name in ("openapi", "routes", "ubg", "verify")},
    **{name: f"sparda.cli.setup:{name}" for name in ("init", "remove", "doctor")},
    **{name: f"sparda.cli.knowledge:{name}" for name in ("grammar", "evolve", "seed", "report")},
    **{name: f"sparda.cli.servers:{name}" for name in _SERVERS},
}
COULD_NOT_JUDGE = 1


@click.group(cls=running.Commands, group="sparda.commands", own=_OWN)
@click.version_option(package_name="timeless-replay")
def sparda() -> None:
    """Compile a backend into a behaviour graph, and block edits that weaken a protection.

    \b
      sparda routes                    what protects each route
      sparda gate                      has an edit weakened that?
      sparda heal 8be04d77 --check     is this failure fixed?
      sparda init                      hand the app to an MCP client
    """


def _run() -> int | None:
    extras.require("graph")
    if (_OWN.keys() - _SERVERS) & set(sys.argv[1:2]):
        gc.disable()  # these are brief, and nearly all that they make lives until they end
        sharing.is_allowed = True
    code: int | None = sparda.main(prog_name="sparda", standalone_mode=False)
    gc.freeze()  # or Python searches it all once more as it exits
    if _COMPILERS & set(sys.argv[1:2]):  # to free a graph object by object would take a twentieth of their time
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code or 0)
    return code


def main() -> None:
    # To the gate's callers, 2 means that an edit is blocked.
    unusable = COULD_NOT_JUDGE if sys.argv[1:2] == ["gate"] else running.UNUSABLE
    running.run("sparda", _run, unusable)
