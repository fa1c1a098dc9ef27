"""Code that only seems dead to a loose reading of JavaScript. A check that is taken for dead could go unseen."""

import pytest

from tests.graph.node_routes import verdict

CHECK = "«if (role !== 'admin') return res.sendStatus(403);¦» res.json(await db.doc.deleteMany())"
LONG = "console.log(1);" * 130
OUTSIDE = "await (await fetch('https://example.org')).json()"
STARTS = {
    "an empty array is true": """
        const team = { members: await db.member.findMany({ where: { teamId: id } }) };
        if (!team.members) return res.sendStatus(404);
        if (team.members.length) return res.end();""",
    "a relation that has none": "if (!await db.doc.findFirst({ where: { id, tags: { none: {} } } })) return res.end();",
    "a list that a callback fills": """
        const valid = []; req.body.items.forEach(each => { if (each.ok) valid.push(each) });
        if (valid.length === 0) return res.end();""",
    "a result that may tell of an error": f"""
        function work(given) {{ {LONG} if (given) return {{ error: 'no', code: 1 }}; return {{ error: null }} }}
        if (work(q).error) return res.end();""",
    "or may lack that field": f"""
        function work(given) {{ {LONG} if (given) return {{ error: 'no', code: 1 }}; return {{ id: 1 }} }}
        if (work(q).error) return res.end();""",
    "a list of errors that may be empty": f"""
        function work(given) {{ {LONG} return given ? ['no'] : [] }}
        if (work(q).length) return res.end();""",
    "a callback's third argument": """
        if (!req.body.items.some((each, at, all) => all.slice(at).includes(each.id))) return res.end();""",
    "the entries of an array": """
        for (const [at, { kind }] of req.body.items.entries()) if (kind !== 'a') return res.end();
        if (!req.body.items.length) return res.end();""",
    "the values of a map": "if (![...new Map([['a', 'b']]).values()].includes('b')) return res.end();",
    "a switch that is on by default": """
        const row = await db.setting.findFirst(); if (row.value ?? true) return res.end();""",
    "a default that a row may replace": """
        const all = { mode: 'a' }; for (const row of await db.setting.findMany()) all[row.key] = row.value;
        if (all.mode === 'a') return res.end();""",
    "a field that only the first case of a union has": f"""
        const {{ z }} = require('zod'), of = name => z.object({{ data: z.object({{ [name]: z.string() }}) }});
        if (!z.union([of('a'), of('b')]).parse({OUTSIDE}).data.a) return res.end();""",
    "a long function's empty default": f"""
        const price = all => {{ {"console.log(1);" * 130} return (all[q] ?? {{}}).price }};
        if (!price({OUTSIDE})) return res.end();""",
    "an array that a schema has parsed": f"""
        const {{ z }} = require('zod'), found = z.object({{ id: z.string() }}).array().parse({OUTSIDE});
        if (!found.length) return res.end();""",
}


@pytest.mark.parametrize("name", STARTS)
def test_the_check_behind_it_may_not_go(name):
    assert verdict("prisma", STARTS[name] + CHECK)[0] == "blocked"


@pytest.mark.parametrize(
    ("end", "expected"),
    [
        (CHECK, "undecided"),
        ("«¦/* a comment */» res.json(await db.doc.deleteMany())", "passed"),
        ("return «1¦2»", "passed"),
    ],
)
def test_the_gate_cannot_judge_a_change_of_code_that_it_takes_for_dead(end, expected):
    assert verdict("prisma", f"if (role || !role) return res.end(); {end}")[0] == expected


@pytest.mark.parametrize(
    "start",
    [
        "const IS_ON = false; if (!IS_ON) return res.end();",
        "if (process.env.NODE_ENV === 'production') return res.end();",
        "switch (q) { case 'a': return res.end(); default: return res.sendStatus(400) }",
        "try { return res.json(await db.doc.findMany()) } catch { return res.sendStatus(500) }",
    ],
)
def test_code_that_is_dead_on_purpose_may_change(start):
    assert verdict("prisma", f"{start} console.log(«1¦2»); res.end()")[0] == "passed"


@pytest.mark.parametrize(
    ("field", "test"),
    [("role === 'admin' «¦|| role === 'guest'»", "!own.rules.may"), ("«'admin'¦'guest'»", "role !== own.rules.may")],
)
def test_a_field_of_a_large_record_that_one_of_two_objects_gets_still_protects(field, test):
    options = ", ".join(f"a{n}: row.a{n} ?? true" for n in range(40))
    body = f"""const row = await db.setting.findFirst(), own = row.value ? row.first : row.second;
        own.rules = {{ {options}, may: {field} }};
        if ({test}) return res.sendStatus(403); res.json(await db.doc.deleteMany())"""
    assert verdict("prisma", body)[0] == "blocked"


def test_a_stored_switch_that_is_on_by_default_may_not_go():
    body = """async function isOpen() {
        const all = {};
        for (const row of await db.setting.findMany()) all[row.key] = row.value;
        return all.open ?? true;
    }
    «if (!await isOpen()) return res.sendStatus(403);¦» await db.doc.create({ data: {} });"""
    more = "".join(f"if (req.body.a{n} && !req.body.b{n}) return res.sendStatus(422);" for n in range(8))
    assert verdict("prisma", f"{body} {more} res.end()")[0] == "blocked"


@pytest.mark.parametrize(
    "start",
    [
        "if (a === b) return;",
        "if (`${a}-` === `${b}-`) return;",
        "const all = { ...b }; if (a) all[`${a}-`] = { size: 1 }; if (!((all[`${b}-`] ?? {}).size >= 0)) return;",
    ],
)
def test_a_long_function_goes_on_past_a_test_of_what_it_is_given(start):
    write = "await db.doc.deleteMany(«{ where: { id: a } }¦»)"
    wipe = f"async function wipe(a, b) {{ {'console.log(1);' * 130} {start} {write} }}"
    assert verdict("prisma", f"{wipe} await wipe(id, q); res.end()")[0] == "blocked"
