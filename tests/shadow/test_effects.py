import pytest

from tests.shadow.oracle import DONE, event
from timeless.flights import model
from timeless.flights.model import Failure
from virtualizers.shadow import effects

WRITE, READ = "UPDATE a SET n = 1", "SELECT n FROM a"
FAILED = event(WRITE, error=Failure("psycopg.errors", "UniqueViolation", ""))
BEGIN = event("commit")._replace(call="begin")
KEEP, DROP = (BEGIN._replace(call="end", ask={"by": by}) for by in ("commit", "rollback"))


def _events(listed):
    return [event(each) if type(each) is str else each for each in listed]


@pytest.mark.parametrize(
    ("sql", "written", "tables"),
    [
        ("SELECT a.n, 'update x' FROM a AS one, public.\"B\" WHERE n IN (1, m) ORDER BY n, m", None, "a b"),
        ("SELECT n FROM (SELECT n, m FROM a) q, b JOIN c USING (n), d FOR UPDATE OF b", None, "a b c d"),
        ("SELECT n FROM a WHERE n IS DISTINCT FROM m -- delete from b", None, "a"),
        ("INSERT INTO a (n, m) VALUES (1, 2), (3, 4) ON CONFLICT (n) DO UPDATE SET m = 1, n = 2", "insert a", "a"),
        ("UPDATE OR IGNORE `a` SET n = (SELECT 1 FROM b), m = 2", "update a", "a b"),
        ("WITH old AS (SELECT 1) DELETE FROM ONLY a USING b", "delete a", "a b"),
        ("BEGIN; DELETE FROM a; COMMIT", "delete a", "a"),
        ("TRUNCATE TABLE a", "statement TRUNCATE TABLE a", "a"),
        ("SAVEPOINT one", None, ""),
    ],
)
def test_what_a_statement_touches(sql, written, tables):
    write = effects.write(event(sql))
    assert (write and f"{write.op} {write.target}") == written
    assert effects.tables(event(sql)) == set(tables.split())


def test_writes_to_other_sources():
    def write(source, call, ask):
        return effects.write(BEGIN._replace(source=source, call=call, ask=ask))

    assert str(write(model.HTTP, "request", {"method": "POST", "path": "/v1/orders/17"})) == "POST /v1/orders/*"
    assert not write(model.HTTP, "request", {"method": "GET", "path": "/"})
    assert str(write(model.CACHE, "getdel", {"arguments": ["cart:7"]})) == "getdel cart:*"
    assert not write(model.CACHE, "hgetall", {"arguments": ["cart:7"]})


@pytest.mark.parametrize(
    ("listed", "gone"),
    [
        ([READ, WRITE, READ, "rollback", WRITE], {1, 2}),
        ([WRITE, "commit", "rollback"], set()),
        ([event(WRITE, answer=DONE | {"committed": True}), "rollback"], set()),
        ([WRITE, "SAVEPOINT s", WRITE, "ROLLBACK TRANSACTION TO SAVEPOINT s", "commit"], {2}),
        (["SAVEPOINT s", WRITE, "RELEASE SAVEPOINT s", "rollback"], {1}),
        ([WRITE, FAILED, "commit"], {0}),
        ([WRITE, "SAVEPOINT s", FAILED, "ROLLBACK TO s", "commit"], set()),
        ([BEGIN, WRITE, BEGIN, WRITE, DROP, KEEP, "rollback"], {3}),
        ([BEGIN, BEGIN, WRITE, KEEP, DROP], {2}),
    ],
)
def test_what_is_undone(listed, gone):
    assert effects.undone(_events(listed)) == gone


def test_what_stands_and_what_is_left_open():
    events = _events([WRITE, "rollback", FAILED, "rollback", "DELETE FROM b"])
    assert [str(write) for write, _ in effects.standing(events)] == ["the delete of b"]
    assert effects.is_uncommitted(events)
    assert not effects.is_uncommitted([*events, event("commit")])


@pytest.mark.parametrize(
    ("message", "found"),
    [
        ("UNIQUE constraint failed: a.n, a.m", ("unique", ["n", "m"])),
        ('duplicate key value violates unique constraint "k"\nDETAIL:  Key (n)=(1) exists', ("unique", ["n"])),
        ('null value in column "n" of relation "a"', ("not_null", ["n"])),
        ("FOREIGN KEY constraint failed", ("foreign_key", [])),
        ("database is locked", ("", [])),
    ],
)
def test_the_constraint_in_a_message(message, found):
    assert effects.violation(event(WRITE, error=Failure("", "", message))) == found
