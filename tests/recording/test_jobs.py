"""`timeless.flight`, in a worker that has no web app."""

import pytest

from tests.harness import Project, assert_edits_diverge, assert_verdict

WORKER = """
import asyncio, contextlib, dataclasses, datetime, sqlite3, uuid
import timeless
from timeless import flight

def connect():
    return sqlite3.connect("jobs.db")

@timeless.flight("welcome")
def welcome(email, *copies, greeting="Hello"):
    with connect() as db:
        db.execute("INSERT INTO sent VALUES (?, ?)", (email, str(uuid.uuid4())))
    return [greeting, email, copies, stamp()]

@timeless.flight("inner")
def stamp():
    return datetime.datetime.now()

@timeless.flight("async")
async def counted(size):
    await asyncio.sleep(0.01)
    return size / connect().execute("SELECT count(*) FROM sent WHERE email = ''").fetchone()[0]

class Mailer:
    sender = "shop"

    @timeless.flight("method")
    def send(self, count):
        return count + 1

    @timeless.flight("needs-self")
    def sign(self):
        return self.sender

@dataclasses.dataclass
class Order:
    size: int

@timeless.flight("own-class")
def doubled(order):
    return Order(2 * order.size)

@timeless.flight("generator")
def sizes():
    yield 3

def consume(messages):
    import json
    for message in messages:
        with flight(f"message-{message['id']}"), connect() as db:
            text = json.dumps([message["email"], str(datetime.datetime.now())])
            if message["id"] == 2:
                continue
            db.execute("UPDATE sent SET note = ?", [text])

async def tick(amount):
    async with timeless.flight("tick"):
        await asyncio.to_thread(lambda: connect().execute("SELECT ?", [amount]).fetchall())

if __name__ == "__main__":
    connect().execute("CREATE TABLE sent (email, note)")
    welcome("odalys@larkmoor.net", 1, 2, greeting="Welcome")
    with contextlib.suppress(ZeroDivisionError):
        asyncio.run(counted(3))
    assert (Mailer().send(1), Mailer().sign()) == (2, "shop")
    consume([{"id": 1, "email": "first@larkmoor.net"}, {"id": 2, "email": "second@harbourmail.org"}])
    asyncio.run(tick(5))
    assert (doubled(Order(1)), list(sizes())) == (Order(2), [3])
    days = 30
    with timeless.flight("nightly"):
        connect().execute("SELECT * FROM sent WHERE note < ?", [days]).fetchall()
"""
JOBS = ["welcome", "async", "method", "message-1", "message-2", "tick", "nightly", "own-class"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("worker"), WORKER)
    project.python("import runpy; runpy.run_path('main.py', run_name='__main__')")
    (project.folder / "jobs.db").unlink()
    project.results = project.replay_by_name()
    return project


@pytest.mark.parametrize("name", JOBS)
def test_a_job_runs_again(project, name):
    assert_verdict(project.results[name])


def test_a_job_inside_another_is_part_of_its_flight(project):
    assert project.results.keys() == {*JOBS, "needs-self", "generator"}


def test_a_crash_is_a_failure_and_replays(project):
    assert (project.results["async"]["status"], project.results["async"]["exception"]["type"]) == (
        500,
        "ZeroDivisionError",
    )


def test_inputs_are_redacted_and_a_block_holds_only_its_own(project):
    assert [word for word in (b"odalys", b"larkmoor", b"harbourmail") if word in project.unpacked()] == []
    assert list(project.flight("message-2").request.server["inputs"]) == ["json", "message"]


def test_an_input_that_could_not_be_recorded_is_named_once_it_is_used(project):
    assert_verdict(project.results["needs-self"], "incomplete")
    assert "uses its input `self`" in project.results["needs-self"]["reason"]


def test_a_result_that_could_not_be_recorded_is_never_a_match(project):
    assert_verdict(project.results["generator"], "incomplete")


def test_a_changed_job_is_noticed(project, tmp_path):
    edits = {
        "welcome": ("(email, str(", "(email.upper(), str("),
        "message-2": ("== 2:", "== 3:"),
        "tick": ("[amount]", "[-amount]"),
        "nightly": ("note <", "note >"),
    }
    assert_edits_diverge(project, tmp_path / "calls", edits)
    changed = project.edited(tmp_path / "result", ("count + 1", "count + 2"))
    assert_verdict(*changed.replay(project.flight("method").id), "differs")


def test_a_flight_cannot_have_an_undeclared_function_called(project, tmp_path):
    (result,) = project.edited(tmp_path, ('@timeless.flight("welcome")', "")).replay(project.flight("welcome").id)
    assert_verdict(result, "incomplete")
    assert "declares no job of this name" in result["reason"]


def test_a_job_runs_unrecorded_when_recording_is_off(tmp_path):
    project = Project(tmp_path, WORKER)
    project.python("import runpy; runpy.run_path('main.py', run_name='__main__')", TIMELESS_ENABLED=0)
    assert not project.store.exists()
