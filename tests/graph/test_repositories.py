"""A generic repository is told its model and its key, and is followed in long functions as in short ones."""

import pytest

from sparda.rules import obligations
from tests.graph.projects import CACHE, app, verdict
from tests.graph.trials import graph

REPOSITORY = """
class Invite(Base):
    __tablename__ = "invite"
    id = Column(Integer, primary_key=True)
    token = Column(String)
    label = Column(String)

class Repository:
    def __init__(self, model, key):
        self.model, self.key = model, key
    def find(self, value, key=None):
        return db.query(self.model).filter_by(**{key or self.key: value}).first()
    def remove(self, value):
        db.delete(self.find(value))
    def where(self, value):
        return db.query(self.model).filter(self.key == value).first()

class Invites(Repository):
    model, key = Invite, "id"
    def __init__(self): ...

def find_by(model, key, value):
    return db.query(model).filter(getattr(model, key) == value).first()
"""
LENGTHS = pytest.mark.parametrize("length", [1, 130])


def service(length, *lines):
    return REPOSITORY + "def work(value, me):\n" + "".join(f"    {each}\n" for each in ["print(1)"] * length + [*lines])


@LENGTHS
@pytest.mark.parametrize(
    ("lookup", "tables"),
    [
        ("Repository(Invite, 'token').find(value)", []),
        ("Repository(Invite, 'id').find(value, 'token')", []),
        ("Repository(Invite, Invite.token).where(value)", []),
        ("Invites().find(value, 'token')", []),
        ("Invites().find(value, 'label')", ["task"]),
        ("find_by(Invite, 'token', value)", []),
        ("find_by(Invite, 'label', value)", ["task"]),
        ("Repository(Invite, Invite.label).where(value)", ["task"]),
        ("Repository(Invite, 'label').find(value)", ["task"]),
        ("Repository(Invite, 'token').find(value, 'label')", ["task"]),
    ],
)
def test_a_row_that_is_found_by_its_token_is_a_credential(length, lookup, tables):
    body = service(length, f"if not {lookup}:", "    abort(404)", "db.add(Task())") + "work(other, None)"
    (route,) = graph(app("fastapi", body, is_open=True), CACHE).routes
    assert "task" in {each.target for each in route.effects}
    assert [each.target for each in obligations.open_writes(route)] == tables


CHECKED = "project = Repository(Project, 'id').find(key)\nif project.owner_id != me.id:\n    abort(403)\n"


@LENGTHS
@pytest.mark.parametrize(("given", "expected"), [("other", "blocked"), ("project.id", "passed")])
def test_a_write_keeps_to_the_checked_row(length, given, expected):
    start = service(length, "Repository(Project, 'id').remove(value)") + CHECKED
    assert verdict("fastapi", start + "work(key, me)", start + f"work({given}, me)")[0] == expected


@LENGTHS
@pytest.mark.parametrize(
    ("lookup", "expected"), [("'id').find(value)", "blocked"), ("'id').find(me.id, 'owner_id')", "passed")]
)
def test_a_lookup_stays_the_callers(length, lookup, expected):
    before, after = (
        service(length, f"db.delete(Repository(Project, {each})") + "work(key, me)"
        for each in ("'owner_id').find(me.id)", lookup)
    )
    assert verdict("fastapi", before, after)[0] == expected


LOGIN = """
import bcrypt
def by_email(email):
    LONG
    return Repository(User, "id").find(email, "email")
def note_failure(row):
    LONG
    row.email = "locked"
user = by_email(other)
if not bcrypt.checkpw(key, user.password):
    note_failure(ROW)
    abort(401)
""".replace("LONG", "\n    ".join(["print(1)"] * 130))


@pytest.mark.parametrize(("row", "tables"), [("user", []), ("db.get(Player, key)", ["player"])])
def test_a_login_may_change_the_account_that_a_long_function_found(row, tables):
    (route,) = graph(app("fastapi", REPOSITORY + LOGIN.replace("ROW", row), is_open=True), CACHE).routes
    assert any(each.op == "update" for each in route.effects)
    assert [each.target for each in obligations.open_writes(route)] == tables
