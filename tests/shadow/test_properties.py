"""Whatever the shadow answers, a real database answers too. SHADOW_SEEDS asks for a longer run."""

import itertools
import os
import random
from collections import Counter

import pytest

from tests.shadow import oracle
from virtualizers.shadow import effects
from virtualizers.shadow.changes import Violation
from virtualizers.shadow.statements import Unsettled

SEEDS = int(os.environ.get("SHADOW_SEEDS", 21))
COLUMNS = {"box": ["id", "u", "n", "t"], "toy": ["id", "box_id", "n", "t"]}
DECLARED = {
    "box": {"columns": COLUMNS["box"], "keys": [["id"], ["u"]]},
    "toy": {"columns": COLUMNS["toy"], "required": ["n"], "parents": {"box_id": "box"}, "checks": ["n >= -1"]},
}
UNCHECKED = {"unique": "uniqueness", "foreign_key": "reference", "check": "the check", "not_null": "isn't NULL"}


class Statements(random.Random):
    """Conditions are often used again, as they are in a handler."""

    def __init__(self, seed):
        super().__init__(seed)
        self.used = {table: [] for table in COLUMNS}

    def value(self, name):
        values = {"u": ["a", "b", "c", "a-b", "ab"], "t": ["x", "y", "z"], "n": [-2, -1, 0, 1, 1, 2]}
        return self.choice([*values.get(name, [1, 2, 3, 4, 20]), *[None] * (name != "id")])

    def literal(self, name):
        return "NULL" if (value := self.value(name)) is None else repr(value)

    def condition(self, table, depth=0):
        """With `@` for the table's name."""
        name, other = self.choice(COLUMNS[table]), "toy" if table == "box" else "box"
        link = "o.box_id = @.id" if table == "box" else "o.id = @.box_id"
        forms = [
            *[lambda: f"@.{name} = {self.literal(name)}"] * 5,
            lambda: f"@.id = {self.literal('id')}",
            lambda: f"@.{name} {self.choice(['IN', 'NOT IN'])} ({self.literal(name)}, {self.literal(name)})",
            lambda: f"@.{name} IS {self.choice(['', 'NOT '])}NULL",
            lambda: f"@.n {self.choice(['<', '>=', '<>'])} {self.literal('n')}",
            lambda: self.choice(["COALESCE(@.n, 0) + 1 > 1", "@.n BETWEEN 0 AND 1", "@.t LIKE 'x%'", "@.n = @.id"]),
            lambda: f"({self.condition(table, 1)} {self.choice(['AND', 'OR'])} {self.condition(table, 1)})",
            lambda: f"NOT ({self.condition(table, 1)})",
            lambda: f"EXISTS (SELECT 1 FROM {other} o WHERE {link})",
            lambda: f"@.n IN (SELECT n FROM {table} WHERE {self.condition(table, 1).replace('@', table)})",
            lambda: f"EXISTS (SELECT 1 FROM {table} s WHERE s.n > @.n)",
        ]
        return self.choice(forms[: -5 if depth else None])()

    def where(self, table, alias=None):
        if not self.used[table] or self.random() < 0.3:
            self.used[table].append(self.condition(table) if self.random() < 0.8 else "1 = 1")
        text = self.choice(self.used[table]) + (f" AND {self.condition(table)}" if self.random() < 0.25 else "")
        return ("" if text == "1 = 1" else f" WHERE {text}").replace("@", alias or table).replace("%", "")

    def outputs(self, table, alias):
        names = COLUMNS[table] if self.random() < 0.5 else self.sample(COLUMNS[table], self.randint(1, 3))
        return ", ".join(f"{alias}.{name}" for name in names)

    def page(self, alias):
        term = f"{alias}.{self.choice(['id', 'n'])}{self.choice(['', ' DESC'])}"
        order = f" ORDER BY {term}{self.choice(['', '', ' NULLS FIRST', ' NULLS LAST'])}, {alias}.id"
        return self.choice(["", "", "", order, order + " LIMIT 1", order + " LIMIT 2", order + " LIMIT 2 OFFSET 1"])

    def read(self):
        table = self.choice(list(COLUMNS))
        alias, name = self.choice([table, table, "a"]), self.choice(COLUMNS[table])
        source = f"FROM {table} {alias}{self.where(table, alias)}"
        total = self.choice(["count(*)", f"count({name})", f"count(DISTINCT {name})", "sum(n)", "max(n)", "min(id)"])
        both, join = f"{self.outputs('box', 'box')}, {self.outputs('toy', 'toy')}", self.choice(["JOIN", "LEFT JOIN"])
        on = "ON toy.box_id = box.id" + self.choice(["", "", " AND toy.n > 0", " AND box.n = 1"])
        return self.choice(
            [
                *[f"SELECT {self.outputs(table, alias)} {source}{self.page(alias)}"] * 4,
                *[f"SELECT * {source}"] * 3,
                f"SELECT {total} {source}",
                f"SELECT count(*) FROM (SELECT id {source}{self.page(alias)}) q",
                f"SELECT EXISTS (SELECT 1 {source})",
                f"SELECT 1 {source} LIMIT 1",
                f"SELECT DISTINCT {name} {source}",
                f"SELECT CASE WHEN n > 0 THEN t ELSE 'none' END, -n, abs(n) {source}",
                f"SELECT {name}, {total} {source} GROUP BY {name}{self.choice(['', ' HAVING count(*) > 1'])}",
                f"SELECT {both} FROM box {join} toy {on}{self.where(table)}",
                f"SELECT {both} FROM toy {join} box {on}{self.where(table)}",
                f"SELECT {both} FROM box, toy{self.where(table)}",
                f"SELECT a.id, {table}.n FROM {table} a {join} {table} ON a.n = {table}.id{self.where(table)}",
            ]
        ), []

    def write(self):
        table = self.choice(list(COLUMNS))
        name, returning = self.choice(COLUMNS[table][1:]), self.choice(["", "", " RETURNING id, n", " RETURNING *"])
        names = [each for each in COLUMNS[table][1:] if self.random() < 0.85] or ["n"]
        insert = f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
        upsert = self.choice([" DO NOTHING", " DO UPDATE SET n = excluded.n"]) if table == "box" else ""
        return self.choice(
            [
                *[(insert + returning, list(map(self.value, names)))] * 2,
                (insert + (upsert and f" ON CONFLICT (u){upsert}") + returning, list(map(self.value, names))),
                *[(f"UPDATE {table} SET {name} = ?{self.where(table)}{returning}", [self.value(name)])] * 2,
                (f"UPDATE {table} SET n = n - 1{self.where(table)}{returning}", []),
                (f"DELETE FROM {table}{self.where(table)}{returning}", []),
            ]
        )

    def some(self, count, writing):
        listings = [(f"SELECT {self.outputs(each, each)} FROM {each}", []) for each in COLUMNS if self.random() < 0.3]
        return listings + [self.write() if self.random() < writing else self.read() for _ in range(count)]


class World:
    def __init__(self, real, seed):
        self.real, self.random, self.ids = real, Statements(seed), itertools.count(20)
        value, keys = self.random.value, self.random.sample(["a", "b", "c", "ab", None, None], 4)
        boxes = [[at + 1, keys[at], value("n"), value("t")] for at in range(self.random.randint(1, 4))]
        parents = [None, *(box[0] for box in boxes)]
        toys = [[at + 1, self.random.choice(parents), abs(value("n") or 0), value("t")] for at in range(seed % 5)]
        self.load({"box": boxes, "toy": toys})

    def load(self, rows):
        self.real.run("rollback")
        for table in ("toy", "box"):
            self.real.run(f"DELETE FROM {table}")
        for table in COLUMNS:
            self.real.run(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", rows[table], "executemany")
        self.real.run("commit")

    def run(self, sql, parameters=(), key=None, one=False):
        """An insert is given its id, so that it can have the one that the shadow made up."""
        if not sql.startswith("INSERT"):
            return self.real.run(sql, parameters, one=one)
        keyed = sql.replace(" (", " (id, ", 1).replace("VALUES (", f"VALUES ({key or next(self.ids)}, ")
        return self.real.run(keyed, parameters)._replace(ask=self.real.question(sql, parameters).ask)

    def request(self, statements):
        events = []
        for sql, parameters in statements:
            events.append(self.run(sql, parameters, one=sql.startswith("SELECT") and self.random.random() < 0.15))
            events += [self.run("rollback")] if events[-1].error else []
        return [*events, self.run(self.random.choice(["commit", "commit", "rollback"]))]


def _trial(real, seed, tally):
    world = World(real, seed)
    chance, others = world.random, []
    if chance.random() < 0.5:
        others.append(oracle.flight(world.request(chance.some(6, 0.25)), -1))
    start = {table: real.run(f"SELECT * FROM {table}").answer["rows"] for table in COLUMNS}
    first_id = next(world.ids) + 1
    recorded = world.request(chance.some(8, 0.2))
    if chance.random() < 0.3:
        others.append(oracle.flight(world.request(chance.some(6, 0.25)), 1))
    world.load(start)
    is_declared, log = seed % 4 > 0, recorded[: chance.randint(0, len(recorded))]
    log += recorded[len(log) :][:1] if log and log[-1].error else []
    world.ids = itertools.count(first_id)
    for each in log:  # the fixed code follows the recording for a while
        sql = effects.sql_of(each).replace("%s", "?")
        world.run(sql or each.call, each.ask["parameters"] if sql else ())
    world.ids = itertools.count(100)
    database = oracle.shadow(oracle.flight(recorded), others, DECLARED if is_declared else {})
    for sql, parameters in chance.some(12, 0.3):
        if chance.random() < 0.3:
            last = next(filter(None, (effects.control(each)[0] for each in reversed(log))), "")
            steps = ["ROLLBACK TO s", "RELEASE s"] * 2 if last == "savepoint" else ["SAVEPOINT s"]
            log.append(world.run(chance.choice(["commit", "rollback", *steps])))
        asked, kind = real.question(sql, parameters), "reads" if sql.startswith("SELECT") else "writes"
        answer, assumed, problem = None, set(), None
        try:
            answer, assumed = database.answer(asked, log)
        except Unsettled as raised:
            problem = raised
        told, truth = " ".join(assumed), world.run(sql, parameters, answer and answer.get("last_id"))
        if "other columns are made up" in told:
            return
        story = "\n".join(
            f"{name}: {each.ask or each.call} {each.error or (each.answer or {}).get('rows')}"
            for name, events in [*((each.id, each.events) for each in others), ("recorded", recorded), ("log", log)]
            for each in events
        )
        story = f"seed {seed}: {start}\n{story}\n{asked.ask}\nshadow: {answer or problem} {told}\nreal: {truth[4:6]}"
        tally[kind] += 1
        tally[f"{kind} answered"] += bool(answer or (truth.error and isinstance(problem, Violation)))
        if truth.error:
            tally["refusals"] += 1
            tally["refusals foreseen"] += isinstance(problem, Violation)
            assert problem or not is_declared or UNCHECKED.get(effects.violation(truth)[0], "?") in told, story
            log += [truth, world.run("rollback")]
            continue
        tally["refused in error"] += isinstance(problem, Violation)
        assert not isinstance(problem, Violation) or "production" in str(problem), story
        if answer:
            order = list if "ORDER BY" in sql else lambda rows: sorted(rows, key=repr)
            assert repr(order(answer["rows"])) == repr(order(truth.answer["rows"])), story
            assert answer["count"] == truth.answer["count"], story
        if answer or kind == "writes" or chance.random() < 0.3:
            log.append(asked._replace(answer=answer) if answer else truth)


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_an_answer_is_the_real_one(kind, request):
    real, tally = oracle.Real(request.getfixturevalue(kind) if kind == "postgres" else None), Counter()
    seeds = range(SEEDS) if kind == "sqlite" else range(100_000, 100_000 + SEEDS)
    try:
        for at, action in enumerate(["NO ACTION", "CASCADE", "SET NULL"]):
            real.run("rollback")
            for statement in (
                "DROP TABLE IF EXISTS toy",
                "DROP TABLE IF EXISTS box",
                "CREATE TABLE box (id integer PRIMARY KEY, u text UNIQUE, n integer, t text)",
                f"""CREATE TABLE toy (id integer PRIMARY KEY, box_id integer REFERENCES box ON DELETE {action},
                n integer NOT NULL CHECK (n >= -1), t text)""",
                "commit",
            ):
                assert not real.run(statement).error
            for seed in seeds[at::3]:
                _trial(real, seed, tally)
    finally:
        real.connection.close()
    print(dict(tally))
    assert tally["reads answered"] > 0.4 * tally["reads"]
    assert tally["writes answered"] > 0.5 * tally["writes"]
    assert tally["refusals foreseen"] > 0.3 * tally["refusals"] > 0
