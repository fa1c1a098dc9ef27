"""Constraints that only a migration of Knex's or Sequelize's drops."""

import pytest

from sparda import laws
from sparda.cache import Cache
from tests.graph.trials import held, judged

APP = {"app.js": "require('express')().get('/', (req, res) => res.end());"}
FIRST = {
    "knex": """
        exports.up = knex => knex.schema
          .createTable('teams', t => { t.increments(); t.string('slug').unique({ indexName: 'one_slug' }) })
          .createTable('users', function (t) {
            t.increments('id');
            t.string('email').notNullable().unique();
            t.text('bio');
            t.integer('team_id').references('id').inTable('teams').onDelete('CASCADE');
            t.integer('boss_id');
            t.foreign('boss_id').references('users.id');
            t.unique(['team_id', 'bio']);
            t.index('bio');
            t.check('id > 0', [], 'positive');
          });
        exports.down = knex => knex.schema.dropTable('users');
    """,
    "sequelize": """
        module.exports = {
          async up(q, { INTEGER, STRING }) {
            await q.createTable('Users', {
              id: { type: INTEGER, primaryKey: true },
              email: { type: STRING, allowNull: false, unique: true },
              nickName: STRING, bio: STRING,
              teamId: { type: INTEGER, references: { model: 'Teams', key: 'id' } },
            });
            await q.addIndex('Users', ['nickName'], { unique: true });
            await q.addIndex('Users', ['bio']);
            await q.addConstraint('Users', { type: 'unique', fields: ['teamId', 'bio'], name: 'one_bio' });
          },
          down: q => q.dropTable('Users'),
        };
    """,
}
ALTER = "await q.schema.alterTable('users', t => { %s })"
HARMFUL = [
    *(
        ("knex", ALTER % each)
        for each in (
            "t.dropUnique(['email'])",
            "t.dropUnique(['team_id', 'bio'])",
            "t.dropUnique(['a'], 'made_elsewhere')",
            "t.dropForeign('team_id')",
            "t.dropForeign(['boss_id'])",
            "t.dropPrimary()",
            "t.dropChecks(['positive'])",
            "t.setNullable('email')",
            "t.text('email').alter()",
            "for (const name of ['bio', 'email']) t.text(name).nullable().alter()",
        )
    ),
    ("knex", "await q.schema.table('teams', t => t.dropUnique(['slug'], 'one_slug'))"),
    ("knex", "await q.raw('ALTER TABLE users DROP CONSTRAINT users_email_unique')"),
    ("knex", "if (await q.schema.hasTable('teams')) await q.schema.dropTable('teams')"),
    ("sequelize", "await q.removeConstraint('Users', 'one_bio')"),
    ("sequelize", "await q.removeConstraint('Users', 'Users_email_key')"),
    ("sequelize", "await q.removeConstraint('Users', 'Users_ibfk_1')"),
    ("sequelize", "await q.removeIndex('Users', ['nickName'])"),
    ("sequelize", "await q.removeIndex('Users', 'users_nick_name')"),
    ("sequelize", "await q.removeIndex('Users', 'email')"),
    ("sequelize", "await q.sequelize.transaction(t => q.changeColumn('Users', 'email', { type: S.TEXT }))"),
    ("sequelize", "await q.sequelize.query('ALTER TABLE Users ALTER COLUMN email DROP NOT NULL')"),
]
HARMLESS = [
    *(
        ("knex", ALTER % each)
        for each in (
            "t.string('city').notNullable()",
            "t.text('email').notNullable().alter()",
            "t.text('email').alter({ alterNullable: false })",
            "t.string('bio').alter()",
            "t.dropIndex('bio')",
            "t.dropUnique(['email']); t.unique(['email'], { indexName: 'one_email' })",
            "t.renameColumn('email', 'address')",
            "t.dropForeign('boss_id'); t.dropColumn('boss_id')",
        )
    ),
    (
        "knex",
        "await q('users').where({ bio: null }).update({ bio: '' }); await q.schema.renameTable('users', 'people')",
    ),
    ("sequelize", "await q.addColumn('Users', 'city', S.STRING)"),
    ("sequelize", "await q.changeColumn('Users', 'email', { type: S.TEXT, allowNull: false })"),
    ("sequelize", "await q.removeIndex('Users', ['bio'])"),
    ("sequelize", "await q.removeColumn('Users', 'nickName')"),
    ("sequelize", "await q.renameColumn('Users', 'email', 'address')"),
]


def migrated(library, body=None):
    files = APP | {"db/migrations/001_first.js": FIRST[library]}
    return files | ({"db/migrations/002_next.ts": f"export async function up(q, S) {{ {body} }}"} if body else {})


@pytest.mark.parametrize(("library", "body"), HARMFUL)
def test_a_dropped_constraint_is_blocked(library, body):
    verdict, reasons = judged(migrated(library), migrated(library, body))
    assert (verdict, {each.rule for each in reasons}) == ("blocked", {"INVARIANT_REMOVED"})


@pytest.mark.parametrize(("library", "body"), HARMLESS)
def test_another_migration_passes(library, body):
    assert judged(migrated(library), migrated(library, body)) == ("passed", [])


def test_an_edit_of_a_migration_is_seen():
    before = migrated("knex", ALTER % "t.dropNullable('bio')")
    assert judged(before, migrated("knex", ALTER % "t.setNullable('bio')"))[0] == "blocked"
    assert not any(laws.check(held(before, Cache())).values())
