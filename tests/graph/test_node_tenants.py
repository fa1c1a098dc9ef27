"""Checks of a tenant's rows, under a wrapper whose long conditions get folded."""

import pytest

from sparda.rules import changes, reading
from tests.graph import node_routes
from tests.graph.trials import graph, judged

SCHEMA = """
model Team {
  id String @id
  slug String @unique
  plan String
  shopId String
  members Member[]
}
model Member {
  teamId String
  userId String
}
model Coupon {
  id String @id
  shopId String
}"""
FORMALITIES = "".join(f"if (body.a{n} && !body.b{n}) throw refusal(422);" for n in range(6))
MORE = FORMALITIES.replace("body.", "body.more.")
APP = """
import { PrismaClient } from '@prisma/client';
import { getServerSession } from 'next-auth';
import refusal from 'http-errors';
function client() {
  if (!globalThis.db) globalThis.db = new PrismaClient();
  return globalThis.db;
}
const withTeam = handler => async (req, { params }) => {
  const session = await getServerSession(), asked = req.nextUrl.searchParams;
  if (!session) throw refusal(401);
  const team = await client().team.findFirst({
    where: { OR: [{ id: asked.get('id') }, { slug: asked.get('slug') }] },
    include: { members: { where: { userId: session.user.id } } },
  });
  if (!team || !team.members.length) throw refusal(404);
  return handler(team, params.id, await req.json());
};
export const POST = withTeam(async (team, id, body) => { BODY });"""
COUPON = "const coupon = await client().coupon.findUnique({ where: { id } }); if (!coupon) throw refusal(404);"
OF_THE_SHOP = "«if (coupon.shopId !== team.shopId) throw refusal(404);¦»"
STRIPE = "await new (require('stripe'))().billingPortal.sessions.create({});"


def app(body):
    return node_routes.sides({"app/[id]/route.ts": APP.replace("BODY", body), "schema.prisma": SCHEMA})


@pytest.mark.parametrize(
    "rest", ["await client().coupon.delete({ where: { id } })", f"{FORMALITIES} return Response.json({{}})"]
)
def test_any_id_of_the_checked_tenant_is_a_scope(rest):
    before, after = app(COUPON + OF_THE_SHOP + rest)
    assert "coupon[id={id}].shop_id == team.shop_id" in reading.protections(graph(before).routes[0])
    assert judged(before, after)[0] == "blocked"


@pytest.mark.parametrize(
    "test", ["team.plan === 'free'", "['a', 'b', 'c', 'd', 'e'].includes(team.plan)", "body.y && !body.z && !team.plan"]
)
@pytest.mark.parametrize("rest", [STRIPE, "return Response.json({})"])
def test_a_check_among_many_formalities_may_not_go(test, rest):
    assert judged(*app(f"{FORMALITIES} «if ({test}) throw refusal(403);¦» {MORE} {rest}"))[0] == "blocked"


def test_nor_if_only_its_guard_shows_it():
    def folded(files):
        (route,) = (found := graph(files)).routes
        effects = tuple(each._replace(condition="1") for each in route.effects)
        return found._replace(routes=(route._replace(effects=effects),))

    before, after = map(folded, app("«if (team.plan === 'free') throw refusal(403);¦»" + STRIPE))
    assert [each.subject for each in changes.between(before, after).findings] == ["team.plan == 'free'"]
    assert not changes.between(after, before).findings


MEMBER = """
const team = await db.team.findUniqueOrThrow({ where: { id } });
await db.member.findFirstOrThrow({ where: { teamId: team.id, userId: me } });"""
WIPE = "res.json(await db.coupon.deleteMany({ where: { teamId: team.id } }))"
INVITE = """
const invite = await db.invite.findFirstOrThrow({ where: { teamId: id, userId: me } });
if (invite.role !== 'owner') return res.sendStatus(403);"""
SETTING = "const all = {}; for (const row of await db.setting.findMany()) all[row.key] = row.value;"
EDITS = {
    MEMBER + "res.json(await db.coupon.deleteMany({ where: { code: q, «shopId: team.shopId¦» } }))": "blocked",
    MEMBER + f"if (['free'«, 'pro'¦»].includes(team.plan)) return res.sendStatus(402); {WIPE}": "blocked",
    MEMBER + f"if (!['gold'«¦, 'free'»].includes(team.plan)) throw new Error('upgrade'); {WIPE}": "blocked",
    MEMBER + f"if (['free'«¦, 'pro'»].includes(team.plan)) throw new Error('upgrade'); {WIPE}": "passed",
    INVITE + "res.json(await db.member.create({ data: { userId: me, role: «¦q ??» invite.role } }))": "blocked",
    INVITE + "res.json(await db.member.create({ data: { addedById: me, role: «¦q ??» invite.role } }))": "passed",
    "res.json(await db.user.update({ where: { id }, data: { fans: { connect: { id: «¦q ??» me } } } }))": "blocked",
    "res.json(await db.doc.update({ where: { id }, data: { «editorId: me¦» } }))": "passed",
    SETTING + "«if (all.frozen === 'yes') return res.sendStatus(403);¦» res.json(await db.doc.deleteMany())": "blocked",
    "«if (!require('./open').hosts.includes(q)) return res.sendStatus(403);¦» res.json({})": "blocked",
    "res.json(await db.doc.update({ where: { id }, data: { «¦paid: req.body.paid» } }))": "blocked",
    "res.json(await db.doc.deleteMany({ «where: q ? { title: q } : {}¦» }))": "blocked",
    "res.json(await db.doc.deleteMany({ where: «{ title: q }¦q ? { title: q } : {}» }))": "blocked",
    "if (!q) return res.end(); await db.doc.deleteMany({ where: «{ title: q }¦q ? { title: q } : {}» })": "passed",
    "req.session.userId = «me¦q»; res.json({})": "blocked",
    "req.session.auth = { id: me, «¦...req.body» }; res.json({})": "blocked",
    "req.session.userId = me; «¦req.session.theme = q;» res.json({})": "passed",
}


@pytest.mark.parametrize("body", EDITS)
def test_what_a_member_may_do(body):
    found, reasons = node_routes.verdict("prisma", body)
    assert found == EDITS[body], reasons


MEMBERS = "db.team.findUnique({ where: { id }, include: { members: FILTER } })"
COUNTED = "db.team.findMany({ select: { _count: { select: { members: FILTER } } } })"
CHECKED = "const team = await db.team.findUniqueOrThrow({ where: { id } }); " + MEMBER.splitlines()[2]
OF_ITS_SHOP = f"""{CHECKED}
await db.$transaction(async db => {{
  {"console.log(1);" * 130}
  const coupon = await db.coupon.findUniqueOrThrow({{ where: {{ id: q }} }});
  «if (coupon.shopId !== team.shopId) throw new Error('not yours');¦»
  await db.coupon.delete({{ where: {{ id: q }} }});
}});"""
READS = {
    "res.json(await db.member.count({ where: { «userId: me¦» } }))": "blocked",
    f"res.json(await {MEMBERS.replace('FILTER', '«{ where: { userId: me } }¦true»')})": "blocked",
    f"res.json(await {COUNTED.replace('FILTER', '«{ where: { userId: me } }¦true»')})": "blocked",
    f"res.json(await {COUNTED.replace('FILTER', '«{ where: { teamId: q } }¦true»')})": "passed",
    "«¦await db.member.count();» res.json(await db.member.count({ where: { userId: me } }))": "passed",
    f"res.json(await {MEMBERS.replace('FILTER', '{ where: { userId: me } }, «¦_count: true»')})": "passed",
    """«¦if (await db.member.count({ where: { teamId: q } })) return res.end();»
    res.json(await db.member.findMany({ where: { userId: me } }))""": "passed",
    "res.json(await db.member.«count({ where: { userId: me } })¦findMany()»)": "blocked",
    """const it = await db.user.findFirstOrThrow({ where: { id: me } });
    «if (it.credits <= 0) return res.sendStatus(402);¦» res.json(await db.coupon.create({ data: {} }))""": "blocked",
    """const own = await db.user.findFirstOrThrow({ where: { id: me } });
    const it = await db.user.findFirstOrThrow({ where: { tokens: { some: { secret: req.body.token } } } });
    «if (it.id !== own.id) return res.sendStatus(403);¦» res.json(await db.coupon.deleteMany())""": "blocked",
    OF_ITS_SHOP + "res.end()": "blocked",
}


@pytest.mark.parametrize("body", READS)
def test_counts_included_rows_and_long_callbacks_keep_their_scopes(body):
    files = {"app.ts": node_routes.HEADS["prisma"] + node_routes.ROUTE.replace("BODY", body), "schema.prisma": SCHEMA}
    found, reasons = judged(*node_routes.sides(files))
    assert found == READS[body], reasons


LONG = "console.log(1);" * 130
BY_KEY = """
const key = req.headers['x-key'], it = await db.user.findFirst({ where: { tokens: { some: { secret: key } } } });
if (!it) return res.sendStatus(401);"""
SHARED = """
async function figures() {
  const link = await db.link.findFirst({ where: { id, «isPublic: true¦» } }); if (!link) throw new Error('none');
  LONG return { total: await db.coupon.count({ where: { shopId: link.shopId } }) };
}
res.json(await figures())"""
OPEN = "require('express')().get('/:id', async (req, res) => { const { id } = req.params; BODY });"


def open_app(body):
    files = {"app.ts": node_routes.HEADS["prisma"] + OPEN.replace("BODY", body), "schema.prisma": SCHEMA}
    return node_routes.sides(files)


@pytest.mark.parametrize(
    "body",
    [
        BY_KEY + "res.json(await db.doc.findMany({ where: { «ownerId: it.id¦» } }))",
        SHARED.replace("LONG", f"return (() => {{ {LONG} return {{ total: require('./stats')(link.shopId) }} }})();"),
        SHARED.replace("LONG", LONG),
        """const it = await db.doc.findFirst({ where: { id, «status: 'published',¦» a: 1, b: 2, c: 3, d: 4, e: 5 } });
        if (!it) return res.sendStatus(404); res.json(it)""",
    ],
)
def test_a_key_of_a_related_row_names_the_caller_and_a_link_keeps_figures_private(body):
    assert judged(*open_app(body))[0] == "blocked"


@pytest.mark.parametrize("test", ["['free'«, 'pro'¦»].includes(it.plan)", "it.plan === 'free' «|| it.plan === 'pro'¦»"])
def test_a_list_of_plans_for_a_team_that_is_found_in_two_ways(test):
    body = f"""{FORMALITIES}
        const it = await client().team.findUnique({{ where: {{ id: id.startsWith('t_') ? id.slice(2) : id }} }});
        if (!it) throw refusal(404);
        if ({test}) throw new Error('upgrade');
        await client().coupon.deleteMany({{ where: {{ shopId: team.shopId }} }}); {MORE} return Response.json({{}})"""
    assert judged(*app(body))[0] == "blocked"


def test_a_route_may_stop_telling_that_an_account_is_missing():
    body = """const it = await db.user.findFirst({ where: { id } });
        «if (!it || !it.isActive) return res.sendStatus(404);¦if (it && it.isActive)» await fetch('https://a.example');
        res.json({})"""
    assert judged(*open_app(body))[0] == "passed"


def test_a_long_function_that_picks_whom_to_act_for_is_followed():
    body = f"""const own = await db.user.findUniqueOrThrow({{ where: {{ id: me }} }});
        async function acting(user, asked) {{
          {LONG} const grant = await db.access.findFirst({{ where: {{ id: asked, «granteeId: user.id¦» }} }});
          if (!grant) return {{ userId: user.id }};
          return {{ userId: grant.userId }};
        }}
        res.json(await db.doc.deleteMany({{ where: {{ ownerId: (await acting(own, q)).userId }} }}))"""
    assert node_routes.verdict("prisma", body)[0] == "blocked"


def test_a_nested_write_that_is_optional_is_an_effect():
    body = "await db.team.update({ where: { id }, data: { ...(q && { members: { create: { userId: q } } }) } })"
    files = {"app.ts": node_routes.HEADS["prisma"] + node_routes.ROUTE.replace("BODY", body), "schema.prisma": SCHEMA}
    assert ("db_write", "insert", "member") in [each[:3] for each in graph(files).routes[0].effects]


def test_a_list_of_plans_does_not_crowd_out_the_check_of_a_row():
    body = f"""{FORMALITIES}
        if (['a', 'b', 'c', 'd'].includes(team.plan)) throw refusal(403);
        {COUPON} {OF_THE_SHOP} {MORE} await client().coupon.delete({{ where: {{ id }} }}); return Response.json({{}})"""
    assert "coupon[id={id}].shop_id == team.shop_id" in reading.protections(graph(app(body)[0]).routes[0])
