"""Every way to write, through every way to come by a session, is seen."""

import pytest

from tests.graph.projects import app
from tests.graph.trials import judged

SESSIONS = {
    "injected": "",
    "a maker": "db = orm.sessionmaker(engine)()",
    "a maker's block": "with orm.sessionmaker(engine).begin() as db:\n    pass",
    "scoped": "db = orm.scoped_session(orm.sessionmaker())",
    "async": "from sqlalchemy.ext.asyncio import async_sessionmaker\ndb = async_sessionmaker(engine)()",
    "sqlmodel's": "import sqlmodel\ndb = sqlmodel.Session(engine)",
    "the request's": "db = __import__('state').current().db",
}
FOUND = ["db.get(Project, key)", "db.query(Project).filter_by(name=other).first()", "db.scalar(select(Project))"]
WRITES = [
    *(f"db.delete({each})" for each in FOUND),
    *(f"{each}.name = other" for each in FOUND),
    f"setattr({FOUND[0]}, 'name', other)",
    f"{FOUND[0]}.tasks.append(Task())",
    f"{FOUND[0]}.tasks.clear()",
    f"{FOUND[0]}.tasks = []",
    f"db.delete({FOUND[0]} or {FOUND[1]})",
    f"db.add({FOUND[0]} or Project())",
    "for each in db.query(Project):\n    db.delete(each)",
    "[db.delete(each) for each in db.scalars(select(Project)).all()]",
    "db.add_all(Task(done=each) for each in other)",
    "db.merge(Project(id=key))",
    "db.query(Project).filter_by(id=key).delete()",
    "db.execute(delete(Project))",
    "db.execute(update(Project).values(name=other))",
    "db.execute(sqlalchemy.insert(Project), [{'name': other}])",
    "db.execute(Project.__table__.delete())",
    "db.execute(Project.__table__.update().values(name=other))",
    "db.execute(text('delete from project'))",
    "db.connection().execute(delete(Project))",
]
OF_DJANGO = [
    "Project.objects.filter(id=key).first().delete()",
    "(Project.objects.filter(id=key).first() or Project()).save()",
    "Project.objects.update_or_create(id=key, defaults={'name': other})",
    "Project.objects.get_or_create(name=other)",
    "Project.objects.bulk_create(Project(name=each) for each in other)",
    "Project.objects.bulk_update(list(Project.objects.all()), ['name'])",
    "Project.objects.get(id=key).tasks.create()",
    "Project.objects.get(id=key).tasks.all().delete()",
    "Project.objects.using('other').select_for_update().update(name=other)",
    "[each.delete() for each in Project.objects.iterator()]",
    "for each in Project.objects.in_bulk([key]).values():\n    each.delete()",
    "from django.db import connection\nconnection.cursor().execute('delete from work_project')",
]


def rules(framework, body):
    return {each.rule for each in judged(app(framework, "", is_open=True), app(framework, body, is_open=True))[1]}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("session", SESSIONS)
def test_a_new_open_write_through_sqlalchemy_is_blocked(session, write):
    start = "import sqlalchemy\nfrom sqlalchemy import orm\nengine = sqlalchemy.create_engine('sqlite://')"
    assert "UNGUARDED_MUTATION" in rules("fastapi", f"{start}\n{SESSIONS[session]}\n{write}\ndb.commit()")


@pytest.mark.parametrize("write", OF_DJANGO)
def test_a_new_open_write_through_django_is_blocked(write):
    assert "UNGUARDED_MUTATION" in rules("django", write)
