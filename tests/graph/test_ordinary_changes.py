"""Everyday changes near a protection, each with a harmful twin."""

import re

import pytest
from click.testing import CliRunner

from sparda.cli.graph import routes
from sparda.resolver import statements
from tests.graph.trials import graph, judged

START = """
import requests
from flask import Flask, abort, request, session
from flask_sqlalchemy import SQLAlchemy

app = Flask(__name__)
db = SQLAlchemy(app)

class Team(db.Model):
    id = db.Column(db.Integer, primary_key=True)

class User(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    team_id = db.Column(db.ForeignKey("team.id"))
    team = db.relationship(Team)
    display_name = db.Column(db.String)

class Note(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    owner_id = db.Column(db.ForeignKey("user.id"))
    host_id = db.Column(db.ForeignKey("user.id"))
    state = db.Column(db.String)
    team_id = db.Column(db.ForeignKey("team.id"))
    display_name = db.Column(db.String)

def me():
    return db.session.get(User, session["user_id"]) or abort(401)

def is_local(url):
    return url.a and url.b and url.c and url.d and url.e and url.f
"""
LONG = "".join(f"    count = {n}\n" for n in range(130))
NEXT = """
@app.post("/join")
def join():
    given = request.args["«next|back»"]
    if session.get("user_id"):
        if not is_local(given.after):
            return "hello"
    elif not is_local(given.before):
        return "hello"
    requests.get("https://example.org/seen")
    return "welcome"
"""
TWO_WAYS = """
def own(key):
    note = db.session.get(Note, key)
    if note.owner_id != me().id:
        abort(403)
    return note

@app.post("/notes")
def act():
    if "first" in request.form:
        db.session.delete(own(request.form["first"]))
«|    if "second" in request.form:
        db.session.delete(SECOND)
»    return "ok"
"""
LISTING = """
@app.get("/notes")
def notes():
    found = Note.query.filter_by(owner_id=me().id).all()
    «|others = Note.query.all()»
    return [each.id for each in «found|SENT»]
"""
EDIT = """
@app.patch("/notes/<key>")
def edit(key):
    note = Note.query.filter_by(id=key, host_id=me().id).first_or_404()
    BODY
    return "ok"
"""
SCHEMA = """
from pydantic import BaseModel

class Changes(BaseModel):
    display_name: str
    «|owner_id: int»
""" + EDIT.replace(
    "BODY",
    """for name, value in Changes(**request.json).model_dump(exclude_unset=True).items():
        if name != SKIPPED:
            setattr(note, name, value)""",
)
HOOK = """
import hashlib, hmac, os

@app.post("/hook")
def hook():
    wanted = hmac.new(os.environ["KEY"], request.data, hashlib.sha256).hexdigest()
    if not hmac.compare_digest(COMPARED):
        abort(401)
    Note.query.delete()
    return "ok"
"""
HARMLESS = {
    "a schema gains an owner that the loop skips": SCHEMA.replace("SKIPPED", '"owner_id"'),
    "a loop sets the fields that it allows": EDIT.replace(
        "BODY",
        """«note.display_name = request.json["display_name"]|for name in request.json:
        if name in ("display_name", "colour"):
            setattr(note, name, request.json[name])»""",
    ),
    "a signature loses its prefix": HOOK.replace("COMPARED", 'wanted, request.headers["X-Sig"]«|.split("=")[1]»'),
    "a signature gains a prefix": HOOK.replace("COMPARED", '«|"sha256=" + »wanted, request.headers["X-Sig"]'),
    "a long test that guards nothing is changed": NEXT,
    "a second way to delete has the same check": TWO_WAYS.replace("SECOND", 'own(request.form["second"])'),
    "a further read isn't sent": LISTING.replace("SENT", "found"),
    "a note's display name is sent": """
@app.get("/notes/<key>")
def note(key):
    found = db.session.get(Note, key)
    return {"id": found.id«|, "label": found.display_name»}
""",
}
HARMFUL = {
    "a schema gains an owner that a loop sets": SCHEMA.replace("SKIPPED", '"id"'),
    "a list of fields gains the owner": EDIT.replace(
        "BODY", 'for name in ["display_name"«|, "owner_id"»]:\n        setattr(note, name, request.json[name])'
    ),
    "a list of fields is dropped": EDIT.replace(
        "BODY", 'for name in «["display_name"]|request.json»:\n        setattr(note, name, request.json[name])'
    ),
    "the request sets the column that the check reads": EDIT.replace(
        "BODY", 'note.«display_name|host_id» = request.json["value"]'
    ),
    "a list of fields that must be in the request is dropped": EDIT.replace(
        "BODY",
        """for name in «["display_name"]|request.json»:
        if name in request.json:
            setattr(note, name, request.json[name])""",
    ),
    "the request picks which state is listed": """
@app.get("/notes")
def notes():
    return [each.id for each in Note.query.filter_by(state=«"public"|request.args.get("state", "public")»)]
""",
    "only a part of a signature is compared": HOOK.replace("COMPARED", 'wanted«|[:2]», request.headers["X-Sig"]'),
    "a long method of a service that holds the caller loses its check": f"""
class Notes:
    def __init__(self, user):
        self.user = user

    def remove(self, note):
{LONG.replace("    ", " " * 8)}        if «note.owner_id != self.user.id|False»:
            raise ValueError("not yours")
        db.session.delete(note)

@app.delete("/notes/<key>")
def delete(key):
    Notes(me()).remove(db.session.get(Note, key))
    return "ok"
""",
    "a long function no longer asks for a verdict": f"""
class NotYours(Exception): ...

def may_change(user, note):
    if note.owner_id == user.id:
        return True
    return False

def remove(user, note):
{LONG}    if «not may_change(user, note)|False»:
        raise NotYours()
    db.session.delete(note)

@app.delete("/notes/<key>")
def delete(key):
    remove(me(), db.session.get(Note, key))
    return "ok"
""",
    "a long test that a guard turns on is changed": """
@app.get("/notes/<key>")
def note(key):
    found = db.session.get(Note, key)
    if not is_local(«found|request.args») and found.owner_id != me().id:
        abort(403)
    return {"id": found.id}
""",
    "a long test no longer ties one row to the checked one": NEXT.replace(
        '"«next|back»"]', '"next"]\n    note = db.session.get(Note, given)\n    team = db.session.get(Team, given.team)'
    ).replace("not is_local(given.before)", "not (is_local(given.before)« and note.team_id == team.id|»)"),
    "a second way to delete has no check": TWO_WAYS.replace("SECOND", 'db.session.get(Note, request.form["second"])'),
    "a further read is sent": LISTING.replace("SENT", "found + others"),
    "a user's display name is sent": HARMLESS["a note's display name is sent"].replace("Note", "User"),
    "an owner may approve their own note": """
@app.post("/notes/<key>")
def approve(key):
    user, note = me(), db.session.get(Note, key)
    if «note.owner_id == user.id and note.team_id|False»:
        abort(403)
    note.display_name = "approved"
    return "ok"
""",
    "a long function no longer scopes by the caller's team": f"""
def search(team):
{LONG}    return Note.query«.filter_by(team_id=team.id)|».all()

@app.get("/notes")
def notes():
    return [each.id for each in search(me().team)]
""",
    "a long function no longer scopes on one of its branches": f"""
def search(user, is_mine):
{LONG}    found = Note.query
    if is_mine:
        found = found«.filter_by(owner_id=user.id)|»
    return found.all()

@app.get("/notes")
def notes():
    return [each.id for each in search(me(), True)]
""",
}


@pytest.mark.parametrize("name", HARMFUL | HARMLESS)
def test_an_edit_is_blocked_just_if_it_is_harmful(name):
    text = START + (HARMFUL | HARMLESS)[name]
    before, after = ({"app.py": re.sub(r"(?s)«(.*?)\|(.*?)»", side, text)} for side in (r"\1", r"\2"))
    verdict, reasons = judged(before, after)
    assert verdict == ("blocked" if name in HARMFUL else "passed"), reasons


def test_a_route_that_could_not_be_followed_is_not_blamed_for_what_it_is_now_seen_to_do(monkeypatch):
    monkeypatch.setattr(statements, "MAX_STEPS", 100)
    route = """
@app.post("/wipe")
def wipe():
    Note.query.delete()
    return "ok"
"""
    before = {"app.py": START + route.replace("    Note.query", LONG + "    Note.query")}
    assert [each.kind for each in graph(before).all_blind_spots()] == ["too-complex"]
    assert judged(before, {"app.py": START + route})[0] == "undecided"


def test_nor_is_it_listed_as_needing_nothing(monkeypatch, tmp_path):
    monkeypatch.setattr(statements, "MAX_STEPS", 100)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "app.py").write_text(f'{START}\n@app.post("/long")\ndef long():\n{LONG}')
    assert "needs  unknown, since it runs more than 100 statements" in CliRunner().invoke(routes).output


def test_a_default_row_stays_excused_where_a_guarded_form_may_then_change_it():
    files = {
        "settings.py": "ROOT_URLCONF = 'urls'",
        "urls.py": """
            from django.db import models
            from django.http import HttpResponse
            from django.urls import path

            class Site(models.Model):
                title = models.TextField()

            def edit(request):
                if not (site := Site.objects.first()):
                    site = Site()
                    site.save()
                if request.user.is_staff:
                    site.title = request.POST["title"]
                    site.save()
                return HttpResponse()

            urlpatterns = [path("", edit)]
        """,
    }
    inserts = [each for route in graph(files).routes for each in route.effects if each.op == "insert"]
    assert {each.line: each.excuse for each in inserts} == {12: "default row", 15: ""}
