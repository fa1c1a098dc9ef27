import type { Prisma } from "@prisma/client";
import { z } from "zod";
import { ApiError } from "./auth";
import { prisma } from "./prisma";

export const taskSchema = z.object({ title: z.string().min(1), points: z.number().int().optional() });

function applySearch(where: Prisma.TaskWhereInput, search: URLSearchParams) {
  const q = search.get("q") || "";
  if (q) where.title = { contains: q, mode: "insensitive" };
  for (const key of ["status", "authorId"] as const) {
    const value = search.get(key);
    if (value) where[key] = value;
  }
}
export function listTasks(teamId: string, search: URLSearchParams) {
  const where: Prisma.TaskWhereInput = { teamId };
  applySearch(where, search);
  return prisma.task.findMany({ where, skip: Number(search.get("skip") ?? 0), take: 50 });
}
export async function getTaskOrThrow({ id, teamId }: { id: string; teamId?: string }) {
  const task = await prisma.task.findUnique({ where: { id } });
  if (!task || task.teamId !== teamId) throw new ApiError(404, "No such task");
  return task;
}
