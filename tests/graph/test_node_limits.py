"""A field of a Node request's body that loses its validation, or that newly decides someone's rights."""

import pytest

from tests.graph.node_routes import sides, verdict
from tests.graph.trials import judged

STORE = "res.json(await db.user.update({ where: { id: me }, data: VALUES }))"
ZOD = "const { z } = require('zod'), body = z.object({ bio: SCHEMA }).parse(req.body); CHECK"
NEST = """
import { Body, Controller, Module, Post, ValidationPipe } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { PartialType } from '@nestjs/mapped-types';
import { PrismaClient } from '@prisma/client';
import { IsIn, IsInt, IsOptional, IsString, MaxLength, Min, MinLength, registerDecorator } from 'class-validator';
const IsStrong = () => (target, name) => registerDecorator({ target, name });
class Whole { FIELD }
class Part extends PartialType(Whole) {}
@Controller() class Docs {
  @Post() async add(@Body() body: Part) { return new PrismaClient().doc.create({ data: body }) }
}
@Module({ controllers: [Docs] }) class App {}
async function start() { (await NestFactory.create(App)).useGlobalPipes(new ValidationPipe({ whitelist: true })) }
"""


@pytest.mark.parametrize(
    ("schema", "check", "expected"),
    [
        ("z.string()«.min(8)¦»", "", "blocked"),
        ("«z.enum(['a', 'b'])¦z.string()».optional()", "", "blocked"),
        ("z.number()«.max(5)¦»", "", "blocked"),
        ("z.string()«.refine(isStrong)¦.trim()»", "", "blocked"),
        ("z.coerce.number()«.min(1)¦».nullable()", "", "blocked"),
        ("«z.string().min(8)¦z.any()»", "", "blocked"),
        ("z.enum(['a'])«¦.or(z.string())»", "", "blocked"),
        ("z.object({ inner: z.string()«.email()¦» })", "", "blocked"),
        ("z.array(z.string()«.url()¦»)", "", "blocked"),
        ("z.string()«.min(8)¦»", "«¦if (body.bio === 'x') return res.sendStatus(400);»", "blocked"),
        ("z.number().finite()«.positive()¦»", "", "blocked"),
        ("z.string()«.min(3)¦».normalize()", "", "blocked"),
        ("z.union([z.string()«.email()¦», z.null()])", "", "blocked"),
        ("z.preprocess(Number, z.number()«.min(1)¦»)", "", "blocked"),
        ("«z.union([z.string(), z.null()])¦z.string().nullable()»", "", "passed"),
        ("«z.preprocess(Number, z.number())¦z.coerce.number()»", "", "passed"),
        ("«z.date()¦z.string().transform(text => new Date(text))»", "", "passed"),
        ("z.string()«.length(6)¦»", "«¦if (body.bio.length !== 6) return res.sendStatus(400);»", "passed"),
        ("z.string()«.date()¦»", "", "blocked"),
        ("z.union([z.object({ n: z.string().optional() }), z.object({ n: z.string()«.email()¦» })])", "", "blocked"),
        ("«z.iso.date()¦z.string()»", "", "blocked"),
        ("z.union([z.object({ n: z.number()«.min(1)¦» }), z.object({ n: z.number().max(9) })])", "", "blocked"),
        ("z.number()«.positive()¦»", "«¦if (body.bio % 5 === 1) return res.sendStatus(400);»", "blocked"),
        ("«z.string().min(2).optional()¦z.optional(z.string().min(2))»", "", "passed"),
        ("z.string().«uuid¦ulid»()", "", "passed"),
        ("z.string()«.max(80)¦»", "", "passed"),
        ("z.string()«.min(8)¦.regex(/.{8}/)»", "", "passed"),
        ("z.string()«.min(8)¦»", "«¦if (body.bio.length < 8) return res.sendStatus(400);»", "passed"),
        (
            "«z.enum(['a', 'b'])¦z.string()»",
            "«¦if (!['a', 'b'].includes(body.bio)) return res.sendStatus(400);»",
            "passed",
        ),
    ],
)
def test_zod(schema, check, expected):
    found, reasons = verdict(
        "prisma", ZOD.replace("SCHEMA", schema).replace("CHECK", check) + STORE.replace("VALUES", "body")
    )
    assert found == expected, reasons


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("@IsString() «@MinLength(8)¦» word: string", "blocked"),
        ("«@IsIn(['a', 'b'])¦@IsOptional()» word: string", "blocked"),
        ("@IsInt() «@Min(1)¦» count: number", "blocked"),
        ("@IsString() «@IsStrong()¦» word: string", "blocked"),
        ("@IsString() «@MinLength(8)¦@IsStrong()» word: string", "passed"),
        ("@IsString() «@MaxLength(80)¦@IsOptional()» word: string", "passed"),
    ],
)
def test_class_validator(field, expected):
    found, reasons = judged(*sides({"main.ts": NEST.replace("FIELD", field)}))
    assert found == expected, reasons


ROLES = "if (role !== 'admin') return res.sendStatus(403);"
LISTED = "if (!['guest', 'member'].includes(req.body.role)) return res.sendStatus(400);"
ENUM = "const { z } = require('zod'), body = z.object({ role: z.enum(LIST).optional() }).parse(req.body);"
CASES = ENUM.replace("z.enum(LIST)", "«z.enum(['guest', 'fan'])¦NEW»")
KEYS = """const values = {};
Object.keys(req.body).filter(key => ['bio'].includes(key)).forEach(key => { values[key] = req.body[key] });"""
EVERY = "for (const [key, each] of Object.entries(req.body)) TEST values[key] = each;"
KEPT = "const allowed = ['bio'MORE], values = {};"
COPIED = "for (const key of Object.keys(req.body)) if (allowed.includes(key)) values[key] = req.body[key];"
FILTERED = "Object.fromEntries(Object.entries(req.body).filter(([key]) => allowed.includes(key)))"


@pytest.mark.parametrize(
    ("start", "values", "expected"),
    [
        (f"{ROLES} «{LISTED}¦»", "{ role: req.body.role }", "blocked"),
        (f"{ROLES} «¦{LISTED}»", "{ role: req.body.role }", "passed"),
        (LISTED.replace("'member'", "'member'«¦, 'admin'»"), "{ role: req.body.role }", "blocked"),
        (LISTED.replace("'member'", "'a', 'b', 'c', 'd'«¦, 'owner'»"), "{ role: req.body.role }", "blocked"),
        (LISTED.replace("'member'", "'a', 'b', 'c', 'd'«¦, 'viewer'»"), "{ role: req.body.role }", "passed"),
        (ENUM.replace("LIST", "['guest'«¦, 'ADMIN'»]"), "body", "blocked"),
        (ENUM.replace("LIST", "«['guest']¦require('@prisma/client').Role»"), "body", "blocked"),
        (ENUM.replace("LIST", "«['guest']¦{ Guest: 'guest', Fan: 'fan' }»"), "body", "passed"),
        (ENUM.replace("LIST", "['guest', 'admin']") + "«¦if (body.role === 'admin') throw Error();»", "body", "passed"),
        ("", "«{}¦Object.entries(req.body).reduce((all, [key, each]) => ({ ...all, [key]: each }), {})»", "blocked"),
        (f"const values = {{}}; «¦{EVERY.replace('TEST', '')}»", "values", "blocked"),
        (CASES.replace("NEW", "z.literal('fan')"), "body", "passed"),
        (CASES.replace("NEW", "z.enum(['fan', 'admin']).exclude(['admin'])"), "body", "passed"),
        (CASES.replace("NEW", "z.union([z.literal('fan'), z.literal('guest')])"), "body", "passed"),
        (CASES.replace("NEW", "z.union([z.literal('fan'), z.literal('admin')])"), "body", "blocked"),
        (LISTED.replace("(!", "(«¦!req.body.bio ||» !"), "{ role: req.body.role }", "passed"),
        (KEYS, "«values¦req.body»", "blocked"),
        (KEYS, "«{ bio: req.body.bio }¦values»", "passed"),
        (ROLES, "«{ bio: req.body.bio }¦req.body»", "blocked"),
        ("", "{ verified: «false¦req.body.verified» }", "blocked"),
        ("", "{ bio: «''¦req.body.bio» }", "passed"),
        (
            "«if (req.body.ownerId && role !== 'admin') return res.sendStatus(403);¦»",
            "{ ownerId: req.body.ownerId }",
            "blocked",
        ),
        (KEPT.replace("MORE", "") + f"«{COPIED}¦»", f"«values¦{FILTERED}»", "passed"),
        (KEPT.replace("MORE", "«¦, 'role'»"), FILTERED, "blocked"),
        (KEPT.replace("MORE", ""), FILTERED.replace("=> ", "=> «¦!»"), "blocked"),
    ],
)
def test_what_the_request_may_set(start, values, expected):
    found, reasons = verdict("prisma", start + STORE.replace("VALUES", values))
    assert found == expected, reasons


def test_a_copy_of_the_body_may_not_stop_skipping_the_owner():
    copy = EVERY.replace("TEST", "«if (key !== 'ownerId')¦»")
    body = (
        f"const values = {{}}; {copy} res.json(await db.doc.updateMany({{ where: {{ ownerId: me }}, data: values }}))"
    )
    assert verdict("prisma", body)[0] == "blocked"


def test_a_plan_gives_standing_only_to_an_account():
    body = "res.json(await db.TABLE.update({ where: { id: me }, data: { «¦plan: req.body.plan» } }))"
    assert [verdict("prisma", body.replace("TABLE", each))[0] for each in ("user", "doc")] == ["blocked", "passed"]
