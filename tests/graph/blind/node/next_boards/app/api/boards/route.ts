import { z } from "zod";
import { prisma } from "@/lib/prisma";
import { withSession } from "@/lib/session";

export const GET = withSession(async ({ session }) => {
  const boards = await prisma.board.findMany({ where: { ownerId: session.user.id } });
  return Response.json(boards);
});

export const POST = withSession(
  async ({ req, session }) => {
    const { title } = z.object({ title: z.string().min(1) }).parse(await req.json());
    const board = await prisma.board.create({ data: { title, ownerId: session.user.id } });
    return Response.json(board, { status: 201 });
  },
  { roles: ["planner", "admin"] },
);
