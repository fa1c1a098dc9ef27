"""Ways in which Next.js and NestJS apps spell a protection."""

import pytest

from sparda.rules import obligations
from tests.graph import node_routes
from tests.graph.trials import graph, judged

NEST = """
import { Body, Controller, Module, Post, Req, ValidationPipe } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ConfigService } from '@nestjs/config';
import { InjectModel, Prop, Schema, SchemaFactory, getModelToken } from '@nestjs/mongoose';
import { IsString } from 'class-validator';
@Schema() class Memo { @Prop() text: string; @Prop() pinned: boolean }
const MemoSchema = SchemaFactory.createForClass(Memo);
MemoSchema.index({ text: 1, pinned: 1 }, { unique: true });
class Draft { @IsString() text: string }
class Active {
  constructor(private people, private config) {}
  async canActivate(context) {
    const { headers } = context.switchToHttp().getRequest();
    const { sub } = require('jsonwebtoken').verify(headers.authorization, this.config.get('KEY'));
    return (await this.people.findById(sub))?.isActive;
  }
}
@Controller() class Memos {
  constructor(@InjectModel(Memo.name) private memos: Model<Memo>) {}
  @Post() async add(@Body() draft: Draft) { await this.memos.create(draft) }
}
@Module({ controllers: [Memos] }) class App {}
async function start() {
  const app = await NestFactory.create(App);
  app.useGlobalGuards(new Active(app.get(getModelToken('Person')), app.get(ConfigService)));
  app.useGlobalPipes(new ValidationPipe({ whitelist: true }));
}
start();"""
MIDDLEWARE = """
export default async function (req) {
  if (require('micromatch').isMatch(req.nextUrl.pathname, ['/api/auth/**', '/api/*.json'])) return;
  if (process.env.MAINTENANCE) return Response.redirect('/status');
  if (!(await require('next-auth/jwt').getToken({ req }))) return Response.redirect('/login');
}"""
PAGE = """
export default async function (req, res) {
  if (req.method === 'GET') return res.json(await db.doc.findMany());
  if (req.method === 'DELETE') return res.json(await db.doc.deleteMany());
  res.status(405).end();
}"""


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (", { unique: true }", "", "blocked"),
        ("get('KEY')", "get('KEY', 'secret')", "blocked"),
        ("{ whitelist: true }", "", "blocked"),
        ("findById(sub)", "findById(sub).select('isActive').lean()", "passed"),
    ],
)
def test_nest(old, new, verdict):
    assert judged({"main.ts": NEST}, {"main.ts": NEST.replace(old, new)})[0] == verdict


@pytest.mark.parametrize(
    ("path", "is_open"), [("docs", False), ("auth/index", True), ("auth/a/b", True), ("authors", False)]
)
def test_middleware_that_redirects_all_but_some_paths(path, is_open):
    routes = graph({"middleware.ts": MIDDLEWARE, f"pages/api/{path}.ts": node_routes.HEADS["prisma"] + PAGE}).routes
    assert {each.method: bool(obligations.open_writes(each)) for each in routes} == {"GET": False, "DELETE": is_open}


def test_the_key_of_an_api_key_is_a_secret():
    route = "res.json(await db.apiKey.findMany({ select: { label: true, «¦key: true» } }))"
    assert node_routes.verdict("prisma", route)[0] == "blocked"


def test_a_handler_that_redirects_after_any_method_takes_them_all():
    page = """export default async function (req, res) {
      if (req.method === 'POST') await db.doc.create({ data: {} });
      else require('fs').unlinkSync(req.query.file);
      res.redirect('/');
    }"""
    assert [each.method for each in graph({"pages/api/a.ts": node_routes.HEADS["prisma"] + page}).routes] == ["ANY"]


def test_a_body_that_is_declared_with_zod():
    code = NEST.replace(
        "class Draft { @IsString() text: string }",
        """
        import { ZodValidationPipe, createZodDto } from 'nestjs-zod';
        class Draft extends createZodDto(require('zod').z.object({ text: require('zod').z.string() })) {}""",
    )
    code = code.replace("ValidationPipe({ whitelist: true })", "ZodValidationPipe()")
    assert judged({"main.ts": code}, {"main.ts": code.replace("draft: Draft", "draft: Partial<Draft>")})[0] == "blocked"
