import { prisma } from "@/lib/prisma";
import { withSession } from "@/lib/session";

export const DELETE = withSession(async ({ params, session }) => {
  const board = await prisma.board.findUniqueOrThrow({ where: { id: params.boardId } });
  if (board.ownerId !== session.user.id) return new Response("Not yours", { status: 403 });
  await prisma.board.delete({ where: { id: board.id } });
  return new Response(null, { status: 204 });
});
