"""A check of another user's role protects that user, whichever status it refuses with."""

import pytest

from sparda.rules import obligations
from tests.graph.projects import CACHE, app, cases, verdict
from tests.graph.trials import graph

ALCHEMY = "user = db.get(User, key) or abort(404)\n{}\ndb.delete(user)"
DJANGO = "user = User.objects.get(pk=key)\n{}\nuser.delete()"
PROTECTING = cases(
    [
        "if user.is_admin:\n    abort(400)",
        "if user.role == 'admin':\n    abort(409)",
        "if user.role in ('owner', 'admin'):\n    abort(422)",
        "if user.role != 'member':\n    abort(400)",
        "if user.role >= me.role:\n    abort(400)",
        "if user.is_admin:\n    return redirect('/')",
        "if user.is_admin:\n    raise ValueError('no')",
        "if user.is_admin and not me.is_admin:\n    abort(400)",
        "if user.is_admin and db.query(User).filter_by(is_admin=True).count() == 1:\n    abort(400)",
        "def spare(one):\n    if one.is_admin:\n        abort(400)\nspare(user)",
        "def spare(one):\n" + "    print(1)\n" * 130 + "    if one.is_admin:\n        abort(400)\nspare(user)",
        "if db.query(Member).filter_by(user_id=key, project_id=other).one().role == 'owner':\n    abort(400)",
    ],
    [
        "if user.is_superuser:\n    return HttpResponse(status=400)",
        "if user.is_staff:\n    return redirect('/')",
        "if user.role == 'admin':\n    return answer({}, status=409)",
    ],
)
ORDINARY = cases(
    [
        "if user.is_invited:\n    abort(400)",
        "if user.email == other:\n    abort(409)",
        "if other == 'admin':\n    abort(422)",
        "if user.is_admin:\n    print('an admin goes')",
        "print({'admin': 1, 'member': 2}[user.role])",
    ],
    ["if not user.is_active:\n    return HttpResponse(status=400)"],
)


@pytest.mark.parametrize(("framework", "check"), PROTECTING + ORDINARY)
def test_it_may_come_and_may_go_only_if_it_is_of_no_role(framework, check):
    checked, bare = ((DJANGO if framework == "django" else ALCHEMY).format(each) for each in (check, ""))
    assert verdict(framework, checked, bare)[0] == ("blocked" if (framework, check) in PROTECTING else "passed")
    assert verdict(framework, bare, checked) == ("passed", [])


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("if user.role == 'admin':\n    abort(403)", "passed"),
        ("if user.role in ('admin', 'owner'):\n    return redirect('/')", "passed"),
        ("def spare(one):\n    if one.role == 'admin':\n        abort(409)\nspare(user)", "passed"),
        ("if user.role != 'admin':\n    abort(400)", "blocked"),
        ("if user.role == 'admin' and not other:\n    abort(400)", "blocked"),
        ("if user.role == 'admin':\n    print('no')", "blocked"),
    ],
)
def test_it_may_be_spelled_anew_and_not_weakened(check, expected):
    before = ALCHEMY.format("if user.role == 'admin':\n    abort(400)")
    assert verdict("flask", before, ALCHEMY.format(check))[0] == expected


@pytest.mark.parametrize(("value", "expected"), [("admin", "passed"), ("member", "blocked")])
def test_a_check_that_the_user_has_the_new_role_already_may_go(value, expected):
    body = f"user = db.get(User, key)\n{{}}\nuser.role = '{value}'"
    assert verdict("flask", body.format("if user.role == 'admin':\n    abort(400)"), body.format(""))[0] == expected


def test_it_is_no_credential():
    (route,) = graph(app("flask", ALCHEMY.format("if not user.is_admin:\n    abort(400)"), is_open=True), CACHE).routes
    assert [each.op for each in obligations.open_writes(route)] == ["delete"]
