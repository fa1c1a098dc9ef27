"""Runs one of our commands for an MCP tool, which then has that command's checks and its JSON."""

import json
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

from timeless.errors import UnusableInput

_MAX_ARGUMENTS = 20_000  # characters


def run(command: str, *operands: str, flags: Sequence[str] = (), given: str = "", **options: str) -> Any:
    """`command` is such as `sparda gate`. A client's text is an operand or an option's value, and never a flag."""
    program, *words = command.split()
    words += ["--json", *flags, *(f"--{name}={value}" for name, value in options.items() if value), "--", *operands]
    if "\0" in "".join(words) or sum(map(len, words)) > _MAX_ARGUMENTS:
        raise UnusableInput("an argument is too long, or holds a NUL")
    started = [sys.executable, "-P", "-m", program, *(each.encode(errors="replace").decode() for each in words)]
    done = subprocess.run(started, input=given.encode(errors="replace"), capture_output=True, check=False)
    lines = done.stderr.decode(errors="replace").splitlines()
    own = [each for each in lines if done.returncode in (1, 2) and each.startswith((f"{program}: ", "Error: "))]
    # What a replay printed beside unusable input is only a part of the answer.
    if not done.stdout or (command == "timeless replay" and done.returncode == 2):
        raise UnusableInput("\n".join(own[:10]) or f"`{command}` failed: run it in a terminal")
    return json.loads(done.stdout)
