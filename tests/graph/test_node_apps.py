"""Node apps: modules, several backends, the obligations, and files as people save them."""

import json
import random
from pathlib import Path

import pytest

from sparda.cache import Cache
from sparda.node.frameworks import paths
from sparda.rules import obligations, reading
from sparda.rules.aggregates import Aggregates
from tests.graph.trials import edited, edits_in, files_of, graph, judged

BLIND = Path(__file__).with_name("blind") / "node"
SCHEMA = """
model Order {
  id    Int    @id
  code  String @unique
  lines Line[]
}
model Line {
  id      Int   @id
  orderId Int
  order   Order @relation(fields: [orderId], references: [id], onDelete: Cascade)
}
"""
ROUTE = """
import crypto from 'node:crypto';
import { PrismaClient } from '@prisma/client';
import { getServerSession } from 'next-auth';
import Stripe from 'stripe';
import { z } from 'zod';

const db = new PrismaClient();
const stripe = new Stripe(process.env.STRIPE_KEY);

export async function POST(req: Request) {
  LINES;
  return Response.json({});
}
"""
SIGNED_IN = "if (!(await getServerSession())) return new Response(null, { status: 401 })"
ORDER = "const order = await db.order.create({ data: { code: 'a' } })"
LINE = "await db.line.create({ data: { orderId: order.id } })"
CHARGE = "await stripe.paymentIntents.create({ amount: 1 })"
MAC = "const mac = crypto.createHmac('sha256', process.env.HOOK_SECRET).update(await req.text()).digest('hex')"


def handler(*lines):
    return {"app/api/it/route.ts": ROUTE.replace("LINES", ";\n  ".join(lines)), "prisma/schema.prisma": SCHEMA}


@pytest.mark.parametrize(
    ("lines", "rules"),
    [
        ([ORDER], {"UNGUARDED_MUTATION"}),
        ([SIGNED_IN, ORDER], set()),
        ([ORDER, SIGNED_IN], {"UNGUARDED_MUTATION"}),
        ([SIGNED_IN, ORDER, LINE], {"NON_ATOMIC_AGGREGATE_WRITE"}),
        ([SIGNED_IN, f"await db.$transaction(async (db) => {{ {ORDER}; {LINE} }})"], set()),
        ([SIGNED_IN, CHARGE, ORDER], {"IRREVERSIBLE_OBSERVABLE"}),
        ([SIGNED_IN, ORDER, CHARGE], set()),
        ([SIGNED_IN, ORDER.replace("'a'", "(await req.json()).code")], {"UNVALIDATED_CONSTRAINED_WRITE"}),
        ([SIGNED_IN, ORDER.replace("'a'", "z.object({ code: z.string() }).parse(await req.json()).code")], set()),
        ([SIGNED_IN, "await db.line.delete({ where: { id: 1 } })"], {"AGGREGATE_MEMBER_BYPASS"}),
        ([MAC, "if (mac !== (req.headers.get('x-sig') || '')) return new Response('', { status: 401 })", ORDER], set()),
        (
            [MAC, "const sig = req.headers.get('x-sig')", "if (sig && mac !== sig) throw new Error()", ORDER],
            {"UNGUARDED_MUTATION"},
        ),
        (["stripe.parseThinEvent(await req.text(), req.headers.get('s'), process.env.HOOK_SECRET)", ORDER], set()),
        (
            [
                "const verifier = crypto.createVerify('SHA256')",
                "if (!verifier.verify(process.env.PUBLIC_KEY, req.headers.get('s'))) throw new Error()",
                ORDER,
            ],
            set(),
        ),
        (
            [
                "const verifier = crypto.createVerify('SHA256')",
                "if (!verifier.verify(req.headers.get('key'), req.headers.get('s'))) throw new Error()",
                ORDER,
            ],
            {"UNGUARDED_MUTATION"},
        ),
    ],
)
def test_each_obligation_catches_its_violation(lines, rules):
    found = graph(handler(*lines))
    assert {each.rule for each in obligations.discharge(found.routes[0], Aggregates(found.tables))} == rules


def test_a_guard_is_followed_through_a_workspace_a_barrel_and_an_alias():
    guard = (
        f"import {{ getServerSession }} from 'next-auth';\nexport const own = (f) => async () => {{ {SIGNED_IN}; "
        "return f() };"
    )
    files = {
        "package.json": json.dumps({"workspaces": ["apps/*", "packages/*"]}),
        "packages/auth/package.json": json.dumps({"name": "@acme/auth", "main": "src/index.ts"}),
        "packages/auth/src/index.ts": "export * from './guard';",
        "packages/auth/src/guard.ts": guard,
        "apps/web/package.json": json.dumps({"dependencies": {"next": "15", "@acme/auth": "*"}}),
        "apps/web/tsconfig.json": '{\n  // aliases\n  "compilerOptions": {"paths": {"@/*": ["./*"],}}}',
        "apps/web/lib/index.ts": "export { own as guarded } from '@acme/auth';",
        "apps/web/app/api/it/route.ts": "import { guarded } from '@/lib';\n"
        "export const GET = guarded(() => Response.json({}));",
    }
    (route,) = graph(files).routes
    assert reading.is_guarded(route)
    assert judged(files, files | {"packages/auth/src/guard.ts": guard.replace(SIGNED_IN, "")})[0] == "blocked"


def test_the_gate_covers_each_backend_of_a_repository():
    python = {"api/main.py": "from flask import Flask\napp = Flask('a')\n@app.get('/api/it')\ndef it():\n    return ''"}
    one, other = ({f"{name}/{path}": text for path, text in handler(SIGNED_IN, ORDER).items()} for name in "ab")
    files = python | one | other
    assert len({route.app for route in graph(files).routes}) == 3
    for name in "ab":
        assert judged(files, files | {f"{name}/{path}": text for path, text in handler(ORDER).items()})[0] == "blocked"


@pytest.mark.parametrize("name", ["express_invoices", "medusa_reviews", "nest_fleet", "next_boards"])
class TestAnApp:
    def test_saved_with_crlf_and_a_bom_it_has_the_same_protections(self, name):
        files = files_of(BLIND / name)
        saved = {path: ("\ufeff" + text.replace("\n", "\r\n")).encode() for path, text in files.items()}
        clean, other = graph(files), graph(saved)
        assert [(each.label, reading.protections(each)) for each in other.routes] == [
            (each.label, reading.protections(each)) for each in clean.routes
        ]
        assert other.tables == clean.tables

    def test_a_cached_compile_after_an_edit_is_the_same_as_a_cold_one(self, name):
        files, cache = files_of(BLIND / name), Cache()
        graph(files, cache)
        for edit in random.Random(1).sample(edits_in(BLIND / f"{name}.toml"), 5):
            assert graph(edited(files, edit), cache) == graph(edited(files, edit)), edit["name"]

    def test_damaged_code_gives_a_verdict_and_no_crash(self, name):
        files, cache, chance = files_of(BLIND / name), Cache(), random.Random(2)
        for _ in range(15):
            path = chance.choice(sorted(each for each in files if each.endswith((".ts", ".js"))))
            lines = files[path].split("\n")
            lines.insert(chance.randrange(len(lines)), lines.pop(chance.randrange(len(lines))))
            assert judged(files, files | {path: "\n".join(lines)}, cache)[0] in ("blocked", "undecided", "passed")


def test_a_handler_that_does_not_parse_is_never_passed():
    files = handler(SIGNED_IN, ORDER)
    assert judged(files, handler(SIGNED_IN, "const = (", ORDER))[0] != "passed"


@pytest.mark.parametrize(
    ("pattern", "path", "fits"),
    [
        ("/p{/*rest}", "/p", True),
        ("/p{/*rest}", "/p/a/b", True),
        ("/p{/*rest}", "/portfolio", False),
        ("/a/:path*", "/a", True),
        ("/a/:id", "/a/1/2", False),
    ],
)
def test_what_a_pattern_covers(pattern, path, fits):
    assert paths.covers(pattern, path) is fits


USERS = """
const express = require('express');
const bcrypt = require('bcryptjs');
const mongoose = require('mongoose');
const schema = new mongoose.Schema({ email: String, password: String, apiToken: String, role: String });
schema.methods.isPasswordMatch = function (given) { return bcrypt.compare(given, this.password); };
const User = mongoose.model('User', schema);
const Visit = mongoose.model('Visit', new mongoose.Schema({}));
const app = express();
app.post('/it', async (req, res, next) => { GUARD }, async (req, res) => res.json(await Visit.create({})));
"""
BY_TOKEN = "if (!(await User.findOne({ apiToken: req.headers.authorization }))) throw new Error();"


@pytest.mark.parametrize(
    ("guard", "is_open"),
    [
        (f"try {{ {BY_TOKEN} next() }} catch {{ res.sendStatus(401) }}", False),
        (f"try {{ {BY_TOKEN} next() }} catch (error) {{ next(error) }}", False),
        (f"(async () => {{ {BY_TOKEN} }})().then(() => next()).catch((error) => next(error))", False),
        (f"try {{ {BY_TOKEN} next() }} catch {{ next() }}", True),
        (f"try {{ next(); {BY_TOKEN} }} catch {{ res.sendStatus(401) }}", True),
        (f"try {{ {BY_TOKEN} }} catch {{ res.sendStatus(401) }} next()", True),
        (
            "const user = await User.findOne({ email: req.body.email });"
            "if (!user || !(await user.isPasswordMatch(req.body.password))) return res.sendStatus(401); next()",
            False,
        ),
    ],
)
def test_middleware_lets_through_only_the_requests_that_reach_next(guard, is_open):
    (route,) = graph({"app.js": USERS.replace("GUARD", guard)}).routes
    assert bool(obligations.open_writes(route)) is is_open


def test_renewing_the_machine_between_files_changes_no_result(monkeypatch):
    files, cache = files_of(BLIND / "next_boards"), Cache()
    changed = edited(files, edits_in(BLIND / "next_boards.toml")[0])
    expected = graph(files), graph(changed)
    monkeypatch.setattr("sparda.resolver.jobs._ROOM", 0)
    assert (graph(files, cache), graph(changed, cache)) == expected


def test_the_commands_list_backends_and_read_public_routes_from_package_json(repo):
    def manifest(**more):
        return json.dumps({"dependencies": {"next": "15"}, **more})

    repo.write({f"a/{path}": text for path, text in handler(ORDER).items()} | {"a/package.json": manifest()})
    repo.write({"b/package.json": manifest(), "b/app/api/up/route.ts": "export const GET = () => Response.json({})"})
    repo.commit()
    assert repo.sparda("routes").stdout.count("Backend ") == 2
    assert "Backend " not in repo.sparda("routes", within="a/app").stdout
    assert repo.sparda("apocalypse").returncode == 1
    repo.write({"a/package.json": "\ufeff" + manifest(sparda={"public": {"post /api/it": "anyone may order"}})})
    assert repo.sparda("apocalypse").returncode == 0
    repo.write({"a/package.json": manifest(sparda={"public": {"POST /api/it": ""}})})
    assert "`POST /api/it` in sparda.public needs a reason" in repo.sparda("apocalypse").stderr


def test_the_hook_blocks_an_edit_of_a_script(repo):
    repo.write(handler(SIGNED_IN, ORDER))
    repo.commit()
    repo.write(handler(ORDER))
    edit = {"cwd": str(repo.folder), "tool_input": {"file_path": str(repo.folder / "app/api/it/route.ts")}}
    assert repo.sparda("gate", "--hook", stdin=json.dumps(edit)).returncode == 2


def test_a_script_is_not_taken_for_a_spec():
    assert not graph({"src/openapi.ts": "export const spec = { openapi: '3.1.0' }"}).blind_spots


@pytest.mark.parametrize(
    ("imported", "test"),
    [
        ("{ auth } from '@clerk/nextjs/server'", "(await auth()).userId"),
        ("{ getToken } from 'next-auth/jwt'", "await getToken({ req })"),
        (
            "{ jwtVerify } from 'jose'",
            "await jwtVerify(req.headers.get('a'), process.env.JWT_SECRET).catch(() => null)",
        ),
        ("{ verifyAuthenticationResponse as check } from '@simplewebauthn/server'", "(await check({})).verified"),
    ],
)
def test_a_library_s_verdict_guards_only_where_it_is_obeyed(imported, test):
    def is_open(refusal):
        files = handler(f"if (!({test})) {refusal}", ORDER)
        files["app/api/it/route.ts"] = f"import {imported};" + files["app/api/it/route.ts"]
        return bool(obligations.open_writes(graph(files).routes[0]))

    assert (is_open("throw new Error()"), is_open("console.log('refused')")) == (False, True)
