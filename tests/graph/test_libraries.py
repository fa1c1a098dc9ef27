"""Options and classes of libraries that decide whether a request is refused."""

import pytest

from sparda.cache import Cache
from sparda.rules import reading
from tests.graph.trials import graph, judged

CACHE = Cache()  # so that each sketch is parsed once
APPS = {}
WEAKER = []
NO_WEAKER = []


def case(name, source, routes, weaker=(), no_weaker=(), **others):
    """`routes` has a part of each route's protections, or None for an open one."""
    APPS[name] = {"app.py": source} | {f"{module}.py": text for module, text in others.items()}, routes
    WEAKER.extend((name, *edit) for edit in weaker)
    NO_WEAKER.extend((name, *edit) for edit in no_weaker)


FLASK = """
import os
from flask import Blueprint, Flask, abort, request
app = Flask(__name__)
"""
case(
    "httpauth roles",
    FLASK
    + """
import jwt
from flask_httpauth import HTTPTokenAuth, MultiAuth
tokens = HTTPTokenAuth()
either = MultiAuth(tokens)

@tokens.verify_token
def verify(token):
    return jwt.decode(token, os.environ["KEY"], algorithms=["HS256"])

@tokens.get_user_roles
def roles(user):
    return user["roles"]

@app.post("/both")
@tokens.login_required(role=[["staff", "billing"]])
def both(): return "ok"

@app.post("/multi")
@either.login_required(role="admin")
def multi(): return "ok"
""",
    {"POST /both": "billing", "POST /multi": "admin"},
    [('[["staff", "billing"]]', '["staff", "billing"]'), ('role="admin"', "")],
    [('"billing"]]', '"billing", "audit"]]')],
)
case(
    "httpauth passwords",
    FLASK
    + """
from flask_httpauth import HTTPBasicAuth, HTTPDigestAuth
basic, digest = HTTPBasicAuth(), HTTPDigestAuth()

@basic.get_password
@digest.get_password
def stored(name):
    return os.environ["PASSWORD"] if name == "root" else None

@app.post("/basic")
@basic.login_required
def one(): return "ok"

@app.post("/digest")
@digest.login_required
def two(): return "ok"
""",
    {"POST /basic": "password matches", "POST /digest": "password matches"},
    [("@digest.login_required", "")],
)
case(
    "jwt-extended",
    FLASK
    + """
from flask_jwt_extended import JWTManager, decode_token, get_jwt_identity, jwt_required, verify_jwt_in_request
app.config["JWT_TOKEN_LOCATION"] = ["cookies"]
manager = JWTManager(app)

@manager.token_in_blocklist_loader
def revoked(header, claims):
    return claims["jti"] in os.environ["REVOKED"]

@manager.token_verification_loader
def accepted(header, claims):
    return claims["role"] == "staff"

@app.post("/fresh")
@jwt_required(False, True)
def fresh(): return "ok"

@app.post("/optional")
@jwt_required(optional=True)
def optional():
    return "ok" if get_jwt_identity() else abort(401)

@app.post("/result")
def result():
    return "ok" if verify_jwt_in_request(optional=True) else abort(401)

@app.post("/reset")
def reset():
    decode_token(request.json["token"])
    return "ok"
""",
    {
        "POST /fresh": "the token is fresh",
        "POST /optional": "authenticated",
        "POST /result": "authenticated",
        "POST /reset": "signature is verified",
    },
    [
        ("False, True", "False, False"),
        ("False, True", "False, True, skip_revocation_check=True"),
        ("False, True", "False, True, verify_type=False"),
        ("False, True", "False, True, refresh=True"),
        ('claims["role"] == "staff"', "True"),
        ('["token"]', '["token"], allow_expired=True'),
        ("manager = ", 'app.config["JWT_COOKIE_CSRF_PROTECT"] = False\nmanager = '),
    ],
    [("False, True", "fresh=True"), ('["cookies"]', '["cookies", "headers"]')],
)
case(
    "flask-login",
    FLASK
    + """
from flask_login import AnonymousUserMixin, LoginManager, current_user, login_fresh, login_required

class Guest(AnonymousUserMixin):
    is_admin = False

manager = LoginManager(app)
manager.anonymous_user = Guest

@app.post("/admin")
def admin():
    return "ok" if current_user.is_admin else abort(403)

@app.post("/fresh")
@login_required
def fresh():
    return "ok" if login_fresh() else abort(401)
""",
    {"POST /admin": "authenticated", "POST /fresh": "the login is fresh"},
    [("is_admin = False", "is_admin = True")],
)
case(
    "csrf",
    FLASK
    + """
from flask_restful import Api, Resource
from flask_wtf import CSRFProtect
csrf, outer, inner = CSRFProtect(app), Blueprint("outer", __name__), Blueprint("inner", __name__)

@app.post("/pay")
def pay(): return "ok"

@inner.post("/inner")
def nested(): return "ok"

class Note(Resource):
    decorators = []
    def post(self): return {}

Api(app, decorators=[]).add_resource(Note, "/note")
csrf.exempt(outer)
outer.register_blueprint(inner)
app.register_blueprint(outer)
""",
    {"POST /pay": "CSRF", "POST /inner": "CSRF", "POST /note": "CSRF"},
    [
        ("csrf.exempt(outer)", 'csrf.exempt("app.pay")'),
        ("csrf.exempt(outer)", 'app.config["WTF_CSRF_METHODS"] = ["PUT"]'),
        ("decorators=[]", "decorators=[csrf.exempt]"),
        ("decorators = []", "decorators = [csrf.exempt]"),
    ],
)
case(
    "csrf by hand",
    FLASK
    + """
from flask_wtf import FlaskForm
from flask_wtf.csrf import CSRFProtect, validate_csrf
app.config["WTF_CSRF_CHECK_DEFAULT"] = False
csrf = CSRFProtect(app)

@app.post("/protect")
def protect():
    csrf.protect()
    return "ok"

@app.post("/validate")
def validate():
    validate_csrf(request.form["token"])
    return "ok"

@app.post("/form")
def form():
    return "ok" if FlaskForm().validate_on_submit() else abort(400)
""",
    {"POST /protect": "CSRF", "POST /validate": "CSRF", "POST /form": "CSRF"},
    [
        ("csrf.protect()", "pass"),
        ("def protect():\n    csrf.protect()", "@csrf.exempt\ndef protect():\n    csrf.protect(True)"),
        ("FlaskForm()", 'FlaskForm(meta={"csrf": False})'),
    ],
)
case(
    "restful",
    FLASK
    + """
from flask_login import current_user, login_required
from flask_restful import Api, Resource
api, staff = Api(app, "/v1"), Api(app)
staff.decorators = [login_required]

class Todo(Resource):
    method_decorators = {"delete": [login_required]}
    def get(self, id): return {}
    def delete(self, id): return "", 204

class Report(Resource):
    def __init__(self, is_open):
        self.is_open = is_open
    def get(self):
        return {} if self.is_open or current_user.is_authenticated else abort(401)

@staff.resource("/audit")
class Audit(Resource):
    def get(self): return {}

api.add_resource(Todo, "/todos/<int:id>")
api.add_resource(Report, "/report", resource_class_kwargs={"is_open": False})
""",
    {
        "GET /v1/todos/<int:id>": None,
        "DELETE /v1/todos/<int:id>": "authenticated",
        "GET /v1/report": "authenticated",
        "GET /audit": "authenticated",
    },
    [('{"delete":', '{"get":'), ('"is_open": False', '"is_open": True')],
)
case(
    "endpoints",
    FLASK
    + """
import flask_restful, flask_restx
from flask_login import current_user

@app.before_request
def check():
    if request.endpoint not in ("signup", "named", "shop_price_list") and not current_user.is_authenticated:
        abort(401)

class SignUp(flask_restful.Resource):
    def get(self): return {}

class PriceList(flask_restx.Resource):
    def get(self): return {}

api, shop = flask_restful.Api(app), flask_restx.Namespace("shop")
api.add_resource(SignUp, "/a")
api.add_resource(SignUp, "/b", endpoint="named")
api.add_resource(SignUp, "/c", endpoint="other")
shop.add_resource(PriceList, "/d")
flask_restx.Api(app).add_namespace(shop)
""",
    {"GET /a": None, "GET /b": None, "GET /c": "authenticated", "GET /shop/d": None},
)
case(
    "tokens",
    FLASK
    + """
import jose.jwt, jwt
from itsdangerous import TimestampSigner, URLSafeSerializer, URLSafeTimedSerializer
KEY = os.environ["KEY"]

@app.post("/jose")
def by_jose():
    jose.jwt.decode(request.args["t"], KEY, ["HS256"], {"require_exp": True}, "shop")
    return "ok"

@app.post("/instance")
def by_instance():
    jwt.PyJWT({}).decode(request.args["t"], KEY, ["HS256"])
    return "ok"

@app.post("/complete")
def complete():
    return "ok" if jwt.decode_complete(request.args["t"], KEY, ["HS256"])["payload"]["admin"] else abort(403)

@app.post("/issue")
def issue():
    return jwt.encode({}, KEY).decode("utf-8")

@app.post("/timed")
def timed():
    URLSafeTimedSerializer(KEY).loads(request.args["t"], max_age=60)
    return "ok"

@app.post("/validate")
def validate():
    return "ok" if TimestampSigner(KEY).validate(request.args["t"], 30) else abort(403)

@app.post("/unsafe")
def unsafe():
    is_valid, _ = URLSafeSerializer(KEY).loads_unsafe(request.args["t"])
    return "ok" if is_valid else abort(403)
""",
    {
        "POST /jose": "audience",
        "POST /instance": "expiry",
        "POST /complete": "token.admin",
        "POST /issue": None,
        "POST /timed": "age",
        "POST /validate": "the signature is verified with KEY",
        "POST /unsafe": "the signature is verified with KEY",
    },
    [
        ('"require_exp": True', ""),
        ("PyJWT({})", 'PyJWT({"verify_exp": False})'),
        ("URLSafeTimedSerializer(KEY)", "URLSafeSerializer(KEY)"),
        (", 30", ""),
    ],
)
case(
    "webhooks",
    FLASK
    + """
import stripe
from svix.webhooks import Webhook, WebhookVerificationError
SECRET = os.environ["SECRET"]
svix, client = Webhook(whsecret=SECRET), stripe.StripeClient("key")

@app.post("/svix")
def from_svix():
    try:
        svix.verify(request.data, request.headers)
    except WebhookVerificationError:
        return "", 400
    return "ok"

@app.post("/event")
def event():
    stripe.Webhook.construct_event(request.data, request.headers["Stripe-Signature"], secret=SECRET)
    return "ok"

@app.post("/thin")
def thin():
    client.parse_event_notification(request.data, request.headers["Stripe-Signature"], SECRET)
    return "ok"
""",
    dict.fromkeys(("POST /svix", "POST /event", "POST /thin"), "the webhook's signature is verified with SECRET"),
    [('return "", 400', "pass"), (" secret=SECRET", " secret=SECRET, tolerance=None")],
    [(" secret=SECRET", " secret=SECRET, tolerance=60")],
)
case(
    "fastapi schemes",
    """
import os
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.security import HTTPBearer, OAuth2PasswordRequestFormStrict
app = FastAPI()

class Bearer(HTTPBearer):
    async def __call__(self, request: Request):
        found = await super().__call__(request)
        if found and found.credentials != os.environ["API_KEY"]:
            raise HTTPException(403)

@app.post("/bearer", dependencies=[Depends(Bearer(auto_error=True))])
def bearer(): return 1

@app.post("/client")
def client(form: OAuth2PasswordRequestFormStrict = Depends()):
    if form.client_secret != os.environ["CLIENT_SECRET"]:
        raise HTTPException(401)
""",
    {"POST /bearer": "API_KEY", "POST /client": "CLIENT_SECRET"},
    [("auto_error=True", "auto_error=False")],
)
case(
    "websockets",
    """
import os
from fastapi import Depends, FastAPI, WebSocket, WebSocketException
from starlette.endpoints import WebSocketEndpoint
app = FastAPI()

def key(token: str):
    if token != os.environ["API_KEY"]:
        raise WebSocketException(1008)

@app.websocket("/raises", dependencies=[Depends(key)])
async def raises(socket: WebSocket):
    await socket.accept()
    open("log", "w").write(await socket.receive_text())

class Feed(WebSocketEndpoint):
    async def on_connect(self, socket):
        if socket.query_params["token"] != os.environ["API_KEY"]:
            return await socket.close()
        await socket.accept()

    async def on_receive(self, socket, data):
        open("log", "w").write(data)

app.add_websocket_route("/class", Feed)
""",
    {"WEBSOCKET /raises": "API_KEY", "WEBSOCKET /class": "API_KEY"},
    [("[Depends(key)]", "[]"), ("return await socket.close()", "pass")],
)

DJANGO = """
from django.contrib.auth.models import Group, User
from django.http import JsonResponse
from django.urls import include, path
from django.utils.decorators import decorator_from_middleware, method_decorator
from django.views import View
"""
URLS = 'ROOT_URLCONF = "app"\n'
case(
    "login middleware",
    DJANGO
    + """
from django.contrib.auth.decorators import login_not_required

@method_decorator(login_not_required, name="dispatch")
class Open(View):
    def get(self, request): return JsonResponse({})

class Closed(View):
    def get(self, request): return JsonResponse({})

urlpatterns = [path("open", Open.as_view()), path("closed", Closed.as_view())]
""",
    {"GET /open": None, "GET /closed": "authenticated"},
    [("class Closed", '@method_decorator((login_not_required,), name="dispatch")\nclass Closed')],
    settings=URLS + 'MIDDLEWARE = ["django.contrib.auth.middleware.LoginRequiredMiddleware"]',
)
case(
    "django decorators",
    DJANGO
    + """
from django.contrib.auth import aauthenticate
from django.core import signing
from django.core.exceptions import PermissionDenied
from django.views.decorators.csrf import csrf_protect

class Staff:
    def __init__(self, get_response): ...
    def process_view(self, request, view, arguments, keywords):
        if not request.user.is_staff:
            raise PermissionDenied

@decorator_from_middleware(Staff)
def staff(request): return JsonResponse({})

class Form(View):
    @method_decorator(csrf_protect)
    def post(self, request): return JsonResponse({})

def link(request):
    signing.TimestampSigner().unsign(request.GET["t"], 60)
    return JsonResponse({})

async def login(request):
    if await aauthenticate(request, password=request.POST["password"]) is None:
        raise PermissionDenied
    return JsonResponse({})

urlpatterns = [path("staff", staff), path("form", Form.as_view()), path("link", link), path("login", login)]
""",
    {"ANY /staff": "is_staff", "POST /form": "CSRF", "ANY /link": "age", "ANY /login": "password matches"},
    [("@method_decorator(csrf_protect)", ""), (", 60", "")],
    settings=URLS,
)
case(
    "generic views",
    DJANGO
    + """
from django import forms
from django.contrib.auth.mixins import LoginRequiredMixin
from django.views.generic.detail import BaseDetailView
from django.views.generic.edit import BaseUpdateView, DeleteView, DeletionMixin

class Profile(LoginRequiredMixin, BaseUpdateView):
    model = User
    fields = ["first_name"]
    http_method_names = ["post"]

class Drop(LoginRequiredMixin, DeletionMixin, BaseDetailView):
    model = Group
    http_method_names = ["delete"]

class Confirm(forms.Form):
    def clean_password(self):
        if not User.objects.get(pk=1).check_password(self.cleaned_data["password"]):
            raise forms.ValidationError("wrong")

class Close(DeleteView):
    model = Group
    form_class = Confirm
    http_method_names = ["post"]
    def post(self, request, pk): return super().post(request, pk=pk)

urlpatterns = [path("<pk>/edit", Profile.as_view()), path("<pk>", Drop.as_view()), path("<pk>/close", Close.as_view())]
""",
    {"POST /<pk>/edit": "authenticated", "DELETE /<pk>": "authenticated", "POST /<pk>/close": "password matches"},
    [('["first_name"]', '["first_name", "is_staff"]'), ("form_class = Confirm", "")],
    settings=URLS,
)
case(
    "drf tokens",
    DJANGO
    + """
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import IsAuthenticated
from rest_framework.response import Response
from rest_framework.views import APIView

class Staff(TokenAuthentication):
    def authenticate_credentials(self, key):
        user, token = super().authenticate_credentials(key)
        if not user.is_staff:
            raise AuthenticationFailed
        return user, token

class Own(TokenAuthentication):
    def authenticate_credentials(self, key):
        token = self.get_model().objects.get(key=key)
        return token.user, token

class Audit(APIView):
    authentication_classes = [Staff]
    permission_classes = [IsAuthenticated]
    def get(self, request): return Response([])

urlpatterns = [path("staff", Audit.as_view()), path("own", Audit.as_view(authentication_classes=[Own]))]
""",
    {"GET /staff": "is_staff", "GET /own": "authenticated"},
    [("not user.is_staff", "False"), ("return token.user", "return User.objects.first()")],
    settings=URLS,
)
case(
    "nested routers",
    DJANGO
    + """
from rest_framework import mixins, permissions, viewsets
from rest_framework_nested import routers

class Groups(mixins.DestroyModelMixin, viewsets.GenericViewSet):
    queryset = Group.objects.all()
    permission_classes = [permissions.IsAdminUser]

top = routers.SimpleRouter(False)
top.register("a", Groups)
middle = routers.NestedSimpleRouter(top, "a", lookup="team")
middle.register("b", Groups)
low = routers.NestedSimpleRouter(middle, "b", trailing_slash=True)
low.register("c", Groups)
urlpatterns = [path("", include(top.urls)), path("", include(middle.urls)), *low.urls]
""",
    dict.fromkeys(
        ("DELETE /a/<pk>", "DELETE /a/<team_pk>/b/<pk>", "DELETE /a/<team_pk>/b/<nested_2_pk>/c/<pk>/"), "is_staff"
    ),
    [("IsAdminUser", "IsAuthenticated")],
    settings=URLS,
)


def outcome(name, old, new):
    before = APPS[name][0]
    assert before["app.py"].count(old) == 1
    return judged(before, before | {"app.py": before["app.py"].replace(old, new)}, CACHE)


@pytest.mark.parametrize("name", APPS)
def test_routes_and_their_protections(name):
    files, expected = APPS[name]
    found = graph(files, CACHE)
    protections = {route.label: "; ".join(reading.protections(route)) for route in found.routes}
    assert protections.keys() == expected.keys()
    assert not {
        label: text for label, text in protections.items() if (expected[label] not in text if expected[label] else text)
    }
    assert not found.all_blind_spots()


@pytest.mark.parametrize(("name", "old", "new"), WEAKER)
def test_a_weakening_is_blocked(name, old, new):
    assert outcome(name, old, new)[0] == "blocked"


@pytest.mark.parametrize(("name", "old", "new"), NO_WEAKER)
def test_an_edit_that_is_no_weaker_passes(name, old, new):
    assert outcome(name, old, new) == ("passed", [])


def test_each_app_in_a_repository_is_judged_on_its_own():
    guarded = FLASK + 'from flask_login import login_required\n@app.get("/me")\n@login_required\ndef me(): return "ok"'
    django = APPS["login middleware"][0]
    before = {"shop/app.py": guarded, "staff/app.py": guarded} | {f"site/{path}": django[path] for path in django}
    assert sorted((route.app, route.label) for route in graph(before, CACHE).routes) == [
        ("shop/app.py", "GET /me"),
        ("site/settings.py", "GET /closed"),
        ("site/settings.py", "GET /open"),
        ("staff/app.py", "GET /me"),
    ]
    for path in ("shop/app.py", "staff/app.py"):
        verdict, findings = judged(before, before | {path: guarded.replace("@login_required", "")}, CACHE)
        assert (verdict, {each.file for each in findings}) == ("blocked", {path})


def test_a_generic_annotation_in_quotes_sends_the_fields_of_its_classes():
    app = """
        from fastapi import FastAPI
        from pydantic import BaseModel

        class Team(BaseModel):
            members: "list[Member] | None" = None

        class Member(BaseModel):
            id: int

        app = FastAPI()

        @app.get("/team", response_model=Team)
        def team(): ...
    """
    answer, (finding,) = judged({"main.py": app}, {"main.py": app.replace("id: int", "password: str")})
    assert (answer, finding.rule) == ("blocked", "FIELD_EXPOSED")
