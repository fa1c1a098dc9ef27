"""`sparda gate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sparda import project, sources
from sparda.cli import claude, report
from timeless import git
from timeless.cli import terminal
from timeless.cli.terminal import json_option, say
from timeless.errors import UnusableInput

if TYPE_CHECKING:
    from sparda.gate import Judgement

_VERDICTS = ("pass", "could not judge", "blocked")
_BLOCKED = 2


def _tell(judgement: "Judgement", accept: str) -> None:
    """On standard error, where a hook's caller looks."""
    lines = [*report.findings(judgement.findings), *report.doubts(judgement.doubts)]
    for line in lines:
        say(*line, file=sys.stderr)
    if judgement.code:
        why = (
            "this change weakens a protection"
            if judgement.code == _BLOCKED
            else "the change is in code that can't be followed"
            if judgement.has_routes
            else project.NO_ROUTES
        )
        advice = f" If it is meant, a person can run `{accept}`." * bool(lines)
        say((_VERDICTS[judgement.code], "bold red"), f": {why}.{advice}", file=sys.stderr)


def _hook(reference: str) -> int:
    call = claude.read(sys.stdin.buffer)
    folder = next(
        each
        for each in (call.file.resolve().parents if call.file else (call.folder, *call.folder.parents))
        if each.is_dir()
    )
    if (
        not (repository := git.around(folder))
        or not (pin := claude.Pin(repository, call.conversation, reference)).base
        or call.is_start
    ):
        return 0
    if (
        call.file
        and call.file.name != ".gitignore"
        and not sources.is_source(call.file.resolve().relative_to(repository.root).as_posix())
    ):
        return 0
    from sparda import gate

    now = gate.working_tree(repository)
    if not call.file and now.hash == pin.judged:
        return 0
    judgement = gate.judge(repository, now, pin.base, [pin.base])
    pin.note(now.hash)
    if not judgement.doubts and judgement.code != _BLOCKED:
        return 0
    _tell(judgement, f"sparda gate --accept --base {pin.base[:12]}")
    return _BLOCKED  # only this reaches the agent, and doubts come only from what has changed


def _accept(repository: git.Repository, judgement: "Judgement") -> int:
    from sparda import acceptance

    entries = [
        {"id": each.id, "rule": each.rule, "route": each.route, "change": each.message}
        for each in judgement.findings
        if each.blocks
    ]
    entries += (
        {"id": each.id, "rule": "COULD_NOT_JUDGE", "route": "", "change": each.message} for each in judgement.doubts
    )
    if not entries:
        say("There is nothing to accept.")
        return judgement.code
    for each in entries:
        say((each["rule"], "bold"), f"  {each['route']}  {each['change']}")
    if not click.confirm(f"Accept {report.count(len(entries), 'change')}?"):
        return judgement.code
    reason = click.prompt("Why is it meant")
    acceptance.record(repository, [each | {"reason": reason} for each in entries])
    say(f"Recorded in {acceptance.FILE}. Commit that with the change, so that a reviewer sees it.")
    return 0


def _install(repository: git.Repository) -> int:
    file = repository.root / ".claude" / "settings.json"
    if data := claude.with_hooks(file):
        report.write(file.resolve(), data)
    say(f"{file} {'now runs' if data else 'already runs'} the gate after each edit.")
    return 0


@click.command()
@click.option("--base", metavar="REF", default="HEAD", help="The commit to compare with. Default: HEAD")
@click.option("--accept", is_flag=True, help="Record that the change is meant. This needs a person at a terminal.")
@click.option("--hook", is_flag=True, help="Run as a hook of Claude Code.")
@click.option("--install-claude", is_flag=True, help="Add that hook to .claude/settings.json.")
@report.sarif_option
@json_option
def gate(base: str, accept: bool, hook: bool, install_claude: bool, sarif: Path | None, as_json: bool) -> int:
    """Block a change that weakens a protection.

    \b
      sparda gate
      sparda gate --base origin/main

    Exits with 0 if it passes, 2 if it is blocked, and 1 if it couldn't be judged.
    """
    if accept + hook + install_claude + bool(as_json or sarif) > 1:
        raise click.UsageError("--accept, --hook and --install-claude go with no option but --base")
    if hook:
        return _hook(base)
    repository = git.needed(Path.cwd(), "the gate")
    if install_claude:
        return _install(repository)
    if accept and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UnusableInput("--accept needs a person at a terminal")
    commit = repository.base(base)
    from sparda import gate

    judgement = gate.judge(
        repository, gate.working_tree(repository), commit, [commit, "HEAD"] if base != "HEAD" else [commit]
    )
    if accept:
        return _accept(repository, judgement)
    if sarif:
        from sparda.sarif import write

        write(
            sarif,
            judgement.findings,
            [each.message for each in judgement.doubts] + [project.NO_ROUTES] * (not judgement.has_routes),
        )
    _tell(judgement, "sparda gate --accept" + f" --base {commit[:12]}" * (base != "HEAD"))
    if as_json:
        found = {name: [each.as_json() for each in getattr(judgement, name)] for name in ("findings", "accepted")}
        doubts = [
            {"id": each.id, "message": each.message, "file": each.file, "line": each.line} for each in judgement.doubts
        ]
        terminal.print_json({"verdict": _VERDICTS[judgement.code], "base": commit, **found, "doubts": doubts})
    elif not judgement.code:
        say(
            ("pass", "bold green"),
            f": no protection is weaker than in {commit[:12]}",
            f", beyond {report.count(len(judgement.accepted), 'accepted change')}" * bool(judgement.accepted),
        )
    return judgement.code
