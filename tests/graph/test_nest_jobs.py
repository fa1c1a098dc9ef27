"""A NestJS route is compiled again if something that decides it has changed, and not otherwise."""

import re

import pytest

from sparda.cache import Cache
from sparda.node import chain
from tests.graph.trials import graph

APP = {
    "main.ts": """
        import { NestFactory } from '@nestjs/core';
        import { App } from './app';
        import { enforce, Extra, log, tiers } from './guards';
        «another name of a module|enforce|log»();
        tiers.set(«a closure's name|'high'|'low'»);
        async function start() { (await NestFactory.create(App))«a global guard|.useGlobalGuards(new Extra())|» }
        start();""",
    "app.ts": """
        import { Module } from '@nestjs/common';
        import { APP_GUARD } from '@nestjs/core';
        import { Docs } from './docs';
        import { Extra, Rules, Signed } from './guards';
        import { Notes } from './notes';
        import { LEVEL } from './levels';
        import { Store } from './store';
        @Module({
          imports: [Rules.forRoot(«a static field|'admin'|'guest'», «a name of a module|'gold'|'free'»)],
          controllers: [Docs, Notes],
          providers: [
            Store,
            { provide: APP_GUARD, useClass: «a provider's class|Signed|Extra» },
            { provide: 'level', useValue: LEVEL },
          ],
        }) export class App {}""",
    "levels.ts": "export const LEVEL = «a provider's value|3|1», config = { region: «what loading reads|'a'|'b'» };",
    "guards.ts": """
        import { Inject } from '@nestjs/common';
        import { verify } from 'jsonwebtoken';
        import { config } from './levels';
        const { region } = config;
        let plan, isStrict = false, isLoud = false;
        export function enforce() { isStrict = true }
        export function log() { isLoud = true }
        export const tiers = (() => { let tier; return { set(given) { tier = given }, get: () => tier } })();
        const rules = new URLSearchParams();
        export class Rules { static forRoot(role, given) { rules.role = role; plan = given; return { module: Rules } } }
        export class Extra { canActivate(context) { return context.switchToHttp().getRequest().query.a === 'b' } }
        export class Signed {
          constructor(@Inject('level') private level) {}
          canActivate(context) {
            const me = verify(context.switchToHttp().getRequest().headers.authorization, process.env.KEY);
            return me.role === rules.role && me.plan === plan && me.level === this.level
              && me.region === region && me.tier === tiers.get() && (!isStrict || me.mfa);
          }
        }""",
    "store.ts": """
        import { PrismaClient } from '@prisma/client';
        export class Store { wipe() { return new PrismaClient().«a service|doc|note».deleteMany() } }""",
    "docs.ts": """
        import { Controller, Delete } from '@nestjs/common';
        import { Store } from './store';
        @Controller('docs') export class Docs {
          constructor(private store: Store) {}
          @Delete() wipe() { return this.store.wipe() }
        }""",
    "notes.ts": """
        import { Controller, Get } from '@nestjs/common';
        @Controller('notes') export class Notes { @Get() all() { return «a handler|{ a: 1 }|{ b: 1 }» } }""",
}
CHOICE = re.compile(r"«(.*?)\|(.*?)\|(.*?)»")
ONLY = {"a service": ["DELETE /docs"], "a handler": ["GET /notes"]}


def app(edit=""):
    return {path: CHOICE.sub(lambda match: match[2 + (match[1] == edit)], text) for path, text in APP.items()}


@pytest.mark.parametrize("edit", [each[0] for each in CHOICE.findall("".join(APP.values()))])
def test_an_edit_compiles_the_routes_that_it_bears_on(edit, monkeypatch):
    cache, played, play = Cache(), [], chain.routes
    before, cold = graph(app(), cache), graph(app(edit))
    monkeypatch.setattr(chain, "routes", lambda m, route, run: played.append(route.label) or play(m, route, run))
    assert graph(app(edit), cache) == cold
    assert cold.routes != before.routes
    assert played == ONLY.get(edit, ["DELETE /docs", "GET /notes"])


def test_two_apps_that_share_a_guard_keep_their_own_providers():
    other = {"other/app.ts": app()["app.ts"].replace("'./", "'../").replace("useValue: LEVEL", "useValue: 7")}
    other["other/main.ts"] = app()["main.ts"].replace("./guards", "../guards")
    routes = graph(app() | other).routes
    levels = {(each.app, test.value) for each in routes for test in each.tests if test.subject == "token.level"}
    assert levels == {("main.ts", 3), ("other/main.ts", 7)}
