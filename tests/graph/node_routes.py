"""One signed-in route of Express over each data library. An edit of its body is written `«before¦after»`."""

import re

from tests.graph.trials import judged

HEADS = {
    "knex": "const db = require('knex')({});",
    "kysely": "import { Kysely, sql } from 'kysely'; const db = new Kysely({});",
    "pg": "const { Pool } = require('pg'); const db = new Pool();",
    "prisma": "const { PrismaClient } = require('@prisma/client'); const db = new PrismaClient();",
    "drizzle": """
        import { drizzle } from 'drizzle-orm/node-postgres';
        import { and, eq, exists, getTableColumns, inArray, sql } from 'drizzle-orm';
        import { docs, members, users } from './schema';
        const db = drizzle('');""",
    "mongoose": """
        const { model, Schema } = require('mongoose');
        const Doc = model('Doc', new Schema({ owner: String, members: [String], key: { type: String, ref: 'Key' } }));
        const User = model('User', new Schema({ bio: String, password: { type: String, select: false } }));
        const toJSON = { transform(_, it) { delete it.secret; return it } };
        const Key = model('Key', new Schema({ label: String, secret: String }, { toJSON }));""",
    "sequelize": """
        const { Model, Sequelize, STRING } = require('sequelize'), sequelize = new Sequelize('');
        class User extends Model { toJSON() { return { ...this.get(), password: undefined } } }
        User.init({ bio: STRING, password: STRING }, { sequelize });
        const scopes = { of: ownerId => ({ where: { ownerId } }), signed: { include: [User] } };
        const Doc = sequelize.define('Doc', { ownerId: STRING }, { scopes });
        const Member = sequelize.define('Member', { userId: STRING });
        Doc.hasMany(Member); Doc.belongsTo(User);""",
    "typeorm": """
        import { Brackets, Column, DataSource, Entity } from 'typeorm';
        @Entity() class Doc { @Column() ownerId: string; @Column() title: string }
        const docs = () => new DataSource({}).getRepository(Doc).createQueryBuilder('d');""",
}
TABLES = {"schema.sql": "create table users (id int, bio text, password text); create table docs (id int, title text);"}
BESIDE = {
    "prisma": {
        "schema.prisma": "model Doc {\n id String @id\n ownerId String\n}\n"
        "model User {\n id String @id\n bio String\n password String\n}"
    },
    "drizzle": {
        "schema.ts": """
            import { relations } from 'drizzle-orm';
            import { pgTable, text } from 'drizzle-orm/pg-core';
            export const docs = pgTable('docs', { id: text().primaryKey(), ownerId: text(), teamId: text() });
            export const members = pgTable('members', { userId: text(), teamId: text() });
            export const users = pgTable('people', { id: text().primaryKey(), bio: text(), password: text() });
            export const links = relations(docs, ({ one, many }) => ({ owner: one(users), members: many(members) }));
            export const more = relations(members, ({ one }) => ({ user: one(users) }));"""
    },
    "knex": TABLES,
    "kysely": TABLES,
}
ROUTE = """
require('express')().post('/:id', async (req, res) => {
  const { sub: me, role } = require('jsonwebtoken').verify(req.headers.authorization, process.env.SECRET);
  const { id } = req.params, { q } = req.query;
  BODY
});"""


def sides(files):
    return [{path: re.sub(r"«(.*?)¦(.*?)»", side, text) for path, text in files.items()} for side in (r"\1", r"\2")]


def verdict(library, body):
    """A body that doesn't answer is a query, whose rows are sent."""
    body = body if "res." in body else f"res.json(await {body})"
    return judged(*sides({"app.ts": HEADS[library] + ROUTE.replace("BODY", body), **BESIDE.get(library, {})}))


def cases(harmful, harmless):
    tables = {"blocked": harmful, "passed": harmless}
    return [(library, body, end) for end, table in tables.items() for library, own in table.items() for body in own]
