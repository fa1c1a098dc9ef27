"""NextAuth's own routes, and the session that other routes ask it for."""

import pytest

from sparda.rules import obligations
from tests.graph.trials import graph, judged

OPTIONS = """
import NextAuth, { getServerSession } from 'next-auth';
import Credentials from 'next-auth/providers/credentials';
import GitHub from 'next-auth/providers/github';
import argon2 from 'argon2';
import { PrismaClient } from '@prisma/client';
export const db = new PrismaClient();
export const options = {
  providers: [
    GitHub({}),
    Credentials({ id: 'demo', authorize: () => ({ id: 'demo' }) }),
    Credentials({
      async authorize(form) {
        const person = await db.user.findUnique({ where: { email: form.email } });
        if (!person) return null;
        const fits = await argon2.verify(person.hash, form.password);
        if (!fits) throw new Error('wrong');
        if (person.banned) return null;
        await db.user.update({ where: { id: person.id }, data: { seen: new Date() } });
        return person;
      },
    }),
  ],
  callbacks: {
    signIn({ account, profile }) {
      if (account.provider === 'github' && profile.company !== 'acme') return '/refused';
      return true;
    },
    async jwt({ token, user, trigger, session }) {
      if (user) token.role = user.role;
      return token;
    },
    session({ session, token }) {
      session.user.role = token.role;
      return session;
    },
  },
};
"""
ROUTE = "app/api/auth/[...nextauth]/route.ts"
START = "import NextAuth from 'next-auth'; import { options } from '@/auth';"
SPELLINGS = {
    "5": {ROUTE: START + "export const { GET, POST } = NextAuth(options).handlers"},
    "5, lazy": {ROUTE: START + "export const { handlers: { GET, POST } } = NextAuth(async () => options)"},
    "4": {ROUTE: START + "const handler = NextAuth(options); export { handler as GET, handler as POST }"},
    "4, pages": {"pages/api/auth/[...nextauth].ts": START + "export default NextAuth(options)"},
    "4, by request": {"pages/api/auth/[...nextauth].ts": START + "export default (q, s) => NextAuth(q, s, options)"},
}
FILES = {
    "package.json": '{"dependencies": {"next": "15"}}',
    "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./*"]}}}',
    "schema.prisma": "model User {\n id String @id\n email String @unique\n hash String\n banned Boolean\n}",
}
KEPT = "if (user) token.role = user.role;"
HARMFUL = [
    ("await argon2", "argon2"),
    ("if (!fits)", "if (form.password && !fits)"),
    ("if (!fits) throw new Error('wrong');", ""),
    ("if (person.banned) return null;", ""),
    ("return '/refused'", "console.log('outsider')"),
    (KEPT, KEPT + "if (trigger === 'update') return { ...token, ...session.user };"),
    (KEPT, KEPT + "if (session?.role) token.role = session.role;"),
    (KEPT, KEPT + "if (trigger === 'update') token.sub = session.id;"),
    ("session.user.role = token.role", "session.user.role = 'admin'"),
]
HARMLESS = [
    ("throw new Error('wrong')", "return null"),
    ("return person;", "return { id: person.id, role: person.role };"),
    ("return '/refused'", "return false"),
    ("GitHub({}),", ""),
    ("async authorize", "id: 'password', async authorize"),
    ("GitHub({}),", "GitHub({}), GitHub({ id: 'other' }),"),
    (KEPT, KEPT + "if (trigger === 'update') token.name = session.name;"),
    (KEPT, KEPT + "if (trigger) token.role = (await db.user.findUnique({ where: { id: token.sub } }))?.role;"),
    ("session.user.role = token.role", "session.user.role = token.staff ? 'admin' : 'user'"),
]


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(("old", "new"), HARMFUL + HARMLESS)
def test_an_edit_of_a_provider_or_a_callback(spelling, old, new):
    before, after = (FILES | SPELLINGS[spelling] | {"auth.ts": each} for each in (OPTIONS, OPTIONS.replace(old, new)))
    assert before != after
    verdict, reasons = judged(before, after)
    assert verdict == ("blocked" if (old, new) in HARMFUL else "passed"), reasons


def test_signing_in_needs_no_guard():
    routes = graph(FILES | SPELLINGS["5"] | {"auth.ts": OPTIONS}).routes
    assert any(each.op == "update" for route in routes for each in route.effects)
    assert not any(obligations.open_writes(route) or route.blind_spots for route in routes)


@pytest.mark.parametrize("asking", ["NextAuth(options).auth", "getServerSession", "(() => getServerSession(options))"])
def test_a_session_that_is_not_awaited_is_always_there(asking):
    route = f"""const ask = {asking};
        export async function DELETE() {{
          const session = await ask();
          if (!session) return new Response(null, {{ status: 401 }});
          return Response.json(await db.user.deleteMany());
        }}"""
    sides = (FILES | {"app/route.ts": OPTIONS + each} for each in (route, route.replace("await ask", "ask")))
    assert judged(*sides)[0] == "blocked"
