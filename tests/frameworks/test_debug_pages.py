"""A framework's debug page reaches the client, and not the flight."""

import pytest

from tests.harness import Project, assert_verdict, wait_until

DJANGO = """
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import path
import timeless

MIDDLEWARE = ["django.middleware.gzip.GZipMiddleware", "django.middleware.common.CommonMiddleware"]
settings.configure(DEBUG=True, ROOT_URLCONF="main", SECRET_KEY="k", MIDDLEWARE=MIDDLEWARE, RELAY="heron:walnut")
urlpatterns = [path("crash", lambda request: 1 / 0)]
app = timeless.record(get_wsgi_application())
"""
STARLETTE = """
from fastapi import FastAPI
import timeless

api = FastAPI(debug=True)
api.get("/crash")(lambda: 1 / 0)  # heron:walnut
app = timeless.record(api)
"""


@pytest.mark.parametrize(("app", "server"), [(DJANGO, "gunicorn"), (STARLETTE, "uvicorn")], ids=["django", "starlette"])
def test_a_crash_in_debug_mode_keeps_no_page_and_matches(tmp_path, app, server):
    project = Project(tmp_path, app)
    with project.serving(server=server) as client:
        assert "heron:walnut" in client.get("/crash", headers={"accept": "text/html"}).text
    assert project.flight("/crash").response.body == b"A debug page, which is not kept."
    assert b"walnut" not in project.unpacked()
    assert_verdict(project.replay_by_name()["/crash"])
    assert (project.store / ".gitignore").read_text() == "*\n"


def test_a_replay_turns_debug_mode_off_where_flask_run_did(tmp_path):
    source = "import flask, timeless\napp = timeless.record(flask.Flask(__name__))\napp.debug = True\n"
    project = Project(tmp_path, source + "app.get('/')(lambda: {'is_debug': flask.current_app.debug})\n")
    with project.serving(server="flask") as client:
        assert client.get("/").json() == {"is_debug": False}
        wait_until(project.flights)  # this server dies at SIGTERM
    assert_verdict(project.replay_by_name()["/"])
