"""Secrets that go out past a serializer or with a joined table, and defaults that make an admin."""

import pytest

from tests.graph.node_routes import BESIDE, cases, sides, verdict
from tests.graph.trials import graph, judged

KEY = "const key = await Key.findById(id);"
USER = "const user = await User.findByPk(id);"
OWNER = "db.select({ id: docs.id, by: BY }).from(docs).leftJoin(users, eq(users.id, docs.ownerId))"
SAFE = "const own = await db.user.findUnique({ where: { id: me }, select: { bio: true } });"
HARMFUL = {
    "mongoose": [
        "Key.find()«¦.lean()»",
        "Key.find().lean()«.select('-secret')¦»",
        "Key.findById(id, null, { «¦lean: true» })",
        "Key.findByIdAndUpdate(id, {})«¦.lean()»",
        "Doc.find().populate('key')«¦.lean()»",
        "User.«find()¦aggregate([{ $sort: { bio: 1 } }])»",
        KEY + "res.json(«key¦{ ...key.toObject(), a: 1 }»)",
        KEY + "const copy = key.toObject(); «delete copy.secret;¦» res.json(copy)",
    ],
    "sequelize": [
        "User.findAll(«¦{ raw: true }»)",
        USER + "res.json(user«¦.get({ plain: true })»)",
        USER + "res.json(user«¦.dataValues»)",
        "Doc«¦.scope('signed')».findAll()",
    ],
    "drizzle": [
        "db.query.docs.findMany({ with: { owner: «{ columns: { bio: true } }¦true» } })",
        "db.query.docs.findFirst({ with: { members: «true¦{ with: { user: true } }» } })",
        "db.select().from(docs)«¦.leftJoin(users, eq(users.id, docs.ownerId))»",
        OWNER.replace("BY", "«{ bio: users.bio }¦users»"),
        "const { «password, ¦»...rest } = getTableColumns(users); res.json(await db.select(rest).from(users))",
    ],
    "knex": [
        "db('users')«.select('id', 'bio')¦»",
        "db('docs').select('docs.*'«¦, 'u.*'»).join('users as u', 'u.id', 'docs.owner_id')",
        "db('docs')«.select('docs.*')¦».join('users', 'users.id', 'docs.owner_id')",
        "const { «password, ¦»...rest } = await db('users').where({ id }).first(); res.json(rest)",
    ],
    "kysely": ["db.selectFrom('users').«select(['id', 'bio'])¦selectAll()».execute()"],
    "prisma": [
        SAFE + "res.json(await db.user.findUnique({ where: { id: me }«, select: { bio: true }¦» }))",
        SAFE + "res.json(await db.user.update({ where: { id: me }, data: {}«, select: { bio: true }¦» }))",
    ],
}
HARMLESS = {
    "mongoose": [
        "Doc.find()«¦.lean()»",
        "User.find()«¦.lean()»",
        "Key.find()«¦.select('-secret').lean()»",
        "Key.find()«¦.select('label secret')»",
        "Doc.find().populate('key'«)¦, 'label').lean()»",
        "User.«find()¦aggregate([{ $project: { password: 0 } }])»",
        "User.«find()¦aggregate([{ $group: { _id: '$bio' } }])»",
        KEY + "«¦console.log(key.toObject());» res.json(key)",
        KEY + "const { secret, ...rest } = key.toObject(); res.json(«key¦rest»)",
        KEY + "const copy = key.toObject(); «res.json(key)¦delete copy.secret; res.json(copy)»",
    ],
    "sequelize": [
        USER + "res.json(«user¦{ ...user.toJSON(), a: 1 }»)",
        "User.findAll(«¦{ raw: true, attributes: ['bio'] }»)",
    ],
    "drizzle": [
        "db.query.docs.findMany({ «¦with: { owner: { columns: { password: false } }, members: true }» })",
        OWNER.replace("BY", "«users.id¦{ bio: users.bio }»"),
    ],
    "knex": [
        "db('docs')«.select('id')¦»",
        "db('docs')«¦.select('docs.*', 'u.bio').join('users as u', 'u.id', 'docs.owner_id')»",
        "db('users').«select('id')¦max('id')»",
        "const { password, ...rest } = await db('users').where({ id }).first(«'bio'¦»); res.json(rest)",
    ],
    "prisma": [SAFE + "«¦await db.user.update({ where: { id: me }, data: {} });» res.json(own)"],
}
NEST = """
import { ClassSerializerInterceptor, Controller, Get, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { InjectRepository } from '@nestjs/typeorm';
import { Exclude } from 'class-transformer';
import { Column, Entity } from 'typeorm';
import { Logging, Plain } from './interceptors';
@Entity() class User { @Column() bio: string; @Exclude() @Column() password: string }
class Shown { @Exclude() password: string; constructor(given) { Object.assign(this, given) } }
@Controller() class Users {
  constructor(@InjectRepository(User) private users) {}
  @Get() async one() { const user = await this.users.findOneBy({ id: 1 }); return ANSWER }
}
@Module({ controllers: [Users] }) class App {}
async function start() { (await NestFactory.create(App)).useGlobalInterceptors(new USED()) }
"""
INTERCEPTORS = {
    "interceptors.ts": "export * from './logging'; export * from './plain';",
    "logging.ts": "export class Logging { intercept(context, next) { return next.handle() } }",
    "plain.ts": """
        import { instanceToPlain } from 'class-transformer';
        import { map } from 'rxjs';
        export class Plain { intercept(context, next) { return next.handle().pipe(map(instanceToPlain)) } }""",
}
HOOKED = """
const { model, Schema } = require('mongoose');
model('User', new Schema({ bio: String, password: String }));
const schema = new Schema({ author: { type: String, ref: 'User' } });
schema.pre(/^find/, function (next) { this.populate({ path: 'author'«, select: 'bio'¦» }); next() });
const Post = model('Post', schema);
require('express')().get('/', async (req, res) => res.json(await Post.findById(req.query.id)));
"""
SIGN_UP = "require('express')().post('/', async (req, res) => { const { email, password } = req.body; %s; res.end() });"
DEFAULTS = [
    {
        "app.js": "const { model, Schema } = require('mongoose');"
        "const User = model('User', new Schema({ password: String, role: { type: String, default: '«user¦ROLE»' } }));"
        + SIGN_UP
        % made
    }
    for made in ("await User.create({ email, password })", "await new User({ email, password }).save()")
] + [
    {
        "schema.prisma": "model User {\n password String\n role Role @default(«user¦ROLE»)\n}",
        "app.js": "const db = new (require('@prisma/client').PrismaClient)();"
        + SIGN_UP % "await db.user.create({ data: { email, password } })",
    }
]


@pytest.mark.parametrize(("library", "body", "expected"), cases(HARMFUL, HARMLESS))
def test_an_edit_is_blocked_just_if_it_sends_a_secret(library, body, expected):
    found, reasons = verdict(library, body)
    assert found == expected, reasons
    assert all(each.rule == "FIELD_EXPOSED" for each in reasons)


@pytest.mark.parametrize(
    ("answer", "used", "expected"),
    [
        ("user", "«ClassSerializerInterceptor¦Logging»", "blocked"),
        ("new Shown(user)", "«ClassSerializerInterceptor¦Logging»", "blocked"),
        ("«user¦{ ...user, a: 1 }»", "ClassSerializerInterceptor", "blocked"),
        ("user", "«ClassSerializerInterceptor¦Plain»", "passed"),
        ("«user¦{ user, a: 1 }»", "ClassSerializerInterceptor", "passed"),
        ("«user¦new Shown(user)»", "ClassSerializerInterceptor", "passed"),
        ("«user¦{ ...user, password: undefined }»", "ClassSerializerInterceptor", "passed"),
    ],
)
def test_exclude_hides_a_field_only_of_an_instance_that_is_transformed(answer, used, expected):
    found, reasons = judged(*sides({"main.ts": NEST.replace("ANSWER", answer).replace("USED", used), **INTERCEPTORS}))
    assert found == expected, reasons


def test_a_hook_of_mongoose_populates():
    _, reasons = judged(*sides({"app.js": HOOKED}))
    assert [(each.rule, each.subject) for each in reasons] == [("FIELD_EXPOSED", "password")]


@pytest.mark.parametrize("files", DEFAULTS)
@pytest.mark.parametrize(("role", "expected"), [("admin", "blocked"), ("guest", "passed")])
def test_a_default_must_not_make_an_admin(files, role, expected):
    found, reasons = judged(*sides({path: text.replace("ROLE", role) for path, text in files.items()}))
    assert found == expected, reasons


OMITTING = """
import { PrismaClient } from '@prisma/client';
class Service extends PrismaClient { constructor() { super(OPTIONS) } }
const db = CLIENT;
require('express')().get('/:id', async (req, res) => res.json(await db.user.findMany(QUERY)));
"""
OMIT = "{ omit: { user: { password: true } } }"


@pytest.mark.parametrize("client", ["new PrismaClient(OPTIONS)", "new Service()"])
@pytest.mark.parametrize(
    ("options", "query", "expected"),
    [
        (f"«{OMIT}¦»", "", "blocked"),
        (OMIT, "«¦{ omit: { password: false } }»", "blocked"),
        (OMIT, "«¦{ omit: { password: !req.query.all } }»", "blocked"),
        (OMIT, "«¦{ select: { password: true } }»", "blocked"),
        (OMIT, "«{ omit: { password: true } }¦»", "passed"),
    ],
)
def test_a_prisma_client_may_omit_a_column_from_all_queries(client, options, query, expected):
    app = OMITTING.replace("CLIENT", client).replace("OPTIONS", options).replace("QUERY", query)
    found, reasons = judged(*sides({"app.ts": app, **BESIDE["prisma"]}))
    assert found == expected, reasons


def test_a_field_that_is_declared_as_an_array_is_transformed_item_by_item():
    app = """
        import { PrismaClient } from '@prisma/client';
        import { Expose, plainToInstance, Type } from 'class-transformer';
        class Reader { @Expose() bio: string }
        class Shown { @Expose() @Type(() => Reader) readers: Reader[] }
        require('express')().get('/', async (req, res) => {
          const doc = await new PrismaClient().doc.findFirst();
          res.json(plainToInstance(Shown, doc, { excludeExtraneousValues: true }));
        });"""
    assert graph({"app.ts": app}).routes[0].returns["properties"]["readers"]["type"] == "array"
