"use server";
import { randomBytes } from "crypto";
import { revalidatePath } from "next/cache";
import { hashKey, requireUser } from "@/lib/auth";
import { prisma } from "@/lib/prisma";
import { requireMember } from "@/lib/with-team";

export async function createToken(form: FormData) {
  const user = await requireUser();
  const key = randomBytes(24).toString("hex");
  await prisma.apiToken.create({ data: { name: String(form.get("name") || ""), hashedKey: hashKey(key), userId: user.id } });
  return { key };
}
export async function revokeToken(id: string) {
  const user = await requireUser();
  await prisma.apiToken.updateMany({ where: { id, userId: user.id }, data: { revokedAt: new Date() } });
  revalidatePath("/settings");
}
export async function removeMember(slug: string, membershipId: string) {
  const user = await requireUser();
  const { team } = await requireMember(user.id, slug, ["OWNER"]);
  await prisma.membership.deleteMany({ where: { id: membershipId, teamId: team.id } });
  revalidatePath(`/${slug}/members`);
}
export async function closeTasks(slug: string, ids: string[]) {
  const me = await requireUser();
  const { team, role } = await requireMember(me.id, slug, ["MEMBER", "OWNER"]);
  const conditions: object[] = [{ id: { in: ids } }, { teamId: team.id }];
  if (role !== "OWNER") conditions.push({ authorId: me.id });
  await prisma.task.updateMany({ where: { AND: conditions }, data: { status: "closed" } });
}
