"""A replay starts cold, and production didn't."""

import pytest

from tests import services
from tests.harness import Project, assert_edits_diverge, assert_verdict, named

APP = """
import functools, os, time
import httpx
from flask import Flask, g
from sqlalchemy import create_engine, text
from sqlalchemy.orm import Session
import timeless

app = timeless.record(Flask(__name__))
http, engine, tokens = httpx.Client(base_url=os.environ["UPSTREAM"]), create_engine("sqlite://"), {}

@functools.lru_cache
def rate(currency):
    return http.get(f"/rates/{currency}").json()["n"]

def token():
    if tokens.get("until", 0) < time.time():
        tokens.update(value=http.post("/oauth/token").json()["n"], until=time.time() + 600)
    return tokens["value"]

class Shelves:
    @functools.cached_property
    def count(self):
        return g.db.scalar(text("SELECT 3"))

shelves = Shelves()

@timeless.recorded
@functools.cache
def marked():
    return http.get("/marked").json()["n"]

def fresh():
    if "fresh" not in g:
        g.fresh = http.get("/fresh").json()["n"]
    return g.fresh

@app.get("/<name>")
def view(name):
    with Session(engine) as g.db:
        views = {"rate": lambda: rate("eur"), "token": token, "count": lambda: shelves.count}
        return [(views | {"marked": marked, "fresh": fresh, "plain": int})[name]()]
"""
CACHES = {"rate": "`rate` (main.py:12)", "token": "`token` (main.py:16)", "count": "`Shelves.count` (main.py:22)"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("caches"), APP)
    with services.upstream() as url, project.serving(server="gunicorn", UPSTREAM=url) as client:
        for state in ("cold", "warm"):
            for name in (*CACHES, "marked", "fresh", "plain"):
                assert client.get(f"/{name}", headers=named(f"{state}-{name}")).status_code == 200
    return project


def test_an_earlier_flight_of_the_process_answers_and_the_report_says_so(project):
    results = project.replay_by_name()
    for result in results.values():
        assert_verdict(result)
    for name, function in CACHES.items():
        lender = project.flight(f"cold-{name}").id[:12]
        note = f"{function} was warm in production, so its calls are answered from the flight {lender}"
        assert results[f"warm-{name}"]["notes"] == [note]


def test_with_no_earlier_flight_the_report_names_the_function(project, tmp_path):
    alone = project.edited(tmp_path)
    for name in (*CACHES, "marked"):
        (alone.store / f"{project.flight(f'cold-{name}').id}.flight").unlink()
    results = alone.replay_by_name()
    assert_verdict(results["warm-marked"])
    for name, function in CACHES.items():
        assert_verdict(results[f"warm-{name}"], "diverged")
        assert f"{function}, a cache that was warm in production" in results[f"warm-{name}"]["reason"]


def test_nothing_is_borrowed_for_a_changed_call_or_for_what_no_cache_asks(project, tmp_path):
    edits = {
        "warm-rate": ('rate("eur")', 'rate("usd")'),
        "warm-token": ('if tokens.get("until", 0) < time.time():', "if True:"),
        "warm-plain": ('"plain": int', '"plain": fresh'),
    }
    assert_edits_diverge(project, tmp_path, edits)
