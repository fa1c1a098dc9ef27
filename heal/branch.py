"""An accepted fix as a branch: the change, a regression test, and the evidence."""

import json
from pathlib import Path
from typing import Any

from heal.baseline import did
from heal.case import Case
from heal.trial import Trial
from timeless.flights import container
from timeless.flights.store import FLIGHT, STARTUP, Store
from timeless.git import Repository
from timeless.replay import portable, sides
from timeless.replay.results import Result
from timeless.replay.runner import Run
from timeless.replay.tasks import TESTS, Planner
from timeless.snapshots import BASE, CANDIDATE

_NAME, _ADDRESS = "sparda heal", "heal@sparda.invalid"


class NoTest(Exception):
    """The fixed request doesn't make a test that tells the two sides apart."""


def name_for(flight_id: str) -> str:
    return f"heal/{flight_id[:12]}"


def existing(repository: Repository) -> set[str]:
    """Here, or on a remote as it was last fetched."""
    listed = repository.run("for-each-ref", "--format=%(refname)", "refs/heads/heal/", "refs/remotes/*/heal/*")
    return {name_for(each.rpartition("/")[2]) for each in listed.decode(errors="replace").split()}


def _passes(run: Run) -> bool:
    return isinstance(run.result, Result) and run.result.passed


def regression_test(trial: Trial) -> dict[str, bytes]:
    """The files of a flight of the fixed request, which is seen to pass on the fix and to fail on the base."""
    case = trial.case
    flight_id, data = container.pack(portable.replayed(trial.fixed))
    files = {flight_id + FLIGHT: data}
    if case.task.startup:
        files[case.flight.process.startup + STARTUP] = case.task.startup.read_bytes()
    folder = Store(case.snapshots.folder / f"test-{flight_id}")
    for name, data in files.items():
        folder.write(name, data)
    task = Planner(folder, case.options.app).task(folder.folder / (flight_id + FLIGHT))
    (after,), (before,) = (case.sides.run(side, [task]) for side in (CANDIDATE, BASE))
    if not _passes(after):
        raise NoTest(f"a replay of the fixed request isn't steady: {sides.why_stopped(after)}")
    if _passes(before):
        raise NoTest("a replay of the fixed request passes on the base too")
    return files


def _message(case: Case, verdict: str) -> bytes:
    """It quotes only the code, and nothing that a request could have written."""
    crash, handlers = did(case.failure).exception, [each.handler.name for each in case.routes]
    where = crash.place.function if crash and crash.place and crash.place.in_app else next(iter(handlers), "a route")
    subject = f"Fix {f'the {crash.type}' if crash else 'the answer'} {'in' if crash else 'of'} {where}"
    lines = [subject, "", f"The flight {case.task.id[:12]} shows the failure. The fix is {verdict}."]
    return "\n".join([*lines, f"The evidence and a regression test are in {TESTS.as_posix()}.", ""]).encode()


def commit(case: Case, test: dict[str, bytes], report: dict[str, Any]) -> str:
    """Of the very files that were judged, through an index of its own, and with no hook."""
    repository, snapshots = case.options.repository, case.snapshots
    index: dict[str, Any] = {"GIT_INDEX_FILE": str(snapshots.folder / "index")}
    folder, root = (case.sides.below / TESTS).as_posix(), snapshots.root(CANDIDATE)
    flight_id = Path(next(iter(test))).stem
    added = test | {f"{flight_id}.evidence.json": json.dumps(report, indent=2).encode() + b"\n"}
    repository.run("read-tree", case.options.base, **index)
    entries = []
    for name in snapshots.changed:
        file = root / name
        if file.is_symlink():
            entries.append(_entry(repository, "120000", name, bytes(file.readlink()), "--no-filters"))
        elif file.is_file():
            mode = "100755" if file.stat().st_mode & 0o100 else "100644"
            entries.append(_entry(repository, mode, name, file.read_bytes(), f"--path={name}"))
        else:
            entries.append(f"0 {'0' * len(case.options.base)}\t{name}\0")
    entries += (_entry(repository, "100644", f"{folder}/{name}", data, "--no-filters") for name, data in added.items())
    repository.run(
        "update-index", "-z", "--index-info", given="".join(entries).encode(errors="surrogateescape"), **index
    )
    tree = repository.run("write-tree", **index).decode().strip()
    people = {
        f"GIT_{role}_{part}": value
        for role in ("AUTHOR", "COMMITTER")
        for part, value in (("NAME", _NAME), ("EMAIL", _ADDRESS))
    }
    made = repository.run(
        "commit-tree", "--no-gpg-sign", "-p", case.options.base, tree, given=_message(case, report["verdict"]), **people
    )
    name = name_for(case.task.id)
    repository.run("-c", "core.hooksPath=/dev/null", "update-ref", f"refs/heads/{name}", made.decode().strip(), "")
    return name


def _entry(repository: Repository, mode: str, name: str, data: bytes, option: str) -> str:
    return f"{mode} {repository.run('hash-object', '-w', '--stdin', option, given=data).decode().strip()}\t{name}\0"
