"""Checks that a model declares, caches, and callers who come by a token."""

import pytest

from tests.graph.node_routes import HEADS, sides, verdict
from tests.graph.trials import graph, judged

ROUTE = {"app.ts": "require('express')().get('/', (req, res) => res.json({}))"}
CHECKS = [
    """import { Check, Column, Entity } from 'typeorm';
    @Entity() «@Check('"points" >= 0')¦» export class Wallet { @Column() points: number }""",
    """import { check, integer, pgTable } from 'drizzle-orm/pg-core'; import { sql } from 'drizzle-orm';
    export const wallets = pgTable('wallets', { points: integer() }, it => [«check('a', sql`${it.points} >= 0`)¦»]);""",
    """import { model } from '@medusajs/framework/utils';
    export const Wallet = model.define('wallet', { points: model.number() })«.checks([it => `${it.points} >= 0`])¦»;""",
]


@pytest.mark.parametrize("model", CHECKS)
def test_a_check_that_a_model_loses_is_named(model):
    (finding,) = judged(*sides(ROUTE | {"wallet.ts": model}))[1]
    assert finding.message.endswith("has lost its constraint check (points>=0).")


@pytest.mark.parametrize(("key", "expected"), [("`${me}:${id}`", "passed"), ("id", "blocked")])
@pytest.mark.parametrize(
    "lookup",
    [
        "const doc = await db.doc.findFirst({ where: { id, ownerId: me } });",
        "const doc = await db.doc.findUnique({ where: { id } }); if (doc.ownerId !== me) return res.sendStatus(404);",
    ],
)
def test_what_is_cached_for_the_caller_has_the_caller_in_its_key(lookup, key, expected):
    start = f"const cache = require('lru-cache'), hit = cache.get({key}); if (hit) return res.json(hit);"
    assert verdict("prisma", f"«¦{start}» {lookup} «¦cache.set({key}, doc);» res.json(doc)")[0] == expected


def test_the_user_of_a_token_and_of_a_session_are_one_caller():
    code = """
        import { getServerSession } from 'next-auth';
        export async function GET(request) {
          const key = request.headers.get('authorization');
          const token = key && await db.apiToken.findUnique({ where: { key }, include: { user: true } });
          const me = key ? token?.«userId¦user.id» : (await getServerSession())?.user.id;
          if (!me) return new Response(null, { status: 401 });
          return Response.json(await db.doc.findMany({ where: { ownerId: me } }));
        }"""
    before, after = sides({"app/docs/route.ts": HEADS["prisma"] + code})
    assert [each.text for each in graph(before).routes[0].tests if "owner_id" in each.text] == [
        "doc.owner_id == caller.id"
    ]
    assert judged(before, after) == ("passed", [])


def test_a_workflow_that_is_told_of_the_caller_only_when_there_is_one_stays_open():
    code = """
        import { createCartWorkflow } from '@medusajs/core-flows';
        export const POST = async (req, res) => {
          const input = req.query.plain ? null : {};
          if (req.auth_context?.actor_id) input.customer = { id: req.auth_context.actor_id };
          await createCartWorkflow(req.scope).run({ input });
          res.json({});
        }"""
    manifest = {"package.json": '{"dependencies": {"@medusajs/medusa": "2"}}'}
    files = manifest | {"src/api/store/ping/route.ts": "export const GET = (req, res) => res.json({})"}
    found = judged(files, files | {"src/api/store/carts/route.ts": code})[1]
    assert [each.rule for each in found] == ["UNGUARDED_MUTATION"]
