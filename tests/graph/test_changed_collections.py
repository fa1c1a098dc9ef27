"""A list or dict that is changed through a second name, by a helper or in a callback."""

import pytest

from tests.graph import node_routes
from tests.graph.projects import app, verdict
from tests.graph.trials import graph

SCOPED = "Project.owner_id == me.id"
# Each puts ADDED into `tests`.
FILTERS = {
    "a callback": "def narrow():\n    tests.append(ADDED)\nnarrow()",
    "a lambda": "add = lambda test: tests.append(test)\nadd(ADDED)",
    "a helper": "def narrow(these, me):\n    these.append(ADDED)\nnarrow(tests, me)",
    "a keyword": "def narrow(me, these):\n    these.extend([ADDED])\nnarrow(me, these=tests)",
    "an operator": "def narrow(these):\n    these += [ADDED]\nnarrow(tests)",
    "a default": "def narrow(to=None):\n    if to is None:\n        to = []\n    to.append(ADDED)\nnarrow(tests)",
    "two helpers": "def add(to):\n    to.append(ADDED)\ndef narrow(these):\n    add(these)\nnarrow(tests)",
    "a method": "class Rule:\n    def narrow(self, these):\n        these.append(ADDED)\nRule().narrow(tests)",
    "a second name": "same = tests\nsame.append(ADDED)",
    "a holder": "held = {'tests': tests}\nheld['tests'].append(ADDED)",
    "a default entry": "held = {}\nheld.setdefault('tests', []).append(ADDED)\ntests = held['tests']",
}
# Each puts ADDED into what is sent.
FIELDS = {
    "a callback": "out = {'id': user.id}\ndef fill():\n    out['extra'] = ADDED\nfill()",
    "a helper": "out = {'id': user.id}\ndef fill(into):\n    into.update(extra=ADDED)\nfill(out)",
    "a part": "out = {'user': {'id': user.id}}\npart = out['user']\npart['extra'] = ADDED",
    "a part that came first": "part = {'id': user.id}\nout = {'user': part}\npart['extra'] = ADDED",
    "an item": "out, item = [], {'id': user.id}\nout.append(item)\nitem['extra'] = ADDED",
    "a loop": "out = [{'id': each.id} for each in db.query(User)]\nfor item in out:\n    item['extra'] = ADDED",
    "a loop of pairs": "out = [{'id': user.id}]\nfor at, item in enumerate(out):\n    item['extra'] = ADDED",
}
UNSENT = {
    "a copy": "mine = dict(out)\nmine['extra'] = user.password",
    "a copy under the same name": "mine = out\nmine = mine.copy()\nmine['extra'] = user.password",
    "a helper's copy": "def log(data):\n    data = dict(data)\n    data['extra'] = user.password\nlog(out)",
    "an equal one": "mine = {'id': user.id}\nboth = [mine]\nmine['extra'] = user.password",
    "a neighbour": "out, mine = {}, {}\nmine['extra'] = user.password\nboth = {'out': out, 'mine': mine}",
}


def listing(code):
    return f"tests = [Project.archived == False]\n{code}\nreturn answer(db.query(Project).filter(*tests).all())"


def showing(code):
    return f"user = db.get(User, key)\nout = {{'id': user.id}}\n{code}\nreturn answer(out)"


@pytest.mark.parametrize("framework", ["fastapi", "flask"])
@pytest.mark.parametrize("way", FILTERS)
def test_a_scope_counts_however_it_gets_into_the_filters(framework, way):
    plain, scoped = listing(f"tests.append({SCOPED})"), listing(FILTERS[way].replace("ADDED", SCOPED))
    assert verdict(framework, plain, scoped) == verdict(framework, scoped, plain) == ("passed", [])
    assert verdict(framework, scoped, scoped.replace(SCOPED, "Project.id > 0"))[0] == "blocked"


def test_a_change_that_a_helper_makes_only_for_some_callers_keeps_its_condition():
    code = f"def narrow(these):\n    if me.is_admin:\n        return\n    these.append({SCOPED})\nnarrow(tests)"
    inline = f"if not me.is_admin:\n    tests.append({SCOPED})"
    assert verdict("flask", listing(inline), listing(code))[0] == "passed"
    assert verdict("flask", listing(code), listing(code.replace("if me", "if not me")))[0] == "blocked"


@pytest.mark.parametrize("call", ["objections.append('no')", "refuse('no')", "note(objections, 'no')"])
def test_objections_that_are_gathered_are_a_guard(call):
    code = f"""
objections = []
def refuse(why):
    objections.append(why)
def note(found, why):
    found.append(why)
if not me.is_admin:
    {call}
if objections:
    abort(403)
db.delete(db.get(Project, key))
"""
    assert verdict("flask", code, code.replace("not me.is_admin", "not other"))[0] == "blocked"


@pytest.mark.parametrize("way", FIELDS)
def test_a_secret_is_seen_however_it_gets_into_the_response(way):
    before, after = (showing(FIELDS[way].replace("ADDED", each)) for each in ("user.id", "user.password"))
    assert [each.rule for each in verdict("flask", before, after)[1]] == ["FIELD_EXPOSED"]


@pytest.mark.parametrize("way", UNSENT)
def test_a_change_of_another_collection_leaves_the_response_alone(way):
    assert verdict("flask", showing(""), showing(UNSENT[way])) == ("passed", [])


def test_a_helper_that_no_longer_takes_a_secret_out_is_blocked():
    code = "out['extra'] = user.password\ndef scrub(data):\n    del data['extra']\n"
    assert verdict("flask", showing(code + "scrub(out)"), showing(code))[0] == "blocked"
    assert verdict("flask", showing(code + "scrub(out)"), showing(code + "scrub(dict(out))"))[0] == "blocked"


def test_a_long_helper_adds_to_its_argument_and_forgets_nothing_of_it():
    padding = "".join(f"    a{at} = {at}\n" for at in range(130))
    code = (
        f"out['extra'] = user.email\ndef fill(into, user):\n{padding}    into['more'] = user.password\nfill(out, user)"
    )
    (route,) = graph(app("flask", showing(code))).routes
    assert {"user.email", "user.password"} <= {each.target for each in route.each_effect() if each.op == "field"}


@pytest.mark.parametrize(
    "body",
    [
        "const AND = []; [1].forEach(() => { AND.push(«{ ownerId: me }¦{ id }») }); const where = { AND }",
        "const where = {}; const narrow = ({ into }) => { into«.ownerId = me¦.id = id» }; narrow({ into: where })",
        "const where = {}; const same = where; same«.ownerId = me¦.id = id»",
        "const where = {}; const done = narrow(where); function narrow(it) { it«.ownerId = me¦.id = id» }",
    ],
)
def test_a_filter_that_is_changed_in_place_in_javascript_is_a_scope(body):
    assert node_routes.verdict("prisma", f"{body}; res.json(await db.doc.findMany({{ where }}))")[0] == "blocked"


def test_the_permissions_that_a_callback_gathers_from_a_token_are_tested():
    grants = ", ".join(f"s{at}: ['p{at}']" for at in range(8))
    body = f"""
        const grants = {{ {grants} }}, held = [];
        role.split(' ').forEach(scope => {{ if (grants[scope]) held.push(...grants[scope]) }});
        if (!held.includes('p1')«¦ && !held.includes('p2')») return res.sendStatus(403);
        res.json(await db.doc.delete({{ where: {{ id }} }}))"""
    assert node_routes.verdict("prisma", body)[0] == "blocked"


def test_a_change_of_collections_that_hold_each_other_comes_to_an_end():
    code = "out, inner = [], []\nout.append(inner)\ninner.append(out)\nout.append(user.password)"
    (route,) = graph(app("flask", showing(code))).routes
    assert not route.blind_spots
    assert "user.password" in {each.target for each in route.each_effect()}
