"""An app puts the caller's id into the request's body, and then stores all of that."""

import pytest

from tests.graph import node_routes, projects
from tests.graph.trials import judged

CREATE = "res.json(await Doc.create(req.body))"
NODE = {
    f"«req.body.owner = me;¦» {CREATE}": "blocked",
    f"req.body.owner = «¦req.body.owner ||» me; {CREATE}": "blocked",
    f"«¦if (!req.body.owner)» req.body.owner = me; {CREATE}": "blocked",
    "const { body } = req; «body.owner = me;¦» res.json(await Doc.create(body))": "blocked",
    "«req.query.owner = me;¦» res.json(await Doc.find(req.query))": "blocked",
    "«delete req.body.owner;¦» res.json(await Doc.updateOne({ _id: id, owner: me }, req.body))": "blocked",
    "«req.body.owner = me;¦» res.json(await Doc.create(«req.body¦{ ...req.body, owner: me }»))": "passed",
    "«¦req.body.owner = me;» res.json(await Doc.create(«{ ...req.body, owner: me }¦req.body»))": "passed",
    f"req.body.owner = me; «¦req.body.members = []; req.body.draft = true;» {CREATE}": "passed",
}


@pytest.mark.parametrize("body", NODE)
def test_node(body):
    verdict, reasons = node_routes.verdict("mongoose", body)
    assert verdict == NODE[body], reasons


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("pass", "blocked"),
        ("data['owner_id'] = data.get('owner_id') or me.id", "blocked"),
        ("data = {**data, 'owner_id': me.id}", "passed"),
    ],
)
def test_python(line, verdict):
    body = "data = request.get_json()\n{}\ndb.add(Project(**data))"
    assert projects.verdict("flask", body.format("data['owner_id'] = me.id"), body.format(line))[0] == verdict


def test_what_else_an_amended_body_holds_stays_unknown():
    body = "data = request.get_json()\ndata['owner_id'] = me.id\n{}\ndb.add(Project(**data))"
    check = "if 'status' in data and not me.is_admin:\n    abort(403)"
    assert projects.verdict("flask", body.format(check), body.format(""))[0] == "blocked"


@pytest.mark.parametrize(("version", "verdict"), [("^4.21.0", "passed"), ("^5.1.0", "blocked")])
def test_express_5_forgets_a_change_of_the_query(version, verdict):
    body = "«¦req.query.owner = me;» res.json(await Doc.find(«{ ...req.query, owner: me }¦req.query»))"
    files = {
        "app.ts": node_routes.HEADS["mongoose"] + node_routes.ROUTE.replace("BODY", body),
        "package.json": f'{{"dependencies": {{"express": "{version}"}}}}',
    }
    assert judged(*node_routes.sides(files))[0] == verdict
