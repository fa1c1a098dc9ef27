"""A small shop, recorded once, and the copies of it that the tests edit."""

import shutil
import sqlite3
import subprocess
import sys

from tests.harness import Project, clean_environment, named

PRODUCTION = {"API_KEY": "production-key-5f1c7a9e", "MAPS_KEY": "production-maps-83b0d2c4"}
LAPTOP = {"API_KEY": "laptop/key+41=d9e07b"}
APP = """
import base64, functools, gzip, hmac, os, sqlite3
from flask import Flask, abort, request
from pricing import total
import timeless

app = timeless.record(Flask(__name__))
API_KEY, MAPS_KEY = os.environ["API_KEY"], os.environ["MAPS_KEY"]

def database():
    return sqlite3.connect("shop.db")

@functools.cache
def currency():
    return database().execute("SELECT code FROM currency").fetchone()[0]

@app.get("/items/<int:number>")
def item(number):
    row = database().execute("SELECT title, price FROM item WHERE id = ?", (number,)).fetchone()
    if row is None:
        abort(404)
    return {"title": row[0], "total": total(row[1])}

@app.delete("/items/<int:number>")
def remove(number):
    if not hmac.compare_digest(request.headers.get("x-api-key", ""), API_KEY):
        abort(401)
    with database() as connection:
        connection.execute("DELETE FROM item WHERE id = ?", (number,))
    return {"removed": number}

@app.get("/currency")
def shown_currency():
    return {"code": currency()}

@app.get("/share/<int:people>")
def share(people):
    return {"each": 120 // people}

@app.get("/map")
def map_page():
    return f"<h1>Our shop</h1>\\n<script src='/maps.js?key={MAPS_KEY}'></script>\\n"

@app.get("/terms")
def terms():
    return gzip.compress("No refunds.".encode(), mtime=0), {"content-encoding": "gzip"}

@app.get("/logo")
def logo():
    return bytes(range(64)), {"content-type": "image/png"}

@app.get("/never")
def never():
    return "nobody asks"
"""
PRICING = "def total(price):\n    return price + 20\n"
SCHEMA = """
CREATE TABLE item (id INTEGER PRIMARY KEY, title TEXT, price INTEGER);
INSERT INTO item VALUES (1, 'tea', 100), (2, 'jam', 300), (3, 'oats', 200);
CREATE TABLE currency (code TEXT);
INSERT INTO currency VALUES ('EUR');
"""
REQUESTS = {
    "tea": "/items/1",
    "jam": "/items/2",
    "missing": "/items/9",
    "cold": "/currency",
    "warm": "/currency",
    "shared": "/share/4",
    "crash": "/share/0",
    "map": "/map",
    "terms": "/terms",
    "logo": "/logo",
}


def git(folder, *arguments):
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    command = ["git", *author, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=clean_environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Shop(Project):
    def edit(self, *replacements, file="main.py"):
        source = (self.folder / file).read_text()
        for old, new in replacements:
            assert old in source, old
            source = source.replace(old, new)
        (self.folder / file).write_text(source)

    def commit(self, message="Change"):
        git(self.folder, "add", "--all")
        git(self.folder, "commit", "--allow-empty", "--message", message)
        return git(self.folder, "rev-parse", "HEAD")

    def copy(self, folder):
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return Shop(folder, (folder / "main.py").read_text(), **self.environment)

    def pytest(self, *arguments, below="."):
        """Only the plugins that matter are loaded, since each of the others takes time."""
        command = [sys.executable, "-P", "-m", "pytest", "-p", "timeless", "-p", "xdist", "-rA", *arguments]
        variables = clean_environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD=1, **self.environment)
        return subprocess.run(
            command, cwd=self.folder / below, env=variables, capture_output=True, text=True, timeout=120
        )

    def ids(self, *names):
        return [self.flight(name).id for name in names]


def recorded(folder):
    """A repository with one commit, its flights, and no database."""
    shop = Shop(folder, APP, **LAPTOP)
    (folder / "pricing.py").write_text(PRICING)
    (folder / ".gitignore").write_text(".timeless/\n__pycache__/\n")
    database = sqlite3.connect(folder / "shop.db")
    database.executescript(SCHEMA)
    database.close()
    with shop.serving(server="gunicorn", PYTHONDONTWRITEBYTECODE=1, **PRODUCTION) as client:
        for name, path in REQUESTS.items():
            client.get(path, headers=named(name))
        client.delete("/items/3", headers=named("removal", x_api_key=PRODUCTION["API_KEY"]))
    shutil.rmtree(folder / ".gunicorn", ignore_errors=True)
    for name in ("shop.db", "server.log"):
        (folder / name).unlink()
    git(folder, "init", "--initial-branch=main")
    shop.commit("Open the shop")
    return shop
