import subprocess

import pytest

from tests.harness import Project, clean_environment, named

MARKUP = "</pre></title><img src=x onerror=alert(1)><script>alert(2)</script>\"'{{7*7}}"
APP = '''\
import asyncio
import hmac
import os
import sqlite3
import time

from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

import timeless

db = sqlite3.connect(":memory:", check_same_thread=False)
db.executescript("""
    CREATE TABLE scores (team TEXT, points INTEGER);
    INSERT INTO scores VALUES ('red', 3), ('red', 5);
""")


def mean(points):
    total = 0
    for each in points:
        total += each
    return total / len(points)


async def points_of(team):
    await asyncio.sleep(0.001)
    return [row[0] for row in db.execute("SELECT points FROM scores WHERE team = ?", [team])]


async def average(request):
    team = request.query_params["team"]
    signature = "by " + os.environ["API_KEY"]
    (points,) = await asyncio.gather(points_of(team))
    return JSONResponse({"team": team, "average": mean(points), "is_late": time.time() < len(signature)})


async def add(request):
    if not hmac.compare_digest(request.headers.get("x-key", ""), os.environ["API_KEY"]):
        return JSONResponse({}, 401)
    given = await request.json()
    db.execute("INSERT INTO scores VALUES (?, ?)", [given["team"], 1])
    if given.get("all"):
        db.execute("DELETE FROM scores")
    db.commit()
    return JSONResponse(given, 201)


async def echo(request):
    text = (await request.body()).decode()
    db.execute(f"SELECT 1 -- {text}")
    raise ValueError(text)


routes = [Route("/average", average), Route("/scores", add, methods=["POST"])]
app = timeless.record(Starlette(routes=[*routes, Route("/echo/{rest:path}", echo, methods=["POST"])]))
'''
KEY = "Zq8vN2mK5xR7tW1yB4cD"


def line_of(text):
    return APP[: APP.index(text)].count("\n") + 1


def git(project, *words):
    command = ["git", "-c", "user.name=Tester", "-c", "user.email=t@example.org", *words]
    done = subprocess.run(command, cwd=project.folder, env=clean_environment(), check=True, capture_output=True)
    return done.stdout.decode().strip()


def commit(project, subject):
    git(project, "add", "-A")
    git(project, "commit", "-qm", subject)
    return git(project, "rev-parse", "HEAD")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("scores"), APP, API_KEY=KEY)
    with project.serving() as client:
        client.get("/average?team=red", headers=named("red"))
        client.get("/average?team=blue", headers=named("blue"))
        client.get("/average?team=green", headers=named("green"))
        client.post("/scores", json={"team": "grey", "email": "ada@example.org"}, headers=named("added", x_key=KEY))
        client.post(
            f"/echo/{MARKUP}", params={"q": MARKUP}, content=f"{MARKUP}\u202e", headers=named("markup", x_note=MARKUP)
        )
    (project.folder / ".gitignore").write_text(".timeless\n__pycache__\nserver.log\n")
    git(project, "init", "-q")
    commit(project, "Start")
    return project


@pytest.fixture
def project(recorded, tmp_path):
    copy = recorded.edited(tmp_path / "copy")
    copy.environment = copy.environment | {"XDG_CACHE_HOME": tmp_path / "cache"}
    return copy


def edit(project, old, new):
    file = project.folder / "main.py"
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
