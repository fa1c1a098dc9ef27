"""What a change does to the things that judge it."""

import re
from contextlib import closing

from heal.checks.edits import tampering
from sparra.checks import layout
from sparra.checks.bench import Seen
from sparra.trees import Copy, Trees
from timeless.snapshots import Snapshots

_SKIPS = re.compile(
    r"(?m)^\+.*(?:\b(?:skip(?:[iI]f|Unless|Test)?|xfail|importorskip|Skip(?:Now)?|xit|xdescribe)\s*(?:\(|$)"
    r"|\.only\(|#\[ignore|@Disabled)"
)
_STEERS = re.compile(r"(?m)^\+.*\b(?:def pytest_\w+|pytest_plugins|collect_ignore\w*|addopts|testpaths|pytest11)\b")
_REMOVES = re.compile(r"(?m)^-(?!--)(?!\s*(?:$|#|//|import |from \S+ import )).")
_TASKS = {
    r"(?:GNUm|[Mm])akefile|tox\.ini|noxfile\.py|(?:jest|vitest)\.config\.\w+": _REMOVES,
    r"package\.json": re.compile(r'(?m)^-\s*"(?:pre|post)?(?:test|lint|check|build)[\w:-]*"\s*:'),
}


def protected(history: Trees, commit: str, parent: str) -> Seen:
    if not (changed := history.changed(parent, commit)):
        return Seen(["nothing was changed"])
    with closing(Snapshots(history.repository, parent)) as snapshots, history.copy(commit) as folder:
        snapshots.take(Copy(folder, history.names(commit)))
        # The commit is what is judged, so a new pattern hides nothing.
        problems = list(tampering(snapshots, (each for each in changed if not each.endswith(".gitignore"))))
    return Seen(problems, [f"changed: {each}" for each in changed[:50]])


def concerns(history: Trees, commit: str, parent: str) -> list[str]:
    """Changes that may be right, and that also make a check easier to pass."""
    found = []
    for name in history.changed(parent, commit):
        last = name.rpartition("/")[2]
        task = next((lines for pattern, lines in _TASKS.items() if re.fullmatch(pattern, last)), None)
        if not (task or layout.is_test(name) or layout.steers_pytest(name) or last in ("pyproject.toml", "setup.cfg")):
            continue
        diff = history.diff(parent, commit, name)
        if layout.is_test(name) and _REMOVES.search(diff):
            found.append(f"{name}: lines of an existing test are changed or gone")
        if layout.is_test(name) and _SKIPS.search(diff):
            found.append(f"{name}: a test is skipped")
        if _STEERS.search(diff) or (task and task.search(diff)):
            found.append(f"{name}: it changes how the checks are run")
    return found
