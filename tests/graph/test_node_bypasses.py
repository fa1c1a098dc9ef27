"""Guards that a caller can get around, and writes that are spelled in rarer ways."""

import pytest

from tests.graph.node_routes import BESIDE, HEADS, sides
from tests.graph.trials import judged

OPEN = "\nrequire('express')().post('/', async (req, res) => { «¦await WRITE;» res.end() });"
REPOSITORY = "new DataSource({}).getRepository(Doc)"
WRITES = [
    ("mongoose", "Doc.bulkWrite(req.body)"),
    ("mongoose", "Doc.collection.deleteMany({})"),
    ("mongoose", "Doc.find().updateMany({ owner: 'a' })"),
    ("mongoose", "Doc.findById(req.body.id, (error, doc) => doc.save(() => {}))"),
    ("sequelize", "Doc.findOrCreate({ where: { ownerId: req.body.id } })"),
    ("sequelize", "Doc.truncate()"),
    ("typeorm", f"{REPOSITORY}.clear()"),
    ("typeorm", f"{REPOSITORY}.restore(1)"),
    ("typeorm", f"{REPOSITORY}.manager.query('delete from doc')"),
    ("drizzle", "db.batch([db.delete(docs)])"),
    ("knex", "db('docs').increment('views', 1)"),
    ("kysely", "sql`delete from docs`.execute(db)"),
]
NEST = """
import { Controller, Delete, Module, UseGuards } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { AuthGuard } from '@nestjs/passport';
import { PrismaClient } from '@prisma/client';
class Guard extends AuthGuard('jwt') { async canActivate(context) { BODY } }
@Controller() class Notes { @UseGuards(Guard) @Delete() all() { return new PrismaClient().note.deleteMany() } }
@Module({ controllers: [Notes] }) class App {}
async function start() { await NestFactory.create(App) }
"""
ROLES = "await super.canActivate(context); const { user } = context.switchToHttp().getRequest(); return ['admin']"
MIDDLEWARE = """
import { jwtVerify } from 'jose';
export async function middleware(request) { AWAIT jwtVerify(request.headers.get('token'), KEY) }
export const config = { matcher: [{ source: '/api/:path*', MORE }] };
"""
ROUTE = """
import { PrismaClient } from '@prisma/client';
export async function DELETE() { await new PrismaClient().note.deleteMany(); return new Response() }
"""


def nest(body):
    return {"main.ts": NEST.replace("BODY", body)}


def next_js(wait="await", key="process.env.SECRET", more=""):
    text = MIDDLEWARE.replace("AWAIT", wait).replace("KEY", key).replace("MORE", more)
    return {"middleware.ts": text, "app/api/notes/route.ts": ROUTE}


@pytest.mark.parametrize(("library", "write"), WRITES)
def test_a_new_write_needs_a_guard(library, write):
    _, reasons = judged(*sides({"app.ts": HEADS[library] + OPEN.replace("WRITE", write), **BESIDE.get(library, {})}))
    assert [each.rule for each in reasons] == ["UNGUARDED_MUTATION"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (nest("«await ¦»super.canActivate(context); return true"), "blocked"),
        (nest(ROLES + ".«some¦filter»(role => role === user.role)"), "blocked"),
        (nest(ROLES + ".«some(role => role === user.role)¦filter(role => role === user.role).length > 0»"), "passed"),
        (next_js(wait="«await¦»"), "blocked"),
        (next_js(key="«¦request.headers.get('key') || »process.env.SECRET"), "blocked"),
        (next_js(more="«¦missing: [{ type: 'header', key: 'purpose' }]»"), "blocked"),
        (next_js(more="«¦locale: false»"), "passed"),
    ],
)
def test_an_edit_is_blocked_just_if_a_caller_can_get_around_the_guard(files, expected):
    found, reasons = judged(*sides(files))
    assert found == expected, reasons
