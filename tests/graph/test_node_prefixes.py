"""The prefixes that NestJS's `RouterModule` gives."""

import pytest

from tests.graph.trials import graph, judged

APP = """
import { Controller, Get, Module, UnauthorizedException } from '@nestjs/common';
import { NestFactory, RouterModule } from '@nestjs/core';
import { verify } from 'jsonwebtoken';

@Controller('users') class Users { @Get() all() { return [] } }
@Controller() class Stats { @Get('today') today() { return {} } }
@Controller('logs') class Logs { @Get() all() { return [] } }
@Controller('health') class Health { @Get() check() { return {} } }
@Module({ controllers: [Health] }) class HealthModule {}
@Module({ controllers: [Users], imports: [HealthModule] }) class AdminModule {}
@Module({ controllers: [Stats] }) class StatsModule {}
@Module({ controllers: [Logs] }) class LogsModule {}
const inner = [{ path: ':shop/stats', module: StatsModule }, LogsModule];
const signedIn = (req, res, next) => { verify(req.headers.authorization, process.env.KEY); next() };
@Module({
  imports: [
    AdminModule, StatsModule, LogsModule,
    RouterModule.register([{ path: 'admin', module: AdminModule, children: [...inner] }]),
  ],
})
class Root { configure(consumer) { consumer.apply(signedIn).forRoutes('admin') } }
NestFactory.create(Root).then(app => { app.setGlobalPrefix('api'); app.listen(1) });
"""


def app(old="", new=""):
    assert old in APP
    return {"src/main.ts": APP.replace(old, new)}


def test_a_prefix_is_of_a_modules_own_controllers_and_of_its_children():
    found = graph(app())
    assert {route.path: bool(route.guards) for route in found.routes} == {
        "/api/admin/users": True,
        "/api/admin/logs": True,
        "/api/admin/{shop}/stats/today": True,
        "/api/health": False,
    }
    assert found.all_blind_spots() == []


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ("path: 'admin'", "path: 'staff'", {"ENTRYPOINT_REMOVED"}),
        ("}, LogsModule]", "}]", {"ENTRYPOINT_REMOVED"}),
        ("forRoutes('admin')", "forRoutes('users')", {"GUARD_WEAKENED"}),
        ("forRoutes('admin')", "forRoutes(Users, Stats, Logs)", set()),
        ("path: 'admin'", "path: '/admin/'", set()),
        ("}, LogsModule]", "}, { path: '', module: LogsModule }]", set()),
    ],
)
def test_edit(old, new, rules):
    verdict, reasons = judged(app(), app(old, new))
    assert (verdict, {each.rule for each in reasons}) == ("blocked" if rules else "passed", rules)


def test_routes_that_are_not_known_are_a_blind_spot():
    assert [each.name for each in graph(app("[...inner]", "load()")).blind_spots] == ["RouterModule"]
