"""Checks that the generator never sees. Of what happens in them, only a count goes any further."""

import itertools
import os
import re
from pathlib import Path
from typing import NamedTuple

from sparra import state
from sparra.assertions import Assertion, Command, Judgement
from sparra.checks import screening
from timeless.errors import UnusableInput

LIST = "checks.json"
_MAX_FILES, _MAX_BYTES = 1000, 64 * 2**20


class Withheld(NamedTuple):
    assertions: list[Assertion]
    files: dict[str, bytes]  # by their place in the project


def of_the_user(folder: Path) -> Withheld:
    """No error here may quote what a file holds, or its name."""
    listed = (Path(inner, name) for inner, _, names in os.walk(folder, followlinks=True) for name in names)
    found = sorted(itertools.islice((each for each in listed if "__pycache__" not in each.parts), _MAX_FILES + 1))
    if not all(map(Path.is_file, found)):
        raise UnusableInput(f"{folder} holds a link that leads nowhere")
    if len(found) > _MAX_FILES or sum(each.stat().st_size for each in found) > _MAX_BYTES:
        raise UnusableInput(f"{folder} is past the limit of {_MAX_FILES:,} files or {_MAX_BYTES >> 20} MB")
    named = {each.relative_to(folder).as_posix(): each for each in found if each.name != ".DS_Store"}
    lists = [named.pop(name) for name in list(named) if name.lower() == LIST]
    assertions = [each for file in lists for each in state.read(file, list[Assertion])]
    for number, each in enumerate(assertions, start=1):
        if isinstance(each, Judgement) or any(screening.faults(each)):
            raise UnusableInput(
                f"assertion {number} of {lists[0]} is a judgement, or has a refused command, path or action"
            )
    for name, file in named.items():
        if file.match("test_*.py") or file.match("*_test.py"):
            assertions.append(Command(says="a withheld test passes", run=f"python -m pytest -q {name}"))
            if any(screening.faults(assertions[-1])):
                raise UnusableInput(f"a test in {folder} has a space or a sign in its path: rename it")
    has_others = any(re.search(r"(?i)[._](?:test|spec)\.(?!py$)\w+$|\.rs$", name) for name in named)
    if (named and not assertions) or (has_others and not lists):
        raise UnusableInput(
            f"nothing runs the files in {folder}, or some of them: add a {LIST}, or name them test_*.py"
        )
    return Withheld(assertions, {name: file.read_bytes() for name, file in named.items()})
