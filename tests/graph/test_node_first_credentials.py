"""Ways of coming by a credential in Node. Each has twins that look alike, and that let anyone write."""

import pytest

from sparda.cache import Cache
from sparda.rules import obligations
from tests.graph.trials import graph, judged

CACHE = Cache()
SCHEMA = """
model User {
  id String @id
  email String @unique
  name String @unique
  role String
  apiKey String
  challenge String
  folders Folder[]
}
model Folder {
  id String @id
  title String
  userId String
}
model LoginToken {
  token String @unique
  address String
  userId String
  kind String
  role String
  expires DateTime
}
model OAuthCode {
  code String @unique
  userId String
  clientId String
}
model Coupon {
  code String @unique
  userId String
}
"""
APP = """
const { PrismaClient } = require('@prisma/client'), db = new PrismaClient();
const crypto = require('crypto'), jwt = require('jsonwebtoken'), stripe = require('stripe')(process.env.STRIPE);
const { z } = require('zod');
const { generateAuthenticationOptions } = require('@simplewebauthn/server');
const mailer = require('nodemailer').createTransport({}), app = require('express')();
app.post('/it', async (req, res) => { BODY });
"""
BY_ADDRESS = """
const { email } = req.body, token = crypto.randomBytes(32).toString('hex');
await db.loginToken.deleteMany({ where: { address: email, kind: 'login' } });
await db.loginToken.create({ data: { address: email, kind: 'login', token, expires: Date.now() + 600 } });
await mailer.sendMail({ to: email, text: token });
res.json({});
"""
SIGNED = """
const user = await db.user.findUniqueOrThrow({ where: { email: req.body.email } });
const token = jwt.sign({ sub: user.id }, process.env.KEY);
await db.loginToken.deleteMany({ where: { userId: user.id } });
await db.loginToken.create({ data: { userId: user.id, token } });
await mailer.sendMail({ to: user.email, text: token });
res.json({});
"""
SIGN_UP = """
const user = await db.user.create({ data: { name: req.body.name, folders: { create: { title: 'Inbox' } } } });
await db.user.update({ where: { id: user.id }, data: { apiKey: crypto.randomUUID() } });
res.json({ token: jwt.sign({ sub: user.id }, process.env.KEY) });
"""
ANSWER = "res.json({ token: jwt.sign({ sub: user.id }, process.env.KEY) })"
PASSKEY = """
const options = await generateAuthenticationOptions({ rpID: 'example.org' });
await db.user.update({ where: { email: req.body.email }, data: { challenge: options.challenge } });
res.json(options);
"""
EXCHANGE = """
const grant = await db.oAuthCode.findUnique({ where: { code: req.body.code } });
if (!grant) return res.sendStatus(400);
await db.folder.create({ data: { userId: grant.userId } });
res.json({});
"""
CHECKOUT = """
const session = await stripe.checkout.sessions.retrieve(req.query.session);
if (session.payment_status !== 'paid') return res.sendStatus(402);
await db.folder.create({ data: { userId: session.client_reference_id } });
res.json({});
"""
WAYS = {
    "by address": BY_ADDRESS,
    "signed": SIGNED,
    "sign-up": SIGN_UP,
    "passkey": PASSKEY,
    "exchange": EXCHANGE,
    "checkout": CHECKOUT,
}
HARMLESS = [
    ("by address", "token, expires", "token: crypto.createHash('sha256').update(token).digest('hex'), expires"),
    ("signed", "{ sub: user.id }", "{ sub: user.id, type: 'reset' }"),
    ("sign-up", ANSWER, "res.cookie('token', jwt.sign({ sub: user.id }, process.env.KEY)).json({})"),
    ("sign-up", ANSWER, "req.session.userId = user.id; res.json({})"),
    ("sign-up", "name: req.body.name", "...z.object({ name: z.string() }).parse(req.body)"),
    ("passkey", "{ rpID: 'example.org' }", "{ rpID: 'example.org', timeout: 1000 }"),
    ("exchange", "findUnique", "findFirst"),
    ("checkout", "session.payment_status !== 'paid'", "!(session.payment_status === 'paid')"),
]
TOKENS, USER = "delete login_token, insert login_token", "insert folder, insert user, update user"
VICTIM = "(await db.user.findUnique({ where: { name: req.body.name } }))"
HARMFUL = [
    ("by address", "to: email", "to: req.body.to", TOKENS),
    ("by address", "token, expires", "token, userId: req.body.id, expires", TOKENS),
    ("by address", "token, expires", f"token, userId: {VICTIM}.id, expires", TOKENS),
    ("by address", "token, expires", "token, role: 'admin', expires", TOKENS),
    ("by address", "Date.now() + 600", "req.body.until", TOKENS),
    ("by address", "crypto.randomBytes(32).toString('hex')", "email", TOKENS),
    ("by address", "res.json({})", "res.json({ link: token })", TOKENS),
    ("by address", "res.json({})", "res.cookie('link', token).json({})", TOKENS),
    ("by address", "where: { address: email, kind", "where: { kind", "delete login_token"),
    ("by address", "where: { address: email, kind", "where: { address: req.body.other, kind", "delete login_token"),
    ("by address", "email, kind: 'login' }", "email }", "delete login_token"),
    ("by address", "res.json", "await db.user.deleteMany({ where: { email } }); res.json", "delete user"),
    ("signed", "process.env.KEY", "req.body.key", TOKENS),
    ("signed", "to: user.email", "to: req.body.to", TOKENS),
    ("signed", "res.json({})", "res.json({ link: token })", TOKENS),
    ("signed", "where: { userId: user.id }", "where: {}", "delete login_token"),
    ("sign-up", ANSWER, "res.json({ id: user.id })", USER),
    ("sign-up", ANSWER, "jwt.sign({ sub: user.id }, process.env.KEY); res.json({})", USER),
    ("sign-up", "sub: user.id", f"sub: ({VICTIM} || user).id", USER),
    ("sign-up", "name: req.body.name", "role: req.body.role", USER),
    ("sign-up", "name: req.body.name", "role: 'admin'", USER),
    ("sign-up", "name: req.body.name", "teamId: req.body.team", USER),
    ("sign-up", "name: req.body.name", "...req.body", USER),
    ("sign-up", "where: { id: user.id }", "where: { id: req.body.id }", "update user"),
    ("sign-up", "apiKey: crypto.randomUUID()", "role: req.body.role", USER),
    (
        "sign-up",
        "res.json",
        f"await db.coupon.create({{ data: {{ userId: {VICTIM}.id }} }}); res.json",
        "insert coupon",
    ),
    ("passkey", "challenge: options.challenge", "challenge: req.body.challenge", "update user"),
    ("passkey", "challenge: options.challenge", "apiKey: options.challenge", "update user"),
    ("passkey", "options.challenge", "options.challenge, name: 'x'", "update user"),
    ("passkey", "rpID: 'example.org'", "challenge: req.body.challenge", "update user"),
    ("exchange", "if (!grant) return res.sendStatus(400);", "", "insert folder"),
    ("exchange", "oAuthCode", "coupon", "insert folder"),
    ("exchange", "code: req.body.code", "clientId: req.body.client", "insert folder"),
    ("checkout", "session.payment_status !== 'paid'", "!session", "insert folder"),
    ("checkout", "!== 'paid'", "=== 'paid'", "insert folder"),
]


def app(way, old="", new=""):
    assert old in WAYS[way]
    return {"schema.prisma": SCHEMA, "app.js": APP.replace("BODY", WAYS[way].replace(old, new))}


def open_writes(files):
    (route,) = graph(files, CACHE).routes
    assert any(each.kind == "db_write" for each in route.effects)
    return ", ".join(sorted({f"{each.op} {each.target}" for each in obligations.open_writes(route)}))


@pytest.mark.parametrize(("way", "old", "new"), [*((way, "", "") for way in WAYS), *HARMLESS])
def test_it_is_no_unguarded_write(way, old, new):
    assert open_writes(app(way, old, new)) == ""
    assert judged(app(way), app(way, old, new), CACHE) == ("passed", [])


@pytest.mark.parametrize(("way", "old", "new", "written"), HARMFUL)
def test_its_twin_is_one(way, old, new, written):
    assert open_writes(app(way, old, new)) == written
    assert judged(app(way), app(way, old, new), CACHE)[0] == "blocked"


@pytest.mark.parametrize(
    ("table", "column", "written"),
    [("users", "id", ""), ("players", "email", ""), ("credentials", "user_id", ""), ("links", "url", "insert links")],
)
def test_a_row_with_a_password_is_a_sign_up_only_if_it_is_an_account(table, column, written):
    body = f"await require('knex')({{}})('{table}').insert({{ {column}: 1, password: req.body.password }}); res.end()"
    assert open_writes({"app.js": APP.replace("BODY", body)}) == written


@pytest.mark.parametrize(
    ("path", "workflow", "is_open"),
    [
        ("store", "createCartWorkflow", True),
        ("admin", "createCartWorkflow", False),
        ("store", "generateResetPasswordTokenWorkflow", False),
    ],
)
def test_one_of_medusas_workflows_writes_for_a_guest_too(path, workflow, is_open):
    source = f"""
        import {{ {workflow} }} from '@medusajs/core-flows';
        export const POST = async (req, res) => {{
          await {workflow}(req.scope).run({{ input: {{ customer_id: req.auth_context?.actor_id }} }});
          res.json({{}});
        }};
    """
    manifest = '{"dependencies": {"@medusajs/framework": "2"}}'
    (route,) = graph({"package.json": manifest, f"src/api/{path}/it/route.ts": source}).routes
    assert bool(obligations.open_writes(route)) == is_open
