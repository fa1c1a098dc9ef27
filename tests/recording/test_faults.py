"""A store that fails, a request that is too large, and a process that is killed."""

import json
import os
import shlex
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests import services
from tests.harness import Project, assert_verdict, clean_environment, free_port, named, wait_until
from timeless.flights.store import Store
from timeless.recording.output import trim

APP = """
import asyncio, json, sqlite3
from fastapi import FastAPI, Request
from fastapi.responses import StreamingResponse
import timeless

app = timeless.record(FastAPI())
ROWS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) SELECT {} FROM n"
arrived = []

@app.get("/hello")
def hello():
    return "hello"

@app.get("/stats")
def stats(wait: float = 5):
    timeless.flush(wait)
    return timeless.stats()

@app.get("/crash")
def crash():
    raise KeyError("absent")

@app.get("/rows")
def rows(count: int, what: str = "i"):
    return len(sqlite3.connect(":memory:").execute(ROWS.format(what), [count]).fetchall())

@app.get("/download")
def download():
    return StreamingResponse(b"word " * 200_000 for _ in range(6))

@app.post("/together")
async def together(request: Request):
    arrived.append(len(await request.body()))
    while len(arrived) < 7:
        await asyncio.sleep(0.01)

@app.post("/quote")
async def quote(request: Request):
    raise ValueError(json.loads(await request.body())[-1]["full_name"])
"""
# What a full or a slow disk does, for the store's files alone. Root can write anywhere, so nothing real would do.
DISKS = {
    "full": "raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))",
    "read-only": "raise OSError(errno.EROFS, os.strerror(errno.EROFS))",
    "slow": "time.sleep(600)",
}
DISK = """
import errno, os, threading, time
def write(descriptor, data, real=os.write):
    if threading.current_thread().name == "timeless-writer":
        {}
    return real(descriptor, data)
os.write = write
"""
KEYS = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "TIMELESS_STORE": "s3://flights"}


def visit(project, wait=5, **environment):
    with project.serving(TIMELESS_IGNORE="/stats", **environment) as client:
        assert [client.get("/hello").json() for _ in range(20)] == ["hello"] * 20
        stats = client.get("/stats", params={"wait": wait}).json()
        project.process.kill()
    return stats


@pytest.mark.parametrize("disk", ["full", "read-only"])
def test_a_store_that_refuses_costs_flights_which_are_counted_and_logged_once(tmp_path, disk):
    project = Project(tmp_path, DISK.format(DISKS[disk]) + APP)
    stats = visit(project)
    assert (stats["dropped"], stats["written"], stats["faults"]) == (20, 0, 0)
    assert project.log.count("flights are being dropped") == 1
    assert [each.name for each in project.store.iterdir()] == [".gitignore"]


def test_a_store_that_is_no_folder(tmp_path):
    project = Project(tmp_path, APP)
    assert visit(project, TIMELESS_STORE="main.py/flights")["dropped"] == 20


def test_a_store_that_hangs_fills_a_bounded_queue(tmp_path):
    small = "import timeless.recording.writer\ntimeless.recording.writer.MAX_WAITING_BYTES = 50_000\n"
    project = Project(tmp_path, DISK.format(DISKS["slow"]) + small + APP)
    stats = visit(project, wait=0.1)
    assert (stats["written"], 5 < stats["dropped"] < 20) == (0, True)
    assert project.log.count("the writer can't keep up") == 1


def test_a_remote_store_that_is_down_or_silent(tmp_path):
    project = Project(tmp_path, APP, **KEYS)
    assert visit(project, 30, AWS_ENDPOINT_URL=f"http://127.0.0.1:{free_port()}")["dropped"] == 20
    assert project.log.count("flights are being dropped") == 1
    with services.listener() as (port, _):
        assert visit(project, 0.1, AWS_ENDPOINT_URL=f"http://127.0.0.1:{port}")["written"] == 0
    done = project.timeless("ls", AWS_ENDPOINT_URL=f"http://127.0.0.1:{free_port()}")
    assert (done.returncode, done.stderr.startswith("timeless: s3://flights can't be reached")) == (2, True)


def test_a_kill_in_the_middle_of_a_write_leaves_no_flight(tmp_path):
    in_the_second_file = "len(os.listdir('.timeless')) > 1 and real(descriptor, data[:99]) and os.kill(os.getpid(), 9)"
    project = Project(tmp_path, DISK.format(in_the_second_file) + APP)
    with project.serving() as client:
        client.get("/hello")
        assert project.process.wait(20) == -signal.SIGKILL
    assert len(list(project.store.glob(".*.partial"))) == 1
    done = project.timeless("ls", "--json")
    assert (json.loads(done.stdout), done.stderr) == ([], "")


def test_a_flight_past_a_limit_is_incomplete_and_says_why(tmp_path):
    project, emails = Project(tmp_path, APP), "'p' || i || '@larkmoor.net' AS email"
    many = [{"full_name": "Odalys Brightwater"}] * 100_002
    with project.serving() as client, ThreadPoolExecutor(7) as pool:
        assert client.get("/rows?count=100000", headers=named("rows")).json() == 100_000
        assert client.get("/rows", params={"count": 10_001, "what": emails}, headers=named("emails")).json() == 10_001
        assert len(client.get("/download", headers=named("download")).content) == 6_000_000
        assert client.post("/quote", json=many, headers=named("values")).status_code == 500
        assert client.post("/quote", json=many * 2, headers=named("cut")).status_code == 500
        client.get("/stats?wait=60")
        replies = pool.map(lambda _: client.post("/together", content=b"word " * 600_000), range(7))
        assert [reply.status_code for reply in replies] == [200] * 7
        client.get("/stats?wait=60")
    gaps = {flight.summary.request_id: " ".join(flight.gaps) for flight in project.flights() if flight.gaps}
    assert {name: gap.partition("the limit of ")[2] for name, gap in gaps.items()} == {
        **dict.fromkeys(["rows", "download", "cut"], "4 MB for a flight"),
        "emails": "10,000 sensitive values",
        "values": "100,000 values in one JSON document",
        "": "16 MB for all together",
    }
    assert [word for word in (b"p77@", b"Odalys") if word in project.unpacked()] == []


def test_a_kept_failure_logs_the_command_that_replays_it(tmp_path):
    project = Project(tmp_path, APP)
    with project.serving(TIMELESS_STORE="my flights") as client:
        client.get("/hello")
        client.get("/crash")
    (line,) = (line for line in project.log.splitlines() if line.startswith("timeless:"))
    assert line.startswith("timeless: kept the failure of GET /crash (KeyError); to replay it: timeless replay ")
    assert_verdict(*project.replay(*shlex.split(line.partition("timeless replay ")[2])))


def test_a_folder_stays_within_its_size(tmp_path):
    project = Project(tmp_path, APP)
    with project.serving(TIMELESS_MAX_SIZE="30kB", TIMELESS_IGNORE="/stats") as client:
        for number in range(120):
            client.get("/hello", headers=named(str(number)))
    kept = sorted(int(flight.summary.request_id) for flight in project.flights())
    assert 20_000 < sum(file.stat().st_size for file in project.store.iterdir()) <= 30_000
    assert (kept[0] > 50, kept[-1]) == (True, 119)
    assert_verdict(*project.replay("119"))


def test_the_oldest_of_one_batch_go_first(tmp_path):
    store, names = Store(tmp_path), [f"{number:03}.flight" for number in range(100)]
    store.write_all([(name, bytes(100)) for name in names])
    trim(store, 5_000)
    assert sorted(file.name for file in tmp_path.iterdir()) == names[55:]


def test_as_a_container_runs_it(tmp_path):
    """No git, no home, no right to write anywhere but in the store, and SIGTERM right after a request."""
    project, port = Project(tmp_path, APP), free_port()
    project.store.mkdir()
    project.store.chmod(0o777)
    # The interpreter may be in a folder that only root can enter, so the right to read stays and the others go.
    as_nobody = """
import ctypes, os, struct, sys, uvicorn
if os.geteuid() == 0:
    libc = ctypes.CDLL(None)
    libc.prctl(8, 1, 0, 0, 0)
    os.setgid(65534), os.setuid(65534)
    assert libc.capset(struct.pack("Ii", 0x20080522, 0), struct.pack("6I", 4, 4, 0, 0, 0, 0)) == 0
else:
    os.chmod(".", 0o555)
assert not os.access(".", os.W_OK)
uvicorn.run("main:app", port=int(sys.argv[1]), app_dir=".")
"""
    command, variables = [sys.executable, "-c", as_nobody, str(port)], clean_environment(PATH="/absent", HOME="/absent")
    with subprocess.Popen(command, cwd=tmp_path, env=variables, stderr=subprocess.PIPE, text=True) as server:
        try:
            wait_until(lambda: "Uvicorn running" in server.stderr.readline() or server.poll() is not None)
            assert httpx.get(f"http://127.0.0.1:{port}/hello", trust_env=False).json() == "hello"
        finally:
            server.terminate()
        assert "timeless:" not in server.stderr.read()
    tmp_path.chmod(0o755)
    (file,) = project.store.glob("*.flight")
    assert file.stat().st_uid == (os.geteuid() or 65534)
    assert_verdict(*project.replay())


def test_the_app_may_import_and_assign_while_its_settings_are_read(tmp_path):
    """Up to Python 3.11, any allocation may start a collection, during which other threads run."""
    printed = Project(tmp_path, "API_KEY = 'Zq7LmW2xRt9VbN4kYp6H'\n").python(
        """
        import gc, itertools, sys, main
        from timeless.redaction import configuration
        names = map("late{}".format, itertools.count())

        def grow(*_):
            sys.modules[name := next(names)] = vars(main)[name] = None

        for _ in range(5000):
            grow()
        gc.callbacks.append(grow)
        print(configuration.values_of({"API_KEY"}))
        """
    )
    assert printed == "{'Zq7LmW2xRt9VbN4kYp6H'}\n"
