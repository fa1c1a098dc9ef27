"""Ways in which Node apps limit input, hide fields and hold promises. Each edit is `«before|after»`."""

import re

import pytest

from tests.graph.trials import judged

EXPRESS = """
const express = require('express');
const bcrypt = require('bcryptjs');
const Joi = require('joi');
const jwt = require('jsonwebtoken');
const mongoose = require('mongoose');
const app = express();
const signedIn = (req, res, next) => { req.user = jwt.verify(req.headers.a, process.env.JWT_SECRET); next() };
const fields = { email: String, role: String, password: String, resetToken: String };
"""
USER = "const User = mongoose.model('User', new mongoose.Schema(fields));"
SHOW = """
const User = mongoose.model('User', schema);
app.get('/me', signedIn, async (req, res) => res.json(await User.findById(req.user.sub)));
"""
CHECKED = """
const checked = (req, res, next) => {
  const { error } = Joi.object({ email: Joi.string()MORE.validate(req.body);
  if (error) return res.sendStatus(400);
  next();
};
app.post('/users', checked, async (req, res) => { await User.create(req.body); res.end() });
"""
RIGHTS = """
const rights = new Map([['user', [USERS]], ['admin', ['erase'ADMINS]]]);
app.delete('/users', signedIn, async (req, res) => {
  if (!rights.get(req.user.role).includes('erase')) return res.sendStatus(403);
  await User.deleteMany({});
  res.end();
});
"""
RESET = """
const crypto = require('crypto');
const mail = require('nodemailer').createTransport({});
app.use(require('express-fileupload')());
app.post('/forgot', async (req, res) => {
  const user = await User.findOne({ email: req.body.email });
  const token = crypto.randomBytes(20).toString('hex');
  user.resetToken = token;
  await user.save();
  try { await mail.sendMail({ to: user.email, text: token }) } catch { user.resetToken = undefined; await user.save() }
  res.json({ sent: true, SHOWN });
});
app.put('/reset/:token', async (req, res) => {
  const user = await User.findOne({ resetToken: req.params.token, EXPIRY });
  if (!user) return res.sendStatus(400);
  user.password = req.body.password;
  await user.save();
  res.end();
});
"""
UNEXPIRED = "resetExpires: { $gt: Date.now() }"
COUNTED = """
const Post = mongoose.model('Post', new mongoose.Schema({ author: String }));
app.delete('/posts/:id', signedIn, async (req, res) => {
  const own = { _id: req.params.id, author: req.user.sub };
  if (!(«await Post.countDocuments(own) > 0|await Post.findOne(own) !== null»)) return res.sendStatus(403);
  await Post.deleteOne({ _id: req.params.id });
  res.end();
});
"""
NEST = """
import { Body, Controller, Get, Module, Patch, Req, UseGuards, ValidationPipe } from '@nestjs/common';
import { ClassSerializerInterceptor, UseInterceptors } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { AuthGuard } from '@nestjs/passport';
import { InjectRepository } from '@nestjs/typeorm';
import { Exclude } from 'class-transformer';
import { IsOptional } from 'class-validator';
import { Column, Entity, ManyToOne, PrimaryColumn, Repository } from 'typeorm';

@Entity() class Role { @PrimaryColumn() id: number }
@Entity() class User { @PrimaryColumn() id: number; @Column() password: string; @ManyToOne(() => Role) role: Role }
class Change { @IsOptional() name: string; DTO }
class Shown { id: number; HIDE password: string }

@Controller('me') @UseGuards(AuthGuard('jwt')) @UseInterceptors(ClassSerializerInterceptor)
class Me {
  constructor(@InjectRepository(User) private users: Repository<User>) {}
  @Patch() async change(@Req() req, @Body() given: Change) {
    const user = new User();
    user.id = req.user.id;
    if (given.role) { const role = new Role(); role.id = given.role.id; user.role = role }
    await this.users.save(this.users.create(user));
  }
  @Get() async show(@Req() req) {
    const shown = new Shown();
    shown.password = (await this.users.findOneByOrFail({ id: req.user.id })).password;
    return shown;
  }
}
@Module({ controllers: [Me] }) class App {}
async function start() { (await NestFactory.create(App)).useGlobalPipes(new ValidationPipe({ whitelist: LISTED })) }
start();
"""
MEDUSA = """
import { NAME } from '@medusajs/core-flows';
export const POST = async (req, res) => {
  const filters = { «customer_id: req.auth_context.actor_id|» };
  res.json((await NAME(req.scope).run({ input: { variables: { filters } } })).result);
};
"""


def express(*parts):
    return "app.js", "\n".join((EXPRESS, *parts))


def nest(dto="", hide="@Exclude()", listed="true"):
    return "src/main.ts", NEST.replace("DTO", dto).replace("HIDE", hide).replace("LISTED", listed)


def with_roles(roles):
    schema = f"new mongoose.Schema({{ role: {{ type: String, enum: [{roles}] }} }})"
    return express(f"const User = mongoose.model('User', {schema});", "app.get('/', (req, res) => res.end());")


def login(check):
    return express(
        "const schema = new mongoose.Schema(fields);",
        "schema.methods.has = async function (given) { return bcrypt.compare(given, this.password) };",
        "const User = mongoose.model('User', schema);",
        "async function matches(given, user) { return bcrypt.compare(given, user.password) }",
        "app.post('/in', async (req, res) => { const user = await User.findOne({ email: req.body.email });",
        f"const is = «await |»{check}; if (!is) return res.sendStatus(401); res.json(user.email) }});",
    )


HARMFUL = {
    "a library's promise is tested": login("bcrypt.compare(req.body.password, user.password)"),
    "the app's own promise is tested": login("matches(req.body.password, user)"),
    "a model's promise is tested": login("user.has(req.body.password)"),
    "a reset token is sent back": express(USER, RESET.replace("SHOWN", "«|link: `/r/${token}`»").replace("EXPIRY", "")),
    "a reset token never expires": express(USER, RESET.replace("SHOWN", "").replace("EXPIRY", f"«{UNEXPIRED}|»")),
    "one more role is allowed": with_roles("'user'«|, 'admin'»"),
    "joi takes a role": express(USER, CHECKED.replace("MORE", "«|, role: Joi.string()» })")),
    "joi takes anything": express(USER, CHECKED.replace("MORE", " })«|.unknown()»")),
    "a right is given to users": express(USER, RIGHTS.replace("USERS", "«|'erase'»").replace("ADMINS", "")),
    "a plugin's mark is gone": express(
        "const schema = new mongoose.Schema({ password: { type: String«, private: true|» } });",
        "schema.plugin(require('@meanie/mongoose-to-json'));",
        SHOW,
    ),
    "a transform keeps the password": express(
        "const transform = (row, shown) => { «delete shown.password;|» return shown };",
        "const schema = new mongoose.Schema(fields, { toJSON: { transform } });",
        SHOW,
    ),
    "toJSON keeps the password": express(
        "const schema = new mongoose.Schema(fields);",
        "schema.methods.toJSON = function () { const own = this.toObject(); «delete own.password;|» return own };",
        SHOW,
    ),
    "a token's second claim is no longer matched": express(
        "const Session = mongoose.model('Session', new mongoose.Schema({ hash: String }));",
        "app.post('/renew', signedIn, async (req, res) => {",
        "await Session.updateOne({ _id: req.user.sid«, hash: req.user.hash|» }, { hash: 'new' }); res.end() });",
    ),
    "the whitelist is off": nest(listed="«true|false»"),
    "a DTO gains a role": nest(dto="«|@IsOptional() role: Role»"),
    "a field is no longer excluded": nest(hide="«@Exclude()|»"),
    **{
        f"{name} is no longer told the caller": ("src/api/store/orders/route.ts", MEDUSA.replace("NAME", name))
        for name in ("getOrdersListWorkflow", "cancelOrderWorkflow")
    },
}
HARMLESS = {
    "one role less is allowed": with_roles("'user'«, 'admin'|»"),
    "a count becomes a lookup": express(COUNTED),
    "joi takes a name": express(USER, CHECKED.replace("MORE", "«|, name: Joi.string()» })")),
    "admins gain a right": express(USER, RIGHTS.replace("USERS", "").replace("ADMINS", "«|, 'read'»")),
    "a DTO gains a name": nest(dto="«|@IsOptional() nickname: string»"),
}


@pytest.mark.parametrize("name", HARMFUL | HARMLESS)
def test_an_edit_is_blocked_just_if_it_is_harmful(name):
    path, text = (HARMFUL | HARMLESS)[name]
    before, after = ({path: re.sub(r"«(.*?)\|(.*?)»", side, text)} for side in (r"\1", r"\2"))
    verdict, reasons = judged(before, after)
    assert verdict == ("blocked" if name in HARMFUL else "passed"), reasons
