"""The entry point of `sparda`."""

import gc
import importlib.util
import sys

import click

from timeless.cli import running
from timeless.errors import UnusableInput

_OWN = {
    "apocalypse": "sparda.cli.apocalypse:apocalypse",
    "gate": "sparda.cli.gate:gate",
    **{name: f"sparda.cli.graph:{name}" for name in ("openapi", "routes", "ubg", "verify")},
}
_EXTRA = ("msgspec", "sqlglot", "tree_sitter", "tree_sitter_python", "tree_sitter_typescript", "yaml")
COULD_NOT_JUDGE = 1


@click.group(cls=running.Commands, group="sparda.commands", own=_OWN)
@click.version_option(package_name="timeless-replay")
def sparda() -> None:
    """Compile a backend into a behaviour graph, and block edits that weaken a protection."""


def _run() -> int | None:
    if not all(map(importlib.util.find_spec, _EXTRA)):
        raise UnusableInput("this needs an extra: pip install 'timeless-replay[graph]'")
    if _OWN.keys() & sys.argv[1:2]:
        gc.disable()  # these are brief, and nearly all that they make lives until they end
    code: int | None = sparda.main(standalone_mode=False)
    gc.freeze()  # or Python searches it all once more as it exits
    return code


def main() -> None:
    # To the gate's callers, 2 means that an edit is blocked.
    unusable = COULD_NOT_JUDGE if sys.argv[1:2] == ["gate"] else running.UNUSABLE
    running.run("sparda", _run, unusable)
