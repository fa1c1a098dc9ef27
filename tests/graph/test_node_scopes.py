"""The ways in which query builders scope a query to the caller."""

import pytest

from tests.graph.node_routes import cases, verdict

DOCS = "db.selectFrom('docs').selectAll()"
MINE = "docs().where('d.ownerId = :me', { me })"
OPTIONAL = "".join(
    f"if (req.query.f{n}) it.leftJoin('d.f{n}', 'f{n}').andWhere('f{n}.a = :q', {{ q }});" for n in range(9)
)
SHARED = "const own = await db.doc.findMany({ where: { ownerId: me } });"
SEARCHES = ", ".join(f"{{ OR: [{{ a{n}: {{ gt: q }} }}, {{ b{n}: {{ startsWith: q }} }}] }}" for n in range(8))
OPTIONS = ", ".join(f"...(req.query.a{n} && {{ a{n}: {{ in: [me, q] }} }})" for n in range(8))
SENT = "res.json(await it.getMany())"
HARMFUL = {
    "knex": [
        "db('docs')«.whereRaw('owner_id = ?', [me])¦»",
        "db('docs').where(db.raw('lower(owner) = ?', [«me¦q»]))",
        "db('docs').whereIn('team_id', db('members').select('team_id')«.where('user_id', me)¦»)",
        "db('docs').whereIn('team_id', function () { this.select('team_id').from('members')«.where('user_id', me)¦» })",
        "db('docs').whereExists(db('members')«.where('user_id', me)¦»)",
        "db('docs')«.modify(it => it.where('owner_id', me))¦»",
        "db('docs').where(function () { this«.where('owner_id', me).orWhere¦.where»('shared', true) })",
        "db('docs').where('title', q)«¦.orWhere('body', q)».where('owner_id', me)",
        "db('docs').join('members', function () { this.on('a', 'b')«.andOnVal('members.user_id', me)¦» })",
    ],
    "kysely": [
        DOCS + ".$if(«role !== 'admin'¦!!q», it => it.where('owner_id', '=', me)).execute()",
        DOCS + ".innerJoin('members', it => it.onRef('a', '=', 'b')«.on('user_id', '=', me)¦»).execute()",
        DOCS + "«.where(sql`owner_id = ${me}`)¦».execute()",
        DOCS + ".where(({ eb, or }) => or([eb('owner_id', '=', «me¦q»), eb('shared', '=', true)])).execute()",
        DOCS + ".where(eb => eb.exists(eb.selectFrom('members')«.where('user_id', '=', me)¦»)).execute()",
        DOCS + ".where(eb => eb('owner_id', '=', me)«¦.or('title', '=', q)»).execute()",
        f"let it = {DOCS}; «it = ¦»it.where('owner_id', '=', me); res.json(await it.execute())",
        "sql`delete from docs where id = ${id}« and owner_id = ${me}¦»`.execute(db)",
    ],
    "drizzle": [
        "db.select().from(docs).innerJoin(members, and(eq(members.teamId, docs.teamId)«, eq(members.userId, me)¦»))",
        "db.select().from(docs).«innerJoin¦leftJoin»(members, eq(members.userId, me))",
        "db.select().from(docs)«.where(sql`${docs.ownerId} = ${me}`)¦»",
        "db.select().from(docs).where(eq(docs.ownerId, me)).$dynamic()«¦.where(eq(docs.teamId, q))»",
        "db.select().from(docs).where(inArray(docs.id, db.select().from(members)«.where(eq(members.userId, me))¦»))",
        "db.select().from(docs).where(exists(db.select().from(members)«.where(eq(members.userId, me))¦»))",
        "db.delete(docs).where(«and(eq(docs.ownerId, me), ¦(eq(docs.ownerId, me) && »eq(docs.id, id)))",
    ],
    "mongoose": [
        "Doc.find()«.where('owner').equals(me)¦»",
        "Doc.find(«{ owner: me }¦{}»).exec((error, all) => res.json(all))",
        "Doc.find(«{ owner: me }¦{}», (error, all) => res.json(all))",
        "Doc.where(«{ owner: me }¦{}»)",
        "Doc.aggregate([«{ $match: { owner: me } }, ¦»{ $sort: { a: 1 } }])",
        "Doc.find()«.find({ owner: me })¦»",
        "Doc.find()«.or([{ owner: me }, { members: me }])¦»",
        "await Doc.find(«{ owner: me }¦{}»).deleteMany(); res.end()",
        "const by = { owner: me }; «¦for (const k in req.query) by[k] = req.query[k];» res.json(await Doc.find(by))",
    ],
    "sequelize": [
        "Doc.findAll({ include: [{ model: Member«, where: { userId: me }¦» }] })",
        "Doc.findAll({ include: [{ model: Member, where: { userId: me }«¦, required: false» }] })",
        "Doc«.scope({ method: ['of', me] })¦».findAll()",
        "await Doc«.scope({ method: ['of', me] })¦».destroy({ where: { id } }); res.end()",
    ],
    "typeorm": [
        MINE + ".«andWhere¦where»('d.title = :q', { q }).getMany()",
        MINE + ".andWhere('«(d.title = :q OR d.body = :q)¦d.title = :q OR d.body = :q»', { q }).getMany()",
        f"const it = docs().where('d.ownerId = :me', {{ me: «me¦q» }}); {OPTIONAL} {SENT}",
        f"const it = {MINE}; ['a', 'b'].forEach(name => {{ it.«andWhere¦orWhere»(`d.${{name}} = 1`) }}); {SENT}",
        f"const it = {MINE}; it.orderBy('d.id').«andWhere¦orWhere»('d.a = 1'); {SENT}",
        f"res.json(await require('nestjs-typeorm-paginate').paginate(«{MINE}¦docs()»))",
        "docs().innerJoin('d.members', 'm'«, 'm.userId = :me', { me }¦»).getMany()",
        "docs().where('d.ownerId = :me').setParameter('me', «me¦q»).getMany()",
        "docs().where(new Brackets(it => { it.where('d.ownerId = :me', { me: «me¦q» }).orWhere('d.open') })).getMany()",
    ],
    "pg": [
        "db.query('select d.id from docs d join members m on m.team = d.team« and m.user_id = $1¦»', [me])",
        "db.query('select id from docs where owner_id = $1', [«me¦id»], (error, found) => res.json(found.rows))",
    ],
    "prisma": [
        "db.doc.findMany({ where: { ownerId: me«¦, ...(q && req.query)» } })",
        "db.user.findMany({ omit: { password: «role !== 'admin'¦false» } })",
        "db.user.findMany({ «omit: role === 'admin' ? {} : { password: true }¦» })",
        "db.user.findMany({ select: { bio: true, password: «role === 'admin'¦true» } })",
        "db.doc.deleteMany({ «where: { title: q }¦» })",
        "db.doc.deleteMany({ where: «¦!q ? {} :» { title: q } })",
        f"if (!await db.doc.findFirst({{ where: {{ ownerId: me, AND: [{SEARCHES}], «level: {{ gte: 5 }}¦» }} }}))"
        "return res.sendStatus(403); res.json(await db.user.deleteMany())",
        "const own = await db.userTier.findFirst({ where: { userId: me } });"
        "«if (own.name !== 'gold') return res.sendStatus(400);¦» res.json(await db.doc.deleteMany())",
        "db.doc.«update({ where: { id }, ¦updateMany({»data: { title: q } })",
        SHARED
        + "res.json(await db.doc.deleteMany({ where: «{ ownerId: me }¦{ tagId: { in: own.map(e => e.tagId) } }» }))",
        f"const where = {{ ownerId: me, {OPTIONS} }}, own = await db.doc.findMany({{ where }});"
        "res.json(await db.doc.deleteMany({ where«¦: { tagId: { in: own.map(e => e.tagId) } }» }))",
        SHARED.replace("ownerId: me", "«ownerId: me¦»")
        + "res.json(await db.doc.findMany({ where: { tagId: { in: own.map(e => e.tagId) } } }))",
        f"db.doc.findMany({{ where: {{ «ownerId: me, ¦»AND: [{SEARCHES}] }} }})",
    ],
}
HARMLESS = {
    "knex": [
        "db('docs').«where({ owner_id: me })¦whereRaw('owner_id = ?', [me])»",
        "db('docs').where(«'owner_id', me¦it => { it.where('owner_id', me) }»)",
        "db('docs').where('owner_id', me)«¦.where(it => { it.where('title', q).orWhere('body', q) })»",
        "db('docs').where('owner_id', me)«¦.whereRaw('lower(title) like ?', [q])»",
        "db('docs').whereIn('team_id', db('members').where(«'user_id', me¦{ user_id: me, active: true }»))",
        "db('docs').join('members', it => it.on('a', 'b')«.onVal('user_id', me))¦).where('user_id', me)»",
    ],
    "kysely": [
        DOCS + ".where('owner_id', '=', me)«¦.$if(!!q, it => it.where('title', '=', q))».execute()",
        DOCS + ".where(«'owner_id', '=', me¦sql`owner_id = ${me}`»).execute()",
    ],
    "drizzle": [
        "db.select().from(docs).where(«eq(docs.ownerId, me)¦sql`${docs.ownerId} = ${me}`»)",
        "db.select().from(docs).where(and(eq(docs.ownerId, me)«¦, q && eq(docs.teamId, q), sql`a or b`»))",
        "db.select().from(docs).innerJoin(members, «eq(docs.id, id)).where(¦»eq(members.userId, me))",
        "«db.select().from(docs).where(eq(docs.ownerId, me))¦db.query.docs.findMany({ where: eq(docs.ownerId, me) })»",
    ],
    "mongoose": [
        "Doc.«find({ owner: me })¦find().where('owner').equals(me)»",
        "Doc.«deleteMany({ key: id })¦deleteMany().where('key').equals(id)»",
        "Doc.«find({ owner: me })¦aggregate([{ $match: { owner: me } }, { $sort: { a: 1 } }])»",
        "Doc.find({ owner: me })«¦.or([{ title: q }, { body: q }])»",
        "const by = { owner: me }; «¦for (const k in req.query) if (['a', 'b'].includes(k)) by[k] = req.query[k];»"
        "res.json(await Doc.find(by))",
        "const doc = await Doc.findById(id);"
        "if (!doc.members.«includes(me)¦some(each => each.equals(me))») return res.sendStatus(403); res.json(doc)",
    ],
    "sequelize": ["Doc.«findAll({ where: { ownerId: me } })¦scope({ method: ['of', me] }).findAll()»"],
    "typeorm": [
        f"const it = {MINE}; «¦{OPTIONAL}» {SENT}",
        "docs().delete().«where('id = :id', { id })¦whereInIds([id])».execute()",
        f"const it = {MINE}; «{SENT}¦const [all, count] = await it.getManyAndCount(); res.json({{ all, count }})»",
        "docs().where('d.ownerId = :me'«, ¦).setParameters(»{ me }).getMany()",
        "docs().where('d.ownerId = :me«¦ AND (d.title = :q OR d.body = :q)»', { me, q }).getMany()",
        MINE + "«¦.andWhere(new Brackets(it => { it.where('d.a = :q', { q }).orWhere('d.b = :q') }))».getMany()",
        MINE + "«¦.innerJoin('d.tags', 't', 't.name = :q', { q })».getMany()",
    ],
    "prisma": [
        "db.doc.findMany({ where: { ownerId: me«¦, ...(q && { title: q })» } })",
        "db.doc.deleteMany({ «¦where: { title: q }» })",
        "«await db.doc.deleteMany({ where: { title: q } })¦"
        "for (const { id } of await db.doc.findMany({ where: { title: q } }))"
        "await db.doc.deleteMany({ where: { id } })»; res.end()",
        f"db.doc.deleteMany({{ where: «{{ title: q }}¦{{ AND: [{SEARCHES}] }}» }})",
        SHARED + "res.json(await db.doc.deleteMany({ where: «{ ownerId: me }¦{ id: { in: own.map(e => e.id) } }» }))",
        f"db.doc.findMany({{ where: {{ ownerId: me, AND: [«¦{SEARCHES}»] }} }})",
        "await db.doc.update({ where: { id, ownerId: me }, data: { «¦...(q && { title: q })» } }); res.end()",
    ],
}


@pytest.mark.parametrize(("library", "body", "expected"), cases(HARMFUL, HARMLESS))
def test_an_edit_is_blocked_just_if_it_widens_a_query(library, body, expected):
    found, reasons = verdict(library, body)
    assert found == expected, reasons
