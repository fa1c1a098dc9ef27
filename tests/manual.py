"""Reads the steps of a page of the docs, and takes them as a newcomer would."""

import os
import re
import signal
import socket
import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.harness import clean_environment, wait_until

ROOT = Path(__file__).parent.parent
_IDENTITY = {f"GIT_{who}_{what}": "t@example.org" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


class Step(NamedTuple):
    kind: str  # sh, python or diff
    words: str
    shown: tuple[str, ...] = ()  # parts of its output


def steps(page):
    found = []
    for kind, text in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (ROOT / page).read_text()):
        if kind == "console":
            found += (
                Step("sh", first, tuple(rest)) for first, *rest in map(str.splitlines, re.split(r"(?m)^\$ ", text)[1:])
            )
        elif kind == "sh":
            found += (Step(kind, line.partition("  #")[0].strip()) for line in text.splitlines())
        else:
            found.append(Step(kind, text))
    return found


def commands(page):
    return [each for each in steps(page) if each.kind == "sh"]


class Newcomer:
    def __init__(self, folder, programs, port):
        self._folder, self._port, self._server, self.exits = folder, port, None, []
        path = f"{programs}:{os.environ['PATH']}"
        self._options = {
            "cwd": folder,
            "env": clean_environment(PATH=path, HOME=folder.parent, **_IDENTITY),
            "text": True,
        }

    def _is_listening(self):
        assert self._server.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    def _stop(self):
        if self._server:
            os.killpg(self._server.pid, signal.SIGINT)
            self._server.wait(30)
            self._server = None

    def _edit(self, diff):
        old, new = ("".join(each[1:] for each in diff.splitlines(True) if each[0] == sign) for sign in "-+")
        source = (self._folder / "app.py").read_text()
        assert old in source
        (self._folder / "app.py").write_text(source.replace(old, new))

    def take(self, step):
        if step.kind != "sh":
            return self._edit(step.words) if step.kind == "diff" else (self._folder / "app.py").write_text(step.words)
        words = step.words.replace("8000", str(self._port)).replace("timeless ui", f"timeless ui --port {self._port}")
        if not words.startswith("curl"):
            self._stop()
        if "--port" in words:
            self._server = subprocess.Popen(["bash", "-c", words], start_new_session=True, **self._options)
            wait_until(self._is_listening)
            return self.exits.append(0)
        done = subprocess.run(["bash", "-c", words], capture_output=True, timeout=200, **self._options)
        assert [each for each in step.shown if each not in done.stdout + done.stderr] == [], done.stdout + done.stderr
        return self.exits.append(done.returncode)
