import subprocess
import sys
from types import SimpleNamespace

from sparda.rules.premise import routes_for

APP = """
import sqlite3

import timeless
from flask import Flask

app = timeless.record(Flask(__name__))


@app.get("/counts/<int:number>")
def count(number):
    with sqlite3.connect("counts.db") as db:
        db.execute("select count(*) from visit")
        # WRITE
    return "ok"


# ROUTE
"""
DRIVER = """
import sqlite3, timeless
sqlite3.connect("counts.db").execute("create table if not exists visit (n)")
from main import app
for path in ("/counts/1", "/hidden", "/nowhere"):
    app.test_client().get(path).close()
timeless.flush()
"""


def premise(repo, source):
    repo.write({"main.py": source})
    subprocess.run([sys.executable, "-W", "ignore", "-c", DRIVER], cwd=repo.folder, env=repo.environment, check=True)
    code, shown = repo.json("apocalypse")
    assert shown["flights"] == 3
    return code, shown["verdict"], [gap.partition(" (flight")[0] for gap in shown["premise"]]


def test_flights_that_agree_with_the_graph_leave_the_verdict(repo):
    assert premise(repo, APP) == (0, "PROVEN", [])


def test_a_route_that_was_served_and_is_not_in_the_graph_voids_the_claim(repo):
    source = APP.replace("# ROUTE", """exec("app.add_url_rule('/hidden', 'hidden', lambda: 'ok')")""")
    assert premise(repo, source) == (1, "PREMISE NOT VERIFIED", ["GET /hidden was served, and isn't in the graph"])


def test_so_does_a_write(repo):
    source = APP.replace("# WRITE", """eval("db.execute('insert into visit values (1)')")""")
    assert premise(repo, source) == (
        1,
        "PREMISE NOT VERIFIED",
        ["GET /counts/<int:number> wrote visit, and doesn't in the graph"],
    )


def test_a_route_that_is_a_regular_expression_is_found_by_the_path():
    routes = [SimpleNamespace(method="GET", path=each) for each in ("/books/", "/books/{pk}/")]
    seen = SimpleNamespace(method="GET", route="books/$", path="/books/")
    assert routes_for(SimpleNamespace(routes=routes), seen) == routes[:1]
