"""`sparda demo`: make the shop's routes tools, and take that back."""

import os
import tempfile
from pathlib import Path

import click

from sdk_examples import demo as shop
from sparda import sources
from sparda.cache import Cache
from sparda.injection import installing
from sparda.project import Project
from sparda.tools import backend
from timeless.cli import terminal, verdicts
from timeless.cli.terminal import say


def _tree(folder: Path) -> dict[str, bytes | None]:
    return {
        each.relative_to(folder).as_posix(): each.read_bytes() if each.is_file() else None for each in folder.rglob("*")
    }


@click.command()
@terminal.json_option
def demo(as_json: bool) -> int:
    """Detect, parse, generate, inject and remove, on a small shop in a temporary folder.

    \b
      sparda demo
    """
    with tempfile.TemporaryDirectory(prefix="sparda-demo-") as name:
        os.environ["XDG_CACHE_HOME"] = f"{name}/cache"
        shop.set_up(folder := Path(name, "shop").resolve())
        before, found = _tree(folder), backend.detected(folder)
        settings, plan = installing.setting_up(found, may_inject=True)
        installing.apply(folder, plan)
        between = _tree(folder)
        installing.apply(folder, installing.removal(Project(folder, sources.in_folder(folder, Cache()))))
        is_restored = _tree(folder) == before
    made = [each for each, data in between.items() if data is not None and each not in before]
    old, new = ((each[settings.backend] or b"").decode().splitlines() for each in (before, between))
    added = [line for line in new if line not in old]
    if as_json:
        tools = {name: each.route for name, each in settings.tools.items()}
        terminal.print_json(
            {"backend": settings.backend, "tools": tools, "created": made, "injected": added, "restored": is_restored}
        )
    else:
        shop.heading(f"1. Detected {found.routes[0].framework} in {settings.backend}")
        shop.heading("2. Parsed its routes into tools")
        for tool in found.every_tool.values():
            state = (f"off: it {tool.endpoint.writes}", "yellow") if tool.writes else ("on: it only reads", "green")
            say(f"  {tool.name:26}{tool.endpoint.label:26}", state)
        shop.heading("3. Generated")
        for each in sorted(made):
            say(f"  {each}")
        shop.heading(f"4. Injected into {settings.backend}")
        verdicts.diff([f"+{line}" for line in added])
        shop.heading("5. Removed it all")
        say(("  Every byte is as it was.", "green") if is_restored else ("  The folder has changed.", "bold red"))
    return int(not (is_restored and added))
