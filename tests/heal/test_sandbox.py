"""What is inside the sandbox, and what isn't."""

import socket
import subprocess
import sys

import pytest

from heal import sandbox
from heal.sandbox import Walls
from tests.harness import clean_environment

pytestmark = pytest.mark.skipif(bool(sandbox.lack()), reason="needs bubblewrap")


def inside(walls, script, *arguments):
    command = [*walls.command(), "/bin/sh", "-c", script, "sh", *map(str, arguments)]
    return subprocess.run(command, env=clean_environment(), capture_output=True, text=True, timeout=60).stdout


@pytest.fixture
def tree(tmp_path):
    for name in ("open/file", "open/private/file", "open/key", "work/file", "elsewhere/file"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{name}\n")
    return tmp_path


def test_only_what_is_named_can_be_read_or_written(tree):
    (tree / "link").symlink_to(tree / "open")
    walls = Walls([tree / "open", tree / "link"], [tree / "work"], [tree / "open/private", tree / "open/key"])
    assert inside(walls, 'grep -rh . "$1" | sort -u', tree).split() == ["open/file", "work/file"]
    inside(walls, 'for each in open work elsewhere; do echo new > "$1/$each/file"; done', tree)
    assert [each for each in ("open", "work", "elsewhere") if (tree / each / "file").read_text() == "new\n"] == ["work"]


def test_a_moved_folder_covers_the_place_even_if_python_imports_from_there(tree, monkeypatch):
    monkeypatch.syspath_prepend(tree / "open" / "private")
    walls = Walls(moved={tree / "open": tree / "work"}, hidden=[tree / "open/private"])
    assert inside(walls, 'grep -rh . "$1"', tree).split() == ["work/file"]
    assert [each.name for each in (tree / "work").iterdir()] == ["file"]


def test_a_program_brings_its_installation_and_not_the_home_folder(tree, monkeypatch):
    for folder in ("bin", "open/bin", "open/lib", "work/bin"):
        (tree / folder).mkdir()
    (tree / "open/bin/tool").touch()
    (tree / "bin/tool").symlink_to(tree / "open/bin/tool")
    monkeypatch.setenv("HOME", str(tree))
    monkeypatch.setenv("PATH", f"{tree}/bin:{tree}/work/bin:/usr/bin:/bin")
    assert inside(Walls(), 'cat "$1"/*/file', tree).split() == ["open/file"]


@pytest.mark.parametrize("has_network", [False, True])
def test_the_network_is_there_only_if_asked_for(tree, has_network):
    script = """
import socket, sys
print(socket.socket().connect_ex(("127.0.0.1", int(sys.argv[1]))) == 0)
print(socket.socket(socket.AF_UNIX).connect_ex(sys.argv[2]) == 0)"""
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(socket.AF_UNIX) as local:
        local.bind(str(tree / "s"))
        local.listen()
        given = sys.executable, script, server.getsockname()[1], tree / "s"
        assert inside(Walls(has_network=has_network), '"$1" -c "$2" "$3" "$4"', *given) == f"{has_network}\nFalse\n"
