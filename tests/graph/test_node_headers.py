"""Middleware that tells a handler who calls by a header, which a caller could also send."""

import pytest

from tests.graph import node_routes
from tests.graph.trials import graph, judged

MIDDLEWARE = """
import { jwtVerify } from 'jose';
import { NextResponse } from 'next/server';
export async function middleware(request) {
  const { payload } = await jwtVerify(request.cookies.get('token').value, process.env.KEY), me = payload.sub;
  PASS
}"""
HANDLER = """
import { PrismaClient } from '@prisma/client';
import { headers } from 'next/headers';
export async function DELETE(request) {
  await new PrismaClient().doc.deleteMany({ where: { draft: true, ownerId: READ } });
  return new Response();
}"""
COPY = "const headers = new Headers(request.headers); headers.set('X-User-Id', me);"
ON = "return NextResponse.next({ request: { headers } })"
WAYS = [
    f"{COPY} {ON}",
    "request.headers.set('x-user-id', me); return NextResponse.next({ request })",
    COPY + "return require('a-policy').apply(NextResponse.next({ request: { headers } }))",
    f"const {{ headers }} = request; headers.set('x-user-id', me); {ON}",
    "const answer = NextResponse.next(); answer.headers.set('x-user-id', me); return answer",
]
FORGEABLE = [
    "return NextResponse.next()",
    f"{COPY} return NextResponse.next()",
    "request.headers.set('x-user-id', me); return NextResponse.next()",
    COPY.replace("headers.set", "if (!headers.has('x-user-id')) headers.set") + ON,
    COPY.replace("X-User-Id", "x-user") + ON,
    COPY + "const as = request.nextUrl.searchParams.get('as'); if (as) headers.set('x-user-id', as);" + ON,
    COPY + "const unused = NextResponse.next({ request: { headers } }); return NextResponse.next()",
]
READS = ["request.headers.get('x-user-id')", "(await headers()).get('X-User-ID')"]


def app(way, read=READS[0]):
    return {"middleware.ts": MIDDLEWARE.replace("PASS", way), "app/docs/route.ts": HANDLER.replace("READ", read)}


@pytest.mark.parametrize("read", READS)
@pytest.mark.parametrize("way", WAYS)
def test_next_names_the_caller_in_each_way(way, read):
    assert "doc.owner_id == token.sub" in [each.text for each in graph(app(way, read)).routes[0].tests]
    assert judged(app(WAYS[0]), app(way, read)) == ("passed", [])


@pytest.mark.parametrize("way", FORGEABLE)
def test_next_may_not_leave_the_header_to_the_caller(way):
    assert judged(app(WAYS[0]), app(way))[0] == "blocked"


@pytest.mark.parametrize("read", ["req.headers['x-user-id']", "req.get('X-User-Id')"])
def test_express(read):
    body = f"«req.headers['x-user-id'] = me;¦» res.json(await db.doc.findMany({{ where: {{ ownerId: {read} }} }}))"
    assert node_routes.verdict("prisma", body)[0] == "blocked"
