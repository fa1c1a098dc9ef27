"""One owner-scoped delete, written with each of Node's data libraries."""

import pytest

from sparda.rules import obligations, reading
from tests.graph.trials import graph, judged

APP = """
const express = require('express');
const jwt = require('jsonwebtoken');
SETUP
const app = express();
function signedIn(req, res, next) {
  try {
    req.user = jwt.verify(req.headers.authorization, process.env.JWT_SECRET);
  } catch (error) {
    return res.status(401).end();
  }
  next();
}
app.delete('/notes/:id', signedIn, async (req, res) => {
  await WRITE;
  res.status(204).end();
});
app.listen(3000);
"""
PRISMA = "model Notes {\n  id Int @id\n  ownerId Int\n}\n"
# The set-up, and the write with its scope between « and ».
STORES = {
    "prisma": (
        "const { PrismaClient } = require('@prisma/client'); const db = new PrismaClient();",
        "db.notes.deleteMany({ where: { id: req.params.id«, ownerId: req.user.sub» } })",
    ),
    "prisma's typed tag": (
        "const { PrismaClient } = require('@prisma/client'); const db = new PrismaClient();",
        "db.$queryRaw<{ a: 1; }[]>`DELETE FROM notes WHERE id = ${req.params.id}« AND owner_id = ${req.user.sub}»`",
    ),
    "knex": (
        "const db = require('knex')({ client: 'pg' });",
        "db('notes').where({ id: req.params.id })«.andWhere('owner_id', req.user.sub)».del()",
    ),
    "kysely": (
        "const { Kysely } = require('kysely'); const db = new Kysely({});",
        "db.deleteFrom('notes').where('id', '=', req.params.id)«.where('owner_id', '=', req.user.sub)».execute()",
    ),
    "drizzle": (
        "const { drizzle } = require('drizzle-orm/node-postgres'); const { and, eq } = require('drizzle-orm');"
        "const { pgTable, integer } = require('drizzle-orm/pg-core'); const db = drizzle(process.env.URL);"
        "const notes = pgTable('notes', { id: integer('id').primaryKey(), ownerId: integer('owner_id') });",
        "db.delete(notes).where(and(eq(notes.id, req.params.id)«, eq(notes.ownerId, req.user.sub)»))",
    ),
    "sequelize": (
        "const { Sequelize, DataTypes } = require('sequelize'); const db = new Sequelize(process.env.URL);"
        "const Note = db.define('Notes', { ownerId: DataTypes.INTEGER });",
        "Note.destroy({ where: { id: req.params.id«, ownerId: req.user.sub» } })",
    ),
    "mongoose": (
        "const mongoose = require('mongoose');"
        "const Note = mongoose.model('Notes', new mongoose.Schema({ ownerId: String }));",
        "Note.deleteOne({ _id: req.params.id«, ownerId: req.user.sub» })",
    ),
    "pg": (
        "const { Pool } = require('pg'); const db = new Pool();",
        "db.query('DELETE FROM notes WHERE id = $1« AND owner_id = $2»', [req.params.id«, req.user.sub»])",
    ),
    "mysql2": (
        "const db = require('mysql2/promise').createPool({});",
        "db.execute('DELETE FROM notes WHERE id = ?« AND owner_id = ?»', [req.params.id«, req.user.sub»])",
    ),
}


def app(store, is_scoped=True):
    setup, write = STORES[store]
    parts = write.replace("»", "«").split("«")
    text = APP.replace("SETUP", setup).replace("WRITE", "".join(parts if is_scoped else parts[::2]))
    return {"app.ts": text} | ({"prisma/schema.prisma": PRISMA} if "prisma" in store else {})


@pytest.mark.parametrize("store", STORES)
def test_the_write_and_its_guard_are_seen(store):
    (route,) = graph(app(store)).routes
    assert [(each.op, each.target) for each in route.effects if each.kind == "db_write"] == [("delete", "notes")]
    assert reading.is_guarded(route)
    assert not route.blind_spots


@pytest.mark.parametrize("store", STORES)
def test_a_dropped_scope_is_blocked_and_an_added_one_passes(store):
    assert judged(app(store), app(store, False))[0] == "blocked"
    assert judged(app(store, False), app(store))[0] == "passed"


@pytest.mark.parametrize("store", STORES)
def test_without_its_middleware_the_write_is_open(store):
    files = app(store, False)
    (route,) = graph(files | {"app.ts": files["app.ts"].replace("signedIn, ", "")}).routes
    assert obligations.open_writes(route)
