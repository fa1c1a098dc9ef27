import { eq } from "drizzle-orm";
import { db } from "@/db";
import { books } from "@/db/schema";
import { requireMember } from "@/lib/access";
import { authed } from "@/lib/handler";

export const DELETE = authed<{ bookId: string }>(async (_request, { session, params }) => {
  await requireMember(session.userId, params.bookId, "owner");
  await db.delete(books).where(eq(books.id, params.bookId));
  return new Response(null, { status: 204 });
});
