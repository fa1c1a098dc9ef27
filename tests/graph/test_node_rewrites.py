"""Small edits of one route, each of a kind that real apps make."""

import pytest

from tests.graph import node_routes
from tests.graph.trials import judged

CLEAN = "require('zod').z.object({ bio: require('zod').z.string() }).parse(req.body)"
SHOWN = "{ include: [{ model: User, «attributes: ['bio']¦» }], raw: true }"
OPTIONAL = ", ".join(f"...(req.query.{each} && {{ {each}: req.query.{each} }})" for each in "abcdefghi")
OWN = "const own = await db.doc.findFirstOrThrow({ where: { id, ownerId: me } });"
SEATS = "db.team.update({ where: { id, seats: { some: { userId: me, role: { in: ['ADMIN', MORE] } } } }, data: {} })"
PICK = """const pick = (...keys) => { const out = {};
    Object.keys(req.body).forEach(key => { if (keys.includes(key)) out[key] = req.body[key] }); return out };"""
SELF = "if (role !== 'admin' && id !== me) return res.sendStatus(403); const data = {};"
SAVE = "res.json(await db.user.update({ where: { id }, data }))"
HARMFUL = {
    "prisma": [
        f"{SELF} if (req.body.role «&& role === 'admin'¦») data.role = req.body.role; {SAVE}",
        f"{SELF} if (role === 'admin' «¦|| role === 'editor'») data.role = req.body.role; {SAVE}",
        f"{PICK} res.json(await db.user.update({{ where: {{ id: me }}, data: pick('bio', «¦'role'») }}))",
        SEATS.replace("MORE", "«¦'GUEST'»"),
        "(await db.user.findMany())«.map(it => ({ ...it, password: !!it.password }))¦»",
        "const own = await db.user.findUniqueOrThrow({ where: { id: me } });"
        "res.json(await db.user.findUnique({ where: { id: «¦q ||» own.id } }))",
        f"{OWN} await db.room.findFirstOrThrow({{ where: {{ id: q, docId: id }} }});"
        "await db.note.findFirstOrThrow({ where: { id: req.body.note, «roomId: q¦» } });"
        "res.json(await db.note.delete({ where: { id: req.body.note } }))",
        f"{OWN} const where = {{ «OR: [{{ aId: own.id }}, {{ bId: own.id }}],¦» {OPTIONAL} }};"
        "res.json(await db.user.deleteMany({ where }))",
        f"db.user.update({{ where: {{ id: me }}, data: «{CLEAN}¦req.body» }})",
        "db.user.update({ where: { id: me }, data: «require('zod').z.lazy(own).parse(req.body)¦req.body» })",
        "const { z } = require('zod'), either = z.union([z.object({ bio: z.string() }), z.object({ «a¦role»: 1 })]);"
        "res.json(await db.user.update({ where: { id: me }, data: either.parse(req.body) }))",
        f"db.user.update({{ where: {{ id: me }}, data: {{ bio: «{CLEAN}¦req.body».bio }} }})",
        "const owns = async () => { const it = await db.doc.«findFirst¦findMany»({ where: { id, ownerId: me } });"
        "return !!it }; if (!(await owns())) return res.sendStatus(403); res.json(await db.user.deleteMany())",
        "if (!(await db.doc.«findFirst¦findMany»({ where: { id, ownerId: me } }))) return res.sendStatus(403);"
        "res.json(await db.user.deleteMany())",
        "return «role !== 'admin' ? res.sendStatus(403) :¦» res.json(await db.doc.deleteMany())",
    ],
    "pg": [
        "const sql = 'select exists(select 1 from docs where id = $1 «and owner_id = $2¦») as own';"
        "if (!(await db.query(sql, [id, me])).rows[0].own) return res.sendStatus(400); res.json({})",
        "const sql = '«¦select exists(»select 1 from docs where id = $1 and owner_id = $2«¦)»';"
        "if (!(await db.query(sql, [id, me])).rows.length) return res.sendStatus(403); res.json({})",
    ],
    "sequelize": [
        f"Member.belongsTo(User); res.json(await (await Doc.findByPk(id)).getMembers({SHOWN}))",
        f"const doc = await Doc.findByPk(id); doc.setDataValue('more', await Doc.findAll({SHOWN})); res.json(doc)",
    ],
}
HARMLESS = {
    "prisma": [
        f"{SELF} if (req.body.role «¦&& role === 'admin'») data.role = req.body.role; {SAVE}",
        f"{PICK} res.json(await db.user.update({{ where: {{ id: me }}, data: pick('bio', «¦'city'») }}))",
        SEATS.replace("MORE", "«'GUEST'¦»"),
        f"{OWN} «return¦» own.locked ? res.sendStatus(403) : res.json({{}})",
        "const sign = () => require('jsonwebtoken').sign({ sub: me }, process.env.KEY); «¦const early = sign();»"
        "if (role !== 'admin') return res.sendStatus(403); res.json({ token: «sign()¦early» })",
        "«if (req.query.state === req.cookies.state) return res.json([]);¦» res.json(await db.doc.findMany())",
        "if (!(«role && role.includes('a')¦role?.some(it => it === 'a')»)) return res.sendStatus(403); res.json({})",
        "if (!(«role && role.admin¦role?.admin»)) return res.sendStatus(403); res.json({})",
        "const go = async () => res.json(await db.doc.deleteMany());"
        "«if (role !== 'admin') return res.sendStatus(403); return go()¦"
        "return role === 'admin' ? go() : res.sendStatus(403)»",
    ],
    "sequelize": [
        "const where = { userId: me, docId: id }, row = await Member.findOne({ where });"
        "if (row) await «Member.destroy({ where })¦row.destroy()»; res.json({})",
    ],
}


@pytest.mark.parametrize(("library", "body", "expected"), node_routes.cases(HARMFUL, HARMLESS))
def test_an_edit(library, body, expected):
    verdict, reasons = node_routes.verdict(library, body)
    assert verdict == expected, reasons


def test_a_model_that_a_function_defines_keeps_its_constraints():
    files = {
        "user.js": "module.exports = (db, types) => db.define('User', { tag: { type: types.TEXT, «unique: true¦» } })",
        "app.js": "require('express')().get('/', (req, res) => res.json({}))",
    }
    assert judged(*node_routes.sides(files))[0] == "blocked"


def test_a_list_of_all_but_the_caller_is_no_scope():
    code = """
        const auth = async (req, res, next) => {
          const { sub } = require('jsonwebtoken').verify(req.headers.authorization, process.env.KEY);
          req.user = await User.findByPk(sub);
          «¦if (!req.user) return res.sendStatus(401);»
          next();
        };
        require('express')().get('/', auth, async (req, res) =>
          res.json(await User.findAll({ where: { id: { [require('sequelize').Op.not]: req.user.id } } })));"""
    assert judged(*node_routes.sides({"app.js": node_routes.HEADS["sequelize"] + code}))[0] == "passed"


@pytest.mark.parametrize(
    "source", ["require('@acme/db').db", "new (require('nestjs-prisma').PrismaService)()", "require('../db').db"]
)
def test_prismas_client_is_known_wherever_it_comes_from(source):
    body = "res.json(await db.doc.deleteMany({ where: { id, «ownerId: me¦» } }))"
    files = {
        "app.ts": f"const db = {source};" + node_routes.ROUTE.replace("BODY", body),
        **node_routes.BESIDE["prisma"],
    }
    assert judged(*node_routes.sides(files))[0] == "blocked"


@pytest.mark.parametrize(
    ("layers", "verdict"),
    [
        ("confirm, «refuse,¦»", "blocked"),
        ("«confirm,¦» refuse,", "blocked"),
        ("«¦body('why').isString(),» confirm, refuse,", "passed"),
    ],
)
def test_a_custom_validator_that_asks_for_the_password(layers, verdict):
    code = """
        const { body, validationResult } = require('express-validator');
        const confirm = body('password').custom(async (value, { req }) => {
          const user = await db.user.findFirstOrThrow({ where: { id: req.session.userId } });
          if (!(await require('bcrypt').compare(value, user.password))) throw new Error('wrong');
        });
        const refuse = (req, res, next) => validationResult(req).isEmpty() ? next() : res.sendStatus(400);
        require('express')().post('/', LAYERS async (req, res) => res.json(await db.doc.deleteMany()));"""
    files = {"app.js": node_routes.HEADS["prisma"] + code.replace("LAYERS", layers)}
    assert judged(*node_routes.sides(files))[0] == verdict


@pytest.mark.parametrize(
    ("start", "refusal", "verdict"),
    [
        ("param('id')«¦.if(body('strict').exists())»", "if (!faults.isEmpty()) return res.sendStatus(400)", "blocked"),
        ("param('id')«¦.not()»", "if (!faults.isEmpty()) return res.sendStatus(400)", "blocked"),
        ("param('id')«¦.optional()»", "faults.throw()", "passed"),
        ("param('id')«¦.if(param('id').notEmpty())»", "faults.throw()", "passed"),
        ("«param¦check»('id')", "faults.throw()", "passed"),
        ("param('id')", "if («!faults.isEmpty()¦faults.array().length > 0») return res.sendStatus(400)", "passed"),
        (
            "param('id')",
            "«faults.throw()¦if (!faults.formatWith(String).isEmpty()) return res.sendStatus(400)»",
            "passed",
        ),
        ("param('id')", "faults.«throw¦array»()", "blocked"),
    ],
)
def test_a_custom_validator_that_checks_the_owner(start, refusal, verdict):
    code = """
        const { body, check, param, validationResult } = require('express-validator');
        const owns = START.custom(async (id, { req }) => {
          if ((await db.doc.findUniqueOrThrow({ where: { id } })).ownerId !== req.session.userId) throw new Error();
        });
        require('express')().delete('/:id', owns, async (req, res) => {
          const faults = validationResult(req);
          REFUSAL;
          res.json(await db.doc.delete({ where: { id: req.params.id } }));
        });"""
    files = {"app.js": node_routes.HEADS["prisma"] + code.replace("START", start).replace("REFUSAL", refusal)}
    assert judged(*node_routes.sides(files))[0] == verdict
