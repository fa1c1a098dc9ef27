import { createHash } from "crypto";
import { getServerSession, type NextAuthOptions } from "next-auth";
import GitHub from "next-auth/providers/github";
import { PrismaAdapter } from "@next-auth/prisma-adapter";
import { prisma } from "./prisma";

export class ApiError extends Error {
  constructor(public status: number, message: string) {
    super(message);
  }
}
export const authOptions: NextAuthOptions = {
  adapter: PrismaAdapter(prisma),
  session: { strategy: "jwt" },
  providers: [GitHub({ clientId: process.env.GITHUB_ID ?? "", clientSecret: process.env.GITHUB_SECRET ?? "" })],
  callbacks: { session: ({ session, token }) => ({ ...session, user: { ...session.user, id: token.sub } }) },
};
export const hashKey = (key: string) => createHash("sha256").update(key).digest("hex");

export async function requireUser() {
  const session = await getServerSession(authOptions);
  if (!session?.user?.id) throw new ApiError(401, "Sign in");
  return session.user;
}
export async function authenticate(req: Request) {
  const header = req.headers.get("authorization") || "";
  if (!header.startsWith("Bearer ")) return requireUser();
  const token = await prisma.apiToken.findUnique({
    where: { hashedKey: hashKey(header.slice(7)) },
    include: { user: true },
  });
  if (!token || token.revokedAt) throw new ApiError(401, "Bad token");
  if (token.expiresAt && token.expiresAt < new Date()) throw new ApiError(401, "Expired");
  return token.user;
}
