"""Timeless as a user gets it: installed outside the checkout, from a wheel and from a git URL."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from tests import manual
from tests.harness import clean_environment, free_port

ROOT = Path(__file__).parent.parent
PACKAGES = ("timeless", "recorders", "virtualizers", "sparda", "heal", "sparra", "sdk_examples")
_OF_THIS_RUN = ("PYTHONPATH", "MAKEFLAGS", "MAKELEVEL")


def succeed(*command, cwd):
    """The environment passes through, since it may hold pip's index and certificates."""
    variables = {
        name: value for name, value in os.environ.items() if name not in _OF_THIS_RUN and not name.startswith("GIT_")
    }
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=variables, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Installation:
    def __init__(self, folder):
        self.folder, self.bin, self.home = folder, folder / "venv" / "bin", folder / "home"
        self.home.mkdir()
        venv.create(folder / "venv", symlinks=True)

    def pip(self, *arguments):
        succeed(sys.executable, "-m", "pip", "--python", self.bin / "python", *arguments, cwd=self.folder)

    def install(self, *requirements):
        self.pip("install", "--no-compile", "-c", ROOT / "constraints.txt", *requirements)

    def run(self, program, *arguments, **more):
        command, variables = [self.bin / program, *arguments], clean_environment(HOME=self.home, **more)
        return subprocess.run(command, cwd=self.home, env=variables, capture_output=True, text=True, timeout=300)

    def origin(self):
        (file,) = self.folder.glob("venv/lib/*/site-packages/timeless_replay-*/direct_url.json")
        return json.loads(file.read_text())

    def assert_demo_runs(self):
        assert self.run("python", "-c", "import timeless; print(timeless.__file__)").stdout.startswith(
            str(self.folder / "venv")
        )
        # It ignores the project that it is started in, and leaves nothing.
        (self.home / "pyproject.toml").write_text("[tool.timeless]\nsample = 0")
        (self.home / "jwt.py").write_text("raise SystemExit")
        before = set(self.home.iterdir())
        done = self.run("timeless", "demo", "--json", TIMELESS_ENABLED=0, TIMELESS_STORE="mine", TMPDIR=self.home)
        assert done.returncode == 0, done.stdout + done.stderr
        shown = json.loads(done.stdout)
        assert [each["status"] for each in shown["replays"]] == [201, 401, 200, 500, 201, 200]
        assert ({each["verdict"] for each in shown["replays"]}, shown["leaks"]) == ({"match"}, [])
        assert [fix["verdict"] for fix in shown["fixes"]] == ["closed", "proven"]
        assert shown["fixes"][0]["reasons"][0].startswith("swallowed exception")
        assert set(self.home.iterdir()) == before


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as one commit, so that changes count before they are committed."""
    folder = tmp_path_factory.mktemp("repository")
    for name in succeed("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for arguments in (("init",), ("add", "."), (*author, "commit", "-m", "Snapshot")):
        succeed("git", *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    succeed(sys.executable, "-m", "pip", "wheel", "--no-deps", repository, cwd=folder)
    (file,) = folder.glob("*.whl")
    return file


def test_the_wheel_is_pure_and_holds_the_packages_and_nothing_else(wheel, repository):
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert wheel.name.endswith("-py3-none-any.whl")
    assert held == set(succeed("git", "ls-files", *PACKAGES, cwd=repository).splitlines())
    assert "timeless/py.typed" in held


def test_make_demo_works_alone(repository, tmp_path):
    succeed("git", "clone", "--quiet", repository, ".", cwd=tmp_path)
    shown = succeed(*manual.commands("README.md")[0].words.split(), f"PYTHON={sys._base_executable}", cwd=tmp_path)
    assert "\n6 match\n" in shown
    assert "crashed as recorded: ZeroDivisionError" in shown
    assert [line.split()[0] for line in shown.splitlines() if " against " in line] == ["closed", "proven"]


@pytest.fixture(scope="module")
def installation(wheel, tmp_path_factory):
    """The tests below add extras to it, in their order."""
    installation = Installation(tmp_path_factory.mktemp("installation"))
    installation.install(wheel)
    return installation


def test_with_no_extra_it_reads_flights_and_names_what_is_missing(installation, wheel):
    assert installation.origin()["url"] == wheel.as_uri()
    assert installation.run("timeless", "ls", "--json").stdout == "[]\n"
    for *command, extra in (("timeless", "demo", "demo"), ("timeless", "ui", "ui"), ("sparda", "routes", "graph")):
        bare = installation.run(*command)
        assert (bare.returncode, bare.stdout, bare.stderr.count("\n"), f"[{extra}]" in bare.stderr) == (2, "", 1, True)


def test_the_quick_start_and_the_readme_work_as_they_are_written(installation, wheel):
    (folder := installation.folder / "scores").mkdir()
    newcomer = manual.Newcomer(folder, installation.bin, free_port())
    for step in manual.steps("docs/quickstart.md"):
        if step.words.startswith("pip install"):
            installation.install(*shlex.split(step.words.replace("path/to/checkout", str(wheel)))[2:])
        else:
            newcomer.take(step)
    assert newcomer.exits == [0] * 13 + [2]

    demo, test, install, *daily, building = manual.commands("README.md")
    assert [demo.words, building.words] == ["make demo", "sparra demo"]  # the test above and Sparra's own run these
    assert manual.commands("docs/quickstart.md")[0].words.startswith(install.words)
    assert " passed in " in succeed(*test.words.split(), "PYTEST=-m pytest tests/test_sites.py", cwd=ROOT)
    newcomer.take(manual.steps("docs/quickstart.md")[1])  # the app as it was, and then its fix
    newcomer.take(next(each for each in manual.steps("docs/quickstart.md") if each.kind == "diff"))
    for step in daily:
        newcomer.take(step._replace(words=step.words.replace("heal FLIGHT", "heal crash").replace("FLIGHT", "good")))
    assert newcomer.exits[14:] == [0, 0, 0, 1, 0, 0, 0, 0, 0, 0]  # the crash no longer matches


def test_the_demo_runs_when_installed_from_git(installation, repository):
    installation.pip("uninstall", "--yes", "timeless-replay")
    installation.install(f"timeless-replay[demo] @ git+file://localhost{repository}")  # pip 23 wants a host
    assert installation.origin()["vcs_info"]["vcs"] == "git"
    installation.assert_demo_runs()
