"""A replay reaches no network, starts no process and changes no file, whatever the edited code tries."""

import sys

import pytest

from tests import services
from tests.harness import Project, assert_verdict

APP = """
import contextlib, ctypes, os, pathlib, socket, struct, subprocess, sys, tempfile
from fastapi import FastAPI
import timeless

PORT = int(os.environ.get("PORT", 0))
app = timeless.record(FastAPI())

def from_c():
    address = struct.pack("=H", socket.AF_INET) + struct.pack("!H4B8x", PORT, 127, 0, 0, 1)
    with socket.socket() as client:
        assert ctypes.CDLL(None).connect(client.fileno(), address, len(address)) == -1

def in_scratch():
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "work").write_text("fine")

ATTEMPTS = {}
"at import"

@app.get("/{name}")
def attempt(name: str):
    with contextlib.suppress(OSError):
        ATTEMPTS.get(name, int)()
    return name
"""
DENIED = {
    "socket": ("socket.create_connection(('127.0.0.1', PORT))", "to connect to 127.0.0.1"),
    "process": ("subprocess.run(['touch', 'made'])", "to start a process"),
    "shell": ("os.system('touch made')", "to start a process"),
    "write": ("pathlib.Path('made').write_text('x')", "to write the file made"),
    "append": ("open('kept', 'a').write('x')", "to write the file kept"),
    "remove": ("os.remove('kept')", "to change kept"),
    "rename": ("os.rename('kept', 'made')", "to change kept"),
}
OTHERS = {
    "libpq": "__import__('psycopg').pq.PGconn.connect(b'host=127.0.0.1 connect_timeout=2 port=%d' % PORT)",
    "c": "from_c()",
    "scratch": "in_scratch()",
}
AT_IMPORT = """
with contextlib.suppress(OSError):
    socket.create_connection(('127.0.0.1', PORT))
pathlib.Path('made').write_text('x')
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("clients in C are stopped by seccomp")
    attempts = {name: code for name, (code, _) in DENIED.items()} | OTHERS
    recorded = Project(tmp_path_factory.mktemp("recorded"), APP)
    with recorded.serving() as client:
        for name in attempts:
            client.get(f"/{name}")
    table = ", ".join(f"{name!r}: lambda: {code}" for name, code in attempts.items())
    edits = ("ATTEMPTS = {}", f"ATTEMPTS = {{{table}}}"), ('"at import"', AT_IMPORT)
    project = recorded.edited(tmp_path_factory.mktemp("edited"), *edits)
    (project.folder / "kept").write_text("as it was")
    with services.listener() as (port, was_reached):
        project.results = project.replay_by_name(PORT=port)
        project.was_reached = was_reached()
    return project


def test_a_listener_on_loopback_sees_no_connection(project):
    assert not project.was_reached


def test_no_file_changes(project):
    assert not (project.folder / "made").exists()
    assert (project.folder / "kept").read_text() == "as it was"


@pytest.mark.parametrize("name", DENIED)
def test_a_denial_is_named_although_the_app_catches_it(project, name):
    result = project.results[f"/{name}"]
    assert_verdict(result, "incomplete")
    assert DENIED[name][1] in result["reason"]
    assert "at main.py" in result["reason"]


def test_temporary_files_work_and_what_the_import_tried_is_listed(project):
    result = project.results["/scratch"]
    assert_verdict(result)
    assert "to connect to 127.0.0.1" in result["notes"][0]
