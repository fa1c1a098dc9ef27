"""Spellings of one protection that the gate must take as one, and look-alikes that it must not."""

import pytest

from sparda import gate
from sparda.cache import Cache
from tests.graph.trials import graph, held, judged

APP = """
from flask import Flask, abort, session
from flask_sqlalchemy import SQLAlchemy

app = Flask(__name__)
db = SQLAlchemy(app)

class User(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    is_staff = db.Column(db.Boolean)

class Ride(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    user_id = db.Column(db.ForeignKey("user.id"))
    tour_id = db.Column(db.Integer)
    status = db.Column(db.String)

@app.get("/tours/<int:tour_id>")
def show(tour_id):
    user = db.get_or_404(User, session["user_id"])
    BODY
"""
STAFF = "if not user.is_staff: abort(403)\n    return 'ok'"
LOOKUP = "ride = Ride.query.filter_by(user_id=user.id).first() or abort(404)\n    return {'id': ride.id}"
LOOP = """ride = next((each for each in Ride.query.filter_by(user_id=user.id).all() if each.status == 'open'), None)
    if ride is None: abort(404)
    return {'id': ride.id}"""
LISTED = "rides = Ride.query.filter_by(tour_id=tour_id).all()\n    return {'all': sorted({r.status for r in rides})}"


@pytest.mark.parametrize(
    ("old", "new", "is_blocked"),
    [
        (STAFF, STAFF.replace("not user.is_staff", "user.is_staff is None"), True),
        (STAFF, STAFF.replace("not user.is_staff", "user.is_staff is None or not user.is_staff"), False),
        (LOOKUP, LOOP, False),
        (LOOKUP, LOOP.replace("user_id=user.id", ""), True),
        (LISTED.replace("rides})", "rides}) if rides else []"), LISTED, False),
    ],
    ids=["is None", "both", "loop", "loop over all", "no test for rows"],
)
def test_edit(old, new, is_blocked):
    changes, has_routes = gate.compare(*(held({"main.py": APP.replace("BODY", each)}, Cache()) for each in (old, new)))
    assert has_routes
    assert any(each.blocks for each in changes.findings) == is_blocked, changes


SITE = """
from django.contrib.auth.decorators import login_required
from django.contrib.syndication.views import Feed
from django.db import models
from django.http import JsonResponse
from django.urls import include, path

class Link(models.Model):
    owner = models.ForeignKey("auth.User", models.CASCADE)

class Token(models.Model):
    key = models.CharField()
    user = models.ForeignKey("auth.User", models.CASCADE)

class Options(models.Model):
    title = models.CharField()

connections = set()

def search(user, words):
    found = Link.objects
    if user:
        found = found.filter(owner=user)
    if words == "-":
        return found.none()
STEPS
    return found

@login_required
def links(request):
    return JsonResponse({"all": list(search(request.user, request.GET["q"]))})

def home(request):
    connections.add(request)
    if not Options.objects.first():
        Options().save()
    return JsonResponse({})

class Links(Feed):
    def get_object(self, request, key):
        return Token.objects.get(key=key)

    def items(self, token):
        return Link.objects.filter(owner=token.user)

urlpatterns = [path("", home), path("links", links), path("feed/<key>", Links())]
urlpatterns += [path("accounts/", include("django.contrib.auth.urls"))]
""".replace("STEPS", "".join(f"    if words == '{n}':\n        found = found.filter(id__gt={n})\n" for n in range(70)))
FILES = {"app.py": SITE, "settings.py": 'ROOT_URLCONF = "app"', "users.sql": "-- name: rename!\nUPDATE t SET a = 1;"}


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("if user:", "if user and not words:", "blocked"),
        ("found.filter(owner=user)", "found.all()", "blocked"),
        ("id__gt=3)", "id__lt=3)", "passed"),
        ("Token.objects.get(key=key)", "Token.objects.first()", "blocked"),
        ('path("accounts/", include("django.contrib.auth.urls"))', "", "blocked"),
        ("Options()", "Options(title=request.GET['title'])", "blocked"),
        ("if not Options.objects.first():", "if True:", "blocked"),
        ("a = 1", "a = 2", "undecided"),
        ("\nUPDATE t", "\r\nUPDATE  t", "passed"),
    ],
)
def test_edit_of_a_django_site(old, new, verdict):
    found, reasons = judged(FILES, {name: text.replace(old, new) for name, text in FILES.items()})
    assert found == verdict, reasons


def test_a_set_of_connections_is_no_database():
    (home,) = (each for each in graph(FILES).routes if each.path == "/")
    assert [(each.target, each.excuse) for each in home.effects if each.kind == "db_write"] == [
        ("app_options", "default row")
    ]


API = """
import jwt
from fastapi import Depends, FastAPI, Header, HTTPException
from pydantic_settings import BaseSettings
from sqlmodel import Field, Relationship, Session, SQLModel

class Settings(BaseSettings):
    SECRET: str
    ALGORITHM: str

class User(SQLModel, table=True):
    uid: int = Field(primary_key=True)
    email: str
    password: str = Field(exclude=True)
    notes: list["Note"] = Relationship()

class Note(SQLModel, table=True):
    uid: int = Field(primary_key=True)
    user_uid: int = Field(foreign_key="user.uid")
    user: User = Relationship()

app, settings, db = FastAPI(), Settings(), Session()

def me(token: str = Header()):
    return db.get(User, jwt.decode(token, settings.SECRET, algorithms=[settings.ALGORITHM])["sub"])

@app.get("/me")
def show(user=Depends(me)):
    return {"me": user, "notes": db.query(Note).with_parent(user).all()}

@app.delete("/notes/{uid}")
def remove(uid: int, user=Depends(me)):
    note, is_own = db.get(Note, uid), False
    if not note:
        raise HTTPException(404)
    def look():
        nonlocal is_own
        is_own = note.user is user
    look()
    if not is_own:
        raise HTTPException(403)
    db.delete(note)
"""


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("settings.ALGORITHM", "'HS256'", "passed"),
        ("settings.ALGORITHM", "'none'", "blocked"),
        ("exclude=True", "", "blocked"),
        (".with_parent(user)", "", "blocked"),
        ("note.user is user", "note.user_uid == user.uid", "passed"),
        ("note.user is user", "True", "blocked"),
    ],
)
def test_edit_of_a_fastapi_app(old, new, verdict):
    found, reasons = judged({"main.py": API}, {"main.py": API.replace(old, new)})
    assert found == verdict, reasons


def test_a_relation_to_a_later_class_is_followed_though_set_up_has_read_the_model():
    early = "    rides = db.relationship('Ride')\n\ndb.event.listen(User.is_staff, 'set', print)\n\nclass Ride"
    body = "db.session.delete(user._get_current_object().rides[0])\n    return ''"
    (route,) = graph({"main.py": APP.replace("\nclass Ride", early).replace("BODY", body)}).routes
    assert [(each.op, each.target) for each in route.effects if each.kind == "db_write"] == [("delete", "ride")]
