import type { NextApiRequest, NextApiResponse } from "next";
import { getServerSession } from "next-auth/next";
import { authOptions } from "@/lib/auth";
import { prisma } from "@/lib/prisma";

export default async function handler(req: NextApiRequest, res: NextApiResponse) {
  if (req.method !== "GET") return res.status(405).end();
  const session = await getServerSession(req, res, authOptions);
  if (!session) return res.status(401).end();
  const board = await prisma.board.findUnique({ where: { id: String(req.query.board) } });
  if (!board) return res.status(404).end();
  if (board.ownerId !== session.user.id) return res.status(403).end();
  res.json(board);
}
