"""Starts the process that works through a project's queue. It outlives the request, and no token reaches it."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from sparra import state
from sparra.state import FOLDER
from timeless.errors import UnusableInput


def keys(file: Path) -> dict[str, str]:
    """Lines of NAME=VALUE. No error quotes one."""
    found = {}
    for number, line in enumerate(map(str.strip, state.text(file).splitlines()), start=1):
        name, equals, value = (each.strip() for each in line.removeprefix("export ").partition("="))
        if line and not line.startswith("#"):
            if not (equals and name.isidentifier() and value.isprintable()):
                raise UnusableInput(f"line {number} of {file} is not NAME=VALUE")
            found[name] = value[1:-1] if value[:1] == value[-1:] and value[:1] in ("'", '"') else value
    return found


class Workers:
    def __init__(self, key_file: Path | None, no_sandbox: bool) -> None:
        self._key_file, self.no_sandbox = key_file, no_sandbox
        self._lock, self._wanted = threading.Lock(), dict[Path, bool]()  # whether a project's worker is to go again

    def environment(self) -> dict[str, str]:
        own = {name: value for name, value in os.environ.items() if name != "SPARRA_BRIDGE_TOKEN"}
        return own | (keys(self._key_file) if self._key_file else {})

    def _work(self, project: Path, environment: dict[str, str]) -> None:
        command = [sys.executable, "-P", "-m", "sparra", "queue", "run", *["--no-sandbox"] * self.no_sandbox]
        while True:
            with self._lock:
                if not self._wanted[project]:
                    del self._wanted[project]
                    return
                self._wanted[project] = False
            with suppress(OSError), (project / FOLDER / "worker.log").open("wb") as log:
                subprocess.run(command, cwd=project, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def wake(self, project: Path) -> None:
        environment = self.environment()
        with self._lock:
            is_idle, self._wanted[project] = project not in self._wanted, True
        if is_idle:
            threading.Thread(target=self._work, args=(project, environment), daemon=True).start()
