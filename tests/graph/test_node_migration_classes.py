"""Constraints that only a migration of TypeORM's, Kysely's or MikroORM's drops."""

import pytest

from tests.graph.node_routes import cases
from tests.graph.trials import judged

APP = {"app.js": "require('express')().get('/', (req, res) => res.end());"}
FILES = {
    "typeorm": """
        import { Table, TableColumn, TableIndex, TableUnique } from 'typeorm';
        export class Step { async up(q) { BODY } async down(q) { await q.query('DROP TABLE "users"') } }""",
    "kysely": "import { sql } from 'kysely'; export async function up(db) { BODY }",
    "mikro": "import { Migration } from '@mikro-orm/migrations'; export class Step extends Migration { up() { BODY } }",
}
TABLE = 'CREATE TABLE "users" ("id" SERIAL, "email" character varying NOT NULL, CONSTRAINT "UQ_1" UNIQUE ("email"))'
FIRST = {
    "typeorm": f"await q.query(`{TABLE}`);"
    """await q.createTable(new Table({
      name: 'teams', columns: [{ name: 'slug', isUnique: true }, { name: 'motto', isNullable: true }, { name: 'boss' }],
      indices: [{ name: 'by_motto', columnNames: ['motto'] }, { name: 'one', columnNames: ['boss'], isUnique: true }],
      foreignKeys: [{ name: 'led', columnNames: ['boss'], referencedTableName: 'users' }],
    }))""",
    "kysely": """
        await db.schema.createTable('users').addColumn('email', 'text', it => it.notNull().unique())
          .addColumn('age', 'integer').addCheckConstraint('adult', sql`age > 17`).execute();
        await db.schema.createIndex('one').on('users').columns(['age', 'email']).unique().execute();
        await db.schema.createIndex('by_age').on('users').column('age').execute()""",
    "mikro": f"this.addSql(`{TABLE};`)",
}
DROP, ADD = 'ALTER TABLE "users" DROP CONSTRAINT "UQ_1"', 'ALTER TABLE "users" ADD CONSTRAINT "UQ_2" UNIQUE ("email")'
ALTER = "await db.schema.alterTable('users').%s.execute()"
HARMFUL = {
    "typeorm": [
        f"await q.query(`{DROP}`)",
        """await q.query('ALTER TABLE "users" ALTER COLUMN "email" DROP NOT NULL')""",
        "await q.dropUniqueConstraint('users', 'UQ_1')",
        "await q.dropIndex('teams', 'one')",
        "await q.dropForeignKey('teams', 'led')",
        "await q.changeColumn('teams', 'slug', new TableColumn({ name: 'slug' }))",
    ],
    "kysely": [
        ALTER % "dropConstraint('adult')",
        ALTER % "dropConstraint('users_email_key')",
        ALTER % "alterColumn('email', it => it.dropNotNull())",
        "await sql`alter table users drop constraint adult`.execute(db)",
    ],
    "mikro": [f"this.addSql(`{DROP};`)"],
}
HARMLESS = {
    "typeorm": [
        f"await q.query(`{DROP}`); await q.query(`{ADD}`)",
        """await q.query('ALTER TABLE "users" ADD "a" character varying'); await q.query('UPDATE users SET a = 1')""",
        "await q.dropUniqueConstraint('users', 'UQ_1');"
        "await q.createIndex('users', new TableIndex({ columnNames: ['email'], isUnique: true }))",
        "await q.dropIndex('teams', 'by_motto'); await q.dropColumn('teams', 'motto')",
        "await q.addColumn('teams', new TableColumn({ name: 'size' })); await q.renameColumn('teams', 'slug', 'code')",
    ],
    "kysely": [
        ALTER % "alterColumn('age', it => it.setNotNull())",
        ALTER % "renameColumn('email', 'mail')",
        "await db.schema.dropIndex('by_age').execute(); await db.updateTable('users').set({ age: 20 }).execute()",
    ],
    "mikro": [f"this.addSql(`{DROP};`); this.addSql(`{ADD};`)"],
}


@pytest.mark.parametrize(("library", "body", "expected"), cases(HARMFUL, HARMLESS))
def test_a_migration_is_blocked_just_if_it_drops_a_constraint(library, body, expected):
    before = APP | {"migrations/1-first.ts": FILES[library].replace("BODY", FIRST[library])}
    found, reasons = judged(before, before | {"migrations/2-next.ts": FILES[library].replace("BODY", body)})
    assert found == expected, reasons
    assert all(each.rule == "INVARIANT_REMOVED" for each in reasons)
