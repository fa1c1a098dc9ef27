"""`sparda init`, `remove` and `doctor`."""

import json
import re
import shlex
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from sparda import project, sources, state
from sparda.cache import Cache
from sparda.cli import report
from sparda.injection import installing
from sparda.injection.installing import Plan
from sparda.project import Project
from sparda.tools import backend, drift, manifest
from sparda.tools.backend import Backend
from timeless import extras, git
from timeless.cli import terminal
from timeless.cli.terminal import json_option, say
from timeless.errors import UnusableInput

_yes_option = click.option("--yes", "-y", is_flag=True, help="Make the changes without asking.")


def _listed(root: Path, plan: Plan) -> list[dict[str, str]]:
    return [
        {
            "file": file.relative_to(root).as_posix(),
            "change": "delete" if data is None else "edit" if file.exists() else "create",
        }
        for file, data in plan.changes.items()
    ]


def _carry_out(root: Path, plan: Plan, yes: bool, as_json: bool) -> dict[str, Any]:
    changes, file = _listed(root, plan), sys.stderr if as_json else sys.stdout
    for each in changes if not (yes and as_json) else ():
        say((f"{each['change']:8}", "dim"), each["file"], file=file)
    if changes and not yes:
        if not sys.stdin.isatty():
            raise UnusableInput("nothing was changed, since there is no terminal to ask in: pass --yes")
        click.confirm("Go ahead?", default=True, abort=True, err=True)
    installing.apply(root, plan)
    for note in () if as_json else plan.notes:
        say(("note    ", "yellow"), note)
    return {"root": str(root), "changes": changes, "notes": plan.notes}


def _chosen(file: Path | None, spec: Path | None) -> Backend:
    if not (root := manifest.root_around(Path.cwd())):
        return backend.detected(Path.cwd(), file, spec)
    settings = manifest.load(root)
    if file or spec:
        named = backend.detected(root, file, spec)
        settings.backend, settings.spec = named.settings.backend, named.settings.spec
    found = backend.of(root, settings)
    found.require_routes()  # going on would drop every choice
    return found


def _clients(root: Path, needs_credential: bool) -> tuple[dict[str, Any], str]:
    name, words = (
        re.sub(r"[^\w-]+", "-", root.name, flags=re.A).strip("-") or "app",
        ["-P", "-m", "sparda", "dev", str(root)],
    )
    credential = {"env": {"SPARDA_HEADER_AUTHORIZATION": ""}} if needs_credential else {}
    desktop = {"mcpServers": {name: {"command": sys.executable, "args": words} | credential}}
    return desktop, shlex.join(["claude", "mcp", "add", name, "--", sys.executable, *words])


@click.command()
@_yes_option
@click.option("--url", metavar="URL", help="Where the app runs. Default: its usual port on loopback.")
@click.option(
    "--backend", "file", metavar="FILE", type=report.file_type, help="Of several, the one that this file creates."
)
@click.option(
    "--inject/--no-inject", default=None, help="Put a router into the app, as by default, or leave its code alone."
)
@report.spec_option
@json_option
def init(yes: bool, url: str | None, file: Path | None, inject: bool | None, spec: Path | None, as_json: bool) -> None:
    """Make each route a tool for MCP clients, with every write turned off.

    \b
      sparda init
      sparda init --openapi openapi.yaml --url http://127.0.0.1:8080
    """
    found = _chosen(file, spec)
    if url is not None:
        found.settings.url = manifest.checked_url(url, "--url")
    is_new = not (found.root / manifest.NAME).exists()
    may_inject = (is_new or bool(found.settings.router)) if inject is None else inject
    settings, plan = installing.setting_up(found, may_inject and not found.settings.spec)
    done = _carry_out(found.root, plan, yes, as_json)
    tools = list(found.every_tool.values())
    desktop, line = _clients(found.root, any(each.endpoint.is_guarded for each in tools))
    writes = [each for each in tools if each.writes]
    counts = {
        "reads": len(tools) - len(writes),
        "writes": len(writes),
        "enabled_writes": sum(each.is_enabled for each in writes),
    }
    if as_json:
        told = {"backend": settings.spec or settings.backend, "url": settings.url, "router": settings.router or None}
        return terminal.print_json(done | told | counts | {"claude_desktop_config": desktop, "claude_code": line})
    say(
        (f"{settings.spec or settings.backend} at {settings.url}: ", "bold"),
        f"{report.count(counts['reads'], 'read')} and {report.count(len(writes), 'write')}. ",
        f"Writes are enabled one by one in {manifest.NAME}, and {counts['enabled_writes']} of them are. "
        * bool(writes),
        "Nothing has changed." if not plan.changes else "Restart the app." * bool(settings.router),
    )
    say()
    say(("For claude_desktop_config.json:", "bold"))
    click.echo(json.dumps(desktop, indent=2))
    say()
    say(("For Claude Code:", "bold"))
    say(line)
    if "env" in next(iter(desktop["mcpServers"].values())):
        say()
        say("For guarded routes, give the server a credential in SPARDA_HEADER_AUTHORIZATION, such as `Bearer TOKEN`.")
    return None


@click.command()
@_yes_option
@json_option
def remove(yes: bool, as_json: bool) -> None:
    """Take out all that `sparda init` put in, and keep your own edits.

    \b
      sparda remove --yes

    What was learned goes too, unless `sparda seed export` has saved it.
    """
    root = manifest.root_around(Path.cwd())
    found = Project(root, sources.in_folder(root, Cache(), git.around(root))) if root else project.around(Path.cwd())
    done = _carry_out(found.root, installing.removal(found), yes, as_json)
    terminal.print_json(done) if as_json else say("Removed." if done["changes"] else "There is nothing to remove.")


def _of_running_app(found: Backend) -> list[drift.Finding]:
    from sparda.tools.client import Client, Unanswered

    try:
        with closing(Client(found.root)) as client:
            client.greet(found.settings)
    except Unanswered as problem:
        message, _, fix = str(problem).partition("): ")
        is_down = message.startswith("nothing answers")
        return [drift.Finding(drift.ROUTER, not is_down, found.settings.url, message + ")" * bool(fix), fix)]
    return []


@click.command()
@click.option("--app", "of_app", is_flag=True, help="Also compare the tools with the code, and greet the running app.")
@json_option
def doctor(of_app: bool, as_json: bool) -> int:
    """Check what `sparda init` set up. Exits 1 on a severe finding.

    \b
      sparda doctor --app
    """
    root = backend.needed_root(Path.cwd())
    found = backend.of(root, manifest.load(root))
    findings = list(drift.of_setup(found))
    if of_app:
        extras.require("mcp")
        findings += drift.of_app(found)
        findings += _of_running_app(found) if found.settings.router and (root / state.SECRET).is_file() else ()
    is_severe = any(each.severe for each in findings)
    if as_json:
        terminal.print_json({"healthy": not is_severe, "findings": [each._asdict() for each in findings]})
        return int(is_severe)
    for each in sorted(findings, key=lambda each: not each.severe):
        say(
            ("severe   ", "red") if each.severe else ("warning  ", "yellow"),
            (each.kind.replace("_", " "), "bold"),
            f"  {each.subject}",
        )
        say(f"    {each.message}", (f": {each.fix}" * bool(each.fix), "dim"))
    if not findings:
        say(
            (
                "The tools fit the code." if of_app else "The set-up is whole. --app compares its tools with the code.",
                "green",
            )
        )
    return int(is_severe)
