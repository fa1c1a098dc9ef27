"""Starts a run's folder, from a prompt."""

import time
from collections.abc import Mapping
from typing import Any

from sparra import settings
from sparra.records import Order
from sparra.settings import Model, Role
from sparra.state import FOLDER, Home, Run
from sparra.trees import Trees
from timeless import git
from timeless.errors import UnusableInput

MAX_PROMPT = 100_000


def place(home: Home, prompt: str, base: str, roles: Mapping[Role, Model], **given: Any) -> Run:
    """`given` are further fields of the order, and None for a limit that the settings decide."""
    if not 0 < len(prompt := prompt.encode(errors="replace").decode().strip()) <= MAX_PROMPT:
        raise UnusableInput(f"a prompt has 1 to {MAX_PROMPT:,} characters")
    repository, usual = git.needed(home.project, "sparra"), settings.read(home.project)
    history, commit = Trees(repository), repository.base(base)
    if repository.commit("refs/heads/sparra"):
        raise UnusableInput("git can't have sparra/ branches beside your branch `sparra`: rename that")
    private = (f"/{FOLDER}/holdouts/", f"/{FOLDER}/runs/")
    if any(each in f"/{name}" for name in history.names(commit) for each in private):
        raise UnusableInput(
            f"git tracks holdouts or runs, so the generator could read them: git rm -r --cached {FOLDER}"
        )
    fields = {name: getattr(usual, name) for name in ("rounds", "tokens", "minutes")}
    fields |= {name: value for name, value in given.items() if value is not None}
    return home.add(Order(prompt, commit, int(time.time()), roles=dict(roles), **fields), history.branches())
