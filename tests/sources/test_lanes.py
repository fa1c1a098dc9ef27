"""Concurrency within a request and between requests, on asyncio and on uvloop."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import services
from tests.harness import Project, assert_verdict, clean_environment, named
from timeless.flights.store import Store
from timeless.replay import runner
from timeless.replay.tasks import plan

ROUTES = [
    *(
        "same-call",
        "first-wins",
        "as-completed",
        "hedged",
        "groups",
        "pool",
        "pool-first",
        "pool-timeout",
        "thread-timeout",
    ),
    *("thread", "background", "forgotten", "enqueue/first-job"),
]
CLIENTS = [f"visitor{number:02}" for number in range(12)]


@pytest.fixture(scope="module", params=["asyncio", "uvloop"])
def project(request, tmp_path_factory):
    with services.upstream() as url:
        project = Project(tmp_path_factory.mktemp("lanes"), "lanes", UPSTREAM=url)
        with project.serving("--loop", request.param) as client, ThreadPoolExecutor(6) as pool:
            project.responses = {route: client.get(f"/{route}") for route in ROUTES}
            client.get("/enqueue/second-job")
            posts = pool.map(lambda name: client.post("/mixed", content=name, headers=named(name)), CLIENTS)
            project.responses |= dict(zip(CLIENTS, posts, strict=True))
            time.sleep(0.5)  # for the tasks that outlive their requests
    # Its cold replay would start the worker, which production's didn't.
    (project.store / f"{project.flight('/enqueue/second-job').id}.flight").unlink()
    project.results = project.replay_by_name()
    return project


@pytest.mark.parametrize("route", ROUTES)
def test_replays(project, route):
    assert project.responses[route].status_code == 200, project.log
    assert_verdict(project.results[f"/{route}"])


def test_the_races_were_real(project):
    assert [delay for delay, _ in project.responses["as-completed"].json()] == [0.0, 0.15, 0.3, 0.45]
    assert project.responses["hedged"].json()[0] == 0
    assert project.responses["pool-timeout"].json() == project.responses["thread-timeout"].json() == "too slow"
    assert len({event.lane for event in project.flight("/same-call").events if event.source == "http"}) == 4


def test_concurrent_flights_hold_nothing_of_one_anothers(project):
    for name in CLIENTS:
        flight = project.flight(name)
        assert set(re.findall(rb"visitor\d\d", project.unpacked(flight))) == {name.encode()}
        assert sum(event.call == "request" for event in flight.events) == 5


def test_twenty_replays_in_a_row_all_match(project):
    """Each is a fork of its own, so one import serves them all."""
    tasks, _ = plan(store := Store(project.store), store.files(), "main:app")
    place = runner.Place(project.folder, environment=clean_environment(**project.environment))
    runs = list(runner.replay(tasks * 20, 4, place=place))
    assert len(runs) == 20 * (len(ROUTES) + len(CLIENTS))
    assert [(run.task.summary.path, run.result) for run in runs if run.result.verdict != "match"] == []


def test_a_worker_that_the_first_request_started_stays_out_of_its_flight(project):
    first = project.flight("/enqueue/first-job")
    assert b"second-job" not in project.unpacked(first)
    assert any("outlived" in note for note in project.results[first.path]["notes"])


def test_work_after_the_response_is_checked_too(project, tmp_path):
    edits = [("/after-the-response", "/elsewhere"), ('keep(afetch("/fire-and-forget", 0.1))', "pass")]
    results = project.edited(tmp_path, *edits).replay(project.flight("/background").id, project.flight("/forgotten").id)
    assert [result["verdict"] for result in results] == ["diverged", "diverged"]


@pytest.mark.parametrize(
    "edit",
    [("async def same_call():\n", "async def same_call():\n    keep(asyncio.sleep(0))\n"), ("afetch", "get")],
    ids=["a new task", "a rename"],
)
def test_a_harmless_edit_shifts_no_lane(project, tmp_path, edit):
    (result,) = project.edited(tmp_path, edit).replay(project.flight("/same-call").id)
    assert_verdict(result)
