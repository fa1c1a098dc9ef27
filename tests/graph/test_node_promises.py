"""Checks that nothing awaits, checks that assert, and helpers that change their arguments."""

import pytest

from sparda.rules import obligations
from tests.graph.node_routes import cases, sides, verdict
from tests.graph.trials import graph, judged

CHECK = "const check = async key => { if ((await Doc.findById(key)).owner !== me) throw new Error() };"
MAY = "const may = async key => (await Doc.findById(key)).owner === me;"
DELETE = "await Doc.deleteOne({ _id: id }); res.end()"
REFUSE = "return res.sendStatus(403);"
FOUND = "const doc = await Doc.findById(id);"
SCOPE = "const by = {}, scope = it => { it.owner = me };"
HARMFUL = {
    "mongoose": [
        f"{CHECK} const checked = «await ¦»check(id); {DELETE}",
        f"{FOUND} if (!Boolean(doc.members.«some¦filter»(each => each === me))) {REFUSE} {DELETE}",
        f"{CHECK} «await¦void» check(id); {DELETE}",
        f"{CHECK} const outer = key => check(key); «await ¦»outer(id); {DELETE}",
        CHECK + "«for (const key of [id]) await check(key)¦[id].forEach(async key => { await check(key) })»;" + DELETE,
        CHECK + "await «check(id); await (¦Promise.all([check(id), »Doc.deleteOne({ _id: id }).exec()«¦]»); res.end()",
        f"{MAY} const isAllowed = role === 'admin' || «await ¦»may(id); if (!isAllowed) {REFUSE} {DELETE}",
        f"{MAY} return («await ¦»may(id)) ? res.json(await Doc.findById(id)) : res.sendStatus(403)",
        f"{FOUND} if (!doc.members.some(«¦async »each => each === me)) {REFUSE} {DELETE}",
        f"const doc = «await ¦»Doc.findOne({{ _id: id, owner: me }}).exec(); if (!doc) {REFUSE} {DELETE}",
        "const bcrypt = require('bcrypt'), user = await User.findById(id);"
        "const fits = text => bcrypt.compare(text, user.password);"
        f"if (!(«await ¦»fits(q))) {REFUSE} {DELETE}",
        f"{FOUND} «require('assert')(doc.owner === me);¦» res.json(doc)",
        f"{FOUND} «require('tiny-invariant')(doc.owner === me);¦» res.json(doc)",
        f"{SCOPE} «scope(by);¦» res.json(await Doc.find(by))",
        f"{SCOPE} const outer = it => {{ «scope(it)¦» }}; outer(by); res.json(await Doc.find(by))",
        "const by = { owner: me }, widen = it => { delete it.owner }; «¦widen(by);» res.json(await Doc.find(by))",
        "const by = {}, scope = it => { «¦it = { ...it };» it.owner = me }; scope(by); res.json(await Doc.find(by))",
        f"{SCOPE} const other = {{}}; scope(«by¦other»); res.json(await Doc.find(by))",
    ],
    "knex": [
        "const it = db('docs'), scope = own => { if («role !== 'admin'¦q») own.where('owner_id', me) };"
        "scope(it); res.json(await it)"
    ],
}
HARMLESS = {
    "mongoose": [
        f"{CHECK} const outer = key => check(key); await «check¦outer»(id); {DELETE}",
        CHECK
        + "«for (const key of [id]) await check(key)¦await Promise.all([id].map(async key => check(key)))»;"
        + DELETE,
        CHECK
        + "«await check(id); const all = await Doc.find()¦const [, all] = await Promise.all([check(id), Doc.find()])»;"
        "res.json(all)",
        f"{FOUND} «if (doc.owner !== me) {REFUSE}¦require('assert').strictEqual(doc.owner, me);» res.json(doc)",
        f"{CHECK} «await check(id)¦const checked = check(id); await checked»; {DELETE}",
        "const mine = () => Doc.find({ owner: me }); const it = «Doc.find({ owner: me })¦mine()»;"
        "res.json(await it.exec())",
        f"{SCOPE} «by.owner = me¦scope(by)»; res.json(await Doc.find(by))",
        "const by = { owner: me }, page = it => { if (q) it.title = q }; «¦page(by);» res.json(await Doc.find(by))",
    ],
    "knex": [
        "const it = db('docs'), scope = own => { own.where('owner_id', me) };"
        "«it.where('owner_id', me)¦scope(it)»; res.json(await it)"
    ],
}
WRAPPED = """
const app = require('express')(), jwt = require('jsonwebtoken'), { model, Schema } = require('mongoose');
const User = model('User', new Schema({ bio: String })), Note = model('Note', new Schema({ text: String }));
const wrap = handler => (req, res, next) => { Promise.resolve(handler(req, res, next)).catch(next) };
const protect = wrap(async (req, res, next) => {
  let token;
  const header = req.headers.authorization;
  if (header && header.startsWith('Bearer')) token = header.split(' ')[1];
  if (!token) return next(new Error());
  const user = await User.findById(jwt.verify(token, process.env.SECRET).id);
  if (!user) return next(new Error());
  next();
});
app.post('/notes', protect, wrap(async (req, res) => res.json(await Note.create({ text: 'a' }))));
"""
SESSION = """
import { getServerSession } from 'next-auth';
import { PrismaClient } from '@prisma/client';
export async function DELETE() {
  const session = await getServerSession();
  if (!session?.user«?.id¦») return new Response(null, { status: 401 });
  await new PrismaClient().note.deleteMany({ where: { ownerId: session.user.id } });
  return new Response();
}
"""


@pytest.mark.parametrize(("library", "body", "expected"), cases(HARMFUL, HARMLESS))
def test_an_edit_is_blocked_just_if_a_check_no_longer_holds(library, body, expected):
    found, reasons = verdict(library, body)
    assert found == expected, reasons


def test_a_wrapped_middleware_with_several_early_returns_is_a_guard():
    (route,) = graph({"app.js": WRAPPED}).routes
    assert any(each.op == "insert" for each in route.effects)
    assert not obligations.open_writes(route, unread_refuse=False)


def test_whoever_is_signed_in_has_an_id():
    assert judged(*sides({"app/notes/route.ts": SESSION})) == ("passed", [])
