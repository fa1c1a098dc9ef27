"""What follows an owner check keeps to the row that was checked."""

import pytest

from sparda import ubg
from tests.graph.projects import CACHE, app, cases, verdict
from tests.graph.trials import graph, judged

FETCHED = "project = db.get(Project, key)\nif project.owner_id != me.id:\n    abort(403)\n"
FOUND = (
    "project = get_object_or_404(Project, pk=key)\nif project.owner != me:\n    return HttpResponse(status=403)\n",
    "project = get_object_or_404(Project, pk=key, owner=me)\n",
)
DELETE, RENAME, ADD = "db.delete(project)", "project.name = other", "db.add(Task(project_id=project.id))"
SQL = 'db.execute(text("DELETE FROM project {}"), {{"key": key, "other": other}})'
LONG = "def remove(number):\n" + "    print(1)\n" * 130 + "    db.query(Project).filter_by(id=number).delete()\n"
FIND = LONG.replace("db.query", "return db.query").replace("delete()", "one()").replace("remove", "find")
TASK = "return answer(db.query(Task){}.first())"
HARMFUL = cases(
    [
        (LONG + "remove(key)", LONG + "remove(other)"),
        (FIND + "db.delete(find(key))", FIND + "db.delete(find(other))"),
        (LONG + "remove(key)", LONG.replace(".filter_by(id=number)", "") + "remove(key)"),
        (TASK.format(".filter_by(project_id=key)"), TASK.format("")),
        (DELETE, "db.delete(db.query(Project).first())"),
        (DELETE, "db.delete(db.get(Project, other))"),
        (DELETE, "db.delete(db.get(Project, other or key))"),
        (DELETE, "db.query(Project).delete()"),
        (DELETE, "db.query(Project).filter_by(name=project.name).delete()"),
        (DELETE, "db.execute(delete(Project).where(Project.id == other))"),
        (DELETE, "db.execute(delete(Project).where(Project.id != key))"),
        (DELETE, "db.execute(delete(Project).where(or_(Project.id == key, Project.archived)))"),
        (DELETE, "for each in db.query(Project):\n    db.delete(each)"),
        (DELETE, "db.get(Project, other).archived = True"),
        (DELETE, DELETE + "\ndb.delete(db.get(Project, other))"),
        (RENAME, "db.query(Project).update({'name': other})"),
        (SQL.format("WHERE id = :key"), SQL.format("WHERE id = :other")),
        (SQL.format("WHERE id = :key"), SQL.format("")),
        (ADD, "db.add(Task(project_id=other))"),
        ("new = Task()\nnew.project = project\ndb.add(new)", "new = Task()\nnew.project_id = other\ndb.add(new)"),
        (ADD, "db.add(Task(project=db.get(Project, other)))"),
        (
            "db.delete(db.query(Member).filter_by(project_id=key, user_id=other).one())",
            "db.delete(db.query(Member).filter_by(user_id=other).one())",
        ),
        ("return answer(project)", "return answer(db.get(Project, other))"),
    ],
    [
        ("project.delete()", "Project.objects.get(pk=other).delete()"),
        ("Project.objects.filter(pk=key).delete()", "Project.objects.filter(pk=other).delete()"),
        ("Project.objects.filter(pk=key).update(name=other)", "Project.objects.update(name=other)"),
        ("project.delete()", "Project.objects.all().delete()"),
        ("Task.objects.bulk_create([Task(project=project)])", "Task.objects.bulk_create([Task(project_id=other)])"),
        ("project.save()", "Project.objects.bulk_update(Project.objects.all(), ['name'])"),
        ("Task.objects.create(project=project)", "Task.objects.create(project_id=other)"),
    ],
)
HARMLESS = cases(
    [
        (LONG + "remove(key)", LONG + "remove(project.id)"),
        (LONG + "remove(key)", DELETE),
        (DELETE, "db.query(Project).filter(text('id = :a')).params(a=key).delete()"),
        (DELETE, FIND + "db.delete(find(key))"),
        ("return answer(project)", FIND + "return answer(find(key))"),
        (
            TASK.format(".filter_by(project_id=key)"),
            FIND.replace("(Project)", "(Task)").replace("id=", "project=") + "return answer(find(project))",
        ),
        (TASK.format(".filter_by(project_id=key)"), TASK.format(".filter_by(project=project, done=False)")),
        (TASK.format(".filter_by(project_id=key)"), TASK.format(".join(Project).filter(Project.id == key)")),
        (DELETE, "db.delete(db.get(Project, key))"),
        (DELETE, "db.query(Project).filter_by(id=project.id).delete()"),
        (DELETE, "db.execute(delete(Project).where(Project.id.in_([key])))"),
        (DELETE, "for each in db.query(Project).filter_by(id=key):\n    db.delete(each)"),
        (DELETE, "project.archived = True"),
        (DELETE, "for each in project.tasks:\n    db.delete(each)\n" + DELETE),
        (DELETE, SQL.format("WHERE id = :key")),
        (DELETE, "def remove(row):\n" + "    print(1)\n" * 130 + "    db.delete(row)\nremove(project)"),
        (RENAME, RENAME + "\ndb.query(Project).filter_by(owner_id=project.owner_id).update({'archived': False})"),
        (RENAME, "if db.query(Project).filter_by(name=other).count():\n    abort(409)\n" + RENAME),
        (RENAME, "db.bulk_update_mappings(Project, [{'id': key, 'name': other}])"),
        (RENAME, "db.execute(update(Project), [{'id': key, 'name': other}])"),
        (ADD, "db.add(Task(project_id=key))"),
        (ADD, "db.add(Task(project=project))"),
        (ADD, "project.tasks.append(Task())"),
        (ADD, ADD + "\ndb.add(Member(project_id=key, role='guest'))"),
        (DELETE, "two = db.get(Project, other)\nif two.owner_id == me.id:\n    db.delete(two)\n" + DELETE),
        ("return answer(project)", "return answer([project, db.query(Project).count()])"),
    ],
    [
        ("project.delete()", "Project.objects.filter(pk=key).delete()"),
        ("project.delete()", "Project.objects.in_bulk([key])[key].delete()"),
        ("project.save()", "Project.objects.bulk_update([project], ['name'])"),
        (
            "for each in project.tasks.all():\n    each.save()",
            "Task.objects.bulk_update(project.tasks.all(), ['done'])",
        ),
        ("project.name = other\nproject.save()", "Project.objects.filter(pk=project.pk).update(name=other)"),
        ("Task.objects.create(project=project)", "project.tasks.create()"),
        ("Task.objects.create(project=project)", "Task(project_id=key).save()"),
    ],
)


@pytest.mark.parametrize(("framework", "old", "new"), HARMFUL + HARMLESS)
def test_an_edit_is_blocked_just_if_it_leaves_the_checked_row(framework, old, new):
    for check in FOUND if framework == "django" else [FETCHED]:
        found, reasons = verdict(framework, check + old, check + new)
        assert found == ("blocked" if (framework, old, new) in HARMFUL else "passed"), reasons


def test_the_finding_names_the_write():
    _, (finding,) = verdict("flask", FETCHED + DELETE, FETCHED + "db.query(Project).delete()")
    assert finding.rule == "SCOPE_REMOVED"
    assert finding.message == "The delete of project kept to what was checked against the caller, and no longer does."


def test_a_saved_graph_keeps_what_was_checked():
    found = graph(app("flask", FETCHED + DELETE + "\ndb.add(Task(project_id=other))"), CACHE)
    assert {each.checked + each.unchecked for each in found.routes[0].effects} == {(), ("*",), ("project",)}
    assert ubg.loads(ubg.dumps(found)).routes[0].effects == found.routes[0].effects


def test_the_check_may_become_a_filter_of_the_write():
    filtered = "db.query(Project).filter_by(id=key, owner_id=me.id).delete()"
    nested = "project = db.get(Project, key)\nif project.owner_id == me.id:\n    db.delete(project)"
    assert verdict("flask", nested, filtered) == verdict("flask", filtered, nested) == ("passed", [])


def test_a_test_that_did_not_guard_the_write_may_go():
    mailed = "import smtplib\nif project.owner_id != me.id:\n    smtplib.SMTP().sendmail('a', 'b', 'c')\n"
    start = "project = db.get(Project, key)\n"
    assert verdict("flask", start + mailed + RENAME, start + RENAME) == ("passed", [])


IDS = "ids = [each.id for each in db.query(Project).filter_by(owner_id=me.id)]\nif not ids:\n    abort(404)\n"


@pytest.mark.parametrize(
    "use",
    [
        "return answer(db.query(Task).filter(SCOPE).all())",
        "db.query(Task).filter(SCOPE).delete()",
        "return answer(db.query(Task).filter(Task.id == key, SCOPE).one())",
        "db.delete(db.query(Task).filter(Task.id == key, SCOPE).one())",
    ],
)
def test_having_some_ids_is_no_scope(use):
    scoped, unscoped = (IDS + use.replace("SCOPE", each) for each in ("Task.project_id.in_(ids)", "Task.done"))
    assert verdict("flask", scoped, unscoped)[0] == "blocked"
    assert verdict("flask", scoped, scoped.replace("(ids)", "(ids), Task.done")) == ("passed", [])


EXPRESS = """
const app = require('express')(), jwt = require('jsonwebtoken'), db = new (require('@prisma/client').PrismaClient)();
app.delete('/notes/:id', async (req, res) => {
  const me = jwt.verify(req.headers.a, process.env.KEY);
  const note = await db.note.findUnique({ where: { id: req.params.id } });
  if (note.ownerId !== me.sub) return res.sendStatus(403);
  await db.note.deleteMany({ where: { id: note.id } });
  res.end();
});
"""


@pytest.mark.parametrize(
    ("where", "expected"), [("id: req.body.id", "blocked"), ("", "blocked"), ("id: req.params.id", "passed")]
)
def test_it_holds_for_node_too(where, expected):
    assert judged({"app.js": EXPRESS}, {"app.js": EXPRESS.replace("id: note.id", where)})[0] == expected


def test_the_caller_may_stand_for_an_id_that_is_found_to_be_theirs():
    body = "if key != me.id{}:\n    abort(403)\nreturn answer(db.query(Project).filter_by(owner_id={}).all())"
    one, other = body.format("", "key"), body.format("", "me.id")
    assert verdict("flask", one, other) == verdict("flask", other, one) == ("passed", [])
    assert verdict("flask", other, body.format(" and not other", "key"))[0] == "blocked"
