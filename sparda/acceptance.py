"""Changes that a person has accepted.

Anyone who can edit the code can edit the file too. So an entry counts only once it is in a commit that is trusted,
or if `--accept` wrote it here, which leaves a receipt in git's own folder.
"""

import json
from contextlib import suppress
from typing import Any

from timeless.errors import UnusableInput
from timeless.git import Repository

FILE = "sparda-accepted.json"
_VERSION = 1
Entry = dict[str, Any]


def _entries(data: bytes | None, where: str) -> list[Entry]:
    try:
        given: Any = json.loads(data) if data is not None else {"version": _VERSION, "accepted": []}
        if given["version"] != _VERSION:
            raise ValueError(f"it has the version {given['version']}, and this sparda reads {_VERSION}")
        return [{**each, "id": str(each["id"])} for each in given["accepted"]]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise UnusableInput(
            f"{FILE} {where} can't be read: {'it lacks ' * isinstance(error, KeyError)}{error}"
        ) from None


def _in_the_tree(repository: Repository) -> list[Entry]:
    file = repository.root / FILE
    return _entries(file.read_bytes() if file.is_file() else None, "in the working tree")


def _receipts(repository: Repository) -> list[str]:
    with suppress(OSError):
        return (repository.private / "sparda" / "receipts").read_text().split()
    return []


def accepted(repository: Repository, trusted: list[str]) -> set[str]:
    """The ids of the findings that don't block, given the commits that are trusted."""
    committed = {
        each["id"] for commit in set(trusted) for each in _entries(repository.file(commit, FILE), f"in {commit[:12]}")
    }
    receipts = _receipts(repository)
    return committed | {each["id"] for each in (_in_the_tree(repository) if receipts else ()) if each["id"] in receipts}


def record(repository: Repository, entries: list[Entry]) -> None:
    merged = {each["id"]: each for each in (*_in_the_tree(repository), *entries)}
    (repository.root / FILE).write_text(
        json.dumps({"version": _VERSION, "accepted": list(merged.values())}, indent=2) + "\n"
    )
    (folder := repository.private / "sparda").mkdir(exist_ok=True)
    (folder / "receipts").write_text("\n".join([*_receipts(repository), *(each["id"] for each in entries)]))
