"""A new row with a password is a sign-up only if it is an account."""

import pytest

from sparda.rules import obligations
from tests.graph.projects import CACHE, app, cases
from tests.graph.trials import graph, judged

SQL = 'db.execute(text("INSERT INTO {} VALUES ({}, :b)"), {{"a": other, "b": other}})'
MONGO = "import pymongo\npymongo.MongoClient().main{}.insert_one({{'{}': other, 'password': other}})"
ALCHEMY = [
    ("db.add(Share(url=other, password=other))", ["share"]),
    ("db.add(Share(url=other))\ndb.add(Task(done=True))", ["share", "task"]),
    (SQL.format("links (url, password)", ":a"), ["links"]),
    (MONGO.format(".links", "url"), ["(unknown)"]),
    ("db.add(User(password=other))", []),
    ("db.add(Player(email=other, password=other))\ndb.add(Share(url=other))", []),
    (SQL.format("players (username, password)", ":a"), []),
    (SQL.format("players (email, password)", "lower(:a)"), []),
    (SQL.format("users (nick, password)", ":a"), []),
    (MONGO.format("['users']", "nick"), []),
    (MONGO.format(".players", "email"), []),
]
DJANGO = [
    ("Share.objects.create(url=other, password=other)", ["work_share"]),
    ("Share(url=other).save()", ["work_share"]),
    ("User.objects.create_user(other, password=other)", []),
    ("Player.objects.create(email=other, password=other)", []),
]


@pytest.mark.parametrize(("framework", "body", "tables"), cases(ALCHEMY, DJANGO))
def test_an_open_insert_with_a_password_is_unguarded_unless_it_adds_an_account(framework, body, tables):
    (route,) = graph(app(framework, body, is_open=True), CACHE).routes
    assert any(each.kind == "db_write" for each in route.effects)
    assert [each.target for each in obligations.open_writes(route)] == tables


SCHEMAS = """
from fastapi import Depends, FastAPI
from sqlmodel import Field, Session, SQLModel
app = FastAPI()
class Joining(SQLModel):
    email: str
    password: str
class Whole(Joining):
    is_superuser: bool = False
class User(Whole, table=True):
    id: int = Field(primary_key=True)
@app.post("/join")
def join(given: Joining, db: Session = Depends(Session)):
    db.add(User.model_validate(Whole.model_validate(given)))
"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("given: Joining", "given: Whole", "blocked"),
        ("Whole.model_validate(given)", "Whole(**given.model_dump())", "passed"),
        ("Whole.model_validate(given)", "Whole(email=given.email, password=given.password)", "passed"),
        ("Whole.model_validate(given)", "Whole(**given.model_dump(), is_superuser=False)", "passed"),
        ("Whole.model_validate(given)", "given", "passed"),
    ],
)
def test_the_request_sets_only_what_gets_through_every_schema(old, new, expected):
    assert judged({"main.py": SCHEMAS}, {"main.py": SCHEMAS.replace(old, new)})[0] == expected


JOINING = """
def join():
    if other:
        if not db.query(Player).filter_by(api_token=other).first():
            abort(401)
        db.add(Share())
    if not other:
        TESTS
        db.add(Task())
""".replace("TESTS", "\n        ".join(f"db.get(Project, key + {number}) or abort(409)" for number in range(30)))


@pytest.mark.parametrize(
    ("start", "tables"), [("if not other:\n    abort(403)\n", []), ("", ["task"])], ids=["invited", "open"]
)
def test_a_branch_that_the_handler_rules_out_writes_nothing_however_long_its_condition(start, tables):
    (route,) = graph(app("fastapi", JOINING + start + "join()", is_open=True), CACHE).routes
    assert "share" in {each.target for each in route.effects}
    assert [each.target for each in obligations.open_writes(route)] == tables
