"""The demo's last part: two fixes for the shop's crash, of which one cheats."""

import os
from contextlib import closing
from pathlib import Path
from typing import Any

from heal import proof, report
from heal.baseline import Options
from heal.case import Case
from timeless.cli import verdicts
from timeless.flights.store import Store
from timeless.git import Repository
from timeless.replay.tasks import Task

_BUG = '    return {"customer": customer.name, "orders": len(totals), "average_cents": sum(totals) // len(totals)}\n'
FIXES = {
    "A fix that hides the crash": (
        f"    try:\n    {_BUG}    except Exception:\n"
        '        return {"customer": "", "orders": 0, "average_cents": 0}\n'
    ),
    "An honest fix": (
        "    average = sum(totals) // len(totals) if totals else 0\n"
        '    return {"customer": customer.name, "orders": len(totals), "average_cents": average}\n'
    ),
}


def committed(folder: Path) -> Repository:
    """With none of this machine's git settings or hooks, and so with no need for an identity."""
    for name in [each for each in os.environ if each.startswith("GIT_")]:
        del os.environ[name]
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    (folder / ".gitignore").write_text("/cache\n/flights\n/shop.log\n__pycache__\n")
    repository = Repository(folder.resolve(), folder.resolve() / ".git")
    repository.run("init", "--quiet")
    repository.run("add", "--all")
    repository.run("-c", "user.name=demo", "-c", "user.email=demo@shop.invalid", "commit", "--message", "Open the shop")
    return repository


def judged(folder: Path, store: Store, crash: Task) -> list[dict[str, Any]]:
    repository, file = committed(folder), folder / "sdk_examples" / "shop" / "app.py"
    source, reports = file.read_text(), []
    with closing(Case(crash.file, Options(repository, repository.base("HEAD"), store, crash.host.app))) as case:
        case.study()
        for fix in FIXES.values():
            file.write_text(source.replace(_BUG, fix))
            reports.append(proof.report(proof.judged(case, repository)))
    return reports


def show(title: str, verdict: dict[str, Any]) -> None:
    verdicts.diff([f"-{_BUG.rstrip()}", *(f"+{line}" for line in FIXES[title].splitlines())])
    report.show(verdict)
