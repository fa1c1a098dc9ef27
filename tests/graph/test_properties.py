import ast
import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from sparda import facts, sql, ubg
from sparda.logic import FALSE, TRUE, Logic
from sparda.python import lower
from sparda.rules import reading
from sparda.schema import Schema
from sparda.summary import Summary
from tests.graph.conftest import NOTES
from tests.graph.trials import graph, judged

NAMES = "abcd"
ROWS = [dict(zip(NAMES, values, strict=True)) for values in itertools.product((False, True), repeat=len(NAMES))]
formulas = st.recursive(
    st.sampled_from(NAMES),
    lambda inner: (
        inner.map("(not {})".format) | st.builds("({} {} {})".format, inner, st.sampled_from(["and", "or"]), inner)
    ),
    max_leaves=6,
)
SQL_WORDS = "create alter drop table index unique t ( ) , ; a int check constraint add not null primary key references"
SQL_WORDS += " ' -- \n select from where = ? update set"
GUARDED = """
from flask import Flask, abort, session
app = Flask(__name__)
@app.get("/")
def page():
    a, b, c, d = (session["user_" + name] for name in ("a", "b", "c", "d"))
    if not {}:
        abort(403)
    return "secret"
"""


def built(logic, variables, node):
    if isinstance(node, ast.Name):
        return variables[NAMES.index(node.id)]
    if isinstance(node, ast.UnaryOp):
        return logic.negate(built(logic, variables, node.operand))
    return (logic.both if isinstance(node.op, ast.And) else logic.either)(
        *(built(logic, variables, each) for each in node.values)
    )


@given(formulas)
def test_a_formula_means_what_python_makes_of_it(text):
    logic = Logic()
    variables = [logic.variable() for _ in NAMES]
    formula = built(logic, variables, ast.parse(text, mode="eval").body)
    assert logic.load(logic.dump(formula), variables.__getitem__) == formula
    for row in ROWS:
        values = dict(enumerate(row.values()))
        assert logic.given(formula, values) == (TRUE if eval(text, {}, row) else FALSE)
        assert any(all(values[at] == value for at, value in cube) for cube in logic.cubes(formula)) == eval(
            text, {}, row
        )


@given(formulas, formulas, formulas, st.sets(st.integers(0, len(NAMES) - 1)))
def test_the_shortcuts_agree_with_the_plain_operations(one, other, whole, hidden):
    logic = Logic()
    variables = [logic.variable() for _ in NAMES]
    one, other, whole = (built(logic, variables, ast.parse(each, mode="eval").body) for each in (one, other, whole))
    assert logic.cover(one, other, whole) == (logic.without(logic.both(one, other), whole) == FALSE)
    assert logic.exists(one, hidden) == logic.hiding(hidden.__contains__)(one)


@settings(max_examples=80)
@given(formulas, formulas)
def test_the_gate_blocks_just_when_someone_new_or_nobody_gets_through(before, after):
    if any(eval(before, {}, row) for row in ROWS):
        is_weaker = any(eval(after, {}, row) and not eval(before, {}, row) for row in ROWS)
        is_shut = not any(eval(after, {}, row) for row in ROWS)
        assert judged({"app.py": GUARDED.format(before)}, {"app.py": GUARDED.format(after)})[0] == (
            "blocked" if is_weaker or is_shut else "passed"
        )


@given(
    st.lists(
        st.tuples(
            st.integers(0, len(NOTES.split(" ")) - 1),
            st.sampled_from([*NOTES.split(), "", "*", "None", "lambda:", "[]", "()", "not"]),
        ),
        max_size=3,
    )
)
def test_no_mangled_app_crashes_the_compiler(changes):
    words = NOTES.split(" ")
    for index, word in changes:
        words[index] = word
    found = graph({"main.py": " ".join(words)})
    assert ubg.loads(ubg.dumps(found)) == found


@given(
    st.lists(
        st.sampled_from(SQL_WORDS.split(" ")),
        max_size=14,
    )
)
def test_no_text_crashes_the_sql_reader(words):
    assert all(line > 0 for line in sql.declare(Schema("sql"), " ".join(words)))
    assert all(each.table for each in sql.statements(" ".join(words)) or ())


def test_a_digest_follows_the_meaning_and_not_the_layout():
    def digest(source):
        summary = Summary({}, lambda: lower.parse(source.encode()))
        return summary.digest(summary.body())

    assert (
        digest("if a:\n  b()\n  c('x')")
        == digest('if (a):  # why\n    b()\n\n    c(\n"x",\n)')
        != digest("if a:\n  b()\nc('x')")
    )


def test_conditions_that_share_their_parts_are_compared_and_described_without_walking_every_path():
    def nested(leaf):
        tests = [facts.Test("signed in", facts.CREDENTIAL), facts.Test(leaf, facts.CALLER)]
        for depth in range(60):
            parts = facts.Parts(tests)
            tests = [
                facts.Test(f"condition #{depth}{side}", facts.DEFINED, definition="1,0,1;0,2,1", parts=parts)
                for side in "ab"
            ]
        return facts.Route("GET", "/", "", "", facts.Step("", "", 0), tests=tuple(tests))

    assert nested("is admin") == nested("is admin") != nested("is member")
    own = reading.Reading(route := nested("is admin"))
    assert own.describe(own.load(route, "0,0,1")) == "a condition on is admin, signed in"
