"""A check that doesn't name the caller is kept, however many other tests stand around it."""

import pytest

from tests.graph.projects import verdict

CHECK = "    if db.get(Project, key).archived:\n        abort(403)\n"
ROLE = "    if me.role == 'guest' and other == 'all':\n        abort(403)\n"
LAYOUTS = {
    "first": CHECK + "TESTS",
    "last": "TESTS" + CHECK,
    "after a return": "    if other == 'none':\n        return\nTESTS" + CHECK,
    "before a role": CHECK + "TESTS" + ROLE,
}


@pytest.mark.parametrize("count", [3, 8, 30])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_check_among_many_tests(layout, count):
    tests = "".join(f"    if not db.get(Task, key + {number}):\n        abort(404)\n" for number in range(count))
    before = f"def check():\n{LAYOUTS[layout].replace('TESTS', tests)}check()\ndb.add(Task())"
    assert verdict("flask", before, before.replace(CHECK, ""))[0] == "blocked"
    assert (
        verdict("flask", before, before.replace("check()\ndb.add(Task())", "db.add(Task())\ncheck()"))[0] == "blocked"
    )
    assert verdict("flask", before, before.replace("key + 0", "key + 99")) == ("passed", [])


def test_a_class_that_is_made_by_calling_type_keeps_its_members():
    before = """
    held = type("Held", (), {"user": me})()
    if db.get(Project, key).owner_id != held.user.id:
        abort(404)
    db.add(Task())
    """
    assert verdict("flask", before, before.replace("held.user.id", "me.id")) == ("passed", [])
    assert verdict("flask", before, before.replace('"user": me', '"user": db.get(User, other)'))[0] == "blocked"


def test_a_long_function_that_may_report_an_error_does_not_always():
    work = (
        "def work():\n"
        + "    print(1)\n" * 130
        + "    if other:\n        return {'error': 'no'}\n    return {'error': None}"
    )
    body = work + "\nif work()['error']:\n    abort(400)\n"
    wipe = "db.query(Task).delete()"
    assert verdict("flask", f"{body}if not me.is_admin:\n    abort(403)\n{wipe}", body + wipe)[0] == "blocked"
