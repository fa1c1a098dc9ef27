"use server";

import { and, eq } from "drizzle-orm";
import { revalidatePath } from "next/cache";
import { db } from "@/db";
import { entries, members } from "@/db/schema";
import { requireMember, requireSession } from "@/lib/access";
import { inviteInput } from "@/lib/inputs";

export async function inviteMember(bookId: string, form: FormData) {
  const session = await requireSession();
  await requireMember(session.userId, bookId, "owner");
  const invite = inviteInput.parse(Object.fromEntries(form));
  await db.insert(members).values({ ...invite, bookId });
  revalidatePath(`/books/${bookId}`);
}

export async function voidEntry(bookId: string, entryId: string) {
  const { userId } = await requireSession();
  await requireMember(userId, bookId, "bookkeeper");
  await db.delete(entries).where(and(eq(entries.id, entryId), eq(entries.bookId, bookId)));
  revalidatePath(`/books/${bookId}`);
}
