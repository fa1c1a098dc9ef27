"""Timeless as a user gets it: installed outside the checkout, from a wheel and from a git URL."""

import json
import os
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from tests.harness import clean_environment

ROOT = Path(__file__).parent.parent
PACKAGES = ("timeless", "recorders", "virtualizers", "sparda", "heal", "sparra", "sdk_examples")


def succeed(*command, cwd):
    """The environment passes through, since it may hold pip's index and certificates."""
    variables = {
        name: value for name, value in os.environ.items() if name != "PYTHONPATH" and not name.startswith("GIT_")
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

    def install(self, requirement):
        self.pip("install", "--no-compile", "-c", ROOT / "constraints.txt", requirement)

    def run(self, program, *arguments):
        command, variables = [self.bin / program, *arguments], clean_environment(HOME=self.home)
        return subprocess.run(command, cwd=self.home, env=variables, capture_output=True, text=True, timeout=300)

    def origin(self):
        (file,) = self.folder.glob("venv/lib/*/site-packages/timeless_replay-*/direct_url.json")
        return json.loads(file.read_text())

    def assert_demo_runs(self):
        assert self.run("python", "-c", "import timeless; print(timeless.__file__)").stdout.startswith(
            str(self.folder / "venv")
        )
        done = self.run("timeless", "demo")
        assert done.returncode == 0, done.stdout + done.stderr
        assert "\n6 match\n" in done.stdout
        assert "crashed as recorded: ZeroDivisionError" in done.stdout
        assert [line.split()[0] for line in done.stdout.splitlines() if " against " in line] == ["closed", "proven"]
        assert not list(self.home.iterdir())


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


def test_the_demo_runs_when_installed_from_a_wheel_and_from_git(wheel, repository, tmp_path):
    """One test, since each step builds on the last one's downloads."""
    installation = Installation(tmp_path)

    installation.install(wheel)
    assert installation.run("timeless", "ls", "--json").stdout == "[]\n"
    bare = installation.run("timeless", "demo")
    assert (bare.returncode, bare.stdout, bare.stderr.count("\n")) == (2, "", 1)
    assert "[demo]" in bare.stderr
    bare = installation.run("sparda", "routes")
    assert (bare.returncode, bare.stdout, bare.stderr.count("\n"), "[graph]" in bare.stderr) == (2, "", 1, True)

    installation.install(f"{wheel}[demo]")
    assert installation.origin()["url"] == wheel.as_uri()
    installation.assert_demo_runs()

    # Only the extra brings PyJWT back.
    installation.pip("uninstall", "--yes", "timeless-replay", "pyjwt")
    installation.install(f"timeless-replay[demo] @ git+file://localhost{repository}")  # pip 23 wants a host
    assert installation.origin()["vcs_info"]["vcs"] == "git"
    installation.assert_demo_runs()
