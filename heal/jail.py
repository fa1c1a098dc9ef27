"""What a fixer, and the code that it wrote, may reach."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from heal import sandbox
from heal.case import Case
from heal.sandbox import Walls
from timeless.replay.runner import Place

_MODELS = re.compile(r"(?i)^(?:anthropic|openai|claude|codex)_")
_NOT_THE_FIXERS = re.compile(r"(?i)^(?:aws|azure|gh|github|actions|pg|ssh|database|timeless)_|secret|password")


def for_replays(case: Case, allowed: Iterable[Path]) -> Place:
    """No network, nothing to write to but a scratch folder, and no model's key."""
    options = case.options
    visible = [options.repository.root, case.snapshots.folder, options.store.folder, case.task.file.parent, *allowed]
    return Place(
        environment={name: value for name, value in os.environ.items() if not _MODELS.match(name)},
        jail=lambda scratch: Walls([each.absolute() for each in visible], [scratch]).command(),
    )


def environment() -> dict[str, str]:
    """An agent keeps its own key, and gets none of the app's or the cloud's."""
    return {
        name: value for name, value in os.environ.items() if _MODELS.match(name) or not _NOT_THE_FIXERS.search(name)
    }


def for_an_agent(case: Case, worktree: Path, scratch: Path, allowed: Iterable[Path]) -> list[str]:
    """It reads the repository, but for its secrets, and writes only its worktree. It needs the network."""
    repository = case.options.repository
    pointer = worktree / ".git"  # which tells git, outside the sandbox, whose settings to run with
    readable = [repository.root, repository.common, case.options.store.folder.absolute(), worktree.parent, pointer]
    hidden = sandbox.secrets(repository.root, case.snapshots.shared)
    return Walls(readable, [worktree, scratch, *allowed], hidden, has_network=True).command()
