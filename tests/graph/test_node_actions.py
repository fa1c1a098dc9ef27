"""Server actions that are declared inside a component or a function."""

import pytest

from sparda import laws
from sparda.cache import Cache
from sparda.rules import obligations
from tests.graph.trials import graph, held, judged

PAGE = "src/app/(site)/posts/[id]/page.tsx"
FILES = {
    "package.json": '{"dependencies": {"next": "15"}}',
    "schema.prisma": "model Post {\n  id String @id\n  ownerId String\n}\n",
    PAGE: """
        import { PrismaClient } from '@prisma/client';
        import { getServerSession } from 'next-auth';
        import { redirect } from 'next/navigation';
        const db = new PrismaClient();

        export async function purge() {
          // "use server" follows
          'use server';
          if ((await getServerSession())?.user.role !== 'admin') throw new Error('no');
          await db.post.deleteMany();
        }
        export default async function Page({ params }) {
          const { id } = await params;
          const session = await getServerSession();
          if (!session) redirect('/login');
          await db.post.update({ where: { id }, data: { views: 1 } });
          async function remove() {
            'use server';
            await db.post.deleteMany({ where: { id, ownerId: session.user.id } });
          }
          const rename = async (form: FormData) => {
            "use server";
            const now = await getServerSession();
            if (!now) throw new Error('sign in');
            await db.post.updateMany({ where: { id }, data: { title: form.get('title') } });
          };
          return <main title="use server">
            <form action={remove} /><form action={rename} />
            {session.user.drafts.map(draft => <form action={async () => {
              'use server';
              const post = await db.post.findUniqueOrThrow({ where: { id: draft.id } });
              if (post.ownerId !== session.user.id) throw new Error('not yours');
              await db.post.delete({ where: { id: post.id } });
            }} />)}
            <form action={async () => { 'use server'; redirect('/') }} />
          </main>;
        }
    """,
}
ADDED = "async function wipe() { 'use server'; await db.post.deleteMany() }\n"
HARMFUL = [
    ("!== 'admin'", "=== 'banned'"),
    ("id, ownerId: session.user.id", "id"),
    ("if (!now) throw new Error('sign in');", ""),
    ("if (!now)", "if (!session)"),
    ("if (post.ownerId !== session.user.id) throw new Error('not yours');", ""),
    ("if (!session) redirect('/login');", "if (!session) console.log('guest');"),
    ("return <main", ADDED + "return <main"),
]
HARMLESS = [
    ("if (!session) redirect('/login');", "if (!session) return <p>Sign in</p>;"),
    ("views: 1", "views: 2"),
    ("async function remove() {", "const remove = async () => {"),
    ("ownerId: session.user.id }", "ownerId: session.user.id, draft: true }"),
    ("return <main", "function helper() { return db.post.deleteMany() }\nreturn <main"),
]


def edited(old, new):
    assert FILES[PAGE].count(old) == 1
    return FILES | {PAGE: FILES[PAGE].replace(old, new)}


def test_each_is_a_route_with_only_its_own_writes():
    routes = graph(FILES).routes
    assert {route.label: [each.op for each in route.effects if each.kind == "db_write"] for route in routes} == {
        "ACTION /posts/{id}/page/purge": ["delete"],
        "ACTION /posts/{id}/page/remove": ["delete"],
        "ACTION /posts/{id}/page/rename": ["update"],
        "ACTION /posts/{id}/page/action": ["delete"],
        "ACTION /posts/{id}/page/action2": [],
    }
    assert [each for route in routes for each in (*obligations.open_writes(route), *route.blind_spots)] == []
    assert not any(laws.check(held(FILES, Cache())).values())


@pytest.mark.parametrize(("old", "new"), HARMFUL)
def test_a_harmful_edit_is_blocked(old, new):
    assert judged(FILES, edited(old, new))[0] == "blocked"


@pytest.mark.parametrize(("old", "new"), HARMLESS)
def test_a_harmless_edit_passes(old, new):
    assert judged(FILES, edited(old, new)) == ("passed", [])


def test_an_action_of_an_early_return_keeps_its_values():
    source = """
        import { PrismaClient } from '@prisma/client';
        export async function Editor({ id }) {
          const post = await new PrismaClient().post.findUnique({ where: { id } });
          async function drop() { 'use server'; if (post) await new PrismaClient().post.delete({ where: { id } }) }
          if (post) return <form action={drop} />;
          return null;
        }
    """
    (route,) = graph({"ui/editor.jsx": source}).routes
    assert (route.label, len(obligations.open_writes(route))) == ("ACTION /ui/editor/drop", 1)


def test_an_export_that_repeats_its_files_directive_is_one_route():
    source = "'use server';\nexport async function save() { 'use server' }"
    assert [route.label for route in graph({"actions.ts": source}).routes] == ["ACTION /save"]
