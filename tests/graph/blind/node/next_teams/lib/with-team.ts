import { NextResponse, type NextRequest } from "next/server";
import type { Role } from "@prisma/client";
import { ApiError, authenticate } from "./auth";
import { prisma } from "./prisma";

export async function requireMember(userId: string, slug: string, roles: Role[]) {
  const team = await prisma.team.findUnique({
    where: { slug },
    include: { members: { where: { userId }, select: { role: true } } },
  });
  if (!team || team.members.length === 0) throw new ApiError(404, "No such team");
  const role = team.members[0].role;
  if (!roles.includes(role)) throw new ApiError(403, "Forbidden");
  return { team, role };
}
export function withTeam(handler: (ctx: any) => Promise<Response>, { roles = ["MEMBER", "OWNER"] }: { roles?: Role[] } = {}) {
  return async (req: NextRequest, { params }: { params: Record<string, string> }) => {
    try {
      const user = await authenticate(req);
      const { team, role } = await requireMember(user.id, params.slug || "", roles);
      return await handler({ req, params, user, team, role });
    } catch (err) {
      const status = err instanceof ApiError ? err.status : 500;
      return NextResponse.json({ error: (err as Error).message }, { status });
    }
  };
}
