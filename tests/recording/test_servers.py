"""Under real servers: the client can't tell that it is recorded, and each kind of exchange replays."""

import time

import httpx
import pytest

from tests.harness import Project, assert_verdict, named

LATIN = {"x-note": b"caf\xe9"}
BOTH = {
    "upload": lambda: ("POST", "/upload", {"content": iter([b"one " * 30_000, b"two"])}),
    "unread": lambda: ("POST", "/unread", {"content": b"passed over"}),
    "stream": lambda: ("GET", "/stream", {}),
    "file": lambda: ("GET", "/file", {}),
    "range": lambda: ("GET", "/file", {"headers": {"range": "bytes=1-3"}}),
    "header": lambda: ("GET", "/header", {"headers": LATIN}),
    "crash": lambda: ("GET", "/crash", {}),
    "missing": lambda: ("GET", "/nowhere%20near/%C3%A9?a=%FF&b", {}),
    "head": lambda: ("HEAD", "/stream", {}),
}
ASGI = BOTH | {
    name: lambda path=path: ("GET", path, {})
    for name, path in {
        "shelf": "/v1/shelves/7",
        "mounted": "/inner/hello/there",
        "started": "/started",
        "gzip": "/long",
        "background": "/background",
        "broken": "/broken-stream",
    }.items()
}
ASGI["raw"] = lambda: ("POST", "/raw/", {"content": b"x" * 200_000})
WSGI = BOTH | {
    "shelf": lambda: ("GET", "/shelves/7", {}),
    "word": lambda: ("GET", "/words/na%C3%AFve", {}),
    "closed": lambda: ("GET", "/closed", {}),
    "form": lambda: ("POST", "/form", {"data": {"title": "Tea"}, "files": {"file": ("a.txt", b"leaves")}}),
}
SETUPS = {
    "h11": ("web", ASGI, "uvicorn", ["--http", "h11"]),
    "uvloop": ("web", ASGI, "uvicorn", ["--loop", "uvloop"]),
    "sync": ("pages", WSGI, "gunicorn", []),
    "preload": ("pages", WSGI, "gunicorn", ["--preload", "--workers", "2", "--threads", "4"]),
}


def visit(client, requests):
    seen = {}
    for name, make in requests.items():
        method, path, options = make()
        try:
            response = client.request(method, path, **options | {"headers": named(name) | options.get("headers", {})})
        except httpx.RemoteProtocolError:
            seen[name] = "cut off"
        else:
            headers = [pair for pair in response.headers.raw if pair[0].lower() != b"date"]
            seen[name] = response.status_code, headers, response.content
    with client.stream("GET", "/endless", headers=named("endless")) as response:
        seen["endless"] = next(response.iter_lines())
    return seen


@pytest.fixture(scope="module", params=SETUPS)
def project(request, tmp_path_factory):
    app, requests, server, options = SETUPS[request.param]
    project = Project(tmp_path_factory.mktemp(request.param), app)
    (project.folder / "outside.txt").write_text("from outside")
    (project.folder / "page.txt").write_text("a page")
    with project.serving(*options, server=server, TIMELESS_ENABLED=0) as client:
        project.bare = visit(client, requests)
    assert not project.store.exists()
    with project.serving(*options, server=server) as client:
        project.recorded = visit(client, requests)
    (project.folder / "outside.txt").unlink()
    return project


def test_responses_are_the_same_with_recording_on_and_off(project):
    assert project.recorded == project.bare


def test_every_exchange_replays(project):
    results = project.replay_by_name()
    assert results.keys() == project.recorded.keys()
    for result in results.values():
        assert_verdict(result)


def test_a_flight_has_its_route_with_every_prefix(project):
    assert project.flight("shelf").route in ("/v1/shelves/{number}", "/shelves/<int:number>")
    assert project.flight("missing").route == ""


def test_a_crash_is_recorded_with_its_place_and_the_page_that_the_client_saw(project):
    flight = project.flight("crash")
    assert (flight.status, flight.exception.type, flight.exception.place.function) == (
        500,
        "KeyError",
        "crash",
    )
    assert flight.response.body == project.recorded["crash"][2]


def test_only_what_the_app_read_is_copied(project):
    assert project.flight("unread").request.body == b""
    assert len(project.flight("upload").request.body) == 120_003


def test_work_after_the_response_is_on_the_tape(project):
    flight = project.flight("background" if "background" in project.recorded else "closed")
    assert [event.answer for event in flight.events if event.call == "outside"] == ["from outside"]


RACING = """
    import asyncio, time
    from fastapi import FastAPI
    from fastapi.responses import StreamingResponse
    import timeless

    app = timeless.record(FastAPI())

    @app.middleware("http")
    async def relay(request, call_next):
        return await call_next(request)

    @app.get("/ticks")
    def ticks(turns: int):
        async def events():
            yield "tick\\n"
            await asyncio.sleep(0.002)
            time.sleep(0.05)  # the client leaves meanwhile
            for _ in range(turns):
                await asyncio.sleep(0)
            await asyncio.sleep(1e-9)
            yield "tock\\n"
            await asyncio.sleep(5)

        return StreamingResponse(events())
"""


def test_a_chunk_that_races_with_the_clients_leaving_replays(tmp_path):
    project = Project(tmp_path, RACING)
    with project.serving() as client:
        for turns in range(4):
            with client.stream("GET", "/ticks", params={"turns": turns}) as response:
                lines = response.iter_lines()
                next(lines)
                time.sleep(0.02)
            time.sleep(0.05)
    results = project.replay()
    assert len(results) == 4
    for result in results:
        assert_verdict(result)
