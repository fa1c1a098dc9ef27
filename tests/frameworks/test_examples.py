"""The small apps and the third party's source in sdk_examples."""

import subprocess
import sys
import threading
from datetime import datetime
from pathlib import Path
from xmlrpc.server import SimpleXMLRPCServer

import pytest

import sdk_examples
from tests.harness import Project, assert_edits_diverge, assert_verdict

EXAMPLES = Path(sdk_examples.__file__).parent
CALLER = """
import os, xmlrpc.client
import timeless

def app(environ, start_response):
    with xmlrpc.client.ServerProxy(os.environ["SERVICE"]) as service:
        try:
            said = service.person(7) if environ["PATH_INFO"] == "/person" else service.absent()
            said = f"{said['email']} since {said['since']}"
        except xmlrpc.client.Fault as fault:
            said = str(fault)
    start_response("200 OK", [])
    return [said.encode()]

app = timeless.record(app)
"""


@pytest.mark.parametrize(
    ("name", "server", "route"),
    [
        ("flask", "gunicorn", "/shelves/<shelf>"),
        ("starlette", "uvicorn", "/shelves/{shelf}"),
        ("django", "gunicorn", "/shelves/<shelf>"),
    ],
)
def test_an_example_replays_with_no_database_and_no_key(tmp_path, name, server, route):
    project = Project(tmp_path, (EXAMPLES / f"{name}_notes.py").read_text())
    with project.serving(server=server, SECRET_KEY="production-4e1b7a6f83d25e90") as client:
        assert client.post("/shelves/top", data={"email": "odalys@larkmoor.net", "text": "Tea"}).status_code == 201
        assert client.get("/shelves/top").json() == ["Tea"]
    (tmp_path / "notes.db").unlink()
    added, listed = project.replay()
    assert_verdict(added)
    assert_verdict(listed)
    assert added["route"] == listed["route"] == route
    assert [word for word in (b"odalys", b"4e1b7a6f") if word in project.unpacked()] == []


def test_a_third_party_adds_a_source_by_installing_a_package(tmp_path):
    plugins, folder = tmp_path / "plugins", tmp_path / "app"
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--target", plugins, EXAMPLES / "xmlrpc_source"]
    subprocess.run(install, check=True, capture_output=True)
    folder.mkdir()
    project = Project(folder, CALLER, PYTHONPATH=plugins)
    with SimpleXMLRPCServer(("127.0.0.1", 0), logRequests=False) as service:
        service.register_function(lambda _: {"email": "odalys@larkmoor.net", "since": datetime(2020, 1, 2)}, "person")
        threading.Thread(target=service.serve_forever, args=(0.02,), daemon=True).start()
        with project.serving(server="gunicorn", SERVICE=f"http://127.0.0.1:{service.server_address[1]}") as client:
            assert client.get("/person").text == "odalys@larkmoor.net since 20200102T00:00:00"
            assert "is not supported" in client.get("/fault").text
        service.shutdown()
    for result in project.replay():
        assert_verdict(result)
    assert b"odalys" not in project.unpacked()
    assert_edits_diverge(project, tmp_path / "edited", {"/person": ("person(7)", "person(8)")})
