import pytest

from tests.graph.conftest import NOTES
from tests.graph.trials import graph, judged

SQL = """
-- The shop's tables; nothing else.
CREATE TABLE shelf (id INTEGER PRIMARY KEY);
CREATE TABLE book (
    id INTEGER PRIMARY KEY,
    isbn TEXT NOT NULL UNIQUE,
    price INTEGER CHECK (price > 0),
    shelf_id INTEGER REFERENCES shelf (id) ON DELETE CASCADE,
    title TEXT DEFAULT ';',
    CONSTRAINT one_title UNIQUE (shelf_id, title)
);
CREATE UNIQUE INDEX by_price ON book (price);
"""
ALEMBIC = "from alembic import op\nimport sqlalchemy as sa\n"
ALEMBIC += "revision = {!r}\ndown_revision = {!r}\ndef upgrade():\n    {}"
CREATED = "op.create_table('tag', sa.Column('name', sa.String, nullable=False), sa.UniqueConstraint('name', name='uq'))"
DJANGO = "from django.db import migrations, models\n"
DJANGO += "class Migration(migrations.Migration):\n    operations = [migrations.{}]"
MODEL = "CreateModel('Post', [('slug', models.SlugField(unique=True))], "
MODEL += "{'constraints': [models.CheckConstraint(name='c', condition=1)]})"
BASE = {
    "main.py": NOTES,
    "db/001.sql": SQL,
    "versions/z.py": ALEMBIC.format("z", None, CREATED),
    "blog/migrations/0001_initial.py": DJANGO.format(MODEL),
}


def test_each_source_declares_its_constraints():
    tables = {table.name: table for table in graph(BASE).tables}
    assert {name: table.source for name, table in tables.items()} == {
        "blog_post": "migration",
        "book": "sql",
        "note": "model",
        "shelf": "sql",
        "tag": "migration",
    }
    assert {tuple(each) for each in tables["book"].invariants} == {
        ("primary_key", ("id",), "", False),
        ("not_null", ("isbn",), "", False),
        ("unique", ("isbn",), "", False),
        ("check", (), "price>0", False),
        ("foreign_key", ("shelf_id",), "shelf", True),
        ("default", ("title",), "", False),
        ("unique", ("shelf_id", "title"), "", False),
        ("unique", ("price",), "", False),
    }


@pytest.mark.parametrize(
    ("file", "text", "verdict"),
    [
        ("db/001.sql", SQL.replace(" NOT NULL", ""), "blocked"),
        ("db/001.sql", SQL.replace("price > 0", "price > -9"), "blocked"),
        ("db/001.sql", "\ufeff" + SQL.lower().replace("\n", "\r\n"), "passed"),
        ("db/002.sql", "ALTER TABLE book DROP CONSTRAINT one_title;", "blocked"),
        ("db/002.sql", "ALTER TABLE book DROP CONSTRAINT book_isbn_key;", "blocked"),
        ("db/002.sql", "ALTER TABLE book ALTER COLUMN isbn DROP NOT NULL;", "blocked"),
        ("db/002.sql", "DROP INDEX by_price;", "blocked"),
        ("db/002.sql", "ALTER TABLE book RENAME COLUMN isbn TO code;", "passed"),
        ("db/002.sql", "ALTER TABLE book ADD COLUMN note TEXT;\n-- migrate:down\nDROP TABLE book;", "passed"),
        ("db/002.sql", "ALTER TABLE book ((;", "undecided"),
        ("versions/a.py", ALEMBIC.format("a", "z", "op.drop_constraint('uq', 'tag')"), "blocked"),
        ("versions/a.py", ALEMBIC.format("a", "z", "op.drop_constraint('never_seen', 'note')"), "blocked"),
        ("versions/a.py", ALEMBIC.format("a", "z", "op.execute('alter table tag drop constraint uq')"), "blocked"),
        (
            "versions/a.py",
            ALEMBIC.format("a", "z", "with op.batch_alter_table('tag') as b: b.alter_column('name', nullable=True)"),
            "blocked",
        ),
        ("versions/a.py", ALEMBIC.format("a", "z", "op.add_column('tag', sa.Column('x', sa.Integer))"), "passed"),
        ("blog/migrations/0002_x.py", DJANGO.format("AlterField('post', 'slug', models.SlugField())"), "blocked"),
        ("blog/migrations/0002_x.py", DJANGO.format("RemoveConstraint('post', 'c')"), "blocked"),
        ("blog/migrations/0002_x.py", DJANGO.format("RenameField('post', 'slug', 'key')"), "passed"),
        ("main.py", NOTES.replace(', ForeignKey("user.id")', ""), "blocked"),
        (
            "main.py",
            NOTES.replace(", unique=True)", ")\n    __table_args__ = (sa.UniqueConstraint('slug'),)").replace(
                "import os", "import os, sqlalchemy as sa"
            ),
            "passed",
        ),
    ],
)
def test_a_dropped_constraint_is_blocked_wherever_it_was_declared(file, text, verdict):
    assert judged(BASE, BASE | {file: text})[0] == verdict
