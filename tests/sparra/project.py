"""A small repository, and `sparra` in it. Commands are forks of one process, since the SDKs take seconds to import."""

import json
import multiprocessing
import os
import re
import signal
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.harness import clean_environment
from tests.heal.cases import git
from tests.sparra.models import TOOL

SPARRA = [sys.executable, "-P", "-m", "sparra"]
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.sparra.preload"])


class Done(NamedTuple):
    code: int
    stdout: str
    stderr: str


def _die(pattern, log):
    """With no chance to clean up, just before or just after a write of the run's state. Once at each."""
    replace, pattern = os.replace, re.compile(pattern)

    def passing(moment):
        if pattern.search(moment) and moment not in log.read_text().splitlines():
            log.write_text(f"{log.read_text()}{moment}\n")
            os.kill(os.getpid(), signal.SIGKILL)

    def replacing(source, target):
        passing(f"before {target}")
        replace(source, target)
        passing(f"after {target}")

    log.touch()
    os.replace = replacing


def _child(folder, variables, arguments, outputs, death):
    from sparra.cli.main import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    tempfile.tempdir = None
    for number, name in enumerate(outputs, start=1):
        os.dup2(os.open(name, os.O_WRONLY), number)
    if death:
        _die(death, Path(variables["HOME"], "deaths"))
    sys.argv = ["sparra", *arguments]
    main()


class Repo:
    def __init__(self, folder, settings="", **files):
        self.folder, self.models, self.variables = folder / "project", None, {}
        self.home = folder / "home"
        for each in (self.folder, self.home, folder / "tmp"):
            each.mkdir(parents=True, exist_ok=True)
        git(self.folder, "init", "--quiet", "--initial-branch", "main")
        self.commit({"tool.py": TOOL, "pyproject.toml": f"[tool.sparra]\n{settings}\n"} | files)

    def write(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content if type(content) is bytes else content.encode())

    def commit(self, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "Begin")

    def git(self, *arguments):
        return git(self.folder, *arguments).strip()

    def environment(self):
        own = {"HOME": self.home, "TMPDIR": self.home.with_name("tmp")}
        return clean_environment(**own | (self.models.variables() if self.models else {}) | self.variables)

    def sparra(self, *arguments, death=None, below="."):
        with tempfile.NamedTemporaryFile("r") as stdout, tempfile.NamedTemporaryFile("r") as stderr:
            given = (
                self.folder / below,
                self.environment(),
                list(map(str, arguments)),
                [stdout.name, stderr.name],
                death,
            )
            (process := _FORKS.Process(target=_child, args=given)).start()
            process.join(300)
            process.kill()
            return Done(process.exitcode, stdout.read(), stderr.read())

    def json(self, *arguments, code=0, **options):
        done = self.sparra(*arguments, "--json", **options)
        assert done.code == code, done.stderr + done.stdout
        return json.loads(done.stdout)

    def conduct(self, *options, code=0):
        return self.json("conduct", "Add it", *options, code=code)

    def stored(self, pattern):
        """What the files of the first run hold."""
        return "\n".join(each.read_text() for each in sorted(self.folder.glob(f".sparra/runs/1*/{pattern}")))


def outcomes(summary, at=0):
    return [each["outcome"] for each in summary["units"][at]["rounds"]]


def states(summary):
    return {each["id"]: each["state"] for each in summary["units"]}
