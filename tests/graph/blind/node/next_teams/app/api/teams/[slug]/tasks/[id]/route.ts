import { NextResponse } from "next/server";
import { ApiError } from "@/lib/auth";
import { prisma } from "@/lib/prisma";
import { getTaskOrThrow, taskSchema } from "@/lib/tasks";
import { withTeam } from "@/lib/with-team";

export const GET = withTeam(async ({ params, team }) => {
  return NextResponse.json(await getTaskOrThrow({ id: params.id, teamId: team.id }));
});
export const PATCH = withTeam(async ({ req, params, team }) => {
  const data = taskSchema.partial().parse(await req.json());
  await getTaskOrThrow({ id: params.id, teamId: team.id });
  return NextResponse.json(await prisma.task.update({ where: { id: params.id }, data }));
});
export const DELETE = withTeam(async ({ params, team, user, role }) => {
  const task = await getTaskOrThrow({ id: params.id, teamId: team.id });
  if (task.authorId !== user.id && role !== "OWNER") throw new ApiError(403, "Not your task");
  await prisma.task.delete({ where: { id: task.id } });
  return new Response(null, { status: 204 });
});
