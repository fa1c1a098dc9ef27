"use server";

import { getServerSession } from "next-auth";
import { revalidatePath } from "next/cache";
import { authOptions } from "@/lib/auth";
import { prisma } from "@/lib/prisma";

export async function archiveBoard(id: string) {
  const session = await getServerSession(authOptions);
  if (!session) throw new Error("Sign in");
  await prisma.board.updateMany({ where: { id, ownerId: session.user.id }, data: { archived: true } });
  revalidatePath("/boards");
}
