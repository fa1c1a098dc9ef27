"""`sparra init`."""

from pathlib import Path

import click

from heal import sandbox
from sparra import settings, state
from sparra.roles import casting
from sparra.settings import FAMILIES
from sparra.state import Home
from timeless import git
from timeless.cli import terminal
from timeless.cli.terminal import say
from timeless.errors import UnusableInput

_COMMAND = Path(".claude/commands/sparra-loop.md")


@click.command()
@click.option("--claude", is_flag=True, help="Also add the /sparra-loop command for Claude Code.")
@terminal.json_option
def init(claude: bool, as_json: bool) -> None:
    """Make this folder a Sparra project, and show what a run would use. It is safe to run again.

    \b
      sparra init --claude
    """
    home = Home(Path.cwd().resolve())
    git.needed(home.project, "sparra")
    chosen, notes = settings.read(home.project), []
    home.create()
    if claude and not _COMMAND.exists():
        state.write(_COMMAND, Path(__file__).with_name(_COMMAND.name).read_bytes())
    try:
        roles = {role: each.backend for role, each in casting.cast(chosen.roles).items()}
        notes += ["one family of models would both build and judge"] * (
            FAMILIES[roles["generator"]] == FAMILIES[roles["evaluator"]]
        )
    except UnusableInput as problem:
        roles, notes = {}, [str(problem)]
    notes += [f"there is no sandbox: {why}"] if (why := sandbox.lack()) else []
    notes += ['no checks are set: add, say, checks = ["pytest -q"] under [tool.sparra] in pyproject.toml'] * (
        not chosen.checks
    )
    if as_json:
        terminal.print_json({"folder": str(home.folder), "roles": roles, "checks": chosen.checks, "notes": notes})
        return
    say(f"{state.FOLDER}/ is ready, and git ignores it. Tests in {state.FOLDER}/holdouts/ never reach the generator.")
    for role, backend in roles.items():
        say(f"  {role:11}", (backend, "bold"))
    for each in chosen.checks:
        say(f"  {'check':11}", (each, "bold"))
    say("Where the project has routes or flights, the gate and replays are part of every contract.")
    for note in notes:
        say(("Note: ", "yellow"), note)
    say('Next: sparra conduct "PROMPT"', ", or /sparra-loop in Claude Code" * claude)
