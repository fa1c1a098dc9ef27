"""Which requests become flights, and what reaches the store when."""

import hashlib
import json

import httpx
import pytest

from tests.harness import Project, named
from timeless.recording.sampling import Allowance, Sampler

APP = """
import asyncio, time
import timeless

@timeless.recorded
def look_up(what):
    return what

async def inner(scope, receive, send):
    if scope["type"] != "http":
        return
    path, size = scope["path"], 0
    while path == "/upload" and (message := await receive()):
        size += len(message["body"])
        if not message["more_body"]:
            break
    look_up(path)
    if path == "/crash":
        raise KeyError("absent")
    await asyncio.sleep({"/slow": 0.3, "/hang": 60}.get(path, 0))
    await send({"type": "http.response.start", "status": 503 if path == "/busy" else 200})
    await send({"type": "http.response.body", "body": b"%d" % size})

look_up("at import")
app = timeless.record(inner)
look_up("after record")
"""
DRIVER = """
import asyncio, contextlib, json, sys
import timeless
from main import app

async def get(path, headers=()):
    async def receive():
        return {"type": "http.request", "body": b"", "more_body": False}
    async def send(message):
        pass
    scope = {"type": "http", "method": "GET", "path": path, "headers": list(headers)}
    with contextlib.suppress(KeyError, TimeoutError):
        await asyncio.wait_for(app(scope, receive, send), 0.5)

async def main():
    for path in %r:
        await get(path)

asyncio.run(main())
assert timeless.flush()
print(json.dumps(timeless.stats()))
"""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, APP)


def drive(project, paths, **environment):
    stats = json.loads(project.python(DRIVER % (paths,), **environment))
    return [flight.path for flight in project.flights()], stats


def test_failures_are_kept_although_nothing_is_sampled(project):
    paths = ["/fine", "/crash", "/busy", "/slow", "/hang"]
    kept, stats = drive(project, paths, TIMELESS_SAMPLE=0, TIMELESS_SLOW=0.2)
    assert kept == paths[1:]
    assert (stats["requests"], stats["written"], stats["sampled_out"]) == (5, 4, 1)


def test_nothing_is_written_until_a_flight_is_kept(project):
    drive(project, ["/fine", "/crash"], TIMELESS_SAMPLE=0, TIMELESS_ERRORS="off")
    assert not project.store.exists()


def test_an_ignored_path_is_not_recorded_even_when_it_fails(project):
    kept, _ = drive(project, ["/health", "/crash", "/fine"], TIMELESS_IGNORE="/health, /cr*")
    assert kept == ["/fine"]


def test_failures_have_an_allowance_of_their_own(project):
    kept, stats = drive(project, ["/fine"] * 5 + ["/crash"] * 5, TIMELESS_MAX_PER_SECOND=0.001)
    assert kept == ["/fine", "/crash"]
    assert stats["rate_limited"] == 8


def test_two_identical_requests_are_two_flights(project):
    assert drive(project, ["/fine"] * 2)[0] == ["/fine"] * 2


def test_an_invalid_setting_stops_recording_and_not_the_app(project):
    kept, _ = drive(project, ["/fine"], TIMELESS_SAMPLE="half")
    assert kept == []
    assert "not recording, because TIMELESS_SAMPLE is invalid" in project.log


def test_the_start_up_is_stored_once_and_named_by_each_flight(project):
    drive(project, ["/one", "/two"])
    (file,) = project.store.glob("*.startup")
    assert {flight.process.startup for flight in project.flights()} == {file.stem}
    assert b"after record" in project.unpacked()
    assert b"at import" not in project.unpacked()


def test_the_last_flight_survives_a_sigterm_right_after_it(project):
    with project.serving() as client:
        client.get("/last")
    assert [flight.path for flight in project.flights()] == ["/last"]


@pytest.mark.parametrize("loop", ["asyncio", "uvloop"])
def test_a_request_on_a_kept_alive_connection_stays_out_of_the_one_before(project, loop):
    with (
        project.serving("--loop", loop, TIMELESS_IGNORE="/private") as client,
        httpx.Client(base_url=client.base_url, trust_env=False) as same_connection,
    ):
        assert same_connection.post("/upload", content=b"word " * 80_000).text == "400000"
        same_connection.get("/private")
    assert len(project.flights()) == 1
    assert b"/private" not in project.unpacked()


def test_a_request_past_the_size_limit_is_served_and_its_flight_says_so(project):
    with project.serving() as client:
        assert client.post("/upload", content=b"word " * 2**21, headers=named("huge")).text == str(5 * 2**21)
    result = project.replay_by_name()["huge"]
    assert (result["verdict"], result["reason"]) == (
        "incomplete",
        "the request passed the limit of 4 MB for a flight",
    )


def test_sampling_is_a_pure_function_of_the_trace_id():
    ids = [hashlib.md5(b"%d" % number).hexdigest() for number in range(2000)]
    here = [Sampler(0.25).samples(f"00-{trace}-{'1' * 16}-01", "") for trace in ids]
    there = [Sampler(0.25).samples(f"00-{trace.upper()}-{'2' * 16}-00", "other") for trace in ids]
    assert here == there
    assert 440 < sum(here) < 560


def test_without_a_trace_the_request_id_decides_and_else_a_counter():
    sampler = Sampler(0.25)
    assert all(len({sampler.samples("", f"request-{n}") for _ in range(5)}) == 1 for n in range(50))
    assert [sampler.samples("", "") for _ in range(8)] == [True, False, False, False] * 2


def test_a_burst_is_ten_seconds_of_the_rate():
    allowance = Allowance(2)
    now = allowance._time
    assert sum(allowance.take(now) for _ in range(50)) == 20
    assert sum(allowance.take(now + 1.5) for _ in range(50)) == 3
