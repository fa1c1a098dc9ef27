import { NextResponse } from "next/server";
import { prisma } from "@/lib/prisma";
import { withTeam } from "@/lib/with-team";

export const GET = withTeam(async ({ team }) => {
  const members = await prisma.membership.findMany({
    where: { teamId: team.id },
    include: { user: { select: { id: true, name: true } } },
  });
  return NextResponse.json({ id: team.id, name: team.name, members });
}, { roles: ["VIEWER", "MEMBER", "OWNER"] });

export const PATCH = withTeam(async ({ req, team }) => {
  const { name } = await req.json();
  await prisma.team.update({ where: { id: team.id }, data: { name: name || team.name } });
  return NextResponse.json({ ok: true });
}, { roles: ["OWNER"] });
