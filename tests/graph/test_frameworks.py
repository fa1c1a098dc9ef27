"""One small app for each way of declaring routes and guards, with edits that must be blocked."""

import pytest

from sparda.rules import reading
from tests.graph.trials import graph, judged

STARLETTE = """
import os
from starlette.applications import Starlette
from starlette.authentication import AuthCredentials, SimpleUser, requires
from starlette.endpoints import HTTPEndpoint
from starlette.middleware import Middleware
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.responses import JSONResponse
from starlette.routing import Mount, Route

class Backend:
    async def authenticate(self, conn):
        if conn.headers.get("x-key") == os.environ["API_KEY"]:
            return AuthCredentials(["staff"]), SimpleUser("robot")

@requires("staff")
async def stats(request):
    return JSONResponse({})

class Item(HTTPEndpoint):
    async def get(self, request):
        return JSONResponse({})

routes = [Mount("/api", routes=[Route("/stats", stats, methods=["POST"]), Route("/items/{id:int}", Item)])]
app = Starlette(routes=routes, middleware=[Middleware(AuthenticationMiddleware, backend=Backend())])
"""
FACTORY = """
import importlib, os, pkgutil, re, secrets
from fastapi import FastAPI
from fastapi.responses import JSONResponse

OPEN = {"/inner/health"}

def make():
    outer, inner = FastAPI(), FastAPI()
    for found in pkgutil.iter_modules(["parts"]):
        inner.include_router(importlib.import_module(f"parts.{found.name}").router)

    @outer.middleware("http")
    async def check(request, call_next):
        if request.url.path in OPEN or re.match("/inner/docs", request.url.path):
            return await call_next(request)
        if not secrets.compare_digest(request.headers.get("x-key", ""), os.environ["API_KEY"]):
            return JSONResponse({}, status_code=401)
        return await call_next(request)

    outer.mount("/inner", inner)
    return outer
"""
PART = "from fastapi import APIRouter\nrouter = APIRouter()\n@router.get('/{0}')\ndef {0}(): return 1"
SCOPES = """
import jwt
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Security
from fastapi.security import OAuth2PasswordBearer, SecurityScopes
from fastapi_utils.cbv import cbv

RANKS = {"guest": 0, "editor": 1, "admin": 2}
router = APIRouter()

def claims(wanted: SecurityScopes, token=Depends(OAuth2PasswordBearer("/token"))):
    found = jwt.decode(token, "key", algorithms=["HS256"], audience="shop")
    if not set(wanted.scopes).issubset(found["scopes"]):
        raise HTTPException(403)
    return found

@cbv(router)
class Reports:
    me: dict = Security(claims, scopes=["reports"])

    @router.get("/reports")
    def all(self):
        if RANKS[self.me["role"]] < RANKS["admin"]:
            raise HTTPException(403)
        return []

app = FastAPI()
app.include_router(router)
"""
RESTX = """
from flask import Blueprint, Flask, abort
from flask_jwt_extended import get_jwt, jwt_required
from flask_restx import Api, Namespace, Resource

todos = Namespace("todos", decorators=[jwt_required()])

@todos.route("/<int:id>")
class Todo(Resource):
    def get(self, id):
        return {}

    def delete(self, id):
        if get_jwt()["level"] < 3:
            abort(403)
        return "", 204

def create_app():
    app, version = Flask(__name__), Blueprint("v1", __name__, url_prefix="/v1")
    api = Api(version)
    api.add_namespace(todos)
    about = api.namespace("about")

    @about.route("/")
    class About(Resource):
        def get(self):
            return {}

    app.register_blueprint(version)
    return app
"""
HTTPAUTH = """
import requests
from flask import Flask
from flask_httpauth import HTTPTokenAuth
from itsdangerous import BadSignature, URLSafeTimedSerializer

app, auth = Flask(__name__), HTTPTokenAuth()

@auth.verify_token
def verify(token):
    try:
        return URLSafeTimedSerializer(app.config["SECRET_KEY"]).loads(token, max_age=60)
    except BadSignature:
        return None

@app.post("/pay")
@auth.login_required
def pay():
    requests.post("https://bank.example/pay", timeout=5)
    return "ok"
"""
URLS = """
from django.contrib.auth.decorators import login_not_required, permission_required
from django.contrib.auth.models import Group
from django.http import JsonResponse
from django.urls import include, path, re_path
from django.utils.decorators import method_decorator
from django.views.generic import DeleteView
from rest_framework.decorators import api_view, permission_classes
from rest_framework.permissions import IsAdminUser, IsAuthenticated
from rest_framework.response import Response

@login_not_required
def health(request):
    return JsonResponse({})

def home(request, year):
    return JsonResponse({})

@method_decorator(permission_required("auth.delete_group"), name="dispatch")
class Drop(DeleteView):
    model = Group
    http_method_names = ["post"]

@api_view(["GET"])
@permission_classes([IsAuthenticated & IsAdminUser])
def audit(request):
    return Response([])

inner = [re_path(r"^(?P<year>[0-9]{4})\\.json$", home), path("<int:pk>/drop", Drop.as_view())]
urlpatterns = [path("health", health), path("in/", include((inner, "in")))] + [path("audit", audit)]
"""
SETTINGS = 'ROOT_URLCONF = "app"\nMIDDLEWARE = ["django.contrib.auth.middleware.LoginRequiredMiddleware"]'
KEY = "config.API_KEY matches request.header.x-key"
APPS = {
    "starlette": (
        {"app.py": STARLETTE},
        {"GET /api/items/{id:int}": None, "POST /api/stats": KEY},
        [('@requires("staff")', ""), ('== os.environ["API_KEY"]', "is not None")],
    ),
    "factory": (
        {"app.py": FACTORY, "parts/health.py": PART.format("health"), "parts/data.py": PART.format("data")},
        {"GET /inner/data": KEY, "GET /inner/health": None},
        [
            ('{"/inner/health"}', '{"/inner/health", "/inner/data"}'),
            ("/inner/docs", "/inner/d"),
            ("if not secrets", "if secrets"),
        ],
    ),
    "scopes": (
        {"app.py": SCOPES},
        {"GET /reports": "token.role == 'admin'"},
        [
            ('["reports"]', "[]"),
            ('RANKS["admin"]', 'RANKS["editor"]'),
            ('"editor": 1', '"editor": 2'),
            (', audience="shop"', ""),
            ('"HS256"', '"HS256", "none"'),
        ],
    ),
    "restx": (
        {"app.py": RESTX},
        {
            "GET /v1/about/": None,
            "DELETE /v1/todos/<int:id>": "authenticated",
            "GET /v1/todos/<int:id>": "authenticated",
        },
        [("jwt_required()", "jwt_required(optional=True)"), ("< 3", "< 2"), ("    api.add_namespace(todos)\n", "")],
    ),
    "httpauth": (
        {"app.py": HTTPAUTH},
        {"POST /pay": "the signature is verified with SECRET_KEY"},
        [
            (", max_age=60", ""),
            ("return None", "return 'guest'"),
            ("timeout=5", "verify=False"),
            ('@app.post("/pay")\n@auth.login_required', '@auth.login_required\n@app.post("/pay")'),
        ],
    ),
    "django": (
        {"app.py": URLS, "settings.py": SETTINGS},
        {
            "GET /audit": "authenticated",
            "ANY /health": None,
            "POST /in/<int:pk>/drop": "caller.has_perm('auth.delete_group') or caller.is_superuser",
            "ANY /in/<year>.json": "authenticated",
        },
        [
            ("def home", "@login_not_required\ndef home"),
            ("& IsAdminUser", "| IsAdminUser"),
            ("delete_group", "view_group"),
        ],
    ),
}


@pytest.mark.parametrize("name", APPS)
def test_routes_and_their_protections(name):
    files, expected, _ = APPS[name]
    found = graph(files)
    assert not found.all_blind_spots()
    protections = {route.label: reading.protections(route) for route in found.routes}
    assert protections.keys() == expected.keys()
    for label, needed in expected.items():
        assert needed in protections[label] if needed else not protections[label], protections[label]


@pytest.mark.parametrize(
    ("name", "old", "new"), [(name, *edit) for name, (_, _, edits) in APPS.items() for edit in edits]
)
def test_a_weakening_is_blocked(name, old, new):
    before = APPS[name][0]
    assert old in before["app.py"]
    after = before | {"app.py": before["app.py"].replace(old, new)}
    assert judged(before, after)[0] == "blocked"


@pytest.mark.parametrize(
    ("name", "old", "new"), [("restx", "< 3", "<= 3"), ("scopes", '["reports"]', '["reports", "x"]')]
)
def test_a_stricter_guard_passes(name, old, new):
    before = APPS[name][0]
    assert judged(before, before | {"app.py": before["app.py"].replace(old, new)}) == ("passed", [])


UNREAD = """
import vault
from flask import Flask, request
from plugins import registry

app = Flask(__name__)

@app.post("/a")
@vault.protect
def a():
    return registry[request.args["kind"]].handle()
"""
PLUGINS = "registry = {}\nclass One:\n    def handle(self):\n        return 'one'"


def test_a_change_inside_a_blind_spot_cannot_be_judged_and_one_beside_it_can():
    before = {"app.py": UNREAD, "plugins.py": PLUGINS}
    assert {spot.name for spot in graph(before).all_blind_spots()} == {"vault.protect", "handle"}
    assert judged(before, before | {"plugins.py": before["plugins.py"].replace("'one'", "'two'")})[0] == "undecided"
    assert judged(before, before | {"app.py": UNREAD.replace("@vault.protect\n", "")})[0] == "undecided"
    assert judged(before, before | {"plugins.py": "# moved\n" + before["plugins.py"].replace("'", '"')})[0] == "passed"


def test_a_check_deep_in_a_long_service_is_still_seen():
    steps = "".join(f"    if order.step == {n}:\n        order.total += {n}\n" for n in range(100))
    source = f"""
from flask import Flask, abort, session
app = Flask(__name__)
def innermost(order, who):
    if order.owner_id != who:
        abort(403)
def settle(order, who):
{steps}    innermost(order, who)
@app.post("/")
def handler():
    settle(app.extensions["orders"].latest(), session["user_id"])
    return "ok"
"""
    assert judged({"app.py": source}, {"app.py": source.replace("abort(403)", "pass")})[0] == "blocked"
    assert judged({"app.py": source}, {"app.py": source.replace("+= 7\n", "+= 8\n")})[0] == "passed"


SUDO = """
from flask import Flask, request
from itsdangerous import Signer

app = Flask(__name__)

def confirmed(view):
    return lambda: view() if Signer("key").unsign(request.cookies["sudo"]) == "active" else "confirm first"

@app.post("/")
@confirmed
def change():
    open("changed", "w")
    return "done"
"""


def test_a_handler_that_is_never_reached_is_a_blind_spot():
    (route,) = graph({"app.py": SUDO}).routes
    assert (route.blind_spots, route.effects[0].kind) == ((), "fs_write")
    (route,) = graph({"app.py": SUDO.replace("view() if", "'no' if")}).routes
    assert [spot.kind for spot in route.blind_spots] == ["no-answer"]


def test_a_django_prefix_that_is_empty_by_default_lists_each_route_once():
    files = {
        "settings.py": "import os\nROOT_URLCONF = 'urls'\nPREFIX = os.getenv('PREFIX', '')",
        "urls.py": """
            from django.conf import settings
            from django.urls import include, path
            from rest_framework import routers, viewsets

            class Notes(viewsets.ViewSet):
                def list(self, request): ...

            def home(request): ...

            router = routers.SimpleRouter()
            router.register("notes", Notes)
            urlpatterns = [path("", home), path("", include(router.urls))]
            if settings.PREFIX:
                urlpatterns = [path(settings.PREFIX, include(urlpatterns))]
        """,
    }
    assert [route.label for route in graph(files).routes] == ["ANY /", "GET /notes/"]
