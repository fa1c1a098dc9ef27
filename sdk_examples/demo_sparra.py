"""`sparra demo`: scripted models add a feature to the shop, and the harness fails what their evaluator passes."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import click

from heal import sandbox
from sdk_examples import demo as shop_demo
from sdk_examples import demo_feature, demo_heal
from sdk_examples.scripted import Provider
from sparra.cli.report import styled
from sparra.records import Checked
from sparra.state import Home, Run
from timeless.cli import terminal, verdicts
from timeless.cli.terminal import say


def _conducted(folder: Path, why_no_sandbox: str, is_quiet: bool) -> dict[str, Any]:
    """The scripted code is the demo's own, so it may also run where there is no sandbox."""
    kept = {name: os.environ[name] for name in ("PATH", "TMPDIR", "XDG_CACHE_HOME") if name in os.environ}
    command = [sys.executable, "-P", "-m", "sparra", "conduct", demo_feature.PROMPT, "--json"]
    with Provider(*demo_feature.builder()) as builder, Provider(*demo_feature.judge()) as judge:
        done = subprocess.run(
            [*command, *["--no-sandbox"] * bool(why_no_sandbox)],
            env=kept | {"HOME": str(folder / "cache")} | builder.environment("anthropic") | judge.environment("openai"),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if is_quiet else None,
            check=False,
        )
    if not done.stdout:
        raise RuntimeError(f"the run gave no summary: {done.stderr!r}")
    shown: dict[str, Any] = json.loads(done.stdout)
    return shown


def _story(run: Run, shown: dict[str, Any], diff: str, is_main_kept: bool) -> None:
    shop_demo.heading("The contract, with replays and the gate by default")
    for number, each in enumerate(demo_feature.CONTRACT, start=1):
        say(f"  a{number} ", (f"{each['kind']:6}", "dim"), each["says"])
    for unit in shown["units"]:
        for number, (verdict, deed) in enumerate(zip(unit["rounds"], demo_feature.ROUNDS, strict=False), start=1):
            shop_demo.heading(f"Round {number}: the generator {deed}")
            say("  the evaluator says  ", styled(verdict["evaluator"]))
            say("  the harness says    ", styled(verdict["outcome"]))
            for result in ((run.unit(unit["id"]) / f"round-{number}").get("checks", Checked) or Checked([])).results:
                line = terminal.clipped(result.evidence[0], 150)
                say((f"    {result.id:8}", "green" if result.passed else "red"), (line, "dim" * result.passed))
    shop_demo.heading(f"On the branch {shown['branch']}" + ", with the shop's own branch as it was" * is_main_kept)
    verdicts.diff([line for line in diff.splitlines()[4:] if line[:1] in "+-"])


@click.command()
@terminal.json_option
def demo(as_json: bool) -> int:
    """Watch scripted models add a feature to a small shop. It needs no key, and leaves nothing behind.

    \b
      sparra demo
    """
    shop_demo.require("demo", "agents")
    with shop_demo.recorded_shop() as (folder, _, _):
        (folder / "serve.py").write_text(demo_feature.SERVER)
        (folder / "pyproject.toml").write_text(demo_feature.SETTINGS)
        repository, why = demo_heal.committed(folder), sandbox.lack()
        base = repository.base("HEAD")
        if not as_json:
            say((f'$ sparra conduct "{demo_feature.PROMPT}"', "bold"), f"  (no sandbox: {why})" * bool(why))
            sys.stdout.flush()
        shown = _conducted(folder, why, as_json)
        if shown["state"] != "done":
            raise RuntimeError(f"the run ended as {shown}: {Home(folder).run(None).status.detail}")
        diff = repository.run("diff", base, shown["branch"]).decode()
        is_main_kept = repository.base("HEAD") == base and not repository.run("status", "--porcelain")
        terminal.print_json(shown | {"diff": diff}) if as_json else _story(
            Home(folder).run(None), shown, diff, is_main_kept
        )
    outcomes = [each["outcome"] for each in shown["units"][0]["rounds"]]
    return int(outcomes != ["fail", "fail", "pass"] or not is_main_kept)
