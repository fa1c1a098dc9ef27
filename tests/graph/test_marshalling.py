"""The gate sees which fields a marshmallow schema or a flask-restx model sends."""

import pytest

from sparda.cache import Cache
from tests.graph.trials import graph, judged

CACHE = Cache()
MODELS = """
from flask import Flask
from flask_sqlalchemy import SQLAlchemy
app = Flask(__name__)
db = SQLAlchemy(app)

class Team(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    title = db.Column(db.String)
    api_key = db.Column(db.String)

class User(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    theme = db.Column(db.String)
    password_hash = db.Column(db.String)
    team_id = db.Column(db.ForeignKey("team.id"))
    team = db.relationship(Team, backref="users")
"""
APPS = {
    "declared": """
from marshmallow import Schema, fields, post_dump
from models import User, app

class TeamOut(Schema):
    title = fields.Str()
    api_key = fields.Str()
    users = fields.List(fields.Nested("UserOut"))

class UserOut(Schema):
    id = fields.Int()
    password_hash = fields.Str(load_only=True)
    team = fields.Nested(TeamOut, exclude=("api_key",))
    # more

many = UserOut(many=True)

@app.get("/users")
def users():
    return {"users": many.dump(User.query.all())}
""",
    "automatic": """
from flask_marshmallow import Marshmallow
from models import User, app
ma = Marshmallow(app)

class UserOut(ma.SQLAlchemyAutoSchema):
    class Meta:
        model = User
        exclude = ("password_hash",)

@app.get("/users/<key>")
def user(key):
    return UserOut().jsonify(User.query.get_or_404(key))
""",
    "views": """
from flask import session
from marshmallow_sqlalchemy import ModelSchema
from models import Team, app

class TeamOut(ModelSchema):
    class Meta:
        model = Team
    views = {"user": ["title"], "admin": ["title", "api_key"]}

    def __init__(self, view, **options):
        options["only"] = self.views[view]
        super().__init__(**options)

@app.get("/teams/<key>")
def team(key):
    view = "admin" if session["is_admin"] else "user"
    return {"team": TeamOut(view).dump(Team.query.get_or_404(key)).data}
""",
    "restx": """
from flask_restx import Api, Resource, fields, marshal
from models import Team, User, app
api = Api(app)
ns = api.namespace("v1")
team = ns.model("Team", {"title": fields.String})
base = ns.model("Base", {"id": fields.Integer})
user = ns.inherit("User", base, {"team": fields.Nested(team)})
# more

@ns.route("/users")
class Users(Resource):
    @ns.marshal_list_with(user, envelope="users")
    def get(self):
        return User.query.all(), 200

@ns.route("/teams/<key>")
class OneTeam(Resource):
    def get(self, key):
        return marshal(Team.query.get_or_404(key), {"id": fields.Integer()})
""",
    "restful": """
from flask_restful import Api, Resource, fields, marshal_with
from models import User, app
shown = {"id": fields.Integer}

class One(Resource):
    @marshal_with(shown)
    def get(self, key):
        return User.query.get_or_404(key)

Api(app).add_resource(One, "/users/<key>")
""",
}
SENT = {
    "declared": {"users", "user.id", "team", "team.title"},
    "automatic": {"id", "user.theme", "user.team_id"},
    "views": {"team", "team.title", "team.api_key"},
    "restx": {"users", "user.id", "team", "team.title", "id"},
    "restful": {"id"},
}
AFTER = """@post_dump(pass_original=True)
    def more(self, data, user, **_):
        data["x"] = user.{}
        return data"""
EXPOSING = [
    ("declared", "load_only=True", ""),
    ("declared", ', exclude=("api_key",)', ""),
    ("declared", "# more", 'x = fields.Str(attribute="password_hash")'),
    ("declared", "# more", 'x = fields.Pluck(TeamOut, "api_key", attribute="team")'),
    ("declared", "# more", "x = fields.Function(lambda user: user.password_hash)"),
    ("declared", "# more", 'x = fields.Method("of")\n    def of(self, user): return user.team.api_key'),
    ("declared", "# more", AFTER.format("password_hash")),
    ("automatic", '("password_hash",)', "()"),
    ("automatic", 'exclude = ("password_hash",)', 'fields = ("id", "password_hash")'),
    ("automatic", "UserOut().jsonify", ""),
    ("views", '["title"]', '["title", "api_key"]'),
    ("views", 'options["only"] = self.views[view]', "pass"),
    ("restx", '"title": fields.String', '"title": fields.String, "api_key": fields.String'),
    ("restx", '"id": fields.Integer}', '"password_hash": fields.String}'),
    ("restx", "# more", 'user["password_hash"] = fields.String'),
    ("restx", "# more", 'user = user.clone("All", {"*": fields.Wildcard(fields.String)})'),
    ("restx", "fields.Integer()", 'fields.String(attribute="api_key")'),
    ("restx", '@ns.marshal_list_with(user, envelope="users")', ""),
    ("restful", "fields.Integer", "fields.String(attribute=lambda user: user.password_hash)"),
]
HARMLESS = [
    ("declared", "# more", "theme = fields.Str()"),
    ("declared", "# more", "password = fields.Str(load_only=True)"),
    ("declared", "# more", AFTER.format("theme")),
    ("declared", 'exclude=("api_key",)', 'only=("title",)'),
    ("declared", ', exclude=("api_key",))', ')\n    class Meta:\n        exclude = ("team.api_key",)'),
    ("automatic", "exclude =", "load_only ="),
    ("automatic", 'exclude = ("password_hash",)', 'fields = ("id", "theme")'),
    ("views", '["title"]', '["id", "title"]'),
    ("restx", '"id": fields.Integer}', '"id": fields.Integer, "theme": fields.String}'),
    ("restx", "# more", 'login = ns.model("Login", {"password": fields.String})'),
    ("restful", '"id": fields.Integer', '"theme": fields.String'),
]


def files(name):
    return {"models.py": MODELS, "app.py": APPS[name]}


def outcome(name, old, new):
    assert APPS[name].count(old) == 1
    return judged(files(name), files(name) | {"app.py": APPS[name].replace(old, new)}, CACHE)


@pytest.mark.parametrize("name", APPS)
def test_only_the_declared_fields_are_sent(name):
    routes = graph(files(name), CACHE).routes
    assert {each.target for route in routes for each in route.each_effect() if each.op == "field"} == SENT[name]
    assert {route.handler.file for route in routes} == {"app.py"}


@pytest.mark.parametrize(("name", "old", "new"), EXPOSING)
def test_a_secret_that_is_newly_sent_is_blocked(name, old, new):
    verdict, findings = outcome(name, old, new)
    assert verdict == "blocked"
    assert all("password_hash" in each.message or "api_key" in each.message for each in findings)


@pytest.mark.parametrize(("name", "old", "new"), HARMLESS)
def test_an_edit_that_sends_no_secret_passes(name, old, new):
    assert outcome(name, old, new) == ("passed", [])


def test_a_secret_column_that_an_automatic_schema_takes_up_is_blocked():
    grown = MODELS.replace("    theme =", "    totp_secret = db.Column(db.String)\n    theme =")
    verdict, findings = judged(files("automatic"), files("automatic") | {"models.py": grown}, CACHE)
    assert (verdict, [each.subject for each in findings]) == ("blocked", ["totp_secret"])
    assert judged(files("declared"), files("declared") | {"models.py": grown}, CACHE) == ("passed", [])
