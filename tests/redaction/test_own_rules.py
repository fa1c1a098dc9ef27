"""The user's rules and exceptions, and strict mode."""

import json

import pytest

from tests.harness import Project, assert_verdict, named

APP = """
import sqlite3
from flask import Flask, request
import timeless

app = timeless.record(Flask(__name__))
db = sqlite3.connect(":memory:", check_same_thread=False)
db.execute("CREATE TABLE pets (id INTEGER PRIMARY KEY, breed, motto)")

@app.post("/<area>/<word>")
def add(area, word):
    body = request.json
    db.execute("INSERT INTO pets (breed, motto) VALUES (?, ?)", (body["breed"], body["motto"]))
    row = db.execute("SELECT id, breed, motto FROM pets ORDER BY id DESC").fetchone()
    return [row, word, request.headers["x-shelf"], body["motto"].upper().split(), body["state"] == "open", body]
"""
BODY = {
    "breed": "Schnauzer",
    "motto": "Forever chasing squirrels",
    "state": "open",
    "details": {"vet": {"remark": "Limps"}},
    "ticket": "see TCK-771204",
    "email": "desk@harbourmail.org",
    "weight": 12345,
}
WORDS = {"schnauzer", "squirrels", "limps", "771204", "harbourmail", "quokka", "wombat", "12345"}
CASES = {
    "none": ({}, {"harbourmail"}),
    "field": ({"TIMELESS_REDACT": "details.vet.remark, !email"}, {"limps"}),
    "column": ({"TIMELESS_REDACT": "pets.breed, !re:desk@.*"}, {"schnauzer"}),
    "header-and-pattern": ({"TIMELESS_REDACT": r"X-Shelf, re:TCK-\d{6}"}, {"wombat", "771204", "harbourmail"}),
    "path": (
        {"TIMELESS_REDACT": "/clinic/{pet}, /clinic/*:motto, /shop/*:breed, !/clinic/*:email"},
        {"quokka", "squirrels"},
    ),
    "strict": ({"TIMELESS_STRICT": "on", "TIMELESS_REDACT": "!breed"}, WORDS - {"schnauzer", "12345"}),
    "strict-on-a-path": ({"TIMELESS_REDACT": "/clinic/*"}, WORDS - {"12345"}),
    "strict-elsewhere": ({"TIMELESS_STRICT": "on", "TIMELESS_REDACT": "!/clinic/*"}, {"harbourmail"}),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("rules"), APP)
    for name, (settings, _) in CASES.items():
        request = f"post('/clinic/quokka', json={json.dumps(BODY)}, headers={named(name, x_shelf='wombat')})"
        project.python(f"import main; assert main.app.test_client().{request}.status_code == 200", **settings)
    project.results = project.replay_by_name()
    return project


@pytest.mark.parametrize("name", CASES)
def test_just_what_the_rules_name_is_replaced_and_the_flight_replays(project, name):
    flight = project.flight(name)
    stored = project.unpacked(flight).lower()
    assert {word for word in WORDS if word.encode() not in stored} == CASES[name][1]
    assert_verdict(project.results[name])
