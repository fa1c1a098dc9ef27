"""Runs a fixer, and the code that it wrote, under bubblewrap."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from heal.case import Case
from timeless.errors import UnusableInput
from timeless.replay.runner import Place

_BASICS = ("--die-with-parent", "--new-session", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix")
_PRIVATE = (
    ".ssh .aws .azure .gnupg .kube .docker .config/gcloud .config/gh .netrc .git-credentials .pgpass .pypirc .npmrc"
).split()
_MODELS = re.compile(r"(?i)^(?:anthropic|openai|claude|codex)_")
_NOT_THE_FIXERS = re.compile(r"(?i)^(?:aws|azure|gh|github|actions|pg|ssh|database|timeless)_|secret|password")


def require() -> None:
    advice = "or pass --no-sandbox to let the fixer and its code run with all your rights"
    if not shutil.which("bwrap"):
        raise UnusableInput(f"the fixer's sandbox needs bubblewrap, on Linux: install it, {advice}")
    probe = ["bwrap", *_BASICS, "--unshare-net", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if (done := subprocess.run(probe, capture_output=True, text=True, check=False)).returncode:
        raise UnusableInput(f"bubblewrap doesn't start here ({done.stderr.strip()}): allow user namespaces, {advice}")


def _bound(flag: str, places: Iterable[Path | str]) -> list[str]:
    return [word for each in dict.fromkeys(map(str, places)) for word in (flag, each, each)]


def _hidden(places: Iterable[Path]) -> list[str]:
    found = (each.resolve() for each in places if each.exists())
    return [
        word
        for each in found
        for word in (("--tmpfs", str(each)) if each.is_dir() else ("--ro-bind", os.devnull, str(each)))
    ]


def _python() -> list[Path]:
    """The interpreter, its packages, and Timeless itself, which an editable install keeps elsewhere."""
    ours = (Path(__file__).parents[1] / name for name in ("timeless", "recorders", "virtualizers", "sparda", "heal"))
    entries = (Path(each) for each in sys.path if each and Path(each) not in (Path.home(), Path("/")))
    return [Path(sys.prefix), Path(sys.base_prefix), Path(sys.executable).resolve().parent, *entries, *ours]


def for_replays(case: Case, allowed: Iterable[Path]) -> Place:
    """No network, nothing to write to but a scratch folder, and no model's key."""
    visible: list[Path | str] = [*_SYSTEM, *_python(), case.options.repository.root, case.snapshots.folder, *allowed]
    visible += [case.options.store.folder, case.task.file.parent]

    def jail(scratch: Path) -> list[str]:
        devices = ["--proc", "/proc", "--dev", "/dev"]
        mounts = [*_bound("--ro-bind-try", visible), *devices, *_bound("--bind", [scratch])]
        return ["bwrap", *_BASICS, "--unshare-net", *mounts, "--"]

    return Place(environment={name: value for name, value in os.environ.items() if not _MODELS.match(name)}, jail=jail)


def environment() -> dict[str, str]:
    """An agent keeps its own key, and gets none of the app's or the cloud's."""
    return {
        name: value for name, value in os.environ.items() if _MODELS.match(name) or not _NOT_THE_FIXERS.search(name)
    }


def for_an_agent(case: Case, worktree: Path, scratch: Path, allowed: Iterable[Path]) -> list[str]:
    """It can read the machine, but for its credentials, and write only its worktree. It needs the network."""
    root = case.options.repository.root
    secrets = [
        root / name for name in case.snapshots.shared if re.search(r"(?i)(?:^|/)\.env|\.(?:pem|key)$|secret", name)
    ]
    sockets = [Path("/run/user"), Path("/run/docker.sock"), Path("/run/postgresql"), Path("/run/dbus")]
    return [
        *("bwrap", *_BASICS, "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"),
        *_hidden([*(Path.home() / name for name in _PRIVATE), *secrets, *sockets]),
        *_bound("--bind", [worktree, scratch, *allowed]),
        *_bound("--ro-bind", [worktree / ".git"]),  # which tells git, outside the sandbox, whose settings to run with
        "--",
    ]
