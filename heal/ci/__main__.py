"""Runs one task of the Action."""

import os
import secrets
import sys

from heal.ci import check, healing, history, job, proposals
from timeless.cli import running
from timeless.errors import UnusableInput

_TASKS = {"prepare": history.prepare, "check": check.run, "heal": healing.run, "propose": proposals.run}


def _run() -> int:
    if (task := job.given("task")) not in _TASKS:
        raise UnusableInput(f"the task is one of {', '.join(_TASKS)}, and `{task}` is not")
    return _TASKS[task]()


def main() -> None:
    # The runner obeys commands that it finds in the log, and the log holds text from flights.
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    print(f"::stop-commands::{(resume := secrets.token_hex(16))}", flush=True)
    try:
        running.run("timeless", _run)
    finally:
        print(f"::{resume}::")


if __name__ == "__main__":
    main()
