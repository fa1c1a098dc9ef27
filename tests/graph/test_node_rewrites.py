"""Small edits of one route, each of a kind that real apps make."""

import pytest

from tests.graph import node_routes
from tests.graph.trials import judged

CLEAN = "require('zod').z.object({ bio: require('zod').z.string() }).parse(req.body)"
SHOWN = "{ include: [{ model: User, «attributes: ['bio']¦» }], raw: true }"
OPTIONAL = ", ".join(f"...(req.query.{each} && {{ {each}: req.query.{each} }})" for each in "abcdefghi")
OWN = "const own = await db.doc.findFirstOrThrow({ where: { id, ownerId: me } });"
HARMFUL = {
    "prisma": [
        f"{OWN} const where = {{ «OR: [{{ aId: own.id }}, {{ bId: own.id }}],¦» {OPTIONAL} }};"
        "res.json(await db.user.deleteMany({ where }))",
        f"db.user.update({{ where: {{ id: me }}, data: «{CLEAN}¦req.body» }})",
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
