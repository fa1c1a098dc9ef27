import { compare } from "bcryptjs";
import type { NextAuthOptions } from "next-auth";
import Credentials from "next-auth/providers/credentials";
import { prisma } from "@/lib/prisma";

declare module "next-auth" {
  interface User { role: string }
  interface Session { user: { id: string; role: string } }
}

export const authOptions: NextAuthOptions = {
  session: { strategy: "jwt" },
  providers: [
    Credentials({
      credentials: { email: {}, password: {} },
      async authorize(given) {
        if (!given) return null;
        const user = await prisma.user.findUnique({ where: { email: given.email } });
        if (!user || !(await compare(given.password, user.passwordHash))) return null;
        return { id: user.id, role: user.role };
      },
    }),
  ],
  callbacks: {
    jwt: ({ token, user }) => (user ? { ...token, role: user.role } : token),
    session: ({ session, token }) => ({ ...session, user: { id: token.sub!, role: token.role as string } }),
  },
};
