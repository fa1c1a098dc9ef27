"""`sparda grammar`, `evolve`, `seed` and `report`."""

import sys
from pathlib import Path
from typing import Any

import click

from sparda import documents, state
from sparda.cli import report as shared
from sparda.doubles import samples
from sparda.tools import backend, evolution, journal, memory, usage
from sparda.tools import grammar as grammars
from sparda.tools.memory import Meaning, Memory
from timeless import extras
from timeless.cli import terminal
from timeless.cli.terminal import json_option, say

_MAX_REJECTED = 10


@click.command()
@json_option
def grammar(as_json: bool) -> None:
    """Show which output of one tool feeds which input of another.

    \b
      sparda grammar --json
    """
    found = backend.around(Path.cwd())
    document = grammars.document(found.every_tool.values(), samples.load(found.root))
    if as_json:
        return terminal.print_json(document)
    for each in document["links"]:
        ends = (each["from"], "bold"), f".{each['output']} → ", (each["to"], "bold"), f".{each['input']}"
        say(*ends, (f"  {each['kind']}", "dim"))
    more = ". `sparda twin --learn` finds outputs that the code doesn't declare" * (not document["links"])
    return say(
        f"{shared.count(len(document['links']), 'link')} among {shared.count(len(found.every_tool), 'tool')}{more}"
    )


def _spelled(steps: list[dict[str, Any]]) -> str:
    def inputs(step: dict[str, Any]) -> str:
        return ", ".join(f"{name}=#{each['step']}.{each['output']}" for name, each in step["inputs"].items())

    return " → ".join(f"{each['tool']}({inputs(each)})" for each in steps)


@click.command()
@json_option
def evolve(as_json: bool) -> None:
    """Try chains of calls on the twin, in memory, and suggest those that work to MCP clients.

    \b
      sparda twin --learn && sparda evolve
    """
    extras.require("mcp")
    found = backend.around(Path.cwd())
    known, tools = memory.load(found.root), {each.endpoint.key: each for each in found.every_tool.values()}
    tried, known.workflows, failed = evolution.evolve(found, samples.load(found.root), known.workflows)
    memory.save(found.root, known)
    promoted = evolution.described(known.workflows, tools.values())
    rejected: list[dict[str, Any]] = [
        {"steps": evolution.steps_json(chain, tools), "reason": why} for chain, why in failed
    ]
    if as_json:
        return terminal.print_json({"tried": tried, "promoted": promoted, "rejected": rejected})
    for each in promoted:
        say(("promoted  ", "green"), _spelled(each["steps"]), (f"  on {each['tried_on']}", "dim"))
    for each in rejected[:_MAX_REJECTED]:
        say(("rejected  ", "yellow"), _spelled(each["steps"]), (f"  {each['reason']}", "dim"))
    return say(f"Tried {shared.count(tried, 'chain')}: {len(promoted)} promoted, {len(rejected)} rejected.")


def _counts(known: Memory) -> dict[str, int]:
    return {"meanings": len(known.meanings), "workflows": len(known.workflows), "antibodies": len(known.antibodies)}


def _tell(verb: str, known: Memory, as_json: bool, **more: int) -> None:
    counts = _counts(known) | more
    terminal.print_json(counts) if as_json else say(
        f"{verb}: " + ", ".join(f"{name} {each}" for name, each in counts.items())
    )


@click.group()
def seed() -> None:
    """Share what was learned about an app: meanings, workflows and antibodies.

    \b
      sparda seed export shop.seed.json
      sparda seed import shop.seed.json
    """


@seed.command("export")
@click.argument("file", default="sparda.seed.json", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@json_option
def export_seed(file: Path, as_json: bool) -> None:
    """Write a seed to FILE: by default sparda.seed.json, and - is standard output. It holds no secret or sample.

    \b
      sparda seed export shop.seed.json
    """
    extras.require("mcp")
    from sparda.tools import client

    found = backend.around(Path.cwd())
    stated = [Meaning(route=each.endpoint.label, text=each.entry.description) for each in found.tools.values()]
    own = Memory(version=documents.VERSION, meanings=[each for each in stated if each.text])
    secrets = client.secret_parts(client.credentials())
    known = memory.about(memory.merged(memory.load(found.root), own, secrets=secrets), found.callable)
    if str(file) == "-":
        sys.stdout.buffer.write(documents.encoded(known))
    else:
        shared.write(file, documents.encoded(known))
        _tell(f"Exported to {file}", known, as_json)


@seed.command("import")
@click.argument("file", default="sparda.seed.json", type=shared.file_type)
@json_option
def import_seed(file: Path, as_json: bool) -> None:
    """Add what a seed knows of this app's routes. What is known here wins, and sparda.json is never changed.

    \b
      sparda seed import shop.seed.json
    """
    given, found = documents.read(file, Memory), backend.around(Path.cwd())
    fitting = memory.about(given, found.callable)
    memory.save(found.root, memory.merged(fitting, memory.load(found.root)))
    _tell("Imported", fitting, as_json, skipped=len(given) - len(fitting))


@click.command()
@click.option("--html", is_flag=True, help="Also write .sparda/report.html.")
@json_option
def report(html: bool, as_json: bool) -> None:
    """Sum up the calls that `sparda dev` has handled: failures, refused writes and proofs.

    \b
      sparda report --html
    """
    root = backend.needed_root(Path.cwd())
    found = usage.summary(journal.lines(root))
    if html:
        shared.write(root / state.REPORT, usage.page(found).encode())
        say(f"Wrote {root / state.REPORT}", file=sys.stderr)
    if as_json:
        return terminal.print_json(found)
    for title, rows in usage.tables(found).items():
        say((title, "bold"))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for at, row in enumerate(rows):
            say(("  " + "  ".join(map(str.ljust, row, widths)).rstrip(), "" if at else "dim"))
    return None
