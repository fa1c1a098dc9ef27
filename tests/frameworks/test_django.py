"""Django's admin, password reset and REST framework replay with no database and another key."""

import json
import re
from contextlib import ExitStack

import pytest

from tests import services
from tests.harness import Project, assert_edits_diverge, assert_verdict, named

KEY = "production-secret-0c9d4e1b7a6f83d25e90"
ROOT = {"username": "gthackeray", "password": "Walnut-Heron-4471"}
NEW = {"username": "obrightwater", "first_name": "Odalys", "last_name": "Brightwater", "email": "odalys@larkmoor.net"}
FIRST, SECOND = "Tamarind-kestrel-91", "Juniper-marmot-58"
SET_UP = f"""
import main
from django.contrib.auth.models import User
from django.core.management import call_command
call_command("migrate", verbosity=0, skip_checks=True)
User.objects.create_superuser(email="gwendolyn@harbourmail.org", first_name="Gwendolyn", **{ROOT})
"""
SETUPS = {
    "sqlite-wsgi": ("gunicorn", ["--threads", "3"]),
    "postgresql-asgi": ("uvicorn", []),
    "mysql-wsgi": ("gunicorn", ["--preload", "--workers", "2"]),
}


def drive(client, inbox):
    secrets = []

    def send(name, path, data=None, status=None, **options):
        headers = named(name) | options.pop("headers", {})
        method = options.pop("method", "GET" if data is None else "POST")
        response = client.request(method, path, data=data, headers=headers, **options)
        assert response.status_code == (status or (200 if data is None else 302)), (name, response.text[:3000])
        secrets.extend(value[-24:] for value in response.cookies.values() if len(value) > 8)
        return response

    def submit(name, path, data, status=None):
        (token, *_) = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', send(f"{name}-form", path).text)
        secrets.append(token[-24:])
        return send(name, path, data | {"csrfmiddlewaretoken": token}, status)

    submit("wrong", "/admin/login/", ROOT | {"password": "Not-the-right-0ne"}, 200)
    submit("login", "/admin/login/?next=/admin/", ROOT)
    passwords = {"password1": FIRST, "password2": FIRST, "usable_password": "true"}
    submit("add", "/admin/auth/user/add/", {"username": NEW["username"]} | passwords)
    joined = {"date_joined_0": "2026-01-02", "date_joined_1": "03:04:05", "is_active": "on"}
    submit("change", "/admin/auth/user/2/change/", NEW | joined)
    for name, path in {"index": "", "list": "auth/user/?q=a", "history": "auth/user/2/history/"}.items():
        assert NEW["username"] in send(name, f"/admin/{path}").text
    send("no-token", "/admin/logout/", {"any": "thing"}, 403)
    client.cookies.clear()

    submit("reset", "/accounts/password_reset/", {"email": NEW["email"]})
    link = re.search(r"/accounts/reset/\w+/([\w-]+)/", inbox[0].decode())
    place = send("link", link[0], status=302).headers["location"]
    submit("new-password", place, {"new_password1": SECOND, "new_password2": SECOND})
    client.cookies.clear()

    token = send("token", "/api/token", ROOT, 200).json()["token"]
    signed = {"authorization": f"Token {token}"}
    send("api-list", "/api/users/", headers=signed)
    send("api-patch", "/api/users/2/", method="PATCH", json={"first_name": "Ottoline"}, headers=signed)
    send("api-refused", "/api/users/2/", status=401)
    for name in ("nested", "counted", "counted-warm"):
        send(name, "/" + name.partition("-")[0])
    send("crash", "/crash/99", status=500)
    return [*secrets, token, link[1][-24:]]


@pytest.fixture(scope="module", params=SETUPS)
def project(request, tmp_path_factory):
    (vendor, interface), (server, options) = request.param.split("-"), SETUPS[request.param]
    project = Project(tmp_path_factory.mktemp(vendor), "admin_site", SECRET_KEY="another-key-on-the-laptop")
    with ExitStack() as stack:
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": "site.db"}
        if vendor == "postgresql":
            port = re.search(r":(\d+)/", stack.enter_context(services.postgres()))[1]
            database = {"NAME": "postgres", "USER": "postgres", "PORT": port, "OPTIONS": {"pool": True}}
        elif vendor == "mysql":
            database = {"NAME": "app", "PORT": stack.enter_context(services.mariadb()), "CONN_MAX_AGE": 60}
        database = {"ENGINE": f"django.db.backends.{vendor}", "HOST": "127.0.0.1"} | database
        mail, inbox = stack.enter_context(services.mail())
        project.environment["DATABASE"] = json.dumps(database)
        production = {"SECRET_KEY": KEY, "MAIL_PORT": mail, "INTERFACE": interface}
        project.python(SET_UP, TIMELESS_ENABLED=0, **production)
        with project.serving(*options, server=server, **production) as client:
            project.secrets = drive(client, inbox)
    (project.folder / "site.db").unlink(missing_ok=True)
    return project


def test_every_flight_replays(project):
    results = project.replay_by_name()
    assert len(results) == 25
    for result in results.values():
        assert_verdict(result)
    assert results["crash"]["exception"]["type"] == "User.DoesNotExist"


def test_nothing_planted_is_stored(project):
    people = ["thackeray", "gwendolyn", "harbourmail", "odalys", "brightwater", "larkmoor", "ottoline"]
    planted = [KEY, ROOT["password"], FIRST, SECOND, "Not-the-right-0ne", *people, *project.secrets]
    for flight in project.flights():
        stored = project.unpacked(flight).lower()
        assert [value for value in planted if value.lower().encode() in stored] == [], flight.summary.request_id


def test_a_flight_has_its_route(project):
    assert project.flight("change").route == "/admin/auth/user/<path:object_id>/change/"
    assert project.flight("crash").route == "/crash/<int:number>"


def test_a_changed_call_diverges(project, tmp_path):
    edits = {
        "nested": ("with transaction.atomic():  # the outer one", "if True:"),
        "api-list": ('order_by("id")', 'order_by("-id")'),
        "counted-warm": ('aget_or_set("first"', 'aget_or_set("other"'),
    }
    assert_edits_diverge(project, tmp_path, edits)
