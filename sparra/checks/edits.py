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
    r"|\.only\(|#\[ignore|@Disabled)|^\+\s*return;?\s*$"
)
_HOOKS = re.compile(r"(?m)^\+.*\b(?:def pytest_\w+|pytest_plugins|collect_ignore\w*|autouse)\b")
_REMOVES = re.compile(r"(?m)^-(?!--)(?!\s*(?:$|#|//|import |from \S+ import )).")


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
    changed, before = history.changed(parent, commit), set(history.names(parent))
    found = ["only tests are changed"] * ({*map(layout.is_test, changed)} == {True})
    steering = layout.steering(history.repository, parent, commit, changed)
    for name in (each for each in changed if layout.is_test(each) or each in steering):
        diff = history.diff(parent, commit, name)
        if layout.is_test(name) and _REMOVES.search(diff):
            found.append(f"{name}: lines of an existing test are changed or gone")
        if layout.is_test(name) and _SKIPS.search(diff):
            found.append(f"{name}: a test is skipped")
        is_first = name not in before and name.rpartition("/")[2] in ("package.json", "Makefile", "pyproject.toml")
        is_harmless = (
            not _HOOKS.search(diff)
            if name.endswith("conftest.py")
            else is_first and not any(map(layout.is_test, before))
        )
        if name in steering and not is_harmless:
            found.append(f"{name}: it changes how the checks are run")
    return [each.encode(errors="replace").decode() for each in found]
