"""What a response shows of the rows that a query brings along."""

import pytest

from sparda import laws
from sparda.cache import Cache
from tests.graph.trials import graph, held, judged

ROUTE = "\nrequire('express')().get('/posts/:id', async (req, res) => { const { id } = req.params; BODY });"
APPS = {
    "sequelize": {
        "models.js": """
            const { Sequelize, Model, STRING } = require('sequelize'), sequelize = new Sequelize(process.env.URL);
            const User = sequelize.define('User', { bio: STRING, email: STRING, password: STRING }, {
              defaultScope: { attributes: { exclude: ['password'] } },
              scopes: { card: { attributes: ['bio'] }, whole: {} },
            });
            class Key extends Model { toJSON() { return { ...this.get(), secret: undefined } } }
            Key.init({ secret: STRING }, { sequelize });
            class Post extends Model { static associate() { this.belongsTo(User, { as: 'author' }) } }
            Post.init({ title: STRING }, { sequelize });
            Post.associate();
            const Comment = sequelize.define('Comment', { text: STRING });
            module.exports = { User, Post, Comment, Key };
        """,
        "links.js": """
            const { User, Post, Comment, Key } = require('./models');
            Post.hasMany(Comment); Post.hasOne(Key); Comment.belongsTo(User, { as: 'writer' });
        """,
        "app.js": "const { User, Post, Comment, Key } = require('./models');" + ROUTE,
    },
    "mongoose": {
        "user.js": """
            const { model, Schema } = require('mongoose');
            const fields = { bio: String, email: String, password: { type: String, select: false }, apiKey: String };
            model('User', new Schema(fields, { toJSON: { transform(_, it) { delete it.apiKey; return it } } }));
        """,
        "tag.js": """
            const { model, Schema } = require('mongoose');
            module.exports = model('Tag', new Schema({ label: String, maker: { type: Schema.ObjectId, ref: 'User' } }));
        """,
        "app.js": """
            const { model, Schema } = require('mongoose'), type = Schema.Types.ObjectId;
            const schema = new Schema({
              title: String, author: { type, ref: 'User' }, tags: [{ type, ref: 'Tag' }],
              comments: [{ text: String, writer: { type, ref: 'User' } }],
            });
            schema.virtual('labels', { ref: 'Tag', localField: 'tags', foreignField: '_id' });
            const Post = model('Post', schema);""".replace("\n            ", "\n")
        + ROUTE,
    },
    "prisma": {
        "schema.prisma": """
            model User {
              bio String
              email String
              password String
            }
            model Post {
              id String @id
              author User
              fans User[]
            }
        """,
        "app.js": "const { PrismaClient } = require('@prisma/client'), db = new PrismaClient();" + ROUTE,
    },
    "typeorm": {
        "models.ts": """
            import { Column, Entity, ManyToOne } from 'typeorm';
            @Entity() export class User {
              @Column() bio: string; @Column() email: string; @Column({ select: false }) password: string;
            }
            @Entity() export class Tag { @Column() label: string }
            @Entity() export class Pin { @ManyToOne(() => User, { eager: true }) maker: User }
            @Entity() export class Post {
              @ManyToOne(() => User) author: User; @ManyToOne(() => Tag) tag: Tag; @ManyToOne(() => Pin) pin: Pin;
            }
        """,
        "app.ts": "import { getRepository } from 'typeorm'; import { Post } from './models';"
        "const posts = getRepository(Post);" + ROUTE,
    },
}
CARD = "{ model: User, as: 'author', attributes: ['bio'] }"
WHOLE = "const post = await db.post.findUnique({ where: { id }, include: { author: true, fans: true } }); "
# A handler with a hole, what is in it at first, and each edit with the field that it exposes.
CASES = [
    (
        "sequelize",
        "res.json(await Post.findAll({ include: [HOLE] }))",
        CARD,
        {
            f"{CARD}, Comment": "",
            "{ association: 'author', attributes: ['id', 'bio'] }": "",
            "{ model: User, attributes: { exclude: ['email'] } }": "",
            "{ model: User, attributes: [] }": "",
            "User.scope('card')": "",
            "'Comments'": "",
            "User": "email",
            "'author'": "email",
            "{ model: User, attributes: ['bio', 'password'] }": "password",
            "{ model: User.unscoped(), attributes: { exclude: ['email'] } }": "password",
            "User.scope('whole')": "email password",
            "{ model: Comment, include: 'writer' }": "email",
            "{ all: true }": "email secret",
            "Key": "secret",
            "req.query.with": "*",
        },
    ),
    (
        "sequelize",
        "const post = await Post.findByPk(id, { include: HOLE }); res.json({ by: post.author })",
        CARD,
        {f"[{CARD}, Key]": "", "'author'": "email"},
    ),
    ("sequelize", "res.json((await Post.findByPk(id, { include: HOLE })).Key)", "Comment", {"Key": ""}),
    (
        "sequelize",
        f"const post = await Post.findByPk(id, {{ include: {CARD} }}); res.json(HOLE)",
        "post.author",
        {"post": "", "await User.findByPk(post.authorId)": "email"},
    ),
    (
        "sequelize",
        "res.json(await Post.findAndCountAll({ attributes: { include: [] }, include: HOLE }))",
        CARD,
        {"Comment": "", "User": "email"},
    ),
    (
        "mongoose",
        "res.json(await Post.findById(id).populate(HOLE).select('title author tags comments'))",
        "'author', 'bio'",
        {
            "{ path: 'author', select: { bio: 1 } }": "",
            "'author', '-email'": "",
            "'author', 'bio apiKey'": "",
            "'tags labels'": "",
            "'comments.writer', 'bio'": "",
            "'author'": "email",
            "'author', 'bio email'": "email",
            "'author', '-email +password'": "password",
            "['tags', { path: 'author' }]": "email",
            "{ path: 'tags', populate: { path: 'maker' } }": "email",
            "'comments.writer'": "email",
            "req.query.with": "*",
        },
    ),
    *(
        ("mongoose", body, "'tags'", {"'labels'": "", "'author'": "email"})
        for body in (
            "const post = await Post.findById(id); await post.populate(HOLE); res.json(post)",
            "res.json(await Post.findByIdAndUpdate(id, {}).populate(HOLE))",
            "res.json(await Post.find().populate(HOLE).sort('title').exec())",
            "res.json(await Post.find({}, null, { populate: HOLE }))",
            "res.json(await Post.populate(await Post.find(), HOLE))",
            "res.json((await Post.find().populate(HOLE)).map(post => ({ by: post.author })))",
        )
    ),
    (
        "prisma",
        WHOLE + "res.json(HOLE)",
        "{ ...post, author: { bio: post.author.bio }, fans: post.fans.length }",
        {
            "{ id: post.id, bio: post.author.bio }": "",
            "post.fans.map(({ email, password, ...rest }) => rest)": "",
            "{ ...post, fans: post.fans.length }": "email password",
            "{ by: post.author }": "email password",
            "{ ...post.author, password: undefined }": "email",
            "{ contact: post.author.email }": "email",
            "post.fans.map(({ password, ...rest }) => rest)": "email",
            "post.fans[0]": "email password",
        },
    ),
    (
        "prisma",
        WHOLE + "delete post.fans; HOLE; res.json(post)",
        "delete post.author.email; delete post.author.password",
        {"post.author = { bio: post.author.bio }": "", "delete post.author.email": "password"},
    ),
    (
        "prisma",
        "res.json((await db.post.findMany({ select: { author: { select: { HOLE } } } })).map(post => post.author))",
        "bio: true",
        {"bio: true, email: false": "", "bio: true, email: true": "email"},
    ),
    (
        "typeorm",
        "res.json(await posts.find({ HOLE }))",
        "relations: { author: true }, select: { id: true, author: { bio: true } }",
        {"relations: ['tag']": "", "relations: ['author']": "email", "relations: { pin: true }": "email"},
    ),
    (
        "typeorm",
        "res.json(await posts.createQueryBuilder('p').HOLE.getMany())",
        "leftJoin('p.author', 'a').addSelect('a.bio')",
        {
            "leftJoinAndSelect('p.pin', 'i')": "",
            "leftJoinAndSelect('p.author', 'a')": "email",
            "leftJoin('p.author', 'a').addSelect(['a.bio', 'a.password'])": "password",
            "leftJoin('p.pin', 'i').innerJoinAndSelect('i.maker', 'm')": "email",
        },
    ),
]


def app(library, body):
    return {path: text.replace("BODY", body) for path, text in APPS[library].items()}


@pytest.mark.parametrize(
    ("library", "body", "old", "new", "exposed"),
    [(*case, *edit) for *case, edits in CASES for edit in edits.items()],
)
def test_an_edit_is_blocked_just_if_it_exposes_a_field(library, body, old, new, exposed):
    verdict, reasons = judged(app(library, body.replace("HOLE", old)), app(library, body.replace("HOLE", new)))
    assert verdict == ("blocked" if exposed else "passed"), reasons
    assert sorted((each.rule, each.subject) for each in reasons) == [("FIELD_EXPOSED", n) for n in exposed.split()]


@pytest.mark.parametrize(
    ("imports", "user", "link", "query"),
    [
        ("@nestjs/mongoose", "@Schema() class User { @Prop() email: string }", link, "find().populate('author')")
        for link in (f"@Schema() class Post {{ @Prop({{ ref: {each} }}) author }}" for each in ("'User'", "User.name"))
    ]
    + [
        (
            "sequelize-typescript",
            "@Table({}) class User { @Column({}) email: string }",
            "@Table({}) class Post { @BelongsTo(() => User) author: User }",
            "findAll({ include: [User] })",
        )
    ],
)
def test_models_that_are_classes(imports, user, link, query):
    start = f"import {{ BelongsTo, Column, Prop, Schema, Table }} from '{imports}';\n{user}\n{link}"
    source = start + ROUTE.replace("BODY", f"res.json(await Post.{query})")
    assert "user.email" in {each.target for each in graph({"app.ts": source}).routes[0].each_effect()}


def test_an_edit_of_a_model_that_nothing_imports_is_seen():
    before = app("mongoose", "res.json(await Post.find().populate('author'))")
    after = before | {"user.js": before["user.js"].replace(", select: false", "")}
    assert [each.subject for each in judged(before, after)[1]] == ["password"]


def test_a_new_file_of_associations_is_seen():
    after, cache = app("sequelize", "res.json(await Comment.findAll({ include: { all: true } }))"), Cache()
    before = {path: text for path, text in after.items() if path != "links.js"}
    assert graph(before, cache).routes != graph(after, cache).routes == graph(after).routes


@pytest.mark.parametrize(("library", "body", "old"), [case[:3] for case in CASES])
def test_the_laws_hold(library, body, old):
    assert not any(laws.check(held(app(library, body.replace("HOLE", old)), Cache())).values())
