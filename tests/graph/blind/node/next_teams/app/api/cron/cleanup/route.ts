import { prisma } from "@/lib/prisma";

export async function GET(req: Request) {
  const header = req.headers.get("authorization") ?? "";
  if (!process.env.CRON_SECRET || header !== `Bearer ${process.env.CRON_SECRET}`) {
    return new Response("Unauthorized", { status: 401 });
  }
  const { count } = await prisma.apiToken.deleteMany({ where: { expiresAt: { lt: new Date() } } });
  return Response.json({ count });
}
