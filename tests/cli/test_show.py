"""`timeless show`, and the ways to name a flight."""

import json
import re

import pytest

from tests.cli.conftest import TRACE
from tests.flights.files import SAMPLE, STARTUP, sample, written


def test_the_timeline_tells_the_request_in_order(project):
    done = project.timeless("show", "crash")
    steps = [
        "GET /share/jam → 500",
        "request  GET /share/jam",
        "x-request-id: crash",
        'recorded stock(item="jam")',
        "→ 0",
        "response 500",
        "Internal Server Error",
        "Crash\n  main.py:12 in share\n  ZeroDivisionError",
    ]
    assert done.returncode == 0
    assert re.search(".*".join(map(re.escape, steps)), done.stdout, re.DOTALL), done.stdout


def test_as_json(empty):
    shown = json.loads(empty.timeless("show", SAMPLE, "--json").stdout)
    assert (shown["id"], shown["status"], shown["request"]["query"]) == (SAMPLE.stem, 500, "size=2")
    assert [event["source"] for event in shown["events"]] == ["uuid", "clock", "random", "recorded"]
    item = {"price": "12.50", "stock": {"1": 0}, "since": "2024-02-29", "serial": 2**70}
    assert shown["events"][-1]["answer"] == item
    assert shown["exception"]["frames"] == ["main.py:14 in app"]
    assert (shown["redacted"], shown["gaps"]) == ([], [])


def test_a_start_up_recording(empty):
    shown = empty.timeless("show", STARTUP).stdout
    assert shown.startswith("Start-up\n")
    assert "currency()" in shown


def test_long_values_are_shortened_unless_asked_for(empty):
    flight = sample()
    body = b"x" * 5000
    file = written(empty.store, flight._replace(response=flight.response._replace(body=body), gaps=("a gap",)))
    short = empty.timeless("show", file).stdout
    assert "x…x" in short
    assert "incomplete: a gap" in short
    assert body.decode() in empty.timeless("show", file, "--full").stdout


@pytest.mark.parametrize("name", ["{id}", "{id:.6}", "{upper}", "good", ".timeless/{id}.flight"])
def test_each_way_to_name_a_flight(project, name):
    flight_id = project.flight("good").id
    done = project.timeless("show", name.format(id=flight_id, upper=flight_id.upper()), "--json")
    assert json.loads(done.stdout)["id"] == flight_id


def test_a_trace_of_several_flights_offers_their_ids(project):
    done = project.timeless("show", TRACE)
    assert done.returncode == 2
    assert all(project.flight(name).id[:12] in done.stderr for name in ("crash", "lost"))


def test_a_prefix_of_several_ids_is_refused(empty):
    starts = [written(empty.store, sample()._replace(time_ns=n)).name[0] for n in range(17)]
    start = max(starts, key=starts.count)
    done = empty.timeless("show", start)
    assert done.returncode == 2
    assert done.stderr == f"timeless: {start} is the start of {starts.count(start)} ids: give more of it\n"
