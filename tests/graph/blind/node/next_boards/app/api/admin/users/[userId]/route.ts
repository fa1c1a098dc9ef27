import { prisma } from "@/lib/prisma";

export async function DELETE(_req: Request, { params }: { params: { userId: string } }) {
  await prisma.user.delete({ where: { id: params.userId } });
  return new Response(null, { status: 204 });
}
