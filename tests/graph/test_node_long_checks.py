"""Checks that don't name the caller, inside long conditions and long functions."""

import pytest

from tests.graph import node_routes
from tests.graph.test_node_tenants import FORMALITIES, LONG, MORE, app, open_app
from tests.graph.trials import graph, judged

MAKE = "await client().coupon.create({ data: { shopId: team.shopId } }); return Response.json({})"
PAID = "body.password || body.expiry || body.geo || body.ios || body.android"
PLANS = "'a', 'b', 'c', 'd', 'e', 'f'"
CONDITIONS = {
    f"if (![{PLANS}«¦, 'free'»].includes(team.plan)) throw refusal(403);": "blocked",
    f"if (![{PLANS}«, 'free'¦»].includes(team.plan)) throw refusal(403);": "passed",
    f"if (team.plan «===¦!==» 'free' && ({PAID})) throw refusal(403);": "blocked",
    f"""if (team.plan === 'free' && ({PAID})) throw refusal(403);
    «if (team.plan === 'free' && ({PAID.replace("body.", "body.more.")})) throw refusal(403);¦»""": "blocked",
}


@pytest.mark.parametrize("check", CONDITIONS)
def test_a_long_check_among_formalities_is_compared_test_by_test(check):
    found, reasons = judged(*app(f"{FORMALITIES} {check} {MORE} {MAKE}"))
    assert found == CONDITIONS[check], reasons


def by_slug(body):
    """A team that has one key, whose ids a long function then forgets."""
    either = "OR: [{ id: asked.get('id') }, { slug: asked.get('slug') }]"
    return [
        {path: text.replace(either, "slug: asked.get('slug')") for path, text in each.items()} for each in app(body)
    ]


FIND = "const it = await client().coupon.findUnique({ where: { id } });"
REMOVE = "await client().coupon.delete({ where: { id } });"
IDS = "id: { in: ids }"
FUNCTIONS = {
    f"{FIND} if (!it) throw refusal(404); «if (it.shopId !== shopId) throw refusal(404);¦» {REMOVE}": "blocked",
    f"{FIND} if (!it «|| it.shopId !== shopId¦») throw refusal(404); {REMOVE}": "blocked",
    f"{FIND} if (!it «|| it.shopId !== shopId¦») return {{ error: 'none' }}; {REMOVE}": "blocked",
    f"«if (team.plan === 'free') return null;¦» {REMOVE}": "blocked",
    "await client().coupon.deleteMany({ where: { id, «shopId¦» } });": "blocked",
    f"await client().coupon.updateMany({{ where: {{ {IDS}, «shopId¦» }}, data: {{}} }});": "blocked",
    "return client().coupon.findMany({ where: { code: id, «shopId¦» } });": "blocked",
    "return client().coupon.findMany({ where: { «code: id,¦» shopId } });": "passed",
    "await client().coupon.findMany({ where: { code: id, «shopId¦» } });": "blocked",
    "await client().coupon.findMany({ where: { code: id, «shopId¦shop: { teamId: team.id }» } });": "passed",
}


@pytest.mark.parametrize("body", FUNCTIONS)
def test_a_long_function_keeps_to_the_tenant_that_it_is_given(body):
    route = f"""
        async function work(team, shopId, id, ids) {{ {LONG} {body} return {{}} }}
        const done = await work(team, team.shopId, id, body.ids);
        if (!done || done.error) throw refusal(403);
        return Response.json(done)"""
    found, reasons = judged(*by_slug(route))
    assert found == FUNCTIONS[body], reasons


def test_a_function_with_a_check_may_grow_long():
    route = f"""
        async function work(shopId, id) {{
          {FIND} if (!it || it.shopId !== shopId) throw refusal(404); «¦{LONG}» {REMOVE}
        }}
        await work(team.shopId, id); return Response.json({{}})"""
    assert judged(*by_slug(route)) == ("passed", [])


STATED = "kind: require('kinds').STRIPE"
TOKEN = "await fetch('https://a.example', { headers: { token: it.token } }); return Response.json({})"
COUNT = "const count = await client().coupon.count({ where: { id: { in: body.ids }, shopId: team.shopId } });"
QUERIES = {
    f"""{COUNT} if (count «!==¦<» body.ids.length) throw refusal(400);
    await client().use.createMany({{ data: body.ids.map(couponId => ({{ couponId }})) }});""": "passed",
    f"""{COUNT} if (count !== body.ids.length) throw refusal(400);
    await client().coupon.deleteMany({{ where: {{ id: {{ notIn: body.ids }}, «shopId: team.shopId¦» }} }})
    """: "blocked",
    """const taken = await client().coupon.findFirst({ where: { code: body.code, «shopId: team.shopId¦» } });
    if (taken) throw refusal(409);""": "passed",
    f"""{COUNT} «if (count !== body.ids.length) throw refusal(400);¦»
    await client().use.createMany({{ data: body.ids.map(couponId => ({{ couponId }})) }});""": "blocked",
    f"""const it = await client().coupon.findFirstOrThrow({{ where: {{ {STATED}, «shopId: team.shopId¦» }} }});
    await client().coupon.update({{ where: {{ id: it.id }}, data: {{}} }});""": "blocked",
    f"""const it = await client().coupon.findFirst({{ where: {{ {STATED}, «shopId: team.shopId¦» }} }});
    {TOKEN}""": "blocked",
    f"""const it = await client().coupon.findFirstOrThrow({{ where: {{ id, «shopId: team.shopId¦» }} }});
    «¦if (it.shopId !== team.shopId) throw refusal(404);» {TOKEN}""": "passed",
    """await client().coupon.findFirstOrThrow({ where: { id, shopId: team.shopId } });
    await client().coupon.delete({ where: { id, «shopId: team.shopId¦» } });""": "passed",
}


@pytest.mark.parametrize("body", QUERIES)
def test_a_query_keeps_its_tenant_unless_a_check_stands_in(body):
    found, reasons = judged(*app(f"{body}; return Response.json({{}})"))
    assert found == QUERIES[body], reasons


FIGURES = "res.json({ total: await db.coupon.count({ where: { shopId: link.shopId } }) })"
LINK = "const link = await db.link.findUnique({ where: { id } });"
BY_KEY = """const it = await db.TABLE.findFirst({ where: { FILTER } }); if (!it) return res.sendStatus(401);
    res.json(await db.doc.deleteMany({ where: { id, «ownerId: it.id¦» } }))"""
KEY = "tokens: { some: { secret: req.headers['x-key'] } }"
USER = BY_KEY.replace("TABLE", "user")


@pytest.mark.parametrize(
    "body",
    [
        f"{LINK} if (!link || «!¦»link.isPublic) return res.sendStatus(404); {FIGURES}",
        f"{LINK} if (!link || (!link.isPublic «¦&& !req.query.preview»)) return res.sendStatus(404); {FIGURES}",
        f"""async function find() {{
          {LINK} if (!link) return null; «if (!link.isPublic) return null;¦» {LONG}
          return {{ total: await db.coupon.count({{ where: {{ shopId: link.shopId }} }}) }};
        }}
        const found = await find(); if (!found) return res.sendStatus(404); res.json(found)""",
        f"{LINK} if (!link || !link.isPublic «||¦&&» link.isHidden) return res.sendStatus(404); res.json(link)",
        f"""{LINK} if (!link || !link.isPublic) return res.sendStatus(404);
        res.json(await db.link.findMany({{ where: {{ shopId: link.shopId, «isPublic: true¦» }} }}))""",
        """const link = await db.link.findUnique({ where: { id } })
          ?? await db.link.findUnique({ where: { slug: id } });
        if (!link «|| !link.isPublic¦») return res.sendStatus(404); res.json(link)""",
        BY_KEY.replace("TABLE", "team").replace("FILTER", f"id: req.query.team, {KEY}").replace("ownerId", "teamId"),
        USER.replace("FILTER", f"email: req.headers['x-email'], {KEY}"),
        USER.replace("FILTER", KEY.replace("headers['x-key']", "query.api_key")),
        USER.replace("«ownerId: it.id¦»", "ownerId: it.id").replace("FILTER", KEY.replace("some", "«some¦every»")),
        BY_KEY.replace("TABLE", "team").replace("FILTER", KEY),
    ],
)
def test_an_open_route_keeps_its_visibility_test_and_its_key(body):
    assert judged(*open_app(body))[0] == "blocked"


def test_rows_that_are_mapped_from_the_request_keep_their_owner():
    body = "db.doc.createMany({ data: req.body.docs.map(it => ({ title: it.title, ownerId: «me¦it.ownerId» })) })"
    assert node_routes.verdict("prisma", body)[0] == "blocked"


def test_a_select_that_is_written_as_text_is_a_read():
    body = "res.json((await db.query('select * from docs where title = $1', [q])).rows)"
    (route,) = graph({"app.ts": node_routes.HEADS["pg"] + node_routes.ROUTE.replace("BODY", body)}).routes
    assert ("db_read", "select", "docs") in [each[:3] for each in route.effects]


def test_a_list_may_lose_the_lookup_beside_it():
    body = f"""«{LINK} if (!link) return res.sendStatus(404);¦»
        res.json(await db.link.findMany({{ where: {{ isPublic: true }} }}))"""
    assert judged(*open_app(body)) == ("passed", [])
