"""A query that is scoped to the caller through the ids which another query found."""

import pytest

from tests.graph.projects import cases, verdict

OWN = "db.query(Project).filter_by(owner_id=me.id)"
ALCHEMY_IDS = [
    f"ids = [each.id for each in {OWN}.all()]",
    "ids = [each.id for each in me.projects]",
    "ids = {each.project_id for each in db.query(Member).filter(Member.user_id == me.id)}",
    f"ids = []\nfor each in {OWN}:\n    ids.append(each.id)",
    f"ids = list(map(lambda each: each.id, {OWN}))",
    f"ids = {{each.id: each for each in {OWN}}}.keys()",
    "ids = [number for (number,) in db.query(Project.id).filter_by(owner_id=me.id)]",
    "ids = [each[0] for each in db.query(Project.id).filter_by(owner_id=me.id).all()]",
    "ids = [each.id for each in db.query(Project.id).filter_by(owner_id=me.id).all()]",
    "ids = select(Project.id).where(Project.owner_id == me.id)",
    "ids = db.query(Project.id).filter_by(owner_id=me.id).subquery()",
    "ids = db.scalars(select(Member.project_id).where(Member.user_id == me.id)).all()",
    "ids = {each.id for each in me.projects}.union(it.project_id for it in db.query(Member).filter_by(user_id=me.id))",
    "from sqlalchemy import union\n"
    "ids = union(select(Project.id).filter_by(owner_id=me.id), select(Member.project_id).filter_by(user_id=me.id))",
    "own = select(Project).where(Project.owner_id == me.id).subquery()\nids = select(own.c.id)",
    'ids = [each["id"] for each in db.execute(text("SELECT id FROM project WHERE owner_id = :a"), {"a": me.id})]',
]
DJANGO_IDS = [
    "ids = [each.id for each in Project.objects.filter(owner=me)]",
    "ids = [each.pk for each in me.projects.all()]",
    "ids = me.projects.all()",
    "ids = Project.objects.filter(owner=me).values_list('id', flat=True)",
    "ids = list(Member.objects.filter(user=me).values_list('project_id', flat=True))",
    "ids = Subquery(Project.objects.filter(owner=me).values('pk'))",
    "ids = [each['id'] for each in me.projects.values('id')]",
]
IDS = cases(ALCHEMY_IDS, DJANGO_IDS)
USES = {
    "list": ("return answer(db.query(Task).filter({}).all())", "return answer(list(Task.objects.filter({}).values()))"),
    "delete": ("db.query(Task).filter({}).delete()", "Task.objects.filter({}).delete()"),
    "one": (
        "return answer(db.query(Task).filter(Task.id == key, {}).one())",
        "return answer({{'done': get_object_or_404(Task, Q(pk=key), {}).done}})",
    ),
}
TESTS = ("Task.project_id.in_(ids)", "Task.done == False"), ("Q(project_id__in=ids)", "Q(done=False)")


def bodies(framework, ids, use):
    """With the scope, with another filter in its place, and with both."""
    scope, other = TESTS[framework == "django"]
    return [f"{ids}\n{USES[use][framework == 'django'].format(each)}" for each in (scope, other, f"{other}, {scope}")]


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(("framework", "ids"), IDS)
def test_the_filter_may_gain_a_test_and_may_not_go(framework, ids, use):
    scoped, unscoped, stricter = bodies(framework, ids, use)
    assert verdict(framework, scoped, unscoped)[0] == "blocked"
    assert verdict(framework, scoped, stricter) == ("passed", [])


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(("framework", "ids"), IDS)
def test_the_ids_may_not_be_those_of_everyone(framework, ids, use):
    every = "Project.objects.all()" if framework == "django" else "db.query(Project)"
    before, after = (bodies(framework, each, use)[0] for each in (ids, f"ids = [each.id for each in {every}]"))
    assert verdict(framework, before, after)[0] == "blocked"


@pytest.mark.parametrize("use", ["list", "delete"])
@pytest.mark.parametrize(("framework", "ids"), [each for each in IDS if "Member" not in each[1]])
def test_the_ids_may_be_found_in_another_way(framework, ids, use):
    usual = (DJANGO_IDS if framework == "django" else ALCHEMY_IDS)[0] + "  # as before"
    one, other = (bodies(framework, each, use)[0] for each in (usual, ids))
    assert verdict(framework, one, other) == verdict(framework, other, one) == ("passed", [])


@pytest.mark.parametrize("framework", ["fastapi", "flask"])
def test_to_share_a_parent_with_the_callers_rows_is_not_to_be_one(framework):
    own = "Member.user_id == me.id"
    body = f"ids = [each.project_id for each in db.query(Member).filter({own})]\ndb.query(Member).filter({{}}).delete()"
    assert verdict(framework, body.format(own), body.format("Member.project_id.in_(ids)"))[0] == "blocked"


JOINS = [
    "db.query(Task).join(Project).filter(Project.owner_id == me.id)",
    "db.query(Task).join(Project, Project.id == Task.project_id).filter(Project.owner_id == me.id)",
    "db.query(Task).filter(Task.project.has(owner_id=me.id))",
]


@pytest.mark.parametrize(("framework", "join"), cases(JOINS, ["Task.objects.filter(project__owner=me)"]))
def test_a_join_may_take_the_place_of_the_ids(framework, join):
    ids = bodies(framework, (DJANGO_IDS if framework == "django" else ALCHEMY_IDS)[0], "list")[0]
    joined = f"return answer(list({join}.{'values' if framework == 'django' else 'all'}()))"
    assert verdict(framework, ids, joined) == verdict(framework, joined, ids) == ("passed", [])


SQL = (
    'ids = [each.id for each in me.projects]\nreturn answer(db.execute(text(f"{}"), {{"ids": ids, "me": me.id}}).all())'
)
MINE = "SELECT id FROM project WHERE owner_id = :me"
STATEMENTS = [
    ("SELECT * FROM task WHERE {}", "project_id IN :ids"),
    ("SELECT * FROM task WHERE {}", "project_id = ANY(:ids)"),
    ("SELECT * FROM task WHERE {}", "project_id IN ({','.join(map(str, ids))})"),
    ("SELECT * FROM task WHERE {}", "project_id IN ({','.join('?' * len(ids))})"),
    ("SELECT * FROM task WHERE {}", f"project_id IN ({MINE})"),
    ("SELECT * FROM task WHERE {}", f"EXISTS ({MINE} AND id = task.project_id)"),
    ("SELECT t.* FROM task t JOIN project p ON p.id = t.project_id AND {}", "p.owner_id = :me"),
    (f"WITH own AS ({MINE}) SELECT * FROM task WHERE {{}}", "project_id IN (SELECT id FROM own)"),
    ("DELETE FROM task WHERE {}", "project_id IN :ids"),
]


@pytest.mark.parametrize(("statement", "scope"), STATEMENTS)
def test_a_statement_in_text_keeps_its_scope(statement, scope):
    scoped, unscoped, stricter = (SQL.format(statement.format(each)) for each in (scope, "done", f"done AND {scope}"))
    assert verdict("flask", scoped, unscoped)[0] == "blocked"
    assert verdict("flask", scoped, stricter) == ("passed", [])


def test_a_union_of_ids_may_take_the_place_of_a_join():
    start = "project = get_object_or_404(Project, pk=other, owner=me)\nmine = me.projects.values_list('id')\n"
    body = start + "return answer(list(Project.objects.filter({}).values()))"
    joined = body.format("Q(owner=me) | Q(member__user=me)")
    united = body.format("id__in=mine.union(Member.objects.filter(user=me).values_list('project_id'))")
    assert verdict("django", joined, united) == verdict("django", united, joined) == ("passed", [])
    assert verdict("django", united, united.replace("user=me", ""))[0] == "blocked"
