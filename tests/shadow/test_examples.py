"""Cases that the random statements don't reach."""

import pytest

from tests.shadow import oracle
from timeless.flights.model import Failure
from virtualizers.shadow.changes import Violation
from virtualizers.shadow.statements import Unsettled

TABLES = {
    "box": {"columns": ["id", "code", "n", "state"], "keys": [["id"], ["code"]], "defaults": ["state"]},
    "toy": {"columns": ["id", "box_id", "n"], "required": ["n"], "parents": {"box_id": "box"}},
}
BOX, TAKE = "SELECT * FROM box WHERE id = 1", "UPDATE box SET n = n - 1 WHERE id = 1"


@pytest.fixture
def real():
    real = oracle.Real()
    real.connection.executescript("""
        CREATE TABLE box (id integer PRIMARY KEY, code text UNIQUE, n integer, state text DEFAULT 'open');
        CREATE TABLE toy (id integer PRIMARY KEY, box_id integer REFERENCES box, n integer NOT NULL);
        INSERT INTO box (code, n) VALUES ('a', 3), ('b', 3);
        INSERT INTO toy (box_id, n) VALUES (1, 1);
    """)
    yield real
    real.connection.close()


class Fix:
    """Code that makes the first `follows` calls of the recording, and then asks the shadow."""

    def __init__(self, real, recorded, follows=0, others=(), tables=TABLES, facts=(), **options):
        own = oracle.flight(map(real.run, recorded), facts=dict(facts))
        self.database, self.log = oracle.shadow(own, others, tables, **options), list(own.events[:follows])

    def __call__(self, sql, *parameters, call="execute"):
        answer, self.assumed = self.database.answer(oracle.event(sql, parameters, call=call), self.log)
        self.log.append(oracle.event(sql, parameters, answer, call=call))
        return answer["rows"] if answer["columns"] else answer["count"]

    def refuses(self, sql, reason, kind=Unsettled):
        with pytest.raises(kind, match=reason):
            self(sql)


def test_a_read_counts_once_the_writes_before_it_are_made(real):
    assert Fix(real, [TAKE, BOX], follows=1)("SELECT n FROM box WHERE id = 1") == [[2]]
    Fix(real, [TAKE, BOX]).refuses("SELECT n FROM box WHERE id = 1", "no flight saw box.n")


def test_a_write_before_a_rollback_may_stand_in_django(real):
    recorded = [TAKE, "rollback", BOX]
    assert Fix(real, recorded)("SELECT n FROM box WHERE id = 1") == [[3]]
    Fix(real, recorded, facts={"django:default": {}}).refuses("SELECT n FROM box WHERE id = 1", "no flight saw")


def test_a_new_id_says_nothing_of_other_columns(real):
    fix = Fix(real, ["INSERT INTO box (code) VALUES ('c')"], follows=1)
    assert fix("SELECT id FROM toy WHERE box_id = 3") == []
    fix.refuses("SELECT id FROM box WHERE n = 3", "which rows of box")


def test_old_rows_may_come_to_hold_a_fresh_value(real):
    fix = Fix(real, [BOX], is_fresh=lambda value: value == 77)
    assert fix("SELECT id FROM box WHERE n = 77") == []
    fix("UPDATE box SET n = 77 WHERE id = 1")
    assert fix("SELECT id FROM box WHERE n = 77") == [[1]]


def test_an_update_may_bring_rows_into_a_list(real):
    fix = Fix(real, [BOX, "SELECT id FROM box WHERE n = 2"])
    fix(TAKE)
    assert fix("SELECT id FROM box WHERE n = 2") == [[1]]
    recorded = ["SELECT count(*) FROM box WHERE n = 0", "UPDATE box SET n = 0 WHERE code = 'b'"]
    Fix(real, recorded, follows=2).refuses("SELECT id FROM box WHERE n = 0", "no flight saw")


def test_two_rows_that_were_seen_may_be_one(real):
    fix = Fix(real, ["SELECT n FROM box WHERE id = 1", "SELECT n FROM box WHERE code = 'a'"])
    fix(TAKE)
    fix.refuses("SELECT n FROM box WHERE code = 'a'", "no flight saw box.n")


def test_many_new_rows_keep_their_ids_and_defaults(real):
    other = oracle.flight([real.run("INSERT INTO box (code) VALUES ('z') RETURNING state"), real.run("commit")], -1)
    fix = Fix(real, [], others=[other])
    assert fix("INSERT INTO box (code) VALUES (?)", ["c"], ["d"], call="executemany") == 2
    assert "box.state gets the default that it had in another row" in fix.assumed
    assert fix("SELECT count(DISTINCT id), min(state) FROM box WHERE code IN ('c', 'd')") == [[2, "open"]]


@pytest.mark.parametrize("recorded", [BOX, "SELECT n FROM box WHERE code = 'a'"])
def test_the_flight_outranks_an_older_one(real, recorded):
    other = oracle.flight([real.run("SELECT * FROM box")], -1)
    real.run(TAKE)
    assert Fix(real, [recorded], others=[other])("SELECT sum(n) FROM box") == [[5]]


def test_a_later_flight_has_seen_this_ones_writes(real):
    own = oracle.flight([real.run(TAKE), real.run("commit")])
    database = oracle.shadow(own, [oracle.flight([real.run(BOX)], 1)])
    with pytest.raises(Unsettled):
        database.answer(oracle.event(BOX), list(own.events))


def test_a_refused_write_is_cured_only_at_its_cause(real):
    fix = Fix(real, ["INSERT INTO box (code, n) VALUES ('a', 1)", "rollback"], tables={})
    fix.refuses("INSERT INTO box (code, n) VALUES ('a', 2)", "refused the same code", Violation)
    assert fix("INSERT INTO box (code, n) VALUES ('a', 1) ON CONFLICT (code) DO NOTHING") == 0
    assert fix("INSERT INTO box (code, n) VALUES ('c', 1)") == 1

    fix = Fix(real, ["INSERT INTO toy (box_id) VALUES (1)", "rollback"], tables={})
    fix.refuses("INSERT INTO toy (box_id) VALUES (2)", "refused the same n", Violation)
    fix.refuses("INSERT INTO toy (box_id, n) VALUES (1, NULL)", "refused the same n", Violation)
    assert fix("INSERT INTO toy (box_id, n) VALUES (1, 0)") == 1

    fix = Fix(real, ["INSERT INTO toy (box_id, n) VALUES (1, NULL)", "rollback"], tables={})
    fix.refuses("INSERT INTO toy (box_id) VALUES (1)", "refused the same n", Violation)


def test_a_broken_check_is_cured_by_another_result(real):
    fix = Fix(real, [BOX])
    failure = Failure("sqlite3", "IntegrityError", "CHECK constraint failed: n >= 0")
    refused = oracle.event("UPDATE box SET n = n - 4 WHERE id = 1", error=failure)
    fix.database = oracle.shadow(oracle.flight([real.run(BOX), refused]))
    fix.refuses("UPDATE box SET n = -1, code = 'c' WHERE id = 1", "refused the same n", Violation)
    assert fix("UPDATE box SET n = n - 4 WHERE id = 1 AND n >= 4") == 0
    assert fix("UPDATE box SET n = CASE WHEN n > 4 THEN n - 4 ELSE 0 END WHERE id = 1") == 1


def test_a_missing_parent_may_be_added_and_children_removed(real):
    orphan = "INSERT INTO toy (box_id, n) VALUES (9, 1)"
    fix = Fix(real, [orphan, "rollback"])
    fix.refuses(orphan, "no row of box", Violation)
    assert fix("INSERT INTO box (id) VALUES (9)") == fix(orphan) == 1

    fix = Fix(real, [BOX, "SELECT count(*) FROM toy WHERE box_id = 1", "DELETE FROM box WHERE id = 1", "rollback"])
    fix.refuses("DELETE FROM box WHERE id = 1", "a row of toy refers to it")
    assert fix("DELETE FROM toy WHERE box_id = 1") == fix("DELETE FROM box WHERE id = 1") == 1


def test_a_wrong_name_fails_even_with_no_rows(real):
    fix = Fix(real, ["SELECT * FROM box WHERE n = 9", "SELECT size FROM toy"])
    fix.refuses("SELECT cod FROM box WHERE n = 9", "a column cod in box")
    fix.refuses("SELECT crate.n FROM box WHERE n = 9", "none of its tables")
    fix.refuses("INSERT INTO toy (n, size) VALUES (1, 1)", "has no size", Violation)


def test_postgres_takes_nothing_after_a_failure(real):
    fix = Fix(real, [BOX])
    fix.log.append(oracle.event(TAKE, error=Failure("psycopg.errors", "CheckViolation", "")))
    fix.refuses(BOX, "rolled back first", Violation)
    fix.log.append(oracle.event("rollback"))
    assert fix(BOX) == [[1, "a", 3, "open"]]


@pytest.mark.parametrize(
    ("recorded", "asked"),
    [
        (["SELECT group_concat(code) FROM box"], "SELECT count(*) FROM box"),
        (["SELECT total(n) FROM box"], "SELECT count(*) FROM box"),
        (["SELECT * FROM box"], "SELECT id, count(*) OVER () FROM box"),
        (["SELECT * FROM box"], "SELECT code, max(id) FROM box"),
        (["SELECT * FROM box"], "SELECT id FROM box ORDER BY code"),
        (["SELECT * FROM box"], "SELECT id FROM box WHERE code = 'A'"),
        (["SELECT * FROM box"], "SELECT id FROM box FOR UPDATE SKIP LOCKED"),
        (["SELECT * FROM box", "UPDATE box SET n = 0 FROM toy WHERE box_id = box.id"], BOX),
        (["SELECT * FROM box", "ALTER TABLE box RENAME n TO m"], "SELECT n FROM box"),
        (["SELECT toy.n FROM box, toy", "UPDATE toy SET n = 5"], "SELECT toy.n FROM box, toy"),
        (["SELECT id FROM box WHERE n = '3'"], "SELECT n FROM box WHERE n = '3'"),
    ],
)
def test_what_is_not_settled(real, recorded, asked):
    Fix(real, recorded, follows=len(recorded)).refuses(asked, None)


@pytest.mark.parametrize(
    ("recorded", "asked"),
    [
        ("SELECT * FROM box WHERE id NOT IN (7)", "SELECT id FROM box WHERE id NOT IN (7, 2)"),
        ("SELECT * FROM box WHERE n > 1", "SELECT count(*) FROM box WHERE n > 2"),
        ("SELECT * FROM box", "SELECT count(*) FILTER (WHERE id > 1) FROM box"),
        ("SELECT sum(n) FROM toy WHERE box_id = 2", "SELECT count(*) FROM toy WHERE box_id = 2"),
    ],
)
def test_what_follows_from_a_wider_read(real, recorded, asked):
    assert Fix(real, [recorded])(asked) == list(map(list, real.connection.execute(asked)))


@pytest.mark.parametrize(
    ("recorded", "asked"),
    [
        ("SELECT * FROM box WHERE id NOT IN (7, 2)", "SELECT id FROM box WHERE id NOT IN (7)"),
        ("SELECT * FROM box WHERE n > 2", "SELECT count(*) FROM box WHERE n > 1"),
        ("SELECT sum(n) FROM box WHERE id = 9", "SELECT count(*) FROM box WHERE id = 9"),  # n may be NULL
    ],
)
def test_what_does_not_follow_from_a_narrower_one(real, recorded, asked):
    Fix(real, [recorded]).refuses(asked, None)
