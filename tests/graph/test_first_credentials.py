"""Ways of coming by a credential. Each has twins that look alike, and that let anyone write."""

import textwrap

import pytest

from sparda.cache import Cache
from sparda.rules import obligations
from tests.graph.trials import graph, judged

CACHE = Cache()
START = """
import datetime, hashlib, os, random, secrets, shutil
import redis, requests
from authlib.integrations.flask_client import OAuth
from flask import Flask, abort, request
from flask_caching import Cache
from flask_mail import Mail, Message
from flask_sqlalchemy import SQLAlchemy

app = Flask(__name__)
db, cache, mail, oauth, store = SQLAlchemy(app), Cache(app), Mail(app), OAuth(app), redis.Redis()

class User(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    email = db.Column(db.String, unique=True)
    password = db.Column(db.String)
    reset_token = db.Column(db.String)
    api_token = db.Column(db.String)
    expires_at = db.Column(db.DateTime)
    verified = db.Column(db.Boolean)

class Profile(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    user_id = db.Column(db.ForeignKey("user.id"))
    zone = db.Column(db.String)

class LoginToken(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    user_id = db.Column(db.ForeignKey("user.id"))
    token = db.Column(db.String)
"""
ROUTE = '\n@app.post("/it")\ndef it():\n'
MAILED = """
user = User.query.filter_by(email=request.json["email"]).one()
token = secrets.token_urlsafe()
user.reset_token = token
user.expires_at = datetime.datetime.now()
mail.send(Message("Your link", recipients=[user.email], body=token))
return "sent"
"""
CACHED = """
def issue(user):
    key = secrets.token_hex()
    cache.set(f"reset:{key}", user.id)
---
found = cache.get(f"reset:{request.json['token']}")
if found is None:
    abort(400)
cache.delete(f"reset:{request.json['token']}")
User.query.get(found).password = "new"
return "ok"
"""
BY_HELPER = CACHED.replace('cache.set(f"reset:{key}", user.id)', "keep(key, user)").replace(
    "---", 'def keep(key, user):\n    cache.set("reset:" + key, user.id)\n---'
)
AUTHLIB = """
who = oauth.provider.authorize_access_token()["userinfo"]
User.query.filter_by(email=who["email"]).one().verified = True
return "ok"
"""
EXCHANGE = """
form = {"grant_type": "authorization_code", "code": request.args["code"]}
reply = requests.post("https://id.example/token", data=form).json()
token = reply["access_token"]
who = requests.get("https://id.example/me", headers={"Authorization": token}).json()
User.query.filter_by(email=who["email"]).one().verified = True
return "ok"
"""
SIGN_UP = """
user = User(email=request.json["email"], password="hash")
db.session.add(user)
Profile.query.filter_by(user_id=user.id).one().zone = "UTC"
shutil.copy("default.png", f"/srv/{user.id}/avatar.png")
return "ok"
"""
# Past this length, a function that protects nothing is followed only for its effects.
PADDING = "    step = 0\n" * 130
LONG = f"""
def confirm(key):
{PADDING}    user = User.query.filter_by(reset_token=key).first()
    if user:
        user.verified = True
---
confirm(request.json["token"])
return "ok"
"""
LONG_SIGN_UP = f"""
def folder(key):
    return "/srv/" + key
def register(email):
{PADDING}    user = User(email=email, password="hash")
    db.session.add(user)
    shutil.copy("default.png", folder(user.id))
---
register(request.json["email"])
return "ok"
"""


def app(text, old="", new=""):
    assert old in text
    helpers, _, lines = text.replace(old, new).rpartition("---")
    return {"app.py": START + helpers + ROUTE + textwrap.indent(lines, "    ")}


def open_writes(files):
    (route,) = graph(files, CACHE).routes
    assert any(each.kind in ("db_write", "fs_write") for each in route.effects)
    return {each.target or "a file" for each in obligations.open_writes(route)}


def each_of(kind, text, *edits):
    return [pytest.param(text, *edit, id=f"{kind} {number}") for number, edit in enumerate(edits)]


STORES = "user.reset_token = token"
GUARDED = [
    *each_of(
        "mailed",
        MAILED,
        ("", ""),
        (STORES, "user.reset_token = hashlib.sha256(token.encode()).hexdigest()"),
        ("[user.email]", '[request.json["email"]]'),
        (
            STORES + "\nuser.expires_at = datetime.datetime.now()",
            "db.session.add(LoginToken(user_id=user.id, token=token))",
        ),
    ),
    *each_of("cached", CACHED, ("", ""), ("cache.", "store."), ("cache.delete", "str")),
    *each_of("by helper", BY_HELPER, ("", "")),
    *each_of("authlib", AUTHLIB, ("", "")),
    *each_of(
        "exchange",
        EXCHANGE,
        ("", ""),
        ('reply["access_token"]', 'reply.get("access_token")\nif not token: abort(400)'),
        ("data=form)", "data=form).raise_for_status()"),
    ),
    *each_of("sign-up", SIGN_UP, ("", "")),
    *each_of("long", LONG, ("", "")),
    *each_of("long sign-up", LONG_SIGN_UP, ("", "")),
]
OPEN = [
    *each_of(
        "mailed",
        MAILED,
        ("secrets.token_urlsafe()", 'request.json["token"]', "user"),
        ("secrets.token_urlsafe()", "random.random()", "user"),
        (STORES, "user.password = token", "user"),
        (STORES, "user.api_token = token", "user"),
        (STORES, STORES + "; user.verified = True", "user"),
        ("datetime.datetime.now()", 'request.json["until"]', "user"),
        ("[user.email]", '[request.json["to"]]', "user"),
        ("mail.send", "print", "user"),
        ('"sent"', '{"link": f"/reset/{token}"}', "user"),
        ('"sent"', '{"link": user.reset_token}', "user"),
        (STORES, STORES + "; db.session.add(Profile(user_id=user.id))", "profile"),
    ),
    *each_of(
        "cached",
        CACHED,
        ("secrets.token_hex()", "user.email", "user"),
        ('cache.set(f"reset:', 'cache.set(f"other:', "user"),
        ("---", 'def remember(user):\n    cache.set(f"reset:{user.email}", user.id)\n---', "user"),
        ("get(found)", 'get(request.json["id"])', "user"),
        ('User.query.get(found).password = "new"', "db.session.add(Profile())", "profile"),
    ),
    *each_of("by helper", BY_HELPER, ("secrets.token_hex()", "user.email", "user")),
    *each_of(
        "authlib",
        AUTHLIB,
        ("who = ", "Profile.query.delete()\nwho = ", "profile"),
        (
            'who = oauth.provider.authorize_access_token()["userinfo"]',
            "try: who = oauth.provider.authorize_access_token()\nexcept Exception: who = request.json",
            "user",
        ),
    ),
    *each_of(
        "exchange",
        EXCHANGE,
        ('reply["access_token"]', 'reply.get("access_token")', "user"),
        ('"https://id.example/token"', 'request.args["issuer"]', "user"),
        ("authorization_code", "client_credentials", "user"),
    ),
    *each_of(
        "sign-up",
        SIGN_UP,
        ("user_id=user.id", 'user_id=request.json["id"]', "profile"),
        ("{user.id}/avatar.png", "avatar.png", "a file"),
        ("avatar.png", "{request.json['name']}", "a file"),
        ('"default.png"', 'request.json["source"]', "a file"),
        ("shutil.copy", "shutil.move", "a file"),
    ),
    *each_of("long", LONG, ("reset_token=key", "email=key", "user")),
    *each_of("long sign-up", LONG_SIGN_UP, ("folder(user.id)", "folder(email)", "a file")),
]


@pytest.mark.parametrize(("text", "old", "new"), GUARDED)
def test_it_is_no_unguarded_write(text, old, new):
    assert open_writes(app(text, old, new)) == set()


@pytest.mark.parametrize(("text", "old", "new", "written"), OPEN)
def test_its_twin_is_one(text, old, new, written):
    assert open_writes(app(text, old, new)) == {written}


@pytest.mark.parametrize(
    ("more", "written"),
    [("", set()), ("user.is_staff = True", {"shop_user"}), ("user.set_password('')", {"shop_user"})],
)
def test_what_djangos_save_writes_beside_the_token_counts(more, written):
    view = f"""
        import secrets
        from django.core.mail import send_mail
        from django.db import models
        from django.urls import path
        class User(models.Model):
            login_token = models.CharField()
            class Meta:
                db_table = "shop_user"
        def it(request):
            user = User.objects.get(email=request.POST["email"])
            user.login_token = token = secrets.token_hex()
            {more}
            user.save()
            send_mail("Your link", token, None, [user.email])
        urlpatterns = [path("it", it)]
    """
    assert open_writes({"settings.py": "ROOT_URLCONF = 'urls'", "urls.py": view}) == written


def test_the_gate_blocks_a_token_that_another_file_makes_guessable():
    issuer = "import secrets\nfrom app import cache\n" + CACHED.partition("---")[0]
    before = app(CACHED.partition("---")[2]) | {"issuer.py": issuer}
    assert open_writes(before) == set()
    assert (
        judged(before, before | {"issuer.py": issuer.replace("secrets.token_hex()", "user.id")}, CACHE)[0] == "blocked"
    )
    assert judged(before, before | {"issuer.py": issuer.replace("token_hex", "token_urlsafe")}, CACHE)[0] == "passed"
