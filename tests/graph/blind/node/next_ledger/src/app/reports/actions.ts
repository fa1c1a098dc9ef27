"use server";

import { and, eq } from "drizzle-orm";
import { db } from "@/db";
import { reports } from "@/db/schema";
import { requireSession } from "@/lib/access";
import { reportInput } from "@/lib/inputs";

export async function saveReport(form: FormData) {
  const session = await requireSession();
  await db.insert(reports).values({ ...reportInput.parse(Object.fromEntries(form)), ownerId: session.userId });
}

export async function renameReport(id: string, title: string) {
  const session = await requireSession();
  const [report] = await db.select().from(reports).where(eq(reports.id, id));
  if (report?.ownerId !== session.userId) return { error: "Not your report" };
  await db.update(reports).set({ title }).where(eq(reports.id, id));
  return { ok: true };
}

export async function deleteReport(id: string) {
  const { userId } = await requireSession();
  await db.delete(reports).where(and(eq(reports.id, id), eq(reports.ownerId, userId)));
}
