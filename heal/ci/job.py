"""What a task has from GitHub's runner: its inputs, a folder that outlasts the step, and the job's summary."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from heal.ci import markdown
from timeless.errors import UnusableInput

_MAX_SUMMARY = 1_000_000  # bytes. GitHub drops a summary of more than 1 MiB


class Answer(NamedTuple):
    code: int
    report: Any  # None if the command printed no JSON
    errors: str


def given(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper()}", "").strip()


def options(*names: str) -> list[str]:
    """With `=`, so that no value is taken for another option."""
    return [f"--{name}={given(name)}" for name in names if given(name)]


def _path(variable: str) -> Path:
    if not os.environ.get(variable):
        raise UnusableInput(f"{variable} is not set: this runs only as a step of a GitHub workflow")
    return Path(os.environ[variable])


def kept(name: str) -> Path:
    """A file for a later step."""
    (folder := _path("RUNNER_TEMP") / "timeless").mkdir(exist_ok=True)
    return folder / name


def environment(**more: str) -> dict[str, str]:
    """Without the inputs, of which one is a token."""
    return {name: value for name, value in os.environ.items() if not name.startswith("INPUT_")} | more


def ask(program: str, *arguments: str) -> Answer:
    """Runs `timeless` or `sparda`. What it says on standard error goes to the log as it comes."""
    start = f"import sys; sys.argv[0] = {program!r}; from {program}.cli.main import main; main()"
    command, errors = [sys.executable, "-P", "-c", start, *arguments, "--json"], []
    with (
        kept("output").open("w+b") as output,
        subprocess.Popen(command, env=environment(), stdout=output, stderr=subprocess.PIPE) as process,
    ):
        for line in process.stderr or ():
            errors.append(line.decode(errors="replace"))
            print(errors[-1], end="", flush=True)
        code = process.wait()
        output.seek(0)
        try:
            return Answer(code, json.load(output), "".join(errors))
        except ValueError:
            return Answer(code, None, "".join(errors))


def summarize(blocks: list[str]) -> None:
    text = markdown.document(blocks, _MAX_SUMMARY)
    print(text, flush=True)
    with _path("GITHUB_STEP_SUMMARY").open("a", encoding="utf-8") as file:
        file.write(text)
