import { NextResponse } from "next/server";
import { prisma } from "@/lib/prisma";
import { listTasks, taskSchema } from "@/lib/tasks";
import { withTeam } from "@/lib/with-team";

export const GET = withTeam(async ({ req, team }) => {
  return NextResponse.json(await listTasks(team.id, req.nextUrl.searchParams));
}, { roles: ["VIEWER", "MEMBER", "OWNER"] });

export const POST = withTeam(async ({ req, team, user }) => {
  const body = taskSchema.parse(await req.json());
  const task = await prisma.task.create({ data: { title: body.title, points: body.points ?? 0, teamId: team.id, authorId: user.id } });
  return NextResponse.json(task, { status: 201 });
});
