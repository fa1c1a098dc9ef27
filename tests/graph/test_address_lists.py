"""A list of allowed addresses is a guard that can't be verified."""

import pytest

from sparda.rules import obligations
from tests.graph import projects
from tests.graph.trials import graph, judged

EXPRESS = """
const db = new (require('@prisma/client').PrismaClient)(), KNOWN = ['192.0.2.1', '192.0.2.2'];
const bits = ip => ip.split('.').map(each => Number(each).toString(2)).join('');
require('express')().post('/hook', async (req, res) => {
  const forwarded = req.headers['x-forwarded-for'].split(',')[0];
  if (TEST) return res.sendStatus(403);
  res.json(await db.event.create({ data: {} }));
});"""
ALLOWING = [
    ("express", "!KNOWN.includes(req.ip)"),
    ("express", "forwarded !== process.env.PEER"),
    ("express", "!req.ip.startsWith('192.0.2.')"),
    ("express", "!KNOWN.some(each => bits(each).slice(0, 24) === bits(forwarded).slice(0, 24))"),
    ("flask", "request.remote_addr not in ('192.0.2.1', '192.0.2.2')"),
    ("flask", "request.headers['X-Real-IP'] != '192.0.2.1'"),
    ("django", "request.META['REMOTE_ADDR'] != '192.0.2.1'"),
]
OPEN = [
    ("express", "KNOWN.includes(req.ip)"),
    ("express", "forwarded !== req.body.address"),
    ("express", "!forwarded"),
    ("express", "req.headers.client !== 'web'"),
    ("express", "req.cookies.ip !== '192.0.2.1'"),
    ("express", "!KNOWN.includes(req.body.ip)"),
    ("express", "!KNOWN.includes(req.ip) && !req.query.force"),
    ("flask", "request.remote_addr == '192.0.2.1'"),
]


def app(framework, test):
    if framework == "express":
        return {"app.js": EXPRESS.replace("TEST", test)}
    refusal, write = (
        ("return HttpResponse(status=403)", "Task.objects.all().delete()")
        if framework == "django"
        else ("abort(403)", "db.query(Task).delete()")
    )
    return projects.app(framework, f"if {test}:\n    {refusal}\n{write}", is_open=True)


@pytest.mark.parametrize(("framework", "test"), ALLOWING)
def test_it_is_a_blind_spot_that_may_not_go(framework, test):
    (route,) = graph(files := app(framework, test)).routes
    assert not obligations.open_writes(route)
    assert [spot[:2] for spot in route.blind_spots] == [("unread-guard", "a list of addresses")]
    assert judged(files, app(framework, "0"))[0] == "blocked"
    assert judged({}, files)[0] == "undecided"


@pytest.mark.parametrize(("framework", "test"), OPEN)
def test_other_tests_of_an_address_guard_nothing(framework, test):
    (route,) = graph(app(framework, test)).routes
    assert obligations.open_writes(route)
