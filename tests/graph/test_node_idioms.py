"""Common ways to reach a model or to decide on access, each of which could hide a whole app's writes or checks."""

import re

import pytest

from tests.graph.trials import graph, judged

SEQUELIZE = {
    "models/index.js": """
        const fs = require('fs'), path = require('path'), Sequelize = require('sequelize');
        const db = {};
        const sequelize = new Sequelize(process.env.URL);
        fs.readdirSync(__dirname)
          .filter(file => file.indexOf('.') !== 0 && file !== path.basename(__filename) && file.slice(-3) === '.js')
          .forEach(file => {
            const model = require(path.join(__dirname, file))(sequelize, Sequelize.DataTypes);
            db[model.name] = model;
          });
        Object.keys(db).forEach(name => { if (db[name].associate) db[name].associate(db) });
        module.exports = db;
    """,
    "models/user.js": "module.exports = (db, types) => db.define('User', { email: types.STRING });",
    "models/post.js": """
        const { Model } = require('sequelize');
        module.exports = (sequelize, types) => {
          class Post extends Model {
            static associate({ User }) { this.belongsTo(User, { foreignKey: 'userId', as: 'writer' }) }
            toJSON() { return { ...this.get(), «shown secret|editToken: undefined|» } }
          }
          Post.init({ title: types.STRING, editToken: types.STRING }, { sequelize });
          return Post;
        };
    """,
    "app.js": """
        const jwt = require('jsonwebtoken'), app = require('express')();
        const { Post, User } = require('./models');
        const maybe = async (req, res, next) => {
          if (!req.headers.authorization) return next();
          req.me = await User.findByPk(jwt.verify(req.headers.authorization, process.env.KEY).sub);
          next();
        };
        app.put('/posts/:id', maybe, async (req, res) => {
          if (!req.me) return res.sendStatus(401);
          const post = await Post.findByPk(req.params.id);
          if (post.«by its key|writer.id|userId» !== req.me.id) return res.sendStatus(403);
          await post.update(«any field|{ title: req.body.title }|req.body»);
          res.json(post);
        });
        app.post('/posts/:id/fans', maybe, async (req, res) => {
          const where = { id: req.params.id, userId: req.me.id };
          const own = «no await|await |»Post.«an array|findOne|findAll»({ where });
          if (!req.me || !own) return res.sendStatus(403);
          await (await Post.findByPk(req.params.id)).addFan(req.me);
          res.end();
        });
    """,
}
NEST = {
    "src/main.ts": """
        import { Body, Controller, ForbiddenException, Get, Headers } from '@nestjs/common';
        import { Injectable, Module, Param, Patch } from '@nestjs/common';
        import { NestFactory } from '@nestjs/core';
        import { Expose, plainToInstance } from 'class-transformer';
        import { verify } from 'jsonwebtoken';
        import { Column, DataSource, Entity, Repository, Unique } from 'typeorm';

        @Entity() class User { «not unique|@Unique(['email'])|» @Column() email: string; @Column() password: string }
        class Shown { @Expose() email: string }
        @Injectable() class Users extends Repository<User> {
          constructor(source: DataSource) { super(User, source.createEntityManager()) }
        }
        function may(claims, user) {
          let isAllowed = false;
          claims.roles.forEach(role => {
            if (role === 'admin' || «no owner|user.id === claims.sub|true») isAllowed = true;
          });
          return isAllowed;
        }
        @Controller('users') class Routes {
          constructor(private users: Users) {}
          @Get() async all() {
            return plainToInstance(Shown, await this.users.find(), { «all fields|excludeExtraneousValues: true|» });
          }
          @Patch(':id') async change(@Param('id') id, @Body('email') email, @Headers('token') token, @Body() more) {
            const user = await this.users.findOneBy({ id });
            if (!may(verify(token, process.env.KEY), user)) throw new ForbiddenException();
            await this.users.save({ ...user, ...more });
          }
        }
        @Module({ controllers: [Routes], providers: [Users] }) class Root {}
        NestFactory.create(Root).then(app => app.listen(1));
    """
}
EDIT = re.compile(r"«(.*?)\|(.*?)\|(.*?)»")
EDITS = {found[1]: app for app in (SEQUELIZE, NEST) for found in EDIT.finditer("".join(app.values()))}


def version(app, edit=None):
    return {path: EDIT.sub(lambda found: found[3 if found[1] == edit else 2], text) for path, text in app.items()}


@pytest.mark.parametrize("name", EDITS)
def test_edit(name):
    verdict, reasons = judged(version(EDITS[name]), version(EDITS[name], name))
    assert verdict == ("passed" if name == "by its key" else "blocked"), reasons


@pytest.mark.parametrize(("app", "written"), [(SEQUELIZE, ["update post"] * 2), (NEST, ["update user"])])
def test_the_writes_are_seen(app, written):
    routes = graph(version(app)).routes
    assert [f"{e.op} {e.target}" for route in routes for e in route.effects if e.kind == "db_write"] == written
    assert [spot for route in routes for spot in route.blind_spots] == []


def test_a_model_that_is_not_found_is_a_blind_spot():
    source = "const db = {}; require('express')().get('/', async (req, res) => res.json(await db.Post.findAll()));"
    assert [spot.kind for spot in graph({"app.js": source}).routes[0].blind_spots] == ["dynamic-callee"]


def test_a_change_of_the_handlers_that_a_library_runs_cannot_be_judged():
    source = "import { serve } from 'uploads'; export const POST = serve({ check: user => user.isTeacher });"
    before, after = ({"app/files/route.ts": text} for text in (source, source.replace("user.isTeacher", "true")))
    assert judged(before, after)[0] == "undecided"


def test_a_closure_that_calls_another_of_its_line_is_no_recursion():
    app = """
        const app = require('express')(), db = require('knex')({});
        app.post('/wipe', async (req, res) => {
          const wipe = () => db('note').del(), run = () => wipe();
          await run();
          res.json({});
        });
    """
    (route,) = graph({"app.js": app}).routes
    assert ("db_write", "delete", "note") in [each[:3] for each in route.effects]
