"""A long number that the app makes can pass for a card by chance."""

import json

import pytest

from tests.harness import Project, assert_verdict, named
from timeless.redaction import forms

APP = """
import os, random, sqlite3, time, uuid
from flask import Flask, request
import timeless

app = timeless.record(Flask(__name__))
VISA = 4 * 10**15
NUMBERS = {
    "clock": lambda: time.monotonic_ns(),
    "bits": lambda: random.getrandbits(52),
    "range": lambda: random.randrange(VISA, VISA + 10**15),
    "urandom": lambda: VISA + int.from_bytes(os.urandom(6)),
    "uuid": lambda: VISA + uuid.uuid4().int % 10**15,
    "given": lambda: int(request.json["note"].replace(" ", "")),
    "cut": lambda: int(request.json["line"].split("-")[0]),
    "dotted": lambda: int(request.json["line"].replace(".", "")),
    "joined": lambda: int("".join(request.json["groups"])),
}

@app.post("/show/<source>")
def show(source):
    return [NUMBERS[source]()]

@app.post("/store/<source>")
def store(source):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE orders (reference)")
    db.execute("INSERT INTO orders VALUES (?)", [NUMBERS[source]()])
    return [*db.execute("SELECT reference FROM orders").fetchone()]
"""
UPTIME, CARD = 34003655219388, "4539 1488 0343 6467"
BODIES = {
    "given": {"note": CARD},
    "cut": {"line": CARD.replace(" ", "") + "-1229"},
    "dotted": {"line": CARD.replace(" ", ".")},
    "joined": {"groups": CARD.split()},
}
VERDICTS = {
    **dict.fromkeys(["clock", "bits", "given", "cut"], "match"),
    **dict.fromkeys(["range", "urandom", "uuid"], "masked"),
}
USES = ["show", "store"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("lookalikes"), APP)
    # Only the server reads this file, so a replay has the machine's own clock.
    (project.folder / "gunicorn.conf.py").write_text(f"import time\ntime.monotonic_ns = lambda: {UPTIME}\n")
    project.numbers, requests = {}, {}
    with project.serving(server="gunicorn") as client:
        for path in (f"/{use}/{source}" for use in USES for source in VERDICTS | BODIES):
            for attempt in range(2000):
                requests[path] = name = f"{path[1:].replace('/', '-')}-{attempt}"
                body = BODIES.get(path.rpartition("/")[2], {})
                (project.numbers[path],) = client.post(path, json=body, headers=named(name)).json()
                if forms.is_card(str(project.numbers[path])):
                    break
    project.chosen = {path: project.flight(name) for path, name in requests.items()}
    project.results = {each["path"]: each for each in project.replay(*(each.id for each in project.chosen.values()))}
    return project


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(("source", "verdict"), VERDICTS.items())
def test_it_replays(project, use, source, verdict):
    assert forms.is_card(str(project.numbers[f"/{use}/{source}"]))
    assert_verdict(project.results[f"/{use}/{source}"], verdict)


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("source", VERDICTS | BODIES)
def test_only_a_reading_of_the_clock_is_known_to_be_no_card(project, use, source):
    path = f"/{use}/{source}"
    assert (json.loads(project.chosen[path].response.body) == [project.numbers[path]]) is (source == "clock")


def test_no_mask_hides_a_change_to_a_card_that_the_app_was_given(project, tmp_path):
    wanted = {"/show/given": "differs", "/show/cut": "differs"} | {f"/store/{each}": "diverged" for each in BODIES}
    edited = project.edited(tmp_path, ("NUMBERS[source]()", "NUMBERS[source]() + 1"))
    results = edited.replay(*(project.chosen[path].id for path in wanted))
    assert {each["path"]: each["verdict"] for each in results} == wanted
