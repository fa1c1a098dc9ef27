"""`timeless.testing`, on flights that were recorded against a real service, which is gone by then."""

import ast
import asyncio
import datetime as dt
import os
import runpy
import sys
import time
import urllib.request
from contextlib import suppress
from types import SimpleNamespace

import aiohttp
import pytest
import requests
import respx

import timeless
from tests import services
from tests.harness import Project, clean_environment

APP = """
    import asyncio, datetime, os

    def options():
        headers = {"x-api-key": os.environ["SHOP_API_KEY"]}
        return {"base_url": os.environ["UPSTREAM"], "headers": headers, "verify": False}

    def charge(http, amount=5):
        with http.Client(**options()) as client:
            at = datetime.datetime.now(datetime.UTC).isoformat()
            return client.post("/charges?gzip=1", json={"amount": amount, "at": at}).json()

    def poll(http, paths="aab"):
        with http.Client(**options()) as client:
            return [client.get(f"/{path}").json()["n"] for path in paths]

    def upload(http, content=b"some notes"):
        with http.Client(**options()) as client:
            return client.post("/files", files={"file": ("notes.txt", content)}).status_code

    def slow(http):
        with http.Client(**options(), timeout=0.1) as client:
            seen = []
            for path in ("/?delay=1", "/?chunks=1&stall=1"):
                try:
                    client.get(path)
                except http.ReadTimeout as error:
                    seen.append(str(error.request.url.params))
            return seen

    def peek(http, read=next):
        with http.Client(**options()) as client, client.stream("GET", "/?chunks=1") as reply:
            return bool(read(reply.iter_raw()))

    def race(http, paths="ab"):
        async def main():
            async with http.AsyncClient(**options()) as client:
                replies = await asyncio.gather(*(client.get(f"/{path}") for path in paths))
                try:
                    await asyncio.wait_for(client.get("/?delay=1"), 0.05)
                except TimeoutError:
                    return sorted(reply.json()["n"] for reply in replies)

        return asyncio.run(main())
"""
JOBS = ["charge", "poll", "upload", "slow", "peek", "race"]
RECORD = f"""
    import httpx, httpx2, main, timeless

    results = {{}}
    for http in (httpx, httpx2):
        for job in {JOBS}:
            name = f"{{job}}-{{http.__name__}}"
            results[name] = timeless.flight(name)(lambda: getattr(main, job)(http))()
    timeless.flush()
    print(results)
"""
KEY = "a-laptop-key-5e0c71"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("testing"), APP)
    with services.upstream() as url:
        project.results = ast.literal_eval(project.python(RECORD, UPSTREAM=url, SHOP_API_KEY="production-key-7d1f9c2b"))
    return project


@pytest.fixture
def app(project, monkeypatch):
    """The recorded code, with another key and another host, which must never be reached."""
    with services.listener() as (port, was_reached):
        monkeypatch.setattr(os, "environ", clean_environment(UPSTREAM=f"http://127.0.0.1:{port}", SHOP_API_KEY=KEY))
        yield SimpleNamespace(**runpy.run_path(project.folder / "main.py"))
        assert not was_reached()


@pytest.fixture(params=["httpx", "httpx2"])
def http(request):
    return __import__(request.param)


@pytest.fixture
def flight(project, http):
    return lambda job: project.flight(f"{job}-{http.__name__}")


@pytest.mark.parametrize("job", JOBS)
def test_the_code_gets_what_it_got_in_production(project, app, http, flight, job):
    path = project.store / f"{flight(job).id}.flight"
    with timeless.testing.http(path) as router, timeless.testing.clock(str(path)):
        result = getattr(app, job)(http)
    assert result
    assert result == project.results[f"{job}-{http.__name__}"]
    assert router.calls.called


@pytest.mark.parametrize(
    ("job", "argument", "report"),
    [
        ("charge", 6, r'(?s)asked: .*"amount":6.*nearest: POST \S+/charges\?gzip=1 .*"amount":5'),
        ("poll", "aabb", "more often"),
        ("poll", "aba", r"(?s)out of order.*/b\n.*/a"),
        ("poll", "aa", r"not made: GET \S+/b"),
        ("poll", [f"b?key={KEY}"], r"/b\?key=<configured>\n  nearest: GET \S+/b"),
        ("upload", b"other notes", "wasn't recorded"),
        ("peek", list, "reads more"),
        ("race", "ac", "wasn't recorded"),
    ],
)
def test_a_change_fails_even_if_the_code_catches_the_error(app, http, flight, job, argument, report):
    with pytest.raises(AssertionError, match=report), timeless.testing.http(flight(job)), suppress(Exception):
        getattr(app, job)(http, argument)


def test_an_expected_exception_does_not_hide_a_missing_call(app, http, flight):
    with pytest.raises(AssertionError, match="not made"), timeless.testing.http(flight("poll")):
        raise ZeroDivisionError


def test_concurrent_calls_may_overtake_each_other(app, http, flight):
    with timeless.testing.http(flight("race")):
        assert len(app.race(http, "ba")) == 2


def test_a_part_of_the_calls_may_be_asked_for_but_still_in_order(project, app, http, flight):
    with timeless.testing.http(flight("poll"), all_called=False):
        assert app.poll(http, "b") == project.results[f"poll-{http.__name__}"][2:]
    with pytest.raises(AssertionError, match="later"), timeless.testing.http(flight("poll"), all_called=False):
        app.poll(http, "ba")


def test_a_route_of_the_tests_own_goes_first(app, http, flight):
    with respx.mock(assert_all_called=False), timeless.testing.http(flight("poll"), all_called=False) as router:
        router.get(path="/b").respond(json={"n": "own"})
        assert app.poll(http)[2] == "own"
    assert router.calls.call_count == 3


def test_other_clients_fail_the_test_and_reach_nothing(project, app):
    async def through_aiohttp(url):
        async with aiohttp.ClientSession() as session:
            await session.get(url)

    clients = {"requests": requests.get, "urllib": urllib.request.urlopen}
    for name, get in (clients | {"aiohttp": lambda url: asyncio.run(through_aiohttp(url))}).items():
        serving = timeless.testing.http(project.flight("poll-httpx"), all_called=False)
        with pytest.raises(AssertionError, match=f"through {name}"), serving, suppress(Exception):
            get(os.environ["UPSTREAM"])


def test_every_client_is_real_again_after_a_failure(project, app, http, flight):
    with pytest.raises(AssertionError), timeless.testing.http(flight("poll")):
        pass
    with services.upstream() as url:
        assert [http.get(url, verify=False).json()["n"], requests.get(url).json()["n"]] == [1, 2]


def test_an_incomplete_flight_is_refused(project):
    flight = project.flight("poll-httpx")._replace(gaps=("a reply is too large",))
    with pytest.raises(ValueError, match="incomplete: a reply is too large"), timeless.testing.http(flight):
        pass


def test_with_no_read_the_clock_stands_at_the_start_and_can_be_moved(project):
    flight = project.flight("poll-httpx")
    with timeless.testing.clock(flight) as clock:
        clock.tick(dt.timedelta(hours=1))
        asyncio.run(asyncio.sleep(0.001))
        assert time.time() == pytest.approx(flight.time_ns / 1e9 + 3600, rel=0, abs=1e-5)


@pytest.mark.parametrize(("name", "library"), [("http", "respx"), ("clock", "freezegun")])
def test_a_missing_library_is_one_line(name, library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"virtualizers.{library}", raising=False)
    with pytest.raises(ImportError, match=rf"\A.*pip install {library}\Z"):
        getattr(timeless.testing, name)("any.flight")
