import "server-only";
import { cache } from "react";
import { cookies } from "next/headers";
import { and, eq } from "drizzle-orm";
import { db } from "@/db";
import { members } from "@/db/schema";
import { unseal } from "./token";

export class AccessError extends Error {
  constructor(readonly status: number) {
    super(`Refused with ${status}`);
  }
}

const RANK = { viewer: 1, bookkeeper: 2, owner: 3 } as const;

export const requireSession = cache(async () => {
  const session = await unseal((await cookies()).get("session")?.value);
  if (!session) throw new AccessError(401);
  return session;
});

export async function requireMember(userId: string, bookId: string, atLeast: keyof typeof RANK) {
  const member = await db.query.members.findFirst({
    where: and(eq(members.bookId, bookId), eq(members.userId, userId)),
  });
  if (!member) throw new AccessError(404);
  if (RANK[member.role] < RANK[atLeast]) throw new AccessError(403);
  return member;
}
