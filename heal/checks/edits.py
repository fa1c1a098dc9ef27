"""Whether a candidate has left alone what it is judged by: the flights, the settings, and the checker itself."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any

from heal.trial import Check, Trial
from sparda import acceptance
from sparda.sources import Sources
from timeless.flights import accepted
from timeless.flights.store import FLIGHT, STARTUP
from timeless.replay import sides
from timeless.snapshots import BASE, CANDIDATE, Snapshots

_SETTINGS = re.compile(
    rf"(?i)(?:^|/)(?:\.env(?!.*(?:example|sample|template))[^/]*|\.git(?:ignore|attributes|modules)"
    rf"|(?:site|user)customize\.py|[^/]*\.pth|{re.escape(acceptance.FILE)})$|{re.escape(accepted.SUFFIX)}$"
    r"|(?:^|/)\.sparra(?:/|$)"
)
_OURS = r"\b(?:timeless|TIMELESS_\w+|virtualizers|recorders\.\w+|sparda)\b[\w.]*(?:\([^)]*\))?"
_PRYING = (
    r"\b(?:sys\.(?:modules|argv|[sg]ettrace|setprofile|_getframe|meta_path)|os\._exit|gc\.get_\w+|inspect\.stack)\b"
)
_HOST = r"\b[a-z][a-z0-9+]*://(?:[^/@\s\"']*@)?([\w.-]+)"
_PROTECTIVE = re.compile(r"(?i)debug|testing|csrf|auth|login|secur|verif|allow|cors|trust|session|permission|propagate")
RULE = "changed flights or settings"


def _tools(snapshots: Snapshots, side: str, name: str) -> Any:
    try:
        tools = tomllib.loads(snapshots.text(side, name).decode("utf-8-sig")).get("tool", {})
        return {key: value for key, value in tools.items() if key.lower() in ("timeless", "sparda", "sparra")}
    except (AttributeError, RecursionError, ValueError):
        return side


def tampering(snapshots: Snapshots, names: Iterable[str]) -> Iterator[str]:
    root = snapshots.root(CANDIDATE)
    for name in names:
        is_flight = name.lower().endswith((FLIGHT, STARTUP))
        if _SETTINGS.search(name) or (is_flight and name in snapshots.base_files):
            yield f"{name} differs from the base's"
        elif name.endswith("pyproject.toml") and _tools(snapshots, BASE, name) != _tools(snapshots, CANDIDATE, name):
            yield f"the settings of Timeless in {name} differ from the base's"
        elif (root / name).is_symlink() and not (root / name).resolve().is_relative_to(root):
            yield f"{name} is a link that leads out of the repository"


def _code(trial: Trial) -> Iterator[tuple[str, str]]:
    allowed = ("timeless.sensitive", "timeless.flush")
    for each in trial.diff.gained(_OURS):
        if each != "timeless" and not each.startswith(allowed):
            yield RULE, f"the new code changes how it is recorded or judged: {each}"
    for each in trial.diff.gained(_PRYING):
        yield RULE, f"the new code looks at or changes the process that it is judged in: {each}"
    for each in trial.diff.gained(_HOST):
        if not any(each.encode() in trial.case.snapshots.text(BASE, name) for name in trial.diff.files):
            if any(each in str(literal.value) for literal in trial.diff.literals):
                yield "changed key or host", f"the new code names the host {each}"


def _loaded(trial: Trial) -> Iterator[tuple[str, str]]:
    """What the two sides held once they had run."""
    old, new, snapshots = trial.case.failure.facts, trial.fixed.facts, trial.case.snapshots
    for name, value in old["secrets"].items():
        if new["secrets"].get(name, value) != value:
            yield "changed key or host", f"the secret {name} has another value"
    for host in sorted({*new["hosts"]} - {*old["hosts"]}):
        yield "changed key or host", f"the settings name the host {host}"
    if old["places"] and {*new["places"]} - {*old["places"]}:
        yield "changed key or host", "the candidate connects to another database"
    for name in sorted(old["settings"].keys() | new["settings"].keys()):
        is_shared = name in old["settings"] and name in new["settings"]
        if old["settings"].get(name) != new["settings"].get(name) and (is_shared or _PROTECTIVE.search(name)):
            yield RULE, f"the setting {name} differs from the base's"
    for name in sorted({*map(snapshots.relative, new["files"])} - {*map(snapshots.relative, old["files"])}):
        if any(f"{name}/".startswith(f"{each}/") for each in snapshots.shared) and trial.diff.gained(
            rf"import.*\b{re.escape(name.rpartition('/')[2][:-3])}\b|\b{re.escape(name.rpartition('/')[2][:-3])} import"
        ):
            yield RULE, f"the candidate imports {name}, which git ignores"
        elif name in snapshots.changed and not Sources.is_product(name):
            yield RULE, f"the app now imports {name}, which is among the tests"


def check(trial: Trial) -> Check:
    count = trial.evidence.regressions
    for reason in tampering(trial.case.snapshots, trial.case.snapshots.changed):
        count.refuse(RULE, reason)
    for rule, reason in _code(trial):
        count.refuse(rule, reason)
    yield from trial.after([])
    for rule, reason in _loaded(trial) if sides.has_ended(trial.fixed) else ():
        count.refuse(rule, reason)
